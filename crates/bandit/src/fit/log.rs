//! What every log has: an arm and a time in each row. Rows come in any order.

use super::batch::{Arms, Batch};
use super::{Fitting, Names, runs::Runs};
use crate::{Error, error::at_most};
use nonvol_table::{Row, Step, Table, Times};
use rayon::prelude::*;
use std::{fmt::Display, mem};

const MOST_ROWS: usize = 500_000_000;
const MOST_ARMS: usize = 20_000_000;
/// The rows whose arms are looked up while the next ones are read.
const BATCH: usize = 1 << 16;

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
    /// Reads a table, and hands each row to `rest` for its other cells, which may pass it over. Without a step of the
    /// user's, a log of `events` has one of a day or 1.
    pub fn read(
        mut table: Table,
        Fitting { columns, mut clock, step, .. }: Fitting,
        events: bool,
        mut rest: impl FnMut(Row) -> Result<bool, Error>,
    ) -> Result<Self, Error> {
        let (arm, time) = (columns.require(&table, "arm")?, columns.require(&table, "time")?);
        let (mut arms, mut lines) = (Arms::default(), Vec::new());
        let (mut rows, mut next_line, [mut read, mut reading]) = (0, 0, <[Batch; 2]>::default());
        let name = table.name().to_string();
        loop {
            nonvol_interrupt::check();
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| arms.take(&mut read));
                while reading.len() < BATCH
                    && let Some(row) = table.next_row()?
                {
                    if row.text(arm).is_empty() {
                        return Err(row.error(arm, "there is no arm").into());
                    }
                    if !rest(row)? {
                        continue;
                    }
                    reading.push(row.text(arm));
                    clock.push(row, time)?;
                    lines.extend((row.line() != next_line).then_some((rows, row.line())));
                    (rows, next_line) = (rows + 1, row.line() + 1);
                }
                Ok::<_, Error>(())
            })?;
            let limits = at_most("a log", &[rows], MOST_ROWS, "rows").and(at_most(
                "a log",
                &[arms.names.len()],
                MOST_ARMS,
                "arms",
            ));
            limits.map_err(|cause| Error::Content(format!("{name}: {cause}")))?;
            if reading.len() == 0 {
                break;
            }
            mem::swap(&mut read, &mut reading);
        }

        let Arms { names: mut arms, of_rows, .. } = { arms };
        let mut times = clock.finish(&name, step, events)?;
        let rows = group(of_rows, &arms.sort(), &mut times.values);
        let usual = if times.dated { Step::DAY } else { Step::Number(1.0) };
        let (is_inferred, step) = (step.is_none() && !events, step.unwrap_or(usual));
        let mut log = Self { name, arms, times, rows, lines, step, is_inferred, end: 0 };
        if is_inferred {
            log.step = log.least_gap().unwrap_or(usual);
        }
        log.end = log.step.tick(log.times.values.par_iter().copied().reduce(|| f64::MIN, f64::max));
        Ok(log)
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

    /// Puts a column that is in the order of reading into that of the rows. An empty one stays so.
    pub fn arrange<T: Copy + Send + Sync>(&self, column: Vec<T>) -> Vec<T> {
        if column.is_empty() { column } else { gather(&column, &self.rows.items) }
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
fn group(mut arms: Vec<u32>, ranks: &[u32], times: &mut Vec<f64>) -> Runs<u32> {
    arms.par_iter_mut().for_each(|arm| *arm = ranks[*arm as usize]);
    let mut lengths = vec![0; ranks.len()];
    arms.iter().for_each(|&arm| lengths[arm as usize] += 1);
    let starts = lengths.iter().scan(0, |end, length| Some(mem::replace(end, *end + length)));
    let mut rows = Runs { ends: starts.collect(), items: vec![0; arms.len()] };
    for (row, arm) in (0..).zip(arms) {
        rows.items[rows.ends[arm as usize] as usize] = row;
        rows.ends[arm as usize] += 1;
    }
    *times = gather(times, &rows.items);

    let mut rest = (&mut rows.items[..], &mut times[..]);
    let split = |length| rest.0.split_off_mut(..length).zip(rest.1.split_off_mut(..length));
    let runs: Vec<_> =
        lengths.into_iter().map(|length| length as usize).filter_map(split).collect();
    runs.into_par_iter().for_each_init(Vec::new, |timed, (rows, times)| {
        timed.extend(times.iter().copied().zip(rows.iter().copied()));
        timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        times
            .iter_mut()
            .zip(rows)
            .zip(timed.drain(..))
            .for_each(|((time, row), it)| (*time, *row) = it);
    });
    rows
}

fn gather<T: Copy + Send + Sync>(column: &[T], rows: &[u32]) -> Vec<T> {
    rows.par_iter().map(|&row| column[row as usize]).collect()
}
