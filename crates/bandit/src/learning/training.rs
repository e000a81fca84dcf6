//! The options and results of training, and the functions that start it.

use super::{course::Course, recipe::RECIPES};
use crate::error::by_name;
use crate::network::cost::Work;
use crate::{Cost, Error, Model, Scenario, Score};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// How to train, and how to score what was learned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Training {
    /// One of the [`recipes`](crate::recipes). [`usual_recipe`](crate::usual_recipe) picks one.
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
    /// One of the [`write_policies`](crate::write_policies).
    pub write_policy: String,
    /// Whether to train a software model of the array, and program the cells only at the end.
    pub ex_situ: bool,
    /// Whether all arms share one network, which takes their features as well as their states.
    pub shared: bool,
    /// Each number of plays per step, M, at which to score.
    pub select: Vec<usize>,
    /// The length of a scored episode. `None` means the problem's [usual one](crate::Family::usual_steps).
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
            write_policy: "plain".into(),
            ex_situ: false,
            shared: false,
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
    pub fn planned_episodes(&self, scenario: impl Into<Scenario>) -> Result<usize, Error> {
        let usual = by_name("recipe", &self.recipe, RECIPES)?.1.episodes;
        Ok(self.episodes.unwrap_or_else(|| usual(&scenario.into())))
    }

    /// The networks that learn from episodes in each run: one for each arm, unless they share one.
    pub fn learners(&self, scenario: impl Into<Scenario>) -> Result<usize, Error> {
        Ok(Course::new(&scenario.into(), self)?.learners)
    }

    /// The episodes over all arms and seeds, which is what the progress of [`train_with`] sums to.
    pub fn total_episodes(&self, scenario: impl Into<Scenario>) -> Result<u64, Error> {
        Course::new(&scenario.into(), self)
            .map(|it| (it.learners * self.seeds * it.episodes) as u64)
    }

    /// Refuses what [`train`] would, without doing the work.
    pub fn check(&self, scenario: impl Into<Scenario>) -> Result<(), Error> {
        Course::new(&scenario.into(), self).map(drop)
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
    /// The episodes that each score is the mean of, where chance plays a part.
    pub scored_episodes: usize,
    /// A score for each M.
    pub scores: Vec<Score>,
    /// The arms that the networks were fitted to. Only a shared network leaves any out.
    pub fitted_arms: usize,
    /// The root mean square of learned less exact index, over all states of the indexable arms. If
    /// any arms were not fitted, only they count. It is NaN if no arm counts.
    pub index_rmse: f64,
    /// The learned indices, by arm and state.
    pub learned_indices: Vec<Vec<f64>>,
    /// The Whittle indices, by arm and state. An arm that is not indexable has none.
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
    let scenario = scenario.into();
    let mut course = Course::new(&scenario, training)?;
    course.progress = progress;
    course.runs()
}

/// Trains a model's arms afresh on the cells that it lies on, so that their wear carries on. Every
/// seed starts from those cells. The recipe and the device should be the model's own.
pub fn retrain(
    model: &Model,
    training: &Training,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Vec<Run>, Error> {
    let mut course = Course::new(model.problem(), training)?;
    (course.worn, course.progress) = (Some(model), progress);
    course.runs()
}
