//! The whale-optimised extreme learning machine.

use crate::{Dataset, Predictor, Trial, ridge::Ridge, whales::Pod};
use nonvol_elm::{Elm, FAN_IN, Scale, Unit};
use rand::{Rng, RngExt, SeedableRng, distr::weighted::WeightedIndex};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

/// How to train.
#[derive(Clone, Copy, Debug)]
pub struct Training {
    /// The hidden units.
    pub hidden: usize,
    /// The penalty on the squares of the output weights. It must be above zero.
    pub ridge: f64,
    /// The search for the input weights and biases.
    pub pod: Pod,
    /// The seed of every random choice.
    pub seed: u64,
}

impl Default for Training {
    fn default() -> Self {
        Self { hidden: 256, ridge: 100.0, pod: Pod { whales: 8, rounds: 12 }, seed: 0 }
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

/// All machines with one wiring. A point of the search holds each unit's weights and bias.
pub(crate) struct Family<'a> {
    trial: &'a Trial<'a>,
    scales: Vec<Scale>,
    wiring: Vec<[u8; FAN_IN]>,
    fitting: Ridge,
}

/// How often each feature is drawn as an input. One whose mean differs between the classes is drawn
/// more often, and the rest evenly, since they may tell in other ways.
fn relevance(data: &Dataset, scales: &[Scale]) -> Vec<f64> {
    let (weights, classes) = (data.weights(), data.classes() as f64);
    let relevance = |(feature, scale): (usize, &Scale)| {
        let mut means = vec![0.0; data.classes()];
        for ((value, &label), weight) in data.column(feature).zip(data.labels()).zip(&weights) {
            let share = f64::from(*weight) * classes / weights.len() as f64;
            means[usize::from(label)] += share * f64::from(scale.apply(value));
        }
        let centre = means.iter().sum::<f64>() / classes;
        let variance = means.iter().map(|mean| (mean - centre).powi(2)).sum::<f64>() / classes;
        0.02 + variance.min(1.0).powi(2)
    };
    scales.iter().enumerate().map(relevance).collect()
}

impl<'a> Family<'a> {
    /// Input weights and biases lie within ± this.
    pub const BOUND: f32 = 3.0;

    pub fn new(trial: &'a Trial, hidden: usize, rng: &mut impl Rng) -> Self {
        let scales = trial.all.scales();
        let chances =
            WeightedIndex::new(relevance(trial.all, &scales)).expect("all are above zero");
        let wiring =
            (0..hidden).map(|_| [(); FAN_IN].map(|()| rng.sample(&chances) as u8)).collect();
        Self { fitting: Ridge::new(&trial.fitting, &scales), trial, scales, wiring }
    }

    pub fn dimensions(&self) -> usize {
        self.wiring.len() * (FAN_IN + 1)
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
        let genes = self.wiring.iter().zip(point.as_chunks::<{ FAN_IN + 1 }>().0);
        let units: Vec<Unit> = genes
            .map(|(&inputs, &[a, b, c, bias])| Unit { inputs, weights: [a, b, c], bias })
            .collect();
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
        let trial = Trial::new(data, &mut rng, step);
        let family = Family::new(&trial, training.hidden, &mut rng);
        let fitness = |whale: &[f32]| family.fitness(whale, training.ridge);
        let best = training.pod.maximise(family.dimensions(), Family::BOUND, &mut rng, fitness);
        family.member(&best, training.ridge)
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
