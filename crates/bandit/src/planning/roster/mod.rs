//! The arms that are on hand today, and where each stands.

mod reading;

use super::rules::{Budget, Standing};
use crate::arm::matrices::check_discount;
use crate::error::{Error, at_most, within};
use crate::fit::{Estimator, Labels, Names, Shape};
use crate::{Arm, ArmFile, Fit, Given, Member, Problem, Rules};
use itertools::Itertools;
use rayon::prelude::*;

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
