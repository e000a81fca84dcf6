//! What each policy earned, and how that is shown.

use super::{BOUND, RULED, YARDSTICKS, setting::Setting};
use crate::bandit::{fitted, plots};
use nonvol_bandit::{Lagrangian, Outcome, Scenario, Simulation};
use nonvol_report::plot::{Axis, Bar};
use nonvol_report::{Page, Plot, Report, Table, number};
use serde::Serialize;

/// The results of `nonvol bandit simulate`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The arms, unless they are the user's own.
    pub problem: Option<Scenario>,
    /// The weight of each step's reward against the one before.
    pub discount: f64,
    /// One for each M and policy.
    pub results: Vec<Record>,
    /// The policies that were too large to run, and were not asked for by name.
    pub skipped: Vec<Skipped>,
    /// The states and actions of a fit that have no data, and are guessed.
    pub unseen: Vec<String>,
    /// What the figures are not.
    pub caveat: &'static str,
    #[serde(skip)]
    arms: usize,
}

/// One policy at one M. A margin is half the width of a 95 % confidence interval, which is 0 for
/// what is exact, and `None` after one sampled episode.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    /// A policy, `model`, `whittle-with-rules`, or `lp-bound` for what no policy can pass.
    pub policy: &'static str,
    /// The arms, N.
    pub arms: usize,
    /// The arms played at each step, M.
    pub select: usize,
    /// The length of an episode.
    pub steps: usize,
    /// The mean total discounted reward.
    pub tdr: f64,
    /// The standard error of that mean.
    pub standard_error: Option<f64>,
    /// The lower end of its 95 % confidence interval.
    pub ci_low: Option<f64>,
    /// The upper end.
    pub ci_high: Option<f64>,
    /// The steady reward that would add up to as much. At a discount of 1 it is the average.
    pub reward_per_step: f64,
    /// The reward less that of random play, which is exact, so the interval is as wide.
    pub gain_over_random: Option<f64>,
    /// The reward less that of round-robin.
    pub gain_over_round_robin: Option<f64>,
    /// The margin of that gain.
    pub round_robin_margin: Option<f64>,
    /// The bound less the reward, if the bound was found.
    pub gap_to_bound: Option<f64>,
    /// For `whittle-with-rules`, the reward that `whittle` has more.
    pub cost_of_rules: Option<f64>,
    /// The margin of that cost.
    pub rules_margin: Option<f64>,
    /// For `whittle`, the arms that are not indexable and have a Lagrangian ranking.
    pub lagrangian_arms: Option<usize>,
    #[serde(skip)]
    lagrangian: Option<Lagrangian>,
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

impl Results {
    pub(super) fn new(Setting { problem, scenario, unseen, .. }: &Setting) -> Self {
        Self {
            problem: scenario.as_ref().filter(|it| !matches!(it, Scenario::Given(_))).cloned(),
            discount: problem.discount(),
            results: Vec::new(),
            skipped: Vec::new(),
            unseen: unseen.clone(),
            caveat: "These are a model's estimates, not a trial. The intervals cover chance in \
                     the simulation, not errors in the model.",
            arms: problem.members().len(),
        }
    }

    /// Adds a record for each of the `shown` policies that was `played`.
    pub(super) fn add(
        &mut self,
        &Simulation { select, steps, .. }: &Simulation,
        shown: &[&str],
        played: &[(&'static str, Outcome)],
        lagrangian: Option<Lagrangian>,
    ) {
        let of = |name: &str| played.iter().find(|it| it.0 == name).map(|it| &it.1);
        let weight = (0..steps).fold(0.0, |later, _| 1.0 + self.discount * later);
        for &(policy, ref outcome) in played.iter().filter(|it| shown.contains(&it.0)) {
            let [random, round_robin] = YARDSTICKS.map(|name| of(name).map(|it| outcome.less(it)));
            let cost = of("whittle").filter(|_| policy == RULED).map(|free| free.less(outcome));
            let is_ranked = ["whittle", RULED].contains(&policy);
            self.results.push(Record {
                policy,
                arms: self.arms,
                select,
                steps,
                tdr: outcome.tdr,
                standard_error: outcome.standard_error,
                ci_low: outcome.margin().map(|margin| outcome.tdr - margin),
                ci_high: outcome.margin().map(|margin| outcome.tdr + margin),
                reward_per_step: outcome.tdr / weight,
                gain_over_random: random.map(|it| it.tdr),
                gain_over_round_robin: round_robin.as_ref().map(|it| it.tdr),
                round_robin_margin: round_robin.and_then(|it| it.margin()),
                gap_to_bound: of(BOUND).map(|bound| bound.tdr - outcome.tdr),
                cost_of_rules: cost.as_ref().map(|it| it.tdr),
                rules_margin: cost.and_then(|it| it.margin()),
                lagrangian_arms: is_ranked.then(|| lagrangian.map_or(0, |it| it.arms)),
                lagrangian: lagrangian.filter(|_| is_ranked),
                raster: outcome.raster.clone(),
            });
        }
    }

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
        let places = decimals(records);
        let cell = |value: Option<f64>| value.map(|it| rounded(it, places)).unwrap_or_default();
        let margin = |margin: Option<f64>| {
            margin
                .filter(|&it| it > 0.0)
                .map(|it| format!("± {}", cell(Some(it))))
                .unwrap_or_default()
        };
        let row = |it: &Record| {
            vec![
                it.policy.into(),
                cell(Some(it.tdr)),
                margin(it.ci_high.map(|high| high - it.tdr)),
                cell((self.discount == 1.0).then_some(it.reward_per_step)),
                cell(it.gain_over_random),
                cell(it.gain_over_round_robin),
                margin(it.round_robin_margin),
                cell(it.gap_to_bound),
            ]
        };
        let title = format!(
            "Total {}reward, playing {select} of {arms} arms for {steps} steps ({})",
            if self.discount == 1.0 { "" } else { "discounted " },
            self.problem.as_ref().map_or("your arms".into(), |it| it.label())
        );
        let header = [
            "policy",
            "reward",
            "95 %",
            "a step",
            "over random",
            "over round-robin",
            "95 %",
            "under the bound",
        ];
        let cost = records.iter().find(|it| it.cost_of_rules.is_some()).map(|it| {
            format!("The rules cost {} {}", cell(it.cost_of_rules), margin(it.rules_margin))
                .trim_end()
                .to_owned()
                + "."
        });
        let skipped = self.skipped.iter().filter(|skipped| skipped.select == select);
        Table::new(title, &header, records.iter().map(row))
            .drop_empty()
            .notes(cost)
            .notes(records.iter().find_map(|it| it.lagrangian).map(fitted::fallback))
            .notes(skipped.map(|skipped| format!("Left out: {}.", skipped.reason)))
            .notes(fitted::guesses(&self.unseen))
            .notes(self.problem.is_none().then_some(self.caveat))
    }
}

/// A difference that is only rounding error shows as zero.
fn rounded(value: f64, places: usize) -> String {
    number::decimals(
        if value.abs() < 0.5 / 10f64.powi(places as i32) { 0.0 } else { value },
        places,
    )
}

/// Two, or more if the rewards are small.
fn decimals(records: &[Record]) -> usize {
    let largest = records.iter().map(|it| it.tdr.abs()).fold(1e-6, f64::max);
    (3.0 - largest.log10().floor()).max(2.0) as usize
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        self.by_select().map(|records| self.table(records)).collect()
    }

    fn page(&self) -> Page {
        self.by_select().fold(Page::default(), |page, records| {
            let bar = |it: &Record| {
                let gain = it.gain_over_random?;
                Some(Bar {
                    name: it.policy.into(),
                    parts: vec![gain],
                    text: rounded(gain, decimals(records)),
                })
            };
            let bars = records.iter().filter_map(bar).collect();
            let gains = Plot::bars("Gain over random play", Axis::linear(plots::REWARD), &[], bars);
            let raster = |it: &Record| plots::raster(it.policy, it.arms, &it.raster);
            page.tables([self.table(records)])
                .plots([gains].into_iter().chain(records.iter().map(raster)))
        })
    }
}
