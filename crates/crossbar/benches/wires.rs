//! Wire resistance: the first vector after programming, and a batch of 1,024 with it.

use divan::{Bencher, black_box};
use nonvol_crossbar::Wired;

fn main() {
    divan::main();
}

#[divan::bench(args = [53, 256, 512], consts = [1, 1024], sample_count = 10)]
fn solve_and_multiply<const VECTORS: usize>(bencher: Bencher, side: usize) {
    let uneven = |count, most| (0..count).map(move |at| most * (at as f64).sin().abs());
    let cells: Vec<_> = uneven(side * side, 30e-6).collect();
    let voltages: Vec<_> = uneven(VECTORS * side, 0.2).collect();
    bencher.bench_local(|| Wired::new(black_box(&cells), side, 1.0)?.currents(&voltages));
}
