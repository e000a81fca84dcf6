//! How well a law matches measurements, those that it was fitted to and those that it was not.

use super::{Direction, Window};
use rayon::prelude::*;
use serde::Serialize;

/// The parts into which measurements are divided. Each is held out in turn.
pub(super) const FOLDS: usize = 5;
/// The bins of conductance in which means and spreads are compared.
const BINS: usize = 12;

/// The root mean square error of one fitted quantity. It is `None` without the data to find it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Score {
    /// What was predicted.
    pub quantity: String,
    /// The number of measurements.
    pub readings: usize,
    /// The error of the device, which was fitted to all of them.
    pub rmse_us: Option<f64>,
    /// What was held out, a fifth at a time.
    pub held_out: &'static str,
    /// The error on those, of fits to the rest.
    pub held_out_rmse_us: Option<f64>,
    /// The same for a law that is alike at every conductance.
    pub baseline_rmse_us: Option<f64>,
}

/// What a comparison shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The conductance against the number of pulses.
    Ramps(Direction),
    /// The change that one pulse makes, against the conductance.
    Steps(Direction),
    /// The mean change with time, against the first conductance.
    Drift,
    /// The standard deviation of that change.
    DriftSpread,
}

/// Measured points, and the fitted curve that should pass through them.
#[derive(Clone, Debug, PartialEq)]
pub struct Overlay {
    /// The number of a ramp, a cumulative probability or a time in seconds.
    pub key: f64,
    /// What was measured.
    pub measured: Vec<(f64, f64)>,
    /// What the device gives.
    pub fitted: Vec<(f64, f64)>,
}

/// A law beside the measurements.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// What the points are.
    pub subject: Subject,
    /// A few sets of them.
    pub overlays: Vec<Overlay>,
}

#[derive(Default)]
pub(super) struct Evidence {
    pub scores: Vec<Score>,
    pub comparisons: Vec<Comparison>,
}

/// A weighted mean of squares.
#[derive(Clone, Copy, Default)]
pub(super) struct Squares {
    sum: f64,
    weight: f64,
}

impl Squares {
    pub fn add(&mut self, error: f64, weight: f64) {
        (self.sum, self.weight) = (self.sum + weight * error * error, self.weight + weight);
    }

    fn with(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, weight: self.weight + other.weight }
    }

    fn root(self) -> Option<f64> {
        (self.weight > 0.0).then(|| (self.sum / self.weight).sqrt())
    }
}

/// A law that is fitted to one kind of measurement, and scored by `N` quantities.
pub(super) trait Law<Reading, const N: usize>: Sized {
    /// Readings of one group are held out together.
    fn group(reading: &Reading) -> usize;

    fn fit(readings: &[Reading], window: &Window, knots: usize) -> Self;

    fn add_errors(&self, readings: &[Reading], window: &Window, errors: &mut [Squares; N]);
}

impl Evidence {
    /// Fits a law to all the readings, and scores it on each fold of them.
    pub fn fit<R: Copy + Sync, L: Law<R, N> + Send, const N: usize>(
        &mut self,
        readings: &[R],
        window: &Window,
        knots: usize,
        quantities: [String; N],
        held_out: &'static str,
    ) -> L {
        let errors = |law: &L, readings: &[R]| {
            let mut errors = [Squares::default(); N];
            law.add_errors(readings, window, &mut errors);
            errors
        };
        let on_fold = |fold| {
            // Multiples of the golden ratio are even, and in step with no pattern of levels.
            let place = |reading| (L::group(reading) as f64 * 0.618_033_988_749_895).fract();
            let (test, train): (Vec<R>, Vec<R>) =
                readings.iter().partition(|&it| (place(it) * FOLDS as f64) as usize == fold);
            (!train.is_empty() && !test.is_empty())
                .then(|| [knots, 1].map(|knots| errors(&L::fit(&train, window, knots), &test)))
        };
        let on_all = || {
            let law = L::fit(readings, window, knots);
            (errors(&law, readings), law)
        };
        let ((seen, law), folds) = rayon::join(on_all, || {
            Vec::from_par_iter((0..FOLDS).into_par_iter().filter_map(on_fold))
        });
        let over_folds = |law: usize, at: usize| {
            folds.iter().map(|fold| fold[law][at]).fold(Squares::default(), Squares::with).root()
        };
        self.scores.extend(quantities.into_iter().enumerate().map(|(at, quantity)| Score {
            quantity,
            readings: readings.len(),
            rmse_us: seen[at].root(),
            held_out,
            held_out_rmse_us: over_folds(0, at),
            baseline_rmse_us: over_folds(1, at),
        }));
        law
    }
}

/// A change from some conductance, beside the mean and the variance that a law gives it.
#[derive(Clone, Copy)]
pub(super) struct Prediction {
    pub from_us: f64,
    pub change: f64,
    pub mean: f64,
    pub variance: f64,
}

/// The changes from similar conductances. Each pair is the measured figure and the law's.
pub(super) struct Bin {
    pub count: f64,
    pub from_us: f64,
    pub mean: [f64; 2],
    pub spread: Option<[f64; 2]>,
}

pub(super) fn bins(changes: impl Iterator<Item = Prediction>, window: &Window) -> Vec<Bin> {
    let mut sums = [[0.0; 6]; BINS];
    for Prediction { from_us, change, mean, variance } in changes {
        let share = (from_us - window.start()) / (window.end() - window.start());
        let terms = [1.0, from_us, change, mean, (change - mean).powi(2), variance];
        let bin = &mut sums[((share * BINS as f64) as usize).min(BINS - 1)];
        bin.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
    }
    let bin = |sums: [f64; 6]| {
        let (count, [_, from_us, change, mean, square, variance]) =
            (sums[0], sums.map(|sum| sum / sums[0]));
        let scatter = (square - (change - mean).powi(2)).max(0.0) * count / (count - 1.0);
        let spread = (count > 1.0).then(|| [scatter.sqrt(), variance.sqrt()]);
        Bin { count, from_us, mean: [change, mean], spread }
    };
    sums.into_iter().filter(|sums| sums[0] > 0.0).map(bin).collect()
}

impl Bin {
    /// Counts the error in one of its pairs, if it has that.
    pub fn score(&self, pair: Option<[f64; 2]>, errors: &mut Squares) {
        pair.into_iter().for_each(|[measured, fitted]| errors.add(measured - fitted, self.count));
    }
}

impl Overlay {
    /// From places that each have a measured value and a fitted one.
    pub(super) fn new(key: f64, points: impl Iterator<Item = (f64, [f64; 2])>) -> Self {
        let (measured, fitted) = points.map(|(x, [seen, law])| ((x, seen), (x, law))).unzip();
        Self { key, measured, fitted }
    }
}

/// At most `most` of some items, evenly spaced from the first to the last.
pub(super) fn some_of<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> {
    let count = most.min(items.len());
    (0..count).map(move |at| &items[at * (items.len() - 1) / (count - 1).max(1)])
}
