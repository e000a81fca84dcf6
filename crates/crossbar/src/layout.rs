//! Which crossings of an array hold cells, and the order in which their values are stored.

use crate::Error;
use fearless_simd::{f32x16, prelude::*};
use std::ops::Range;

/// The most cell pairs, rows or columns in one array.
const LARGEST: usize = 1 << 24;
/// The columns that one vector sums at a time.
pub(crate) const WIDE: usize = 16;

/// A rectangle of cell pairs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// The rows that feed it.
    pub rows: Range<usize>,
    /// The columns that it feeds.
    pub columns: Range<usize>,
}

/// A strip of a block, [`WIDE`] columns or one column across, whose pairs are stored row by row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Panel {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub pairs: Range<usize>,
}

/// The crossings that hold cell pairs. The others pass no current and cost nothing.
///
/// Every list with a value for each pair is in the order of [`Layout::positions`], which is the
/// order that a product reads fastest. [`Layout::arrange`] makes such a list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    rows: usize,
    columns: usize,
    pairs: usize,
    pub(crate) panels: Vec<Panel>,
}

impl Layout {
    /// An array with a pair at every crossing.
    pub fn dense(rows: usize, columns: usize) -> Result<Self, Error> {
        Self::blocks(&[Block { rows: 0..rows, columns: 0..columns }])
    }

    /// An array of blocks, each of which starts at the column where the last one ended.
    pub fn blocks(blocks: &[Block]) -> Result<Self, Error> {
        let mut layout = Self { rows: 0, columns: 0, pairs: 0, panels: Vec::new() };
        for (at, Block { rows, columns }) in blocks.iter().enumerate() {
            let refuse = |fault| Err(Error::invalid(format!("blocks[{at}]"), fault));
            if rows.is_empty() || columns.is_empty() {
                return refuse("needs at least one row and one column".into());
            }
            if columns.start != layout.columns {
                return refuse(format!("must start at column {}", layout.columns));
            }
            let pairs = rows.len().saturating_mul(columns.len()).saturating_add(layout.pairs);
            if pairs.max(rows.end) > LARGEST {
                return refuse(format!("takes the array past {LARGEST} cell pairs or rows"));
            }
            layout.rows = layout.rows.max(rows.end);
            while layout.columns < columns.end {
                let width = if columns.end - layout.columns >= WIDE { WIDE } else { 1 };
                let columns = layout.columns..layout.columns + width;
                let pairs = layout.pairs..layout.pairs + width * rows.len();
                (layout.columns, layout.pairs) = (columns.end, pairs.end);
                layout.panels.push(Panel { rows: rows.clone(), columns, pairs });
            }
        }
        Ok(layout)
    }

    /// The number of inputs.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of outputs.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of cell pairs.
    pub fn pairs(&self) -> usize {
        self.pairs
    }

    /// The rows and columns, each rounded up to fill whole vectors.
    #[inline]
    pub(crate) fn padded(&self) -> (usize, usize) {
        (self.rows.next_multiple_of(WIDE), self.columns.next_multiple_of(WIDE))
    }

    /// The row and column of each pair.
    pub fn positions(&self) -> impl Iterator<Item = (usize, usize)> {
        self.runs().flat_map(|(row, columns, _)| columns.map(move |column| (row, column)))
    }

    /// The row, the columns and the pairs of each run of neighbours, in the order of the pairs.
    #[inline(always)]
    pub(crate) fn runs(&self) -> impl Iterator<Item = (usize, Range<usize>, Range<usize>)> {
        self.panels.iter().flat_map(|Panel { rows, columns, pairs }| {
            let run = |(at, row): (usize, usize)| {
                let first = pairs.start + at * columns.len();
                (row, columns.clone(), first..first + columns.len())
            };
            rows.clone().enumerate().map(run)
        })
    }

    /// Lists a value for each pair, from its row and column.
    #[inline(always)]
    pub fn arrange<T>(&self, mut value: impl FnMut(usize, usize) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.pairs);
        for (row, columns, _) in self.runs() {
            values.extend(columns.map(|column| value(row, column)));
        }
        values
    }

    /// Adds `by_row[i]·by_column[j]` to the sum of each pair (i, j), as local learning rules do.
    ///
    /// # Panics
    /// If a list is too short for the array.
    #[inline(always)]
    pub fn add_outer<S: Simd>(&self, simd: S, by_row: &[f32], by_column: &[f32], sums: &mut [f32]) {
        for panel in &self.panels {
            let by_row = &by_row[panel.rows.clone()];
            let sums = &mut sums[panel.pairs.clone()];
            if panel.columns.len() == WIDE {
                let by_column = f32x16::from_slice(simd, &by_column[panel.columns.clone()]);
                for (sums, &factor) in sums.as_chunks_mut::<WIDE>().0.iter_mut().zip(by_row) {
                    *sums = by_column.mul_add(factor, f32x16::simd_from(simd, *sums)).to_array();
                }
            } else {
                let by_column = by_column[panel.columns.start];
                for (sum, factor) in sums.iter_mut().zip(by_row) {
                    *sum += factor * by_column;
                }
            }
        }
    }
}

/// `N` values of a list from a place on, with zeros past its end.
#[inline(always)]
pub(crate) fn load<T: Copy + Default, const N: usize>(list: &[T], first: usize) -> [T; N] {
    if let Some(&values) = list[first..].first_chunk() {
        return values;
    }
    let mut values = [T::default(); N];
    values[..list.len() - first].copy_from_slice(&list[first..]);
    values
}

/// Puts as many of them back as the list has room for.
#[inline(always)]
pub(crate) fn store<T: Copy, const N: usize>(list: &mut [T], first: usize, values: [T; N]) {
    let rest = &mut list[first..];
    match rest.first_chunk_mut() {
        Some(room) => *room = values,
        None => rest.copy_from_slice(&values[..rest.len()]),
    }
}
