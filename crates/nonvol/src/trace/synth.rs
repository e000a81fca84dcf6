//! `nonvol trace synth`: makes up a trace with a known pattern.

use super::convert::Converted;
use crate::output::{Access, Output};
use crate::{Bytes, Command, Error};
use nonvol_codec::Line;
use nonvol_trace::synth::{self, Synth};
use nonvol_trace::{Compression, Format, Op, Version, Writer};
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// Which lines are used.
#[derive(Clone, Copy, Debug, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pattern {
    /// Any line, with equal chance
    Uniform,
    /// A few lines often, and most seldom
    Zipf,
    /// Each line in turn
    #[value(alias = "streaming")]
    Stream,
    /// One line alone
    Hammer,
}

/// The options of `nonvol trace synth`.
#[derive(Clone, Debug, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Which lines are used
    #[arg(ignore_case = true)]
    pub pattern: Pattern,
    /// The new trace. An ending of .zst, .gz or .xz compresses it
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Reads and writes together
    #[arg(long, value_name = "N", default_value_t = Self::default().requests)]
    pub requests: u64,
    /// Share of the requests that write
    #[arg(long, value_name = "SHARE", default_value_t = Self::default().write_share)]
    pub write_share: f64,
    /// Size of the addresses to choose from
    #[arg(long, value_name = "SIZE", default_value = "1MiB")]
    pub footprint: Bytes,
    /// Zipf's exponent
    #[arg(long, value_name = "S", default_value_t = Self::default().exponent)]
    pub exponent: f64,
    /// Processor cycles from one request to the next
    #[arg(long, value_name = "CYCLES", default_value_t = Self::default().gap)]
    pub gap: u64,
    /// Leave out the data, which is otherwise random
    #[arg(long)]
    pub no_data: bool,
    /// Seed of the addresses and the data
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            pattern: Pattern::Uniform,
            output: PathBuf::new(),
            requests: 100_000,
            write_share: 0.5,
            footprint: Bytes(1 << 20),
            exponent: 1.0,
            gap: 200,
            no_data: false,
            seed: 0,
        }
    }
}

/// Writes the trace in NVMain's version 0, so that every line starts as zeros.
pub fn run(options: &Options) -> Result<Converted, Error> {
    let &Options { requests, write_share, exponent, gap, seed, footprint: Bytes(bytes), .. } =
        options;
    Error::unless((1..=1_000_000_000_000).contains(&requests), "requests", "from 1 to 1e12")?;
    Error::unless((0.0..=1.0).contains(&write_share), "write-share", "from 0 to 1")?;
    Error::unless((64..=64 << 30).contains(&bytes), "footprint", "from 64B to 64GiB")?;
    Error::unless((0.0..=100.0).contains(&exponent), "exponent", "from 0 to 100")?;
    Error::unless(
        requests.checked_mul(gap).is_some(),
        "gap",
        "small enough for cycles of 64 bits",
    )?;
    let pattern = match options.pattern {
        Pattern::Uniform => synth::Pattern::Uniform,
        Pattern::Zipf => synth::Pattern::Zipf { exponent },
        Pattern::Stream => synth::Pattern::Stream,
        Pattern::Hammer => synth::Pattern::Hammer,
    };
    let synth = Synth { pattern, lines: bytes / Line::BYTES as u64, write_share, gap, seed };

    let mut output = Output::create(&options.output, options.inputs(), Access::Usual)?;
    let (compression, failed) =
        (Compression::of_name(&options.output), Error::in_file(&options.output));
    let format = Format { version: Version::Zero, has_data: !options.no_data };
    let (mut writer, mut writes) =
        (Writer::new(&mut output, format, compression).map_err(failed)?, 0);
    for (_, request) in (0..requests).zip(synth.requests()) {
        writer.write(&request).map_err(failed)?;
        writes += u64::from(request.op == Op::Write);
    }
    writer.finish().map_err(failed)?;
    output.commit()?;
    let (output, compression) = (options.output.display().to_string(), compression.name());
    Ok(Converted { output, format: format.name(), compression, reads: requests - writes, writes })
}

impl Command for Options {
    const NAME: &str = "trace synth";
    type Results = Converted;

    fn run(&self) -> Result<Converted, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        Vec::new()
    }

    fn output(&self) -> Option<&Path> {
        Some(&self.output)
    }
}
