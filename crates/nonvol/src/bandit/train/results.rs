//! The results of `nonvol bandit train`.

use super::options::Point;
use crate::bandit::{cohort::Cohort, plots};
use itertools::iproduct;
use nonvol_bandit::{Cost, Run, Scenario};
use nonvol_report::{Page, Plot, Report, Table, number};
use serde::Serialize;

/// The most cohorts whose networks are drawn on a page.
const MOST_DRAWN: usize = 6;

/// The results of `nonvol bandit train`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The arms.
    pub problem: Scenario,
    /// The length of a scored episode.
    pub steps: usize,
    /// The model that was saved, if any.
    pub model: Option<Saved>,
    /// One for each combination, seed and M.
    pub results: Vec<Record>,
    #[serde(skip)]
    pub(crate) cohorts: Vec<Cohort>,
    /// What round-robin earns at each M.
    #[serde(skip)]
    pub(super) round_robin: Vec<f64>,
}

/// A model file.
#[derive(Clone, Debug, Serialize)]
pub struct Saved {
    /// Its path.
    pub output: String,
    /// The seed of the run that it holds.
    pub seed: u64,
}

/// One run at one M.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    /// The recipe.
    pub recipe: &'static str,
    /// The analog device's name. This and the next three are `None` for a digital recipe.
    pub device: Option<String>,
    /// The noise of each column in each cycle.
    pub noise: Option<f64>,
    /// The precision of the inputs.
    pub input_bits: Option<u32>,
    /// Whether the cells were programmed only at the end.
    pub ex_situ: Option<bool>,
    /// The episodes that each arm trained for.
    pub episodes: usize,
    /// The arms played at each step, M.
    pub select: usize,
    /// The run's seed.
    pub seed: u64,
    /// The mean total discounted reward of 16 episodes.
    pub tdr: f64,
    /// What the exact Whittle policy earns.
    pub whittle_tdr: f64,
    /// What playing the arms in turn earns.
    pub round_robin_tdr: f64,
    /// The error of the learned indices over all arms and states, in units of reward.
    pub index_rmse: f64,
    /// What training took, over all arms.
    #[serde(flatten)]
    pub cost: Cost,
}

impl Record {
    pub(super) fn all(point: &Point, run: &Run, round_robin: &[f64]) -> impl Iterator<Item = Self> {
        let chip = point.chip.as_ref();
        run.scores.iter().zip(round_robin).map(move |(score, &round_robin_tdr)| Self {
            recipe: run.recipe,
            device: chip.map(|chip| chip.0.clone()),
            noise: chip.map(|chip| chip.1),
            input_bits: chip.map(|chip| chip.2),
            ex_situ: chip.map(|_| point.training.ex_situ),
            episodes: run.episodes,
            select: score.select,
            seed: run.seed,
            tdr: score.tdr,
            whittle_tdr: score.whittle_tdr,
            round_robin_tdr,
            index_rmse: run.index_rmse,
            cost: run.cost,
        })
    }
}

impl Results {
    pub(crate) fn rewards(&self) -> Table {
        let seeds = self.cohorts[0].runs.len();
        let row = |((trial, round_robin), cohort): ((usize, &f64), &Cohort)| {
            let score = &cohort.runs[0].scores[trial];
            let rewards = cohort.quartiles(|run| run.scores[trial].tdr);
            let [low, median, high] = rewards.map(|reward| number::decimals(reward, 1));
            vec![
                score.select.to_string(),
                cohort.name.clone(),
                median,
                if seeds > 1 { format!("{low} to {high}") } else { String::new() },
                number::percent(rewards[1] / score.whittle_tdr),
                number::percent(rewards[1] / round_robin),
                number::brief(cohort.median(|run| run.index_rmse)),
            ]
        };
        let title = format!(
            "Total discounted reward: {} arms, {} steps ({}), {}",
            self.problem.arms(),
            self.steps,
            self.problem.label(),
            match seeds {
                1 => format!("seed {}", self.results[0].seed),
                _ => format!("median of {seeds} seeds"),
            },
        );
        let header = [
            "plays",
            "recipe",
            "reward",
            "quartiles",
            "of Whittle",
            "of round-robin",
            "index RMSE",
        ];
        let rows = iproduct!(self.round_robin.iter().enumerate(), &self.cohorts).map(row);
        Table::new(title, &header, rows).drop_empty()
    }

    fn costs(&self) -> Table {
        let row = |cohort: &Cohort| {
            let median = |part: fn(&Cost) -> f64| cohort.median(|run| part(&run.cost));
            vec![
                cohort.name.clone(),
                number::count(cohort.runs[0].episodes as u64),
                number::count(median(|cost| cost.mvms as f64) as u64),
                number::count(median(|cost| cost.cell_writes as f64) as u64),
                number::energy(median(|cost| cost.array_pj().0)),
                number::energy(median(|cost| cost.energy_pj.0)),
                number::duration(median(|cost| cost.time_ns.0) * 1e-9),
            ]
        };
        let ex_situ = self.results.iter().any(|record| record.ex_situ == Some(true));
        let title = format!("Cost of training all arms{}", if ex_situ { " ex situ" } else { "" });
        let header =
            ["recipe", "episodes", "products", "cell writes", "array energy", "all energy", "time"];
        let saved = |saved: &Saved| format!("Seed {} is saved in {}.", saved.seed, saved.output);
        Table::new(title, &header, self.cohorts.iter().map(row))
            .notes(["All energy adds the digital arithmetic, priced on a CPU."])
            .notes(self.model.as_ref().map(saved))
    }

    /// The learning curves and the split of energy.
    pub(crate) fn overview(&self) -> impl Iterator<Item = Plot> {
        let trials = self.round_robin.iter().enumerate();
        let curves = trials.filter_map(|(trial, &tdr)| plots::learning(&self.cohorts, trial, tdr));
        let cost = |cohort: &Cohort| Some((cohort.name.clone(), Run::typical(&cohort.runs)?.cost));
        curves.chain([plots::energy_split(self.cohorts.iter().filter_map(cost))])
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        vec![self.rewards(), self.costs()]
    }

    fn page(&self) -> Page {
        let page = Page::default().tables(self.tables()).plots(self.overview());
        self.cohorts.iter().take(MOST_DRAWN).fold(page, |page, cohort| {
            let heading = Table::text(format!("{}: the run with the middle reward", cohort.name));
            page.tables([heading]).plots(plots::typical_run(cohort))
        })
    }
}
