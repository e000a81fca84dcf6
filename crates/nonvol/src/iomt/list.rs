//! `nonvol iomt list`: the programs, and what each takes from a WFDB record.

use crate::{Command, Error};
use nonvol_iomt::programs;
use nonvol_report::{Report, Table};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The options of `nonvol iomt list`, which has none.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Options {}

/// A program.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    /// Its name.
    pub program: &'static str,
    /// What it does.
    pub about: &'static str,
    /// What it takes from a WFDB record, if it has a use for one.
    pub takes: Option<&'static str>,
}

/// The programs.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// One for each.
    pub results: Vec<Record>,
}

/// Lists the programs.
pub fn run(_: &Options) -> Result<Results, Error> {
    let record =
        |&programs::Named { name, about, takes, .. }| Record { program: name, about, takes };
    Ok(Results { results: programs::ALL.iter().map(record).collect() })
}

impl Command for Options {
    const NAME: &str = "iomt list";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        Vec::new()
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let row = |record: &Record| {
            [record.program, record.about, record.takes.unwrap_or("nothing")]
                .map(String::from)
                .into()
        };
        let header = ["program", "what it does", "what it takes from a WFDB record"];
        vec![Table::new("Medical programs", &header, self.results.iter().map(row))]
    }
}
