//! Functions of conductance that are straight between evenly spaced knots, and their least squares.

use super::Window;
use faer::linalg::{matmul::matmul, solvers::Solve};
use faer::{Accum, Col, ColRef, Mat, MatRef, Par, Side};
use nonvol_device::Curve;

/// The most knots of a curve.
const MOST: usize = 13;
/// The weight of a bend, and of a slope, against that of an average knot's data. They settle knots
/// that have no data, and barely move the others.
const STIFFNESS: [f64; 2] = [1e-3, 1e-8];

/// The range of some values without a share of them at each end.
pub(super) fn extent(values: impl Iterator<Item = f64>, trimmed: f64) -> Option<Window> {
    let mut values: Vec<_> = values.collect();
    let last = values.len().checked_sub(1)?;
    let skipped = (trimmed * last as f64) as usize;
    let mut ranked = |rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1;
    Some(ranked(skipped)..=ranked(last - skipped))
}

/// A figure to five digits, which is as many as a device file needs.
pub(super) fn rounded<T: std::str::FromStr + Default>(value: f64) -> T {
    format!("{value:.4e}").parse().unwrap_or_default()
}

/// Where a curve bends.
#[derive(Clone, Copy)]
pub(super) struct Knots {
    low: f64,
    spacing: f64,
    count: usize,
}

impl Knots {
    /// Knots over the part of a window that some conductances cover. One knot gives a constant.
    pub fn over(levels: impl Iterator<Item = f64>, window: &Window, count: usize) -> Self {
        let covered = extent(levels, 0.0).unwrap_or(window.clone());
        let (low, high) = (covered.start().max(*window.start()), covered.end().min(*window.end()));
        let count = if high - low > 1e-4 * high.abs() { count.min(MOST) } else { 1 };
        Self { low, spacing: (high - low) / (count - 1).max(1) as f64, count }
    }

    /// The two knots around a conductance, with their shares in the value there.
    pub fn around(self, conductance_us: f64) -> [(usize, f64); 2] {
        let last = self.count - 1;
        let place = ((conductance_us - self.low) / self.spacing).max(0.0).min(last as f64);
        let below = place as usize;
        let past = place - below as f64;
        [(below, 1.0 - past), ((below + 1).min(last), past)]
    }

    pub fn count(self) -> usize {
        self.count
    }

    pub fn places(self) -> impl Iterator<Item = f64> {
        (0..self.count).map(move |knot| self.low + knot as f64 * self.spacing)
    }

    /// The curve with these values at the knots.
    pub fn curve(self, values: impl IntoIterator<Item = f64>) -> Curve {
        table(self.places().zip(values))
    }

    /// The values at the knots that come nearest to some values at other conductances.
    pub fn fit(self, points: impl Iterator<Item = (f64, f64)>) -> Vec<f64> {
        self.squares(points).solve()
    }

    /// Standard deviations at the knots, from estimates of the variance at other conductances.
    pub fn fit_spread(self, variances: impl Iterator<Item = (f64, f64)>) -> Vec<f64> {
        let squares = self.squares(variances);
        // A straight line can dive to zero beside a few large values, and a local mean cannot.
        let local = |knot| squares.moments[knot] / squares.gram.col(knot).sum();
        let spread = |(knot, variance): (_, f64)| variance.max(local(knot) / 4.0).max(0.0).sqrt();
        squares.solve().into_iter().enumerate().map(spread).collect()
    }

    fn squares(self, points: impl Iterator<Item = (f64, f64)>) -> LeastSquares {
        let mut squares = LeastSquares::new(self);
        points.for_each(|(at_us, value)| squares.add(&self.around(at_us), value));
        squares
    }
}

/// The curve through some points, leaving out any that is not to the right of those before.
pub(super) fn table(points: impl Iterator<Item = (f64, f64)>) -> Curve {
    let (mut at_us, mut values) = (Vec::new(), Vec::new());
    for (place, value) in points {
        if at_us.last().is_none_or(|&last| last < place as f32) {
            at_us.push(place as f32);
            values.push(rounded(value));
        }
    }
    Curve::Table { at_us, values }
}

/// The normal equations for the values at some knots.
pub(super) struct LeastSquares {
    gram: Mat<f64>,
    moments: Col<f64>,
}

impl LeastSquares {
    pub fn new(Knots { count, .. }: Knots) -> Self {
        Self { gram: Mat::zeros(count, count), moments: Col::zeros(count) }
    }

    /// Asks that a weighted sum of the knots' values be `target`.
    pub fn add(&mut self, weights: &[(usize, f64)], target: f64) {
        for &(column, weight) in weights {
            self.moments[column] += weight * target;
            let sums = self.gram.col_as_slice_mut(column);
            weights.iter().for_each(|&(row, other)| sums[row] += weight * other);
        }
    }

    /// The same for many sums. Each column of `weights` has one, with a weight for every knot.
    pub fn add_all(&mut self, weights: MatRef<f64>, targets: &[f64]) {
        let targets = ColRef::from_slice(targets);
        matmul(&mut self.gram, Accum::Add, weights, weights.transpose(), 1.0, Par::Seq);
        matmul(&mut self.moments, Accum::Add, weights, targets, 1.0, Par::Seq);
    }

    /// The best values, which are zero if nothing was asked.
    pub fn solve(&self) -> Vec<f64> {
        let count = self.moments.nrows();
        let usual = self.gram.diagonal().column_vector().sum() / count as f64;
        let [bend, slope] = STIFFNESS.map(|share| (share * usual).sqrt());
        let mut stiff = Self { gram: self.gram.clone(), moments: self.moments.clone() };
        for knot in 1..count {
            stiff.add(&[(knot - 1, -slope), (knot, slope)], 0.0);
            if knot + 1 < count {
                stiff.add(&[(knot - 1, bend), (knot, -2.0 * bend), (knot + 1, bend)], 0.0);
            }
        }
        match stiff.gram.llt(Side::Lower) {
            Ok(factors) => factors.solve(&stiff.moments).iter().copied().collect(),
            Err(_) => vec![0.0; count],
        }
    }
}
