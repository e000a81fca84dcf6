//! Runs a policy on a problem and adds up its discounted reward.

use crate::error::{Error, at_most, by_name, within};
use crate::{Action, Arm, Policy, Problem, policy::POLICIES};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

/// The most plays that a raster keeps.
const RASTER_PLAYS: usize = 100_000;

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
        at_most("an episode", &[arms, self.steps], 1_000_000_000, "arms × steps")
    }
}

/// What a policy earned.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outcome {
    /// The mean total discounted reward.
    pub tdr: f64,
    /// The standard error of that mean: 0 if it is exact, and `None` after one sampled episode.
    pub standard_error: Option<f64>,
    /// The arms played at each step of the first episode, in order, up to 100,000 plays.
    pub raster: Vec<Vec<usize>>,
}

/// Runs one of the [`policies`](crate::policies).
pub fn simulate(
    problem: &Problem,
    policy: &str,
    simulation: &Simulation,
) -> Result<Outcome, Error> {
    let (_, build) = by_name("policy", policy, POLICIES)?;
    simulation.check(problem)?;
    simulate_with(problem, &mut *build(problem, simulation)?, simulation)
}

/// Runs any policy.
pub fn simulate_with(
    problem: &Problem,
    policy: &mut dyn Policy,
    simulation: &Simulation,
) -> Result<Outcome, Error> {
    simulation.check(problem)?;
    let certain = !policy.is_noisy()
        && problem.fixed_starts().is_some()
        && problem.classes().iter().all(Arm::is_deterministic);
    let exact = certain || policy.exact_tdr().is_some();
    let episodes = if exact { 1 } else { simulation.episodes };
    let size = [problem.members().len(), simulation.steps, episodes];
    at_most("a simulation", &size, 1_000_000_000, "arms × steps × episodes")?;

    let mut rng = Xoshiro256PlusPlus::seed_from_u64(!simulation.seed);
    // A stream of their own gives every policy the same starts.
    let mut starts = Xoshiro256PlusPlus::seed_from_u64(simulation.seed.rotate_left(32) ^ 0x5eed);
    let (mut totals, mut raster, mut played) = (vec![0.0; episodes], Vec::new(), Vec::new());
    let mut actions = vec![Action::Rest; problem.members().len()];
    for (episode, total) in totals.iter_mut().enumerate() {
        let (mut states, mut weight) = (problem.starts(&mut starts), 1.0);
        for step in 0..simulation.steps {
            played.clear();
            policy.choose(step, &states, &mut played);
            mark(&played, simulation.select, step, &mut actions)?;
            for (arm, (state, &action)) in states.iter_mut().zip(&actions).enumerate() {
                *total += weight * problem.arm(arm).reward(*state, action);
                *state = problem.arm(arm).sample(*state, action, &mut rng);
            }
            weight *= problem.discount();
            if episode == 0 && step < RASTER_PLAYS / simulation.select {
                played.sort_unstable();
                raster.push(played.clone());
            }
        }
    }
    let count = episodes as f64;
    let mean = totals.iter().sum::<f64>() / count;
    let squares: f64 = totals.iter().map(|total| (total - mean).powi(2)).sum();
    let sampled_error = (episodes > 1).then(|| (squares / (count * (count - 1.0))).sqrt());
    let standard_error = if exact { Some(0.0) } else { sampled_error };
    Ok(Outcome { tdr: policy.exact_tdr().unwrap_or(mean), standard_error, raster })
}

/// Turns a choice into actions, and holds the policy to its budget.
fn mark(played: &[usize], select: usize, step: usize, actions: &mut [Action]) -> Result<(), Error> {
    actions.fill(Action::Rest);
    let mut is_new = |&arm: &usize| {
        actions.get_mut(arm).is_some_and(|old| std::mem::replace(old, Action::Play) == Action::Rest)
    };
    if played.len() == select && played.iter().all(&mut is_new) {
        return Ok(());
    }
    Err(Error::invalid("policy", format!("did not play {select} different arms at step {step}")))
}
