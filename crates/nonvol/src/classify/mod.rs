//! `nonvol classify`: compares classifiers, and trains and applies the one that gives WHEAL its
//! classes.

pub mod compare;
pub mod predict;
pub mod train;

use crate::{Error, input::Source};
use nonvol_classify::Confusion;
use nonvol_device::{Device, Digital};
use nonvol_memory::workload::{Class, Model, Sampling, Scores};
use nonvol_report::{Table, number};
use serde::Serialize;
use std::path::{Path, PathBuf};

/// How well one model predicted the next epoch's classes. A score with no pages behind it is NaN.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    /// The trace that was scored, if it was one alone.
    pub trace: Option<String>,
    /// `woa-elm`, or the baseline `last`, which predicts that a page keeps its class.
    pub model: &'static str,
    /// `random` for pages kept out of a fit to the same traces, `program` for a trace that the
    /// model was not fitted to, and `fitted` for one that it was, going by the file's name.
    pub split: &'static str,
    /// The predictions scored.
    pub samples: u64,
    /// The share of them that are right.
    pub accuracy: f64,
    /// The mean sensitivity of the classes that occur.
    pub balanced_accuracy: f64,
    /// The scores of each class.
    pub classes: Vec<ClassRecord>,
    /// The time of one prediction in a batch, on this machine.
    pub predict_ns: Option<f64>,
}

/// The scores of one class.
#[derive(Clone, Debug, Serialize)]
pub struct ClassRecord {
    /// Its name.
    pub class: String,
    /// The samples that truly had it.
    pub samples: u64,
    /// The share of those that were predicted to.
    pub sensitivity: f64,
    /// The share of the others that were not.
    pub specificity: f64,
}

impl ClassRecord {
    fn all(names: &[impl AsRef<str>], confusion: &Confusion) -> Vec<Self> {
        let record = |(class, name): (usize, &str)| Self {
            class: name.into(),
            samples: confusion.support(class),
            sensitivity: confusion.sensitivity(class),
            specificity: confusion.specificity(class),
        };
        names.iter().map(AsRef::as_ref).enumerate().map(record).collect()
    }
}

/// How the options `--epoch` and `--device` say that traces are sampled.
pub(crate) fn sampling(epoch: u32, device: &str) -> Result<Sampling, Error> {
    let most = Sampling::MAX_EPOCH;
    Error::unless((1..=most).contains(&epoch), "epoch", format!("from 1 to {most}"))?;
    Ok(Sampling::new(epoch, &crate::names::one_bit(Digital::load(device)?)?))
}

/// Whether a file's name is that of a table.
pub(crate) fn is_table(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    ["csv", "tsv", "tab", "xlsx", "xlsm", "xls"].iter().any(|table| ending == *table)
}

/// The sources for a command that has no use for tables.
fn only_traces(paths: &[PathBuf]) -> Result<Vec<Source<'_>>, Error> {
    let cause = "a workload model is for traces; `nonvol classify compare` takes tables";
    match paths.iter().find(|path| is_table(path)) {
        Some(table) => Err(Error::in_file(table)(cause)),
        None => Source::all(paths),
    }
}

/// An error that blames all inputs together.
fn in_all(names: impl IntoIterator<Item = String>, cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("{}: {cause}", Vec::from_iter(names).join(", ")))
}

/// The records of a model and of the baseline.
fn records(
    model: &Model,
    scores: &Scores,
    trace: Option<String>,
    split: &'static str,
) -> [Record; 2] {
    let record = |name, confusion: &Confusion, predict_ns| Record {
        trace: trace.clone(),
        model: name,
        split,
        samples: confusion.total(),
        accuracy: confusion.accuracy(),
        balanced_accuracy: confusion.balanced_accuracy(),
        classes: ClassRecord::all(&Class::ALL.map(Class::name), confusion),
        predict_ns,
    };
    [record("woa-elm", &scores.model, Some(model.predict_ns())), record("last", &scores.last, None)]
}

/// A table of scores, with each class's sensitivity under its name.
fn table(title: String, records: &[Record]) -> Table {
    let row = |record: &Record| {
        let sensitivities = record.classes.iter().map(|class| class.sensitivity);
        let scores = [record.accuracy, record.balanced_accuracy].into_iter().chain(sensitivities);
        [record.model.into()].into_iter().chain(scores.map(number::percent)).collect()
    };
    let header = [&["model", "accuracy", "balanced"][..], &Class::ALL.map(Class::name)].concat();
    Table::new(title, &header, records.iter().map(row))
}
