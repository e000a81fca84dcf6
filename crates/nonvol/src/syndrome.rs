//! `nonvol syndrome train`: fits the tables of the scheme `syndrome` to traces.

use crate::input::Source;
use crate::output::{Access, Output};
use crate::{Command, Error, progress};
use nonvol_codec::syndrome::Tables;
use nonvol_memory::syndrome_training::{Program, ROUNDS, train};
use nonvol_report::{Report, Table, number};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The options of `nonvol syndrome train`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// NVMain traces with data, plain or compressed, or - for standard input
    #[arg(required = true, value_name = "TRACE")]
    pub traces: Vec<PathBuf>,
    /// The file to write, for the option --tables of replay and lifetime
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

/// The results of `nonvol syndrome train`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The file of tables.
    pub output: String,
    /// One for each trace.
    pub results: Vec<Record>,
}

/// How the tables do on a trace that they were fitted to.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    /// The trace.
    pub trace: String,
    /// Its writes.
    pub writes: u64,
    /// Those that the figures are from.
    pub sampled_writes: u64,
    /// The mean flips of a write under the built-in tables.
    pub built_in_flips: f64,
    /// The same under the new tables.
    pub trained_flips: f64,
}

/// Trains tables and writes their file.
pub fn run(options: &Options) -> Result<Results, Error> {
    let sources = Source::all(&options.traces)?;
    let output = Output::create(&options.output, options.inputs(), Access::Usual)?;
    let programs =
        Source::read_all(&sources, "Reading", usize::MAX, |_, trace| Ok(Program::read(trace)?))?;
    let bar = progress::bar("Training", Some((ROUNDS * programs.len()) as u64));
    let (built_in, tables) = (Tables::built_in(), train(&programs, &|| bar.inc(1))?);
    let record = |(source, program): (&Source, &Program)| {
        let (before, after) = (program.score(&built_in)?, program.score(&tables)?);
        Ok(Record {
            trace: source.name(),
            writes: program.writes,
            sampled_writes: after.writes,
            built_in_flips: before.flips as f64 / before.writes as f64,
            trained_flips: after.flips as f64 / after.writes as f64,
        })
    };
    let results = sources.par_iter().zip(&programs).map(record).collect::<Result<_, Error>>()?;
    output.commit_text(&tables.to_string())?;
    Ok(Results { output: options.output.display().to_string(), results })
}

impl Command for Options {
    const NAME: &str = "syndrome train";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        self.traces.iter().map(PathBuf::as_path).collect()
    }

    fn output(&self) -> Option<&Path> {
        Some(&self.output)
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let row = |record: &Record| {
            let [writes, sampled] = [record.writes, record.sampled_writes].map(number::count);
            let [before, after] = [record.built_in_flips, record.trained_flips]
                .map(|flips| number::decimals(flips, 1));
            vec![record.trace.clone(), writes, sampled, before, after]
        };
        let title = format!("{}: flips in a write", self.output);
        let columns = ["trace", "writes", "sampled", "built-in tables", "these tables"];
        vec![
            Table::new(title, &columns, self.results.iter().map(row)).notes([
                "These traces were fitted. `replay --tables` scores on others.".to_owned(),
            ]),
        ]
    }
}
