//! Splits a batch of products into jobs that do not depend on the number of threads.

use super::design::Design;
use super::tile::{Signals, Tally, Tile};
use crate::{converter::Driven, noise::Noise, transfer::GROUP};
use fearless_simd::{Level, Simd, dispatch};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

/// The vectors in a job. Their drives and sums stay in the cache beside an array's weights.
const VECTORS: usize = 8 * GROUP;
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
    let mut jobs = Vec::new();
    for (inputs, outputs) in
        inputs.chunks(VECTORS * rows).zip(outputs.chunks_mut(VECTORS * columns))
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
        let tallies = dispatch!(Level::new(), simd => job.run(simd, design, rows, &mut noise))?;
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
        rows: usize,
        noise: &mut Noise,
    ) -> Option<Vec<Tally>> {
        let (vectors, tallest) = (self.outputs.len(), self.tiles[0].rows().len());
        let mut room = vec![0.0; vectors * (2 * tallest + self.outputs[0].len())];
        let (drives, rest) = room.split_at_mut(vectors * tallest);
        let (squares, sums) = rest.split_at_mut(vectors * tallest);
        let driven = &mut [Driven::default(); VECTORS][..vectors];
        self.outputs.iter_mut().for_each(|outputs| outputs.fill(0.0));

        let mut tallies = Vec::with_capacity(self.tiles.len());
        for tile in self.tiles {
            let (drives, mut clipped_inputs) = (&mut drives[..vectors * tile.rows().len()], 0);
            // The slices of a block share their drives.
            if tile.slice == 0 {
                let vectors = self.inputs.chunks(rows).zip(drives.chunks_mut(tile.rows().len()));
                for ((inputs, drives), driven) in vectors.zip(&mut *driven) {
                    *driven = design.driver.drive(&inputs[tile.rows()], drives);
                    if !driven.scale.is_finite() {
                        return None;
                    }
                    // Every column of tiles clips the same inputs, which are counted once.
                    clipped_inputs += if self.first_tile == 0 { driven.clipped } else { 0 };
                }
            }
            let signals = Signals { driven, drives, squares, sums };
            let tally = tile.multiply(simd, design, signals, noise, &mut self.outputs);
            tallies.push(Tally { clipped_inputs, ..tally });
        }
        Some(tallies)
    }
}
