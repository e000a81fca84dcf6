//! How far analog products lie from the exact ones, and which effect is to blame.

use super::{Effect, MatrixOptions, TiledMatrix, design::Design, vectors};
use crate::{Error, pairs::Landing};
use faer::{Accum, MatMut, MatRef, Par, linalg::matmul::matmul};
use nonvol_device::{Analog, Curve, Programming};
use rayon::prelude::*;
use serde::Serialize;

/// The vectors whose exact products are worked out together.
const VECTORS: usize = 128;

/// The difference between outputs and the exact ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Residual {
    /// Its root mean square over that of the exact outputs. It is `None` if only those are zero.
    pub relative_error: Option<f64>,
    /// Its root mean square.
    pub rms_error: f64,
    /// Its largest magnitude.
    pub max_error: f64,
}

impl Residual {
    /// Compares outputs with the exact ones.
    pub fn new(outputs: &[f32], exact: &[f64]) -> Self {
        let (mut errors, mut signals, mut max_error) = (0.0, 0.0, 0f64);
        for (&output, exact) in outputs.iter().zip(exact) {
            let error = f64::from(output) - exact;
            (errors, signals) = (errors + error * error, signals + exact * exact);
            max_error = max_error.max(error.abs());
        }
        let relative = if errors == 0.0 { 0.0 } else { f64::sqrt(errors / signals) };
        Self {
            relative_error: relative.is_finite().then_some(relative),
            rms_error: (errors / exact.len().max(1) as f64).sqrt(),
            max_error,
        }
    }
}

/// A matrix and a batch, whose product is to be judged. Both are row-major.
#[derive(Clone, Copy, Debug)]
pub struct Product<'a> {
    /// The matrix, `rows` × `columns`.
    pub weights: &'a [f32],
    /// The number of inputs in a vector.
    pub rows: usize,
    /// The number of outputs.
    pub columns: usize,
    /// The vectors.
    pub inputs: &'a [f32],
    /// Vectors that the converters are calibrated on first, if any.
    pub samples: Option<&'a [f32]>,
}

impl Product<'_> {
    /// The outputs in double precision.
    pub fn exact(&self) -> Result<Vec<f64>, Error> {
        let Self { rows, columns, .. } = *self;
        Error::check_range("rows × columns", rows.saturating_mul(columns), 1..=usize::MAX)?;
        Error::check_length("weights", self.weights.len(), rows.saturating_mul(columns))?;
        let widen = |values: &[f32]| values.iter().copied().map(f64::from).collect::<Vec<_>>();
        let weights = widen(self.weights);
        let weights = MatRef::from_row_major_slice(&weights, rows, columns);
        let mut exact = vec![0.0; vectors(self.inputs, rows)? * columns];
        let parts =
            exact.par_chunks_mut(VECTORS * columns).zip(self.inputs.par_chunks(VECTORS * rows));
        parts.for_each(|(exact, inputs)| {
            let (vectors, inputs) = (inputs.len() / rows, widen(inputs));
            let inputs = MatRef::from_row_major_slice(&inputs, vectors, rows);
            let exact = MatMut::from_row_major_slice_mut(exact, vectors, columns);
            matmul(exact, Accum::Replace, inputs, weights, 1.0, Par::Seq);
        });
        Ok(exact)
    }

    /// The outputs on new arrays, and those arrays.
    pub fn analog(
        &self,
        device: &Analog,
        options: &MatrixOptions,
        seed: u64,
    ) -> Result<(Vec<f32>, TiledMatrix), Error> {
        self.on(Design::new(device, options)?, seed)
    }

    fn on(&self, design: Design, seed: u64) -> Result<(Vec<f32>, TiledMatrix), Error> {
        let mut matrix = TiledMatrix::build(design, self.weights, (self.rows, self.columns), seed)?;
        self.samples.map_or(Ok(()), |samples| matrix.calibrate(samples))?;
        let mut outputs = vec![0.0; vectors(self.inputs, self.rows)? * self.columns];
        matrix.multiply(self.inputs, &mut outputs)?;
        Ok((outputs, matrix))
    }

    /// The error that each effect causes when it is the only one, largest first. Effects that the
    /// device and the options do not have are left out.
    pub fn error_by_effect(
        &self,
        device: &Analog,
        options: &MatrixOptions,
        seed: u64,
    ) -> Result<Vec<(Effect, Residual)>, Error> {
        let keeping = |kept: Option<Effect>| {
            let is_off =
                |effect: &Effect| Some(*effect) != kept || options.without.contains(effect);
            let without = Effect::all().iter().copied().filter(is_off).collect();
            Design::new(device, &MatrixOptions { without, ..options.clone() })
        };
        let (exact, flawless, mut errors) = (self.exact()?, keeping(None)?, Vec::new());
        for &effect in Effect::all() {
            let mut design = keeping(Some(effect))?;
            if design == flawless {
                continue;
            }
            // Nothing is priced here, so pulses are simulated only where they cause the error.
            match effect {
                Effect::Programming => {}
                Effect::Wear => {
                    let error = Curve::Constant(0.0);
                    design.device.programming = Programming::Gaussian { error, pulses: 1.0 };
                }
                _ => design.writing.landing = Landing::Free,
            }
            errors.push((effect, Residual::new(&self.on(design, seed)?.0, &exact)));
        }
        errors.sort_by(|(_, a), (_, b)| b.rms_error.total_cmp(&a.rms_error));
        Ok(errors)
    }
}
