//! Stored rows, and their squared distances from other rows.

use faer::{Accum, MatMut, MatRef, Par, linalg::matmul::matmul};
use fearless_simd::{Level, dispatch};

pub(crate) struct Landmarks {
    width: usize,
    rows: Vec<f32>,
    squares: Vec<f32>,
}

impl Landmarks {
    pub fn new(width: usize, rows: Vec<f32>) -> Self {
        Self { width, squares: rows.chunks(width).map(square).collect(), rows }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.rows)
    }

    /// Shows `visit` each row's distances, as |x|² − 2 x·y + |y|² from one product for each block.
    pub fn for_each(&self, rows: &[f32], mut visit: impl FnMut(&mut [f32])) {
        const BLOCK: usize = 32;
        let count = self.squares.len();
        let stored = MatRef::from_row_major_slice(&self.rows, count, self.width);
        let mut all = vec![0.0; count * BLOCK];
        for block in rows.chunks(BLOCK * self.width) {
            let len = block.len() / self.width;
            let products = MatMut::from_column_major_slice_mut(&mut all[..count * len], count, len);
            let columns = MatRef::from_column_major_slice(block, self.width, len);
            matmul(products, Accum::Replace, stored, columns, -2.0, Par::Seq);
            for (at, row) in block.chunks(self.width).enumerate() {
                let (own, distances) = (square(row), &mut all[at * count..][..count]);
                dispatch!(Level::new(), _simd => {
                    for (distance, other) in distances.iter_mut().zip(&self.squares) {
                        *distance = (*distance + other + own).max(0.0);
                    }
                });
                visit(distances);
            }
        }
    }
}

fn square(row: &[f32]) -> f32 {
    row.iter().map(|x| x * x).sum()
}
