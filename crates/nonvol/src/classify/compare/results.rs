//! The results of `nonvol classify compare`, and how they are shown.

use crate::classify::ClassRecord;
use nonvol_classify::comparison::{Score, Split};
use nonvol_classify::{Confusion, models::Named};
use nonvol_report::plot::{Axis, Bar};
use nonvol_report::{Page, Plot, Report, Table, number};
use serde::Serialize;

/// The most programs that get a row of their own in a table.
const MOST_SHOWN: usize = 40;

/// The results of `nonvol classify compare`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The traces or tables, as they were named.
    pub inputs: Vec<String>,
    /// The samples that were split.
    pub samples: usize,
    /// The writes in an epoch, for traces.
    pub epoch: Option<u32>,
    /// The names of the features.
    pub features: Vec<String>,
    /// The candidates that each classifier scored in each fold.
    pub budget: usize,
    /// What was left out or filled in, and why.
    pub notes: Vec<String>,
    /// One for each split and classifier.
    pub results: Vec<Record>,
}

/// How one classifier did on one split, pooled over its folds. A score of no samples is NaN.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    /// The classifier.
    pub model: &'static str,
    /// `random` or `program`.
    pub split: &'static str,
    /// The predictions scored.
    pub samples: u64,
    /// The share of them that are right.
    pub accuracy: f64,
    /// The mean sensitivity of the classes that occur.
    pub balanced_accuracy: f64,
    /// The time of one prediction in a batch on one core, as the median of the folds.
    pub predict_ns: Option<f64>,
    /// The bytes of the model's numbers, as the median of the folds.
    pub model_bytes: Option<u64>,
    /// The training rows that it was fitted to, if its cost kept it from taking all.
    pub capped_rows: Option<usize>,
    /// The scores of each class.
    pub classes: Vec<ClassRecord>,
    /// The counts by true class, and then by predicted class.
    pub confusion: Vec<Vec<u64>>,
    /// The scores on each program that was held out.
    pub programs: Vec<ProgramRecord>,
    /// The settings that won in each fold.
    pub settings: Vec<String>,
}

/// The scores on one program.
#[derive(Clone, Debug, Serialize)]
pub struct ProgramRecord {
    /// Its name.
    pub program: String,
    /// The predictions scored.
    pub samples: u64,
    /// The share of them that are right.
    pub accuracy: f64,
    /// The mean sensitivity of the classes that it has.
    pub balanced_accuracy: f64,
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

impl Record {
    pub(super) fn new(
        model: &Named,
        split: Split,
        Score { confusion, by_program, fits }: Score,
        classes: &[String],
        programs: &[String],
    ) -> Self {
        let program = |(name, confusion): (&String, Confusion)| ProgramRecord {
            program: name.clone(),
            samples: confusion.total(),
            accuracy: confusion.accuracy(),
            balanced_accuracy: confusion.balanced_accuracy(),
        };
        let held_out = programs.iter().zip(by_program).filter(|_| split == Split::Program);
        Self {
            model: model.name,
            split: split.name(),
            samples: confusion.total(),
            accuracy: confusion.accuracy(),
            balanced_accuracy: confusion.balanced_accuracy(),
            predict_ns: median(fits.iter().map(|fit| fit.predict_ns)),
            model_bytes: median(fits.iter().map(|fit| fit.bytes as f64)).map(|bytes| bytes as u64),
            capped_rows: model.most_rows.filter(|&most| fits.iter().any(|fit| fit.rows > most)),
            classes: ClassRecord::all(classes, &confusion),
            confusion: confusion.counts,
            programs: held_out.map(program).collect(),
            settings: fits.into_iter().map(|fit| fit.settings).collect(),
        }
    }

    fn class_names(&self) -> Vec<&str> {
        self.classes.iter().map(|class| class.class.as_str()).collect()
    }

    fn confusion_table(&self) -> Table {
        let row = |(class, counts): (&ClassRecord, &Vec<u64>)| {
            [class.class.clone()]
                .into_iter()
                .chain(counts.iter().map(|&n| number::count(n)))
                .collect()
        };
        let title = format!("{}, {} split: samples by predicted class", self.model, self.split);
        let header = [vec!["true class"], self.class_names()].concat();
        Table::new(title, &header, self.classes.iter().zip(&self.confusion).map(row))
    }

    fn confusion_plot(&self) -> Plot {
        let axis =
            |label| Axis::marked(label, self.classes.iter().map(|c| c.class.clone()).enumerate());
        let row = |(class, counts): (&ClassRecord, &Vec<u64>)| {
            counts
                .iter()
                .map(|&n| (class.samples > 0).then(|| n as f64 / class.samples as f64))
                .collect()
        };
        Plot::heat(
            format!("{}, {} split", self.model, self.split),
            [axis("predicted class"), axis("true class")],
            Axis::linear("share of the true class").spelt(number::percent),
            self.classes.iter().zip(&self.confusion).map(row).collect(),
        )
    }
}

/// A share in percent, for tables too dense to repeat the sign.
fn points(share: f64) -> String {
    number::percent(share).replace(" %", "")
}

fn title(records: &[Record]) -> &'static str {
    match records[0].split == Split::Random.name() {
        true => "A random 30 % held out",
        false => "Each program held out",
    }
}

fn overall(records: &[Record]) -> Table {
    let row = |record: &Record| {
        vec![
            record.model.into(),
            number::percent(record.accuracy),
            number::percent(record.balanced_accuracy),
            record.predict_ns.map(|ns| number::duration(ns * 1e-9)).unwrap_or_default(),
            record.model_bytes.map(number::bytes).unwrap_or_default(),
        ]
    };
    let capped = |record: &Record| {
        let rows = number::count(record.capped_rows? as u64);
        Some(format!("{} is fitted to {rows} of the training samples.", record.model))
    };
    let header = ["model", "accuracy", "balanced", "prediction", "size"];
    let table = Table::new(title(records), &header, records.iter().map(row));
    table.drop_empty().notes(records.iter().filter_map(capped))
}

fn by_class(records: &[Record]) -> Table {
    let scores = |class: &ClassRecord| {
        format!("{} / {:>4}", points(class.sensitivity), points(class.specificity))
    };
    let row = |record: &Record| {
        [record.model.into()].into_iter().chain(record.classes.iter().map(scores)).collect()
    };
    let header = [vec!["model"], records[0].class_names()].concat();
    let title = format!("{}: sensitivity / specificity, in %", title(records));
    Table::new(title, &header, records.iter().map(row))
}

fn by_program(records: &[Record]) -> Option<Table> {
    let programs = &records[0].programs;
    let row = |(at, program): (usize, &ProgramRecord)| {
        let scores = records.iter().map(|record| points(record.programs[at].accuracy));
        [program.program.clone(), number::count(program.samples)]
            .into_iter()
            .chain(scores)
            .collect()
    };
    let models = records.iter().map(|record| record.model);
    let header: Vec<&str> = ["program", "samples"].into_iter().chain(models).collect();
    let rows = programs.iter().enumerate().map(row);
    (1..=MOST_SHOWN)
        .contains(&programs.len())
        .then(|| Table::new("Accuracy on each program held out, in %", &header, rows))
}

fn bars(records: &[Record]) -> Plot {
    let bar = |record: &Record| Bar {
        name: record.model.into(),
        parts: vec![record.balanced_accuracy],
        text: number::percent(record.balanced_accuracy),
    };
    let axis = Axis::linear("balanced accuracy").spelt(|share| format!("{:.0} %", 100.0 * share));
    Plot::bars(title(records), axis, &[], records.iter().map(bar).collect())
}

impl Results {
    /// The record of a classifier on a split, if it was run.
    pub fn record(&self, model: &str, split: &str) -> Option<&Record> {
        self.results.iter().find(|record| record.model == model && record.split == split)
    }

    fn splits(&self) -> impl Iterator<Item = &[Record]> {
        self.results.chunk_by(|a, b| a.split == b.split)
    }

    fn summary(&self) -> Table {
        let (samples, features) = (number::count(self.samples as u64), self.features.len());
        let task = self.epoch.map(|epoch| {
            let epoch = number::count(epoch.into());
            format!(
                "A sample is a page in an epoch of {epoch} writes. Its class is the next epoch's."
            )
        });
        let budget =
            format!("Each classifier tries {} candidates on training data alone.", self.budget);
        Table::text(format!("{samples} samples of {features} features"))
            .notes(task.into_iter().chain([budget]).chain(self.notes.iter().cloned()))
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let splits = self.splits().flat_map(|records| [overall(records), by_class(records)]);
        let confusion = self.splits().last().map(|records| records[0].confusion_table());
        [self.summary()].into_iter().chain(splits).chain(confusion).collect()
    }

    fn page(&self) -> Page {
        let start = Page::default().tables([self.summary()]).plots(self.splits().map(bars));
        self.splits().fold(start, |page, records| {
            page.tables([overall(records), by_class(records)])
                .tables(by_program(records))
                .plots(records.iter().map(Record::confusion_plot))
        })
    }
}
