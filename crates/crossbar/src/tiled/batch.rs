//! Splits a batch of products into jobs that do not depend on the number of threads.

use super::design::Design;
use super::tile::{Signals, Tally, Tile};
use crate::{converter::Driven, noise::Noise, transfer::GROUP};
use aligned_vec::avec;
use fearless_simd::{Level, Simd, dispatch};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

/// The most vectors that pass through an array together. Their drives and sums stay in the cache
/// beside its weights.
const VECTORS: usize = 8 * GROUP;
/// A job takes about this many multiply-accumulates at least, which repays setting it up.
const SMALLEST_JOB: usize = 1 << 19;
/// With fewer multiply-accumulates than this, waking other threads takes longer than it saves.
const WORTH_THREADS: usize = 1 << 20;

/// Some vectors on one column of tiles.
struct Job<'a> {
    /// The place of its first tile in the matrix's list.
    first_tile: usize,
    tiles: &'a [Tile],
    inputs: &'a [f32],
    /// These tiles' part of each vector's output.
    outputs: Vec<&'a mut [f32]>,
}

/// Multiplies by tiles that are listed column by column, for a matrix of this many rows and
/// columns. Gives the tallies with their tiles' places, or `None` if an input is not finite.
pub(super) fn multiply(
    design: &Design,
    tiles: &[Tile],
    (rows, columns): (usize, usize),
    inputs: &[f32],
    outputs: &mut [f32],
    seed: u64,
) -> Option<impl Iterator<Item = (usize, Tally)> + use<>> {
    let height = tiles.len() / columns.div_ceil(design.tile_columns);
    // Small arrays take few vectors at a time, so that all their signals fit the nearest cache.
    let (tallest, widest) = tiles[0].transfer.layout.padded();
    let together = (tallest.min(widest) / 32 * GROUP).clamp(2 * GROUP, VECTORS);
    let vectors = together * SMALLEST_JOB.div_ceil(together * height * tallest * widest);
    let mut jobs = Vec::new();
    for (inputs, outputs) in
        inputs.chunks(vectors * rows).zip(outputs.chunks_mut(vectors * columns))
    {
        let first = jobs.len();
        for (first_tile, tiles) in (0..).step_by(height).zip(tiles.chunks(height)) {
            jobs.push(Job {
                first_tile,
                tiles,
                inputs,
                outputs: Vec::with_capacity(inputs.len() / rows),
            });
        }
        for vector in outputs.chunks_mut(columns) {
            for (job, part) in jobs[first..].iter_mut().zip(vector.chunks_mut(design.tile_columns))
            {
                job.outputs.push(part);
            }
        }
    }
    let run = |(number, mut job): (usize, Job)| {
        nonvol_interrupt::check();
        let mut noise = Noise::new(&mut Xoshiro256PlusPlus::seed_from_u64(seed ^ number as u64));
        let tallies = dispatch!(Level::new(), simd => job.run(simd, design, together, &mut noise))?;
        Some((job.first_tile..).zip(tallies))
    };
    let tallies: Option<Vec<_>> = if jobs.len() > 1 && inputs.len() * columns >= WORTH_THREADS {
        jobs.into_par_iter().enumerate().map(run).collect()
    } else {
        jobs.into_iter().enumerate().map(run).collect()
    };
    Some(tallies?.into_iter().flatten())
}

impl Job<'_> {
    #[inline(always)]
    fn run<S: Simd>(
        &mut self,
        simd: S,
        design: &Design,
        together: usize,
        noise: &mut Noise,
    ) -> Option<Vec<Tally>> {
        let (rows, together) =
            (self.inputs.len() / self.outputs.len(), together.min(self.outputs.len()));
        let (tallest, width) = self.tiles[0].transfer.layout.padded();
        let mut signals = avec![0.0; 2 * together * (tallest + width)];
        let (drives, rest) = signals.split_at_mut(together * tallest);
        let (room, rest) = rest.split_at_mut(together * tallest);
        let (sums, totals) = rest.split_at_mut(together * width);
        let mut driven = [Driven::default(); VECTORS];
        let mut tallies = vec![Tally::default(); self.tiles.len()];

        let passes = self.inputs.chunks(together * rows).zip(self.outputs.chunks_mut(together));
        for (inputs, outputs) in passes {
            let driven = &mut driven[..outputs.len()];
            totals.fill(0.0);
            for (tile, tally) in self.tiles.iter().zip(&mut tallies) {
                let (stride, _) = tile.transfer.layout.padded();
                let drives = &mut drives[..outputs.len() * stride];
                // The slices of a block share their drives.
                if tile.slice == 0 {
                    drives.fill(0.0);
                    for (inputs, drives) in inputs.chunks(rows).zip(drives.chunks_mut(stride)) {
                        drives[..tile.rows().len()].copy_from_slice(&inputs[tile.rows()]);
                    }
                    for (drives, driven) in drives.chunks_mut(stride).zip(&mut *driven) {
                        *driven = design.driver.drive(drives);
                        if !driven.scale.is_finite() {
                            return None;
                        }
                        // Every column of tiles clips the same inputs, which are counted once.
                        tally.clipped_inputs += u64::from(self.first_tile == 0) * driven.clipped;
                    }
                }
                let signals = Signals { driven, drives, room, sums, outputs: totals };
                tile.multiply(simd, design, signals, noise, tally);
            }
            for (outputs, totals) in outputs.iter_mut().zip(totals.chunks(width)) {
                outputs.copy_from_slice(&totals[..outputs.len()]);
            }
        }
        Some(tallies)
    }
}
