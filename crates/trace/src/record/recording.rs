//! A program running under the tool, and the pipe from it.

use super::wire::{Decoder, LAST_RECORD};
use super::{Cache, Ending, Error, Event, Process, Program, Window, build};
use crate::Op;
use rustix::fs::{CWD, Mode};
use std::fs::File;
use std::io::{self, Read, Write};
use std::thread::{self, JoinHandle};
use std::{ffi::OsString, time::Duration};
use tempfile::TempDir;

/// The most that Linux lets a user's pipe hold by default.
const PIPE_BYTES: usize = 1 << 20;
/// What is decoded at a time, which keeps the events in our own processor's cache.
const BATCH_BYTES: usize = 64 << 10;

const VALGRIND_OPTIONS: &str = "-q --tool=nonvol --trace-children=yes --run-libc-freeres=no \
    --run-cxx-freeres=no --fair-sched=try --sigill-diagnostics=yes --sim-hints=fallback-llsc";

/// The reading end. Once it is dropped, the tool stops sending.
struct Pipe {
    _folder: TempDir,
    file: File,
}

/// A program being recorded. Dropping this lets the program run to its end unrecorded, and waits.
pub struct Recording {
    name: String,
    /// This is dropped before `process`, which would otherwise wait on a full pipe.
    pipe: Option<Pipe>,
    process: Process,
    watcher: Option<JoinHandle<io::Result<u8>>>,
    /// Bytes from the pipe, of which the first `held` are not yet decoded.
    buffer: Vec<u8>,
    held: usize,
    decoder: Decoder,
    window: Window,
    /// The write-backs so far, with those skipped.
    writes: u64,
    events: Vec<Event>,
}

impl Recording {
    /// Starts a program under the recorder, which is built first if need be.
    pub fn start(program: &Program, cache: Cache, window: Window) -> Result<Self, Error> {
        let tool = build::prepare()?;
        let folder = build::private_folder(&std::env::temp_dir())?;
        let path = folder.path().join("pipe");
        let failed = Error::about(&path);
        rustix::fs::mkfifoat(CWD, &path, Mode::RUSR | Mode::WUSR)
            .map_err(|error| failed(error.into()))?;
        // As a writer too, we neither wait here nor see an end of file while a process execs.
        let file = File::options().read(true).write(true).open(&path).map_err(&failed)?;
        let mut to_ourselves = File::options().write(true).open(&path).map_err(&failed)?;
        // A smaller pipe is only slower.
        let _ = rustix::pipe::fcntl_setpipe_size(&file, PIPE_BYTES);

        let mut pipe_option = OsString::from("--pipe=");
        pipe_option.push(&path);
        let mut valgrind = build::valgrind();
        valgrind.env("VALGRIND_LIB", tool).args(VALGRIND_OPTIONS.split_whitespace());
        valgrind.arg(pipe_option).args(window.stop.then_some("--stop=yes"));
        valgrind.args([format!("--sets={}", cache.sets), format!("--ways={}", cache.ways)]);
        valgrind.arg("--");
        let process = Process::start(program, Some(valgrind))?;
        // The write fails only if we have stopped reading.
        let watcher = process.watch(move || drop(to_ourselves.write_all(&LAST_RECORD)));
        Ok(Self {
            name: program.name(),
            pipe: Some(Pipe { _folder: folder, file }),
            process,
            watcher: Some(watcher),
            buffer: vec![0; BATCH_BYTES],
            held: 0,
            decoder: Decoder::default(),
            window,
            writes: 0,
            events: Vec::new(),
        })
    }

    /// The count of `writes` at which the window ends.
    fn end(&self) -> u64 {
        self.window.limit.map_or(u64::MAX, |limit| limit.saturating_add(self.window.skip))
    }

    /// The next events, of which there is at least one, or `None` once the program has ended or
    /// the window's limit is reached.
    pub fn next_batch(&mut self) -> Result<Option<&[Event]>, Error> {
        self.events.clear();
        let (Window { skip, workers_only, .. }, end) = (self.window, self.end());
        while let Some(pipe) = self.pipe.as_mut().filter(|_| self.events.is_empty()) {
            nonvol_interrupt::check();
            let read = match pipe.file.read(&mut self.buffer[self.held..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => read.map_err(Error::about(&self.name))?,
            };
            let filled = self.held + read;
            let rest = self.decoder.decode(&self.buffer[..filled], |event| {
                if self.writes < end && !(workers_only && event.request.thread == 0) {
                    self.events.extend((self.writes >= skip).then_some(event));
                    self.writes += u64::from(event.request.op == Op::Write);
                }
            });
            self.held = rest.len();
            self.buffer.copy_within(filled - self.held..filled, 0);
            if self.decoder.saw_last || self.writes == end {
                self.pipe = None;
            } else if filled < BATCH_BYTES / 2 {
                // If we waited on the pipe instead, the program would pay to wake us at each write.
                thread::sleep(Duration::from_micros(500));
            }
        }
        Ok(Some(&self.events[..]).filter(|events| !events.is_empty()))
    }

    /// Stops recording and waits for the program. Call it once.
    pub fn finish(&mut self) -> Result<Ending, Error> {
        self.pipe = None;
        let reached_limit = self.writes == self.end();
        let is_stopped = reached_limit && self.window.stop;
        if is_stopped {
            self.process.terminate();
        }
        let watcher = self.watcher.take().expect("a recording is finished once");
        let status = watcher.join().expect("waiting does not panic");
        let status = status.map_err(Error::about(&self.name))?;
        if self.decoder.begun == 0 {
            return Err(Error::Failed(format!("{}: Valgrind could not start it", self.name)));
        }
        let by_us = is_stopped && i32::from(status) == 128 + signal_hook::consts::SIGTERM;
        Ok(Ending {
            exit_status: if by_us { 0 } else { status },
            reached_limit,
            unfinished: if reached_limit { 0 } else { self.decoder.unfinished() },
        })
    }
}
