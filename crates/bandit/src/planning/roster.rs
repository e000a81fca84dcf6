//! The arms that are on hand today, and where each stands.

use crate::error::{Error, at_most, within};
use crate::fit::{Estimator, Labels, Names, Shape, by_name, folded};
use crate::rules::{Budget, Standing};
use crate::{Arm, ArmFile, Fit, Given, Member, Problem, Rules, matrices::check_discount};
use itertools::Itertools;
use nonvol_table::{Columns, Row};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::io::Read;

/// Today's arms, which belong to the fit that they were read for.
#[derive(Clone, Debug, Default)]
pub struct Roster {
    /// The eligible arms: the fit's in its order, and then the new ones in order of name.
    pub(super) entries: Vec<Entry>,
    /// The number of arms, eligible or not.
    pub(super) listed: usize,
    /// The new arms, whose numbers follow those of the fit's.
    newcomers: Names,
    pub(super) groups: Labels,
    has_waits: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub arm: usize,
    pub state: u16,
    /// The steps since the last play, if there was one. After a play in the step before, it is 1.
    waited: Option<u32>,
    pub group: u32,
}

impl Entry {
    /// An arm as the log left it, `ahead` steps after the log's last.
    fn of_log(fit: &Fit, arm: usize, ahead: u32) -> Self {
        let latest = (arm < fit.arms()).then(|| fit.latest(arm));
        let waited = latest.and_then(|it| it.1).map(|waited| waited.saturating_add(ahead - 1));
        let state = match (&fit.shape, latest) {
            (Shape::Events(it), None) => it.state(it.commonest_band(), u32::MAX),
            _ => latest.map_or(0, |it| it.0),
        };
        Self { arm, state: state as u16, waited, group: 0 }.after_its_wait(fit)
    }

    /// The state of an arm of events follows from its wait.
    fn after_its_wait(self, fit: &Fit) -> Self {
        let Shape::Events(waiting) = &fit.shape else { return self };
        let band = usize::from(self.state) / waiting.longest_wait;
        Self { state: waiting.state(band, self.waited.unwrap_or(u32::MAX)) as u16, ..self }
    }
}

impl Roster {
    /// The columns that a table of states may have.
    pub const ROLES: &[&str] = &["arm", "state", "eligible", "group", "waited"];

    /// All of a fit's arms, `ahead` steps after the log's last. Unless the log was of events, each
    /// is in the state of its last row.
    pub fn of_log(fit: &Fit, ahead: u32) -> Result<Self, Error> {
        within("ahead", ahead, 1..=u32::MAX)?;
        let entries = (0..fit.arms()).map(|arm| Entry::of_log(fit, arm, ahead)).collect();
        Ok(Self { entries, listed: fit.arms(), ..Self::default() })
    }

    /// Arms of no fit, which have no group and were never played.
    pub(crate) fn blank(arms: usize) -> Self {
        let entries =
            (0..arms).map(|arm| Entry { arm, state: 0, waited: None, group: 0 }).collect();
        Self { entries, listed: arms, ..Self::default() }
    }

    /// Reads a table with a row for each arm. What it leaves out is taken from the log.
    pub fn read(
        fit: &Fit,
        (name, input): (&str, &mut dyn Read),
        columns: &Columns,
        ahead: u32,
    ) -> Result<Self, Error> {
        within("ahead", ahead, 1..=u32::MAX)?;
        let mut table = columns.open(name, input)?;
        let arm = columns.require(&table, "arm")?;
        let state = match fit.is_of_events() {
            true => columns.find(&table, "state")?,
            false => Some(columns.require(&table, "state")?),
        };
        let (eligible, group) =
            (columns.find_surely(&table, "eligible")?, columns.find(&table, "group")?);
        let waited = columns.find(&table, "waited")?;
        let names = (0..fit.shape.outcomes()).map(|it| fit.shape.outcome_name(it)).collect_vec();
        let (mut outcomes, mut lines) = (Labels::of(&names), vec![0; fit.arms()]);
        let has_waits = waited.is_some() || (fit.is_of_events() && state.is_some());
        let mut roster = Self { has_waits, ..Self::default() };
        while let Some(row) = table.next_row()? {
            nonvol_interrupt::check();
            let text = Some(row.text(arm)).filter(|text| !text.is_empty());
            let text = text.ok_or_else(|| row.error(arm, "there is no arm"))?;
            let known = fit.arms.get_index_of(text);
            let number = known.unwrap_or_else(|| fit.arms() + roster.newcomers.number(text));
            lines.resize(fit.arms() + roster.newcomers.len(), 0);
            if let earlier @ 1.. = std::mem::replace(&mut lines[number], row.line()) {
                return Err(row.refusal(arm, format!("is a duplicate of row {earlier}")).into());
            }
            roster.listed += 1;
            let mut entry = Entry::of_log(fit, number, ahead);
            entry.group = group.map_or(0, |column| roster.groups.any(row, column) as u32);
            if let Some(column) = eligible
                && !row.truth(column).ok_or_else(|| row.refusal(column, "is not yes or no"))?
            {
                continue;
            }
            if let Some(column) = waited {
                entry = Entry { waited: read_wait(row, column)?, ..entry }.after_its_wait(fit);
            }
            if let Some(column) = state {
                let (state, wait) = read_state(fit, &mut outcomes, row, column)?;
                entry.state = state as u16;
                entry.waited = if waited.is_some() { entry.waited } else { wait.or(entry.waited) };
            }
            roster.entries.push(entry);
        }
        if roster.listed == 0 {
            return Err(Error::Content(format!("{name}: there are no rows under the header")));
        }
        roster.refuse_respelt(fit, name, &lines)?;
        let mut entries = std::mem::take(&mut roster.entries);
        let newcomer =
            |arm: usize| arm.checked_sub(fit.arms()).map(|at| by_name(&roster.newcomers[at]));
        entries.par_sort_unstable_by_key(|entry| (newcomer(entry.arm), entry.arm));
        Ok(Self { entries, ..roster })
    }

    /// A spreadsheet turns 007 into 7. Such an arm would pass for a new one, and lose its history.
    fn refuse_respelt(&self, fit: &Fit, name: &str, lines: &[u64]) -> Result<(), Error> {
        let loose = |name: &str| folded(name.trim_start_matches('0'));
        let missing =
            fit.arms.iter().zip(lines).filter(|it| *it.1 == 0 && !self.newcomers.is_empty());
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

    /// Whether the steps since each arm's last play were given, and not taken from the log.
    pub fn has_waits(&self) -> bool {
        self.has_waits
    }

    pub(super) fn name<'a>(&'a self, fit: &'a Fit, arm: usize) -> &'a str {
        arm.checked_sub(fit.arms()).map_or_else(|| &fit.arms[arm], |at| &self.newcomers[at])
    }

    /// For events, it has the whole wait, even past the longest that the fit tells apart.
    pub(super) fn state_name(&self, fit: &Fit, entry: Entry) -> String {
        let state = usize::from(entry.state);
        match (&fit.shape, entry.waited) {
            (Shape::Events(it), Some(waited)) if (state + 1) % it.longest_wait == 0 => {
                let wait = (waited as usize).max(it.longest_wait);
                format!("{wait} after {}", fit.shape.outcome_name(state / it.longest_wait))
            }
            _ => fit.shape.state_name(state),
        }
    }

    /// Checks rules against these arms. One that was never played has waited `unserved` steps.
    pub(crate) fn under(
        &self,
        rules: &Rules,
        select: usize,
        unserved: u32,
    ) -> Result<(Budget, Vec<Standing>), Error> {
        let mut quota_of = vec![rules.quotas.len(); self.groups.names.len().max(1)];
        for (at, quota) in rules.quotas.iter().enumerate() {
            let (name, known) = (&quota.group, self.groups.list());
            let fault = match self.groups.find(name) {
                Some(group)
                    if std::mem::replace(&mut quota_of[group], at) == rules.quotas.len() =>
                {
                    continue;
                }
                Some(_) => format!("names the group `{name}` twice"),
                None if known.is_empty() => "needs a table of states with a column `group`".into(),
                None => format!("names the group `{name}`, and the groups are {known}"),
            };
            return Err(Error::invalid("quota", fault));
        }
        let standing = |entry: &Entry| Standing {
            quota: quota_of[entry.group as usize],
            waited: entry.waited.unwrap_or(unserved),
            served: entry.waited.is_some(),
        };
        let standings = self.entries.iter().map(standing).collect_vec();
        Ok((Budget::new(rules, select, &standings)?, standings))
    }

    /// The eligible arms as their posterior means have them, each starting in today's state.
    pub fn problem(&self, fit: &Fit, discount: f64) -> Result<Problem, Error> {
        check_discount(discount)?;
        let size = [self.entries.len(), fit.states(), fit.shape.outcomes()];
        at_most("simulating a fit", &size, 50_000_000, "arms × states × outcomes")?;
        let arms =
            self.entries.par_iter().map_with(Estimator::new(fit, discount), |estimator, it| {
                nonvol_interrupt::check();
                Arm::of_checked(estimator.arm(it.arm, None))
            });
        let member = |(class, entry): (usize, &Entry)| Member { class, start: entry.state.into() };
        Problem::new(arms.collect(), self.entries.iter().enumerate().map(member).collect())
    }

    /// The same arms, to be learned.
    pub fn given(&self, fit: &Fit, discount: f64) -> Result<Given, Error> {
        let size = [self.entries.len(), fit.states(), fit.states()];
        at_most("training on a fit", &size, 10_000_000, "arms × states²")?;
        let problem = self.problem(fit, discount)?;
        let features = |state: usize| match &fit.shape {
            Shape::Events(it) => {
                [state % it.longest_wait + 1, state / it.longest_wait].map(|it| it as f64).into()
            }
            Shape::States { .. } => vec![state as f64],
        };
        Ok(Given {
            classes: problem.classes().iter().map(ArmFile::from).collect(),
            members: problem.members().into(),
            state_features: (0..fit.states()).map(features).collect(),
            ..Given::default()
        })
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
