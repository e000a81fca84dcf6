//! Which networks are trained, and for how long.

use super::Learned;
use crate::{Error, bandit::cohort::Cohort, reproduce::Options};
use nonvol_bandit::{Convention, Error as Fault, Recovering, Training, train_with, uses_crossbar};
use rayon::prelude::*;

/// Each N with its values of M, and whether the paper names it. The others fill in the curve of
/// reward against N, and are run under `standard` alone.
const SIZES: [(usize, &[usize], bool); 5] = [
    (4, &[1, 2], true),
    (10, &[1, 2, 4], true),
    (20, &[5], false),
    (40, &[10], false),
    (100, &[25], true),
];
/// The paper trains more than four contents ex situ, and for this many episodes.
const LONG_TRAINING: usize = 1000;

const NOISES: [f64; 7] = [0.0, 0.1, Training::USUAL_NOISE, 1.0, 3.5, 10.0, 35.0];
const INPUT_BITS: [u32; 6] = [1, 2, 3, 4, 5, 8];

/// The recipes that every scenario compares, in the order of their colours.
pub(super) const RECIPES: [&str; 3] = ["paper", "tuned", "backprop"];

/// One recipe on one problem.
pub(super) struct Job {
    recipe: &'static str,
    pub recovering: Recovering,
    pub training: Training,
}

/// A job that is done.
pub(super) struct Trained<'a> {
    pub job: &'a Job,
    episodes: usize,
    /// The runs that did not diverge.
    pub cohort: Cohort,
}

/// All the jobs. Those in an inner list differ only in their recipe.
pub(super) struct Plan {
    pub scenarios: Vec<Vec<Job>>,
    pub noise: Vec<(f64, Vec<Job>)>,
    pub input_bits: Vec<(f64, Vec<Job>)>,
    /// How the platforms are trained.
    pub comparison: Training,
}

impl Plan {
    pub fn new(options: &Options) -> Self {
        let &Options { seeds, seed, episodes, .. } = options;
        let base = Training { seeds, seed, episodes, checkpoints: 1, ..Training::default() };
        let mut scenarios = Vec::new();
        for convention in Convention::ALL {
            let is_standard = convention == Convention::Standard;
            for (arms, select, _) in SIZES.into_iter().filter(|size| size.2 || is_standard) {
                let recovering = Recovering { arms, convention, ..Recovering::default() };
                let training = Training { select: select.into(), ..base.clone() };
                scenarios.push(Job::scenario(&recovering, &training));
            }
        }
        let swept = Training { seeds: seeds.div_ceil(2), ..base.clone() };
        let sweep = |training: Training| {
            let analog = RECIPES.into_iter().filter(|recipe| uses_crossbar(recipe));
            analog.map(|recipe| Job::new(recipe, &Recovering::default(), &training)).collect()
        };
        let noise = |noise| (noise, sweep(Training { noise: noise as f32, ..swept.clone() }));
        let bits = |n: u32| (n.into(), sweep(Training { input_bits: Some(n), ..swept.clone() }));
        Self {
            scenarios,
            noise: NOISES.map(noise).into(),
            input_bits: INPUT_BITS.map(bits).into(),
            comparison: Training { checkpoints: 0, ..base },
        }
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        let sweeps = self.noise.iter().chain(&self.input_bits).map(|(_, jobs)| jobs);
        self.scenarios.iter().chain(sweeps).flatten()
    }
}

impl Job {
    fn new(recipe: &'static str, recovering: &Recovering, training: &Training) -> Self {
        let training = Training { recipe: recipe.into(), ..training.clone() };
        Self { recipe, recovering: recovering.clone(), training }
    }

    fn scenario(recovering: &Recovering, training: &Training) -> Vec<Self> {
        let mut jobs = Vec::from(RECIPES.map(|recipe| Self::new(recipe, recovering, training)));
        if *recovering == Recovering::default() {
            jobs.push(Self::new("literal", recovering, training));
            jobs.iter_mut().for_each(|job| job.training.checkpoints = 25);
        }
        for Self { recipe, training, .. } in jobs.iter_mut().filter(|_| recovering.arms > 4) {
            // A sum over many arms varies little from seed to seed.
            training.seeds =
                (2 * training.seeds).div_ceil(recovering.arms).max(training.seeds.min(2));
            if *recipe != "tuned" {
                training.episodes = training.episodes.or(Some(LONG_TRAINING));
                training.ex_situ = uses_crossbar(recipe);
            }
        }
        jobs
    }

    pub fn train_all<'a>(
        jobs: &'a [Self],
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Vec<Trained<'a>>, Error> {
        jobs.par_iter().map(|job| job.train(progress)).collect()
    }

    /// Trains each seed alone, so that one that diverges does not take the others with it.
    fn train(&self, progress: &(dyn Fn(u64) + Sync)) -> Result<Trained<'_>, Error> {
        let run = |run: usize| {
            let seed = self.training.seed.wrapping_add(run as u64);
            let training = Training { seed, seeds: 1, ..self.training.clone() };
            match train_with(&self.recovering, &training, progress) {
                Err(Fault::Diverged { .. }) => Ok(Vec::new()),
                runs => runs,
            }
        };
        let runs: Result<Vec<_>, _> = (0..self.training.seeds).into_par_iter().map(run).collect();
        let cohort =
            Cohort { name: self.recipe.into(), runs: runs?.into_iter().flatten().collect() };
        Ok(Trained {
            job: self,
            episodes: self.training.planned_episodes(&self.recovering)?,
            cohort,
        })
    }
}

impl Trained<'_> {
    /// The medians at the job's `trial`th M.
    pub fn learned(&self, trial: usize) -> Learned {
        let Self { job: Job { recipe, training, .. }, cohort, episodes } = self;
        let [low, tdr, high] = cohort.quartiles(|run| run.scores[trial].tdr);
        Learned {
            recipe,
            ex_situ: training.ex_situ,
            episodes: *episodes,
            seeds: training.seeds,
            diverged: training.seeds - cohort.runs.len(),
            tdr,
            tdr_quartiles: [low, high],
            untrained_tdr: cohort.median(|run| run.scores[trial].curve[0].tdr),
            index_rmse: cohort.median(|run| run.index_rmse),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_that_diverge_are_counted_and_the_rest_are_scored() {
        let learned = |noise| {
            let training = Training { noise, seeds: 8, ..Training::default() };
            let job = Job::new("paper", &Recovering::default(), &training);
            job.train(&|_| ()).unwrap().learned(0)
        };
        let (some, all) = (learned(10.0), learned(100.0));
        assert!((1..8).contains(&some.diverged) && some.tdr > 0.0, "{some:?}");
        assert!(all.diverged == 8 && all.tdr.is_nan(), "{all:?}");
    }
}
