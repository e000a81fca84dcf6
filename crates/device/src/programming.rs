//! How a cell is brought to its target.

use crate::curve::{Curve, interpolate, rises};
use serde::{Deserialize, Serialize};

/// A model of writing one cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "method", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Programming {
    /// Reads and pulses in turn until the cell reads within tolerance. Each pulse is one level
    /// stronger than the last, and a change of polarity starts again at level 1.
    WriteVerify {
        /// A pulse at level k moves the cell by k·`step_us`·e^(`step_spread`·z), z being normal.
        step_us: f32,
        /// The standard deviation of the logarithm of a step.
        step_spread: f32,
        /// The number of voltages that raise the conductance.
        set_levels: u32,
        /// The number of voltages that lower it.
        reset_levels: u32,
        /// The write fails after this many pulses.
        most_pulses: u32,
    },
    /// Reads and pulses in the same way, with one pulse of each polarity whose effect was measured.
    IdenticalPulses {
        /// The effect of a pulse that should raise the conductance.
        set: Step,
        /// The effect of one that should lower it.
        reset: Step,
        /// The write fails after this many pulses.
        most_pulses: u32,
    },
    /// Lands at the target plus a normal error, for cells whose single pulses are not modelled.
    Gaussian {
        /// The error's standard deviation in µS.
        error: Curve,
        /// The mean number of pulses charged for a write.
        pulses: f32,
    },
}

impl Programming {
    pub(crate) fn check(&self, top_us: f32) -> Result<(), &'static str> {
        let counts = match *self {
            Self::WriteVerify { step_us, step_spread, set_levels, reset_levels, most_pulses } => {
                if !((1e-6..=1e6).contains(&step_us) && (0.0..=5.0).contains(&step_spread)) {
                    return Err(
                        "needs a `step_us` from 1e-6 to 1e6 and a `step_spread` from 0 to 5",
                    );
                }
                vec![set_levels as f32, reset_levels as f32, most_pulses as f32]
            }
            Self::IdenticalPulses { ref set, ref reset, most_pulses } => {
                set.check(top_us).and(reset.check(top_us))?;
                vec![most_pulses as f32]
            }
            Self::Gaussian { ref error, pulses } => {
                error.check_spread(top_us)?;
                vec![pulses]
            }
        };
        let sound = counts.iter().all(|count| (1.0..=10_000.0).contains(count));
        sound.ok_or("needs counts of levels and pulses from 1 to 10000")
    }
}

/// The change that one pulse makes, in µS. A fall is negative.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "expected a table of curves with the keys {mean, spread} \
    or {probabilities, changes}")]
pub enum Step {
    /// A normal distribution.
    Normal {
        /// Its mean.
        mean: Curve,
        /// Its standard deviation.
        spread: Curve,
    },
    /// Any distribution, with straight lines between its quantiles.
    Quantiles {
        /// Rising cumulative probabilities.
        probabilities: Vec<f32>,
        /// The change at each.
        changes: Vec<Curve>,
    },
}

impl Step {
    /// The change of a cell at a conductance, for a standard normal draw `z`.
    pub fn at(&self, conductance_us: f32, z: f32) -> f32 {
        match self {
            Self::Normal { mean, spread } => {
                mean.at(conductance_us) + spread.at(conductance_us) * z
            }
            Self::Quantiles { probabilities, changes } => {
                let probability = distrs::Normal::cdf(z.into(), 0.0, 1.0) as f32;
                interpolate(probabilities, probability, |at| changes[at].at(conductance_us))
            }
        }
    }

    fn check(&self, top_us: f32) -> Result<(), &'static str> {
        match self {
            Self::Normal { mean, spread } => mean.check(top_us).and(spread.check_spread(top_us)),
            Self::Quantiles { probabilities, changes } => {
                let shares = probabilities.iter().all(|share| (0.0..=1.0).contains(share));
                if !(shares && rises(probabilities) && probabilities.len() == changes.len()) {
                    return Err("needs `probabilities` rising from 0 to 1, and a change for each");
                }
                changes.iter().try_for_each(|change| change.check(top_us))
            }
        }
    }
}
