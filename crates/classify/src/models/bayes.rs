//! Gaussian naive Bayes with equal priors.

use super::{Named, Search, Tuned, first_largest};
use crate::{Dataset, Predictor, Trial, dataset::scale};
use nonvol_elm::Scale;

pub const MODEL: Named = Named { name: "bayes", most_rows: None, tune: Some(tune) };

fn tune(trial: &Trial, search: Search) -> Tuned {
    search.tune(trial, |data, [smoothing]| {
        let smoothing = smoothing.between(1e-6, 10.0) as f32;
        Tuned::new(Bayes::fit(data, smoothing), format!("{smoothing:.1e} added to variances"))
    })
}

struct Bayes {
    /// Each class's mean and inverse deviation of each feature.
    scales: Vec<Scale>,
    /// The logarithm of each class's density at its mean, but for a shared constant.
    peaks: Vec<f32>,
}

impl Bayes {
    fn fit(data: &Dataset, smoothing: f32) -> Self {
        let smoothed = |at: usize| {
            let (class, values) = (at / data.width(), data.column(at % data.width()));
            let own = values.zip(data.labels()).filter(|&(_, &label)| usize::from(label) == class);
            let Scale { mean, factor } = scale(own.map(|(value, _)| value));
            let variance = if factor > 0.0 { factor.powi(-2) } else { 0.0 };
            Scale { mean, factor: (variance + smoothing).sqrt().recip() }
        };
        let scales: Vec<Scale> = (0..data.classes() * data.width()).map(smoothed).collect();
        let peak = |class: &[Scale]| class.iter().map(|scale| scale.factor.ln()).sum();
        Self { peaks: scales.chunks(data.width()).map(peak).collect(), scales }
    }
}

impl Predictor for Bayes {
    fn predict(&self, rows: &[f32]) -> Vec<u8> {
        let width = self.scales.len() / self.peaks.len();
        let class = |row: &[f32]| {
            first_largest(self.scales.chunks(width).zip(&self.peaks).map(|(scales, peak)| {
                peak - 0.5 * scales.iter().zip(row).map(|(s, &x)| s.apply(x).powi(2)).sum::<f32>()
            }))
        };
        rows.chunks(width).map(class).collect()
    }

    fn bytes(&self) -> usize {
        size_of_val(&*self.scales) + size_of_val(&*self.peaks)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The densities of N(0, 1) and N(0, 9) cross at x² = 9 ln 9 / 8, or |x| = 1.572.
    #[test]
    fn the_boundary_lies_where_the_densities_cross() {
        let mut data = Dataset::new(1, 2);
        [(-1.0, 0), (1.0, 0), (-1.0, 0), (1.0, 0), (-3.0, 1), (3.0, 1)]
            .iter()
            .for_each(|&(x, class)| data.push(&[x], class));
        assert_eq!(Bayes::fit(&data, 0.0).predict(&[-1.58, -1.57, 1.57, 1.58]), [1, 0, 0, 1]);
    }
}
