//! What was measured, sorted into ramps, distributions of steps and histories.

use super::{Error, Window, knots, ramps};
use itertools::Itertools;
use std::fmt;

/// The polarity of a pulse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// It raises the conductance.
    Set,
    /// It lowers it.
    Reset,
}

impl Direction {
    pub(super) const BOTH: [Self; 2] = [Self::Set, Self::Reset];

    /// The direction of a change.
    pub fn of(change: f64) -> Self {
        if change < 0.0 { Self::Reset } else { Self::Set }
    }

    pub(super) fn sign(self) -> f64 {
        if self == Self::Set { 1.0 } else { -1.0 }
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(if *self == Self::Set { "set" } else { "reset" })
    }
}

/// One reading of a cell under identical pulses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PulseReading {
    /// The number of pulses so far. It may start again with each ramp.
    pub pulse: f64,
    /// The reading.
    pub conductance_us: f64,
    /// The polarity of the pulses since the reading before, if it is known.
    pub direction: Option<Direction>,
}

/// The distribution of one pulse's effect at one conductance.
#[derive(Clone, Debug, PartialEq)]
pub struct StepQuantiles {
    /// The conductance before the pulse.
    pub from_us: f64,
    /// Rising cumulative probabilities, each with the conductance after the pulse.
    pub to_us: Vec<(f64, f64)>,
}

/// Readings under pulses of one polarity.
#[derive(Clone, Debug)]
pub(super) struct Ramp {
    pub direction: Direction,
    /// Rising numbers of pulses since the first reading, each with a conductance.
    pub readings: Vec<(f64, f64)>,
}

/// Measurements of one technology. All numbers must be finite.
#[derive(Clone, Debug, Default)]
pub struct Measurements {
    /// Whether the conductances are on an arbitrary scale, and not in µS.
    pub is_normalised: bool,
    pub(super) ramps: Vec<Ramp>,
    /// By direction.
    pub(super) steps: [Vec<StepQuantiles>; 2],
    /// For each cell, rising times since its first reading, each with a conductance.
    pub(super) histories: Vec<Vec<(f64, f64)>>,
}

impl Measurements {
    /// Adds one cell's readings, in the order that they were taken unless each has a pulse number of
    /// its own. A ramp ends where the count starts again or the direction changes.
    pub fn add_pulses(&mut self, mut readings: Vec<PulseReading>) -> Result<(), Error> {
        if readings.iter().map(|reading| reading.pulse.to_bits()).all_unique() {
            readings.sort_by(|a, b| a.pulse.total_cmp(&b.pulse));
        }
        readings.dedup_by_key(|reading| (reading.pulse, reading.direction));
        let mut counts = readings.iter().map(|reading| reading.pulse).tuple_windows();
        if let Some((a, b, c)) = counts.find(|(a, b, c)| a > b && b > c) {
            let fault = format!("pulse numbers run {a}, {b}, {c}, and must rise along a ramp");
            return Err(Error(fault));
        }
        for run in readings.chunk_by_mut(|a, b| a.pulse < b.pulse) {
            if run.iter().all(|reading| reading.direction.is_none()) {
                tell_directions(run);
            }
            // A reading without a direction, such as one before any pulse, follows the one before.
            let (mut start, mut current) = (0, None);
            for (at, reading) in run.iter().enumerate().skip(1) {
                let next = reading.direction.or(current);
                if next != current {
                    self.add_ramp(&run[start..at], current);
                    (start, current) = (at - 1, next);
                }
            }
            self.add_ramp(&run[start..], current);
        }
        Ok(())
    }

    fn add_ramp(&mut self, run: &[PulseReading], direction: Option<Direction>) {
        let readings = run.iter().map(|it| (it.pulse - run[0].pulse, it.conductance_us)).collect();
        self.ramps.extend(direction.map(|direction| Ramp { direction, readings }));
    }

    /// Adds the distributions of one pulse's effect. Their medians tell its direction.
    pub fn add_steps(&mut self, mut table: Vec<StepQuantiles>) {
        table.retain(|column| !column.to_us.is_empty());
        let direction = Direction::of(table.iter().map(|column| column.change(0.5)).sum());
        self.steps[direction as usize].extend(table);
    }

    /// Adds one cell's times in seconds, each with a conductance. The earliest counts as the moment
    /// of programming.
    pub fn add_retention(&mut self, mut readings: Vec<(f64, f64)>) -> Result<(), Error> {
        readings.sort_by(|a, b| a.0.total_cmp(&b.0));
        if let Some(pair) = readings.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Error(format!("one cell has two readings at {} s", pair[0].0)));
        }
        if let [(start, _), _, ..] = readings[..] {
            readings.iter_mut().for_each(|reading| reading.0 -= start);
            self.histories.push(readings);
        }
        Ok(())
    }

    /// The range that the cells cover, leaving out stray readings and what noise adds to its ends.
    pub(super) fn window(&self) -> Option<Window> {
        let readings = self.ramps.iter().flat_map(|ramp| &ramp.readings).map(|reading| reading.1);
        let ramps = knots::extent(readings, 0.001).map(|read| {
            let noise = ramps::read_noise(&self.ramps, &read).unwrap_or(0.0);
            let margin = (2.0 * noise).min((read.end() - read.start()) / 4.0);
            read.start() + margin..=read.end() - margin
        });
        let tables = knots::extent(self.steps.iter().flatten().map(|column| column.from_us), 0.0);
        let levels = knots::extent(self.histories.iter().map(|history| history[0].1), 0.01);
        let ends = [ramps, tables, levels].into_iter().flatten();
        knots::extent(ends.flat_map(|window| [*window.start(), *window.end()]), 0.0)
    }

    /// Puts every conductance on another scale.
    pub(super) fn stretch(&mut self, scale: impl Fn(f64) -> f64) {
        let mut lists = self.ramps.iter_mut().map(|ramp| &mut ramp.readings).collect_vec();
        lists.extend(&mut self.histories);
        for column in self.steps.iter_mut().flatten() {
            column.from_us = scale(column.from_us);
            lists.push(&mut column.to_us);
        }
        lists.into_iter().flatten().for_each(|reading| reading.1 = scale(reading.1));
    }
}

/// Labels readings by where they turn. A turn is a retreat by half their range, and by more than
/// noise would give.
fn tell_directions(run: &mut [PulseReading]) {
    let levels = run.iter().map(|reading| reading.conductance_us).collect_vec();
    let noise = ramps::scatter(levels.iter().copied().tuple_windows());
    let range = knots::extent(levels.iter().copied(), 0.0).map_or(0.0, |it| it.end() - it.start());
    let retreat = (range / 2.0).max(5.0 * noise);

    let first_move = levels.iter().find(|&level| (level - levels[0]).abs() >= retreat);
    let mut direction = Direction::of(first_move.unwrap_or(&levels[run.len() - 1]) - levels[0]);
    let (mut start, mut peak) = (0, 0);
    for (at, level) in levels.iter().enumerate() {
        let lead = direction.sign() * (level - levels[peak]);
        if lead < -retreat {
            // Where a cell saturates, the peak is anywhere on the plateau and the turn at its end.
            let tilt = -lead / (2 * (at - peak)) as f64;
            let height = |&it: &usize| direction.sign() * levels[it] + tilt * it as f64;
            let turn = (peak..at).max_by(|a, b| height(a).total_cmp(&height(b))).unwrap_or(peak);
            run[start..=turn].iter_mut().for_each(|reading| reading.direction = Some(direction));
            (start, direction) = (turn + 1, Direction::of(-direction.sign()));
        }
        if lead >= 0.0 || lead < -retreat {
            peak = at;
        }
    }
    run[start..].iter_mut().for_each(|reading| reading.direction = Some(direction));
}
