//! Drift, from readings of undisturbed cells at several times.

use super::knots::{self, Knots};
use super::scoring::{Bin, Evidence, Law, Prediction, Squares, bins, some_of};
use super::{Comparison, Overlay, Subject, Window};
use itertools::Itertools;
use nonvol_device::{Curve, Drift, Snapshot};

/// Times are pooled so that at most this many remain, and so are those within this ratio.
const MOST_TIMES: f64 = 16.0;
const NEAREST_TIMES: f64 = 1.25;

/// How far a cell has moved since its first reading.
#[derive(Clone, Copy)]
struct Change {
    cell: usize,
    time_s: f64,
    from_us: f64,
    by_us: f64,
}

/// The drift of the cells that start within the window, if there are any.
pub(super) fn fit(
    histories: &[Vec<(f64, f64)>],
    window: &Window,
    evidence: &mut Evidence,
) -> Option<Drift> {
    let mut changes = Vec::new();
    let inside = histories.iter().filter(|history| window.contains(&history[0].1));
    for (cell, history) in inside.enumerate() {
        let from_us = history[0].1;
        let change =
            |&(time_s, us): &(f64, f64)| Change { cell, time_s, from_us, by_us: us - from_us };
        changes.extend(history[1..].iter().map(change));
    }
    let cells = changes.last()?.cell + 1;
    let changes = pool_times(changes, cells);
    let (knots, quantities) = (2 + cells.isqrt() / 4, ["drift mean", "drift spread"]);
    let drift: Drift = evidence.fit(&changes, window, knots, quantities.map(String::from), "cells");

    let times = by_time(&changes).collect_vec();
    let (mut means, mut spreads) = (Vec::new(), Vec::new());
    for changes in some_of(&times, 6) {
        let (time_s, bins) = (changes[0].time_s, compare(&drift, changes, window));
        means.push(Overlay::new(time_s, bins.iter().map(|bin| (bin.from_us, bin.mean))));
        let points = bins.iter().filter_map(|bin| Some((bin.from_us, bin.spread?)));
        spreads.push(Overlay::new(time_s, points));
    }
    evidence.comparisons.extend([
        Comparison { subject: Subject::Drift, overlays: means },
        Comparison { subject: Subject::DriftSpread, overlays: spreads },
    ]);
    Some(drift)
}

/// Sorts changes by time, and gives those at similar times their geometric mean. A time at which
/// hardly any of the cells were read is left out.
fn pool_times(mut changes: Vec<Change>, cells: usize) -> Vec<Change> {
    changes.sort_by(|a, b| a.time_s.total_cmp(&b.time_s));
    let span = changes[changes.len() - 1].time_s / changes[0].time_s;
    let ratio = span.powf(1.0 / MOST_TIMES).max(NEAREST_TIMES);
    let (mut pooled, mut rest) = (Vec::new(), &changes[..]);
    while let Some(first) = rest.first() {
        let pool;
        (pool, rest) = rest.split_at(rest.partition_point(|it| it.time_s <= ratio * first.time_s));
        let mean = pool.iter().map(|change| change.time_s.ln()).sum::<f64>() / pool.len() as f64;
        let time_s = knots::rounded(mean.exp());
        if pool.len() > cells / 20 {
            pooled.extend(pool.iter().map(|&change| Change { time_s, ..change }));
        }
    }
    pooled
}

fn by_time(changes: &[Change]) -> impl Iterator<Item = &[Change]> {
    changes.chunk_by(|a, b| a.time_s == b.time_s)
}

/// The changes at one time beside a law.
fn compare(drift: &Drift, changes: &[Change], window: &Window) -> Vec<Bin> {
    let aged = drift.at(changes[0].time_s);
    let predictions = changes.iter().map(|&Change { from_us, by_us, .. }| {
        let (shift, spread) = aged.shift_and_spread(from_us as f32);
        Prediction { from_us, change: by_us, mean: shift.into(), variance: spread.powi(2).into() }
    });
    bins(predictions, window)
}

impl Law<Change, 2> for Drift {
    fn group(change: &Change) -> usize {
        change.cell
    }

    fn fit(changes: &[Change], window: &Window, knots: usize) -> Self {
        let snapshot = |changes: &[Change]| {
            let knots = Knots::over(changes.iter().map(|change| change.from_us), window, knots);
            let shifts = knots.fit(changes.iter().map(|change| (change.from_us, change.by_us)));
            let shift = knots.curve(shifts.iter().copied());
            let spreads =
                knots.fit_spread(changes.iter().map(|&Change { from_us, by_us, .. }| {
                    (from_us, (by_us - f64::from(shift.at(from_us as f32))).powi(2))
                }));
            // A device gives the spread against the mean that the cells have moved to.
            let moved = knots.places().zip(shifts).map(|(from_us, shift)| from_us + shift);
            Snapshot { time_s: changes[0].time_s, shift, spread: knots::table(moved.zip(spreads)) }
        };
        let none = || Curve::Constant(0.0);
        let start = Snapshot { time_s: 0.0, shift: none(), spread: none() };
        let snapshots = [start].into_iter().chain(by_time(changes).map(snapshot)).collect();
        Self::Snapshots { log_time: true, snapshots }
    }

    fn add_errors(&self, changes: &[Change], window: &Window, errors: &mut [Squares; 2]) {
        for bin in by_time(changes).flat_map(|changes| compare(self, changes, window)) {
            bin.score(Some(bin.mean), &mut errors[0]);
            bin.score(bin.spread, &mut errors[1]);
        }
    }
}
