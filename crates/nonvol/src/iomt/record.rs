//! `nonvol iomt record`: a trace of each program's work.

use super::{Signals, succeeded};
use crate::record::{self, Recorded, Recorder};
use crate::{Bytes, Command, Error, progress};
use nonvol_report::{Report, Table, number};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// As on a small embedded core.
const DEFAULT_CACHE: Bytes = Bytes(32 << 10);
const DEFAULT_WAYS: u64 = 4;

/// The options of `nonvol iomt record`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Programs from `iomt list` [default: all]
    #[arg(value_name = "NAME", value_delimiter = ',')]
    pub names: Vec<String>,
    /// The folder that gets a NAME.nvt.zst for each
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// What they run on.
    #[command(flatten)]
    #[serde(flatten)]
    pub signals: Signals,
    /// Size of the cache in front of the memory [default: 32KiB]
    #[arg(long, value_name = "SIZE")]
    pub cache: Option<Bytes>,
    /// Lines in each set of the cache [default: 4]
    #[arg(long, value_name = "N")]
    pub ways: Option<u64>,
    /// Leave out this many writes at the start, and the reads among them
    #[arg(long, value_name = "WRITES")]
    pub skip: Option<u64>,
    /// Record at most this many writes of each
    #[arg(long, value_name = "WRITES")]
    pub limit: Option<u64>,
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
    let &Options { ref signals, cache, ways, skip, limit, .. } = options;
    let mut plan = Vec::new();
    for program in signals.programs(&options.names)? {
        let recorder = Recorder {
            program: signals.command_line(options.nonvol.as_deref(), &program)?,
            cache: cache.or(Some(DEFAULT_CACHE)),
            ways: ways.or(Some(DEFAULT_WAYS)),
            skip,
            limit,
            stop: limit.is_some(),
            workers_only: true,
            ..Default::default()
        };
        recorder.check()?;
        let output = options.output.join(format!("{}.nvt.zst", program.name));
        plan.push((program, record::Options { output, recorder }));
    }
    signals.open()?;
    nonvol_trace::record::prepare()?;
    std::fs::create_dir_all(&options.output).map_err(Error::in_file(&options.output))?;

    let bar = progress::bar("Recording", Some(plan.len() as u64));
    let results = bar.wrap_iter(plan.iter()).map(|(program, options)| {
        let recorded = record::run_if(options, |status| succeeded(program, status))?;
        Ok(Recorded { program: program.name.into(), ..recorded })
    });
    Ok(Results { results: results.collect::<Result<_, Error>>()? })
}

impl Command for Options {
    const NAME: &str = "iomt record";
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
