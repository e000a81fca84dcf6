//! What every log has: an arm and a time in each row. Rows come in any order.

use super::rows::{Cells, Rows, Source};
use super::{Fitting, Labels, Names, runs::Runs};
use crate::Error;
use nonvol_table::{Row, Step, Table, Times};
use rayon::prelude::*;
use std::fmt::Display;

/// A log's rows, which are numbered by arm and then by time.
pub(super) struct Log {
    name: String,
    arms: Names,
    times: Times,
    /// For each arm, the places of its rows in the order of reading.
    rows: Runs<u32>,
    /// The places whose line does not follow that of the place before, with their lines.
    lines: Vec<(usize, u64)>,
    pub step: Step,
    /// Whether the step was found from the gaps, which must then all be multiples of it.
    is_inferred: bool,
    /// The last step of any arm.
    pub end: i64,
}

impl Log {
    /// Reads a table, and hands each row to `rest` for its other cells, which start with `labels`
    /// and end in the order of the log. Without a step of the user's, a log of `events` has one of
    /// a day or 1.
    pub fn read(
        table: Table,
        Fitting { columns, clock, step, .. }: Fitting,
        (events, labels): (bool, Labels),
        rest: impl Fn(Row, &mut Cells) -> Result<bool, Error> + Sync,
    ) -> Result<(Self, Cells), Error> {
        let [arm, time] = columns.require_all(&table, ["arm", "time"])?;
        let name = table.name().to_string();
        let source = Source { name: &name, arm, time, rest, arms: Default::default() };
        let mut rows = Rows::new(&source, clock, labels);
        table.gather(&mut rows)?;

        let Rows { arms: of_rows, clock, mut cells, lines, .. } = rows;
        let mut arms = source.arms.into_inner().expect("no holder panics");
        let mut times = clock.finish(&name, step, events)?;
        let rows = group(of_rows, &arms.sort(), &mut times.values);
        arrange(&mut cells.rewards, &rows.items);
        arrange(&mut cells.steps, &rows.items);
        let usual = if times.dated { Step::DAY } else { Step::Number(1.0) };
        let (is_inferred, step) = (step.is_none() && !events, step.unwrap_or(usual));
        let mut log = Self { name, arms, times, rows, lines, step, is_inferred, end: 0 };
        if is_inferred {
            log.step = log.least_gap().unwrap_or(usual);
        }
        log.end = log.step.tick(log.times.values.par_iter().copied().reduce(|| f64::MIN, f64::max));
        Ok((log, cells))
    }

    fn least_gap(&self) -> Option<Step> {
        let month = 28.0 * 86_400.0..=31.0 * 86_400.0;
        let gaps = (0..self.rows.len()).into_par_iter().flat_map_iter(|arm| {
            let times = &self.times.values[self.rows.range(arm)];
            times.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0)
        });
        let (least, longest_month) = gaps
            .map(|gap| (gap, if month.contains(&gap) { gap } else { 0.0 }))
            .reduce_with(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        Some(match self.times.dated {
            true if month.contains(&least) && longest_month > *month.start() => Step::Months(1),
            true => Step::Seconds(least),
            // The difference of two decimals is a little off.
            false => Step::Number(format!("{least:.9e}").parse().unwrap_or(least)),
        })
    }

    pub fn arms(&self) -> usize {
        self.arms.len()
    }

    pub fn into_arms(self) -> Names {
        self.arms
    }

    pub fn time(&self, row: usize) -> f64 {
        self.times.values[row]
    }

    /// Fills `ticks` with an arm's rows in order of time, each after the number of its step.
    pub fn ticks(&self, arm: usize, ticks: &mut Vec<(i64, usize)>) -> Result<(), Error> {
        ticks.clear();
        ticks.extend(self.rows.range(arm).map(|row| (self.step.tick(self.time(row)), row)));
        let (Step::Number(length) | Step::Seconds(length), true) = (self.step, self.is_inferred)
        else {
            return Ok(());
        };
        let is_uneven = |pair: &&[(i64, usize)]| {
            let steps = (self.time(pair[1].1) - self.time(pair[0].1)) / length;
            (steps - pair[1].0.abs_diff(pair[0].0) as f64).abs() > 1e-3
        };
        ticks.windows(2).find(is_uneven).map_or(Ok(()), |pair| {
            let fault =
                format!("are no multiple of {} apart, the least gap; give --step, and --zone if clocks changed", self.step);
            Err(self.fault_of_pair(arm, [pair[0].1, pair[1].1], fault))
        })
    }

    /// The refusal of two rows at one time, or in one step.
    pub fn duplicate(&self, arm: usize, rows: [usize; 2], advice: &str) -> Error {
        let fault = match self.time(rows[0]) == self.time(rows[1]) {
            true => format!("are duplicates, with the same time{advice}"),
            false => format!("are duplicates, in the same step of {}{advice}", self.step),
        };
        self.fault_of_pair(arm, rows, fault)
    }

    fn fault_of_pair(&self, arm: usize, rows: [usize; 2], fault: String) -> Error {
        let [a, b] = rows.map(|row| self.rows.items[row] as usize).map(|row| {
            let (first, line) = self.lines[self.lines.partition_point(|it| it.0 <= row) - 1];
            line + (row - first) as u64
        });
        let (name, arm, later, earlier) = (&self.name, &self.arms[arm], a.max(b), a.min(b));
        Error::Content(format!(
            "{name}, row {later}: this and row {earlier} of arm `{arm}` {fault}"
        ))
    }

    pub fn fault(&self, cause: impl Display) -> Error {
        Error::Content(format!("{}: {cause}", self.name))
    }
}

/// Sorts rows by the rank of their arm, and then by time. `times` is put into that order.
fn group(arms: Vec<u32>, ranks: &[u32], times: &mut Vec<f64>) -> Runs<u32> {
    let key = |(row, arm): (usize, u32)| u64::from(ranks[arm as usize]) << 32 | row as u64;
    let mut keys = Vec::from_par_iter(arms.into_par_iter().enumerate().map(key));
    keys.par_sort_unstable();
    let end = |arm: usize| keys.partition_point(|key| key >> 32 <= arm as u64) as u32;
    let ends = (0..ranks.len()).into_par_iter().map(end).collect();
    let mut rows = Runs { ends, items: keys.into_par_iter().map(|key| key as u32).collect() };
    arrange(times, &rows.items);

    let lengths = Vec::from_iter(rows.iter().map(<[_]>::len));
    let mut rest = (&mut rows.items[..], &mut times[..]);
    let split = |length| rest.0.split_off_mut(..length).zip(rest.1.split_off_mut(..length));
    let runs: Vec<_> = lengths.into_iter().filter_map(split).collect();
    let unsorted = runs.into_par_iter().filter(|(_, times)| !times.is_sorted());
    unsorted.for_each_init(Vec::new, |timed, (rows, times)| {
        timed.extend(times.iter().copied().zip(rows.iter().copied()));
        timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        for ((time, row), sorted) in times.iter_mut().zip(rows).zip(timed.drain(..)) {
            (*time, *row) = sorted;
        }
    });
    rows
}

/// Puts a column that is in the order of reading into that of `rows`. An empty one stays so.
fn arrange<T: Copy + Send + Sync>(column: &mut Vec<T>, rows: &[u32]) {
    if !column.is_empty() {
        *column = rows.par_iter().map(|&row| column[row as usize]).collect();
    }
}
