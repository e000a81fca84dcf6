//! A set of arms that compete for plays.

use crate::error::{Error, within};
use crate::{Arm, memo::Memo};
use rand::{Rng, distr::Distribution, distr::weighted::WeightedIndex};
use serde::{Deserialize, Serialize};

/// The most arms in a problem.
pub(crate) const MOST_ARMS: usize = 1_000_000;

/// One arm of a problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Member {
    /// Its place in the list of classes.
    pub class: usize,
    /// Its state at the first step, unless the problem draws it.
    pub start: usize,
}

/// Arms and their starting states. Equal arms share a class, so they are solved once.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    classes: Vec<Arm>,
    members: Vec<Member>,
    /// For each class, the odds of each first state. Empty if the members' own starts hold.
    drawn_starts: Vec<WeightedIndex<f64>>,
    /// The name of the built-in problem that it is, if it is one.
    pub(crate) family: Option<&'static str>,
    is_deterministic: bool,
    /// What [`Self::exact_indices`] has found.
    pub(crate) indices: Memo<Vec<Vec<f64>>>,
}

impl Problem {
    /// Checks that every member has a class and a state, and that all share one discount.
    pub fn new(classes: Vec<Arm>, members: Vec<Member>) -> Result<Self, Error> {
        within("arms", members.len(), 1..=MOST_ARMS)?;
        within("the number of classes", classes.len(), 1..=MOST_ARMS)?;
        if let Some(at) = classes.iter().position(|arm| arm.discount() != classes[0].discount()) {
            return Err(Error::invalid(format!("classes[{at}]"), "has a discount of its own"));
        }
        for (arm, &Member { class, start }) in members.iter().enumerate() {
            within(format_args!("members[{arm}].class"), class, 0..=classes.len() - 1)?;
            within(format_args!("members[{arm}].start"), start, 0..=classes[class].states() - 1)?;
        }
        let is_deterministic = classes.iter().all(Arm::is_deterministic);
        let (drawn_starts, indices) = Default::default();
        Ok(Self { classes, members, drawn_starts, family: None, is_deterministic, indices })
    }

    /// The same arms, with each one's first state drawn afresh for every episode. `odds` has a row
    /// for each class, with a weight for each of its states.
    pub fn with_drawn_starts(self, odds: Vec<Vec<f64>>) -> Result<Self, Error> {
        if !odds.iter().map(Vec::len).eq(self.classes.iter().map(Arm::states)) {
            return Err(Error::invalid("starts", "needs a weight for each state of each class"));
        }
        let drawn_starts = odds.into_iter().map(WeightedIndex::new).collect::<Result<_, _>>();
        let unusable = |cause| Error::invalid("starts", format!("cannot be drawn: {cause}"));
        Ok(Self { drawn_starts: drawn_starts.map_err(unusable)?, ..self })
    }

    /// The distinct arms.
    pub fn classes(&self) -> &[Arm] {
        &self.classes
    }

    /// The N arms.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The chain of one of the N arms.
    pub fn arm(&self, arm: usize) -> &Arm {
        &self.classes[self.members[arm].class]
    }

    /// The discount that all arms share.
    pub fn discount(&self) -> f64 {
        self.classes[0].discount()
    }

    /// The first state of every arm, if they are the same in every episode.
    pub fn fixed_starts(&self) -> Option<Vec<usize>> {
        let starts = self.members.iter().map(|member| member.start);
        self.drawn_starts.is_empty().then(|| starts.collect())
    }

    /// Whether the arms leave nothing to chance.
    pub(crate) fn is_certain(&self) -> bool {
        self.is_deterministic && self.drawn_starts.is_empty()
    }

    /// The first state of every arm in one episode.
    pub fn starts(&self, rng: &mut impl Rng) -> Vec<usize> {
        let draw = |member: &Member| self.drawn_starts[member.class].sample(rng);
        self.fixed_starts().unwrap_or_else(|| self.members.iter().map(draw).collect())
    }

    /// Each class, with how many of its arms start in each state on average.
    pub(crate) fn census(&self) -> Vec<(&Arm, Vec<f64>)> {
        let mut census: Vec<_> = self.classes.iter().map(|a| (a, vec![0.0; a.states()])).collect();
        for member in &self.members {
            census[member.class].1[member.start] += 1.0;
        }
        for ((_, counts), odds) in census.iter_mut().zip(&self.drawn_starts) {
            let arms: f64 = counts.iter().sum();
            *counts = odds.weights().map(|weight| arms * weight / odds.total_weight()).collect();
        }
        census
    }
}
