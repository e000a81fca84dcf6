//! From row drives to column sums, by Ohm's and Kirchhoff's laws. Every product passes through here.
//!
//! Column j gives gⱼ·(Σ qᵢ·wᵢⱼ + read noise) + output noise for the drives q. The cells' noises are
//! independent and normal, so all the noise of a column is one normal draw, with the variance
//! gⱼ²·Σ qᵢ²·var(wᵢⱼ) + var(output noise).

use crate::layout::{Panel, WIDE};
use crate::sums::{Values, dot};
use crate::{Layout, noise::Noise};
use fearless_simd::{f32x16, prelude::*};
use nonvol_device::Analog;

/// The vectors that share each load of a weight. Their sums fill twelve of AVX2's registers.
pub(crate) const GROUP: usize = 6;

/// The variance of the weights from read to read.
#[derive(Clone, Debug)]
enum Variance {
    Zero,
    /// The same at every crossing of a dense array, which saves a second product.
    Even(f32),
    ByPair(Values),
}

/// An array as its products see it.
#[derive(Clone, Debug)]
pub(crate) struct Transfer {
    pub layout: Layout,
    weights: Values,
    variance: Variance,
    weight_per_us: f32,
    gains: Vec<f32>,
    output_noise: f32,
}

impl Transfer {
    /// An array of zero weights. Its cells have the read noise of `noisy`, if that is given.
    pub fn new(
        layout: Layout,
        noisy: Option<&Analog>,
        weight_per_us: f32,
        gains: Vec<f32>,
        output_noise: f32,
    ) -> Self {
        let dense = layout.pairs() == layout.rows().saturating_mul(layout.columns());
        let even = |device: &Analog| {
            device.read_noise.constant().filter(|_| dense && device.flicker_noise.is_none())
        };
        let variance = match noisy.map(even) {
            None | Some(Some(0.0)) => Variance::Zero,
            Some(Some(sigma_us)) => Variance::Even(2.0 * (sigma_us * weight_per_us).powi(2)),
            Some(None) => Variance::ByPair(Values::zeros(layout.pairs())),
        };
        let weights = Values::zeros(layout.pairs());
        Self { layout, weights, variance, weight_per_us, gains, output_noise }
    }

    /// The weight that each pair holds.
    pub fn weights(&self) -> &[f32] {
        self.weights.all()
    }

    /// Sets a pair's weight from the conductances that its column sees.
    #[inline]
    pub fn set_weight(&mut self, pair: usize, [positive_us, negative_us]: [f32; 2]) {
        self.weights.set(pair, (positive_us - negative_us) * self.weight_per_us);
    }

    /// Sets a pair's noise, if pairs differ in it, from the variance of each side in µS².
    #[inline]
    pub fn set_variance(&mut self, pair: usize, of_side: impl Fn(usize) -> f32) {
        if let Variance::ByPair(variances) = &mut self.variance {
            variances.set(pair, (of_side(0) + of_side(1)) * self.weight_per_us.powi(2));
        }
    }

    /// Rounds the weights and their variances to 16 bits, which speeds up single products.
    pub fn round(&mut self) {
        self.weights.round();
        if let Variance::ByPair(variances) = &mut self.variance {
            variances.round();
        }
    }

    /// One product. `squares` is room for as many values as there are drives.
    #[inline(always)]
    pub fn read_one<S: Simd>(
        &self,
        simd: S,
        drives: &[f32],
        squares: &mut [f32],
        noise: &mut Noise,
        sums: &mut [f32],
    ) {
        self.square(simd, &drives[..self.layout.rows()], squares);
        for panel in &self.layout.panels {
            self.sense::<S, 1, 4>(simd, panel, drives, squares, noise, sums);
        }
    }

    /// The products of vectors that lie end to end, with their sums likewise.
    #[inline(always)]
    pub fn read_many<S: Simd>(
        &self,
        simd: S,
        drives: &[f32],
        squares: &mut [f32],
        noise: &mut Noise,
        sums: &mut [f32],
    ) {
        self.square(simd, drives, squares);
        let (rows, columns) = (self.layout.rows(), self.layout.columns());
        let vectors = drives.len() / rows;
        // A panel stays in the nearest cache while the vectors pass through it.
        for panel in &self.layout.panels {
            let mut done = 0;
            while done < vectors {
                let (drives, squares) = (&drives[done * rows..], &squares[done * rows..]);
                let sums = &mut sums[done * columns..];
                done += match vectors - done {
                    GROUP.. => self.sense::<S, GROUP, 1>(simd, panel, drives, squares, noise, sums),
                    2.. => self.sense::<S, 2, 2>(simd, panel, drives, squares, noise, sums),
                    _ => self.sense::<S, 1, 4>(simd, panel, drives, squares, noise, sums),
                };
            }
        }
    }

    /// Prepares what the read noise needs: the square of each drive or, if the noise is even, the
    /// variance of a whole column in the place of each vector's first drive.
    #[inline(always)]
    fn square<S: Simd>(&self, simd: S, drives: &[f32], squares: &mut [f32]) {
        match self.variance {
            Variance::Zero => {}
            Variance::Even(variance) => {
                let rows = self.layout.rows();
                for (drives, squares) in drives.chunks(rows).zip(squares.chunks_mut(rows)) {
                    squares[0] = variance * dot(simd, drives, drives);
                }
            }
            Variance::ByPair(_) => {
                for (square, drive) in squares.iter_mut().zip(drives) {
                    *square = drive * drive;
                }
            }
        }
    }

    /// A panel's columns for the first `N` vectors, and that number.
    #[inline(always)]
    fn sense<S: Simd, const N: usize, const U: usize>(
        &self,
        simd: S,
        panel: &Panel,
        drives: &[f32],
        squares: &[f32],
        noise: &mut Noise,
        sums: &mut [f32],
    ) -> usize {
        let (rows, columns) = (self.layout.rows(), self.layout.columns());
        let (top, first, pairs) = (panel.rows.start, panel.columns.start, &panel.pairs);
        // The same equation serves a vector of columns and a single one.
        macro_rules! sense {
            ($sums:ident, $zero:expr, $gain:expr, $draw:expr, $store:expr) => {{
                let means =
                    self.weights.$sums::<S, N, U>(simd, &drives[top..], rows, pairs.clone());
                let mut variances = [$zero; N];
                if let Variance::ByPair(cells) = &self.variance {
                    variances = cells.$sums::<S, N, U>(simd, &squares[top..], rows, pairs.clone());
                }
                for n in 0..N {
                    let mut sum = means[n] * $gain;
                    if let Variance::Even(_) = self.variance {
                        variances[n] += squares[n * rows];
                    }
                    if !matches!(self.variance, Variance::Zero) {
                        let variance = variances[n] * $gain * $gain + self.output_noise.powi(2);
                        sum += variance.sqrt() * $draw;
                    } else if self.output_noise > 0.0 {
                        sum += $draw * self.output_noise;
                    }
                    sums[n * columns + first..][..panel.columns.len()]
                        .copy_from_slice(&$store(sum));
                }
            }};
        }
        if panel.columns.len() == WIDE {
            let gains = f32x16::from_slice(simd, &self.gains[first..first + WIDE]);
            sense!(
                wide,
                f32x16::splat(simd, 0.0),
                gains,
                f32x16::from_slice(simd, noise.draws::<WIDE>()),
                f32x16::to_array
            );
        } else {
            sense!(narrow, 0.0, self.gains[first], noise.draw(), |sum| [sum]);
        }
        N
    }
}
