//! The training data as a search sees it: rows to fit candidates to, and rows to score them on.

use crate::{Confusion, Dataset, Predictor};
use rand::Rng;

/// The most rows that a candidate is fitted and scored on. The winner is then fitted to all rows.
const SEARCH_ROWS: usize = 10_000;

/// Training data, with 70 % of a sample for fitting candidates and 30 % for scoring them.
pub struct Trial<'a> {
    /// What the winner is fitted to.
    pub all: &'a Dataset,
    /// What candidates are fitted to.
    pub fitting: Dataset,
    /// Whether the winner will face programs that these rows do not come from.
    pub for_other_programs: bool,
    pub(crate) validation: Dataset,
    step: &'a (dyn Fn() + Sync),
}

impl<'a> Trial<'a> {
    pub(crate) fn new(
        all: &'a Dataset,
        for_other_programs: bool,
        rng: &mut impl Rng,
        step: &'a (dyn Fn() + Sync),
    ) -> Self {
        let [fitting, validation] = all.split(SEARCH_ROWS, rng);
        Self { all, fitting, for_other_programs, validation, step }
    }

    /// A candidate's balanced accuracy on the validation rows, or NaN if there are none.
    pub fn score(&self, candidate: &dyn Predictor) -> f64 {
        self.judge(&candidate.predict(self.validation.rows()))
    }

    /// The same, from its predictions for them.
    pub(crate) fn judge(&self, predictions: &[u8]) -> f64 {
        (self.step)();
        Confusion::of(self.all.classes(), self.validation.labels(), predictions).balanced_accuracy()
    }
}
