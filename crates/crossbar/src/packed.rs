//! Products in 16-bit integers. A converter's levels are integers already, and one instruction
//! multiplies twice as many of them as of floats, from half the memory.

use crate::layout::{Panel, WIDE};
use crate::sums::{Word, wide_sums};
use crate::{Layout, converter::Extremes};
use aligned_vec::AVec;
use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{f32x16, i16x16, i16x32, i32x16, prelude::*};
use std::ops::Range;

/// The highest level of a drive, or of its square, at which integers are quicker than floats.
pub(crate) const HIGHEST_LEVEL: f32 = 16_384.0;

/// The integers of two neighbouring rows.
type Couple = i32;

impl Word for Couple {
    type Sums<S: Simd> = i32x16<S>;

    #[inline(always)]
    fn zeros<S: Simd>(simd: S) -> i32x16<S> {
        i32x16::splat(simd, 0)
    }

    #[inline(always)]
    fn drive<S: Simd>(self, simd: S, cells: [Self; WIDE], sums: &mut i32x16<S>) {
        let drives: i16x32<S> = i32x16::splat(simd, self).bitcast();
        *sums += drives.pairwise_dot_product(i32x16::simd_from(simd, cells).bitcast::<i16x32<S>>());
    }
}

/// The values of a dense array as multiples of a step, in the order of [`panels`].
#[derive(Clone, Debug)]
pub(crate) struct Packed {
    couples: AVec<Couple>,
    /// What a sum of 1 stands for.
    unit: f32,
    /// The most couples down a column whose sum cannot overflow.
    span: usize,
}

/// Wide panels of couples that cover a dense array of at least [`WIDE`] columns. The last one
/// overlaps its neighbour, since summing some columns twice is quicker than summing any alone.
pub(crate) fn panels(layout: &Layout) -> impl Iterator<Item = Panel> {
    let height = layout.rows().div_ceil(2);
    (0..layout.columns()).step_by(WIDE).map(move |at| {
        let first = at.min(layout.columns() - WIDE);
        let pairs = at * height..(at + WIDE) * height;
        Panel { rows: 0..height, columns: first..first + WIDE, pairs }
    })
}

impl Packed {
    /// Rounds `values` to 16 bits, with the largest magnitude at the top, for drives whose level
    /// at 1 is `top_level`.
    #[inline(always)]
    pub fn round(layout: &Layout, values: &mut [f32], top_level: f32) -> Self {
        let step = (Extremes::of(values).peak / f32::from(i16::MAX)).max(f32::MIN_POSITIVE);
        let width = layout.columns();
        let mut grid: Vec<Couple> = vec![0; layout.rows().div_ceil(2) * width];
        let mut steps = vec![0; values.len()];
        for (steps, value) in steps.iter_mut().zip(values) {
            let whole = (*value / step).round_ties_even();
            (*steps, *value) = (whole as i16, whole * step);
        }
        for (i, columns, pairs) in layout.runs() {
            let couples = cast_slice_mut::<_, [i16; 2]>(&mut grid[i / 2 * width..][columns]);
            for (couple, &steps) in couples.iter_mut().zip(&steps[pairs]) {
                couple[i % 2] = steps;
            }
        }
        let mut couples = AVec::with_capacity(0, grid.len() / width * width.next_multiple_of(WIDE));
        for Panel { columns, .. } in panels(layout) {
            for row in grid.chunks(width) {
                couples.extend_from_slice(&row[columns.clone()]);
            }
        }
        let span = i32::MAX / (2 * i32::from(i16::MAX) * top_level as i32);
        Self { couples, unit: step / top_level, span: span as usize }
    }

    /// The sums of a panel, for `N` vectors of [`levels`] or their squares, `stride` apart.
    #[inline(always)]
    pub fn sums<S: Simd, const N: usize>(
        &self,
        simd: S,
        levels: &[f32],
        stride: usize,
        couples: Range<usize>,
    ) -> [f32x16<S>; N] {
        let (mut levels, mut rows) = (cast_slice(levels), self.couples[couples].as_chunks().0);
        let mut totals = [f32x16::splat(simd, 0.0); N];
        while !rows.is_empty() {
            let (span, rest) = rows.split_at(self.span.min(rows.len()));
            let sums = wide_sums::<S, Couple, N, 1>(simd, levels, stride, span);
            for n in 0..N {
                totals[n] = sums[n].to_float::<f32x16<S>>().mul_add(self.unit, totals[n]);
            }
            (levels, rows) = (&levels[span.len()..], rest);
        }
        totals
    }
}

/// Fills the first half of `room` with the converter's levels of a vector of drives, and the second
/// with their squares. Both lists have one length, a multiple of [`WIDE`]. The room is of floats
/// only so that products in floats can share it.
#[inline(always)]
pub(crate) fn levels<S: Simd>(simd: S, drives: &[f32], top_level: f32, room: &mut [f32]) {
    let (levels, squares) = cast_slice_mut::<_, i16>(room).split_at_mut(drives.len());
    let halves = levels.as_chunks_mut().0.iter_mut().zip(squares.as_chunks_mut().0);
    for ((levels, squares), &drives) in halves.zip(drives.as_chunks::<WIDE>().0) {
        let whole = (f32x16::simd_from(simd, drives) * top_level).round_ties_even();
        let (low, high) = whole.to_int::<i32x16<S>>().split();
        let whole: i16x16<S> = low.saturating_narrow(high);
        (*levels, *squares) = (whole.to_array(), (whole * whole).to_array());
    }
}
