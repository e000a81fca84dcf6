//! An extreme learning machine: one sigmoid hidden layer, and a linear vote for each class.
//!
//! This crate only predicts; `nonvol-classify` trains. It allocates nothing and builds without
//! `std`. It uses no operation that rounds differently between processors.
//!
//! ```
//! use nonvol_elm::{Elm, Scale, Unit};
//!
//! // One unit fires when the only feature is above 10, and then votes for class 1.
//! let elm = Elm {
//!     scales: &[Scale { mean: 10.0, factor: 1.0 }],
//!     units: &[Unit { inputs: [0; 3], weights: [3.0, 0.0, 0.0], bias: 0.0 }],
//!     votes: &[0.0, 1.0],
//!     offsets: &[0.5, 0.0],
//! };
//! let mut classes = [0; 2];
//! elm.predict(&[8.0, 12.0], &mut classes);
//! assert_eq!(classes, [0, 1]);
//! ```
#![cfg_attr(not(feature = "std"), no_std)]

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use serde::{Deserialize, Serialize};

/// The most features that a row can have.
pub const MAX_FEATURES: usize = 256;
/// The most classes that a machine can tell apart.
pub const MAX_CLASSES: usize = 16;
/// The inputs of a hidden unit.
pub const FAN_IN: usize = 3;
/// The rows that are worked on side by side, in vectors of 16.
const LANES: usize = 64;
/// The units that are worked on together.
const GROUP: usize = 8;
/// A machine with at most this many features gets by with a small stack.
const FEW_FEATURES: usize = 32;

/// One number for each row of a block.
type Lanes<S> = [f32x16<S>; LANES / 16];

/// Standardises one feature.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scale {
    /// The feature's mean in training.
    pub mean: f32,
    /// The inverse of its standard deviation.
    pub factor: f32,
}

impl Scale {
    /// The standard score of a value.
    #[inline(always)]
    pub fn apply(self, value: f32) -> f32 {
        (value - self.mean) * self.factor
    }
}

/// A hidden unit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unit {
    /// The features that it sees.
    pub inputs: [u8; FAN_IN],
    /// Their weights.
    pub weights: [f32; FAN_IN],
    /// Its bias.
    pub bias: f32,
}

impl Unit {
    /// The unit's output, from 0 to 1, for the standard scores of its inputs in sixteen rows.
    #[inline(always)]
    pub fn fire<S: Simd>(&self, inputs: [f32x16<S>; FAN_IN]) -> f32x16<S> {
        sigmoid(self.drive(inputs))
    }

    /// The weighted sum, within the range where the sigmoid still rises.
    #[inline(always)]
    fn drive<S: Simd>(&self, [a, b, c]: [f32x16<S>; FAN_IN]) -> f32x16<S> {
        let x = a * self.weights[0] + b * self.weights[1] + c * self.weights[2] + self.bias;
        x.max(-6.0).min(6.0)
    }
}

/// (1 + tanh(x/2)) / 2 with tanh y ≈ y (27 + y²) / (27 + 9y²) on ±3, which needs no exponential and
/// stays within 0.012 of the logistic function.
#[inline(always)]
fn sigmoid<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    x * (x * x + 108.0) / (x * x * 36.0 + 432.0) + 0.5
}

/// A trained machine, borrowed from wherever its numbers are kept.
#[derive(Clone, Copy, Debug)]
pub struct Elm<'a> {
    /// One for each feature.
    pub scales: &'a [Scale],
    /// The hidden layer.
    pub units: &'a [Unit],
    /// Each unit's weight for each class, unit by unit.
    pub votes: &'a [f32],
    /// One for each class.
    pub offsets: &'a [f32],
}

impl Elm<'_> {
    /// Checks that the parts fit together, as [`Elm::predict`] needs.
    pub fn check(&self) -> Result<(), &'static str> {
        let mut inputs = self.units.iter().flat_map(|unit| unit.inputs);
        let scales = self.scales.iter().flat_map(|scale| [&scale.mean, &scale.factor]);
        let weights = self.units.iter().flat_map(|unit| unit.weights.iter().chain([&unit.bias]));
        if !(1..=MAX_FEATURES).contains(&self.scales.len()) {
            Err("a model has 1 to 256 features")
        } else if !(1..=MAX_CLASSES).contains(&self.offsets.len()) {
            Err("a model has 1 to 16 classes")
        } else if self.votes.len() != self.units.len() * self.offsets.len() {
            Err("`votes` needs one number for each unit and class")
        } else if inputs.any(|input| usize::from(input) >= self.scales.len()) {
            Err("a unit reads a feature that does not exist")
        } else if !scales
            .chain(weights)
            .chain(self.votes)
            .chain(self.offsets)
            .all(|x| x.is_finite())
        {
            Err("a weight is not finite")
        } else {
            Ok(())
        }
    }

    /// Fills `classes` with the class of each row of features. Ties go to the lower class.
    pub fn predict(&self, rows: &[f32], classes: &mut [u8]) {
        assert_eq!(rows.len(), classes.len() * self.scales.len(), "one class for each row");
        match self.scales.len() {
            ..=FEW_FEATURES => self.predict_with_room::<FEW_FEATURES>(rows, classes),
            _ => self.predict_with_room::<MAX_FEATURES>(rows, classes),
        }
    }

    #[inline(never)]
    fn predict_with_room<const ROOM: usize>(&self, rows: &[f32], classes: &mut [u8]) {
        let blocks = rows.chunks(LANES * self.scales.len()).zip(classes.chunks_mut(LANES));
        dispatch!(Level::try_detect().unwrap_or(Level::baseline()), simd => {
            let zero = [f32x16::splat(simd, 0.0); LANES / 16];
            let (mut features, mut totals) = ([zero; ROOM], [zero; MAX_CLASSES]);
            let totals = &mut totals[..self.offsets.len()];
            for (rows, classes) in blocks {
                self.standardise(rows, &mut features);
                self.vote(simd, &features, totals);
                elect(totals, classes);
            }
        });
    }

    #[inline(always)]
    fn standardise<S: Simd>(&self, rows: &[f32], features: &mut [Lanes<S>]) {
        for (lane, row) in (0..LANES).zip(rows.chunks(self.scales.len())) {
            for ((feature, scale), &value) in features.iter_mut().zip(self.scales).zip(row) {
                feature[lane / 16][lane % 16] = scale.apply(value);
            }
        }
    }

    /// Three short loops over a group keep more work in flight than one long chain for each unit.
    #[inline(always)]
    fn vote<S: Simd>(&self, simd: S, features: &[Lanes<S>], totals: &mut [Lanes<S>]) {
        for (total, &offset) in totals.iter_mut().zip(self.offsets) {
            total.fill(f32x16::splat(simd, offset));
        }
        let (classes, mut outputs) = (totals.len(), [totals[0]; GROUP]);
        for (units, votes) in self.units.chunks(GROUP).zip(self.votes.chunks(GROUP * classes)) {
            for (unit, output) in units.iter().zip(&mut outputs) {
                let [a, b, c] = unit.inputs;
                let (a, b, c) =
                    (&features[a as usize], &features[b as usize], &features[c as usize]);
                for (at, output) in output.iter_mut().enumerate() {
                    *output = unit.drive([a[at], b[at], c[at]]);
                }
            }
            for output in outputs.as_flattened_mut() {
                *output = sigmoid(*output);
            }
            for (class, total) in totals.iter_mut().enumerate() {
                let mut sums = *total;
                for (unit, output) in outputs.iter().enumerate().take(units.len()) {
                    for (sum, &output) in sums.iter_mut().zip(output) {
                        *sum += output * votes[unit * classes + class];
                    }
                }
                *total = sums;
            }
        }
    }
}

#[inline(always)]
fn elect<S: Simd>(totals: &[Lanes<S>], classes: &mut [u8]) {
    for (at, classes) in classes.chunks_mut(16).enumerate() {
        let mut most = totals[0][at];
        let mut winners = f32x16::splat(most.simd, 0.0);
        for (class, total) in totals.iter().enumerate().skip(1) {
            let wins = total[at].simd_gt(most);
            most = wins.select(total[at], most);
            winners = wins.select(f32x16::splat(most.simd, class as f32), winners);
        }
        classes
            .iter_mut()
            .zip(winners.as_slice())
            .for_each(|(class, &winner)| *class = winner as u8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PASS: Unit = Unit { inputs: [0; 3], weights: [1.0, 0.0, 0.0], bias: 0.0 };
    const PLAIN: Scale = Scale { mean: 0.0, factor: 1.0 };

    #[test]
    fn the_sigmoid_follows_the_logistic_function() {
        for x in (-200..=200).map(|step| step as f32 / 10.0) {
            let output = dispatch!(Level::new(), simd => PASS.fire([f32x16::splat(simd, x); 3])[0]);
            let error = output - 1.0 / (1.0 + (-x).exp());
            assert!(error.abs() < 0.012, "{error} at {x}");
        }
    }

    #[test]
    fn every_row_of_a_ragged_batch_gets_its_own_class() {
        // Unit i passes feature i to class i, so the class is the largest feature.
        let units = [0, 1, 2].map(|input| Unit { inputs: [input; 3], ..PASS });
        let votes = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];
        let elm = Elm { scales: &[PLAIN; 3], units: &units, votes: &votes, offsets: &[0.0; 3] };
        let expected: [u8; 71] = core::array::from_fn(|row| (row * row % 7 % 3) as u8);
        let rows = expected.map(|class| [0, 1, 2].map(|feature| f32::from(feature == class)));
        let mut classes = [9; 71];
        elm.predict(rows.as_flattened(), &mut classes);
        assert_eq!((elm.check(), classes), (Ok(()), expected));
    }

    #[test]
    fn parts_that_do_not_fit_are_refused() {
        let elm = Elm { scales: &[PLAIN], units: &[PASS], votes: &[1.0], offsets: &[0.0] };
        assert!(Elm { votes: &[], ..elm }.check().is_err());
        assert!(Elm { votes: &[f32::NAN], ..elm }.check().is_err());
        assert!(Elm { units: &[Unit { inputs: [1; 3], ..PASS }], ..elm }.check().is_err());
    }
}
