//! What followed from a page's statistics in this program's last few epochs.
//!
//! The same statistics lead to different futures in different programs, and a stored model cannot
//! know which program it faces. Two running regressions tell it.

use super::Sample;
use super::features::{FEATURES, MEAN_ENERGY, STATISTICS};
use nonvol_codec::vectorised;

/// The statistics and a constant.
const TERMS: usize = STATISTICS + 1;
/// The constant is large, so that the penalty barely holds it back.
const CONSTANT: f32 = 10.0;
const PENALTY: f64 = 30.0;
/// The share of its weight that a sample keeps from one epoch to the next.
const MEMORY: f64 = 0.7;
/// The logarithm of an energy that few pages reach in an epoch, in picojoules.
const MOST_ENERGY: f32 = 14.0;

#[derive(Default)]
pub(super) struct Trend {
    /// Whether a page has any energy in the next epoch, as ±½.
    chance: Regression,
    /// The logarithm of that energy over the page's mean, for pages that have some.
    growth: Regression,
}

fn terms(features: &[f32]) -> [f64; TERMS] {
    std::array::from_fn(|at| if at < STATISTICS { features[at] } else { CONSTANT }.into())
}

impl Trend {
    /// Learns from the samples whose next epoch has just ended.
    pub fn learn(&mut self, samples: &[Sample]) {
        let changed = |sample: &&Sample| sample.next_energy > 0.0;
        let chance = |s: &Sample| (terms(&s.features), f32::from(changed(&s)) - 0.5);
        let growth =
            |s: &Sample| (terms(&s.features), s.next_energy.ln_1p() - s.features[MEAN_ENERGY]);
        self.chance.learn(samples.iter().map(chance));
        self.growth.learn(samples.iter().filter(changed).map(growth));
    }

    /// A page's statistics, its chance of having energy in the next epoch, and that energy.
    pub fn extend(&self, statistics: [f32; STATISTICS]) -> [f32; FEATURES.len()] {
        let terms = terms(&statistics);
        let mut features = [0.0; FEATURES.len()];
        features[..STATISTICS].copy_from_slice(&statistics);
        features[STATISTICS..].copy_from_slice(&[
            (0.5 + self.chance.predict(&terms)).clamp(0.0, 1.0),
            (statistics[MEAN_ENERGY] + self.growth.predict(&terms)).clamp(0.0, MOST_ENERGY),
        ]);
        features
    }
}

/// Ridge least squares that forgets. Its sums run in a fixed order, so that every processor
/// rounds them alike.
#[derive(Default)]
struct Regression {
    /// XᵀX, and Xᵀy in the last row.
    sums: Box<[[f64; TERMS]; TERMS + 1]>,
    weights: [f64; TERMS],
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Regression {
    fn learn(&mut self, samples: impl Iterator<Item = ([f64; TERMS], f32)>) {
        self.sums.as_flattened_mut().iter_mut().for_each(|sum| *sum *= MEMORY);
        vectorised!(for (terms, target) in samples {
            for (row, factor) in self.sums.iter_mut().zip(terms.into_iter().chain([target.into()]))
            {
                row.iter_mut().zip(&terms).for_each(|(sum, term)| *sum += factor * term);
            }
        });

        // Cholesky's L for XᵀX + λI. The same steps turn the last row into L⁻¹Xᵀy.
        let mut lower = *self.sums;
        for column in 0..TERMS {
            let (above, below) = lower.split_at_mut(column + 1);
            let (known, pivot) = above[column].split_at_mut(column);
            pivot[0] = (pivot[0] + PENALTY - dot(known, known)).sqrt();
            below
                .iter_mut()
                .for_each(|row| row[column] = (row[column] - dot(row, known)) / pivot[0]);
        }
        self.weights = lower[TERMS];
        for row in (0..TERMS).rev() {
            let (open, weight) = self.weights.split_at_mut(row);
            weight[0] /= lower[row][row];
            open.iter_mut().zip(lower[row]).for_each(|(other, l)| *other -= l * weight[0]);
        }
    }

    fn predict(&self, terms: &[f64; TERMS]) -> f32 {
        dot(&self.weights, terms) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_regression_follows_a_change_of_law() {
        let point = |at: usize| std::array::from_fn(|term| (((at + 1) * (term + 1)) as f64).sin());
        let mut regression = Regression::default();
        for slope in [2.0, -3.0] {
            let law = |x: [f64; TERMS]| (slope * x[0] - x[7] + 0.5 * x[TERMS - 1]) as f32;
            for _ in 0..20 {
                regression.learn((0..3000).map(point).map(|x| (x, law(x))));
            }
            for x in (5000..5020).map(point) {
                assert!((regression.predict(&x) - law(x)).abs() < 0.04);
            }
        }
    }
}
