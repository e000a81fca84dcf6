//! An arm as dense matrices, which is how it is checked and solved.

use crate::arm::{LARGEST_REWARD, MOST_STATES};
use crate::error::{Error, within};

/// How far from 1 a row may sum, for chances that were rounded when they were printed.
const ROW_SLACK: f64 = 1e-6;

/// An arm, or several of one size that follow each other. A rest comes first, and then a play.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matrices<T = Vec<f64>> {
    /// The weight of each step's reward against the one before. At 1, the average reward counts.
    pub discount: f64,
    /// P0 and P1, row after row: the chance of each next state, with a row for each present state.
    pub moves: [T; 2],
    /// R0 and R1: the reward in each state.
    pub rewards: [T; 2],
}

impl Matrices {
    pub(crate) fn zeros(discount: f64, states: usize) -> Self {
        let [moves, rewards] =
            [states * states, states].map(|len| [(); 2].map(|()| vec![0.0; len]));
        Self { discount, moves, rewards }
    }

    /// The same matrices, borrowed.
    pub fn view(&self) -> Matrices<&[f64]> {
        let [moves, rewards] = [&self.moves, &self.rewards].map(|[rest, play]| [&**rest, &**play]);
        Matrices { discount: self.discount, moves, rewards }
    }
}

impl Matrices<&[f64]> {
    /// One arm of a stack.
    pub(crate) fn nth(self, arm: usize, states: usize) -> Self {
        let moves = self.moves.map(|all| &all[arm * states * states..][..states * states]);
        Self { moves, rewards: self.rewards.map(|all| &all[arm * states..][..states]), ..self }
    }

    pub(crate) fn states(self) -> usize {
        self.rewards[0].len()
    }

    pub(crate) fn reward_scale(self) -> f64 {
        reward_scale(self.rewards.into_iter().flatten())
    }

    /// Checks the values of one arm, whose shape is right.
    pub(crate) fn check(self) -> Result<(), Error> {
        check_discount(self.discount)?;
        within("the number of rows in P0", self.states(), 1..=MOST_STATES)?;
        for (action, (moves, rewards)) in self.moves.into_iter().zip(self.rewards).enumerate() {
            for (state, (row, &reward)) in moves.chunks(self.states()).zip(rewards).enumerate() {
                let rewards = -LARGEST_REWARD..=LARGEST_REWARD;
                within(format_args!("R{action}[{state}]"), reward, rewards)?;
                check_chances(format_args!("P{action}[{state}]"), row)?;
            }
        }
        Ok(())
    }
}

pub(crate) fn check_discount(discount: f64) -> Result<(), Error> {
    if discount > 0.0 && discount <= 1.0 {
        return Ok(());
    }
    Err(Error::invalid("discount", format!("is {discount}, and must be above 0 and at most 1")))
}

/// Refuses chances that do not add up to 1.
pub(crate) fn check_chances(place: std::fmt::Arguments, row: &[f64]) -> Result<(), Error> {
    if let Some(at) = row.iter().position(|chance| !(0.0..=1.0 + ROW_SLACK).contains(chance)) {
        let fault = format!("is {}, and a chance is from 0 to 1", row[at]);
        return Err(Error::invalid(format!("{place}[{at}]"), fault));
    }
    let sum: f64 = row.iter().sum();
    if (sum - 1.0).abs() > ROW_SLACK {
        // The user's decimals add up to 0.9 where their floats give 0.8999999999999999.
        let sum = (sum * 1e12).round() / 1e12;
        return Err(Error::invalid(place, format!("sums to {sum}, not 1")));
    }
    Ok(())
}

/// The largest magnitude of a reward, or 1 if nothing pays.
pub(crate) fn reward_scale<'a>(rewards: impl Iterator<Item = &'a f64>) -> f64 {
    let largest = rewards.fold(0.0, |most, reward| reward.abs().max(most));
    if largest > 0.0 { largest } else { 1.0 }
}
