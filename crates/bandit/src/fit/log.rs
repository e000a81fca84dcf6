//! What every log has: an arm and a time in each row. Rows come in any order.

use super::{Fitting, Names, runs::Runs};
use crate::{Error, error::at_most};
use nonvol_table::{Row, Step, Table, Times};
use rayon::prelude::*;
use std::{fmt::Display, mem};

const MOST_ROWS: usize = 500_000_000;
const MOST_ARMS: usize = 20_000_000;
/// The rows whose arms are looked up while the next ones are read.
const BATCH: usize = 1 << 16;

/// A log's rows, which are numbered from 0 as they were read.
pub(super) struct Log {
    name: String,
    arms: Names,
    times: Times,
    /// Each arm's rows, in order of time.
    rows: Runs<u32>,
    /// The rows whose line does not follow that of the row before, with their lines.
    lines: Vec<(usize, u64)>,
    pub step: Step,
    /// Whether the step was found from the gaps, which must then all be multiples of it.
    is_inferred: bool,
    /// The last step of any arm.
    pub end: i64,
}

/// The arm cells of some rows.
#[derive(Default)]
struct Batch {
    text: String,
    ends: Vec<usize>,
}

impl Batch {
    fn look_up(&mut self, arms: &mut Names, owners: &mut Vec<u32>) {
        let (mut start, mut arm) = (0, 0);
        for end in self.ends.drain(..) {
            arm = arms.number(&self.text[mem::replace(&mut start, end)..end], arm);
            owners.push(arm as u32);
        }
        self.text.clear();
    }
}

impl Log {
    /// Reads a table, and hands each row to `rest` for its other cells. Without a step of the
    /// user's, a log of `events` has one of a day or 1.
    pub fn read(
        mut table: Table,
        Fitting { columns, mut clock, step, .. }: Fitting,
        events: bool,
        mut rest: impl FnMut(Row) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let (arm, time) = (columns.require(&table, "arm")?, columns.require(&table, "time")?);
        let (mut arms, mut owners, mut lines) = (Names::default(), Vec::new(), Vec::new());
        let (mut rows, mut next_line, [mut read, mut reading]) = (0, 0, <[Batch; 2]>::default());
        let name = table.name().to_string();
        loop {
            nonvol_interrupt::check();
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| read.look_up(&mut arms, &mut owners));
                while reading.ends.len() < BATCH
                    && let Some(row) = table.next_row()?
                {
                    if row.text(arm).is_empty() {
                        return Err(row.error(arm, "there is no arm").into());
                    }
                    reading.text.push_str(row.text(arm));
                    reading.ends.push(reading.text.len());
                    clock.push(row, time)?;
                    rest(row)?;
                    lines.extend((row.line() != next_line).then_some((rows, row.line())));
                    (rows, next_line) = (rows + 1, row.line() + 1);
                }
                Ok::<_, Error>(())
            })?;
            let limits = at_most("a log", &[rows], MOST_ROWS, "rows").and(at_most(
                "a log",
                &[arms.len()],
                MOST_ARMS,
                "arms",
            ));
            limits.map_err(|cause| Error::Content(format!("{name}: {cause}")))?;
            if reading.ends.is_empty() {
                break;
            }
            mem::swap(&mut read, &mut reading);
        }

        let times = clock.finish(step.is_some_and(Step::is_dated))?;
        let rows = group(owners, &arms.sort(), &times.values);
        let usual = if times.dated { Step::DAY } else { Step::Number(1.0) };
        let (is_inferred, step) = (step.is_none() && !events, step.unwrap_or(usual));
        let mut log = Self { name, arms, times, rows, lines, step, is_inferred, end: 0 };
        match (log.times.values.is_empty(), log.times.dated, step.is_dated()) {
            (true, ..) => return Err(log.fault("there are no rows under the header")),
            (_, true, false) => return Err(log.fault("for dates, --step needs a unit, as in 1d")),
            (_, false, true) => {
                return Err(log.fault("the times are plain numbers, so --step must be one too"));
            }
            _ if is_inferred => log.step = log.least_gap().unwrap_or(usual),
            _ => {}
        }
        log.end = log.step.tick(log.times.values.par_iter().copied().reduce(|| f64::MIN, f64::max));
        Ok(log)
    }

    fn least_gap(&self) -> Option<Step> {
        let month = 28.0 * 86_400.0..=31.0 * 86_400.0;
        let gaps = (0..self.rows.len()).into_par_iter().flat_map_iter(|arm| {
            let gap = |pair: &[u32]| self.time(pair[1] as usize) - self.time(pair[0] as usize);
            self.rows.get(arm).windows(2).map(gap).filter(|&gap| gap > 0.0)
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
        let rows = self.rows.get(arm).iter().map(|&row| row as usize);
        ticks.extend(rows.map(|row| (self.step.tick(self.time(row)), row)));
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
                format!("are no multiple of {} apart, the least gap; give --step", self.step);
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
        let [a, b] = rows.map(|row| {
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

/// Sorts rows by the rank of their arm, and then by time.
fn group(mut owners: Vec<u32>, ranks: &[u32], times: &[f64]) -> Runs<u32> {
    owners.par_iter_mut().for_each(|arm| *arm = ranks[*arm as usize]);
    let mut rows = Runs { ends: vec![0; ranks.len()], items: vec![0; owners.len()] };
    owners.iter().for_each(|&arm| rows.ends[arm as usize] += 1);
    let (mut runs, mut start) = (rows.ends.clone(), 0);
    for end in &mut rows.ends {
        start += mem::replace(end, start);
    }
    for (row, arm) in (0..).zip(owners) {
        rows.items[rows.ends[arm as usize] as usize] = row;
        rows.ends[arm as usize] += 1;
    }
    let mut rest = &mut rows.items[..];
    let runs: Vec<_> =
        runs.drain(..).filter_map(|len| rest.split_off_mut(..len as usize)).collect();
    runs.into_par_iter().for_each_init(Vec::new, |timed, run| {
        timed.clear();
        timed.extend(run.iter().map(|&row| (times[row as usize], row)));
        timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        run.iter_mut().zip(timed).for_each(|(row, timed)| *row = timed.1);
    });
    rows
}
