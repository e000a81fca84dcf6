//! `nonvol bandit replay`: real arrivals at charging spots, through the deadline problem.

use super::{Dates, reading};
use crate::{Command, Error, input, names};
use itertools::Itertools;
use nonvol_bandit::{Arrivals, Charging};
use nonvol_report::plot::{Axis, Mark, Series};
use nonvol_report::{Page, Plot, Report, Table, number};
use nonvol_table::Step;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The options of `nonvol bandit replay`. Lists are crossed.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// CSV, TSV or xlsx with a row for each car, and the columns station, arrival, departure and
    /// energy, or - for standard input
    #[arg(value_name = "LOG")]
    pub log: PathBuf,
    /// Spots that can charge at once, M
    #[arg(long, value_name = "LIST", value_delimiter = ',', required = true)]
    pub select: Vec<usize>,
    /// Policies
    #[arg(long, value_name = "LIST", value_delimiter = ',',
        help = names::help("Policies", Arrivals::POLICIES, |name| name) + " [default: all]")]
    pub policy: Vec<String>,
    /// Columns that have other headings, as in station=charger,energy=kWh
    #[arg(long, value_name = "ROLE=HEADING,…", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// The length of a step [default: 1h]
    #[arg(long, value_name = "LENGTH")]
    pub step: Option<String>,
    /// The energy of one step's charge, in the unit of the log [default: 3.3]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    pub unit: Option<f64>,
    /// How times are read.
    #[command(flatten)]
    #[serde(flatten)]
    pub dates: Dates,
    /// Seed of random play
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
}

/// The results of `nonvol bandit replay`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The log, as it was named.
    pub log: String,
    /// What was made of it.
    #[serde(flatten)]
    pub arrivals: Arrivals,
    /// One for each M and policy.
    pub results: Vec<Record>,
    /// What the figures are not.
    pub caveat: &'static str,
}

/// One policy at one M.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Record {
    /// Its name.
    pub policy: &'static str,
    /// The spots that can charge at once.
    pub select: usize,
    /// What it achieved.
    #[serde(flatten)]
    pub charging: Charging,
}

/// Replays the log under each policy at each M.
pub fn run(options: &Options) -> Result<Results, Error> {
    let policies =
        names::choose("policy", &names::or(&options.policy, "all"), Arrivals::POLICIES, |it| it)?;
    let (columns, clock) =
        (reading::columns(Arrivals::ROLES, &options.columns)?, options.dates.clock()?);
    let step = reading::step(options.step.as_deref())?.unwrap_or(Step::Seconds(3600.0));
    let units = (step, options.unit.unwrap_or(3.3));
    let arrivals = input::stream(&options.log, |name, log| {
        Ok(Arrivals::read((name, log), &columns, clock, units)?)
    })?;
    let points = options.select.iter().copied().unique().cartesian_product(policies).collect_vec();
    let replay = |(select, policy)| {
        Ok(Record { policy, select, charging: arrivals.replay(policy, select, options.seed)? })
    };
    let results: Vec<Result<_, Error>> = points.into_par_iter().map(replay).collect();
    Ok(Results {
        log: options.log.display().to_string(),
        results: results.into_iter().try_collect()?,
        arrivals,
        caveat: "This is simulated: policies know each departure, and the logged energy stands for the need.",
    })
}

impl Command for Options {
    const NAME: &str = "bandit replay";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        vec![&self.log]
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let Arrivals { stations, steps, rows, displaced, stays_cut, needs_cut, .. } = self.arrivals;
        let [steps, rows, displaced, stays_cut, needs_cut] =
            [steps, rows, displaced, stays_cut, needs_cut].map(|count| number::count(count as u64));
        let row = |it: &Record| {
            let Charging { reward, need_met, cars_charged } = it.charging;
            vec![
                it.policy.into(),
                it.select.to_string(),
                number::decimals(reward, 1),
                number::percent(need_met),
                number::percent(cars_charged),
            ]
        };
        let title = format!("{}: {rows} cars at {stations} spots, for {steps} steps", self.log);
        let header = ["policy", "spots at once", "total reward", "need met", "cars charged"];
        vec![Table::new(title, &header, self.results.iter().map(row)).notes([
            format!("Stays cut to 12 steps or the next arrival: {stays_cut}. Needs cut to 9 units: {needs_cut}."),
            format!("Cars left out, as another took their spot in the same step: {displaced}."),
            self.caveat.into(),
        ])]
    }

    fn page(&self) -> Page {
        let policies = self.results.iter().map(|it| it.policy).unique().enumerate();
        let series = |(colour, policy)| {
            let own =
                self.results.iter().filter(|it| it.policy == policy).sorted_by_key(|it| it.select);
            Series::new(
                policy,
                Mark::Line,
                colour,
                own.map(|it| (it.select as f64, it.charging.reward)),
            )
        };
        let axes = [Axis::whole("spots that can charge at once"), Axis::linear("total reward")];
        Page::default().tables(self.tables()).plots([Plot::lines(
            "Reward by capacity",
            axes,
            policies.map(series).collect(),
        )])
    }
}
