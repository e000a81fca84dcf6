//! `nonvol iomt`: the medical benchmark programs.

pub mod list;
pub mod profile;
pub mod record;
pub mod run;

use crate::{Error, cli, names};
use nonvol_iomt::{programs, programs::Named, wfdb::Record};
use serde::Deserialize;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// What the programs run on.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Signals {
    /// A WFDB record, such as mitdb/100 [default: generated signals]
    #[arg(long, alias = "record", value_name = "RECORD")]
    pub wfdb: Option<PathBuf>,
    /// Seed of what is generated
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
}

impl Signals {
    /// The programs with these names. No name, or `all`, means all that can take the record.
    fn programs(&self, names: &[String]) -> Result<Vec<Named>, Error> {
        let mut chosen =
            names::choose("program", &names::or(names, "all"), programs::ALL, |p| p.name)?;
        let is_unfit = |program: &Named| self.wfdb.is_some() && program.takes.is_none();
        match chosen
            .iter()
            .find(|program| is_unfit(program) && names::includes(names, program.name))
        {
            Some(Named { name, .. }) => Err(Error::Usage(format!(
                "{name} has no use for a WFDB record, and makes its own input; leave out --wfdb"
            ))),
            None => {
                chosen.retain(|program| !is_unfit(program));
                Ok(chosen)
            }
        }
    }

    fn open(&self) -> Result<Option<Record>, Error> {
        Ok(self.wfdb.as_deref().map(Record::open).transpose()?)
    }

    fn files(&self) -> Vec<PathBuf> {
        self.wfdb.as_deref().map(Record::files).unwrap_or_default()
    }

    /// The words that run a program on these signals in a process of its own.
    fn command_line(&self, nonvol: Option<&Path>, program: &Named) -> Result<Vec<OsString>, Error> {
        let mut words = match (nonvol, cli::LAUNCHER.get()) {
            (Some(path), _) => vec![path.into()],
            (None, Some(words)) => words.clone(),
            (None, None) => {
                vec![std::env::current_exe().map_err(Error::in_file("nonvol".as_ref()))?.into()]
            }
        };
        let options = format!("iomt run {} --quiet --threads 1 --seed {}", program.name, self.seed);
        words.extend(options.split(' ').map(OsString::from));
        words.extend(self.wfdb.iter().flat_map(|record| ["--wfdb".into(), record.into()]));
        Ok(words)
    }
}

/// A program that did not succeed has said why itself.
fn succeeded(program: &Named, exit_status: u8) -> Result<(), Error> {
    match exit_status {
        0 => Ok(()),
        _ => Err(Error::Input(format!("{} ended with status {exit_status}", program.name))),
    }
}
