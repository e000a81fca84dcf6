//! Records the cache misses and write-backs of an unmodified Linux program.
//!
//! The program runs under a small Valgrind tool, `tool.c`, which is built on first use. That file
//! is under the GPL; it runs as a process of its own, and nothing here links it.
//!
//! ```no_run
//! use nonvol_trace::record::{Cache, Program, Recording, Window};
//!
//! let program = Program::new(["gzip", "-k", "notes.txt"]);
//! let mut recording = Recording::start(&program, Cache::new(512 << 10, 16)?, Window::default())?;
//! while let Some(events) = recording.next_batch()? {
//!     println!("{:#x}", events[0].request.address);
//! }
//! assert_eq!(recording.finish()?.exit_status, 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(target_os = "linux")]
mod build;
#[cfg(not(target_os = "linux"))]
mod elsewhere;
#[cfg(target_os = "linux")]
mod process;
#[cfg(target_os = "linux")]
mod recording;
mod save;
mod text;
#[cfg(target_os = "linux")]
mod wire;

#[cfg(not(target_os = "linux"))]
pub use elsewhere::{Recording, prepare};
pub use save::save;
pub use text::Text;
#[cfg(target_os = "linux")]
pub use {build::prepare, process::Process, recording::Recording};

use crate::{Format, Request, Version};
use nonvol_codec::Line;
use std::{ffi::OsString, io, path::Path};

/// What a recording's requests hold.
const FORMAT: Format = Format { version: Version::One, has_data: true };

/// Why a program could not be recorded.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The recorder needs something that this system lacks.
    #[error("{0}")]
    Unavailable(String),
    /// Anything else.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    /// Makes errors that blame a file or a program.
    pub fn about(subject: impl AsRef<Path>) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Failed(format!("{}: {cause}", subject.as_ref().display()))
    }
}

/// A program to run.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// Its name or path, then its arguments.
    pub words: Vec<OsString>,
    /// Whether its standard output goes to our standard error.
    pub output_aside: bool,
}

impl Program {
    /// A program that shares our standard input, output and error.
    pub fn new(words: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self { words: words.into_iter().map(Into::into).collect(), output_aside: false }
    }

    /// Its name without folders or arguments.
    pub fn name(&self) -> String {
        let path = Path::new(self.words.first().map_or("".as_ref(), OsString::as_os_str));
        path.file_name().unwrap_or(path.as_os_str()).display().to_string()
    }
}

/// A write-back, write-allocate cache of 64-byte lines, which evicts the least recently used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "nothing is recorded there"))]
pub struct Cache {
    sets: u64,
    ways: u64,
}

impl Cache {
    /// A cache of 1 KiB to 1 GiB with up to 64 ways. Its sets must number 2, 4, 8 and so on.
    pub fn new(bytes: u64, ways: u64) -> Result<Self, String> {
        if !(1..=64).contains(&ways) {
            return Err("--ways must be from 1 to 64".into());
        }
        if !(1 << 10..=1 << 30).contains(&bytes) {
            return Err("--cache must be from 1KiB to 1GiB".into());
        }
        let set_bytes = ways * Line::BYTES as u64;
        let sets = bytes.div_ceil(set_bytes).next_power_of_two().max(2);
        if sets * set_bytes != bytes {
            return Err(format!(
                "--cache must hold 2, 4, 8, … sets of {ways} 64-byte lines; the next such size is \
                 {}KiB, or change --ways",
                (sets * set_bytes) as f64 / 1024.0
            ));
        }
        Ok(Self { sets, ways })
    }
}

/// The part of a run that is kept, in write-backs. The reads among them go with them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Window {
    /// How many to leave out at the start.
    pub skip: u64,
    /// How many to keep at most.
    pub limit: Option<u64>,
    /// Whether the program gets SIGTERM at the limit. Otherwise it runs on unrecorded.
    pub stop: bool,
    /// Whether to leave out each process's first thread, and with it the start-up.
    pub workers_only: bool,
}

/// The part of a process's memory that a page belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// A thread's stack.
    Stack,
    /// What `brk` gave.
    Heap,
    /// A mapped file, such as the program's initialised data.
    File,
    /// Anything else, such as a large allocation.
    Anonymous,
}

/// A miss or a write-back.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// The request. Bits 48 and up of its address number the process.
    pub request: Request,
    /// Where a write-back goes. Reads have none.
    pub region: Option<Region>,
}

/// How a recorded run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ending {
    /// The program's exit status, or 128 plus the signal that ended it. It is 0 if the limit did.
    pub exit_status: u8,
    /// Whether the window's limit was reached.
    pub reached_limit: bool,
    /// The processes that were killed outright or outlived the program. Their last writes are lost.
    pub unfinished: usize,
}
