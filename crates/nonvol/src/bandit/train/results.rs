//! The results of `nonvol bandit train`.

use super::options::Point;
use super::wear::{Survival, Wear};
use crate::bandit::{cohort::Cohort, plots};
use itertools::iproduct;
use nonvol_bandit::{Cost, Run, Scenario};
use nonvol_report::{Page, Plot, Report, Table, number};
use serde::Serialize;
use std::ops::Range;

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
    #[serde(skip)]
    pub(crate) survival: Survival,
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
    /// Whether all arms shared one network.
    pub shared: bool,
    /// The episodes that each arm trained for.
    pub episodes: usize,
    /// The arms played at each step, M.
    pub select: usize,
    /// The run's seed.
    pub seed: u64,
    /// The mean total discounted reward.
    pub tdr: f64,
    /// What the exact Whittle policy earns.
    pub whittle_tdr: f64,
    /// What playing the arms in turn earns.
    pub round_robin_tdr: f64,
    /// What random play earns.
    pub random_tdr: f64,
    /// The gain over random play, as a share of the Whittle policy's. `None` if that has no gain.
    pub gain_share: Option<f64>,
    /// The episodes that the rewards are means of, where chance plays a part.
    pub scored_episodes: usize,
    /// The error of the learned indices, in units of reward. It is over all states of the indexable
    /// arms, and leaves out those that a shared network was fitted to. `None` if no arm is left.
    pub index_rmse: Option<f64>,
    /// The arms that the networks were fitted to.
    pub fitted_arms: usize,
    /// The cells that the trained networks lie on.
    pub cells: usize,
    /// What training took, over all arms.
    #[serde(flatten)]
    pub cost: Cost,
    /// What training does to the cells.
    #[serde(flatten)]
    pub wear: Wear,
}

impl Record {
    pub(super) fn all(point: &Point, run: &Run, wear: Wear) -> impl Iterator<Item = Self> {
        let chip = point.chip.as_ref();
        run.scores.iter().map(move |score| Self {
            recipe: run.recipe,
            device: chip.map(|chip| chip.0.clone()),
            noise: chip.map(|chip| chip.1),
            input_bits: chip.map(|chip| chip.2),
            ex_situ: chip.map(|_| point.training.ex_situ),
            shared: run.model.is_shared(),
            episodes: run.episodes,
            select: score.select,
            seed: run.seed,
            tdr: score.tdr,
            whittle_tdr: score.whittle_tdr,
            round_robin_tdr: score.round_robin_tdr,
            random_tdr: score.random_tdr,
            gain_share: score.gain_share,
            scored_episodes: run.scored_episodes,
            index_rmse: Some(run.index_rmse).filter(|error| !error.is_nan()),
            fitted_arms: run.fitted_arms,
            cells: run.model.cells(),
            cost: run.cost,
            wear: wear.clone(),
        })
    }
}

impl Results {
    pub(crate) fn rewards(&self) -> Table {
        let seeds = self.cohorts[0].runs.len();
        let row = |(trial, cohort): (usize, &Cohort)| {
            let score = &cohort.runs[0].scores[trial];
            let rewards = cohort.quartiles(|run| run.scores[trial].tdr);
            let [low, median, high] = rewards.map(|reward| number::decimals(reward, 1));
            let share = cohort.median(|run| run.scores[trial].gain_share.unwrap_or(f64::NAN));
            let error = cohort.median(|run| run.index_rmse);
            vec![
                score.select.to_string(),
                cohort.name.clone(),
                median,
                if seeds > 1 { format!("{low} to {high}") } else { String::new() },
                number::decimals(score.random_tdr, 1),
                number::decimals(score.round_robin_tdr, 1),
                number::decimals(score.whittle_tdr, 1),
                if share.is_nan() { String::new() } else { number::percent(share) },
                if error.is_nan() { String::new() } else { number::brief(error) },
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
            "random",
            "round-robin",
            "Whittle",
            "gain",
            "index RMSE",
        ];
        let rows = iproduct!(self.trials(), &self.cohorts).map(row);
        Table::new(title, &header, rows).drop_empty().notes(self.remarks())
    }

    /// The place of each M among a run's scores.
    fn trials(&self) -> Range<usize> {
        0..self.cohorts[0].runs[0].scores.len()
    }

    /// What a reader must know to judge the rewards.
    fn remarks(&self) -> impl Iterator<Item = String> {
        let (run, arms) = (&self.cohorts[0].runs[0], self.problem.arms());
        let gain = "The gain is over random play, as a share of the exact Whittle policy's.";
        let fitted =
            format!("The shared network was fitted to {} of these {arms} arms.", run.fitted_arms);
        let unindexed = run.exact_indices.iter().filter(|indices| indices.is_empty()).count();
        let ranked = format!(
            "{unindexed} of the arms are not indexable. The Whittle policy ranks them by a \
             Lagrangian price, and the RMSE leaves them out."
        );
        let remarks =
            [(true, gain.into()), (run.model.is_shared(), fitted), (unindexed > 0, ranked)];
        remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark))
    }

    fn costs(&self) -> Table {
        let row = |cohort: &Cohort| {
            let median = |part: fn(&Cost) -> f64| cohort.median(|run| part(&run.cost));
            vec![
                cohort.name.clone(),
                number::count(cohort.runs[0].episodes as u64),
                number::count(cohort.runs[0].model.cells() as u64),
                number::count(median(|cost| cost.mvms as f64) as u64),
                number::count(median(|cost| cost.cell_writes as f64) as u64),
                number::energy(median(|cost| cost.array_pj().0)),
                number::energy(median(|cost| cost.energy_pj.0)),
                number::duration(median(|cost| cost.time_ns.0) * 1e-9),
            ]
        };
        let ex_situ = self.results.iter().any(|record| record.ex_situ == Some(true));
        let title = format!("Cost of training all arms{}", if ex_situ { " ex situ" } else { "" });
        let header = [
            "recipe",
            "episodes",
            "cells",
            "products",
            "cell writes",
            "array energy",
            "all energy",
            "time",
        ];
        let saved = |saved: &Saved| format!("Seed {} is saved in {}.", saved.seed, saved.output);
        Table::new(title, &header, self.cohorts.iter().map(row))
            .notes(["All energy adds the digital arithmetic, priced on a CPU."])
            .notes(self.model.as_ref().map(saved))
    }

    /// The learning curves and the split of energy.
    pub(crate) fn overview(&self) -> impl Iterator<Item = Plot> {
        let curves = self.trials().filter_map(|trial| plots::learning(&self.cohorts, trial));
        let cost = |cohort: &Cohort| Some((cohort.name.clone(), Run::typical(&cohort.runs)?.cost));
        curves.chain([plots::energy_split(self.cohorts.iter().filter_map(cost))])
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        [self.rewards(), self.costs()].into_iter().chain(self.survival.table()).collect()
    }

    fn page(&self) -> Page {
        let plots = self.overview().chain([self.survival.plot()]);
        let page = Page::default().tables(self.tables()).plots(plots);
        self.cohorts.iter().take(MOST_DRAWN).fold(page, |page, cohort| {
            let heading = Table::text(format!("{}: the run with the middle reward", cohort.name));
            page.tables([heading]).plots(plots::typical_run(cohort))
        })
    }
}
