//! Trains a network for every arm and seed, and scores the result against the exact indices.

use crate::error::{Error, at_most, by_name, within};
use crate::recipe::{RECIPES, Recipe, Setup};
use crate::{Cost, Model, Problem, Scenario, Simulation, Whittle, simulate};
use crate::{cost::Work, environment::Environment, model::Learned, network::Chip};
use itertools::Itertools;
use nonvol_device::{Analog, Device, Processor};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// How to train, and how to score what was learned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Training {
    /// One of the [`recipes`](crate::recipes).
    pub recipe: String,
    /// The episodes for each arm. `None` leaves it to the recipe.
    pub episodes: Option<usize>,
    /// The first run's seed.
    pub seed: u64,
    /// The number of runs, whose seeds count up from the first.
    pub seeds: usize,
    /// The name or path of an analog device.
    pub device: String,
    /// The noise of each column in each cycle, in steps of a 5-bit input.
    pub noise: f32,
    /// The precision of the row drives. `None` leaves it to the device.
    pub input_bits: Option<u32>,
    /// Whether to train a software model of the array, and program the cells only at the end.
    pub ex_situ: bool,
    /// Each number of plays per step, M, at which to score.
    pub select: Vec<usize>,
    /// The length of a scored episode. `None` means [`Scenario::usual_steps`].
    pub steps: Option<usize>,
    /// How many times to score along the way, at even intervals, besides at the start.
    /// With 0 only the result is scored.
    pub checkpoints: usize,
}

impl Default for Training {
    fn default() -> Self {
        Self {
            recipe: "tuned".into(),
            episodes: None,
            seed: 0,
            seeds: 1,
            device: "rram".into(),
            noise: Self::USUAL_NOISE as f32,
            input_bits: None,
            ex_situ: false,
            select: vec![1],
            steps: None,
            checkpoints: 0,
        }
    }
}

impl Training {
    /// The noise of the paper's own simulation.
    pub const USUAL_NOISE: f64 = 0.35;

    /// The episodes for each arm, whether set here or left to the recipe.
    pub fn planned_episodes(&self) -> Result<usize, Error> {
        Ok(self.episodes.unwrap_or(by_name("recipe", &self.recipe, RECIPES)?.1.episodes))
    }

    /// The episodes over all arms and seeds, which is what the progress of [`train_with`] sums to.
    pub fn total_episodes(&self, scenario: impl Into<Scenario>) -> Result<u64, Error> {
        let factors = [scenario.into().arms(), self.seeds, self.planned_episodes()?];
        Ok(factors.into_iter().fold(1, |total, factor| total.saturating_mul(factor as u64)))
    }

    /// Refuses what [`train`] would, without doing the work.
    pub fn check(&self, scenario: impl Into<Scenario>) -> Result<(), Error> {
        Plan::new(scenario.into(), self, &|_| ()).map(drop)
    }
}

/// The result of one seed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Run {
    /// The recipe's name.
    pub recipe: &'static str,
    /// The run's seed.
    pub seed: u64,
    /// The episodes that each arm trained for.
    pub episodes: usize,
    /// A score for each M.
    pub scores: Vec<Score>,
    /// The root mean square of learned less exact index, over all arms and states.
    pub index_rmse: f64,
    /// The learned indices, by arm and state.
    pub learned_indices: Vec<Vec<f64>>,
    /// The Whittle indices, by arm and state.
    pub exact_indices: Vec<Vec<f64>>,
    /// What training took, with its digital part priced on the `cpu`. Scoring is not counted.
    #[serde(flatten)]
    pub cost: Cost,
    /// The trained networks.
    #[serde(skip)]
    pub model: Model,
    #[serde(skip)]
    pub(crate) work: Vec<Work>,
}

impl Run {
    /// The run with the middle reward at the first M.
    pub fn typical(runs: &[Self]) -> Option<&Self> {
        let by_reward = |a: &&Self, b: &&Self| a.scores[0].tdr.total_cmp(&b.scores[0].tdr);
        runs.iter().sorted_by(by_reward).nth(runs.len() / 2)
    }
}

/// How the learned indices do at one M.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Score {
    /// The arms played at each step.
    pub select: usize,
    /// The mean total discounted reward of 16 episodes.
    pub tdr: f64,
    /// The same for the exact Whittle policy.
    pub whittle_tdr: f64,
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

/// Trains in parallel over seeds and arms. A seed's result does not depend on the number of
/// threads, the other seeds or the checkpoints.
pub fn train(scenario: impl Into<Scenario>, training: &Training) -> Result<Vec<Run>, Error> {
    train_with(scenario, training, &|_| ())
}

/// The same, telling `progress` the number of episodes in each batch that any arm finishes.
pub fn train_with(
    scenario: impl Into<Scenario>,
    training: &Training,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Vec<Run>, Error> {
    let plan = Plan::new(scenario.into(), training, progress)?;
    in_order(training.seeds, |run| plan.run(training.seed.wrapping_add(run as u64)))
}

/// Runs jobs in parallel, and reports the earliest job's error rather than the quickest's.
fn in_order<T: Send>(
    jobs: usize,
    job: impl Fn(usize) -> Result<T, Error> + Sync + Send,
) -> Result<Vec<T>, Error> {
    (0..jobs).into_par_iter().map(job).collect::<Vec<_>>().into_iter().collect()
}

/// Checked options, and all that the seeds share.
struct Plan<'a> {
    scenario: Scenario,
    problem: Problem,
    name: &'static str,
    recipe: &'static Recipe,
    chip: Chip,
    processor: Processor,
    ex_situ: bool,
    episodes: usize,
    /// The episode counts at which to score, ending with `episodes`.
    stops: Vec<usize>,
    /// Each way to score, with what the Whittle policy earns there.
    trials: Vec<(Simulation, f64)>,
    exact_indices: Vec<Vec<f64>>,
    progress: &'a (dyn Fn(u64) + Sync),
}

impl<'a> Plan<'a> {
    fn new(
        scenario: Scenario,
        training: &Training,
        progress: &'a (dyn Fn(u64) + Sync),
    ) -> Result<Self, Error> {
        let (name, recipe) = by_name("recipe", &training.recipe, RECIPES)?;
        let (arms, episodes) = (scenario.arms(), training.planned_episodes()?);
        if !matches!(scenario, Scenario::Recovering(crate::Recovering { clicks: false, .. })) {
            let fault = format!("is {name}, which learns only recovering arms with exact rewards");
            return Err(Error::invalid("recipe", fault));
        }
        let steps = training.steps.unwrap_or(scenario.usual_steps());
        let Training { seeds, checkpoints, noise, ex_situ, .. } = *training;
        within("episodes", episodes, 0..=1_000_000)?;
        within("seeds", seeds, 1..=10_000)?;
        within("checkpoints", checkpoints, 0..=1000)?;
        within("noise", noise, 0.0..=1000.0)?;
        within("the number of values in select", training.select.len(), 1..=1000)?;
        at_most("training", &[arms, seeds], 20_000, "arms × seeds")?;
        at_most("training", &[arms, checkpoints], 20_000, "arms × checkpoints")?;
        at_most("training", &[arms, seeds, episodes], 100_000_000, "arms × seeds × episodes")?;
        at_most("scoring", &[arms, steps], 5_000_000, "arms × steps")?;
        let mut device = Analog::load(&training.device)?;
        device.input_bits = training.input_bits.or(device.input_bits);
        // The units are never negative, so every bit goes to their size.
        device.signed_inputs = false;
        device.input_bits.map_or(Ok(()), |bits| within("input_bits", bits, 1..=16))?;

        let problem = scenario.problem()?;
        let trial = |&select| {
            let simulation = Simulation::new(select, steps);
            Ok((simulation, simulate(&problem, "whittle", &simulation)?.tdr))
        };
        let trials = training.select.iter().map(trial).collect::<Result<_, Error>>()?;
        let exact =
            in_order(problem.classes().len(), |c| Whittle::required(c, &problem.classes()[c]))?;
        // Stops fall between batches, so that looking does not change what is learned.
        let stop =
            |k: usize| (episodes * k / checkpoints).next_multiple_of(recipe.batch).min(episodes);
        let mut stops: Vec<_> = (0..checkpoints).map(stop).chain([episodes]).collect();
        stops.dedup();
        Ok(Self {
            exact_indices: problem.members().iter().map(|arm| exact[arm.class].clone()).collect(),
            chip: Chip { device, noise },
            processor: Processor::load("cpu")?,
            scenario,
            problem,
            name,
            recipe,
            ex_situ,
            episodes,
            stops,
            trials,
            progress,
        })
    }

    fn run(&self, seed: u64) -> Result<Run, Error> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let scoring_seed = rng.random();
        let seeds: Vec<[u64; 3]> = rng.random_iter().take(self.scenario.arms()).collect();
        let trained = in_order(seeds.len(), |arm| self.train_arm(arm, seed, seeds[arm]))?;
        let (mut histories, work): (Vec<_>, Vec<_>) = trained.into_iter().unzip();

        // Each call takes the latest networks that are left.
        let mut pop_model = || {
            let arms = histories.iter_mut().filter_map(Vec::pop).collect();
            Model::new(self.name, &self.scenario, &self.chip, arms)
        };
        let model = pop_model();
        let mut earlier: Vec<_> = self.stops[1..].iter().map(|_| pop_model()).collect();
        earlier.reverse();
        let score = |trial: usize| {
            let (simulation, whittle_tdr) = self.trials[trial];
            let simulation = Simulation { seed: scoring_seed, ..simulation };
            let mut score = Score {
                select: simulation.select,
                tdr: 0.0,
                whittle_tdr,
                raster: vec![],
                curve: vec![],
            };
            for (model, &episode) in earlier.iter().chain([&model]).zip(&self.stops) {
                let outcome = model.simulate_on(&self.problem, &simulation)?;
                score.curve.push(Checkpoint { episode, tdr: outcome.tdr });
                (score.tdr, score.raster) = (outcome.tdr, outcome.raster);
            }
            Ok(score)
        };
        let scores = in_order(self.trials.len(), score)?;

        let learned_indices = model.indices(scoring_seed)?;
        let pairs = learned_indices.iter().flatten().zip(self.exact_indices.iter().flatten());
        // `hypot` sums squares without overflow or underflow at any scale of reward.
        let norm =
            pairs.clone().fold(0.0, |norm: f64, (learned, exact)| norm.hypot(learned - exact));
        Ok(Run {
            recipe: self.name,
            seed,
            episodes: self.episodes,
            scores,
            index_rmse: norm / (pairs.count() as f64).sqrt(),
            learned_indices,
            exact_indices: self.exact_indices.clone(),
            cost: Cost::new(&work, &self.chip.device, &self.processor),
            model,
            work,
        })
    }

    /// One arm's network at each stop, and the work of its whole training.
    fn train_arm(
        &self,
        arm: usize,
        seed: u64,
        [array_seed, learner_seed, environment_seed]: [u64; 3],
    ) -> Result<(Vec<Learned>, Work), Error> {
        let setup =
            Setup { chip: self.chip.clone(), ex_situ: self.ex_situ, array_seed, learner_seed };
        let mut learner = (self.recipe.start)(&setup)?;
        let mut environment = Environment::new(self.problem.arm(arm), environment_seed);
        let (mut history, mut work, mut episode) = (Vec::new(), Work::default(), 0);
        for &stop in &self.stops {
            while episode < stop {
                let batch = self.recipe.batch.min(stop - episode);
                episode += batch;
                let learned = learner.learn(&mut environment, batch);
                learned.map_err(|cause| Error::Diverged { arm, seed, episode, cause: cause.0 })?;
                (self.progress)(batch as u64);
            }
            let learned;
            (learned, work) = learner.deploy()?;
            history.push(learned);
        }
        Ok((history, Work { env_steps: environment.steps(), ..work }))
    }
}
