//! The commands, by name and as a command line.

use crate::errors::{exception, invalid};
use crate::work;
use nonvol::commands::{self as list, Job};
use nonvol_report::{Format, Page};
use pyo3::prelude::*;
use serde_json::{Value, json};
use std::{ffi::OsString, path::PathBuf};

/// Every command's name, description and options, as JSON.
#[pyfunction]
pub fn commands() -> String {
    let describe = |entry: &list::Entry| json!({"name": entry.name, "about": entry.about, "parameters": entry.parameters()});
    list::ALL.iter().map(describe).collect::<Value>().to_string()
}

/// Runs a command on options in JSON.
#[pyfunction]
pub fn run(
    py: Python,
    command: &str,
    options: &str,
    report: Option<PathBuf>,
    threads: Option<i64>,
) -> PyResult<Outcome> {
    let options = serde_json::from_str(options).map_err(invalid)?;
    let job = list::named(command).and_then(|entry| entry.job(&options)).map_err(exception)?;
    Outcome::of(py, job, report, threads)
}

/// What a command found.
#[pyclass(frozen)]
pub struct Outcome(Box<dyn list::Outcome>);

impl Outcome {
    pub fn of(
        py: Python,
        job: Box<dyn Job>,
        report: Option<PathBuf>,
        threads: Option<i64>,
    ) -> PyResult<Self> {
        work::on_threads(py, threads, || job.run(report.as_deref()).map(Self).map_err(exception))
    }
}

#[pymethods]
impl Outcome {
    fn json(&self, py: Python) -> PyResult<String> {
        work::here(py, || Ok(self.0.text(Format::Json)))
    }

    fn text(&self, py: Python) -> PyResult<String> {
        work::here(py, || Ok(self.0.text(Format::Tables)))
    }

    fn html(&self, py: Python) -> PyResult<String> {
        work::here(py, || Ok(Page::default().tables(self.0.tables()).fragment()))
    }

    fn write_page(&self, py: Python, path: PathBuf) -> PyResult<()> {
        work::on_threads(py, None, || self.0.write_page(&path).map_err(exception))
    }

    fn shortfall(&self) -> Option<String> {
        self.0.shortfall().map(|error| error.to_string())
    }
}

/// Does what `sys.argv` says, as the binary would, and returns the exit status.
#[pyfunction]
pub fn main(py: Python) -> PyResult<u8> {
    // Python only notes Ctrl-C for later, and here there is no later.
    let signal = py.import("signal")?;
    let interrupt = signal.getattr("SIGINT")?;
    let handler = signal.call_method1("getsignal", (&interrupt,))?;
    if handler.is(signal.getattr("default_int_handler")?) {
        signal.call_method1("signal", (interrupt, signal.getattr("SIG_DFL")?))?;
    }
    let words: Vec<OsString> = py.import("sys")?.getattr("argv")?.extract()?;
    Ok(py.detach(|| nonvol::cli::main(words)))
}

/// Gives the words that start the command line in a new process.
#[pyfunction]
pub fn set_launcher(words: Vec<OsString>) {
    nonvol::cli::LAUNCHER.get_or_init(|| words);
}
