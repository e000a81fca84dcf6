//! Stored rows, and their squared distances from other rows.

use faer::{Accum, Mat, MatMut, MatRef, Par, linalg::matmul::matmul};
use fearless_simd::{Level, dispatch};

pub(crate) struct Landmarks {
    rows: Mat<f32>,
    squares: Vec<f32>,
}

impl Landmarks {
    pub fn new(width: usize, rows: &[f32]) -> Self {
        Self {
            rows: MatRef::from_row_major_slice(rows, rows.len() / width, width).to_owned(),
            squares: rows.chunks(width).map(square).collect(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.rows.nrows() * self.rows.ncols() * size_of::<f32>()
    }

    /// Shows `visit` each row's distances, as |x|² − 2 x·y + |y|² from one product for each block.
    pub fn for_each(&self, rows: &[f32], mut visit: impl FnMut(&mut [f32])) {
        const BLOCK: usize = 32;
        let (count, width) = self.rows.shape();
        let mut all = vec![0.0; count * BLOCK.min(rows.len() / width)];
        for block in rows.chunks(BLOCK * width) {
            let len = block.len() / width;
            let products = MatMut::from_column_major_slice_mut(&mut all[..count * len], count, len);
            let columns = MatRef::from_column_major_slice(block, width, len);
            matmul(products, Accum::Replace, &self.rows, columns, -2.0, Par::Seq);
            for (at, row) in block.chunks(width).enumerate() {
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
