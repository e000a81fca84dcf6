//! How many retrainings the chips of `nonvol bandit train` survive.

use super::options::Point;
use crate::bandit::cohort::quartiles;
use crate::{Error, names, progress};
use itertools::Itertools;
use nonvol_bandit::{Ageing, Life, Run, first_stuck_cell, wear_out, write_policies};
use nonvol_report::plot::{Axis, Mark, Series};
use nonvol_report::{Plot, Table, number};
use serde::{Deserialize, Serialize};

/// The options of `nonvol bandit train` that concern wear.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Wear")]
pub struct WearOptions {
    /// How cells are written: plain, sparing (only when off by twice the tolerance, and
    /// without retries), levelled (also
    /// moving the weights between retrainings) or all [default: plain]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub write_policy: Vec<String>,
    /// Retrain each chip, as its cells wear, until it fails. This takes some hundreds of trainings
    #[arg(long)]
    pub retrainings: bool,
    /// The share of a new chip's gain over random play that a good retraining keeps [default: 0.9]
    #[arg(long, value_name = "SHARE", requires = "retrainings")]
    pub least_gain: Option<f64>,
    /// Simulate every retraining, for a device of low endurance
    #[arg(long, requires = "retrainings")]
    pub exact: bool,
}

/// What training does to one chip.
#[derive(Clone, Debug, Serialize)]
pub struct Wear {
    /// How its cells are written. This and the rest are `None` for a digital recipe.
    pub write_policy: Option<String>,
    /// The trainings until its first cell would stick, if wear changed nothing before then.
    pub retrainings_to_first_stuck_cell: Option<u64>,
    /// Its simulated life, if that was asked for and has an end.
    #[serde(flatten)]
    pub life: Option<Life>,
}

/// The wear of each seed of each combination that has cells.
#[derive(Clone, Debug, Default)]
pub(crate) struct Survival {
    ageing: Option<Ageing>,
    cohorts: Vec<(String, Vec<Wear>)>,
}

impl WearOptions {
    pub(super) fn policies(&self) -> Result<Vec<&'static str>, Error> {
        let all = write_policies().collect_vec();
        names::choose("write policy", &names::or(&self.write_policy, all[0]), &all, |name| name)
    }
}

impl Survival {
    pub fn new(options: &WearOptions) -> Result<Self, Error> {
        let least_gain = options.least_gain.unwrap_or(Ageing::default().least_gain);
        let ageing = Ageing { least_gain, exact: options.exact };
        ageing.check()?;
        Ok(Self { ageing: options.retrainings.then_some(ageing), cohorts: Vec::new() })
    }

    /// Finds the wear of each of a combination's runs.
    pub(super) fn add(&mut self, point: &Point, runs: &[Run]) -> Result<Vec<Wear>, Error> {
        let lives = match self.ageing {
            Some(ageing) => {
                let bar = progress::bar("Retraining", None);
                wear_out(runs, &point.training, ageing, &|| bar.inc(1))?
            }
            None => vec![None; runs.len()],
        };
        let wear = |(run, life)| {
            Ok(Wear {
                write_policy: point.chip.as_ref().map(|_| point.training.write_policy.clone()),
                retrainings_to_first_stuck_cell: first_stuck_cell(run, &point.training)?,
                life,
            })
        };
        let chips: Vec<_> = runs.iter().zip(lives).map(wear).collect::<Result<_, Error>>()?;
        self.cohorts.extend(point.chip.as_ref().map(|_| (point.name.clone(), chips.clone())));
        Ok(chips)
    }

    pub fn table(&self) -> Option<Table> {
        let row = |(name, chips): &(String, Vec<Wear>)| {
            let of_lives = |value: fn(&Life) -> Option<f64>| {
                quartiles(chips.iter().filter_map(|chip| value(chip.life.as_ref()?)))
            };
            let first = chips.iter().filter_map(|chip| chip.retrainings_to_first_stuck_cell);
            let mut row = vec![name.clone(), count(quartiles(first.map(|it| it as f64))[1])];
            if self.ageing.is_some() {
                let [low, median, high] = of_lives(|life| Some(life.retrainings as f64)).map(count);
                row.extend([
                    median,
                    if low == high { String::new() } else { format!("{low} to {high}") },
                    number::percent(of_lives(|life| life.good_share)[1]),
                    number::percent(of_lives(|life| life.mean_gain_share)[1]),
                    count(of_lives(|life| Some(life.stuck_cells as f64))[1]),
                ]);
            }
            row
        };
        let header = [
            "recipe",
            "first stuck cell",
            "survived",
            "quartiles",
            "good",
            "mean gain",
            "stuck cells",
        ];
        let header = &header[..if self.ageing.is_some() { header.len() } else { 2 }];
        let mut notes = vec![
            "The first stuck cell is projected from one training. It is not the chip's end.".into(),
        ];
        notes.push(match self.ageing {
            Some(Ageing { least_gain, .. }) => format!(
                "A chip survives until most retrainings keep under {} of a new chip's gain.",
                number::percent(least_gain)
            ),
            None => {
                "--retrainings simulates the whole life, and --write-policy lengthens it.".into()
            }
        });
        let chips = self.cohorts.iter().flat_map(|(_, chips)| chips);
        if self.ageing.is_some() && chips.clone().any(|chip| chip.life.is_none()) {
            notes.push(
                "A chip is left out if it does not wear out, or gains nothing when new.".into(),
            );
        }
        let table = Table::new("Wear, in retrainings", header, self.cohorts.iter().map(row));
        (!self.cohorts.is_empty()).then(|| table.drop_empty().notes(notes))
    }

    /// The reward of each combination's first chip as it ages. It is empty without simulated lives.
    pub fn plot(&self) -> Plot {
        let mut series = Vec::new();
        for (colour, (name, chips)) in self.cohorts.iter().enumerate() {
            let Some(Life { samples, .. }) = &chips[0].life else { continue };
            let some = samples.iter().skip(2).step_by(samples.len().div_ceil(500));
            let points = some.map(|it| (it.age as f64, it.gain_share));
            series.push(Series::new(name, Mark::Dots, colour, points));
        }
        let axes = [Axis::log("retrainings"), Axis::linear("gain").spelt(number::percent)];
        Plot::lines("Reward as the cells wear", axes, series)
            .caption("Each dot is a simulated retraining of the first seed's chip.")
    }
}

fn count(value: f64) -> String {
    if value < 1000.0 { format!("{value:.0}") } else { number::brief(value) }
}
