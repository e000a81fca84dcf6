//! A log of plays alone: who was served when, and with what result.

use super::shape::{Band, MOST_STATES, Waiting};
use super::states::{priced, read_action, read_known, read_reward};
use super::tally::{History, Tally};
use super::{Fitting, Shape, Usage, log::Log};
use crate::Action;
use crate::error::{Error, by_name, within};
use itertools::Itertools;
use nonvol_table::Table;
use std::str::FromStr;

/// With more distinct results than this, they are put into as many bands.
const MOST_BANDS: usize = 4;
/// The longest wait that is told apart unless the user asks for more.
const USUAL_WAITS: usize = 32;

/// How events become arms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Events {
    /// What an arm's events in one step count as. By default it is their mean, and two at the
    /// same time are an error.
    pub repeats: Option<Repeats>,
    /// The longest wait to tell apart. By default it is the power of 2 that covers nine waits in
    /// ten, from 2 to 32.
    pub longest_wait: Option<usize>,
    /// Whether the result is a condition that pays at every step and that a play only reveals, as
    /// knowing a fact is. Otherwise only a play pays, as a click does.
    pub lasting: bool,
}

/// The result of a step in which an arm has several events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeats {
    /// That of the first.
    First,
    /// That of the last.
    Last,
    /// Their sum.
    Sum,
    /// Their mean.
    Mean,
}

impl FromStr for Repeats {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let all = [
            ("first", Self::First),
            ("last", Self::Last),
            ("sum", Self::Sum),
            ("mean", Self::Mean),
        ];
        Ok(by_name("way to count repeats", name.trim(), &all)?.1)
    }
}

/// A log with its results.
struct Plays {
    log: Log,
    results: Vec<f64>,
    repeats: Option<Repeats>,
}

pub(super) fn read(
    table: Table,
    fitting: Fitting,
    events: Events,
) -> Result<(Log, Shape, Tally, Usage), Error> {
    let Fitting { columns, rewards: given, .. } = &fitting;
    let column = match (columns.find(&table, "result")?, columns.find(&table, "reward")?) {
        (Some(column), _) | (None, Some(column)) => column,
        (None, None) => columns.require(&table, "result")?,
    };
    let (labels, given) = priced(given)?;
    let action = columns.find(&table, "action")?;
    let (log, cells) = Log::read(table, fitting, (true, labels), |row, cells| {
        if action.is_some_and(|column| matches!(read_action(row, column), Ok(Some(Action::Rest)))) {
            return Ok(false);
        }
        let advice =
            |error| Error::Content(format!("{error}; price each with --rewards RESULT=NUMBER,…"));
        let result = match given.is_empty() {
            true => read_reward(row, column).map_err(advice)?,
            false => given[read_known(row, column, &mut cells.labels, "result")?],
        };
        cells.rewards.push(result);
        if result.is_nan() { Err(row.error(column, "there is no result").into()) } else { Ok(true) }
    })?;
    let plays = Plays { results: cells.rewards, log, repeats: events.repeats };

    let (bands, usual_wait) = plays.survey()?;
    let longest_wait = events.longest_wait.unwrap_or(usual_wait);
    within("longest_wait", longest_wait, 1..=MOST_STATES / bands.len())?;
    let waiting = Waiting { bands, longest_wait, lasting: events.lasting };
    let follow = |arm, ticks: &[(i64, usize)], history: &mut History| {
        let mut before = None;
        let steps = plays.each_step(arm, ticks, |tick, result| {
            let band = waiting.band(result);
            let situation = match before.replace((tick, band)) {
                Some((last, last_band)) => waiting.situation(last_band, tick.abs_diff(last)),
                None => waiting.first_play(),
            };
            history.cells.push((situation * waiting.bands.len() + band) as u32);
            (history.state, history.played) = (waiting.state(band, 1), Some(tick));
        })?;
        history.totals.usage.repeats += ticks.len() - steps;
        Ok(())
    };
    let (mut tally, mut totals) = Tally::of(&plays.log, 0, follow)?;
    tally.payments = Default::default();
    // An arm's first play is counted, but is no move.
    totals.usage.moves -= plays.log.arms();
    Ok((plays.log, Shape::Events(waiting), tally, totals.usage))
}

impl Plays {
    /// Visits the steps in which an arm was played, with their results. Returns their number.
    fn each_step(
        &self,
        arm: usize,
        ticks: &[(i64, usize)],
        mut visit: impl FnMut(i64, f64),
    ) -> Result<usize, Error> {
        let Self { log, results, repeats } = self;
        let mut pairs = ticks.iter().map(|&(_, row)| row).tuple_windows();
        if !matches!(repeats, Some(Repeats::Sum | Repeats::Mean))
            && let Some((a, b)) = pairs.find(|&(a, b)| log.time(a) == log.time(b))
        {
            return Err(log.duplicate(
                arm,
                [a, b],
                "; if both happened, give --repeats sum or mean",
            ));
        }
        let step = |step: &[(i64, usize)]| {
            let results = step.iter().map(|&(_, row)| results[row]);
            // In order of size, the sum does not depend on the order of rows with one time.
            let sum = || results.clone().sorted_by(f64::total_cmp).sum::<f64>();
            let result = match repeats.unwrap_or(Repeats::Mean) {
                _ if step.len() == 1 => results.clone().next(),
                Repeats::First => results.clone().next(),
                Repeats::Last => results.clone().next_back(),
                Repeats::Sum => Some(sum()),
                Repeats::Mean => Some(sum() / step.len() as f64),
            };
            visit(step[0].0, result.unwrap_or_default() + 0.0);
        };
        Ok(ticks.chunk_by(|a, b| a.0 == b.0).map(step).count())
    }

    /// The bands of results, and the longest wait that is worth telling apart.
    fn survey(&self) -> Result<(Vec<Band>, usize), Error> {
        let (mut ticks, mut results, mut waits) = (Vec::new(), Vec::new(), [0; USUAL_WAITS + 1]);
        for arm in 0..self.log.arms() {
            nonvol_interrupt::check();
            self.log.ticks(arm, &mut ticks)?;
            let mut before = None;
            self.each_step(arm, &ticks, |tick, result| {
                results.push(result);
                if let Some(last) = before.replace(tick) {
                    waits[tick.abs_diff(last).min(USUAL_WAITS as u64) as usize] += 1;
                }
            })?;
        }
        let covered = |longest: usize| waits[..=longest].iter().sum::<u64>();
        let longest = (2..USUAL_WAITS).find(|&wait| 10 * covered(wait) >= 9 * covered(USUAL_WAITS));
        Ok((bands(results), longest.map_or(USUAL_WAITS, usize::next_power_of_two)))
    }
}

/// A band for each distinct result if there are few. Otherwise each band takes an even share of
/// what is left, so that a common result such as 0 has one to itself.
fn bands(mut results: Vec<f64>) -> Vec<Band> {
    rayon::slice::ParallelSliceMut::par_sort_unstable_by(&mut results[..], f64::total_cmp);
    let are_few = results.iter().dedup().nth(MOST_BANDS).is_none();
    let (mut rest, mut bands) = (&results[..], Vec::new());
    while !rest.is_empty() {
        let last = if are_few { 0 } else { (rest.len() - 1) / (MOST_BANDS - bands.len()) };
        let band;
        (band, rest) = rest.split_at(rest.partition_point(|&result| result <= rest[last]));
        let (least, most) = (band[0], band[band.len() - 1]);
        let mean = (band.iter().sum::<f64>() / band.len() as f64).clamp(least, most);
        bands.push(Band { least, most, mean, steps: band.len() as u64 });
    }
    bands
}
