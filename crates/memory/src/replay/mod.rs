//! One pass over a trace that serves any number of schemes, levellers and devices.

mod aliasing;
mod cost;
mod lane;
mod ledger;
mod levelling;
mod race;
mod tape;

pub use cost::{Cost, Energies};

use crate::controller::{Controller, Watch};
use crate::levellers::{self, Layout};
use crate::workload::{Classes, Model};
use crate::{Error, PAGE_BYTES, timing::Timing};
use nonvol_codec::Scheme;
use nonvol_codec::schemes::{Named, Settings};
use nonvol_trace::Reader;
use race::Race;
use tape::{Tape, Track};

/// A scheme, and the classes that it is given if it uses any.
#[derive(Clone, Copy, Debug)]
pub struct Contender {
    /// The scheme.
    pub scheme: Named,
    /// Where the class of each write comes from.
    pub classes: Classes,
    /// Its spare cells and tables, if it is adjustable.
    pub settings: Settings,
}

impl Contender {
    /// A scheme that is given the predicted classes.
    pub fn new(scheme: Named) -> Self {
        Self { scheme, classes: Classes::Predicted, settings: Settings::default() }
    }

    /// Makes its scheme, with nothing learned yet.
    pub fn build(&self) -> Box<dyn Scheme> {
        self.scheme.adjusted.map_or_else(self.scheme.new, |adjusted| adjusted(self.settings))
    }

    /// Refuses a trace without data, unless the scheme can do without.
    pub(crate) fn admit(&self, trace: &str, has_data: bool) -> Result<(), Error> {
        if has_data || !self.build().compares() {
            return Ok(());
        }
        Err(Error::no_data(trace, &format!("scheme `{}`", self.scheme.name)))
    }
}

/// A contender, and the leveller under it.
#[derive(Clone, Copy, Debug)]
pub struct Entrant {
    /// The scheme, and the classes that it and the leveller are given.
    pub contender: Contender,
    /// The leveller, unless lines stay where they are.
    pub leveller: Option<levellers::Named>,
}

impl From<Contender> for Entrant {
    fn from(contender: Contender) -> Self {
        Self { contender, leveller: None }
    }
}

impl Entrant {
    /// Whether its scheme or leveller needs the workload classes.
    pub fn uses_classes(&self) -> bool {
        self.contender.scheme.uses_classes || self.leveller.is_some_and(|it| it.uses_classes)
    }
}

/// How to replay.
#[derive(Clone, Copy, Debug, Default)]
pub struct Replay<'a> {
    /// The first writes, which are stored but not counted. Nor are the reads among them.
    pub warmup: u64,
    /// Whether lines rotate within their cells.
    pub rotate: bool,
    /// Whether to decode each line after each write, and all lines again at the end.
    pub verify: bool,
    /// Whether to keep the wear of each line.
    pub wear: bool,
    /// The classifier, in place of the built-in one.
    pub model: Option<&'a Model>,
    /// Whether to count [`Cost::levels`]. Timing a device with two bits in a cell does so too.
    pub levels: bool,
    /// The bytes of data, in place of the smallest power of two that holds the trace's pages.
    pub capacity: Option<u64>,
    /// The writes between a leveller's steps, in place of its default.
    pub interval: Option<u64>,
    /// The seed of a leveller's keys.
    pub seed: u64,
    /// The memory to time the requests on. Timing starts after the warm-up.
    pub timing: Option<&'a Timing>,
}

/// What a replay counted.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The reads after the warm-up.
    pub reads: u64,
    /// The writes after the warm-up.
    pub writes: u64,
    /// With timing, a leveller or a given capacity, the bytes of data that the memory holds.
    pub capacity: Option<u64>,
    /// Under a config, the lines that share their place with another once high bits are dropped.
    pub aliased_lines: Option<u64>,
    /// One for each entrant.
    pub costs: Vec<Cost>,
    /// With [`Replay::wear`], the address and counted writes of each written line.
    pub lines: Vec<(u64, u64)>,
}

impl Replay<'_> {
    /// Replays a trace under each entrant, which may be a bare [`Contender`].
    pub fn run(
        &self,
        trace: &mut Reader,
        entrants: &[impl Into<Entrant> + Copy],
    ) -> Result<Outcome, Error> {
        let entrants: Vec<Entrant> = entrants.iter().map(|&entrant| entrant.into()).collect();
        let mut race = Race::new(self, trace, &entrants)?;
        let classifies = trace.format().has_data && entrants.iter().any(Entrant::uses_classes);
        let levels = entrants.iter().any(|entrant| entrant.leveller.is_some());
        let is_sized = levels || self.timing.is_some() || self.capacity.is_some();
        let mut controller = Controller::new(
            match (classifies, is_sized) {
                (true, _) => Watch::Classes(Model::or_built_in(self.model)),
                (_, true) => Watch::Pages,
                _ => Watch::Writes,
            },
            self.warmup,
        );
        if self.timing.is_some() {
            controller.keep_times();
        }

        // A leveller must know the footprint from the start, and an epoch may hold any number of
        // reads. Either way, the trace is first put on tape.
        let mut tape = (levels || classifies && self.timing.is_some()).then(Tape::default);
        controller.run(trace, |batch| match &mut tape {
            Some(tape) => Ok(tape.record(&batch)?),
            None => race.play(batch.stores, batch.accesses, batch.map),
        })?;
        let map = &controller.map;
        let layout = Layout::holding(map.pages(), self.capacity, self.interval, self.seed);
        let layout = layout.map_err(|cause| Error::unsuitable(trace.name(), cause))?;
        if let Some(tape) = tape {
            race.level(layout).map_err(|cause| Error::unsuitable(trace.name(), cause))?;
            tape.play(|track| match track {
                Track::Requests(stores, accesses) => race.play(stores, accesses, map),
                Track::Forecasts(pages) => {
                    race.end_epoch(pages, map);
                    Ok(())
                }
            })?;
        }
        let capacity = is_sized.then_some(u64::from(layout.frames) * PAGE_BYTES);
        race.finish(map, controller.reads, capacity)
    }
}
