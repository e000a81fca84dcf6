//! From row drives to column sums, by Ohm's and Kirchhoff's laws. Every product passes through here.
//!
//! Column j gives gⱼ·(Σ qᵢ·wᵢⱼ + read noise) + output noise for the drives q. The cells' noises are
//! independent and normal, so all the noise of a column is one normal draw, with the variance
//! gⱼ²·Σ qᵢ²·var(wᵢⱼ) + var(output noise).

use crate::layout::{Panel, WIDE, store};
use crate::packed::{self, HIGHEST_LEVEL, Packed};
use crate::sums::{Values, dot};
use crate::{Layout, noise::Noise};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use nonvol_device::{Analog, Reading, lanes};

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
    /// The panels of the packed values, and the level of a drive of 1.
    packing: Option<(Vec<Panel>, f32)>,
}

/// Vectors of drives and of what their read noise needs, each `stride` after the last.
#[derive(Clone, Copy)]
struct Drives<'a> {
    plain: &'a [f32],
    squares: &'a [f32],
    stride: usize,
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
        Self { layout, weights, variance, weight_per_us, gains, output_noise, packing: None }
    }

    /// The weight that each pair holds.
    pub fn weights(&self) -> &[f32] {
        &self.weights.floats
    }

    /// Sets the weights of `N` pairs from the conductances that their columns see.
    #[inline(always)]
    pub fn set_weights<const N: usize>(&mut self, first: usize, [adds, subtracts]: [[f32; N]; 2]) {
        let weights = lanes!(l < N => (adds[l] - subtracts[l]) * self.weight_per_us);
        store(&mut self.weights.floats, first, weights);
    }

    /// Sets their noise, if pairs differ in it, from what each side held when programmed and now.
    #[inline(always)]
    pub fn set_variances<const N: usize>(
        &mut self,
        first: usize,
        reading: Reading,
        programmed: [[f32; N]; 2],
        held: [[f32; N]; 2],
    ) {
        if let Variance::ByPair(variances) = &mut self.variance {
            let adds = reading.variances(programmed[0], held[0]);
            let subtracts = reading.variances(programmed[1], held[1]);
            let both = lanes!(l < N => (adds[l] + subtracts[l]) * self.weight_per_us.powi(2));
            store(&mut variances.floats, first, both);
        }
    }

    /// Rounds a dense array's weights and variances to 16 bits, if that speeds up its products with
    /// drives that are multiples of 1/`top_level`. Values that are set later need it again.
    pub fn pack(&mut self, top_level: f32) {
        let mut lists = vec![(&mut self.weights, top_level)];
        if let Variance::ByPair(variances) = &mut self.variance {
            lists.push((variances, top_level * top_level));
        }
        if self.layout.columns() < WIDE || lists.iter().any(|&(_, top)| top > HIGHEST_LEVEL) {
            return;
        }
        for (Values { floats, packed }, top) in lists {
            *packed = Some(dispatch!(Level::new(), _ => Packed::round(&self.layout, floats, top)));
        }
        self.packing = Some((packed::panels(&self.layout).collect(), top_level));
    }

    /// One product on an array that is not packed. `squares` is room for a value for each row.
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
        let drives = Drives { plain: drives, squares, stride: 0 };
        for panel in &self.layout.panels {
            self.sense::<S, 1, 4>(simd, panel, drives, noise, sums);
        }
    }

    /// The products of vectors that lie end to end, with their sums likewise. Each is padded to a
    /// multiple of [`WIDE`], the drives with zeros. `room` is as long as the drives.
    #[inline(always)]
    pub fn read_many<S: Simd>(
        &self,
        simd: S,
        drives: &[f32],
        room: &mut [f32],
        noise: &mut Noise,
        sums: &mut [f32],
    ) {
        let (stride, width) = self.layout.padded();
        for (drives, room) in drives.chunks_exact(stride).zip(room.chunks_exact_mut(stride)) {
            let Some((_, top_level)) = self.packing else {
                self.square(simd, drives, room);
                continue;
            };
            packed::levels(simd, drives, top_level, room);
            // Even noise needs no squares, so its variance takes their place.
            if let Variance::Even(_) = self.variance {
                self.square(simd, drives, &mut room[stride / 2..]);
            }
        }
        let vectors = drives.len() / stride;
        let (panels, plain, squares) = match &self.packing {
            Some((panels, _)) => (panels, &*room, &room[stride / 2..]),
            None => (&self.layout.panels, drives, &*room),
        };
        // A panel stays in the nearest cache while the vectors pass through it.
        for panel in panels {
            let mut done = 0;
            while done < vectors {
                let (at, sums) = (done * stride, &mut sums[done * width..]);
                let drives = Drives { plain: &plain[at..], squares: &squares[at..], stride };
                done += match vectors - done {
                    GROUP.. => self.sense::<S, GROUP, 1>(simd, panel, drives, noise, sums),
                    2.. => self.sense::<S, 2, 2>(simd, panel, drives, noise, sums),
                    _ => self.sense::<S, 1, 4>(simd, panel, drives, noise, sums),
                };
            }
        }
    }

    /// Prepares what a vector's read noise needs: the square of each drive or, if the noise is
    /// even, the variance of a whole column in the place of the first.
    #[inline(always)]
    fn square<S: Simd>(&self, simd: S, drives: &[f32], squares: &mut [f32]) {
        match self.variance {
            Variance::Zero => {}
            Variance::Even(variance) => squares[0] = variance * dot(simd, drives, drives),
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
        Drives { plain, squares, stride }: Drives,
        noise: &mut Noise,
        sums: &mut [f32],
    ) -> usize {
        let (_, width) = self.layout.padded();
        let (top, first, pairs) = (panel.rows.start, panel.columns.start, &panel.pairs);
        // The same equation serves a vector of columns and a single one.
        macro_rules! sense {
            ($sums:ident, $zero:expr, $gain:expr, $draw:expr, $store:expr) => {{
                let means =
                    self.weights.$sums::<S, N, U>(simd, &plain[top..], stride, pairs.clone());
                let mut variances = [$zero; N];
                if let Variance::ByPair(cells) = &self.variance {
                    variances =
                        cells.$sums::<S, N, U>(simd, &squares[top..], stride, pairs.clone());
                }
                for n in 0..N {
                    let mut sum = means[n] * $gain;
                    if let Variance::Even(_) = self.variance {
                        variances[n] += squares[n * stride];
                    }
                    if !matches!(self.variance, Variance::Zero) {
                        let variance = variances[n] * $gain * $gain + self.output_noise.powi(2);
                        sum += variance.sqrt() * $draw;
                    } else if self.output_noise > 0.0 {
                        sum += $draw * self.output_noise;
                    }
                    sums[n * width + first..][..panel.columns.len()].copy_from_slice(&$store(sum));
                }
            }};
        }
        if panel.columns.len() == WIDE {
            let gains = f32x16::from_slice(simd, &self.gains[first..first + WIDE]);
            sense!(
                wide,
                f32x16::splat(simd, 0.0),
                gains,
                f32x16::simd_from(simd, *noise.draws::<WIDE>()),
                f32x16::to_array
            );
        } else {
            sense!(narrow, 0.0, self.gains[first], noise.draw(), |sum| [sum]);
        }
        N
    }
}
