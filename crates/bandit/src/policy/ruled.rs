//! Plays the arms with the highest priorities that some rules allow.

use super::{Forked, Policy};
use crate::planning::rules::{Budget, Standing};
use crate::{Error, Problem, Roster, Rules, Simulation};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

/// An index policy under [`Rules`].
#[derive(Clone)]
pub struct Ruled<'a> {
    problem: &'a Problem,
    table: &'a [Vec<f64>],
    /// The rules, and where the arms stand at the first step.
    start: std::sync::Arc<(Budget, Vec<Standing>)>,
    standings: Vec<Standing>,
    /// The seed of the lots, if a chance floor draws any.
    seed: Option<u64>,
    rng: Xoshiro256PlusPlus,
}

impl<'a> Ruled<'a> {
    /// `table` has a priority for each class and state. The `roster` that the problem was made of
    /// gives the arms' groups and waits. An arm that was never played starts to wait at step 0.
    pub fn new(
        problem: &'a Problem,
        table: &'a [Vec<f64>],
        (rules, roster): (&Rules, Option<&Roster>),
        simulation: &Simulation,
    ) -> Result<Self, Error> {
        let blank = Roster::blank(if roster.is_some() { 0 } else { problem.members().len() });
        let start = roster.unwrap_or(&blank).under(rules, simulation.select, 1)?.into();
        let (seed, rng) = (simulation.seed, Xoshiro256PlusPlus::seed_from_u64(simulation.seed));
        let seed = (rules.chance_floor > 0.0).then_some(seed);
        seed.map_or(Ok(()), |_| simulation.check_episodes(problem))?;
        Ok(Self { problem, table, start, standings: Vec::new(), seed, rng })
    }
}

impl Policy for Ruled<'_> {
    fn choose(&mut self, step: usize, states: &[usize], played: &mut Vec<usize>) {
        if step == 0 {
            self.standings.clone_from(&self.start.1);
        }
        let members = self.problem.members().iter().zip(states);
        let indices: Vec<_> = members.map(|(it, &state)| self.table[it.class][state]).collect();
        let (chosen, _) = self.start.0.choose(&indices, &self.standings, &mut self.rng);
        self.standings.iter_mut().for_each(|arm| arm.waited = arm.waited.saturating_add(1));
        for (arm, _) in chosen {
            (self.standings[arm].waited, self.standings[arm].served) = (1, true);
            played.push(arm);
        }
    }

    fn is_noisy(&self) -> bool {
        self.seed.is_some()
    }

    fn may_play_fewer(&self) -> bool {
        true
    }

    fn fork(&self, episode: usize) -> Forked<'_> {
        let seed = self.seed.unwrap_or(0).rotate_left(32) ^ episode as u64;
        Some(Box::new(Self { rng: Xoshiro256PlusPlus::seed_from_u64(seed), ..self.clone() }))
    }
}
