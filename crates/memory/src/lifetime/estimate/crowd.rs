//! The wear of lines that pass through so many slots that only its mean and variance matter.

use super::pattern::{Pattern, Peak};
use crate::lifetime::Study;
use nonvol_codec::vectorised;
use rayon::prelude::*;

/// The members that are summed one after another.
const RUN: usize = 4096;

/// Over a time t, a slot gets `mean` × t flips, give or take `deviation` × √t.
pub(super) struct Crowd {
    pub mean: Pattern,
    pub deviation: Pattern,
    pub mean_peak: Peak,
    pub deviation_peak: Peak,
    /// The slot's writes in a unit of time.
    pub writes: f64,
    /// The skewness of the flips is this over √t.
    pub skew: f64,
}

impl Crowd {
    /// Each member is a line and its *lumpiness*: the variance of the laps that it spends in a
    /// slot, summed over the `slots` that it roams, for one unit of time. Stays of s laps in
    /// random slots give the sum of s².
    pub fn of(study: &Study, members: impl Iterator<Item = (u32, f64)>, slots: f64) -> Self {
        Self::levelled(study, members, slots, None)
    }

    /// The same. `common` is the lumpiness of the part of the wear that the leveller makes the same
    /// in every slot, in place of the members' mean.
    pub fn levelled(
        study: &Study,
        members: impl Iterator<Item = (u32, f64)>,
        slots: f64,
        common: Option<f64>,
    ) -> Self {
        let (lap, profile) = (study.lap, &study.profile);
        let members = Vec::from_iter(members);
        let (mut mean, mut deviation) = (profile.blank(), profile.blank());
        let runs: Vec<_> = members.par_chunks(RUN).map(|run| sums(study, run)).collect();
        let sum = |cell: usize| [0, 1].map(|at| runs.iter().map(|run| run[at][cell]).sum::<f64>());
        let writes: u64 = members.iter().map(|&(line, _)| lap.line_writes[line as usize]).sum();
        let total_lumpiness: f64 = members.iter().map(|&(_, lumpiness)| lumpiness).sum();
        let (writes, count) = (writes as f64, members.len() as f64);

        // A slot always hosts some line, so lines that are all alike give it no variance.
        let (lumpiness, len) = (common.unwrap_or(total_lumpiness / count.max(1.0)), lap.len as f64);
        for ((mean, deviation), [flips, squares]) in
            mean.flips_mut().iter_mut().zip(deviation.flips_mut()).zip((0..).map(sum))
        {
            *mean = (flips / slots / len) as f32;
            *deviation =
                (squares / slots - lumpiness * (flips / slots).powi(2)).max(0.0).sqrt() as f32;
        }
        let (mean_peak, deviation_peak) = (mean.peak(study.rotate), deviation.peak(study.rotate));
        Self { mean, deviation, mean_peak, deviation_peak, writes: writes / slots / len, skew: 0.0 }
    }

    /// Few heavy stays make a longer tail than a normal one. Each of `lumps` is the flips of a
    /// member's hottest cell in a stay, and its stays in a unit of time.
    pub fn skewed_by(self, lumps: impl Iterator<Item = (f64, f64)>, slots: f64) -> Self {
        let (second, third) = lumps.fold((0.0, 0.0), |(second, third), (flips, stays)| {
            (second + stays / slots * flips.powi(2), third + stays / slots * flips.powi(3))
        });
        Self { skew: if second > 0.0 { third / second.powf(1.5) } else { 0.0 }, ..self }
    }
}

/// For each cell, the flips of these members in a lap, and their squares weighed by lumpiness.
fn sums(study: &Study, members: &[(u32, f64)]) -> [Vec<f64>; 2] {
    let mut line_flips = study.profile.blank();
    let [mut sums, mut squares] = [(); 2].map(|()| vec![0.0; line_flips.flips().len()]);
    vectorised!(for &(line, lumpiness) in members {
        line_flips.clear();
        study.profile.add_line(&mut line_flips, study.lap, line, 1.0);
        for ((sum, square), &flips) in sums.iter_mut().zip(&mut squares).zip(line_flips.flips()) {
            *sum += f64::from(flips);
            *square += lumpiness * f64::from(flips).powi(2);
        }
    });
    [sums, squares]
}
