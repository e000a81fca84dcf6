//! The crossbar recommender paper's experiments.

mod claims;
mod page;
mod plan;
mod tables;

use super::Options;
use crate::bandit::{self, cohort::Cohort, simulate};
use crate::{Error, progress};
use itertools::{Itertools, concat};
use nonvol_bandit::{Comparison, Convention, Recovering, compare};
use plan::{Job, Plan, Trained};
use rayon::{join, prelude::*};
use serde::Serialize;

/// What a reader of the verdicts must know.
pub(super) const CAVEATS: [&str; 4] = [
    "Unless a row says otherwise it tests the recipe `paper`, the nearest reading that learns.",
    "`standard` is the problem as the paper states it. `paper-fit` is a guess at what it ran.",
    "The paper's 163 times is against larger recommenders. Here the GPU runs the same networks.",
    "Times are for the whole training. The paper stops at a reward of 120, beyond `standard`.",
];

/// Everything that was measured.
#[derive(Clone, Debug, Serialize)]
pub struct Experiments {
    /// The rewards at each size, under each convention.
    pub scenarios: Vec<Scenario>,
    /// The rewards at (4, 1) as the noise changes.
    pub noise: Vec<Setting>,
    /// The same as the precision of the inputs changes.
    pub input_bits: Vec<Setting>,
    /// The energy and time on each platform, and the prices behind them.
    #[serde(flatten)]
    pub comparison: Comparison,
    /// The runs on four contents under `standard`.
    #[serde(skip)]
    cohorts: Vec<Cohort>,
}

/// M of N contents under one convention.
#[derive(Clone, Debug, Serialize)]
pub struct Scenario {
    /// Where arms start, and where a play sends them.
    pub convention: Convention,
    /// The contents, N.
    pub arms: usize,
    /// Those shown at each step, M.
    pub select: usize,
    /// The total discounted reward of random play.
    pub random: f64,
    /// That of playing the arms in turn.
    pub round_robin: f64,
    /// That of the exact Whittle policy.
    pub whittle: f64,
    /// That of the best policy, where it can be found.
    pub optimal: Option<f64>,
    /// What no policy can pass.
    pub lp_bound: f64,
    /// What each recipe learned.
    pub recipes: Vec<Learned>,
}

/// One value in a sweep.
#[derive(Clone, Debug, Serialize)]
pub struct Setting {
    /// The noise, or the number of bits.
    pub value: f64,
    /// What each recipe learned.
    pub recipes: Vec<Learned>,
}

/// Medians over the seeds that did not diverge. They are NaN if all did.
#[derive(Clone, Debug, Serialize)]
pub struct Learned {
    /// The recipe.
    pub recipe: &'static str,
    /// Whether the cells were programmed only at the end.
    pub ex_situ: bool,
    /// The episodes that each arm trained for.
    pub episodes: usize,
    /// The runs that were started.
    pub seeds: usize,
    /// Those that diverged.
    pub diverged: usize,
    /// The total discounted reward.
    pub tdr: f64,
    /// Its lower and upper quartiles.
    pub tdr_quartiles: [f64; 2],
    /// The reward before any training.
    pub untrained_tdr: f64,
    /// The error of the learned indices.
    pub index_rmse: f64,
}

impl Learned {
    fn of<'a>(recipes: &'a [Self], recipe: &str) -> &'a Self {
        recipes.iter().find(|learned| learned.recipe == recipe).expect("the plan has this recipe")
    }

    fn spread(&self) -> [f64; 3] {
        [self.tdr_quartiles[0], self.tdr, self.tdr_quartiles[1]]
    }
}

impl Scenario {
    fn by(&self, recipe: &str) -> &Learned {
        Learned::of(&self.recipes, recipe)
    }

    /// One for each M of these trainings, which share their arms.
    fn all(trained: &[Trained]) -> Result<Vec<Self>, Error> {
        let Recovering { arms, convention, .. } = trained[0].job.recovering;
        let selects = &trained[0].job.training.select;
        let problem = bandit::Problem {
            arms: Some(arms),
            select: selects.clone(),
            convention: Some(convention.name().into()),
            ..Default::default()
        };
        // Finding that `optimal` is too large takes longer than all the other policies.
        let policies = ["random", "round-robin", "whittle", simulate::BOUND].into_iter();
        let policy = policies.chain((arms <= 4).then_some("optimal")).map(String::from).collect();
        let exact = simulate::on(&simulate::Options { problem, policy, ..Default::default() })?;
        let scenario = |(trial, &select): (usize, &usize)| {
            let tdr = |policy| exact.tdr(policy, select).unwrap_or(f64::NAN);
            Self {
                convention,
                arms,
                select,
                random: tdr("random"),
                round_robin: tdr("round-robin"),
                whittle: tdr("whittle"),
                optimal: exact.tdr("optimal", select),
                lp_bound: tdr(simulate::BOUND),
                recipes: trained.iter().map(|trained| trained.learned(trial)).collect(),
            }
        };
        Ok(selects.iter().enumerate().map(scenario).collect())
    }
}

impl Experiments {
    pub(super) fn run(options: &Options) -> Result<Self, Error> {
        let (plan, bar) = (Plan::new(options), progress::bar("Reproducing", Some(0)));
        for job in plan.jobs() {
            job.training.check(&job.recovering)?;
            bar.inc_length(job.training.total_episodes(&job.recovering)?);
        }
        let progress = |episodes| bar.inc(episodes);
        let scenario = |jobs: &Vec<Job>| {
            let trained = Job::train_all(jobs, &progress)?;
            let (scenarios, is_shown) =
                (Scenario::all(&trained)?, jobs[0].recovering == Recovering::default());
            let shown = trained.into_iter().filter(|_| is_shown);
            Ok((scenarios, shown.map(|trained| trained.cohort).collect_vec()))
        };
        let setting = |(value, jobs): &(f64, Vec<_>)| {
            let trained = Job::train_all(jobs, &progress)?;
            let recipes = trained.iter().map(|trained| trained.learned(0)).collect();
            Ok(Setting { value: *value, recipes })
        };
        let sweep = |settings: &[_]| settings.par_iter().map(setting).collect::<Result<_, Error>>();
        // All of it runs at once, so that no core waits for a linear program or a last seed.
        let (scenarios, (comparison, (noise, input_bits))) = join(
            || plan.scenarios.par_iter().map(scenario).collect::<Result<Vec<_>, Error>>(),
            || {
                let sweeps = || join(|| sweep(&plan.noise), || sweep(&plan.input_bits));
                join(|| compare(&Recovering::default(), &plan.comparison), sweeps)
            },
        );
        let (scenarios, cohorts): (Vec<_>, Vec<_>) = scenarios?.into_iter().unzip();
        Ok(Self {
            comparison: comparison?,
            scenarios: concat(scenarios),
            noise: noise?,
            input_bits: input_bits?,
            cohorts: concat(cohorts),
        })
    }

    fn under(&self, convention: Convention) -> impl Iterator<Item = &Scenario> + Clone {
        self.scenarios.iter().filter(move |scenario| scenario.convention == convention)
    }

    fn scenario(&self, convention: Convention, size: (usize, usize)) -> &Scenario {
        let found = self.under(convention).find(|it| (it.arms, it.select) == size);
        found.expect("the plan has this size")
    }

    /// The scenarios that show a quarter of the contents.
    fn quarters(&self) -> impl Iterator<Item = &Scenario> + Clone {
        self.under(Convention::Standard).filter(|scenario| scenario.select == scenario.arms / 4)
    }
}
