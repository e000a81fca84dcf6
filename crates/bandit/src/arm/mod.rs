//! One arm: a Markov chain with a matrix and a reward for each of two actions.

pub(crate) mod matrices;

use crate::error::{Error, within};
use crate::memo::Memo;
use crate::{Matrices, json};
use matrices::reward_scale;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize, de::IgnoredAny};

/// The most states in one arm. Its indices take cubic time and a few dense matrices.
pub(crate) const MOST_STATES: usize = 5000;
/// The largest reward, which leaves room to square a sum of rewards.
pub(crate) const LARGEST_REWARD: f64 = 1e100;
/// Among more next states than this, the one that was drawn is found by bisection.
const SCANNED: usize = 16;

/// What is done with an arm at one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// It is left alone.
    Rest,
    /// It is one of the M chosen.
    Play,
}

impl Action {
    pub(crate) const BOTH: [Self; 2] = [Self::Rest, Self::Play];

    pub(crate) fn play_if(condition: bool) -> Self {
        if condition { Self::Play } else { Self::Rest }
    }
}

/// An arm as `ARM.json` gives it, not yet checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ArmFile {
    /// The weight of each step's reward against the one before. At 1, the average reward counts.
    pub discount: f64,
    /// The chance of each next state after a rest, with a row for each present state.
    #[serde(rename = "P0")]
    pub p0: Vec<Vec<f64>>,
    /// The same after a play.
    #[serde(rename = "P1")]
    pub p1: Vec<Vec<f64>>,
    /// The reward for a rest in each state.
    #[serde(rename = "R0")]
    pub r0: Vec<f64>,
    /// The reward for a play in each state.
    #[serde(rename = "R1")]
    pub r1: Vec<f64>,
    /// An answer stored beside the arm, which is never used.
    #[serde(default, skip_serializing)]
    pub indexable: IgnoredAny,
    /// Likewise.
    #[serde(default, skip_serializing)]
    pub indices: IgnoredAny,
}

/// A checked arm. States are numbered from 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    discount: f64,
    /// For each state and then each action, its reward and the start of its run in `moves`. One
    /// more entry ends the last run.
    choices: Box<[(f64, usize)]>,
    moves: Box<[(usize, f64)]>,
    /// For each move, its chance plus those before it in its run.
    running: Memo<Box<[f64]>>,
}

impl Arm {
    /// Checks an arm. Rows within 1e-6 of summing to 1 are scaled so that they do.
    pub fn new(file: ArmFile) -> Result<Self, Error> {
        let ArmFile { discount, p0, p1, r0, r1, .. } = file;
        let states = p0.len();
        within("the number of rows in P0", states, 1..=MOST_STATES)?;
        check_length("R0", r0.len(), states)?;
        check_length("R1", r1.len(), states)?;
        let moves = [flatten("P0", p0, states)?, flatten("P1", p1, states)?];
        let matrices = Matrices { discount, moves, rewards: [r0, r1] };
        matrices.view().check()?;
        Ok(Self::of_checked(matrices.view()))
    }

    pub(crate) fn of_checked(arm: Matrices<&[f64]>) -> Self {
        let (states, mut moves) = (arm.states(), Vec::new());
        let mut choices = Vec::with_capacity(2 * states + 1);
        for (state, action) in itertools::iproduct!(0..states, 0..2) {
            choices.push((arm.rewards[action][state], moves.len()));
            let row = &arm.moves[action][state * states..][..states];
            let sum: f64 = row.iter().sum();
            moves.extend(row.iter().map(|chance| chance / sum).enumerate().filter(|m| m.1 > 0.0));
        }
        choices.push((0.0, moves.len()));
        Self {
            discount: arm.discount,
            choices: choices.into(),
            moves: moves.into(),
            running: Memo::default(),
        }
    }

    /// Reads an arm from JSON text.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::new(json::parse(text)?)
    }

    /// The same arm under another discount.
    pub fn with_discount(self, discount: f64) -> Result<Self, Error> {
        matrices::check_discount(discount).map(|()| Self { discount, ..self })
    }

    /// The arm with its zeros written out.
    pub fn matrices(&self) -> Matrices {
        let (states, mut dense) = (self.states(), Matrices::zeros(self.discount, self.states()));
        for (state, action) in itertools::iproduct!(0..states, Action::BOTH) {
            dense.rewards[action as usize][state] = self.reward(state, action);
            for &(next, chance) in self.moves(state, action) {
                dense.moves[action as usize][state * states + next] = chance;
            }
        }
        dense
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.choices.len() / 2
    }

    /// The weight of each step's reward against the one before.
    pub fn discount(&self) -> f64 {
        self.discount
    }

    /// What an action pays in a state.
    #[inline]
    pub fn reward(&self, state: usize, action: Action) -> f64 {
        self.choices[2 * state + action as usize].0
    }

    /// The states that can come next, each with its chance.
    #[inline]
    pub fn moves(&self, state: usize, action: Action) -> &[(usize, f64)] {
        let choice = 2 * state + action as usize;
        &self.moves[self.choices[choice].1..self.choices[choice + 1].1]
    }

    /// The number of moves with a chance above zero, over all states and both actions.
    pub(crate) fn size(&self) -> usize {
        self.moves.len()
    }

    /// The mean of `values` over the next state.
    #[inline]
    pub(crate) fn expected(&self, state: usize, action: Action, values: &[f64]) -> f64 {
        self.moves(state, action).iter().map(|&(next, chance)| chance * values[next]).sum()
    }

    pub(crate) fn sample(&self, state: usize, action: Action, rng: &mut impl Rng) -> usize {
        let is_certain = self.moves(state, action).len() == 1;
        self.next(state, action, if is_certain { 0.0 } else { rng.random() })
    }

    /// The next state, given a draw from 0 to 1.
    #[inline(always)]
    pub(crate) fn next(&self, state: usize, action: Action, mut luck: f64) -> usize {
        let moves = self.moves(state, action);
        let (others, last) = (&moves[..moves.len() - 1], moves[moves.len() - 1].0);
        // Most arms have at most two next states, and a branch on luck would often be mispredicted.
        if others.len() < 2 {
            return std::hint::select_unpredictable(luck < moves[0].1, moves[0].0, last);
        }
        if others.len() > SCANNED {
            let running = &self.running()[self.choices[2 * state + action as usize].1..];
            return moves[running[..others.len()].partition_point(|&sum| sum <= luck)].0;
        }
        let drawn = others.iter().find(|(_, chance)| {
            luck -= chance;
            luck < 0.0
        });
        drawn.map_or(last, |&(next, _)| next)
    }

    fn running(&self) -> &[f64] {
        let sums = |pair: &[(f64, usize)]| {
            self.moves[pair[0].1..pair[1].1].iter().scan(0.0, |sum, (_, chance)| {
                *sum += chance;
                Some(*sum)
            })
        };
        self.running.0.get_or_init(|| self.choices.windows(2).flat_map(sums).collect())
    }

    pub(crate) fn is_deterministic(&self) -> bool {
        self.size() == 2 * self.states()
    }

    /// The largest magnitude of a reward, or 1 if nothing pays.
    pub(crate) fn reward_scale(&self) -> f64 {
        Self::shared_scale(std::slice::from_ref(self))
    }

    /// The same over several arms.
    pub(crate) fn shared_scale(arms: &[Self]) -> f64 {
        reward_scale(arms.iter().flat_map(|arm| arm.choices.iter().map(|(reward, _)| reward)))
    }
}

impl From<&Arm> for ArmFile {
    fn from(arm: &Arm) -> Self {
        let Matrices { discount, moves, rewards: [r0, r1] } = arm.matrices();
        let [p0, p1] = moves.map(|moves| moves.chunks(arm.states()).map(Vec::from).collect());
        Self { discount, p0, p1, r0, r1, ..Self::default() }
    }
}

fn check_length(place: impl std::fmt::Display, found: usize, states: usize) -> Result<(), Error> {
    if found == states {
        return Ok(());
    }
    Err(Error::invalid(place, format!("has {found} entries, and `P0` has {states} rows")))
}

fn flatten(key: &str, matrix: Vec<Vec<f64>>, states: usize) -> Result<Vec<f64>, Error> {
    check_length(key, matrix.len(), states)?;
    for (state, row) in matrix.iter().enumerate() {
        check_length(format_args!("{key}[{state}]"), row.len(), states)?;
    }
    Ok(matrix.concat())
}
