//! Reads a table of today's arms.

use super::{Entry, Roster};
use crate::error::{Error, at_most, within};
use crate::fit::{Fit, Labels, MOST_ARMS, Shape, Texts, by_name, folded};
use itertools::{Itertools, izip};
use nonvol_table::{Columns, Gathering, Row};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::io::Read;

/// What all threads share. The numbers are the places of columns.
#[derive(Clone, Copy)]
struct Source<'a> {
    fit: &'a Fit,
    name: &'a str,
    arm: usize,
    state: Option<usize>,
    eligible: Option<usize>,
    group: Option<usize>,
    waited: Option<usize>,
}

/// The rows so far.
struct Reading<'a> {
    source: Source<'a>,
    outcomes: Labels,
    groups: Labels,
    arms: Texts,
    rows: Vec<Listed>,
}

/// What a row says of its arm.
#[derive(Clone, Copy, Default)]
struct Listed {
    line: u64,
    group: u32,
    is_eligible: bool,
    state: Option<u16>,
    /// The wait, or that there was no play, if the row tells.
    waited: Option<Option<u32>>,
}

impl Roster {
    /// Reads a table with a row for each arm. What it leaves out is taken from the log.
    pub fn read(
        fit: &Fit,
        (name, input): (&str, &mut dyn Read),
        columns: &Columns,
        ahead: u32,
    ) -> Result<Self, Error> {
        within("ahead", ahead, 1..=u32::MAX)?;
        let table = columns.open(name, input)?;
        let arm = columns.require(&table, "arm")?;
        let state = match fit.is_of_events() {
            true => columns.find(&table, "state")?,
            false => Some(columns.require(&table, "state")?),
        };
        let (eligible, group) =
            (columns.find_surely(&table, "eligible")?, columns.find(&table, "group")?);
        let waited = columns.find(&table, "waited")?;
        let names = (0..fit.shape.outcomes()).map(|it| fit.shape.outcome_name(it)).collect_vec();
        let has_waits = waited.is_some() || (fit.is_of_events() && state.is_some());
        let (heading, outcomes) = (table.columns()[arm].clone(), Labels::of(&names));
        let source = Source { fit, name, arm, state, eligible, group, waited };
        let mut reading = Reading::new(source, outcomes, Labels::default());
        table.gather(&mut reading)?;
        let Reading { groups, arms, rows, .. } = reading;
        if rows.is_empty() {
            return Err(Error::Content(format!("{name}: there are no rows under the header")));
        }

        let mut roster = Self { listed: rows.len(), groups, has_waits, ..Self::default() };
        let parts = (0..arms.len()).into_par_iter().chunks(1 << 14);
        let found = parts.map(|part| fit.arms.find_all(part.into_iter().map(|at| &arms[at])));
        let (mut numbers, mut lines) = (Vec::new(), vec![0; fit.arms()]);
        for (at, found, row) in izip!(0.., Vec::from_par_iter(found).into_iter().flatten(), &rows) {
            let new = || fit.arms() + roster.newcomers.number(&arms[at]);
            let number = found.map_or_else(new, |number| number as usize);
            lines.extend((number == lines.len()).then_some(0));
            if let earlier @ 1.. = std::mem::replace(&mut lines[number], row.line) {
                let place = format!("{name}, row {}, column `{heading}`", row.line);
                let fault = format!("`{}` is a duplicate of row {earlier}", &arms[at]);
                return Err(Error::Content(format!("{place}: {fault}")));
            }
            numbers.push(number);
        }
        roster.refuse_respelt(fit, name, &lines)?;

        let entry = |(arm, row): (usize, Listed)| {
            let logged = Entry::of_log(fit, arm, ahead);
            let waited = row.waited.unwrap_or(logged.waited);
            let entry = Entry { waited, group: row.group, ..logged }.after_its_wait(fit);
            row.is_eligible.then_some(Entry { state: row.state.unwrap_or(entry.state), ..entry })
        };
        roster.entries = numbers.into_par_iter().zip(rows).filter_map(entry).collect();
        let (known, newcomers) = (fit.arms(), &roster.newcomers);
        roster.entries.par_sort_unstable_by_key(|entry| entry.arm);
        let first_new = roster.entries.partition_point(|entry| entry.arm < known);
        roster.entries[first_new..]
            .par_sort_by_cached_key(|it| by_name(&newcomers[it.arm - known]));
        Ok(roster)
    }

    /// A spreadsheet turns 007 into 7. Such an arm would pass for a new one, and lose its history.
    fn refuse_respelt(&self, fit: &Fit, name: &str, lines: &[u64]) -> Result<(), Error> {
        let loose = |name: &str| folded(name.trim_start_matches('0'));
        let missing =
            fit.arms.iter().zip(lines).filter(|it| *it.1 == 0 && self.newcomers.len() > 0);
        let missing: FxHashMap<_, _> = missing.map(|(arm, _)| (loose(arm), arm)).collect();
        let mut newcomers = self.newcomers.iter().zip(&lines[fit.arms()..]);
        newcomers.try_for_each(|(new, line)| match missing.get(&loose(new)) {
            None => Ok(()),
            Some(old) => Err(Error::Content(format!(
                "{name}, row {line}: the log has no arm `{new}`, but has `{old}`. Write it so, or \
                 list both if they differ"
            ))),
        })
    }
}

impl<'a> Reading<'a> {
    fn new(source: Source<'a>, outcomes: Labels, groups: Labels) -> Self {
        Self { source, outcomes, groups, arms: Texts::default(), rows: Vec::new() }
    }
}

impl Gathering for Reading<'_> {
    type Error = Error;

    fn take(&mut self, row: Row) -> Result<(), Error> {
        let Source { fit, arm, state, eligible, group, waited, .. } = self.source;
        if row.text(arm).is_empty() {
            return Err(row.error(arm, "there is no arm").into());
        }
        let group = group.map_or(0, |column| self.groups.any(row, column) as u32);
        let says =
            |column| row.truth(column).ok_or_else(|| row.refusal(column, "is not yes or no"));
        let is_eligible = eligible.map_or(Ok(true), says)?;
        let mut listed = Listed { line: row.line(), group, is_eligible, ..Listed::default() };
        if let Some(column) = waited.filter(|_| is_eligible) {
            listed.waited = Some(read_wait(row, column)?);
        }
        if let Some(column) = state.filter(|_| is_eligible) {
            let (state, wait) = read_state(fit, &mut self.outcomes, row, column)?;
            (listed.state, listed.waited) = (Some(state as u16), listed.waited.or(wait.map(Some)));
        }
        self.arms.push(row.text(arm));
        self.rows.push(listed);
        Ok(())
    }

    fn settle(&mut self) -> Result<(), Error> {
        at_most("a table of states", &[self.rows.len()], MOST_ARMS, "rows")
            .map_err(|cause| Error::Content(format!("{}: {cause}", self.source.name)))
    }

    fn fork(&self) -> Self {
        Self::new(self.source, self.outcomes.clone(), self.groups.clone())
    }

    fn join(&mut self, later: Self) -> bool {
        let agrees = later.groups.names == self.groups.names;
        if agrees {
            self.arms.append(&later.arms);
            self.rows.extend(later.rows);
        }
        agrees
    }
}

fn read_wait(row: Row, column: usize) -> Result<Option<u32>, Error> {
    match row.number(column)? {
        Some(steps) if steps < 1.0 || steps.fract() != 0.0 => {
            let fault = "is not a whole number of steps; a play in the step before today makes 1";
            Err(row.refusal(column, fault).into())
        }
        steps => Ok(steps.map(|steps| steps as u32)),
    }
}

/// A state, with the wait in it if the fit is of events.
fn read_state(
    fit: &Fit,
    outcomes: &mut Labels,
    row: Row,
    column: usize,
) -> Result<(usize, Option<u32>), Error> {
    let (found, valid) = match &fit.shape {
        Shape::States { .. } => {
            (outcomes.known(row, column).map(|state| (state, None)), "the log has")
        }
        Shape::Events(waiting) => {
            let text = row.text(column).to_lowercase();
            let state = text.split_once(" after ").and_then(|(wait, result)| {
                let wait = wait.parse().ok().filter(|&wait| wait > 0)?;
                Some((waiting.state(outcomes.find(result)?, wait), Some(wait)))
            });
            (state, "write `STEPS after RESULT`, with one of the results")
        }
    };
    let unknown = || format!("is an unknown state; {valid} {}", outcomes.list());
    Ok(found.ok_or_else(|| row.refusal(column, unknown()))?)
}
