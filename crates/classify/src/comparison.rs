//! Tunes, fits and scores classifiers on the same folds.
//!
//! All that is learned, the classes' thresholds and the scales included, comes from a fold's
//! training rows.

use crate::dataset::{scale, seventy_thirty, shuffled_classes};
use crate::models::{Named, Search, Tuned};
use crate::{Confusion, Dataset, Trial};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use std::{hint::black_box, time::Instant};

/// More programs than this share folds.
pub const MOST_FOLDS: usize = 16;

/// Rows of features, from one or more programs.
#[derive(Clone, Debug)]
pub struct Samples {
    /// The features in a row.
    pub width: usize,
    /// The features, row by row. NaN is a missing value, which becomes the training rows' mean.
    pub rows: Vec<f32>,
    /// The number of each row's program, from 0.
    pub programs: Vec<u32>,
    /// What each row's class is cut from.
    pub outcomes: Vec<f32>,
    /// The same for the step before each row, if rows have one.
    pub earlier: Option<Vec<f32>>,
    /// The number of classes.
    pub classes: usize,
    /// Finds the thresholds between the classes from training outcomes. Without it, an outcome is
    /// the number of its class.
    pub cut: Option<Cut>,
}

/// An outcome's class is the number of these thresholds that it exceeds.
pub type Cut = fn(&[f32]) -> Vec<f32>;

/// How rows are kept out of training.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// A random 30 %.
    Random,
    /// Each program in turn.
    Program,
}

impl Split {
    /// Both splits.
    pub const ALL: [Self; 2] = [Self::Random, Self::Program];

    /// The name in commands and results.
    pub fn name(self) -> &'static str {
        ["random", "program"][self as usize]
    }
}

/// How one classifier did, over all folds.
#[derive(Clone, Debug)]
pub struct Score {
    /// The predictions for all programs.
    pub confusion: Confusion,
    /// Those for each program.
    pub by_program: Vec<Confusion>,
    /// Its fit in each fold, if it learns.
    pub fits: Vec<Fit>,
}

/// A classifier as it was fitted in one fold.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The settings that won.
    pub settings: String,
    /// The fold's training rows, of which it may have used a sample.
    pub rows: usize,
    /// The bytes of its numbers.
    pub bytes: usize,
    /// The time of one prediction in a batch, on one core.
    pub predict_ns: f64,
}

impl Samples {
    /// A uniform choice of at most `most` rows, in their order.
    pub fn thinned(self, most: usize, seed: u64) -> Self {
        let (mut rng, count) = (Xoshiro256PlusPlus::seed_from_u64(seed), self.programs.len());
        let mut rows = rand::seq::index::sample(&mut rng, count, most.min(count)).into_vec();
        rows.sort_unstable();
        let pick = |values: &[f32]| rows.iter().map(|&row| values[row]).collect();
        let features = rows.iter().flat_map(|row| &self.rows[row * self.width..][..self.width]);
        Self {
            rows: features.copied().collect(),
            programs: rows.iter().map(|&row| self.programs[row]).collect(),
            outcomes: pick(&self.outcomes),
            earlier: self.earlier.as_deref().map(pick),
            ..self
        }
    }

    /// The number of programs.
    pub fn program_count(&self) -> usize {
        self.programs.iter().max().map_or(0, |&last| last as usize + 1)
    }

    /// The training and test rows of each fold. There are none if the split leaves a part empty.
    pub fn folds(&self, split: Split, seed: u64) -> Vec<[Vec<usize>; 2]> {
        let mut folds = match split {
            Split::Random => {
                // Classes that are yet to be cut cannot guide the split.
                let class = |&outcome: &f32| if self.cut.is_none() { outcome as u8 } else { 0 };
                let labels: Vec<u8> = self.outcomes.iter().map(class).collect();
                let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
                vec![seventy_thirty(&shuffled_classes(&labels, &mut rng))]
            }
            Split::Program => {
                let fold = |fold| {
                    let trains = |&row: &usize| self.programs[row] as usize % MOST_FOLDS != fold;
                    <[_; 2]>::from((0..self.programs.len()).partition(trains))
                };
                (0..MOST_FOLDS).map(fold).collect()
            }
        };
        folds.retain(|parts| parts.iter().all(|rows| !rows.is_empty()));
        folds
    }

    /// Each model's score on these folds. `step` is called after each candidate is scored.
    pub fn compare(
        &self,
        models: &[Named],
        folds: &[[Vec<usize>; 2]],
        search: Search,
        step: &(dyn Fn() + Sync),
    ) -> Vec<Score> {
        let confusion = Confusion::of(self.classes, &[], &[]);
        let by_program = vec![confusion.clone(); self.program_count()];
        let mut scores = vec![Score { confusion, by_program, fits: Vec::new() }; models.len()];
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(search.seed);
        for [training, test] in folds {
            let fold = Fold::new(self, training, test);
            let mut seen = vec![false; self.program_count()];
            training.iter().for_each(|&row| seen[self.programs[row] as usize] = true);
            let others = test.iter().all(|&row| !seen[self.programs[row] as usize]);
            let trial = Trial::new(&fold.training, others, &mut rng, step);
            let tune = |model: &Named| model.tune.map(|tune| tune(&trial, search));
            let all_tuned: Vec<_> = models.par_iter().with_max_len(1).map(tune).collect();
            for (score, tuned) in scores.iter_mut().zip(all_tuned) {
                let predictions: Vec<u8> = match (&tuned, &self.earlier) {
                    (Some(tuned), _) => fold.predict(tuned),
                    (_, Some(earlier)) => {
                        test.iter().map(|&row| fold.class(earlier[row])).collect()
                    }
                    _ => Vec::new(),
                };
                for (&row, predicted) in test.iter().zip(predictions) {
                    let truth = fold.class(self.outcomes[row]);
                    score.confusion.add(truth, predicted);
                    score.by_program[self.programs[row] as usize].add(truth, predicted);
                }
                score.fits.extend(tuned.map(|tuned| fold.describe(tuned)));
            }
        }
        scores
    }
}

/// One fold in standard scores. Its training data numbers only the classes that it has.
struct Fold {
    thresholds: Vec<f32>,
    classes: Vec<u8>,
    training: Dataset,
    test: Vec<f32>,
}

impl Fold {
    fn new(samples: &Samples, training: &[usize], test: &[usize]) -> Self {
        let Samples { width, rows, outcomes, .. } = samples;
        let outcomes: Vec<f32> = training.iter().map(|&row| outcomes[row]).collect();
        let numbers = || (0..samples.classes - 1).map(|class| class as f32).collect();
        let thresholds = samples.cut.map_or_else(numbers, |cut| cut(&outcomes));
        let labels: Vec<u8> = outcomes.iter().map(|&outcome| class(&thresholds, outcome)).collect();
        let classes: Vec<u8> = (0..samples.classes as u8).filter(|c| labels.contains(c)).collect();

        let value = |row: usize, feature: usize| rows[row * width + feature];
        let scale = |feature| scale(training.iter().map(|&row| value(row, feature)));
        let scales: Vec<_> = (0..*width).map(scale).collect();
        let scores = |row: usize| {
            let scores = scales.iter().enumerate().map(move |(at, s)| s.apply(value(row, at)));
            // The limit keeps the squares of far outliers finite.
            scores.map(|score| if score.is_nan() { 0.0 } else { score.clamp(-1e6, 1e6) })
        };
        let mut data = Dataset::new(*width, classes.len());
        for (&row, label) in training.iter().zip(labels) {
            let number = classes.partition_point(|&class| class < label);
            data.push(&scores(row).collect::<Vec<_>>(), number as u8);
        }
        let test = test.iter().flat_map(|&row| scores(row)).collect();
        Self { thresholds, classes, training: data, test }
    }

    fn class(&self, outcome: f32) -> u8 {
        class(&self.thresholds, outcome)
    }

    fn predict(&self, tuned: &Tuned) -> Vec<u8> {
        let batches = self.test.par_chunks(1024 * self.training.width());
        let numbers = batches.flat_map_iter(|rows| tuned.predictor.predict(rows));
        numbers.map(|number| self.classes[usize::from(number)]).collect()
    }

    /// The time is the better of two batches, taken while the other threads rest.
    fn describe(&self, Tuned { predictor, settings }: Tuned) -> Fit {
        const BATCH: usize = 512;
        let values = self.test.iter().copied().cycle().take(BATCH * self.training.width());
        let rows: Vec<f32> = values.collect();
        let [first, second] = [(); 2].map(|()| {
            let start = Instant::now();
            black_box(predictor.predict(&rows));
            start.elapsed()
        });
        let predict_ns = first.min(second).as_nanos() as f64 / BATCH as f64;
        Fit { settings, rows: self.training.labels().len(), bytes: predictor.bytes(), predict_ns }
    }
}

fn class(thresholds: &[f32], outcome: f32) -> u8 {
    thresholds.iter().filter(|&&threshold| outcome > threshold).count() as u8
}
