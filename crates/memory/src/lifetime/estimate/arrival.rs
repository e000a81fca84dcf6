//! The flips that a leveller makes when it moves a line into a slot.

use super::{MOVE_SAMPLES, Profile, pattern::Pattern};
use nonvol_codec::{Cells, Hint, Line, vectorised};
use rayon::prelude::*;

/// The moves that are tried one after another.
const RUN: usize = 2048;

/// A line's move into a slot. Each line is given by its id and by how far the lap has come when it
/// moves, from 0 to 1. `None` is a line that is never written.
pub(super) struct Arrival {
    pub arriving: Option<(u32, f64)>,
    pub leaving: Option<(u32, f64)>,
    /// The line that `leaving` replaced.
    pub earlier: Option<(u32, f64)>,
}

impl Arrival {
    pub const KINDS: usize = 4;

    /// 1 if the arriving line is ever written, and 2 more if the leaving one is.
    pub fn kind(&self) -> usize {
        usize::from(self.arriving.is_some()) + 2 * usize::from(self.leaving.is_some())
    }
}

/// The flips in each cell, and the moves and flips of each kind.
type Sums = (Pattern, [[f64; 2]; Arrival::KINDS]);

impl Profile {
    /// The mean flips of these moves, and how many times that a move of each kind makes.
    pub(super) fn mean_move(&self, samples: &[Arrival]) -> (Pattern, [f64; Arrival::KINDS]) {
        if !self.scheme().compares() {
            return (self.blank().filled(1.0), [1.0; Arrival::KINDS]);
        }
        // The search of a scheme that masks takes many times longer.
        let most = if self.masking.is_some() { MOVE_SAMPLES / 4 } else { MOVE_SAMPLES };
        let samples = &samples[..samples.len().min(most)];
        let share = 1.0 / samples.len() as f32;
        let runs: Vec<Sums> = samples.par_chunks(RUN).map(|run| self.moved(run, share)).collect();

        let (mut mean, mut kinds) = (self.blank(), [[0.0; 2]; Arrival::KINDS]);
        for (flips, counts) in runs {
            mean.add(&flips);
            let sums = kinds.as_flattened_mut().iter_mut();
            sums.zip(counts.as_flattened()).for_each(|(sum, count)| *sum += count);
        }
        let overall = kinds.iter().map(|[_, flips]| flips).sum::<f64>() / samples.len() as f64;
        (mean, kinds.map(|[moves, flips]| if flips > 0.0 { flips / moves / overall } else { 0.0 }))
    }

    /// Makes these moves. Each flip adds `weight` to its cell.
    fn moved(&self, run: &[Arrival], weight: f32) -> Sums {
        let (scheme, stored) = (self.scheme(), |(line, phase)| self.stored(line, phase));
        let (mut pattern, mut kinds) = (self.blank(), [[0.0; 2]; Arrival::KINDS]);
        // A zero line may leave in the cells what an earlier line put there. Where that line is not
        // known, the last sample's serves.
        let mut cells = Cells::ZERO;
        for (writes, sample @ &Arrival { arriving, leaving, earlier }) in (0..).zip(run) {
            let hint = Hint { writes, class: 0 };
            cells = leaving.or(earlier).map_or(cells, stored);
            if leaving.is_none() {
                scheme.encode(&Line::ZERO, hint, &mut cells);
            }
            let before = cells;
            let line = arriving.map_or(Line::ZERO, |line| scheme.decode(&stored(line)));
            scheme.encode(&line, hint, &mut cells);
            let [moves, flips] = &mut kinds[sample.kind()];
            *moves += 1.0;
            vectorised!(if cells != before {
                pattern.add_mask(&before.xor(&cells).0, weight);
                *flips += f64::from(cells.distance(&before));
            });
        }
        (pattern, kinds)
    }
}
