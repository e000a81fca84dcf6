//! The WHEAL paper's experiments.

mod claims;
mod controllers;
pub(super) mod inputs;
mod page;
mod tables;

pub use controllers::{Outcome, Program};

use super::Options;
use crate::classify::compare;
use crate::{Error, recordings};
use inputs::Inputs;
use serde::Serialize;

/// The classifiers that WHEAL's is set against, each with the paper's name for it.
const RIVALS: [(&str, &str); 6] = [
    ("svm", "SVM"),
    ("knn", "KNN"),
    ("tree", "DT"),
    ("mlp", "ANN-1"),
    ("deep-mlp", "ANN-2"),
    ("bayes", "naive Bayes"),
];

/// Everything that was measured.
#[derive(Clone, Debug, Serialize)]
pub struct Experiments {
    /// Whether the traces are the built-in ones, which are short cuts of whole recordings.
    pub short_cuts: bool,
    /// The writes in an epoch.
    pub epoch: u32,
    /// The paper's own task: an interval's class from its process counters, on a random 30 %.
    pub same_interval: compare::Results,
    /// A controller's task: a page's class in the next epoch, on programs held out whole.
    pub next_epoch: compare::Results,
    /// What each controller does under each program.
    pub programs: Vec<Program>,
}

impl Experiments {
    pub(super) fn run(options: &Options) -> Result<Self, Error> {
        let inputs = Inputs::new(options)?;
        let (sources, epoch) = (inputs.sources()?, options.epoch.unwrap_or(inputs.usual_epoch()));
        let models = ["woa-elm"].into_iter().chain(RIVALS.map(|rival| rival.0));
        let task = |split: &str| compare::Options {
            model: models.clone().chain(["elm", "last"]).map(String::from).collect(),
            split: vec![split.into()],
            seed: options.seed,
            ..Default::default()
        };
        let examples = controllers::examples(&sources, epoch, options.seed)?;
        let same_interval =
            on_profiles(compare::Options { inputs: inputs.tables.clone(), ..task("random") })?;
        let next_epoch = compare::Options { epoch: Some(epoch), ..task("program") };
        Ok(Self {
            short_cuts: inputs.traces.is_empty(),
            epoch,
            same_interval: untimed(same_interval),
            next_epoch: untimed(compare::on_traces(&sources, &next_epoch)?),
            programs: controllers::run(&sources, examples, options.seed)?,
        })
    }

    /// The two tasks, each with its name.
    fn tasks(&self) -> [(&'static str, &compare::Results); 2] {
        [("same interval", &self.same_interval), ("next epoch", &self.next_epoch)]
    }
}

/// Compares on tables of process counters, or on the built-in one if there are none.
fn on_profiles(options: compare::Options) -> Result<compare::Results, Error> {
    let results = match options.inputs.is_empty() {
        true => compare::on_tables(&[("the built-in table", &recordings::counters())], &options)?,
        false => compare::run(&options)?,
    };
    // Only the rows of a profile follow each other in time, as `last` needs.
    if results.record("last", "random").is_none() {
        let (tables, columns) = (results.inputs.join(", "), "program, time_s and energy_j");
        let cause = format!("a table must be from `nonvol profile`, with the columns {columns}");
        return Err(Error::Input(format!("{tables}: {cause}")));
    }
    Ok(results)
}

/// Times differ from run to run, and no claim here rests on them.
fn untimed(mut results: compare::Results) -> compare::Results {
    results.results.iter_mut().for_each(|record| record.predict_ns = None);
    results
}
