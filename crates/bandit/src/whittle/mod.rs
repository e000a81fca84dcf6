//! Exact Whittle indices in cubic time, after Gast, Gaujal and Khun, "Testing indexability and
//! computing Whittle and Gittins index in subcubic time" (2023).
//!
//! The subsidy for a rest starts so low that every state plays, and rises. Under a fixed policy
//! the gain of a play over a rest is a line in the subsidy, so the next state to give up playing
//! is the one whose line meets zero first. Each such change is a rank-one update of all the lines.

mod gains;
pub(crate) mod priority;
pub(crate) mod subsidy;

use crate::arm::MOST_STATES;
use crate::error::{Error, in_order, within};
use crate::{Arm, Matrices, Problem};
use gains::Gains;
use rayon::prelude::*;
use serde::Serialize;
use subsidy::Subsidised;

/// An arm's indices, or the proof that it has none.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Whittle {
    /// Whether a state in which rest is optimal stays so at every higher subsidy.
    pub indexable: bool,
    /// For each state, the least subsidy at which rest is optimal, if the arm is indexable.
    pub indices: Option<Vec<f64>>,
    /// What shows that the arm is not indexable, if it is not.
    pub witness: Option<Witness>,
}

/// A state that goes back to playing when rest is paid more. Policy iteration has confirmed both
/// subsidies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Witness {
    /// The state, from 0.
    pub state: usize,
    /// A subsidy at which rest is optimal there.
    pub rests_at: f64,
    /// A higher subsidy at which play is strictly better.
    pub plays_at: f64,
}

/// Tests an arm for indexability and finds its indices.
pub fn whittle_indices(arm: &Arm) -> Result<Whittle, Error> {
    let mut indices = vec![0.0; arm.states()];
    Ok(match Solver::new(arm.states()).solve(arm.matrices().view(), &mut indices)? {
        None => Whittle { indexable: true, indices: Some(indices), witness: None },
        Some(relapse) => {
            let witness = relapse.confirm(arm, indices[relapse.state])?;
            Whittle { indexable: false, indices: None, witness: Some(witness) }
        }
    })
}

/// Checks a stack of arms, and finds their indices on all cores. `indices` has a row for each arm,
/// which is NaN if the arm is not indexable.
pub fn whittle_batch(
    stack: Matrices<&[f64]>,
    states: usize,
    indices: &mut [f64],
) -> Result<(), Error> {
    within("the number of states", states, 1..=MOST_STATES)?;
    let arms = indices.len() / states;
    let fits = |parts: [&[f64]; 2], size| parts.iter().all(|part| part.len() == arms * size);
    if indices.len() != arms * states
        || !fits(stack.rewards, states)
        || !fits(stack.moves, states * states)
    {
        return Err(Error::invalid("the stack", format!("is not {arms} arms of {states} states")));
    }
    let share = Solver::share(states);
    let solve = |(part, indices): (usize, &mut [f64])| {
        let mut solver = Solver::new(states);
        for (at, indices) in (part * share..).zip(indices.chunks_mut(states)) {
            let arm = stack.nth(at, states);
            let solved = arm.check().and_then(|()| solver.solve(arm, indices));
            if solved.map_err(|error| if arms > 1 { error.of_arm(at) } else { error })?.is_some() {
                indices.fill(f64::NAN);
            }
        }
        Ok(())
    };
    in_order(indices.par_chunks_mut(share * states).enumerate().map(solve)).map(drop)
}

impl Problem {
    /// The indices of each class, or none if it is not indexable. They are found once.
    pub(crate) fn exact_indices(&self) -> Result<&[Vec<f64>], Error> {
        if let Some(table) = self.indices.0.get() {
            return Ok(table);
        }
        let solve = |arm: &Arm| {
            let mut indices = vec![0.0; arm.states()];
            let relapse = Solver::new(arm.states()).solve(arm.matrices().view(), &mut indices)?;
            Ok(if relapse.is_some() { Vec::new() } else { indices })
        };
        let table = in_order(self.classes().par_iter().map(solve))?;
        Ok(self.indices.0.get_or_init(|| table))
    }
}

/// Solves one arm after another, all of one size, in the same memory.
pub(crate) struct Solver {
    gains: Gains,
}

/// A resting state whose gain rises through zero at `root`, before the next state rests.
#[derive(Clone, Copy)]
pub(crate) struct Relapse {
    state: usize,
    root: f64,
    next_crossing: f64,
}

impl Solver {
    pub fn new(states: usize) -> Self {
        Self { gains: Gains::new(states) }
    }

    /// How many arms of this size make a piece of work for one thread.
    pub fn share(states: usize) -> usize {
        (4096 / (states * states)).max(1)
    }

    /// Fills in the indices of a checked arm, unless a relapse shows that it has none.
    pub fn solve(
        &mut self,
        arm: Matrices<&[f64]>,
        indices: &mut [f64],
    ) -> Result<Option<Relapse>, Error> {
        let (gains, negligible) = (&mut self.gains, 1e-9 * arm.reward_scale());
        gains.start(arm)?;
        let mut subsidy = gains.lines.iter().map(|line| line.at(0.0)).fold(f64::MAX, f64::min);
        while !gains.playing().is_empty() {
            nonvol_interrupt::check();
            let crossing = |line: &gains::Line| match line.at(subsidy) <= negligible {
                true => subsidy,
                false if line.slope > 0.0 => line.root(),
                false => f64::INFINITY,
            };
            // In a tie, a state whose rest would split the arm waits for the others.
            let turn = |&state: &usize| {
                let delay = if gains.would_split(state) { 1e3 * negligible } else { 0.0 };
                crossing(&gains.lines[state]) + delay
            };
            let (place, _) = least(gains.playing().iter().map(turn).enumerate());
            let state = gains.playing()[place];
            if gains.would_split(state) {
                return Err(Error::Split);
            }
            let next_crossing = crossing(&gains.lines[state]);
            let returning = gains.resting().iter().filter_map(|&state| {
                let line = gains.lines[state];
                let returns = line.slope < 0.0 && line.at(next_crossing) > negligible;
                returns.then(|| (state, line.root()))
            });
            if let (state, root @ ..f64::INFINITY) = least(returning) {
                return Ok(Some(Relapse { state, root, next_crossing }));
            }
            if !next_crossing.is_finite() {
                return Err(ill_conditioned(state));
            }
            (indices[state], subsidy) = (next_crossing, next_crossing);
            gains.rest(place);
        }
        Ok(None)
    }
}

/// The first item with the least number, which is infinite if there is none.
fn least(items: impl Iterator<Item = (usize, f64)>) -> (usize, f64) {
    items.fold((0, f64::INFINITY), |least, item| if item.1 < least.1 { item } else { least })
}

impl Relapse {
    /// The gain's line holds only until the policy next changes, so the search closes in on `root`.
    fn confirm(self, arm: &Arm, index: f64) -> Result<Witness, Error> {
        let Self { state, root, next_crossing } = self;
        let reach = (next_crossing - root).min(arm.reward_scale() + root.abs());
        let (rounding, rests_at) = (1e-11 * arm.reward_scale(), index.midpoint(root));
        let mut alone = Subsidised::new(arm);
        let rests = alone.gains_of_play(rests_at)?[state] <= 100.0 * rounding;
        for plays_at in (1..40).map(|halvings| root + reach * 0.5f64.powi(halvings)) {
            if rests && alone.gains_of_play(plays_at)?[state] > rounding {
                return Ok(Witness { state, rests_at, plays_at });
            }
        }
        Err(ill_conditioned(state))
    }
}

fn ill_conditioned(state: usize) -> Error {
    Error::Numerical(format!(
        "rounding hides whether state {state} has an index; a discount further from 1 may help"
    ))
}
