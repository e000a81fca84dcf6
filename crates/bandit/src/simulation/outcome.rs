//! What a policy earned, and how sure that is.

use serde::Serialize;

/// What a policy earned.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outcome {
    /// The mean total discounted reward.
    pub tdr: f64,
    /// The standard error of that mean: 0 if it is exact, and `None` after one sampled episode.
    pub standard_error: Option<f64>,
    /// The arms played at each step of the first episode, in order, up to 100,000 plays.
    pub raster: Vec<Vec<usize>>,
    /// The reward of each sampled episode.
    #[serde(skip)]
    totals: Vec<f64>,
}

impl Outcome {
    /// A mean that is known without sampling.
    pub fn exact(tdr: f64) -> Self {
        Self { tdr, standard_error: Some(0.0), raster: Vec::new(), totals: Vec::new() }
    }

    pub(crate) fn sampled(totals: Vec<f64>) -> Self {
        let count = totals.len() as f64;
        let tdr = totals.iter().sum::<f64>() / count;
        let squares: f64 = totals.iter().map(|total| (total - tdr).powi(2)).sum();
        let standard_error = (count > 1.0).then(|| (squares / (count * (count - 1.0))).sqrt());
        Self { tdr, standard_error, raster: Vec::new(), totals }
    }

    pub(crate) fn with_raster(self, raster: Vec<Vec<usize>>) -> Self {
        Self { raster, ..self }
    }

    /// Half the width of the mean's 95 % confidence interval, by Student's t.
    pub fn margin(&self) -> Option<f64> {
        let freedom = self.totals.len().max(2) - 1;
        Some(self.standard_error? * distrs::StudentsT::ppf(0.975, freedom as f64))
    }

    /// This reward less that of another policy in the same simulation. Their episodes had the same
    /// luck, so they are compared in pairs.
    pub fn less(&self, other: &Self) -> Self {
        let total = |of: &Self, episode: usize| of.totals.get(episode).copied().unwrap_or(of.tdr);
        match self.totals.len().max(other.totals.len()) {
            0 => Self::exact(self.tdr - other.tdr),
            count => {
                Self::sampled((0..count).map(|at| total(self, at) - total(other, at)).collect())
            }
        }
    }
}
