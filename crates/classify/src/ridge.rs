//! The output weights of an extreme learning machine, by ridge least squares.

use crate::Dataset;
use faer::linalg::matmul::triangular::{BlockStructure, matmul as triangular_product};
use faer::linalg::{matmul::matmul as product, solvers::Solve};
use faer::{Accum, Mat, Par, Side};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use nonvol_elm::{Scale, Unit};

/// The rows whose hidden outputs are held at once. Their sums are then exact enough in `f32`.
const BLOCK: usize = 1024;

/// Training rows, prepared once for any number of hidden layers.
pub(crate) struct Ridge {
    /// The standard scores, feature by feature, with zeros to fill the last vector.
    columns: Vec<Vec<f32>>,
    /// The square root of each row's weight. Every class weighs the same in all.
    roots: Vec<f32>,
    /// One column for each class, holding `roots` in that class's rows.
    targets: Mat<f32>,
}

impl Ridge {
    pub fn new(data: &Dataset, scales: &[Scale]) -> Self {
        let labels = data.labels();
        let roots: Vec<f32> = data.weights().into_iter().map(f32::sqrt).collect();
        let column = |(feature, scale): (usize, &Scale)| {
            let scores = data.column(feature).map(|x| scale.apply(x));
            scores.chain([0.0; 16]).collect()
        };
        let target =
            |row: usize, class| if usize::from(labels[row]) == class { roots[row] } else { 0.0 };
        Self {
            columns: scales.iter().enumerate().map(column).collect(),
            targets: Mat::from_fn(labels.len(), data.classes(), target),
            roots,
        }
    }

    /// Solves (HᵀH + λI) β = HᵀT, where H holds the hidden outputs and a constant. It gives each
    /// unit's votes and then the offsets.
    pub fn solve(&self, units: &[Unit], penalty: f64) -> Vec<f32> {
        let (size, classes) = (units.len() + 1, self.targets.ncols());
        let mut gram = Mat::<f64>::identity(size, size) * penalty;
        let mut moments = Mat::<f64>::zeros(size, classes);
        let mut hidden = Mat::<f32>::zeros(BLOCK, size);
        let (mut block_gram, mut block_moments) =
            (Mat::zeros(size, size), Mat::zeros(size, classes));
        for start in (0..self.roots.len()).step_by(BLOCK) {
            let len = BLOCK.min(self.roots.len() - start);
            self.fill(&mut hidden, units, start, len);
            let (h, t) = (hidden.subrows(0, len), self.targets.subrows(start, len));
            let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
            triangular_product(
                &mut block_gram,
                lower,
                Accum::Replace,
                h.transpose(),
                full,
                h,
                full,
                1.0,
                Par::Seq,
            );
            product(&mut block_moments, Accum::Replace, h.transpose(), t, 1.0, Par::Seq);
            for (sum, part) in [(&mut gram, &block_gram), (&mut moments, &block_moments)] {
                faer::zip!(sum, part).for_each(|faer::unzip!(sum, part)| *sum += f64::from(*part));
            }
        }
        // Rounding can leave a lightly penalised matrix just short of positive definite, which
        // this factorisation tolerates and Cholesky's does not.
        let solution = gram.lblt(Side::Lower).solve(&moments);
        solution.row_iter().flat_map(|row| row.iter().map(|&x| x as f32)).collect()
    }

    fn fill(&self, hidden: &mut Mat<f32>, units: &[Unit], start: usize, len: usize) {
        let roots = &self.roots[start..][..len];
        hidden.col_as_slice_mut(units.len())[..len].copy_from_slice(roots);
        dispatch!(Level::new(), simd => for (column, unit) in units.iter().enumerate() {
            let [a, b, c] = unit.inputs.map(|input| &self.columns[usize::from(input)][start..]);
            let outputs = hidden.col_as_slice_mut(column);
            for row in (0..len).step_by(16) {
                let rows = |column: &[f32]| f32x16::from_slice(simd, &column[row..row + 16]);
                unit.fire([rows(a), rows(b), rows(c)]).store_slice(&mut outputs[row..row + 16]);
            }
            outputs.iter_mut().zip(roots).for_each(|(output, root)| *output *= root);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// At the optimum, the gradient of the weighted, penalised squared error is zero.
    #[test]
    fn the_solution_is_a_stationary_point() {
        let mut data = Dataset::new(2, 2);
        for i in 0..2500 {
            let (x, y) = ((i as f32 * 0.37).sin(), (i as f32 * 0.91).cos());
            data.push(&[x, y], u8::from(x * y > 0.3));
        }
        let unit = |i: u8| Unit {
            inputs: [0, 1, i % 2],
            weights: [2.0, f32::from(i) - 2.0, 0.5],
            bias: 0.3,
        };
        let (units, scales, penalty) = ([0, 1, 2, 3, 4].map(unit), data.scales(), 7.0);
        let beta = Ridge::new(&data, &scales).solve(&units, penalty);

        let mut gradient: Vec<f64> = beta.iter().map(|&b| penalty * f64::from(b)).collect();
        for (row, &label) in data.rows().chunks(2).zip(data.labels()) {
            let weight =
                1250.0 / data.labels().iter().filter(|&&other| other == label).count() as f64;
            let fire = |unit: &Unit| {
                let inputs = unit.inputs.map(|i| scales[i as usize].apply(row[i as usize]));
                dispatch!(Level::new(), simd => unit.fire(inputs.map(|x| f32x16::splat(simd, x)))[0])
            };
            let h: Vec<f64> = units.iter().map(fire).chain([1.0]).map(f64::from).collect();
            for class in 0..2 {
                let output: f64 = (0..6).map(|j| h[j] * f64::from(beta[2 * j + class])).sum();
                let error = output - f64::from(usize::from(label) == class);
                (0..6).for_each(|j| gradient[2 * j + class] += weight * error * h[j]);
            }
        }
        assert!(gradient.iter().all(|slope| slope.abs() < 0.02), "{gradient:?}");
    }
}
