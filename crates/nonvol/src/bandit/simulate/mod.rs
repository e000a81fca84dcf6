//! `nonvol bandit simulate`: what each policy earns, beside the most that any could.

mod results;
mod setting;

pub use results::{Record, Results, Skipped};

use super::{Problem, Rules};
use crate::{Command, Error, names, progress};
use itertools::Itertools;
use nonvol_bandit::{Error as Fault, Lagrangian, Outcome, Ruled, Simulation, Tabled};
use nonvol_bandit::{lp_bound, priorities, rules_of_thumb, simulate, simulate_with};
use rayon::prelude::*;
use serde::Deserialize;
use setting::Setting;
use std::path::{Path, PathBuf};

/// The name of the upper bound, which is listed with the policies.
pub(crate) const BOUND: &str = "lp-bound";
/// The name of a trained model's policy.
const MODEL: &str = "model";
/// The name of the index policy under the user's rules.
const RULED: &str = "whittle-with-rules";
/// The policies that gains are measured from, whether or not they are shown.
const YARDSTICKS: [&str; 2] = ["random", "round-robin"];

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
        help = policy_help())]
    pub policy: Vec<String>,
    /// A model from `bandit fit`, whose arms are played; or one from `bandit train`, which plays
    /// the arms that it was trained for
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// Episodes to average, where chance plays a part [default: 16 for recovering, else 50, and
    /// down to 4 for many arms]
    #[arg(long, value_name = "N")]
    pub episodes: Option<usize>,
    /// Seed of everything that is left to chance
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
    /// What a second run of `whittle` must keep to.
    #[command(flatten)]
    #[serde(flatten)]
    pub rules: Rules,
}

fn policy_help() -> String {
    let known = nonvol_bandit::policies().chain([BOUND]).collect_vec();
    let others =
        rules_of_thumb().map(|(policy, problem)| format!("{policy} for {problem}")).join(" and ");
    let known = names::help("Policies", &known, |name| name);
    format!("{known}; also {others} [default: all that fit the size]")
}

/// Runs each policy at each M.
pub fn run(options: &Options) -> Result<Results, Error> {
    let _spinner = progress::spinner("Simulating");
    on(options)
}

/// The same with no sign of progress, for a command that has its own.
pub(crate) fn on(options: &Options) -> Result<Results, Error> {
    let (rules, setting) = (options.rules.checked()?, Setting::of(options)?);
    let known = setting.problem.policies().chain([BOUND]).collect_vec();
    let mut shown = names::choose("policy", &names::or(&options.policy, "all"), &known, |it| it)?;
    shown.splice(..0, setting.trained.is_some().then_some(MODEL));
    if rules != Default::default() {
        if !shown.contains(&"whittle") {
            shown.push("whittle");
        }
        shown.insert(shown.iter().take_while(|it| **it != "whittle").count() + 1, RULED);
    }
    let hidden = YARDSTICKS.into_iter().filter(|it| !shown.contains(it));
    let policies: Vec<_> = shown.iter().copied().chain(hidden).collect();

    let mut results = Results::new(&setting);
    let simulation = |select| setting.simulation(select, options);
    let simulations: Vec<_> =
        options.problem.selects().into_iter().map(simulation).try_collect()?;
    for simulation @ Simulation { select, .. } in simulations {
        let (outcomes, lagrangian) = play(&setting, &policies, &simulation, &rules)?;
        let mut played = Vec::new();
        for (&policy, outcome) in policies.iter().zip(outcomes) {
            let is_named =
                [MODEL, RULED].contains(&policy) || names::includes(&options.policy, policy);
            match outcome {
                Ok(outcome) => played.push((policy, outcome)),
                Err(fault @ (Fault::TooLarge { .. } | Fault::Numerical(_))) if !is_named => {
                    let skipped = Skipped { policy, select, reason: fault.to_string() };
                    results.skipped.extend(shown.contains(&policy).then_some(skipped));
                }
                Err(fault) => return Err(fault.into()),
            }
        }
        results.add(&simulation, &shown, &played, lagrangian);
    }
    Ok(results)
}

type Played = Result<Outcome, Fault>;

fn play(
    Setting { problem, roster, trained, .. }: &Setting,
    policies: &[&str],
    simulation: &Simulation,
    rules: &nonvol_bandit::Rules,
) -> Result<(Vec<Played>, Option<Lagrangian>), Error> {
    let ranked = policies
        .contains(&"whittle")
        .then(|| priorities(problem, simulation.select))
        .transpose()?;
    let table = ranked.as_ref().map_or(&[][..], |it| &it.table);
    let ruled = || Ruled::new(problem, table, (rules, roster.as_ref()), simulation);
    if policies.contains(&RULED) {
        ruled()?;
    }
    let play = |policy: &&str| match (*policy, trained) {
        (MODEL, Some(model)) => model.simulate(simulation),
        (BOUND, _) => lp_bound(problem, simulation).map(Outcome::exact),
        (RULED, _) => simulate_with(problem, &mut ruled()?, simulation),
        ("whittle", _) => {
            simulate_with(problem, &mut Tabled::new(problem, table, simulation.select), simulation)
        }
        _ => simulate(problem, policy, simulation),
    };
    Ok((policies.par_iter().map(play).collect(), ranked.as_ref().and_then(|it| it.lagrangian)))
}

impl Command for Options {
    const NAME: &str = "bandit simulate";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        self.problem.inputs().chain(self.model.as_deref()).collect()
    }
}
