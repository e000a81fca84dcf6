//! A user's own arms, held whole so that a model trained on them needs no other file.

use super::Family;
use crate::error::{Error, within};
use crate::{Arm, ArmFile, Member, Problem};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The most features of a state, or of an arm.
const MOST_FEATURES: usize = 16;
/// The runs of states over which an arm without features is summed up.
const PARTS: usize = 4;

/// Arms from files or from a fit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Given {
    /// The distinct arms.
    pub classes: Vec<ArmFile>,
    /// The N arms.
    pub members: Vec<Member>,
    /// A row of numbers for each state, which all classes share. Without them, a state's only
    /// feature is its number.
    pub state_features: Vec<Vec<f64>>,
    /// A row of numbers for each class. Without them, an arm's features are its mean reward and its
    /// mean next state after each action, in each quarter of its states.
    pub arm_features: Vec<Vec<f64>>,
    /// Whether a learner sees each reward as a draw of 0 or 1 with that mean.
    pub clicks: bool,
}

impl Given {
    fn rewards(&self) -> impl Iterator<Item = f64> {
        self.classes.iter().flat_map(|class| class.r0.iter().chain(&class.r1)).copied()
    }
}

impl Family for Given {
    fn name(&self) -> &'static str {
        "given"
    }

    fn arms(&self) -> usize {
        self.members.len()
    }

    fn set_arms(&mut self, _: usize) {}

    fn set_discount(&mut self, discount: f64) {
        self.classes.iter_mut().for_each(|class| class.discount = discount);
    }

    fn most_states(&self) -> usize {
        self.classes.iter().map(|class| class.r0.len()).max().unwrap_or(0)
    }

    fn clicks(&self) -> bool {
        self.clicks
    }

    fn best_click_chance(&self) -> Option<f64> {
        self.clicks().then(|| self.rewards().fold(0.0, f64::max))
    }

    fn problem(&self) -> Result<Problem, Error> {
        let classes = self.classes.iter().cloned().map(Arm::new).collect::<Result<_, _>>()?;
        let problem = Problem::new(classes, self.members.clone())?;
        check_features("state_features", &self.state_features, self.most_states())?;
        check_features("arm_features", &self.arm_features, self.classes.len())?;
        match self.rewards().find(|reward| self.clicks && !(0.0..=1.0).contains(reward)) {
            Some(reward) => Err(super::not_a_chance(reward)),
            None => Ok(problem),
        }
    }

    fn state_features(&self, class: usize) -> Vec<Vec<f64>> {
        let row = |state: usize| self.state_features.get(state).cloned();
        let states = 0..self.classes[class].r0.len();
        states.map(|state| row(state).unwrap_or_else(|| vec![state as f64])).collect()
    }

    fn arm_features(&self, class: usize) -> Vec<f64> {
        if let Some(features) = self.arm_features.get(class) {
            return features.clone();
        }
        let ArmFile { p0, p1, r0, r1, .. } = &self.classes[class];
        let mean_next = |row: &Vec<f64>| (0..).zip(row).map(|(next, p)| f64::from(next) * p).sum();
        let [next0, next1] = [p0, p1].map(|rows| rows.iter().map(mean_next).collect());
        let means = [r0, r1, &next0, &next1].map(|values| {
            let mean = |part: &[f64]| part.iter().sum::<f64>() / part.len() as f64;
            let parts = values.chunks(values.len().div_ceil(PARTS)).map(mean);
            parts.pad_using(PARTS, |_| 0.0).collect_vec()
        });
        means.concat()
    }
}

/// Refuses features unless there are none, or as many rows as `needed` and all of one length.
fn check_features(key: &str, rows: &[Vec<f64>], needed: usize) -> Result<(), Error> {
    let Some(first) = rows.first() else { return Ok(()) };
    if rows.len() != needed {
        return Err(Error::invalid(key, format!("has {} rows, and needs {needed}", rows.len())));
    }
    within(format_args!("the length of {key}[0]"), first.len(), 1..=MOST_FEATURES)?;
    for (at, row) in rows.iter().enumerate() {
        within(format_args!("the length of {key}[{at}]"), row.len(), first.len()..=first.len())?;
        row.iter().try_for_each(|&x| within(format_args!("{key}[{at}]"), x, -1e100..=1e100))?;
    }
    Ok(())
}
