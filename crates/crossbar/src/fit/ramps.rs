//! The effect of one pulse, from readings along ramps of identical pulses.
//!
//! Read noise may be far larger than a step, so single steps are not regressed on the conductance.
//! Each reading is instead the sum of the mean steps at all the readings before it, which is linear
//! in the knots' values and averages the noise away.

use super::knots::{self, Knots, LeastSquares};
use super::measurements::Ramp;
use super::scoring::{Evidence, FOLDS, Law, Prediction, Squares, bins, some_of};
use super::{Comparison, Direction, Overlay, Subject, Window};
use faer::MatRef;
use itertools::{Itertools, izip};
use nonvol_device::{Curve, Step};

/// Read noise is not estimated from fewer steps.
const FEWEST_STEPS: usize = 30;

#[derive(Clone, Copy)]
struct Reading {
    ramp: usize,
    group: usize,
    pulse: f64,
    us: f64,
}

struct Response {
    mean: Curve,
    spread: Curve,
    read_variance: f64,
}

/// The response to the pulses in one direction, if there are any.
pub(super) fn fit(
    ramps: &[Ramp],
    direction: Direction,
    window: &Window,
    evidence: &mut Evidence,
) -> Option<Step> {
    let (readings, held_out) = gather(ramps, direction)?;
    let quantities = [format!("{direction} ramp"), format!("{direction} step spread")];
    let knots = knots_for(&readings, window);
    let response: Response = evidence.fit(&readings, window, knots, quantities, held_out);

    let ramps = by_ramp(&readings).collect_vec();
    let overlays = some_of(&ramps, 3).map(|ramp| {
        let both = ramp.iter().zip(response.course(ramp, window));
        let points = both.map(|(reading, fitted)| (reading.pulse, [reading.us, fitted]));
        Overlay::new(ramp[0].ramp as f64 + 1.0, some_of(&points.collect_vec(), 50).copied())
    });
    let overlays = overlays.collect();
    evidence.comparisons.push(Comparison { subject: Subject::Ramps(direction), overlays });
    Some(Step::Normal { mean: response.mean, spread: response.spread })
}

/// The standard deviation of a reading, if there are enough steps to show it.
pub(super) fn read_noise(ramps: &[Ramp], window: &Window) -> Option<f64> {
    let mut products = Vec::new();
    for (readings, _) in Direction::BOTH.into_iter().filter_map(|way| gather(ramps, way)) {
        let knots = Knots::over(levels(&readings), window, knots_for(&readings, window));
        products.extend(noise_products(&readings, &mean_step(&readings, knots)));
    }
    read_variance(&products).map(f64::sqrt)
}

/// The readings in one direction, and what their groups are. A few ramps are cut into stretches.
fn gather(ramps: &[Ramp], direction: Direction) -> Option<(Vec<Reading>, &'static str)> {
    let ramps = ramps.iter().filter(|ramp| ramp.direction == direction).collect_vec();
    let (is_many, mut readings) = (ramps.len() >= FOLDS, Vec::new());
    for (ramp, Ramp { readings: points, .. }) in ramps.into_iter().enumerate() {
        let stretch = points.len().div_ceil(25).max(2);
        readings.extend(points.iter().enumerate().map(|(at, &(pulse, us))| Reading {
            ramp,
            group: if is_many { ramp } else { ramp + at / stretch },
            pulse,
            us,
        }));
    }
    (!readings.is_empty()).then_some((readings, if is_many { "ramps" } else { "pulses" }))
}

fn by_ramp(readings: &[Reading]) -> impl Iterator<Item = &[Reading]> {
    readings.chunk_by(|a, b| a.ramp == b.ramp)
}

fn levels(readings: &[Reading]) -> impl Iterator<Item = f64> {
    readings.iter().map(|reading| reading.us)
}

/// The median second difference of successive readings, which is 1.65 times a normal noise.
pub(super) fn scatter(triples: impl Iterator<Item = (f64, f64, f64)>) -> f64 {
    let bends = triples.map(|(a, b, c)| (a - 2.0 * b + c).abs());
    knots::extent(bends, 0.5).map_or(0.0, |median| *median.start())
}

/// As many knots as leave several readings, and several times their scatter, between each two.
fn knots_for(readings: &[Reading], window: &Window) -> usize {
    let scatter = scatter(by_ramp(readings).flat_map(|ramp| levels(ramp).tuple_windows()));
    let resolved = (window.end() - window.start()) / (12.0 * scatter);
    2 + (resolved as usize).min(readings.len() / 10)
}

/// The pulses between two readings, divided between the conductances at the two ends.
fn pulses_between(from: &Reading, to: &Reading) -> [(f64, f64); 2] {
    let pulses = to.pulse - from.pulse;
    [(from.us, (pulses + 1.0) / 2.0), (to.us, (pulses - 1.0) / 2.0)]
}

fn mean_step(readings: &[Reading], knots: Knots) -> Curve {
    let (mut squares, count) = (LeastSquares::new(knots), knots.count());
    for ramp in by_ramp(readings) {
        // The pulses so far at each knot. Subtracting their means leaves the ramp's start free.
        let (mut so_far, mut totals) = (vec![0.0; count], vec![0.0; count]);
        let mut sums = so_far.clone();
        for (from, to) in ramp.iter().tuple_windows() {
            for (us, pulses) in pulses_between(from, to) {
                knots.around(us).iter().for_each(|&(knot, share)| so_far[knot] += pulses * share);
            }
            izip!(&mut totals, &so_far).for_each(|(total, sum)| *total += sum);
            sums.extend_from_slice(&so_far);
        }
        totals.iter_mut().for_each(|total| *total /= ramp.len() as f64);
        for sums in sums.chunks_mut(count) {
            izip!(sums, &totals).for_each(|(sum, mean)| *sum -= mean);
        }
        let rises = levels(ramp).map(|us| us - ramp[0].us).collect_vec();
        squares.add_all(MatRef::from_column_major_slice(&sums, count, ramp.len()), &rises);
    }
    knots.curve(squares.solve())
}

/// The change between each two readings, with its mean and with the number of pulses as variance.
fn changes(ramp: &[Reading], step: &Curve) -> impl Iterator<Item = Prediction> {
    ramp.iter().tuple_windows().map(|(from, to)| {
        let parts = pulses_between(from, to).map(|(us, pulses)| pulses * at(step, us));
        let (change, variance) = (to.us - from.us, to.pulse - from.pulse);
        Prediction { from_us: from.us, change, mean: parts[0] + parts[1], variance }
    })
}

/// Terms whose mean is the variance of a reading. One reading's noise enters two successive changes
/// with opposite signs, while whatever varies slowly enters the next change but one as well.
fn noise_products(readings: &[Reading], step: &Curve) -> Vec<f64> {
    let surprises = |ramp| changes(ramp, step).map(|it| it.change - it.mean).tuple_windows();
    by_ramp(readings).flat_map(surprises).map(|(a, b, c)| a * (c - b)).collect()
}

fn read_variance(products: &[f64]) -> Option<f64> {
    let mean = products.iter().sum::<f64>() / products.len() as f64;
    (products.len() >= FEWEST_STEPS).then_some(mean.max(0.0))
}

fn at(curve: &Curve, us: f64) -> f64 {
    curve.at(us as f32).into()
}

impl Response {
    /// The conductance at each reading of a ramp, from the start that suits it best.
    fn course(&self, ramp: &[Reading], window: &Window) -> Vec<f64> {
        let follow = |start: f64| {
            let later = ramp.iter().tuple_windows().scan(start, |us, (from, to)| {
                let pulses = to.pulse - from.pulse;
                let strides = pulses.ceil().min(64.0);
                for _ in 0..strides as u32 {
                    let moved = *us + at(&self.mean, *us) * pulses / strides;
                    *us = moved.clamp(*window.start(), *window.end());
                }
                Some(*us)
            });
            [start].into_iter().chain(later).collect_vec()
        };
        // The first reading is as noisy as any, so Gauss-Newton steps improve on it.
        let (mut course, nudge) = (follow(ramp[0].us), 0.01 * (window.end() - window.start()));
        for _ in 0..3 {
            let (mut pull, mut weight) = (0.0, 0.0);
            for (read, law, nudged) in izip!(levels(ramp), &course, follow(course[0] + nudge)) {
                pull += (read - law) * (nudged - law);
                weight += (nudged - law).powi(2);
            }
            course = follow(course[0] + nudge * pull / weight);
        }
        course
    }
}

impl Law<Reading, 2> for Response {
    fn group(reading: &Reading) -> usize {
        reading.group
    }

    fn fit(readings: &[Reading], window: &Window, knots: usize) -> Self {
        let knots = Knots::over(levels(readings), window, knots);
        let mean = mean_step(readings, knots);
        let read_variance = read_variance(&noise_products(readings, &mean)).unwrap_or(0.0);
        let variances = by_ramp(readings).flat_map(|ramp| changes(ramp, &mean)).map(|it| {
            (it.from_us, ((it.change - it.mean).powi(2) - 2.0 * read_variance) / it.variance)
        });
        Self { spread: knots.curve(knots.fit_spread(variances)), mean, read_variance }
    }

    fn add_errors(&self, readings: &[Reading], window: &Window, errors: &mut [Squares; 2]) {
        for ramp in by_ramp(readings) {
            let both = levels(ramp).zip(self.course(ramp, window)).skip(1);
            both.for_each(|(measured, fitted)| errors[0].add(measured - fitted, 1.0));
        }
        let changes = by_ramp(readings).flat_map(|ramp| changes(ramp, &self.mean)).map(|it| {
            let of_pulses = it.variance * at(&self.spread, it.from_us).powi(2);
            Prediction { variance: of_pulses + 2.0 * self.read_variance, ..it }
        });
        bins(changes, window).iter().for_each(|bin| bin.score(bin.spread, &mut errors[1]));
    }
}
