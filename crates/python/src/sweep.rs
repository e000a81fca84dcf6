//! A sweep whose points Python may send elsewhere.

use crate::commands::Outcome;
use crate::errors::{exception, invalid};
use crate::work;
use nonvol::sweep::{self, Plan, Point};
use pyo3::prelude::*;
use std::path::PathBuf;

/// A point's JSON, or why there is none.
type Verdict = (Option<String>, String);

/// An open sweep, until it is finished.
#[pyclass]
pub struct Sweep(Option<sweep::Sweep>);

fn finished() -> PyErr {
    invalid("this sweep is finished")
}

#[pymethods]
impl Sweep {
    /// The plan is a path, or its keys in JSON.
    #[new]
    fn new(
        py: Python,
        plan: Bound<PyAny>,
        is_path: bool,
        output: PathBuf,
        threads: Option<i64>,
    ) -> PyResult<Self> {
        let plan = match is_path {
            true => Plan::read(&plan.extract::<PathBuf>()?),
            false => Plan::from_map(&serde_json::from_str(plan.extract()?).map_err(invalid)?),
        };
        let open = || sweep::Sweep::open(plan?, &output);
        work::on_threads(py, threads, || Ok(Self(Some(open().map_err(exception)?))))
    }

    /// The points that have yet to run, by number, each as JSON for `run_point`.
    fn pending(&self) -> PyResult<Vec<(usize, String)>> {
        let send = |(number, point)| Ok((number, serde_json::to_string(point).map_err(invalid)?));
        self.0.as_ref().ok_or_else(finished)?.pending().into_iter().map(send).collect()
    }

    /// Takes what `run_point` gave.
    fn keep(&self, py: Python, number: usize, verdict: Verdict) -> PyResult<()> {
        let (sweep, (result, error)) = (self.0.as_ref().ok_or_else(finished)?, verdict);
        let result = result.map(|json| serde_json::from_str(&json)).transpose().map_err(invalid)?;
        work::here(py, || sweep.keep(number, result.ok_or(error)).map_err(exception))
    }

    /// Runs what is still pending, and collects everything.
    fn finish(
        &mut self,
        py: Python,
        report: Option<PathBuf>,
        threads: Option<i64>,
    ) -> PyResult<Outcome> {
        Outcome::of(py, Box::new(self.0.take().ok_or_else(finished)?), report, threads)
    }
}

/// Runs a point of a sweep.
#[pyfunction]
pub fn run_point(py: Python, point: &str, threads: i64) -> PyResult<Verdict> {
    let point: Point = serde_json::from_str(point).map_err(invalid)?;
    work::on_threads(py, Some(threads), || match point.run() {
        Ok(result) => Ok((Some(result.to_string()), String::new())),
        Err(error) => Ok((None, error.to_string())),
    })
}
