//! The whale-optimised extreme learning machine.

use crate::{Dataset, Predictor, Trial, layout::Layout, ridge::Ridge, whales::Pod};
use nonvol_elm::{Elm, Scale, Unit};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

/// The penalty, for each row, of a machine that will face other programs than it was fitted to.
///
/// Validation on rows of the training programs cannot choose it: that favours a penalty hundreds of
/// times weaker, under which the machine learns to tell those programs apart.
pub(crate) const CAUTIOUS_RIDGE: f64 = 0.02;

/// How to train.
#[derive(Clone, Copy, Debug)]
pub struct Training {
    /// The hidden units.
    pub hidden: usize,
    /// The penalty on the squares of the output weights. It must be above zero. Without it, it is
    /// 0.02 for each row, which suits programs unlike those in training.
    pub ridge: Option<f64>,
    /// The search for the input weights and biases.
    pub pod: Pod,
    /// The seed of every random choice.
    pub seed: u64,
}

impl Default for Training {
    fn default() -> Self {
        Self { hidden: 256, ridge: None, pod: Pod { whales: 8, rounds: 12 }, seed: 0 }
    }
}

/// A trained machine that owns its numbers. One that was deserialised has been checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Classifier(Parts);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Parts {
    scales: Vec<Scale>,
    units: Vec<Unit>,
    votes: Vec<f32>,
    offsets: Vec<f32>,
}

impl TryFrom<Parts> for Classifier {
    type Error = &'static str;

    fn try_from(parts: Parts) -> Result<Self, Self::Error> {
        let classifier = Self(parts);
        classifier.elm().check()?;
        Ok(classifier)
    }
}

/// All machines with one layout. A point of the search holds its genes.
pub(crate) struct Family<'a> {
    trial: &'a Trial<'a>,
    scales: Vec<Scale>,
    layout: Layout,
    fitting: Ridge,
}

impl<'a> Family<'a> {
    pub fn new(trial: &'a Trial, hidden: usize, rng: &mut impl Rng) -> Self {
        let scales = trial.all.scales();
        let layout = Layout::new(&trial.fitting, &scales, hidden, rng);
        Self { fitting: Ridge::new(&trial.fitting, &scales), trial, scales, layout }
    }

    pub fn dimensions(&self) -> usize {
        self.layout.genes()
    }

    /// The validation score of a machine fitted to the fitting rows.
    pub fn fitness(&self, point: &[f32], ridge: f64) -> f64 {
        // The penalty shrinks with the rows, so that it weighs as it will in the final fit.
        let share = self.trial.fitting.labels().len() as f64 / self.trial.all.labels().len() as f64;
        self.trial.score(&self.fitted(point, &self.fitting, ridge * share))
    }

    /// The machine fitted to all rows.
    pub fn member(&self, point: &[f32], ridge: f64) -> Classifier {
        self.fitted(point, &Ridge::new(self.trial.all, &self.scales), ridge)
    }

    fn fitted(&self, point: &[f32], rows: &Ridge, ridge: f64) -> Classifier {
        let units = self.layout.units(point);
        let mut votes = rows.solve(&units, ridge);
        let offsets = votes.split_off(units.len() * self.trial.all.classes());
        Classifier(Parts { scales: self.scales.clone(), units, votes, offsets })
    }
}

impl Classifier {
    /// Trains on all of `data`, which has a row, and calls `step` after each whale is scored.
    ///
    /// A whale is a hidden layer's weights and biases. Its fitness is the balanced accuracy, on
    /// 30 % of the rows, of output weights fitted to the other 70 %.
    pub fn train(data: &Dataset, training: &Training, step: &(dyn Fn() + Sync)) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(training.seed);
        let trial = Trial::new(data, true, &mut rng, step);
        let family = Family::new(&trial, training.hidden, &mut rng);
        let ridge = training.ridge.unwrap_or(CAUTIOUS_RIDGE * data.labels().len() as f64);
        let fitness = |whale: &[f32]| family.fitness(whale, ridge);
        let best = training.pod.maximise(family.dimensions(), Layout::BOUND, &mut rng, fitness);
        family.member(&best, ridge)
    }

    /// The machine, in the form that needs no allocator.
    pub fn elm(&self) -> Elm<'_> {
        let Parts { scales, units, votes, offsets } = &self.0;
        Elm { scales, units, votes, offsets }
    }
}

impl Predictor for Classifier {
    fn predict(&self, rows: &[f32]) -> Vec<u8> {
        let mut classes = vec![0; rows.len() / self.0.scales.len()];
        self.elm().predict(rows, &mut classes);
        classes
    }

    fn bytes(&self) -> usize {
        let elm = self.elm();
        size_of_val(elm.scales)
            + size_of_val(elm.units)
            + size_of_val(elm.votes)
            + size_of_val(elm.offsets)
    }
}
