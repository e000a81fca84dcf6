//! Runs Rust without the GIL, so that Ctrl-C stops it and a panic is an ordinary exception.
//!
//! Nothing here touches `rayon`'s global pool, whose threads a forked child would wait for in vain.

use crate::errors::{exception, invalid};
use nonvol::threads;
use nonvol_interrupt::Interrupt;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// How often Python is asked for signals.
const POLL: Duration = Duration::from_millis(25);
/// The multiplications below which to wake other threads costs more than it saves.
const SMALL: usize = 1 << 20;
const MOST_IDLE: usize = 16;

/// Threads that serve one call at a time.
struct Crew {
    process: u32,
    threads: usize,
    interrupt: Interrupt,
    pool: ThreadPool,
}

/// It is locked only under the GIL, and so never while Python forks.
static IDLE: Mutex<Vec<Crew>> = Mutex::new(Vec::new());

impl Crew {
    fn hire(_: Python, threads: usize) -> PyResult<Self> {
        let (process, mut idle) = (std::process::id(), IDLE.lock().expect("it is never poisoned"));
        // The threads of the parent's pools do not exist in a forked child.
        idle.extract_if(.., |crew| crew.process != process).for_each(std::mem::forget);
        if let Some(at) = idle.iter().rposition(|crew| crew.threads == threads) {
            return Ok(idle.remove(at));
        }
        let interrupt = Interrupt::default();
        let pool = threads::pool(threads, interrupt.clone(), false).map_err(exception)?;
        Ok(Self { process, threads, interrupt, pool })
    }

    fn rest(self, _: Python) {
        let mut idle = IDLE.lock().expect("it is never poisoned");
        if idle.len() == MOST_IDLE {
            idle.remove(0);
        }
        idle.push(self);
    }
}

/// Does some work on this many threads, or on all cores. If a signal's handler raises an
/// exception meanwhile, the work is interrupted, and has ended by the time that is passed on.
pub fn on_threads<T: Send>(
    py: Python,
    threads: Option<i64>,
    work: impl FnOnce() -> PyResult<T> + Send,
) -> PyResult<T> {
    if threads.is_some_and(|threads| !(1..=threads::MOST.into()).contains(&threads)) {
        return Err(invalid(format!("threads must be from 1 to {}", threads::MOST)));
    }
    let crew = Crew::hire(py, threads.unwrap_or(0) as usize)?;
    let outcome = py.detach(|| {
        let (send, finished) = mpsc::channel();
        crew.pool.in_place_scope(|scope| {
            // After an interrupt nobody listens, and nothing is left to say.
            let work = AssertUnwindSafe(move || drop(send.send(threads::caught(work))));
            scope.spawn(|_| drop(panic::catch_unwind(work)));
            loop {
                match finished.recv_timeout(POLL) {
                    Ok(outcome) => return Ok(outcome),
                    Err(RecvTimeoutError::Disconnected) => unreachable!("only we interrupt it"),
                    Err(RecvTimeoutError::Timeout) => {}
                }
                // There is nobody to ask while Python shuts down.
                if let Some(Err(signal)) = Python::try_attach(|py| py.check_signals()) {
                    crew.interrupt.raise();
                    return Err(signal);
                }
            }
        })
    })?;
    crew.rest(py);
    outcome.map_err(PyRuntimeError::new_err)?
}

/// Does brief work on the calling thread.
pub fn here<T: Send>(py: Python, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    // As the one member of a pool, the thread does any parallel part by itself.
    if rayon::current_thread_index().is_none() {
        let alone = ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
        std::mem::forget(alone.map_err(|error| PyRuntimeError::new_err(error.to_string()))?);
    }
    py.detach(|| threads::caught(work)).map_err(PyRuntimeError::new_err)?
}

/// Does work of about this many multiplications wherever that is quicker.
pub fn sized<T: Send>(
    py: Python,
    size: usize,
    work: impl FnOnce() -> PyResult<T> + Send,
) -> PyResult<T> {
    if size < SMALL { here(py, work) } else { on_threads(py, None, work) }
}
