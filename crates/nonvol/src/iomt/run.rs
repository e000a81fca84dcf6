//! `nonvol iomt run`: runs programs, and checks their output.

use super::{Pace, Work, defaulting};
use crate::{Command, Error};
use itertools::Itertools;
use nonvol_iomt::{Input, Measure};
use nonvol_report::{Report, Table, number};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The usual duration and duty.
const PACE: (f64, f64) = (0.0, 1.0);

/// The options of `nonvol iomt run`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(mut_arg("duration", defaulting(PACE.0)), mut_arg("duty", defaulting(PACE.1)))]
#[command(mut_arg("names", |names| names.required(true).help("Programs from `iomt list`, or all")))]
pub struct Options {
    /// The programs, and what they run on.
    #[command(flatten)]
    #[serde(flatten)]
    pub work: Work,
    /// How long and how hard they work.
    #[command(flatten)]
    #[serde(flatten)]
    pub pace: Pace,
    /// Print no table
    #[arg(long)]
    pub quiet: bool,
}

/// One figure of a program's output.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    /// The program.
    pub program: &'static str,
    /// What was measured.
    pub measure: &'static str,
    /// Its value.
    pub value: f64,
    /// The least that passes, if it is a check.
    pub at_least: Option<f64>,
    /// The most that passes.
    pub at_most: Option<f64>,
    /// Whether it passed.
    pub passed: Option<bool>,
}

/// The output of each program's last run.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// Whether every check passed. It can be false only on a record.
    pub passed: bool,
    /// The figures.
    pub results: Vec<Record>,
    /// What the programs ran on, unless no table is wanted.
    #[serde(skip)]
    subject: Option<String>,
}

/// Runs each program. A failed check is an error on generated signals, and a result on a record.
pub fn run(options: &Options) -> Result<Results, Error> {
    let (work, (duration, duty)) = (&options.work, options.pace.or(PACE)?);
    let (programs, record) = (work.programs()?, work.open()?);
    let mut results = Vec::new();
    for program in programs {
        let (start, mut input) =
            (Instant::now(), Input { record: record.as_ref(), seed: work.seed });
        let left = || (duration - start.elapsed().as_secs_f64()).max(0.0);
        let measures = loop {
            nonvol_interrupt::check();
            let began = Instant::now();
            let measures = (program.run)(input)?;
            let failed = measures.iter().find(|measure| record.is_none() && !measure.passed());
            if let Some(Measure { name, value, .. }) = failed {
                let (program, seed) = (program.name, input.seed);
                return Err(Error::Input(format!(
                    "{program} failed its check of {name} with {value}, at seed {seed}"
                )));
            }
            let rest = began.elapsed().as_secs_f64() * (1.0 / duty - 1.0);
            std::thread::sleep(Duration::from_secs_f64(rest.min(left())));
            if left() == 0.0 {
                break measures;
            }
            input.seed = input.seed.wrapping_add(1);
        };
        results.extend(measures.iter().map(|measure| Record {
            program: program.name,
            measure: measure.name,
            value: measure.value,
            at_least: measure.expected.as_ref().map(|range| *range.start()),
            at_most: measure.expected.as_ref().map(|range| *range.end()),
            passed: measure.expected.is_some().then(|| measure.passed()),
        }));
    }
    let subject =
        record.map_or("generated input".into(), |record| record.header.display().to_string());
    let passed = results.iter().all(|record| record.passed != Some(false));
    Ok(Results { passed, results, subject: (!options.quiet).then_some(subject) })
}

impl Command for Options {
    const NAME: &str = "iomt run";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        self.work.wfdb.as_deref().into_iter().collect()
    }

    fn sources(&self) -> Vec<PathBuf> {
        self.work.files()
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let Some(subject) = &self.subject else { return Vec::new() };
        let show = |value: f64| match value.fract() {
            0.0 if value >= 0.0 => number::count(value as u64),
            _ => number::plain(value),
        };
        let row = |record: &Record| {
            let expected =
                record.at_least.into_iter().chain(record.at_most).dedup().map(show).join(" to ");
            let verdict =
                record.passed.map_or("", |passed| if passed { "passed" } else { "FAILED" });
            vec![record.measure.replace('_', " "), show(record.value), expected, verdict.into()]
        };
        let table = |records: &[Record]| {
            let title = format!("{} on {subject}", records[0].program);
            Table::new(title, &["measure", "value", "expected", "check"], records.iter().map(row))
                .drop_empty()
        };
        self.results.chunk_by(|a, b| a.program == b.program).map(table).collect()
    }
}
