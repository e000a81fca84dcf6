//! One pass over a trace that serves any number of schemes, levellers and devices.

mod aliasing;
mod cost;
mod lane;
mod ledger;
mod levelling;
mod tape;

pub use cost::{Cost, Energies};

use crate::controller::{Access, Controller, Store, Watch};
use crate::levellers::{self, Layout};
use crate::workload::{Classes, Model};
use crate::{Error, PAGE_BYTES, address_map::AddressMap, timing::Timing};
use aliasing::Touched;
use lane::Lane;
use ledger::Ledger;
use nonvol_codec::Scheme;
use nonvol_codec::schemes::{Named, Settings};
use nonvol_trace::Reader;
use rayon::prelude::*;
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
        let mut tape =
            (levels || classifies && self.timing.is_some()).then(Tape::new).transpose()?;
        controller.run(trace, |batch| match &mut tape {
            Some(tape) => Ok(tape.record(&batch)?),
            None => race.play(batch.stores, batch.accesses, batch.map),
        })?;
        let map = &controller.map;
        let layout = Layout::holding(map.pages(), self.capacity, self.interval, self.seed);
        let layout = layout.map_err(|cause| Error::unsuitable(&race.trace, cause))?;
        if let Some(tape) = tape {
            for lane in &mut race.lanes {
                lane.level(layout).map_err(|cause| Error::unsuitable(&race.trace, cause))?;
            }
            tape.play(|track| match track {
                Track::Requests(stores, accesses) => race.play(stores, accesses, map),
                Track::Forecasts(pages) => {
                    race.lanes.par_iter_mut().for_each(|lane| lane.end_epoch(pages, map));
                    Ok(())
                }
            })?;
        }
        let capacity = is_sized.then_some(u64::from(layout.frames) * PAGE_BYTES);
        race.finish(map, controller.reads, capacity)
    }
}

/// The lanes of all entrants, and what they share.
struct Race<'a> {
    replay: &'a Replay<'a>,
    trace: String,
    lanes: Vec<Lane<'a>>,
    /// For each lane, the one whose timelines serve it.
    timed_by: Vec<usize>,
    ledger: Ledger,
    touched: Touched,
}

impl<'a> Race<'a> {
    fn new(replay: &'a Replay<'a>, trace: &Reader, entrants: &[Entrant]) -> Result<Self, Error> {
        let (name, has_data) = (trace.name(), trace.format().has_data);
        // A config's times do not depend on the scheme.
        let is_fixed = replay.timing.is_some_and(|timing| timing.config.is_some());
        let moves =
            |it: &Entrant| it.leveller.map(|leveller| (leveller.name, it.contender.classes));
        let (mut lanes, mut timed_by) = (Vec::new(), Vec::new());
        for (at, entrant) in entrants.iter().enumerate() {
            entrant.contender.admit(name, has_data)?;
            if let Some(leveller) = entrant.leveller.filter(|it| it.needs_classes && !has_data) {
                return Err(Error::no_data(name, &format!("leveller `{}`", leveller.name)));
            }
            let shares = is_fixed && !entrant.leveller.is_some_and(|it| it.counts_flips);
            let alike = entrants.iter().position(|other| shares && moves(other) == moves(entrant));
            timed_by.push(alike.unwrap_or(at));
            lanes.push(Lane::new(
                replay,
                *entrant,
                replay.timing.filter(|_| timed_by[at] == at),
                trace,
            ));
        }
        let (ledger, touched) = Default::default();
        Ok(Self { replay, trace: name.into(), lanes, timed_by, ledger, touched })
    }

    fn play(
        &mut self,
        stores: &[Store],
        accesses: &[Access],
        map: &AddressMap,
    ) -> Result<(), Error> {
        self.ledger.enter(self.replay, stores, map.places().len());
        if self.replay.timing.is_some_and(|timing| timing.config.is_some()) {
            self.touched.enter(accesses, map);
        }
        // Two schemes keep up with the thread that decompresses, and sharing them out would only
        // take its core.
        let is_light = self.lanes.len() <= 2 && !self.lanes.iter().any(Lane::is_heavy);
        let lanes = self.lanes.par_iter_mut().with_min_len(1 + usize::from(is_light));
        let play = |lane: &mut Lane| {
            let fault = lane.play(stores, &self.ledger.positions, accesses, map).err()?;
            Some(lane.corrupt(&self.trace, map, fault))
        };
        lanes.find_map_first(play).map_or(Ok(()), Err)
    }

    fn finish(self, map: &AddressMap, reads: u64, capacity: Option<u64>) -> Result<Outcome, Error> {
        let Self { replay, trace, lanes, ledger, .. } = self;
        let stale = lanes.par_iter().find_map_first(|lane| {
            let mut lines = (0..).zip(&ledger.image);
            let (line, _) = lines.find(|&(line, data)| lane.read(line, map) != *data)?;
            Some(lane.corrupt(&trace, map, (line, ledger.writes)))
        });
        stale.map_or(Ok(()), Err)?;
        if replay.warmup > 0 && replay.warmup >= ledger.writes {
            let cause = format!(
                "a warm-up of {} writes leaves none of the trace's {}",
                replay.warmup, ledger.writes
            );
            return Err(Error::unsuitable(&trace, cause));
        }

        let (writes, mut costs) = (ledger.writes - replay.warmup, Vec::<Cost>::new());
        for (lane, timed_by) in lanes.into_iter().zip(self.timed_by) {
            let too_late = || Error::unsuitable(&trace, "the trace's clock passes 2^56 bus cycles");
            let mut cost = lane.finish(reads, writes).ok_or_else(too_late)?;
            if let Some(earlier) = costs.get(timed_by) {
                cost.timed = earlier.timed.clone();
            }
            costs.push(cost);
        }
        let configured = replay.timing.and_then(|timing| Some(timing.config.as_ref()?.capacity()));
        let addresses = map.places().iter().map(|&place| map.address(place));
        Ok(Outcome {
            reads,
            writes,
            capacity: configured.or(capacity),
            aliased_lines: configured.map(|capacity| self.touched.aliased(map, capacity)),
            costs,
            lines: addresses.zip(ledger.counted).collect(),
        })
    }
}
