//! `nonvol iomt profile`: the process counters of the programs, labelled together.

use super::{Pace, Work, defaulting, succeeded};
use crate::profile::{self, Results, Sampling};
use crate::{Command, Error, progress};
use nonvol_trace::record::Program;
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// The usual duration and duty.
const PACE: (f64, f64) = (3.0, 0.5);

/// The options of `nonvol iomt profile`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(mut_arg("duration", defaulting(PACE.0)), mut_arg("duty", defaulting(PACE.1)))]
pub struct Options {
    /// The programs, and what they run on.
    #[command(flatten)]
    #[serde(flatten)]
    pub work: Work,
    /// How long and how hard they work.
    #[command(flatten)]
    #[serde(flatten)]
    pub pace: Pace,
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
    let ((duration, duty), programs) = (options.pace.or(PACE)?, options.work.programs()?);
    options.work.open()?;
    let files = options.sources();
    options.sampling.gather(files.iter().map(PathBuf::as_path).collect(), || {
        let (bar, mut rows) = (progress::bar("Profiling", Some(programs.len() as u64)), Vec::new());
        for program in bar.wrap_iter(programs.iter()) {
            let mut words = options.work.command_line(options.nonvol.as_deref(), program)?;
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
        self.work.wfdb.as_deref().into_iter().collect()
    }

    fn sources(&self) -> Vec<PathBuf> {
        self.work.files()
    }

    fn output(&self) -> Option<&Path> {
        self.sampling.output.as_deref()
    }
}
