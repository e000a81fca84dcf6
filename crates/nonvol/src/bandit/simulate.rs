//! `nonvol bandit simulate`: what each policy earns, beside the most that any could.

use super::{Problem, plots};
use crate::{Command, Error, input, names, progress};
use nonvol_bandit::{Error as Fault, Model, Outcome, Scenario, Simulation, lp_bound, simulate};
use nonvol_report::plot::{Axis, Bar};
use nonvol_report::{Page, Plot, Report, Table, number};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The name of the upper bound, which is listed with the policies.
pub(crate) const BOUND: &str = "lp-bound";
/// The name of a saved model's policy.
const MODEL: &str = "model";

/// The options of `nonvol bandit simulate`. Lists are crossed, and an empty one means its default.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The problem.
    #[command(flatten)]
    #[serde(flatten)]
    pub problem: Problem,
    /// Policies
    #[arg(long, value_name = "LIST", value_delimiter = ',',
        help = names::help("Policies", &known(), |name| name) + " [default: all that fit the size]")]
    pub policy: Vec<String>,
    /// Also play a model from `bandit train`, on the arms that it was trained for
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// Episodes to average, where chance plays a part [default: 16 for recovering, else 50]
    #[arg(long, value_name = "N")]
    pub episodes: Option<usize>,
    /// Seed of the model's noise and of random play
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
}

fn known() -> Vec<&'static str> {
    nonvol_bandit::policies().chain([BOUND]).collect()
}

/// The results of `nonvol bandit simulate`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The arms.
    pub problem: Scenario,
    /// One for each M and policy.
    pub results: Vec<Record>,
    /// The policies that were too large to run, and were not asked for by name.
    pub skipped: Vec<Skipped>,
}

/// One policy at one M.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    /// A policy, `model`, or `lp-bound` for what no policy can pass.
    pub policy: &'static str,
    /// The arms, N.
    pub arms: usize,
    /// The arms played at each step, M.
    pub select: usize,
    /// The length of an episode.
    pub steps: usize,
    /// The mean total discounted reward.
    pub tdr: f64,
    /// The standard error of that mean: 0 if it is exact, and `None` after one sampled episode.
    pub standard_error: Option<f64>,
    #[serde(skip)]
    raster: Vec<Vec<usize>>,
}

/// A policy that was left out.
#[derive(Clone, Debug, Serialize)]
pub struct Skipped {
    /// Its name.
    pub policy: &'static str,
    /// The M at which it was.
    pub select: usize,
    /// Why.
    pub reason: String,
}

/// Runs each policy at each M.
pub fn run(options: &Options) -> Result<Results, Error> {
    let _spinner = progress::spinner("Simulating");
    on(options)
}

/// The same with no sign of progress, for a command that has its own.
pub(crate) fn on(options: &Options) -> Result<Results, Error> {
    let mut policies =
        names::choose("policy", &names::or(&options.policy, "all"), &known(), |n| n)?;
    let load = |path| input::parse(path, super::LONGEST_FILE, Model::parse);
    let model = options.model.as_deref().map(load).transpose()?;
    let trained_for = model.as_ref().map(Model::problem);
    let scenario = options.problem.over(trained_for.unwrap_or(&Scenario::default()))?;
    if trained_for.is_some_and(|trained_for| *trained_for != scenario) {
        let cause =
            "the model was trained for other arms; leave out the options that describe them";
        return Err(Error::Input(cause.into()));
    }
    policies.splice(..0, model.is_some().then_some(MODEL));

    let (problem, steps) = (scenario.problem()?, options.problem.steps(&scenario));
    let (arms, mut results, mut skipped) = (scenario.arms(), Vec::new(), Vec::new());
    for select in options.problem.selects() {
        let usual = Simulation::new(select, steps);
        let episodes = options.episodes.unwrap_or(scenario.usual_episodes());
        let simulation = Simulation { episodes, seed: options.seed, ..usual };
        simulation.check(&problem)?;
        let exact = |tdr| Outcome { tdr, standard_error: Some(0.0), raster: Vec::new() };
        let play = |policy: &&str| match (*policy, &model) {
            (MODEL, Some(model)) => model.simulate(&simulation),
            (BOUND, _) => lp_bound(&problem, &simulation).map(exact),
            _ => simulate(&problem, policy, &simulation),
        };
        let outcomes: Vec<_> = policies.par_iter().map(play).collect();
        for (&policy, outcome) in policies.iter().zip(outcomes) {
            let is_named = policy == MODEL || names::includes(&options.policy, policy);
            match outcome {
                Ok(Outcome { tdr, standard_error, raster }) => {
                    results.push(Record {
                        policy,
                        arms,
                        select,
                        steps,
                        tdr,
                        standard_error,
                        raster,
                    });
                }
                Err(fault @ (Fault::TooLarge { .. } | Fault::Numerical(_))) if !is_named => {
                    skipped.push(Skipped { policy, select, reason: fault.to_string() });
                }
                Err(fault) => return Err(fault.into()),
            }
        }
    }
    Ok(Results { problem: scenario, results, skipped })
}

impl Command for Options {
    const NAME: &str = "bandit simulate";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        self.model.as_deref().into_iter().collect()
    }
}

impl Results {
    /// What a policy earned at an M, if it was run.
    pub(crate) fn tdr(&self, policy: &str, select: usize) -> Option<f64> {
        let is_it = |record: &&Record| (record.policy, record.select) == (policy, select);
        self.results.iter().find(is_it).map(|record| record.tdr)
    }

    fn by_select(&self) -> impl Iterator<Item = &[Record]> {
        self.results.chunk_by(|a, b| a.select == b.select)
    }

    fn table(&self, records: &[Record]) -> Table {
        let Record { arms, select, steps, .. } = records[0];
        let bound = self.tdr(BOUND, select);
        let row = |record: &Record| {
            let error = record.standard_error.filter(|&error| error > 0.0);
            vec![
                record.policy.into(),
                number::decimals(record.tdr, 2),
                error.map_or(String::new(), |error| format!("± {}", number::decimals(error, 2))),
                bound.map_or(String::new(), |bound| number::percent(record.tdr / bound)),
            ]
        };
        let title = format!(
            "Total discounted reward, playing {select} of {arms} arms for {steps} steps ({})",
            self.problem.label()
        );
        let skipped = self.skipped.iter().filter(|skipped| skipped.select == select);
        Table::new(
            title,
            &["policy", "reward", "std error", "of the bound"],
            records.iter().map(row),
        )
        .drop_empty()
        .notes(skipped.map(|skipped| format!("Left out: {}.", skipped.reason)))
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        self.by_select().map(|records| self.table(records)).collect()
    }

    fn page(&self) -> Page {
        self.by_select().fold(Page::default(), |page, records| {
            let bar = |record: &Record| Bar {
                name: record.policy.into(),
                parts: vec![record.tdr],
                text: number::decimals(record.tdr, 2),
            };
            let bars = records.iter().map(bar).collect();
            let rewards = Plot::bars("Reward by policy", Axis::linear(plots::REWARD), &[], bars);
            let raster =
                |record: &Record| plots::raster(record.policy, record.arms, &record.raster);
            let plots = [rewards].into_iter().chain(records.iter().map(raster));
            page.tables([self.table(records)]).plots(plots)
        })
    }
}
