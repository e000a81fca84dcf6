//! Scores learned indices against the exact ones, and against play without any.

use crate::error::{Error, at_most, within};
use crate::{Arm, Model, Problem, Scenario, Simulation, Training, simulate};
use rayon::prelude::*;
use serde::Serialize;

/// The most arms × steps in a scored episode, and the most arms × states.
const LARGEST: usize = 5_000_000;
/// The arms × steps × episodes below which chance would blur a score, and the most to play.
const MOVES: [usize; 2] = [200_000, 20_000_000];

/// How the learned indices do at one M. Every policy here meets the same random events.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Score {
    /// The arms played at each step.
    pub select: usize,
    /// The mean total discounted reward.
    pub tdr: f64,
    /// The same for the exact Whittle policy.
    pub whittle_tdr: f64,
    /// The same for playing the arms in turn.
    pub round_robin_tdr: f64,
    /// The exact mean for random play.
    pub random_tdr: f64,
    /// The gain over random play, as a share of the Whittle policy's. `None` if that has no gain.
    pub gain_share: Option<f64>,
    /// The arms played at each step of one episode.
    pub raster: Vec<Vec<usize>>,
    /// The reward as training went on. The last point is `tdr`.
    pub curve: Vec<Checkpoint>,
}

/// A point on a learning curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Checkpoint {
    /// The episodes trained so far.
    pub episode: usize,
    /// What the networks earned then.
    pub tdr: f64,
}

/// Checks the size of a scenario before its arms are built.
pub(crate) fn check_size(
    scenario: &Scenario,
    training: &Training,
    steps: usize,
) -> Result<(), Error> {
    let (arms, states, seeds) = (scenario.arms(), scenario.most_states(), training.seeds);
    at_most("scoring", &[arms, steps], LARGEST, "arms × steps")?;
    at_most("scoring", &[arms, states], LARGEST, "arms × states")?;
    at_most("scoring", &[arms, states, seeds], 10 * LARGEST, "arms × states × seeds")?;
    let scored = [arms, steps, seeds, training.select.len()];
    at_most("scoring", &scored, 20 * LARGEST, "arms × steps × seeds × values of M")
}

/// The checked simulation for each M.
pub(crate) fn simulations(
    (scenario, problem): (&Scenario, &Problem),
    select: &[usize],
    steps: usize,
) -> Result<Vec<Simulation>, Error> {
    within("the number of values in select", select.len(), 1..=1000)?;
    let [fewest, most] = MOVES.map(|moves| moves.div_ceil(scenario.arms() * steps.max(1)));
    let is_certain = problem.classes().iter().all(Arm::is_deterministic);
    let episodes = scenario.usual_episodes().max(if is_certain { 0 } else { fewest }).min(most);
    let checked = |&select| {
        let simulation = Simulation { episodes, ..Simulation::new(select, steps) };
        simulation.check(problem).map(|()| simulation)
    };
    select.iter().map(checked).collect()
}

/// What learned indices are held against.
pub(crate) struct Yardsticks<'a> {
    problem: &'a Problem,
    /// Each simulation, with the rewards of `whittle`, `round-robin` and `random`.
    trials: Vec<(Simulation, [f64; 3])>,
    /// By arm and state. An arm that is not indexable has none.
    pub indices: Vec<Vec<f64>>,
}

impl<'a> Yardsticks<'a> {
    pub fn new(problem: &'a Problem, simulations: &[Simulation]) -> Result<Self, Error> {
        let trial = |simulation: &Simulation| {
            let tdr = |policy| simulate(problem, policy, simulation).map(|outcome| outcome.tdr);
            Ok((*simulation, [tdr("whittle")?, tdr("round-robin")?, tdr("random")?]))
        };
        let trials = simulations.iter().map(trial).collect::<Result<_, Error>>()?;
        let exact = problem.exact_indices()?;
        let indices = problem.members().iter().map(|arm| exact[arm.class].clone()).collect();
        Ok(Self { problem, trials, indices })
    }

    /// Scores with nothing played yet.
    pub fn blank_scores(&self) -> Vec<Score> {
        let blank = |(simulation, rewards): &(Simulation, [f64; 3])| {
            let (select, [whittle_tdr, round_robin_tdr, random_tdr]) =
                (simulation.select, *rewards);
            Score { select, whittle_tdr, round_robin_tdr, random_tdr, ..Score::default() }
        };
        self.trials.iter().map(blank).collect()
    }

    /// Brings the scores up to the model that `episode` episodes gave. `seed` is that of its noise.
    pub fn score(
        &self,
        (model, episode): (&Model, usize),
        seed: u64,
        scores: &mut [Score],
    ) -> Result<(), Error> {
        scores.par_iter_mut().zip(&self.trials).try_for_each(|(score, (simulation, _))| {
            let outcome = model.simulate_on(self.problem, simulation, seed)?;
            let gain = score.whittle_tdr - score.random_tdr;
            let has_choice = score.select < self.problem.members().len();
            let gains = has_choice && gain > 1e-9 * score.random_tdr.abs();
            score.gain_share = gains.then(|| (outcome.tdr - score.random_tdr) / gain);
            score.curve.push(Checkpoint { episode, tdr: outcome.tdr });
            (score.tdr, score.raster) = (outcome.tdr, outcome.raster);
            Ok(())
        })
    }

    /// The root mean square of learned less exact index, over the states of the arms that count.
    pub fn index_rmse(&self, learned: &[Vec<f64>], counts: impl Fn(usize) -> bool) -> f64 {
        let arms = learned.iter().zip(&self.indices).enumerate().filter(|(arm, _)| counts(*arm));
        let errors = arms.flat_map(|(_, (learned, exact))| learned.iter().zip(exact));
        // `hypot` sums squares without overflow or underflow at any scale of reward.
        let (norm, count) =
            errors.fold((0.0, 0.0), |(norm, count): (f64, f64), (learned, exact)| {
                (norm.hypot(learned - exact), count + 1.0)
            });
        norm / count.sqrt()
    }
}
