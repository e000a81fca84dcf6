//! Gaussian naive Bayes with equal priors.

use super::{Knob, Named, Search, Tuned, first_largest};
use crate::{Dataset, Predictor, Trial, dataset::scale};
use nonvol_elm::Scale;

pub const MODEL: Named = Named { name: "bayes", most_rows: None, tune: Some(tune) };

fn tune(trial: &Trial, search: Search) -> Tuned {
    let fit = |plain: &Bayes, [smoothing]: [Knob; 1]| {
        let smoothing = smoothing.between(1e-6, 10.0) as f32;
        Tuned::new(plain.smoothed(smoothing), format!("{smoothing:.1e} added to variances"))
    };
    let plain = Bayes::fit(&trial.fitting);
    let best = search.best_knobs(|knobs| trial.score(&*fit(&plain, knobs).predictor));
    fit(&Bayes::fit(trial.all), best)
}

struct Bayes {
    /// Each class's mean and inverse deviation of each feature.
    scales: Vec<Scale>,
    /// The logarithm of each class's density at its mean, but for a shared constant.
    peaks: Vec<f32>,
}

impl Bayes {
    fn new(scales: Vec<Scale>, classes: usize) -> Self {
        let peak = |class: &[Scale]| class.iter().map(|scale| scale.factor.ln()).sum();
        Self { peaks: scales.chunks(scales.len() / classes).map(peak).collect(), scales }
    }

    fn fit(data: &Dataset) -> Self {
        let own = |at: usize| {
            let (class, values) = (at / data.width(), data.column(at % data.width()));
            let own = values.zip(data.labels()).filter(|&(_, &label)| usize::from(label) == class);
            scale(own.map(|(value, _)| value))
        };
        Self::new((0..data.classes() * data.width()).map(own).collect(), data.classes())
    }

    /// The same, with this added to each variance.
    fn smoothed(&self, smoothing: f32) -> Self {
        let smoothed = |&Scale { mean, factor }: &Scale| {
            let variance = if factor > 0.0 { factor.powi(-2) } else { 0.0 };
            Scale { mean, factor: (variance + smoothing).sqrt().recip() }
        };
        Self::new(self.scales.iter().map(smoothed).collect(), self.peaks.len())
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
        assert_eq!(Bayes::fit(&data).predict(&[-1.58, -1.57, 1.57, 1.58]), [1, 0, 0, 1]);
    }
}
