//! `nonvol trace info`: what a trace holds.

use crate::{Command, Error, input::Source, names};
use nonvol_memory::{PAGE_BYTES, PAGE_LINES};
use nonvol_report::{Report, Table, number};
use nonvol_trace::Op;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The options of `nonvol trace info`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Options {
    /// A trace, plain or compressed, or - for standard input
    pub trace: PathBuf,
    /// The format of the trace
    #[arg(long, value_name = "NAME", help = names::format_help())]
    pub format: Option<String>,
}

/// What a trace holds.
#[derive(Clone, Debug, Serialize)]
pub struct Info {
    /// The trace, as it was named.
    pub trace: String,
    /// `nvmain-v0`, `nvmain-v1` or the name of another simulator's format.
    pub format: &'static str,
    /// `none`, `zstd`, `gzip` or `xz`.
    pub compression: &'static str,
    /// The read requests.
    pub reads: u64,
    /// The write requests.
    pub writes: u64,
    /// Whether requests carry their data.
    pub has_data: bool,
    /// The distinct 64-byte lines that are written.
    pub lines_written: u64,
    /// The distinct 4 KiB pages that are read or written.
    pub pages_touched: u64,
    /// The cycles that it spans.
    pub cycles: u64,
    /// The packets of a gem5 trace that neither read nor write memory.
    pub skipped: u64,
}

/// Reads the whole trace.
pub fn run(options: &Options) -> Result<Info, Error> {
    let source = Source::one(&options.trace, &options.format)?;
    source.read("Reading", |trace| {
        // For each page, one bit for each line that is written.
        let mut pages = FxHashMap::<u64, u64>::default();
        while let Some(requests) = trace.next_batch()? {
            for request in requests {
                let written =
                    u64::from(request.op == Op::Write) << (request.line() % PAGE_LINES as u64);
                *pages.entry(request.address / PAGE_BYTES).or_default() |= written;
            }
        }
        Ok(Info {
            trace: source.name(),
            format: trace.format_name(),
            compression: trace.compression().name(),
            reads: trace.summary().reads,
            writes: trace.summary().writes,
            has_data: trace.format().has_data,
            lines_written: pages.values().map(|lines| u64::from(lines.count_ones())).sum(),
            pages_touched: pages.len() as u64,
            cycles: trace.summary().cycles(),
            skipped: trace.summary().skipped,
        })
    })
}

impl Command for Options {
    const NAME: &str = "trace info";
    type Results = Info;

    fn run(&self) -> Result<Info, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        vec![&self.trace]
    }
}

impl Report for Info {
    fn tables(&self) -> Vec<Table> {
        let data = if self.has_data { "with data" } else { "without data" };
        let title =
            format!("{}: {} {data}, compression {}", self.trace, self.format, self.compression);
        let counts = [self.reads, self.writes, self.lines_written, self.pages_touched, self.cycles];
        let mut row = counts.map(number::count).to_vec();
        row.push(number::bytes(self.pages_touched * PAGE_BYTES));
        let skipped = (self.skipped > 0).then(|| {
            format!("{} other packets neither read nor write.", number::count(self.skipped))
        });
        vec![
            Table::new(
                title,
                &["reads", "writes", "lines written", "pages touched", "cycles", "footprint"],
                [row],
            )
            .notes(skipped),
        ]
    }
}
