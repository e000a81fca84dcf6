//! `nonvol iomt`: the medical benchmark programs.

pub mod list;
pub mod profile;
pub mod record;
pub mod run;

use crate::{Error, cli, names};
use clap::Arg;
use nonvol_iomt::{programs, programs::Named, wfdb::Record};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::{ffi::OsString, fmt::Display};

/// Some programs, and what they run on.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Work {
    /// Programs from `iomt list` [default: all]
    #[arg(value_name = "NAME", value_delimiter = ',')]
    pub names: Vec<String>,
    /// A WFDB record, such as mitdb/100 [default: generated signals]
    #[arg(long, alias = "record", value_name = "RECORD")]
    pub wfdb: Option<PathBuf>,
    /// Seed of what is generated
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
}

/// How long and how hard each program works. Each command has its own defaults.
#[derive(Clone, Copy, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pace {
    /// Run each again, with the next seed, until this many seconds have passed
    #[arg(long, value_name = "SECONDS")]
    pub duration: Option<f64>,
    /// The share of that time spent working. The rest is sleep, as on a battery
    #[arg(long, value_name = "SHARE")]
    pub duty: Option<f64>,
}

impl Pace {
    /// The duration and the duty, with these in place of any that is not given.
    fn or(self, (duration, duty): (f64, f64)) -> Result<(f64, f64), Error> {
        let (duration, duty) = (self.duration.unwrap_or(duration), self.duty.unwrap_or(duty));
        Error::unless((0.0..=1e9).contains(&duration), "duration", "from 0 to 1e9")?;
        Error::unless((0.001..=1.0).contains(&duty), "duty", "from 0.001 to 1")?;
        Ok((duration, duty))
    }
}

/// Gives the help of an option another default.
fn defaulting(value: impl Display) -> impl FnOnce(Arg) -> Arg {
    move |option| {
        let help = option.get_help().map(ToString::to_string).unwrap_or_default();
        let help = help.split_once(" [default").map_or(&*help, |(text, _)| text);
        option.help(format!("{help} [default: {value}]"))
    }
}

impl Work {
    /// The programs. No name, or `all`, means all that can take the record.
    fn programs(&self) -> Result<Vec<Named>, Error> {
        let names = &self.names;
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

    /// The words that run a program on this input in a process of its own.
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
