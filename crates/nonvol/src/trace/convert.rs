//! `nonvol trace convert`: rewrites a trace, or a cut of it, in clean NVMain text.

use crate::output::{Access, Output};
use crate::{Command, Error, input::Source, names};
use nonvol_codec::Line;
use nonvol_report::{Report, Table, number};
use nonvol_trace::{Compression, Format, Op, Request, Version, Writer};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The options of `nonvol trace convert`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// A trace, plain or compressed, or - for standard input
    pub input: PathBuf,
    /// The new trace. An ending of .zst, .gz or .xz compresses it
    pub output: PathBuf,
    /// The format of the input
    #[arg(long, value_name = "NAME", help = names::format_help())]
    pub format: Option<String>,
    /// Write version 0, which drops the old data of each line
    #[arg(long)]
    pub v0: bool,
    /// Leave out this many writes at the start, and the reads among them
    #[arg(long, value_name = "WRITES", default_value_t)]
    pub skip: u64,
    /// Stop after this many writes
    #[arg(long, value_name = "WRITES")]
    pub limit: Option<u64>,
}

/// The trace that was written.
#[derive(Clone, Debug, Serialize)]
pub struct Converted {
    /// Its path.
    pub output: String,
    /// `nvmain-v0` or `nvmain-v1`.
    pub format: &'static str,
    /// `none`, `zstd`, `gzip` or `xz`.
    pub compression: &'static str,
    /// Its read requests.
    pub reads: u64,
    /// Its write requests.
    pub writes: u64,
}

/// Writes the new trace, which only its owner may read.
pub fn run(options: &Options) -> Result<Converted, Error> {
    let source = Source::one(&options.input, &options.format)?;
    let mut output = Output::create(&options.output, options.inputs(), Access::Owner)?;
    let (compression, failed) =
        (Compression::of_name(&options.output), Error::in_file(&options.output));
    let converted = source.read("Converting", |trace| {
        let format = Format {
            version: if options.v0 { Version::Zero } else { Version::One },
            ..trace.format()
        };
        // Version 0 leaves old data to be worked out: it is what was last written there.
        let needs_image = format.has_data && !options.v0 && trace.format().version == Version::Zero;
        let mut image = FxHashMap::<u64, Line>::default();

        let mut writer = Writer::new(&mut output, format, compression).map_err(failed)?;
        let (mut skipped, mut reads, mut writes) = (0, 0, 0);
        'trace: while let Some(requests) = trace.next_batch()? {
            for &request in requests {
                if options.limit == Some(writes) {
                    break 'trace;
                }
                let is_write = request.op == Op::Write;
                let old =
                    (needs_image && is_write).then(|| image.insert(request.line(), request.data));
                if skipped < options.skip {
                    skipped += u64::from(is_write);
                    continue;
                }
                writer
                    .write(&Request { old: old.flatten().unwrap_or(request.old), ..request })
                    .map_err(failed)?;
                *if is_write { &mut writes } else { &mut reads } += 1;
            }
        }
        writer.finish().map_err(failed)?;
        let (output, compression) = (options.output.display().to_string(), compression.name());
        Ok(Converted { output, format: format.name(), compression, reads, writes })
    })?;
    output.commit()?;
    Ok(converted)
}

impl Command for Options {
    const NAME: &str = "trace convert";
    type Results = Converted;

    fn run(&self) -> Result<Converted, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        vec![&self.input]
    }

    fn output(&self) -> Option<&Path> {
        Some(&self.output)
    }
}

impl Report for Converted {
    fn tables(&self) -> Vec<Table> {
        let title = format!("{}: {}, compression {}", self.output, self.format, self.compression);
        vec![Table::new(
            title,
            &["reads", "writes"],
            [[self.reads, self.writes].map(number::count).to_vec()],
        )]
    }
}
