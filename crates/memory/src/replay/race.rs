//! The lanes of all entrants, and what they share.

use super::lane::{Lane, Share};
use super::{Cost, Entrant, Outcome, Replay, aliasing::Touched, ledger::Ledger};
use crate::controller::{Access, Classified, Store};
use crate::{Error, address_map::AddressMap, levellers::Layout, lifetime::masks};
use nonvol_trace::Reader;
use rayon::prelude::*;

/// The most state of all levellers together. Simulating it takes about twice as much.
const MOST_LEVELLER_BYTES: u64 = 1 << 30;

pub(super) struct Race<'a> {
    replay: &'a Replay<'a>,
    trace: String,
    /// Those of one entrant follow each other.
    lanes: Vec<Lane<'a>>,
    /// For each entrant, the one whose timelines serve it.
    timed_by: Vec<usize>,
    ledger: Ledger,
    touched: Touched,
}

/// The lanes that an entrant gets if it needs no timeline. A scheme that masks takes longer than
/// all others together, so it would leave every thread but one idle. Every lane learns from all
/// lines, so more lanes than threads would cost more than they balance.
fn shares_of(entrant: &Entrant) -> u32 {
    match rayon::current_num_threads() {
        threads @ 2.. if entrant.leveller.is_none() && masks(&*entrant.contender.build()) => {
            threads.next_power_of_two().min(16) as u32
        }
        _ => 1,
    }
}

impl<'a> Race<'a> {
    pub fn new(
        replay: &'a Replay<'a>,
        trace: &Reader,
        entrants: &[Entrant],
    ) -> Result<Self, Error> {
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
            let timing = replay.timing.filter(|_| timed_by[at] == at);
            let of = if timing.is_some() { 1 } else { shares_of(entrant) };
            let lane = |number| Lane::new(replay, *entrant, Share { number, of }, timing, trace);
            lanes.extend((0..of).map(lane));
        }
        let (ledger, touched) = Default::default();
        Ok(Self { replay, trace: name.into(), lanes, timed_by, ledger, touched })
    }

    /// Starts the levellers, before the first store.
    pub fn level(&mut self, layout: Layout) -> Result<(), String> {
        let (mut levellers, mut bytes) = (Vec::new(), 0);
        for lane in &mut self.lanes {
            let Some(leveller) = lane.leveller(layout)? else { continue };
            bytes += leveller.bytes(layout.frames);
            if bytes > MOST_LEVELLER_BYTES {
                let advice = "lower the capacity, or name fewer schemes and levellers at a time";
                return Err(format!("the levellers' tables take more than 1 GiB; {advice}"));
            }
            levellers.push((lane, leveller));
        }
        levellers.into_iter().for_each(|(lane, leveller)| lane.level(leveller, layout));
        Ok(())
    }

    pub fn end_epoch(&mut self, pages: &[Classified], map: &AddressMap) {
        self.lanes.par_iter_mut().for_each(|lane| lane.end_epoch(pages, map));
    }

    pub fn play(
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
        let at_once = 1 + usize::from(is_light);
        let lanes = self.lanes.par_iter_mut().with_min_len(at_once).with_max_len(at_once);
        let play = |lane: &mut Lane| {
            let fault = lane.play(stores, &self.ledger.positions, accesses, map).err()?;
            Some(lane.corrupt(&self.trace, map, fault))
        };
        lanes.find_map_first(play).map_or(Ok(()), Err)
    }

    pub fn finish(
        self,
        map: &AddressMap,
        reads: u64,
        capacity: Option<u64>,
    ) -> Result<Outcome, Error> {
        let Self { replay, trace, lanes, ledger, .. } = self;
        let stale = lanes.par_iter().find_map_first(|lane| {
            let mut lines = (0..).zip(&ledger.image).filter(|&(line, _)| lane.share.holds(line));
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
        for lane in lanes {
            let is_first = lane.share.number == 0;
            let too_late = || Error::unsuitable(&trace, "the trace's clock passes 2^56 bus cycles");
            let mut cost = lane.finish(reads, writes).ok_or_else(too_late)?;
            if let Some(first) = costs.last_mut().filter(|_| !is_first) {
                first.join(&cost);
                continue;
            }
            if let Some(earlier) = costs.get(self.timed_by[costs.len()]) {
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
