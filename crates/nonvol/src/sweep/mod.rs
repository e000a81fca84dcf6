//! `nonvol sweep`: a grid over any command's options, which survives a kill.
//!
//! [`run`] does it all on this machine. To run the points elsewhere, [`open`](Sweep::open) a sweep,
//! send out its [`pending`](Sweep::pending) points, [`keep`](Sweep::keep) what each
//! [`Point::run`] gives, and then run the sweep itself as a [`Command`].

mod designs;
mod plan;
mod point;
mod results;
mod sources;
mod store;
mod trade_off;

pub use plan::Plan;
pub use point::Point;
pub use results::{Failure, Results};

use crate::output::{Access, Output};
use crate::{Command, Error, command, progress, threads};
use itertools::Itertools;
use nonvol_interrupt::Interrupt;
use nonvol_report::{Format, Report};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use store::Store;

/// The options of `nonvol sweep`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Options {
    /// The command, its options, and the grid. Paths in it are relative to it
    #[arg(value_name = "PLAN.toml")]
    pub plan: PathBuf,
    /// The folder that keeps each finished point, and gets results.json, results.csv and report.html
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
}

/// Runs the points that have no stored result, and collects them all.
pub fn run(options: &Options) -> Result<Results, Error> {
    options.clone().run_with_page(None)
}

/// A plan's points, and what is known of each.
pub struct Sweep {
    plan: Plan,
    store: Store,
    /// None if its options or files are wrong.
    points: Vec<Option<Point>>,
    /// The command's JSON, or why there is none.
    outcomes: Vec<OnceLock<Result<Value, String>>>,
    reused: usize,
}

impl Sweep {
    /// Expands the grid, takes the digests of its inputs, and finds the points that are done.
    pub fn open(plan: Plan, output: &Path) -> Result<Self, Error> {
        let _spinner = progress::spinner("Reading the inputs");
        let store = Store::open(output)?;
        let look_up = |point: Result<Point, Error>| match point {
            Ok(point) => (store.get(&point).map(Ok), Some(point)),
            Err(error) => (Some(Err(error.to_string())), None),
        };
        let (known, points): (Vec<_>, _) =
            Point::all(&plan, store.folder()).into_par_iter().map(look_up).unzip();
        let reused = known.iter().flatten().flatten().count();
        let cell = |known: Option<_>| known.map_or_else(OnceLock::new, OnceLock::from);
        let outcomes = known.into_iter().map(cell).collect();
        let sweep = Self { plan, store, points, outcomes, reused };
        // A summary that could not be written is refused before the work.
        sweep.summaries()?;
        Ok(sweep)
    }

    /// The points that have yet to run, each with its number.
    pub fn pending(&self) -> Vec<(usize, &Point)> {
        let open = (0..self.points.len()).filter(|&at| self.outcomes[at].get().is_none());
        open.filter_map(|at| Some((at, self.points[at].as_ref()?))).collect()
    }

    /// Takes the outcome of a pending point. A result is stored at once, and a failure never.
    pub fn keep(&self, number: usize, outcome: Result<Value, String>) -> Result<(), Error> {
        let point = self.points.get(number).and_then(Option::as_ref);
        let point = point.ok_or_else(|| Error::Usage(format!("point {number} is not pending")))?;
        if let Ok(result) = &outcome {
            self.store.put(point, result)?;
        }
        self.outcomes[number].get_or_init(|| outcome);
        Ok(())
    }

    /// Runs the pending points on as many threads as the current pool has.
    fn run_pending(&self) -> Result<(), Error> {
        let (pending, next) = (self.pending(), AtomicUsize::new(0));
        let bar = progress::bar("Sweeping", Some(pending.len() as u64));
        let work = || {
            while let Some(&(number, point)) = pending.get(next.fetch_add(1, Ordering::Relaxed)) {
                let outcome = point.run().map_err(|error| error.to_string());
                if outcome.is_err() {
                    bar.set_message(format!("Sweeping; point {number} failed"));
                }
                let kept = self.keep(number, outcome);
                kept.inspect_err(|_| next.store(pending.len(), Ordering::Relaxed))?;
                bar.inc(1);
            }
            Ok(())
        };
        // Each lane has a pool of its own. In a shared one, a thread that waits within a point
        // would start another, and leave the first unstored and in memory.
        let lanes = rayon::current_num_threads().min(pending.len());
        let lane = |thread: rayon::BroadcastContext| match thread.index() {
            lane if lane < lanes => {
                let share = (thread.num_threads() + lane) / lanes;
                threads::pool(share, Interrupt::current(), true)?.install(work)
            }
            _ => Ok(()),
        };
        rayon::broadcast(lane).into_iter().collect()
    }

    /// All results, which it also writes into the folder as JSON, CSV and a page.
    fn collect(&self) -> Result<Results, Error> {
        let outcomes = self.outcomes.iter().map(|outcome| outcome.get().expect("none is pending"));
        let results = Results::new(&self.plan, outcomes, self.reused);
        let [json, csv, page] = self.summaries()?;
        for (mut file, format) in [(json, Format::Json), (csv, Format::Csv)] {
            results.write(format, &mut file).map_err(Error::in_file(self.store.folder()))?;
            file.commit()?;
        }
        page.commit_text(&command::html::<Self>(&results))?;
        Ok(results)
    }

    fn summaries(&self) -> Result<[Output; 3], Error> {
        let inputs = self.inputs();
        let create = |name| Output::create(&self.store.folder().join(name), &inputs, Access::Usual);
        Ok([create("results.json")?, create("results.csv")?, create("report.html")?])
    }
}

/// An open sweep is a command that runs what is pending, and collects.
impl Command for Sweep {
    const NAME: &str = Options::NAME;
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        self.run_pending()?;
        self.collect()
    }

    fn inputs(&self) -> Vec<&Path> {
        let files = self.points.iter().flatten().flat_map(Point::inputs);
        files.chain(self.plan.file.as_deref()).unique().collect()
    }

    fn shortfall(results: &Results) -> Option<Error> {
        results.shortfall()
    }
}

impl Command for Options {
    const NAME: &str = "sweep";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        vec![&self.plan]
    }

    fn shortfall(results: &Results) -> Option<Error> {
        results.shortfall()
    }

    /// The page may replace none of the points' inputs, which only the open sweep knows.
    fn run_with_page(self, page: Option<&Path>) -> Result<Results, Error> {
        Sweep::open(Plan::read(&self.plan)?, &self.output)?.run_with_page(page)
    }
}
