//! What the states of a fit are, and how estimated chances make an arm of them.

use super::rewards::Rewards;
use crate::error::{Error, within};
use crate::{Action, Matrices, arm::LARGEST_REWARD};
use itertools::iproduct;
use serde::{Deserialize, Serialize};

/// The most states in a fitted arm.
pub(super) const MOST_STATES: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub(crate) enum Shape {
    /// The log's own states. A situation is action × states + state, and its outcome is the next
    /// state.
    States {
        names: Vec<String>,
        rewards: Rewards,
    },
    Events(Waiting),
}

/// Arms whose state is the band of their last result, and the wait since. A play's outcome is the
/// next band. Its chances are estimated at knots, which are waits of 1, 2, 4 and so on, and follow
/// the logarithm of the wait between them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Waiting {
    pub(super) bands: Vec<Band>,
    pub longest_wait: usize,
    pub(super) lasting: bool,
}

/// Results that count as one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Band {
    pub least: f64,
    pub most: f64,
    pub mean: f64,
    /// How often it was the result.
    pub steps: u64,
}

impl Shape {
    pub fn states(&self) -> usize {
        match self {
            Self::States { names, .. } => names.len(),
            Self::Events(waiting) => waiting.bands.len().saturating_mul(waiting.longest_wait),
        }
    }

    pub(super) fn situations(&self) -> usize {
        match self {
            Self::States { names, .. } => 2 * names.len(),
            Self::Events(waiting) => waiting.situations(),
        }
    }

    pub fn outcomes(&self) -> usize {
        match self {
            Self::States { names, .. } => names.len(),
            Self::Events(waiting) => waiting.bands.len(),
        }
    }

    pub fn state_name(&self, state: usize) -> String {
        match self {
            Self::States { names, .. } => names[state].clone(),
            Self::Events(Waiting { longest_wait, .. }) => {
                format!(
                    "{} after {}",
                    state % longest_wait + 1,
                    self.outcome_name(state / longest_wait)
                )
            }
        }
    }

    pub fn outcome_name(&self, outcome: usize) -> String {
        match self {
            Self::States { names, .. } => names[outcome].clone(),
            Self::Events(waiting) => match waiting.bands[outcome] {
                Band { least, most, .. } if least == most => short(least).to_string(),
                Band { least, most, .. } => format!("{} to {}", short(least), short(most)),
            },
        }
    }

    /// The name of the state that a situation stands for, and its action.
    pub(super) fn situation(&self, situation: usize) -> (String, Action) {
        match self {
            Self::States { names, .. } => {
                (names[situation % names.len()].clone(), Action::BOTH[situation / names.len()])
            }
            Self::Events(it) if situation == it.first_play() => {
                ("never played".into(), Action::Play)
            }
            Self::Events(it) => {
                let wait = it.knot(situation % it.knots()) as u32;
                (self.state_name(it.state(situation / it.knots(), wait)), Action::Play)
            }
        }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        within("the number of states", self.states(), 1..=MOST_STATES)?;
        match self {
            Self::States { names, rewards } => rewards.check(2 * names.len()),
            Self::Events(waiting) => (waiting.bands.iter())
                .try_for_each(|band| within("mean", band.mean, -LARGEST_REWARD..=LARGEST_REWARD)),
        }
    }
}

/// A result without the noise in its last digits.
fn short(result: f64) -> f64 {
    format!("{result:.5e}").parse().unwrap_or(result)
}

impl Waiting {
    /// A wait of 1 is the step after a play.
    pub fn state(&self, band: usize, wait: u32) -> usize {
        band * self.longest_wait + (wait as usize).clamp(1, self.longest_wait) - 1
    }

    /// The band that an arm which was never played is taken to be in.
    pub fn commonest_band(&self) -> usize {
        (0..self.bands.len()).max_by_key(|&band| self.bands[band].steps).unwrap_or(0)
    }

    pub(super) fn band(&self, result: f64) -> usize {
        self.bands.partition_point(|band| band.most < result)
    }

    /// The situation of an arm's first play, which says something of the arm but is in no state.
    pub(super) fn first_play(&self) -> usize {
        self.bands.len() * self.knots()
    }

    pub(super) fn situations(&self) -> usize {
        self.first_play() + 1
    }

    pub(super) fn knots(&self) -> usize {
        self.longest_wait.next_power_of_two().ilog2() as usize + 1
    }

    fn knot(&self, knot: usize) -> usize {
        self.longest_wait.min(1 << knot)
    }

    /// The knot at or below a wait, and how far the wait is on its way to the next.
    fn between(&self, wait: u64) -> (usize, f64) {
        if wait >= self.longest_wait as u64 {
            return (self.knots() - 1, 0.0);
        }
        let knot = wait.ilog2() as usize;
        let [below, above] = [knot, knot + 1].map(|knot| self.knot(knot) as f64);
        (knot, (wait as f64 / below).ln() / (above / below).ln())
    }

    /// A play counts at the nearest knot.
    pub(super) fn situation(&self, band: usize, wait: u64) -> usize {
        let (knot, share) = self.between(wait);
        band * self.knots() + knot + usize::from(share > 0.5)
    }

    /// What a play pays on average, given the chances of the bands.
    pub(super) fn reward(&self, chances: impl Iterator<Item = f64>) -> f64 {
        chances.zip(&self.bands).map(|(chance, band)| chance * band.mean).sum()
    }

    /// Makes an arm of the chances of each outcome in each situation. Its other entries stay zero.
    pub(super) fn fill(&self, chances: &[f64], arm: &mut Matrices) {
        let (bands, states) = (self.bands.len(), self.bands.len() * self.longest_wait);
        for (band, wait) in iproduct!(0..bands, 1..=self.longest_wait as u32) {
            let (state, (knot, share)) = (self.state(band, wait), self.between(wait.into()));
            let at = |knot: usize| &chances[(band * self.knots() + knot) * bands..][..bands];
            let both = at(knot).iter().zip(at(knot + usize::from(share > 0.0)));
            let next = both.map(|(below, above)| below + share * (above - below));
            arm.moves[0][state * states + self.state(band, wait + 1)] = 1.0;
            for (band, chance) in next.clone().enumerate() {
                arm.moves[1][state * states + self.state(band, 1)] = chance;
            }
            let reward = self.reward(next);
            arm.rewards[0][state] = if self.lasting { reward } else { 0.0 };
            arm.rewards[1][state] = reward;
        }
    }
}
