//! `nonvol record`: the trace of any Linux program.

use crate::output::{Access, Output};
use crate::{Bytes, Command, Error};
use nonvol_report::{Report, Table, number};
use nonvol_trace::Compression;
use nonvol_trace::record::{self, Cache, Ending, Program, Recording, Region, Window};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const DEFAULT_CACHE: Bytes = Bytes(512 << 10);
const DEFAULT_WAYS: u64 = 16;

/// The cache that a program runs behind, and the part of its run that is kept.
#[derive(Clone, Copy, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Recording a program")]
pub struct Capture {
    /// Size of the cache in front of the memory [default: 512KiB]
    #[arg(long, value_name = "SIZE")]
    pub cache: Option<Bytes>,
    /// Lines in each set of the cache [default: 16]
    #[arg(long, value_name = "N")]
    pub ways: Option<u64>,
    /// Leave out this many writes at the start, and the reads among them
    #[arg(long, value_name = "WRITES")]
    pub skip: Option<u64>,
    /// Record at most this many writes of a program
    #[arg(long, value_name = "WRITES")]
    pub limit: Option<u64>,
}

/// A program to record. It stands beside a [`Capture`], since `serde` cannot nest flattened groups.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Recording a program")]
pub struct Recorder {
    /// The program to record, and its arguments
    #[arg(last = true, value_name = "PROGRAM")]
    #[serde(deserialize_with = "words")]
    pub program: Vec<OsString>,
    /// End the program with SIGTERM at the limit. Otherwise it runs on unrecorded
    #[arg(long)]
    pub stop: bool,
    /// Send the program's standard output to standard error.
    #[arg(skip)]
    pub output_aside: bool,
}

/// A recording whose options have been checked.
pub(crate) struct Take {
    pub program: Program,
    cache: Cache,
    pub window: Window,
}

/// Reads a command line from a list of texts.
pub(crate) fn words<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<OsString>, D::Error> {
    Ok(Vec::<String>::deserialize(from)?.into_iter().map(OsString::from).collect())
}

impl Recorder {
    /// Any word of the command line may name a file, which no output may replace.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.program.iter().map(Path::new)
    }

    /// Checks the options. Without a program there is no take, and there must be no options.
    pub(crate) fn take(&self, capture: Capture) -> Result<Option<Take>, Error> {
        let (Capture { cache, ways, skip, limit }, has_program) =
            (capture, !self.program.is_empty());
        let given = [cache.map(|bytes| bytes.0), ways, skip, limit].map(|value| value.is_some());
        for (option, given) in ["cache", "ways", "skip", "limit"].into_iter().zip(given) {
            Error::unless(!given || has_program, option, "used with `-- PROGRAM`")?;
        }
        Error::unless(limit.is_some() || !self.stop, "stop", "used with --limit")?;
        let program = Program { words: self.program.clone(), output_aside: self.output_aside };
        has_program.then(|| capture.of(program, self.stop)).transpose()
    }
}

impl Capture {
    /// Checks the options. With `stop`, the program is ended at any limit.
    pub(crate) fn of(self, program: Program, stop: bool) -> Result<Take, Error> {
        let Self { cache, ways, skip, limit } = self;
        Error::unless(limit != Some(0), "limit", "at least 1")?;
        let cache = Cache::new(cache.unwrap_or(DEFAULT_CACHE).0, ways.unwrap_or(DEFAULT_WAYS));
        let window = Window { skip: skip.unwrap_or(0), limit, stop, workers_only: false };
        Ok(Take { program, cache: cache.map_err(Error::Usage)?, window })
    }
}

impl Take {
    pub fn start(&self) -> Result<Recording, Error> {
        Ok(Recording::start(&self.program, self.cache, self.window)?)
    }
}

/// The options of `nonvol record`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(mut_arg("program", |program| program.required(true)))]
pub struct Options {
    /// The trace, which only you may read. An ending of .zst, .gz or .xz compresses it
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// The program's cache, and the part of its run that is kept.
    #[command(flatten)]
    #[serde(flatten)]
    pub capture: Capture,
    /// The program.
    #[command(flatten)]
    #[serde(flatten)]
    pub recorder: Recorder,
}

/// The write-backs to each part of the program's memory.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Regions {
    /// To the stacks of its threads.
    pub stack: u64,
    /// To what `brk` gave it.
    pub heap: u64,
    /// To mapped files.
    pub file: u64,
    /// To other mappings, such as large allocations.
    pub anonymous: u64,
}

/// The trace that was recorded.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Recorded {
    /// The program's name.
    pub program: String,
    /// The trace's path.
    pub output: String,
    /// The cache's misses.
    pub reads: u64,
    /// Its write-backs.
    pub writes: u64,
    /// Where they went.
    pub writes_to: Regions,
    /// The program's exit status, or 128 plus the signal that ended it.
    pub exit_status: u8,
    /// Whether the trace ends because of `limit`.
    pub reached_limit: bool,
    /// The processes whose last writes are missing.
    pub unfinished_processes: usize,
}

/// Runs the program, and writes its trace.
pub fn run(options: &Options) -> Result<Recorded, Error> {
    let take = options.recorder.take(options.capture)?;
    let take = take.ok_or_else(|| Error::Usage("name a program after `--`".into()))?;
    save(&take, &options.output, |_| Ok(()))
}

/// Writes a trace, which is kept only if the program's exit status is accepted.
pub(crate) fn save(
    take: &Take,
    path: &Path,
    accept: impl FnOnce(u8) -> Result<(), Error>,
) -> Result<Recorded, Error> {
    let (failed, words) = (Error::in_file(path), take.program.words.iter().map(Path::new));
    // Ctrl-C during the first build must find no temporary file to leave behind.
    record::prepare()?;
    let mut output = Output::create(path, words, Access::Owner)?;
    let mut recording = take.start()?;
    let (mut reads, mut writes_to) = (0, Regions::default());
    record::save(&mut output, Compression::of_name(path), failed, |writer| {
        while let Some(events) = recording.next_batch()? {
            for event in events {
                writer.write(&event.request).map_err(failed)?;
                *match event.region {
                    None => &mut reads,
                    Some(Region::Stack) => &mut writes_to.stack,
                    Some(Region::Heap) => &mut writes_to.heap,
                    Some(Region::File) => &mut writes_to.file,
                    Some(Region::Anonymous) => &mut writes_to.anonymous,
                } += 1;
            }
        }
        Ok(())
    })?;
    let Ending { exit_status, reached_limit, unfinished } = recording.finish()?;
    accept(exit_status)?;
    output.commit()?;
    Ok(Recorded {
        program: take.program.name(),
        output: path.display().to_string(),
        reads,
        writes: writes_to.stack + writes_to.heap + writes_to.file + writes_to.anonymous,
        writes_to,
        exit_status,
        reached_limit,
        unfinished_processes: unfinished,
    })
}

impl Command for Options {
    const NAME: &str = "record";
    type Results = Recorded;

    fn run(&self) -> Result<Recorded, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        self.recorder.files().collect()
    }

    fn output(&self) -> Option<&Path> {
        Some(&self.output)
    }

    fn for_parsing(mut self) -> Self {
        self.recorder.output_aside = true;
        self
    }

    fn exit_status(results: &Recorded) -> Option<u8> {
        Some(results.exit_status)
    }
}

/// What to tell the user if processes did not say goodbye.
pub(crate) fn unfinished_warning(processes: usize) -> Option<String> {
    (processes > 0).then(|| {
        format!(
            "Last writes are missing from processes that were killed or still run: {processes}."
        )
    })
}

impl Report for Recorded {
    fn tables(&self) -> Vec<Table> {
        let Regions { stack, heap, file, anonymous } = self.writes_to;
        let counts = [self.reads, self.writes, stack, heap, file, anonymous];
        let notes = [
            self.reached_limit.then(|| "The trace ends at the limit.".into()),
            (self.writes == 0).then(|| "The program ended before any write was kept.".into()),
            unfinished_warning(self.unfinished_processes),
        ];
        let table = Table::new(
            format!("{}: {}, exit status {}", self.output, self.program, self.exit_status),
            &["reads", "writes", "to stack", "to heap", "to files", "to other maps"],
            [counts.map(number::count).to_vec()],
        );
        vec![table.notes(notes.into_iter().flatten())]
    }
}
