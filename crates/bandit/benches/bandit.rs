//! Training beside plain products of the same shapes, and the exact solvers.

use divan::{Bencher, black_box, counter::ItemsCount};
use fearless_simd::{Level, dispatch};
use nonvol_bandit::{
    Arm, ArmFile, Recovering, Simulation, Training, lp_bound, simulate, train, whittle_indices,
};
use rand::{RngExt, SeedableRng};

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    divan::main();
}

/// Times a whole run of four arms, with its first programming and its scoring.
fn bench_training(bencher: Bencher, recipe: &str, count: fn(&nonvol_bandit::Cost) -> u64) {
    let training = Training { recipe: recipe.into(), ..Training::default() };
    let run = || train(&Recovering::default(), &training).unwrap();
    bencher.counter(ItemsCount::new(count(&run()[0].cost))).bench_local(run);
}

#[divan::bench(args = ["tuned", "paper", "general", "backprop"], sample_count = 30)]
fn environment_steps(bencher: Bencher, recipe: &str) {
    bench_training(bencher, recipe, |cost| cost.env_steps);
}

#[divan::bench(args = ["tuned", "paper", "general"], sample_count = 30)]
fn crossbar_cycles(bencher: Bencher, recipe: &str) {
    bench_training(bencher, recipe, |cost| cost.mvms);
}

/// One cycle's three blocks as plain f32 products, with no noise, converters or learning. The
/// sizes are constants, because a matrix library's overhead would flatter the crossbar.
#[divan::bench]
fn plain_f32_cycles(bencher: Bencher) {
    let operands = ([[0.5; 16]; 34], [[0.5; 32]; 18], [[0.5; 1]; 33], [0.25; 34]);
    bencher.counter(ItemsCount::new(1u8)).bench_local(|| {
        let (first, second, output, x) = black_box(&operands);
        dispatch!(Level::new(), _ => (product(first, x), product(second, x), product(output, x)))
    });
}

#[inline(always)]
fn product<const COLUMNS: usize>(rows: &[[f32; COLUMNS]], inputs: &[f32]) -> [f32; COLUMNS] {
    let mut sums = [0.0; COLUMNS];
    for (row, input) in rows.iter().zip(inputs) {
        for (sum, weight) in sums.iter_mut().zip(row) {
            *sum += weight * input;
        }
    }
    sums
}

#[divan::bench(args = [2, 100, 1000], max_time = 2)]
fn dense_whittle_indices(bencher: Bencher, states: usize) {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    let mut row = || {
        let odds: Vec<f64> = (0..states).map(|_| rng.random()).collect();
        let sum: f64 = odds.iter().sum();
        odds.into_iter().map(|odds| odds / sum).collect::<Vec<_>>()
    };
    let [p0, p1] = [(); 2].map(|()| (0..states).map(|_| row()).collect());
    let file = ArmFile { discount: 0.95, p0, p1, r0: row(), r1: row(), ..ArmFile::default() };
    let arm = Arm::new(file).unwrap();
    bencher.bench_local(|| whittle_indices(&arm).unwrap());
}

#[divan::bench(sample_count = 5)]
fn optimal_4_arms(bencher: Bencher) {
    let problem = Recovering::default().problem().unwrap();
    bencher.bench_local(|| simulate(&problem, "optimal", &Simulation::new(1, 20)).unwrap());
}

#[divan::bench(sample_count = 5)]
fn lp_bound_100_arms(bencher: Bencher) {
    let problem = Recovering { arms: 100, ..Recovering::default() }.problem().unwrap();
    bencher.bench_local(|| lp_bound(&problem, &Simulation::new(25, 100)).unwrap());
}
