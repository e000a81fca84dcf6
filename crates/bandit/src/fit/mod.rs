//! Estimates arms from a log. Each has few rows, so all share a prior that is fitted too.

mod effects;
mod estimate;
mod events;
mod evidence;
mod kinds;
mod labels;
mod levels;
mod likelihood;
mod log;
mod names;
mod posterior;
mod prior;
mod rewards;
mod rows;
mod runs;
mod shape;
mod states;
mod tally;

pub use events::{Events, Repeats};
pub use evidence::{Estimate, Evidence};

pub(crate) use estimate::Estimator;
pub(crate) use labels::{Labels, folded};
pub(crate) use names::{Names, Texts, by_name};
pub(crate) use shape::Shape;

use crate::{Error, json};
use nonvol_table::{Clock, Columns, Step};
use prior::Prior;
use serde::{Deserialize, Serialize};
use std::io::{self, Read, Write};
use tally::Tally;

/// The most arms in a log, or in a table of states.
pub(crate) const MOST_ARMS: usize = 20_000_000;
/// What marks a file as a fit, and the version of its format.
const FORMAT: (&str, u32) = ("nonvol fitted arms", 1);

/// How a log is read.
pub struct Fitting {
    /// The headings of the [`Fitting::ROLES`].
    pub columns: Columns,
    /// What reads the times.
    pub clock: Clock,
    /// The length of a step. By default it is the least gap between an arm's rows, or for events
    /// a day or 1.
    pub step: Option<Step>,
    /// What each state pays, or for events each result. Any other is then an error.
    pub rewards: Vec<(String, f64)>,
    /// The states that a log may have, if `rewards` does not say. Any other is then an error.
    pub states: Vec<String>,
    /// Set for a log that has only plays and their results.
    pub events: Option<Events>,
}

impl Fitting {
    /// The columns that a log may have.
    pub const ROLES: &[&str] = &["arm", "time", "state", "action", "reward", "result"];
}

impl Default for Fitting {
    fn default() -> Self {
        let columns = Columns::new(Self::ROLES, &[]).expect("nothing is renamed");
        let clock = Clock::new(None, None).expect("no zone is named");
        Self { columns, clock, step: None, rewards: Vec::new(), states: Vec::new(), events: None }
    }
}

/// Estimated arms. It keeps what each was seen to do, and the prior that they share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fit {
    format: String,
    version: u32,
    step: String,
    pub(crate) shape: Shape,
    prior: Prior,
    /// In the order of [`by_name`], so that the order of a log's rows does not matter.
    pub(crate) arms: Names,
    tally: Tally,
}

/// What became of a log's rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    /// The rows that were read.
    pub rows: usize,
    /// The moves that were counted.
    pub moves: usize,
    /// Pairs of rows that gave no move, as they are not in adjacent steps or lack an action.
    pub gaps: usize,
    /// Events that shared a step with an earlier one of their arm.
    pub repeats: usize,
    /// Plays with an empty reward, which are left out of the mean rewards.
    pub unpaid: usize,
}

/// Fits arms to a log in CSV, TSV or xlsx. Errors call it by `name`.
pub fn fit(name: &str, log: &mut dyn Read, mut fitting: Fitting) -> Result<(Fit, Usage), Error> {
    let table = fitting.columns.open(name, log)?;
    let (log, shape, tally, usage) = match fitting.events.take() {
        Some(events) => events::read(table, fitting, events)?,
        None => states::read(table, fitting)?,
    };
    if usage.moves == 0 {
        return Err(log.fault(format!(
            "no arm has two rows that show a move, in steps of {}; check --step",
            log.step
        )));
    }
    let (step, arms) = (log.step.to_string(), log.into_arms());
    let prior = match &shape {
        Shape::States { rewards, .. } => kinds::prior(&tally.counts, &rewards.of_states()),
        Shape::Events(waiting) => levels::prior(&tally.counts, waiting),
    };
    let (format, version) = (FORMAT.0.into(), FORMAT.1);
    Ok((Fit { format, version, step, shape, prior, arms, tally }, usage))
}

impl Fit {
    /// Reads and checks a fit's JSON text.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let other = || Error::Content("this is not a model from `bandit fit`".into());
        Self::parse_if_one(text)?.ok_or_else(other)
    }

    /// The same, or `None` for JSON that is something else, such as an arm or a trained model.
    pub fn parse_if_one(text: &str) -> Result<Option<Self>, Error> {
        let header = json::Header::of(text)?;
        if header.format.as_deref() != Some(FORMAT.0) {
            return Ok(None);
        }
        header.check_version(FORMAT.1)?;
        let fit: Self = json::parse(text)?;
        fit.shape.check()?;
        fit.prior.check(&fit.shape)?;
        fit.tally.check(fit.arms(), &fit.shape)?;
        Ok(Some(fit))
    }

    /// Writes the text that [`Self::parse`] reads.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut out = io::BufWriter::with_capacity(1 << 16, out);
        serde_json::to_writer(&mut out, self)?;
        out.flush()
    }

    /// The number of arms.
    pub fn arms(&self) -> usize {
        self.arms.len()
    }

    /// The number of states in each.
    pub fn states(&self) -> usize {
        self.shape.states()
    }

    /// The length of a step, such as `1d`.
    pub fn step(&self) -> &str {
        &self.step
    }

    /// The kinds of arm that the prior tells apart. Arms that differ by degree are of one.
    pub fn kinds(&self) -> usize {
        if self.prior.by_degree || self.is_of_events() { 1 } else { self.prior.kinds.len() }
    }

    /// Whether it was fitted to events, and so knows each arm's state after the log.
    pub fn is_of_events(&self) -> bool {
        matches!(self.shape, Shape::Events(_))
    }

    /// An arm's state at its last row, and the steps from its last play to the step after the log.
    pub(crate) fn latest(&self, arm: usize) -> (usize, Option<u32>) {
        let (state, waited) = self.tally.latest[arm];
        (state.into(), waited)
    }

    /// The moves that were seen of an arm. One that is new has none.
    pub(crate) fn moves_seen(&self, arm: usize) -> u64 {
        self.tally.counts.get(arm).iter().map(|&(_, count)| u64::from(count)).sum()
    }
}
