//! A log's rows in the order of the file, as all cores read them.

use super::{Labels, MOST_ARMS, Names, Texts};
use crate::{Action, Error, error::at_most};
use nonvol_table::{Clock, Gathering, Row};
use std::sync::RwLock;

const MOST_ROWS: usize = 500_000_000;

/// What rows have besides an arm and a time. A column that a log lacks stays empty.
#[derive(Default)]
pub(super) struct Cells {
    /// The states, or the results that have a price.
    pub labels: Labels,
    pub steps: Vec<(u16, Option<Action>)>,
    pub rewards: Vec<f64>,
}

/// What all threads share.
pub(super) struct Source<'a, F> {
    pub name: &'a str,
    pub arm: usize,
    pub time: usize,
    /// Reads a row's other cells, or returns `false` to pass it over.
    pub rest: F,
    /// Their numbers depend on which thread met them first, until they are sorted.
    pub arms: RwLock<Names>,
}

pub(super) struct Rows<'a, F> {
    source: &'a Source<'a, F>,
    pub arms: Vec<u32>,
    /// The arms of the latest rows, which are looked up together.
    unnumbered: Texts,
    pub clock: Clock,
    pub cells: Cells,
    /// The rows whose line does not follow that of the row before, with their lines.
    pub lines: Vec<(usize, u64)>,
}

impl<'a, F> Rows<'a, F> {
    pub fn new(source: &'a Source<F>, clock: Clock, labels: Labels) -> Self {
        let (arms, unnumbered, lines) = Default::default();
        Self { source, arms, unnumbered, clock, cells: Cells { labels, ..Cells::default() }, lines }
    }
}

impl<F: Fn(Row, &mut Cells) -> Result<bool, Error> + Sync> Gathering for Rows<'_, F> {
    type Error = Error;

    #[inline]
    fn take(&mut self, row: Row) -> Result<(), Error> {
        let (source, place) = (self.source, self.arms.len() + self.unnumbered.len());
        let arm = row.text(source.arm);
        if arm.is_empty() {
            return Err(row.error(source.arm, "there is no arm").into());
        }
        if (source.rest)(row, &mut self.cells)? {
            self.unnumbered.push(arm);
            self.clock.push(row, source.time)?;
            let follows =
                |&(first, line): &(usize, u64)| line + (place - first) as u64 == row.line();
            if !self.lines.last().is_some_and(follows) {
                self.lines.push((place, row.line()));
            }
        }
        Ok(())
    }

    fn settle(&mut self) -> Result<(), Error> {
        let (names, Source { name, arms, .. }) =
            (std::mem::take(&mut self.unnumbered), self.source);
        let read = || arms.read().expect("no holder panics");
        let (found, mut known) = (read().find_all(names.iter()), None);
        let mut number = |at: usize| {
            known.get_or_insert_with(|| arms.write().expect("no holder panics")).number(&names[at])
        };
        self.arms.extend((0..).zip(found).map(|(at, it)| it.unwrap_or_else(|| number(at) as u32)));
        let count = known.map_or_else(|| read().len(), |known| known.len());
        at_most("a log", &[self.arms.len()], MOST_ROWS, "rows")
            .and(at_most("a log", &[count], MOST_ARMS, "arms"))
            .map_err(|cause| Error::Content(format!("{name}: {cause}")))
    }

    fn fork(&self) -> Self {
        Self::new(self.source, self.clock.fork(), self.cells.labels.clone())
    }

    fn join(&mut self, Self { arms, clock, cells, lines, .. }: Self) -> bool {
        let agrees = cells.labels.names == self.cells.labels.names && self.clock.append(clock);
        if agrees {
            self.lines.extend(lines.iter().map(|&(place, line)| (self.arms.len() + place, line)));
            self.arms.extend(arms);
            self.cells.steps.extend(cells.steps);
            self.cells.rewards.extend(cells.rewards);
        }
        agrees
    }
}
