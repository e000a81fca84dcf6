//! Runs a policy on a problem and adds up its discounted reward.

pub(crate) mod arrivals;
pub(crate) mod outcome;

use crate::error::{Error, at_most, within};
use crate::{Action, Outcome, Policy, Problem};
use itertools::{Itertools, izip};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// The most plays that a raster keeps.
const RASTER_PLAYS: usize = 100_000;
/// The episodes that are handed to the threads at once.
const FORKS: usize = 256;

/// How a policy is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Simulation {
    /// The arms played at each step, M.
    pub select: usize,
    /// The length of an episode.
    pub steps: usize,
    /// The episodes to average, where the reward is left to chance.
    pub episodes: usize,
    /// The seed of every random choice.
    pub seed: u64,
}

impl Simulation {
    /// Sixteen episodes with seed 0.
    pub fn new(select: usize, steps: usize) -> Self {
        Self { select, steps, episodes: 16, seed: 0 }
    }

    /// Refuses settings that no policy could run on this problem.
    pub fn check(&self, problem: &Problem) -> Result<(), Error> {
        let (select, arms) = (self.select, problem.members().len());
        if !(1..=arms).contains(&select) {
            let fault = format!("is {select}, and must be from 1 to the number of arms, {arms}");
            return Err(Error::invalid("select", fault));
        }
        within("steps", self.steps, 1..=1_000_000)?;
        within("episodes", self.episodes, 1..=1_000_000)?;
        at_most("an episode", &[arms, self.steps], 1_000_000_000, "arms × steps")?;
        if problem.is_certain() { Ok(()) } else { self.check_episodes(problem) }
    }

    /// Refuses more episodes than can be sampled.
    pub(crate) fn check_episodes(&self, problem: &Problem) -> Result<(), Error> {
        let size = [problem.members().len(), self.steps, self.episodes];
        at_most("a simulation", &size, 10_000_000_000, "arms × steps × episodes")
    }
}

/// Runs one of the [`Problem::policies`].
pub fn simulate(
    problem: &Problem,
    policy: &str,
    simulation: &Simulation,
) -> Result<Outcome, Error> {
    simulate_with(problem, &mut *problem.policy(policy, simulation)?, simulation)
}

/// Runs any policy.
pub fn simulate_with(
    problem: &Problem,
    policy: &mut dyn Policy,
    simulation: &Simulation,
) -> Result<Outcome, Error> {
    simulation.check(problem)?;
    let exact = policy.exact_tdr().is_some() || (!policy.is_noisy() && problem.is_certain());
    let episodes = if exact { 1 } else { simulation.episodes };
    Simulation { episodes, ..*simulation }.check_episodes(problem)?;

    let mut streams = Xoshiro256PlusPlus::seed_from_u64(!simulation.seed);
    let mut played = Vec::with_capacity(episodes);
    for batch in &(0..episodes).chunks(FORKS) {
        let batch =
            batch.map(|number| Episode { problem, simulation, number, rng: streams.fork() });
        let batch = batch.collect_vec();
        let forks: Option<Vec<_>> = batch.iter().map(|it| policy.fork(it.number)).collect();
        let outcomes = forks.map(|forks| {
            Vec::from_par_iter(
                batch.par_iter().zip(forks).map(|(it, mut fork)| it.play(&mut *fork)),
            )
        });
        played.extend(outcomes.unwrap_or_else(|| batch.iter().map(|it| it.play(policy)).collect()));
    }
    let (totals, mut rasters): (Vec<_>, Vec<_>) = played.into_iter().collect::<Result<_, _>>()?;
    let outcome = match exact {
        true => Outcome::exact(policy.exact_tdr().unwrap_or(totals[0])),
        false => Outcome::sampled(totals),
    };
    Ok(outcome.with_raster(rasters.swap_remove(0)))
}

struct Episode<'a> {
    problem: &'a Problem,
    simulation: &'a Simulation,
    number: usize,
    /// Every arm takes one draw at every step, so all policies have the same luck.
    rng: Xoshiro256PlusPlus,
}

impl Episode<'_> {
    /// Returns the total discounted reward, and for the first episode the raster.
    fn play(&self, policy: &mut dyn Policy) -> Result<(f64, Vec<Vec<usize>>), Error> {
        let (problem, select, mut rng) = (self.problem, self.simulation.select, self.rng.clone());
        let (mut states, mut total, mut weight) = (problem.starts(&mut rng), 0.0, 1.0);
        let (mut actions, mut raster, mut played) =
            (vec![Action::Rest; states.len()], vec![], vec![]);
        let plays = if policy.may_play_fewer() { 0..=select } else { select..=select };
        // A policy that knows its reward is played only for the raster.
        let needed = if policy.exact_tdr().is_some() { RASTER_PLAYS / select } else { usize::MAX };
        for step in 0..self.simulation.steps.min(needed) {
            nonvol_interrupt::check();
            played.clear();
            policy.choose(step, &states, &mut played);
            mark(&played, plays.clone(), step, &mut actions)?;
            for (member, state, &action) in izip!(problem.members(), &mut states, &actions) {
                let arm = &problem.classes()[member.class];
                total += weight * arm.reward(*state, action);
                *state = arm.next(*state, action, rng.random());
            }
            weight *= problem.discount();
            if self.number == 0 && step < RASTER_PLAYS / select {
                played.sort_unstable();
                raster.push(played.clone());
            }
        }
        Ok((total, raster))
    }
}

/// Turns a choice into actions, and holds the policy to its number of `plays`.
pub(crate) fn mark(
    played: &[usize],
    plays: RangeInclusive<usize>,
    step: usize,
    actions: &mut [Action],
) -> Result<(), Error> {
    actions.fill(Action::Rest);
    let mut is_new = |&arm: &usize| {
        actions.get_mut(arm).is_some_and(|old| std::mem::replace(old, Action::Play) == Action::Rest)
    };
    if plays.contains(&played.len()) && played.iter().all(&mut is_new) {
        return Ok(());
    }
    let fault = format!("did not play {} different arms at step {step}", plays.end());
    Err(Error::invalid("policy", fault))
}
