//! Plays arms drawn evenly, without regard to their states.

use super::{Built, Policy};
use crate::{Action, Problem, Simulation, error::at_most};
use rand::{SeedableRng, seq::index};
use rand_xoshiro::Xoshiro256PlusPlus;

struct Random {
    select: usize,
    rng: Xoshiro256PlusPlus,
    tdr: f64,
}

/// Seen alone, each arm is played with chance M/N at every step. So the mean reward follows
/// exactly from how the arms of each class spread over its states.
pub(super) fn build<'a>(problem: &'a Problem, simulation: &Simulation) -> Built<'a> {
    let states = problem.classes().iter().map(|arm| arm.states()).sum();
    at_most("`random`", &[states, simulation.steps], 1_000_000_000, "states × steps")?;
    let played = simulation.select as f64 / problem.members().len() as f64;
    let mut tdr = 0.0;
    for (arm, mut spread) in problem.census() {
        let mut next_spread = vec![0.0; arm.states()];
        for _ in 0..simulation.steps {
            for (state, arms) in spread.iter().enumerate() {
                for (action, share) in [(Action::Rest, 1.0 - played), (Action::Play, played)] {
                    tdr += arms * share * arm.reward(state, action);
                    for &(next, chance) in arm.moves(state, action) {
                        next_spread[next] += arms * share * chance * arm.discount();
                    }
                }
            }
            std::mem::swap(&mut spread, &mut next_spread);
            next_spread.fill(0.0);
        }
    }
    let rng = Xoshiro256PlusPlus::seed_from_u64(simulation.seed);
    Ok(Box::new(Random { select: simulation.select, rng, tdr }))
}

impl Policy for Random {
    fn choose(&mut self, _: usize, states: &[usize], played: &mut Vec<usize>) {
        played.extend(index::sample(&mut self.rng, states.len(), self.select));
    }

    fn is_noisy(&self) -> bool {
        true
    }

    fn exact_tdr(&self) -> Option<f64> {
        Some(self.tdr)
    }
}
