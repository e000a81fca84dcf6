//! Batches of products on one array, beside a plain f32 product of the same shape, and the
//! programming of a large matrix. `RAYON_NUM_THREADS=1` keeps all of them on one core.

use divan::{Bencher, black_box, counter::ItemsCount};
use faer::{Accum, MatMut, MatRef, Par, linalg::matmul::matmul};
use nonvol_crossbar::{Effect, MatrixOptions, TiledMatrix};
use nonvol_device::{Analog, Device};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

const SIDES: [usize; 3] = [53, 256, 512];
const BATCHES: [usize; 2] = [1, 1024];

fn main() {
    divan::main();
}

fn normal(count: usize, seed: u64) -> Vec<f32> {
    Xoshiro256PlusPlus::seed_from_u64(seed).sample_iter(StandardNormal).take(count).collect()
}

fn multiply(bencher: Bencher, device: &str, side: usize, batch: usize, options: MatrixOptions) {
    let options = MatrixOptions { tile_rows: Some(side), tile_columns: Some(side), ..options };
    let (device, weights) = (Analog::load(device).unwrap(), normal(side * side, 1));
    let mut matrix = TiledMatrix::new(&device, &weights, side, side, &options, 0).unwrap();
    let (x, mut y) = (normal(batch * side, 2), vec![0.0; batch * side]);
    bencher.bench_local(|| matrix.multiply(black_box(&x), black_box(&mut y)));
}

#[divan::bench(args = SIDES, consts = BATCHES)]
fn plain_f32<const BATCH: usize>(bencher: Bencher, side: usize) {
    let (weights, x) = (normal(side * side, 1), normal(BATCH * side, 2));
    let weights = MatRef::from_column_major_slice(&weights, side, side);
    let (x, mut y) = (MatRef::from_column_major_slice(&x, side, BATCH), vec![0.0; BATCH * side]);
    bencher.bench_local(|| {
        let y = MatMut::from_column_major_slice_mut(&mut y, side, BATCH);
        matmul(y, Accum::Replace, black_box(weights), x, 1.0, Par::Seq);
    });
}

/// Both converters, and noise on each output.
#[divan::bench(args = SIDES, consts = BATCHES)]
fn output_noise<const BATCH: usize>(bencher: Bencher, side: usize) {
    let without = vec![Effect::ReadNoise];
    let options = MatrixOptions { output_noise: Some(0.06), without, ..MatrixOptions::default() };
    multiply(bencher, "pcm", side, BATCH, options);
}

/// Both converters, and read noise that depends on each cell's conductance.
#[divan::bench(args = SIDES, consts = BATCHES)]
fn cell_noise<const BATCH: usize>(bencher: Bencher, side: usize) {
    multiply(bencher, "pcm", side, BATCH, MatrixOptions::default());
}

/// The same with read noise that is equal in every cell.
#[divan::bench(args = SIDES, consts = BATCHES)]
fn even_cell_noise<const BATCH: usize>(bencher: Bencher, side: usize) {
    multiply(bencher, "rram", side, BATCH, MatrixOptions::default());
}

#[divan::bench(args = ["rram", "rram-relaxing", "pcm", "flash", "ideal"], sample_count = 5)]
fn program_1024(bencher: Bencher, device: &str) {
    let (device, weights) = (Analog::load(device).unwrap(), normal(1 << 20, 1));
    let new = || TiledMatrix::new(&device, &weights, 1024, 1024, &MatrixOptions::default(), 0);
    bencher.counter(ItemsCount::new(weights.len())).bench_local(new);
}
