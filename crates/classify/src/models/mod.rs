//! The classifiers that are compared. Each is one file, and one line in [`ALL`].
//!
//! All get standard scores, weigh every class the same, and score the same number of candidates.

mod bayes;
mod deep_mlp;
mod elm;
mod knn;
mod last;
mod mlp;
mod random_elm;
mod svm;
mod tree;
mod woa_elm;

use crate::{Predictor, Trial};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

/// Every classifier: the paper's, two that show what its whales add, its rivals and a baseline.
pub const ALL: &[Named] = &[
    woa_elm::MODEL,
    elm::MODEL,
    random_elm::MODEL,
    svm::MODEL,
    knn::MODEL,
    tree::MODEL,
    mlp::MODEL,
    deep_mlp::MODEL,
    bayes::MODEL,
    last::MODEL,
];

/// A classifier with its name.
#[derive(Clone, Copy, Debug)]
pub struct Named {
    /// The name in commands and results.
    pub name: &'static str,
    /// The most rows that it is fitted to, if its cost grows faster than they do.
    pub most_rows: Option<usize>,
    /// Tunes and fits it. Without this, it predicts the class that a row's subject had before.
    pub tune: Option<fn(&Trial, Search) -> Tuned>,
}

/// What a classifier may spend on its settings.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// The candidates to score. It is a multiple of 4, and at least 8.
    pub budget: usize,
    /// The seed of every random choice.
    pub seed: u64,
}

/// A fitted classifier.
pub struct Tuned {
    /// It predicts from standard scores.
    pub predictor: Box<dyn Predictor>,
    /// Its settings, for people.
    pub settings: String,
}

/// A place from 0 to 1 along the range of one setting.
#[derive(Clone, Copy)]
struct Knob(f64);

impl Knob {
    /// The value on a logarithmic scale.
    fn between(self, least: f64, most: f64) -> f64 {
        least * (most / least).powf(self.0)
    }

    fn whole(self, least: usize, most: usize) -> usize {
        self.between(least as f64, most as f64).round() as usize
    }
}

impl Tuned {
    fn new(predictor: impl Predictor + 'static, settings: String) -> Self {
        Self { predictor: Box::new(predictor), settings }
    }
}

impl Search {
    fn rng(self) -> Xoshiro256PlusPlus {
        Xoshiro256PlusPlus::seed_from_u64(self.seed)
    }

    /// The best of candidates that cover the settings evenly: the centre, and then steps of the
    /// square roots of primes, modulo 1 (Richtmyer's sequence).
    fn best_knobs<const N: usize>(self, score: impl Fn([Knob; N]) -> f64 + Sync) -> [Knob; N] {
        let knob = |step: usize, prime: f64| Knob((0.5 + step as f64 * prime.sqrt()).fract());
        let knobs = |step| std::array::from_fn(|at| knob(step, [2.0, 3.0, 7.0, 11.0][at]));
        let scores: Vec<f64> =
            (0..self.budget).into_par_iter().with_max_len(1).map(|at| score(knobs(at))).collect();
        knobs(first_largest(scores).into())
    }
}

/// The place of the first of the largest values, among at most 256.
fn first_largest<T: PartialOrd>(values: impl IntoIterator<Item = T>) -> u8 {
    let larger = |best: (usize, T), next: (usize, T)| if next.1 > best.1 { next } else { best };
    values.into_iter().enumerate().reduce(larger).map_or(0, |(at, _)| at as u8)
}
