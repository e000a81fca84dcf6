//! One arm alone, paid a subsidy for each rest. This is the problem that defines the index.

use crate::{Action, Arm, Error};
use faer::{Col, Mat, linalg::solvers::Solve};

/// Policy iteration ends in a few rounds; only rounding could make it circle.
const MOST_ROUNDS: usize = 200;
/// At a discount of 1, a pivot below this shows chains that never meet.
pub(crate) const SINGULAR: f64 = 1e-10;

/// The reward of an action now plus the discounted `values` of where it leads.
#[inline]
pub(crate) fn worth(arm: &Arm, state: usize, action: Action, subsidy: f64, values: &[f64]) -> f64 {
    pay(arm, state, action, subsidy) + arm.discount() * arm.expected(state, action, values)
}

fn pay(arm: &Arm, state: usize, action: Action, subsidy: f64) -> f64 {
    arm.reward(state, action) + if action == Action::Rest { subsidy } else { 0.0 }
}

/// An arm with its best policy at the latest subsidy, which is a good start for the next.
pub(crate) struct Subsidised<'a> {
    arm: &'a Arm,
    policy: Vec<Action>,
    /// The policy's values from its rewards, and from a subsidy of 1. The first entry of each is
    /// the level that all values share, times 1 − β. The others are differences from state 0,
    /// which stay small as β nears 1.
    values: Option<[Col<f64>; 2]>,
}

impl<'a> Subsidised<'a> {
    pub fn new(arm: &'a Arm) -> Self {
        Self { arm, policy: vec![Action::Play; arm.states()], values: None }
    }

    /// How much better a play is than a rest in each state, found by policy iteration.
    pub fn gains_of_play(&mut self, subsidy: f64) -> Result<Vec<f64>, Error> {
        let (arm, rounding, mut gains) = (self.arm, 1e-12 * self.arm.reward_scale(), Vec::new());
        for _ in 0..MOST_ROUNDS {
            nonvol_interrupt::check();
            let [earned, rests] = self.values()?;
            let both = earned.iter().zip(rests.iter());
            let mut values: Vec<f64> =
                both.map(|(earned, rests)| earned + subsidy * rests).collect();
            values[0] = 0.0;
            let worth = |state, action| worth(arm, state, action, subsidy, &values);
            let gain = |state| worth(state, Action::Play) - worth(state, Action::Rest);
            gains = (0..arm.states()).map(gain).collect();
            for (action, gain) in self.policy.iter_mut().zip(&gains) {
                if gain.abs() > rounding && *action != Action::play_if(*gain > 0.0) {
                    (*action, self.values) = (Action::play_if(*gain > 0.0), None);
                }
            }
            if self.values.is_some() {
                break;
            }
        }
        Ok(gains)
    }

    /// The discounted share of steps at which the best policy rests, summed over `starts`, which
    /// has a number of arms for each state.
    pub fn rests(&mut self, subsidy: f64, starts: &[f64]) -> Result<f64, Error> {
        self.gains_of_play(subsidy)?;
        let (impatience, [_, rests]) = (1.0 - self.arm.discount(), self.values()?);
        let apart: f64 = starts.iter().zip(rests.iter()).skip(1).map(|(arms, x)| arms * x).sum();
        Ok(starts.iter().sum::<f64>() * rests[0] + impatience * apart)
    }

    fn values(&mut self) -> Result<&[Col<f64>; 2], Error> {
        let values = self.values.take().map_or_else(|| self.evaluate(), Ok)?;
        Ok(self.values.insert(values))
    }

    fn evaluate(&self) -> Result<[Col<f64>; 2], Error> {
        let Self { arm, policy, .. } = self;
        let mut matrix = Mat::<f64>::identity(arm.states(), arm.states());
        for (state, &action) in policy.iter().enumerate() {
            for &(next, chance) in arm.moves(state, action) {
                matrix[(state, next)] -= arm.discount() * chance;
            }
        }
        matrix.col_mut(0).fill(1.0);
        let factors = matrix.partial_piv_lu();
        let mut pivots = factors.U().diagonal().column_vector().iter();
        if arm.discount() == 1.0 && !pivots.all(|pivot| pivot.abs() >= SINGULAR) {
            return Err(Error::Split);
        }
        let earned = Col::from_fn(arm.states(), |state| arm.reward(state, policy[state]));
        let rests = Col::from_fn(arm.states(), |state| f64::from(policy[state] == Action::Rest));
        Ok([factors.solve(earned), factors.solve(rests)])
    }
}
