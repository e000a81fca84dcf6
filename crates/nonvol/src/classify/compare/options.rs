//! The options of `nonvol classify compare`.

use crate::{Error, names};
use nonvol_classify::comparison::Split;
use nonvol_classify::models::{self, Named, Search};
use serde::Deserialize;
use std::path::PathBuf;

/// The options of `nonvol classify compare`.
#[derive(Clone, Debug, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Traces with data, or tables of features (CSV, TSV, xlsx), or - for standard input
    /// [default: the built-in recordings]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The classifiers. An empty list is all of them.
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    #[arg(help = names::help("Classifiers", models::ALL, |model| model.name) + " [default: all]")]
    pub model: Vec<String>,
    /// What is held out: random for 30 % of the samples, program for each program in turn
    /// [default: both]
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    pub split: Vec<String>,
    /// Inputs that are one program, such as sqlite,sqlite-32k; repeat it for each such program
    #[arg(long, value_name = "LIST")]
    pub same: Vec<String>,
    /// Candidates that each classifier may score in each fold, a multiple of 4
    #[arg(long, value_name = "N", default_value_t = Self::default().budget)]
    pub budget: usize,
    /// Seed of every random choice
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
    /// Writes in an epoch [default: 10000, or 500 for the short built-in recordings]
    #[arg(long, value_name = "WRITES", help_heading = "Traces")]
    pub epoch: Option<u32>,
    /// The device whose SET and RESET energies define the classes [default: pcm]
    #[arg(long, help_heading = "Traces")]
    pub device: Option<String>,
    /// The column that holds each row's class [default: class]
    #[arg(long, value_name = "COLUMN", help_heading = "Tables")]
    pub label: Option<String>,
    /// The column that names each row's program [default: program, or else the table's name]
    #[arg(long, value_name = "COLUMN", help_heading = "Tables")]
    pub group: Option<String>,
    /// Columns that are not features
    #[arg(long, value_delimiter = ',', value_name = "LIST", help_heading = "Tables")]
    pub exclude: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        let (inputs, model, split, same, seed) = Default::default();
        let (epoch, device, label, group, exclude) = Default::default();
        Self { inputs, model, split, same, budget: 20, seed, epoch, device, label, group, exclude }
    }
}

/// The options that apply to any input, checked.
pub(super) struct Plan {
    pub models: Vec<Named>,
    pub splits: Vec<Split>,
    pub search: Search,
}

impl Options {
    pub(super) fn plan(&self) -> Result<Plan, Error> {
        let &Self { budget, seed, .. } = self;
        let is_valid = (8..=256).contains(&budget) && budget.is_multiple_of(4);
        Error::unless(is_valid, "budget", "a multiple of 4 from 8 to 256")?;
        let (models, splits) = (names::or(&self.model, "all"), names::or(&self.split, "all"));
        Ok(Plan {
            models: names::choose("classifier", &models, models::ALL, |model| model.name)?,
            splits: names::choose("split", &splits, &Split::ALL, |split| split.name())?,
            search: Search { budget, seed },
        })
    }

    /// Whether one of the options for tables is given.
    pub(super) fn is_for_tables(&self) -> bool {
        self.label.is_some() || self.group.is_some() || !self.exclude.is_empty()
    }
}
