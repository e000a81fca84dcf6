//! Where a scheme's flips fall in each line.

use super::masking::Masking;
use super::pattern::{Pattern, Peak};
use super::rehearsal::{Plan, Shard};
use crate::array::{CellArray, unpack};
use crate::{lifetime::Lap, replay::Contender, rotation};
use nonvol_codec::{Cells, Scheme, vectorised};
use rayon::prelude::*;
use std::io;

pub(in crate::lifetime) struct Profile {
    /// Line i is in shard i mod their number. Lines are independent, so any number gives the same.
    shards: Vec<Shard>,
    plan: Plan,
    /// The flips of each line in a lap, by id.
    pub(super) peaks: Vec<Peak>,
    totals: Vec<f64>,
    /// What stuck cells do, if the scheme masks them.
    pub(super) masking: Option<Masking>,
}

impl Profile {
    pub fn measure(lap: &Lap, contender: Contender, rotate: bool) -> io::Result<Self> {
        let plan = Plan::new(lap, contender, rotate);
        let shards = (0..plan.shards).into_par_iter().map(|shard| plan.play(lap, shard));
        let shards: Vec<Shard> = shards.collect::<io::Result<_>>()?;
        let masking = plan.masks.then(|| Masking::new(shards.iter().map(|shard| &shard.retries)));
        let mut profile = Self { shards, plan, peaks: Vec::new(), totals: Vec::new(), masking };
        let peak = |pattern: &mut Pattern, line| {
            vectorised!({
                pattern.clear();
                profile.add_line(pattern, lap, line, 1.0);
                (pattern.peak(rotate), pattern.sum())
            })
        };
        (profile.peaks, profile.totals) =
            (0..lap.lines() as u32).into_par_iter().map_init(|| profile.blank(), peak).unzip();
        Ok(profile)
    }

    /// The scheme, with all that it has learned.
    pub fn scheme(&self) -> &dyn Scheme {
        &*self.shards[0].array.scheme
    }

    /// An array under that scheme, without rotation.
    pub(super) fn array(&self) -> &CellArray {
        &self.shards[0].array
    }

    pub(super) fn blank(&self) -> Pattern {
        Pattern::zero(self.shards[0].array.cells())
    }

    #[inline(always)]
    fn locate(&self, line: u32) -> (&Shard, usize) {
        let shards = self.shards.len() as u32;
        (&self.shards[(line % shards) as usize], (line / shards) as usize)
    }

    /// Adds the flips that a line makes in `laps` laps.
    #[inline(always)]
    pub(super) fn add_line(&self, pattern: &mut Pattern, lap: &Lap, line: u32, laps: f32) {
        let (shard, slot) = self.locate(line);
        let words = shard.array.words();
        let mut weight = laps / self.plan.laps as f32;
        for plane in shard.flips[slot].planes(words) {
            pattern.add_mask(plane, weight);
            weight *= 2.0;
        }
        if self.plan.rotate && self.scheme().compares() {
            let turns = laps * lap.line_writes[line as usize] as f32 / rotation::PERIOD as f32;
            pattern.add_mask(&shard.turn_flips[slot * words..][..words], turns);
        }
    }

    /// All flips that a line makes in a lap.
    pub fn line_flips(&self, line: u32) -> f64 {
        self.totals[line as usize]
    }

    /// The cells that are programmed to 1 and to 0 in a lap, with `more` besides the lines' own.
    pub fn sets_and_resets(&self, more: f64) -> [f64; 2] {
        let [sets, all] =
            [0, 1].map(|at| self.shards.iter().map(|shard| shard.programmed[at]).sum::<u64>());
        let (share, flips) = (sets as f64 / all.max(1) as f64, self.totals.iter().sum::<f64>());
        [share, 1.0 - share].map(|share| share * (flips + more))
    }

    /// By page, bounds on the flips of any of its cells in a lap, with those of turn counters.
    pub(super) fn page_peaks(&self, lap: &Lap) -> Vec<Peak> {
        let mut peaks = vec![Peak::default(); lap.map.pages()];
        for (line, (peak, &writes)) in (0..).zip(self.peaks.iter().zip(&lap.line_writes)) {
            let counter =
                if self.plan.rotate { writes as f32 / rotation::PERIOD as f32 } else { 0.0 };
            let page = &mut peaks[lap.map.page(line) as usize];
            *page = Peak {
                any: page.any.max(peak.any).max(counter),
                even: page.even.max(peak.even).max(counter),
            };
        }
        peaks
    }

    /// A line's cells when the lap has come this far, from 0 to 1.
    pub(super) fn stored(&self, line: u32, phase: f64) -> Cells {
        let (shard, slot) = self.locate(line);
        let snapshot = &shard.snapshots[(phase * shard.snapshots.len() as f64) as usize];
        unpack(&snapshot[slot * shard.array.words()..][..shard.array.words()])
    }
}
