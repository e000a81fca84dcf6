//! `nonvol iomt record`: a trace of each program's work.

use super::{Work, defaulting, succeeded};
use crate::record::{self, Capture, Recorded};
use crate::{Bytes, Command, Error, progress, queue::side_by_side};
use nonvol_report::{Report, Table, number};
use nonvol_trace::record::Program;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// As on a small embedded core.
const DEFAULT_CACHE: Bytes = Bytes(32 << 10);
const DEFAULT_WAYS: u64 = 4;

/// The options of `nonvol iomt record`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(mut_arg("cache", defaulting("32KiB")), mut_arg("ways", defaulting(DEFAULT_WAYS)))]
pub struct Options {
    /// The programs, and what they run on.
    #[command(flatten)]
    #[serde(flatten)]
    pub work: Work,
    /// The folder that gets a NAME.nvt.zst for each
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// Their cache, and the part of each run that is kept.
    #[command(flatten)]
    #[serde(flatten)]
    pub capture: Capture,
    /// The `nonvol` binary that runs the programs, if the calling program is not it.
    #[arg(skip)]
    pub nonvol: Option<PathBuf>,
}

/// The traces.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// One for each program.
    pub results: Vec<Recorded>,
}

/// Records each program's work, without its start-up, the making of its input or its checks.
pub fn run(options: &Options) -> Result<Results, Error> {
    let &Options { ref work, capture, .. } = options;
    let (cache, ways) =
        (capture.cache.or(Some(DEFAULT_CACHE)), capture.ways.or(Some(DEFAULT_WAYS)));
    let mut plan = Vec::new();
    for program in work.programs()? {
        let words = work.command_line(options.nonvol.as_deref(), &program)?;
        let mut take =
            Capture { cache, ways, ..capture }.of(Program::new(words), capture.limit.is_some())?;
        take.window.workers_only = true;
        plan.push((program, take));
    }
    work.open()?;
    nonvol_trace::record::prepare()?;
    std::fs::create_dir_all(&options.output).map_err(Error::in_file(&options.output))?;

    let bar = progress::bar("Recording", Some(plan.len() as u64));
    let results = side_by_side(&plan, usize::MAX, |(program, take)| {
        let path = options.output.join(format!("{}.nvt.zst", program.name));
        let recorded = record::save(take, &path, |status| succeeded(program, status))?;
        bar.inc(1);
        Ok(Recorded { program: program.name.into(), ..recorded })
    })?;
    Ok(Results { results })
}

impl Command for Options {
    const NAME: &str = "iomt record";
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
        Some(&self.output)
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let row = |Recorded { program, output, reads, writes, .. }: &Recorded| {
            vec![program.clone(), output.clone(), number::count(*reads), number::count(*writes)]
        };
        let header = ["program", "trace", "reads", "writes"];
        vec![Table::new("Recordings", &header, self.results.iter().map(row))]
    }
}
