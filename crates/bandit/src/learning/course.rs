//! Carries out a training: a network for every arm, or one for all, at each seed.

use super::recipe::{Diverged, RECIPES, Recipe, SHAREABLE, Setup};
use super::scoring::{self, Yardsticks};
use super::{environment::Environment, shared::Group};
use crate::error::{Error, at_most, by_name, in_order, within};
use crate::network::{chip::Chip, cost::Work, reader::Learned, write_policy::WritePolicy};
use crate::{Cost, Model, Problem, Run, Scenario, Simulation, Training};
use nonvol_device::{Analog, Device, Processor};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

/// Checked options, and all that the seeds share.
pub(crate) struct Course<'a> {
    scenario: &'a Scenario,
    training: &'a Training,
    problem: Problem,
    name: &'static str,
    recipe: &'static Recipe,
    chip: Chip,
    /// The arms, if they share a network.
    group: Option<Group<'a>>,
    /// The networks that learn from episodes in each run.
    pub learners: usize,
    pub episodes: usize,
    /// The episode counts at which to score, ending with `episodes`.
    stops: Vec<usize>,
    simulations: Vec<Simulation>,
    /// The model whose cells are used again, if any.
    pub worn: Option<&'a Model>,
    pub progress: &'a (dyn Fn(u64) + Sync),
}

/// What one seed's training gave.
struct Trained {
    /// The networks at each stop.
    history: Vec<Vec<Learned>>,
    work: Vec<Work>,
}

impl<'a> Course<'a> {
    pub fn new(scenario: &'a Scenario, training: &'a Training) -> Result<Self, Error> {
        let (name, recipe) = by_name("recipe", &training.recipe, RECIPES)?;
        let Training { seeds, checkpoints, noise, shared, .. } = *training;
        let episodes = training.planned_episodes(scenario)?;
        let steps = training.steps.unwrap_or(scenario.usual_steps());
        within("episodes", episodes, 0..=1_000_000)?;
        within("seeds", seeds, 1..=10_000)?;
        within("checkpoints", checkpoints, 0..=1000)?;
        within("noise", noise, 0.0..=1000.0)?;
        let check_size = |learners| {
            let limit = |factors: &[usize], most, unit| {
                at_most(
                    "training",
                    factors,
                    most,
                    &format!("{unit}; a shared network takes more arms"),
                )
            };
            limit(&[learners, seeds], 20_000, "arms × seeds")?;
            limit(&[learners, checkpoints], 20_000, "arms × checkpoints")?;
            let steps = [learners, seeds, episodes, scenario.training_steps()];
            limit(&steps, 2_000_000_000, "arms × seeds × steps of training")
        };
        check_size(if shared { 1 } else { scenario.arms() })?;
        scoring::check_size(scenario, training, steps)?;
        let mut device = Analog::load(&training.device)?;
        device.input_bits = training.input_bits.or(device.input_bits);
        // The units are never negative, so every bit goes to their size.
        device.signed_inputs = false;
        device.input_bits.map_or(Ok(()), |bits| within("input_bits", bits, 1..=16))?;

        let problem = scenario.problem()?;
        if let Some(need) = (recipe.needs)(scenario) {
            return Err(Error::invalid(
                "recipe",
                format!("is {name}, which needs {need}; use general"),
            ));
        }
        if shared && *name != SHAREABLE {
            return Err(Error::invalid(
                "shared",
                format!("needs the recipe {SHAREABLE}, not {name}"),
            ));
        }
        let group = shared.then(|| Group::new(scenario, &problem));
        let learners = group.as_ref().map_or(scenario.arms(), |group| group.teachers);
        check_size(learners)?;
        // Stops fall between batches, so that looking does not change what is learned.
        let stop =
            |k: usize| (episodes * k / checkpoints).next_multiple_of(recipe.batch).min(episodes);
        let mut stops: Vec<_> = (0..checkpoints).map(stop).chain([episodes]).collect();
        stops.dedup();
        Ok(Self {
            simulations: scoring::simulations((scenario, &problem), &training.select, steps)?,
            chip: Chip { device, noise, write_policy: WritePolicy::named(&training.write_policy)? },
            worn: None,
            progress: &|_| (),
            scenario,
            training,
            problem,
            name,
            recipe,
            group,
            learners,
            episodes,
            stops,
        })
    }

    pub fn runs(&self) -> Result<Vec<Run>, Error> {
        let yardsticks = Yardsticks::new(&self.problem, &self.simulations)?;
        let Training { seed, seeds, .. } = *self.training;
        let run = |run: usize| self.run(seed.wrapping_add(run as u64), &yardsticks);
        in_order((0..seeds).into_par_iter().map(run))
    }

    fn run(&self, seed: u64, yardsticks: &Yardsticks) -> Result<Run, Error> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let scoring_seed = rng.random();
        let (Trained { history, work }, fitted) = match &self.group {
            Some(group) => self.train_group(group, seed, &mut rng)?,
            None => {
                let trained = self.train_arms((self.scenario, &self.problem), seed, &mut rng)?;
                (trained, vec![true; self.problem.classes().len()])
            }
        };
        let mut model = Model::new(self.name, self.scenario, &self.chip, self.group.is_some());
        let mut scores = yardsticks.blank_scores();
        for (networks, &episode) in history.into_iter().zip(&self.stops) {
            model.arms = networks;
            yardsticks.score((&model, episode), scoring_seed, &mut scores)?;
        }
        let is_fitted = |arm: usize| fitted[self.problem.members()[arm].class];
        let fitted_arms = (0..self.scenario.arms()).filter(|&arm| is_fitted(arm)).count();
        let counts = |arm| fitted_arms == self.scenario.arms() || !is_fitted(arm);
        let learned_indices = model.indices_on(&self.problem, scoring_seed)?;
        Ok(Run {
            recipe: self.name,
            seed,
            episodes: self.episodes,
            scored_episodes: self.simulations[0].episodes,
            scores,
            fitted_arms,
            index_rmse: yardsticks.index_rmse(&learned_indices, counts),
            learned_indices,
            exact_indices: yardsticks.indices.clone(),
            cost: Cost::new(&work, &self.chip.device, &Processor::load("cpu")?),
            model,
            work,
        })
    }

    /// What the learner of one of the model's networks starts from, or with `None` a teacher.
    fn setup(&self, network: Option<usize>, array_seed: u64, learner_seed: u64) -> Setup {
        let worn = self.worn.zip(network).and_then(|(model, network)| model.cells_of(network));
        let (chip, ex_situ) = (self.chip.clone(), self.training.ex_situ);
        Setup {
            chip,
            ex_situ,
            worn: worn.cloned(),
            episodes: self.episodes,
            array_seed,
            learner_seed,
        }
    }

    /// A shared network at each stop, and for each class whether it was fitted to it.
    fn train_group(
        &self,
        group: &Group,
        seed: u64,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Result<(Trained, Vec<bool>), Error> {
        let teachers = group.draw_teachers(rng);
        let mut trained = self.train_arms((&teachers, &teachers.problem()?), seed, rng)?;
        let (setup, mut teaching) = (self.setup(Some(0), rng.random(), rng.random()), Vec::new());
        for (networks, &episode) in trained.history.iter_mut().zip(&self.stops) {
            let diverged = |Diverged(cause)| Error::Diverged { arm: 0, seed, episode, cause };
            let shared;
            (shared, teaching) = group.teach((&teachers, networks), &setup, diverged)?;
            *networks = vec![shared];
        }
        trained.work.extend(teaching);
        Ok((trained, group.fitted(&teachers)))
    }

    fn train_arms(
        &self,
        (scenario, problem): (&Scenario, &Problem),
        seed: u64,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Result<Trained, Error> {
        let seeds: Vec<[u64; 3]> = rng.random_iter().take(scenario.arms()).collect();
        let arms = in_order((0..seeds.len()).into_par_iter().map(|arm| {
            let ([array_seed, learner_seed, luck], class) =
                (seeds[arm], problem.members()[arm].class);
            let setup = self.setup(self.group.is_none().then_some(arm), array_seed, learner_seed);
            let environment = Environment::new(scenario, class, problem.arm(arm), luck);
            let diverged = |episode, Diverged(cause)| Error::Diverged { arm, seed, episode, cause };
            self.train_arm(&setup, environment, diverged)
        }))?;
        let mut trained = Trained { history: vec![Vec::new(); self.stops.len()], work: Vec::new() };
        for (history, work) in arms {
            trained.history.iter_mut().zip(history).for_each(|(all, network)| all.push(network));
            trained.work.push(work);
        }
        Ok(trained)
    }

    /// One arm's network at each stop, and the work of its whole training.
    fn train_arm(
        &self,
        setup: &Setup,
        mut environment: Environment,
        diverged: impl Fn(usize, Diverged) -> Error,
    ) -> Result<(Vec<Learned>, Work), Error> {
        let mut learner = (self.recipe.start)(setup, &environment)?;
        let (mut history, mut work, mut episode) = (Vec::new(), Work::default(), 0);
        for &stop in &self.stops {
            while episode < stop {
                let batch = self.recipe.batch.min(stop - episode);
                episode += batch;
                learner.learn(&mut environment, batch).map_err(|cause| diverged(episode, cause))?;
                (self.progress)(batch as u64);
            }
            let learned;
            (learned, work) = learner.deploy()?;
            history.push(learned);
        }
        Ok((history, Work { env_steps: environment.steps(), ..work }))
    }
}
