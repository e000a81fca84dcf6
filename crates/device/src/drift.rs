//! What time does to a programmed cell.

use crate::{Curve, lanes, lanes::exp};
use serde::{Deserialize, Serialize};

/// The longest time, in seconds, that a device file or a product may name.
pub const LONGEST_TIME_S: f64 = 1e12;

/// How a conductance changes in the t seconds after it is programmed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "law", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Drift {
    /// G = Gp·(1 + t/`onset_s`)^(−ν), where each cell draws ν = |`exponent` + `exponent_spread`·z|.
    Power {
        /// The time from the last pulse to the reading that counts as t = 0.
        onset_s: f64,
        /// The mean of ν, by target conductance.
        exponent: Curve,
        /// Its standard deviation from cell to cell.
        exponent_spread: Curve,
    },
    /// Distributions measured at some times, interpolated between them and held past the ends.
    /// A cell gains a normal error, whose variance is the growth since the first snapshot.
    Snapshots {
        /// Whether to interpolate in ln t. An interval that starts at zero is always linear.
        #[serde(default)]
        log_time: bool,
        /// The distributions, earliest first.
        snapshots: Vec<Snapshot>,
    },
}

/// The cells at one time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Snapshot {
    /// The time since programming.
    pub time_s: f64,
    /// How far the mean has moved in µS, by target conductance.
    pub shift: Curve,
    /// The standard deviation in µS, by the moved mean.
    pub spread: Curve,
}

/// A drift law at one time.
#[derive(Clone, Copy, Debug)]
pub struct Aged<'a> {
    drift: &'a Drift,
    /// The snapshots before and after the time.
    between: [usize; 2],
    /// The share of the way between those, or ln(1 + t/onset) for the power law.
    progress: f32,
}

impl Drift {
    /// The law at a time since programming.
    pub fn at(&self, time_s: f64) -> Aged<'_> {
        let (between, progress) = match self {
            Self::Power { onset_s, .. } => ([0; 2], (time_s / onset_s).ln_1p()),
            Self::Snapshots { log_time, snapshots } => {
                let next = snapshots.partition_point(|snapshot| snapshot.time_s <= time_s);
                let between = [next.saturating_sub(1), next.min(snapshots.len() - 1)];
                let [from, to] = between.map(|at| snapshots[at].time_s);
                let axis = |t: f64| if *log_time && from > 0.0 { t.ln() } else { t };
                let share = (axis(time_s) - axis(from)) / (axis(to) - axis(from));
                (between, if from < to { share } else { 0.0 })
            }
        };
        Aged { drift: self, between, progress: progress as f32 }
    }

    pub(crate) fn check(&self, top_us: f32) -> Result<(), &'static str> {
        match self {
            Self::Power { onset_s, exponent, exponent_spread } => {
                if !(1e-12..=LONGEST_TIME_S).contains(onset_s) {
                    return Err("needs an `onset_s` from 1e-12 to 1e12");
                }
                exponent.check(top_us).and(exponent_spread.check_spread(top_us))
            }
            Self::Snapshots { snapshots, .. } => {
                let mut times = snapshots.iter().map(|snapshot| snapshot.time_s);
                if snapshots.is_empty()
                    || !times.clone().is_sorted_by(|a, b| a < b)
                    || !times.all(|time| (0.0..=LONGEST_TIME_S).contains(&time))
                {
                    return Err("needs snapshots whose `time_s` rises, from 0 to 1e12");
                }
                let check =
                    |at: &Snapshot| at.shift.check(top_us).and(at.spread.check_spread(top_us));
                snapshots.iter().try_for_each(check)
            }
        }
    }
}

impl Aged<'_> {
    /// How far the mean of cells aimed at `target_us` has moved, and their standard deviation, as
    /// the snapshots give them. Both are zero for the power law, which has none.
    pub fn shift_and_spread(&self, target_us: f32) -> (f32, f32) {
        let ([shift], [spread]) = self.shifts_and_spreads([target_us]);
        (shift, spread)
    }

    #[inline(always)]
    fn shifts_and_spreads<const N: usize>(&self, target_us: [f32; N]) -> ([f32; N], [f32; N]) {
        let (mut shifts, mut spreads) = ([0.0; N], [0.0; N]);
        let Drift::Snapshots { snapshots, .. } = self.drift else { return (shifts, spreads) };
        for (at, weight) in self.between.into_iter().zip([1.0, self.progress]) {
            let shift = snapshots[at].shift.at_each(target_us);
            let moved = lanes!(l < N => (target_us[l] + shift[l]).max(0.0));
            let spread = snapshots[at].spread.at_each(moved);
            shifts = lanes!(l < N => shifts[l] + weight * (shift[l] - shifts[l]));
            spreads = lanes!(l < N => spreads[l] + weight * (spread[l] - spreads[l]));
        }
        (shifts, spreads)
    }

    /// What cells hold that were aimed at `target_us` and landed at `programmed_us`. `z` is each
    /// cell's own standard normal draw, which it keeps until it is written again.
    #[inline(always)]
    pub fn conductances<const N: usize>(
        &self,
        target_us: [f32; N],
        programmed_us: [f32; N],
        z: [f32; N],
    ) -> [f32; N] {
        match self.drift {
            Drift::Power { exponent, exponent_spread, .. } => {
                let (mean, spread) =
                    (exponent.at_each(target_us), exponent_spread.at_each(target_us));
                lanes!(l < N => {
                    let nu = (mean[l] + spread[l] * z[l]).abs();
                    programmed_us[l] * exp(-nu * self.progress)
                })
            }
            Drift::Snapshots { snapshots, .. } => {
                let (shift, spread) = self.shifts_and_spreads(target_us);
                let first = snapshots[0].spread.at_each(target_us);
                lanes!(l < N => {
                    let growth = spread[l].powi(2) - first[l].powi(2);
                    (programmed_us[l] + shift[l] + growth.max(0.0).sqrt() * z[l]).max(0.0)
                })
            }
        }
    }
}

/// 1/f read noise, which grows with the time T = t + `onset_s` since the last pulse:
/// σ = G·`share`·√ln((T + `read_s`)/(2·`read_s`)).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flicker {
    /// The size of the noise relative to G, by programmed conductance.
    pub share: Curve,
    /// The time from the last pulse to the reading that counts as t = 0.
    pub onset_s: f64,
    /// The time of one read.
    pub read_s: f64,
}

impl Flicker {
    /// The factor under the root.
    pub(crate) fn growth(&self, time_s: f64) -> f32 {
        ((time_s + self.onset_s + self.read_s) / (2.0 * self.read_s)).ln() as f32
    }

    pub(crate) fn check(&self, top_us: f32) -> Result<(), &'static str> {
        if !(1e-12 <= self.read_s && (self.read_s..=LONGEST_TIME_S).contains(&self.onset_s)) {
            return Err("needs a `read_s` of at least 1e-12, and an `onset_s` from that to 1e12");
        }
        self.share.check_spread(top_us)
    }
}
