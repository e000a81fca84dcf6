//! `nonvol bandit plan`: today's ranked list.

use super::{Rules, fitted};
use crate::{Command, Error, input, progress};
use nonvol_bandit::{Fit, Pick, Plan, Planning, Reason};
use nonvol_report::plot::{Axis, Mark, Series};
use nonvol_report::{Page, Plot, Report, Table, number};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The most arms that a table or a plot shows.
const SHOWN: usize = 1000;

/// The options of `nonvol bandit plan`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// A model from `bandit fit`
    #[arg(value_name = "MODEL")]
    pub model: PathBuf,
    /// Today's arms: CSV, TSV or xlsx with the columns arm and state, and perhaps eligible, group
    /// and waited (steps since the last play). A model of events needs none
    #[arg(value_name = "STATES")]
    pub states: Option<PathBuf>,
    /// Arms to play today
    #[arg(long, value_name = "M")]
    pub select: usize,
    /// Columns that have other headings, as in arm=patient,group=district
    #[arg(long, value_name = "ROLE=HEADING,…", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// Weight of each step's reward against the one before; 1 plans for the long-run average
    /// [default: 0.99]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    pub discount: Option<f64>,
    /// Steps from the log's last to today, for waits that are taken from the log [default: 1]
    #[arg(long, value_name = "N")]
    pub ahead: Option<u32>,
    /// Draws of the arms from their posterior, to show how stable the plan is [default: up to 100,
    /// or none if they would take long]
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(..=100_000))]
    pub draws: Option<usize>,
    /// Seed of those draws. --chance-floor needs a new one each day [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// What the plan must keep to.
    #[command(flatten)]
    #[serde(flatten)]
    pub rules: Rules,
}

/// The results of `nonvol bandit plan`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The arms that were asked for, M.
    pub select: usize,
    /// The discount.
    pub discount: f64,
    /// The arms to play.
    #[serde(flatten)]
    pub plan: Plan,
    /// What a reader of the plan should know.
    pub notes: Vec<String>,
}

/// Ranks today's arms.
pub fn run(options: &Options) -> Result<Results, Error> {
    let (usual, rules) = (Planning::new(options.select), options.rules.checked()?);
    let has_lots = rules.chance_floor == 0.0 || options.seed.is_some();
    Error::unless(has_lots, "seed", "given with --chance-floor, and be a new one each day")?;
    let fit = input::parse(&options.model, fitted::LONGEST_FIT, Fit::parse)?;
    if options.states.is_none() && !fit.is_of_events() {
        return Err(Error::Usage(
            "name a table of today's states, with the columns arm and state".into(),
        ));
    }
    let ahead = options.ahead.unwrap_or(1);
    let roster = fitted::roster(&fit, options.states.as_deref(), &options.columns, ahead)?;
    let needs_waits = fit.is_of_events() || rules.cool_down > 0 || rules.every.is_some();
    let (discount, seed) =
        (options.discount.unwrap_or(usual.discount), options.seed.unwrap_or(usual.seed));
    let _spinner = progress::spinner("Ranking");
    let plan = nonvol_bandit::plan(
        &fit,
        &roster,
        &Planning { discount, rules, draws: options.draws, seed, ..usual },
    )?;

    let counted = |count: usize, what: &str| {
        (count > 0).then(|| format!("{what}: {}.", number::count(count as u64)))
    };
    let by_rule = plan.picks.iter().any(|pick| pick.reason != Reason::Index);
    let notes = [
        plan.lagrangian.map(fitted::fallback),
        counted(plan.new_arms, "Arms that are new since the fit, and ranked by what all arms share"),
        counted(options.select - plan.picks.len(), "Plays left over, as too few arms are eligible and free"),
        counted(plan.shortfall.overdue, "Arms that are due and find no room today"),
        counted(plan.shortfall.below_quota, "Plays that quotas lack, as too few of their arms are free"),
        counted(plan.picks.iter().filter(|pick| pick.index < 0.0).count(), "Arms in the plan that would do better at rest"),
        (by_rule || plan.index_given_up > 0.0).then(|| {
            let given_up = number::brief(plan.index_given_up);
            format!("The rules give up {given_up} of index today; bandit simulate finds the reward that they cost.")
        }),
        (needs_waits && !roster.has_waits()).then(|| {
            format!("Waits come from the log. Today is its last step plus {ahead} (--ahead), in steps of {}.", fit.step())
        }),
        fitted::guesses(&fitted::unseen(&fit.evidence())),
        Some(fitted::BIAS.into()),
    ];
    Ok(Results {
        select: options.select,
        discount,
        notes: notes.into_iter().flatten().collect(),
        plan,
    })
}

impl Command for Options {
    const NAME: &str = "bandit plan";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        [&*self.model].into_iter().chain(self.states.as_deref()).collect()
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let Plan { picks, arms, draws, .. } = &self.plan;
        let row = |(rank, pick): (u64, &Pick)| {
            let range = pick
                .index_low
                .zip(pick.index_high)
                .map(|(low, high)| [low, high].map(number::brief).join(" to "));
            let reason = match pick.reason {
                Reason::Index => "",
                Reason::Due => "due",
                Reason::Quota => "quota",
                Reason::Chance => "chance",
            };
            vec![
                number::count(rank),
                pick.arm.clone(),
                pick.state.clone(),
                pick.group.clone().unwrap_or_default(),
                number::brief(pick.index),
                range.unwrap_or_default(),
                pick.stability.map(number::percent).unwrap_or_default(),
                number::count(pick.evidence),
                reason.into(),
                if pick.indexable { "" } else { "Lagrangian" }.into(),
            ]
        };
        let header = [
            "rank",
            "arm",
            "state",
            "group",
            "index",
            "90 % range",
            "stability",
            "moves seen",
            "rule",
            "ranking",
        ];
        let title = format!(
            "Play {} of {} arms",
            number::count(picks.len() as u64),
            number::count(*arms as u64)
        );
        let notes = [
            (picks.len() > SHOWN).then(|| format!("These are the first {SHOWN}; --csv gives all.")),
            Some(match draws {
                0 => "--draws 20 would show how stable the plan is.".into(),
                _ => format!(
                    "Stability is the share of {draws} draws from the posterior that keep an arm in the plan."
                ),
            }),
        ];
        let table = Table::new(title, &header, (1..).zip(picks.iter().take(SHOWN)).map(row));
        vec![table.drop_empty().notes(notes.into_iter().flatten()).notes(&self.notes)]
    }

    fn page(&self) -> Page {
        let Plan { picks, curve, arms, .. } = &self.plan;
        let all = Series::new(
            "all arms",
            Mark::Line,
            0,
            curve.iter().map(|&(rank, index)| (rank as f64, index)),
        );
        let lowest = picks.last().map(|pick| [1, *arms].map(|rank| (rank as f64, pick.index)));
        let lowest =
            Series::new("lowest in the plan", Mark::Dashes, 1, lowest.into_iter().flatten());
        let axes = || [Axis::whole("rank"), Axis::linear("index")];
        let band = |(rank, it): (u32, &Pick)| {
            (
                f64::from(rank),
                [it.index_low.unwrap_or(it.index), it.index, it.index_high.unwrap_or(it.index)],
            )
        };
        let bands: Vec<_> = (1..).zip(picks.iter().take(SHOWN)).map(band).collect();
        let plots = [
            Plot::lines("The index of every eligible arm", axes(), vec![all, lowest]).caption(
                "Where the curve is flat around the dashed line, the choice matters little.",
            ),
            Plot::lines("The arms in the plan", axes(), vec![Series::banded("", 0, &bands)])
                .caption("The band holds nine in ten draws from the posterior."),
        ];
        Page::default().plots(plots).tables(self.tables())
    }
}
