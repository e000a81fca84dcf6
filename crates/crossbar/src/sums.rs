//! A value for each pair of an array, and its sums down the columns under row drives.

use crate::layout::WIDE;
use crate::packed::Packed;
use aligned_vec::{AVec, avec};
use fearless_simd::{f32x16, prelude::*};
use std::ops::{AddAssign, Range};

/// Weights or variances, aligned so that no vector straddles two cache lines.
#[derive(Clone, Debug)]
pub(crate) struct Values {
    pub floats: AVec<f32>,
    /// The same values as integers. If they are here, sums take packed drives and panels.
    pub packed: Option<Packed>,
}

/// What one lane multiplies at a time.
pub(crate) trait Word: Copy {
    /// The running sums of a wide panel.
    type Sums<S: Simd>: Copy + AddAssign;

    fn zeros<S: Simd>(simd: S) -> Self::Sums<S>;

    /// Adds this drive times each of `cells`.
    fn drive<S: Simd>(self, simd: S, cells: [Self; WIDE], sums: &mut Self::Sums<S>);
}

impl Word for f32 {
    type Sums<S: Simd> = f32x16<S>;

    #[inline(always)]
    fn zeros<S: Simd>(simd: S) -> f32x16<S> {
        f32x16::splat(simd, 0.0)
    }

    #[inline(always)]
    fn drive<S: Simd>(self, simd: S, cells: [Self; WIDE], sums: &mut f32x16<S>) {
        *sums = f32x16::simd_from(simd, cells).mul_add(self, *sums);
    }
}

impl Values {
    pub fn zeros(pairs: usize) -> Self {
        Self { floats: avec![0.0; pairs], packed: None }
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
        match &self.packed {
            Some(packed) => packed.sums::<S, N>(simd, drives, stride, pairs),
            None => wide_sums::<S, _, N, U>(simd, drives, stride, self.floats[pairs].as_chunks().0),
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
pub(crate) fn wide_sums<S: Simd, W: Word, const N: usize, const U: usize>(
    simd: S,
    drives: &[W],
    stride: usize,
    rows: &[[W; WIDE]],
) -> [W::Sums<S>; N] {
    let mut sums = [[W::zeros(simd); N]; U];
    let (groups, last_rows) = rows.as_chunks::<U>();
    for (row, &cells) in (U * groups.len()..).zip(last_rows) {
        for n in 0..N {
            drives[n * stride + row].drive(simd, cells, &mut sums[0][n]);
        }
    }
    // Lists of one known length need no bounds checks in the loop.
    let mut vectors: [&[[W; U]]; N] = [&[]; N];
    for (n, vector) in vectors.iter_mut().enumerate() {
        *vector = &drives[n * stride..].as_chunks().0[..groups.len()];
    }
    for group in 0..groups.len() {
        for k in 0..U {
            for n in 0..N {
                vectors[n][group][k].drive(simd, groups[group][k], &mut sums[k][n]);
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
