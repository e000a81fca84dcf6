//! A value for each pair of an array, and its sums down the columns under row drives.

use crate::{converter::Extremes, layout::WIDE};
use aligned_vec::{AVec, avec};
use fearless_simd::{Level, dispatch, f32x8, f32x16, i32x8, prelude::*};
use std::ops::Range;

/// Weights or variances, aligned so that no vector straddles two cache lines.
#[derive(Clone, Debug)]
pub(crate) struct Values {
    floats: AVec<f32>,
    /// The same values as multiples of a step, once they are rounded to such. A single vector's
    /// product waits on memory, and so takes less time on these.
    steps: Option<(AVec<Packed>, f32)>,
}

/// A row of a wide panel.
trait Row {
    fn load<S: Simd>(&self, simd: S) -> f32x16<S>;
}

impl Row for [f32; WIDE] {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::simd_from(simd, *self)
    }
}

/// A row of 16-bit numbers, with column j in the low half of word j and column j + 8 in the high
/// half, so that no shuffle is needed to part them. It loads as 2¹⁶ times those numbers.
type Packed = [i32; WIDE / 2];

impl Row for Packed {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        let words = i32x8::simd_from(simd, *self);
        let low: f32x8<S> = (words << 16).to_float();
        low.combine((words & !0xffff).to_float::<f32x8<S>>())
    }
}

impl Values {
    pub fn zeros(pairs: usize) -> Self {
        Self { floats: avec![0.0; pairs], steps: None }
    }

    pub fn all(&self) -> &[f32] {
        &self.floats
    }

    #[inline]
    pub fn set(&mut self, pair: usize, value: f32) {
        (self.floats[pair], self.steps) = (value, None);
    }

    /// Rounds to 16 bits, with the largest magnitude at the top.
    pub fn round(&mut self) {
        dispatch!(Level::new(), _ => self.round_inlined());
    }

    #[inline(always)]
    fn round_inlined(&mut self) {
        let step = (Extremes::of(&self.floats).peak / f32::from(i16::MAX)).max(f32::MIN_POSITIVE);
        let steps = |value: f32| (value / step).round_ties_even();
        let pack = |row: &[f32; WIDE]| {
            let half = |column: usize| steps(row[column]) as i32;
            std::array::from_fn(|j| half(j + WIDE / 2) << 16 | half(j) & 0xffff)
        };
        let packed = AVec::from_iter(0, self.floats.as_chunks().0.iter().map(pack));
        self.floats.iter_mut().for_each(|value| *value = steps(*value) * step);
        self.steps = Some((packed, step / 65_536.0));
    }

    /// Σ drives[i]·value[i][j] for each column j of a wide panel, and `N` vectors `stride` apart.
    /// Each has `U` running sums, which hide the latency of the multiply-add.
    #[inline(always)]
    pub fn wide<S: Simd, const N: usize, const U: usize>(
        &self,
        simd: S,
        drives: &[f32],
        stride: usize,
        pairs: Range<usize>,
    ) -> [f32x16<S>; N] {
        match &self.steps {
            Some((steps, step)) if N == 1 && pairs.start.is_multiple_of(WIDE) => {
                let rows = &steps[pairs.start / WIDE..pairs.end / WIDE];
                [wide_sums::<S, _, 1, U>(simd, drives, stride, rows)[0] * *step; N]
            }
            _ => wide_sums::<S, _, N, U>(
                simd,
                drives,
                stride,
                self.floats[pairs].as_chunks::<WIDE>().0,
            ),
        }
    }

    /// The same for a panel of one column.
    #[inline(always)]
    pub fn narrow<S: Simd, const N: usize, const U: usize>(
        &self,
        simd: S,
        drives: &[f32],
        stride: usize,
        pairs: Range<usize>,
    ) -> [f32; N] {
        let (cells, mut sums) = (&self.floats[pairs], [0.0; N]);
        for (n, sum) in sums.iter_mut().enumerate() {
            *sum = dot(simd, &drives[n * stride..][..cells.len()], cells);
        }
        sums
    }
}

#[inline(always)]
fn wide_sums<S: Simd, R: Row, const N: usize, const U: usize>(
    simd: S,
    drives: &[f32],
    stride: usize,
    rows: &[R],
) -> [f32x16<S>; N] {
    let mut sums = [[f32x16::splat(simd, 0.0); N]; U];
    let (groups, last_rows) = rows.as_chunks::<U>();
    for (row, cells) in (U * groups.len()..).zip(last_rows) {
        for n in 0..N {
            sums[0][n] = cells.load(simd).mul_add(drives[n * stride + row], sums[0][n]);
        }
    }
    // Lists of one known length need no bounds checks in the loop.
    let mut vectors: [&[[f32; U]]; N] = [&[]; N];
    for (n, vector) in vectors.iter_mut().enumerate() {
        *vector = &drives[n * stride..].as_chunks().0[..groups.len()];
    }
    for group in 0..groups.len() {
        for k in 0..U {
            let cells = groups[group][k].load(simd);
            for n in 0..N {
                sums[k][n] = cells.mul_add(vectors[n][group][k], sums[k][n]);
            }
        }
    }
    for k in 1..U {
        let partial = sums[k];
        for n in 0..N {
            sums[0][n] += partial[n];
        }
    }
    sums[0]
}

#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, drives: &[f32], cells: &[f32]) -> f32 {
    let (cell_groups, last_cells) = cells.as_chunks::<WIDE>();
    let (drive_groups, last_drives) = drives.as_chunks::<WIDE>();
    let mut sums = f32x16::splat(simd, 0.0);
    for (&cells, &drives) in cell_groups.iter().zip(drive_groups) {
        sums = f32x16::simd_from(simd, cells).mul_add(drives, sums);
    }
    sums.reduce_sum() + last_cells.iter().zip(last_drives).map(|(w, q)| w * q).sum::<f32>()
}
