//! Figures that depend on a cell's conductance.

use crate::lanes;
use crate::lanes::{exp, ln, power, within};
use serde::{Deserialize, Serialize};

/// The largest magnitude of a curve's constants, and of its values over a cell's range.
const LARGEST: f32 = 1e9;

/// A function of the conductance G in µS. Its keys tell the forms apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "expected a number, or a table with the keys {sigma_us, knee_us}, \
    {coefficients, scale_us}, {at_us, values}, {intercept, slope, scale_us, least, most} \
    or {factor, exponent, scale_us, most}")]
pub enum Curve {
    /// The same at every conductance.
    Constant(f32),
    /// `sigma_us`·(1 − e^(−G/`knee_us`)).
    Saturating {
        /// The value at high conductance.
        sigma_us: f32,
        /// The conductance at which it has 63 % of that size. At zero the curve is constant.
        #[serde(default)]
        knee_us: f32,
    },
    /// Σ cₖ·(G/`scale_us`)^k.
    Polynomial {
        /// c₀, c₁ and so on.
        coefficients: Vec<f32>,
        /// The unit of G.
        scale_us: f32,
    },
    /// Straight lines between points, held level past the ends.
    Table {
        /// Rising conductances.
        at_us: Vec<f32>,
        /// The value at each.
        values: Vec<f32>,
    },
    /// `intercept` + `slope`·ln(G/`scale_us`), clipped.
    Logarithmic {
        /// The value at `scale_us`, before clipping.
        intercept: f32,
        /// The change for each factor of e.
        slope: f32,
        /// The unit of G.
        scale_us: f32,
        /// The least value.
        least: f32,
        /// The greatest value.
        most: f32,
    },
    /// `factor`·(G/`scale_us`)^`exponent`, up to a limit.
    Power {
        /// The value at `scale_us`.
        factor: f32,
        /// The power.
        exponent: f32,
        /// The unit of G.
        scale_us: f32,
        /// The greatest value.
        most: f32,
    },
}

impl Curve {
    /// The value at a conductance.
    #[inline]
    pub fn at(&self, conductance_us: f32) -> f32 {
        self.at_each([conductance_us])[0]
    }

    /// The value, if the form makes it the same everywhere.
    #[inline]
    pub fn constant(&self) -> Option<f32> {
        match *self {
            Self::Constant(value) | Self::Saturating { sigma_us: value, knee_us: 0.0 } => {
                Some(value)
            }
            _ => None,
        }
    }

    /// The value at each of some conductances.
    #[inline(always)]
    pub fn at_each<const N: usize>(&self, g: [f32; N]) -> [f32; N] {
        match *self {
            Self::Constant(value) | Self::Saturating { sigma_us: value, knee_us: 0.0 } => {
                [value; N]
            }
            Self::Saturating { sigma_us, knee_us } => {
                lanes!(l < N => sigma_us * (1.0 - exp(-g[l] / knee_us)))
            }
            Self::Polynomial { ref coefficients, scale_us } => {
                let (x, mut sums) = (lanes!(l < N => g[l] / scale_us), [0.0; N]);
                for coefficient in coefficients.iter().rev() {
                    sums = lanes!(l < N => sums[l] * x[l] + coefficient);
                }
                sums
            }
            Self::Table { ref at_us, ref values } => {
                lanes!(l < N => interpolate(at_us, g[l], |point| values[point]))
            }
            Self::Logarithmic { intercept, slope, scale_us, least, most } => lanes!(l < N => {
                let x = (g[l] / scale_us).max(f32::MIN_POSITIVE);
                within(intercept + slope * ln(x), least, most)
            }),
            Self::Power { factor, exponent, scale_us, most } => {
                lanes!(l < N => (factor * power(g[l] / scale_us, exponent)).min(most))
            }
        }
    }

    /// Checks the form, and that it stays in bounds from zero to `top_us`.
    pub(crate) fn check(&self, top_us: f32) -> Result<(), &'static str> {
        let bounded = |values: &[f32]| values.iter().all(|value| value.abs() <= LARGEST);
        let unit = |scale_us: &f32| (1e-9..=LARGEST).contains(scale_us);
        let (sound, fault) = match self {
            Self::Constant(_) => (true, ""),
            Self::Saturating { sigma_us, knee_us } => (
                [sigma_us, knee_us].iter().all(|value| (0.0..=1e6).contains(*value)),
                "needs a `sigma_us` and a `knee_us` from 0 to 1e6",
            ),
            Self::Polynomial { coefficients, scale_us } => (
                (1..=32).contains(&coefficients.len()) && unit(scale_us),
                "needs 1 to 32 `coefficients` and a `scale_us` above zero",
            ),
            Self::Table { at_us, values } => (
                rises(at_us) && at_us.len() == values.len() && bounded(values),
                "needs rising `at_us`, and a finite number in `values` for each",
            ),
            Self::Logarithmic { scale_us, least, most, .. } => (
                unit(scale_us) && least <= most,
                "needs a `scale_us` above zero, and a `least` that does not exceed `most`",
            ),
            Self::Power { factor, exponent, scale_us, most } => (
                unit(scale_us) && *factor > 0.0 && bounded(&[*factor, *exponent, *most]),
                "needs a `factor` and a `scale_us` above zero, and finite numbers",
            ),
        };
        sound.ok_or(fault)?;
        let samples = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| self.at(share * top_us));
        bounded(&samples).ok_or("needs values within ±1e9 over the cell's range")
    }

    /// Checks a standard deviation. A fitted form may dip below zero, where its size counts.
    pub(crate) fn check_spread(&self, top_us: f32) -> Result<(), &'static str> {
        self.check(top_us)?;
        let negative = match self {
            Self::Table { values, .. } => values.iter().any(|&value| value < 0.0),
            _ => self.constant().is_some_and(|value| value < 0.0),
        };
        if negative { Err("has a standard deviation below zero") } else { Ok(()) }
    }
}

/// Whether there are points, and they are finite and strictly rising.
pub(crate) fn rises(points: &[f32]) -> bool {
    !points.is_empty()
        && points.iter().all(|point| point.is_finite())
        && points.is_sorted_by(|a, b| a < b)
}

/// The straight line between the values at the two points around `x`, held level past the ends.
#[inline]
pub(crate) fn interpolate(points: &[f32], x: f32, value: impl Fn(usize) -> f32) -> f32 {
    match points.partition_point(|&point| point <= x) {
        0 => value(0),
        next if next == points.len() => value(next - 1),
        next => {
            let share = (x - points[next - 1]) / (points[next] - points[next - 1]);
            let before = value(next - 1);
            before + share * (value(next) - before)
        }
    }
}
