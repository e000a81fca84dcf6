//! `nonvol iomt profile`: the process counters of the programs, labelled together.

use super::{Signals, succeeded};
use crate::profile::{self, Results, Sampling};
use crate::{Command, Error, progress};
use nonvol_trace::record::Program;
use serde::Deserialize;
use std::path::{Path, PathBuf};

const DEFAULT_DURATION: f64 = 3.0;
const DEFAULT_DUTY: f64 = 0.5;

/// The options of `nonvol iomt profile`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Programs from `iomt list` [default: all]
    #[arg(value_name = "NAME", value_delimiter = ',')]
    pub names: Vec<String>,
    /// What they run on.
    #[command(flatten)]
    #[serde(flatten)]
    pub signals: Signals,
    /// How long each program is run, again and again [default: 3]
    #[arg(long, value_name = "SECONDS")]
    pub duration: Option<f64>,
    /// The share of that time spent working. The rest is sleep, as on a battery [default: 0.5]
    #[arg(long, value_name = "SHARE")]
    pub duty: Option<f64>,
    /// How rows are taken, priced and saved.
    #[command(flatten)]
    #[serde(flatten)]
    pub sampling: Sampling,
    /// The `nonvol` binary that runs the programs, if the calling program is not it.
    #[arg(skip)]
    pub nonvol: Option<PathBuf>,
}

/// Profiles each program in turn.
pub fn run(options: &Options) -> Result<Results, Error> {
    let (duration, duty) =
        (options.duration.unwrap_or(DEFAULT_DURATION), options.duty.unwrap_or(DEFAULT_DUTY));
    super::run::check_pace(duration, duty)?;
    let programs = options.signals.programs(&options.names)?;
    options.signals.open()?;
    options.sampling.gather(options.inputs(), || {
        let (bar, mut rows) = (progress::bar("Profiling", Some(programs.len() as u64)), Vec::new());
        for program in bar.wrap_iter(programs.iter()) {
            let mut words = options.signals.command_line(options.nonvol.as_deref(), program)?;
            words
                .extend([format!("--duration={duration}").into(), format!("--duty={duty}").into()]);
            let (own, status) =
                profile::rows(&Program::new(words), program.name, &options.sampling)?;
            succeeded(program, status)?;
            rows.extend(own);
        }
        Ok((rows, 0))
    })
}

impl Command for Options {
    const NAME: &str = "iomt profile";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        self.signals.wfdb.as_deref().into_iter().collect()
    }

    fn sources(&self) -> Vec<PathBuf> {
        self.signals.files()
    }

    fn output(&self) -> Option<&Path> {
        self.sampling.output.as_deref()
    }
}
