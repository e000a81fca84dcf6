//! An upper bound on every policy: the best reward if M arms need be played only on average.
//!
//! Each step has a subsidy for a rest, under which every arm is solved alone by backward induction.
//! Any subsidies give a true bound, and the least such bound is that of the linear program. So an
//! inexact search for them could only make it loose.

mod descent;
mod program;

use crate::error::{Error, at_most};
use crate::whittle::{priority::spread, subsidy::worth};
use crate::{Action, Arm, Problem, Simulation};
use rayon::prelude::*;

/// Up to this many moves × steps, the linear program is solved exactly.
const EXACT: usize = 50_000;
/// Past this many, the subsidies are found on a sample of the classes.
const SAMPLED: usize = 3_000_000;

/// Each class, with the number of its arms that start in each state.
type Census<'a> = [(&'a Arm, Vec<f64>)];

/// The most total discounted reward that any policy can earn on average.
pub fn lp_bound(problem: &Problem, simulation: &Simulation) -> Result<f64, Error> {
    Simulation { episodes: 1, ..*simulation }.check(problem)?;
    let (steps, sizes) = (simulation.steps, problem.classes().iter().map(Arm::size));
    let (size, largest) = (sizes.clone().sum::<usize>(), sizes.max().unwrap_or(0));
    at_most("the LP bound", &[steps], 10_000, "steps")?;
    at_most("the LP bound", &[largest, steps], 50_000_000, "moves × steps in one arm")?;
    at_most("the LP bound", &[size, steps], 10_000_000_000, "moves × steps, over all classes")?;

    let census = problem.census();
    let resting = 1.0 - simulation.select as f64 / problem.members().len() as f64;
    let subsidies = if size * steps <= EXACT {
        program::subsidies(problem, simulation)?
    } else {
        let sample = spread(census.len(), (size * steps).div_ceil(SAMPLED));
        descent::subsidies(&Vec::from_iter(sample.map(|at| census[at].clone())), resting, steps)
    };
    Ok(Relaxation { census: &census, resting, softness: 0.0 }.bound(&subsidies, &mut []))
}

/// Arms that choose alone.
struct Relaxation<'a> {
    census: &'a Census<'a>,
    /// The share of the arms that should rest at each step.
    resting: f64,
    /// An arm whose gain from a play is within this of zero mixes the two actions. That rounds the
    /// corners of the bound, and keeps it convex.
    softness: f64,
}

impl Relaxation<'_> {
    /// What the arms earn under the subsidies, less what is paid for the rests that should be.
    /// `slopes`, unless it is empty, gets the derivative by each subsidy.
    fn bound(&self, subsidies: &[f64], slopes: &mut [f64]) -> f64 {
        let parts = self.census.par_chunks(self.census.len().div_ceil(64)).map(|classes| {
            let (mut plays, mut slopes) = (Vec::new(), vec![0.0; slopes.len()]);
            let each = |(arm, starts): &(&Arm, Vec<f64>)| {
                nonvol_interrupt::check();
                let values = self.backwards(arm, subsidies, &mut plays);
                self.forwards(arm, starts, &plays, &mut slopes);
                starts.iter().zip(values).map(|(arms, value)| arms * value).sum::<f64>()
            };
            (classes.iter().map(each).sum::<f64>(), slopes)
        });
        let (parts, mut bound) = (Vec::from_par_iter(parts), 0.0);
        slopes.fill(0.0);
        for (value, more) in parts {
            bound += value;
            slopes.iter_mut().zip(more).for_each(|(slope, more)| *slope += more);
        }
        bound
    }

    /// An arm's value in each first state. `plays` gets its chance of a play by step and state.
    fn backwards(&self, arm: &Arm, subsidies: &[f64], plays: &mut Vec<f64>) -> Vec<f64> {
        let (mut later, mut values) = (vec![0.0; arm.states()], vec![0.0; arm.states()]);
        plays.resize(arm.states() * subsidies.len(), 0.0);
        let slope = 0.5 / self.softness.max(1e-200);
        for (&subsidy, plays) in subsidies.iter().zip(plays.chunks_mut(arm.states())).rev() {
            for (state, (value, play)) in values.iter_mut().zip(plays).enumerate() {
                let rest = worth(arm, state, Action::Rest, subsidy, &later);
                let gain = worth(arm, state, Action::Play, subsidy, &later) - rest;
                *play = (0.5 + gain * slope).clamp(0.0, 1.0);
                *value =
                    rest + *play * (gain + self.softness * (1.0 - *play)) - self.resting * subsidy;
            }
            std::mem::swap(&mut later, &mut values);
        }
        later
    }

    /// Adds to each slope the discounted number of rests beyond those that should be.
    fn forwards(&self, arm: &Arm, starts: &[f64], plays: &[f64], slopes: &mut [f64]) {
        let (mut spread, mut next) = (starts.to_vec(), vec![0.0; arm.states()]);
        for (slope, plays) in slopes.iter_mut().zip(plays.chunks(arm.states())) {
            for (state, (arms, &play)) in spread.iter_mut().zip(plays).enumerate() {
                let arms = std::mem::take(arms);
                *slope += arms * (1.0 - play - self.resting);
                for (action, share) in [(Action::Rest, 1.0 - play), (Action::Play, play)] {
                    let moving = arms * share * arm.discount();
                    if moving > 1e-100 {
                        arm.moves(state, action).iter().for_each(|&(to, p)| next[to] += moving * p);
                    }
                }
            }
            std::mem::swap(&mut spread, &mut next);
        }
    }
}
