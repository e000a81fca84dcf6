//! `nonvol classify predict`: the class of each page in each epoch, and how often it is right.

use super::Record;
use crate::{Command, Error, input, output::CsvOutput};
use nonvol_memory::workload::{Class, Model, PagePrediction, Scores};
use nonvol_report::{Report, Table, inert, number};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The options of `nonvol classify predict`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// NVMain traces with data, plain or compressed, or - for standard input
    #[arg(required = true, value_name = "TRACE")]
    pub traces: Vec<PathBuf>,
    /// A model from `classify train`, in place of the built-in one
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// Write each page's predicted and actual class in each epoch to a CSV file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

/// The results of `nonvol classify predict`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The workload of each trace.
    pub workloads: Vec<Workload>,
    /// The scores of the model and of the baseline on each trace.
    pub results: Vec<Record>,
}

/// What the model made of one trace.
#[derive(Clone, Debug, Serialize)]
pub struct Workload {
    /// The trace, as it was named.
    pub trace: String,
    /// The predictions of normal, medium, heavy and very heavy.
    pub predicted: [u64; Class::ALL.len()],
}

/// Classifies each trace.
pub fn run(options: &Options) -> Result<Results, Error> {
    let (sources, model) =
        (super::only_traces(&options.traces)?, input::model(options.model.as_deref())?);
    let model = Model::or_built_in(model.as_ref());
    let header = ["trace", "epoch", "page", "predicted", "actual"];
    let create = |path| CsvOutput::create(path, options.inputs(), &header);
    let mut output = options.output.as_deref().map(create).transpose()?;

    let (mut workloads, mut results) = (Vec::new(), Vec::new());
    for source in sources {
        let mut workload = Workload { trace: source.name(), predicted: Default::default() };
        let visit = |PagePrediction { epoch, address, predicted, actual }| {
            workload.predicted[predicted as usize] += 1;
            if let Some(output) = &mut output {
                output.push((
                    inert(&workload.trace),
                    epoch,
                    format!("{address:#x}"),
                    predicted.name(),
                    actual.map(Class::name),
                ));
            }
        };
        let scores = source.read("Classifying", |trace| Ok(Scores::of(model, trace, visit)?))?;
        let split =
            if model.trained_on.contains(&source.short_name()) { "fitted" } else { "program" };
        results.extend(super::records(model, &scores, Some(source.name()), split));
        workloads.push(workload);
    }
    output.map(CsvOutput::commit).transpose()?;
    Ok(Results { workloads, results })
}

impl Command for Options {
    const NAME: &str = "classify predict";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        input::files(&self.traces, &self.model, &[])
    }

    fn output(&self) -> Option<&Path> {
        self.output.as_deref()
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let table = |(workload, records): (&Workload, &[Record])| {
            let counts = Class::ALL.map(|class| {
                format!("{} {}", number::count(workload.predicted[class as usize]), class.name())
            });
            let title = format!("{}: pages predicted {}", workload.trace, counts.join(", "));
            match &records[0] {
                Record { samples: 0, .. } => {
                    Table::text(title).notes(["Scoring them needs two whole epochs."])
                }
                Record { split: "fitted", .. } => super::table(title, records)
                    .notes(["The model was fitted to a trace of this name."]),
                _ => super::table(title, records),
            }
        };
        self.workloads.iter().zip(self.results.chunks(2)).map(table).collect()
    }
}
