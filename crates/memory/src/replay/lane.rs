//! One entrant's memory, or a share of it.

use super::levelling::{Levelling, Step};
use super::{Cost, Entrant, Replay, ledger::Position};
use crate::array::{CellArray, Change, WARM, spare_cells};
use crate::controller::{Access, Classified, Store};
use crate::levellers::{Layout, Leveller, Named};
use crate::timing::{Origin, Timeline, Timing};
use crate::{Error, PAGE_LINES, address_map::AddressMap};
use nonvol_codec::{Hint, Line, vectorised};
use nonvol_trace::Reader;

/// The id of a line that did not decode, and the write after which it did not.
type Fault = (u32, u64);

/// The lines that a lane stores: every `of`th run of 64 ids, from run `number`. Lines that stay
/// where they are do not affect each other, so several lanes can share an entrant's.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub number: u32,
    /// A power of two.
    pub of: u32,
}

impl Share {
    #[inline(always)]
    pub fn holds(self, line: u32) -> bool {
        (line / PAGE_LINES as u32) & (self.of - 1) == self.number
    }
}

pub(super) struct Lane<'a> {
    replay: &'a Replay<'a>,
    pub share: Share,
    entrant: Entrant,
    array: CellArray,
    levelling: Option<Levelling>,
    timelines: Vec<Timeline>,
    /// Whether timelines get the trace's own addresses, and not frames in order of first touch.
    keeps_addresses: bool,
    /// The program's writes so far.
    writes: u64,
    cost: Cost,
}

impl<'a> Lane<'a> {
    /// `timing` is the replay's, unless another lane's timelines serve this one.
    pub fn new(
        replay: &'a Replay<'a>,
        entrant: Entrant,
        share: Share,
        timing: Option<&Timing>,
        trace: &Reader,
    ) -> Self {
        let mut array = CellArray::new(entrant.contender.build(), replay.rotate);
        let mut devices = replay.timing.iter().flat_map(|timing| &timing.devices);
        array.counts_levels = replay.levels || devices.any(|device| device.levels().is_some());
        Self {
            replay,
            entrant,
            share,
            timelines: timing
                .map_or(Vec::new(), |timing| Timeline::all(timing, &*array.scheme, trace)),
            keeps_addresses: timing.is_some_and(|timing| timing.config.is_some()),
            array,
            levelling: None,
            writes: 0,
            cost: Cost::default(),
        }
    }

    /// Makes the entrant's leveller, if it has one.
    pub fn leveller(&self, layout: Layout) -> Result<Option<Leveller>, String> {
        let new = |named: Named| {
            (named.new)(layout).map_err(|cause| format!("leveller `{}` {cause}", named.name))
        };
        self.entrant.leveller.map(new).transpose()
    }

    /// Starts that leveller, before the first store.
    pub fn level(&mut self, leveller: Leveller, layout: Layout) {
        self.cost.leveller_bytes = leveller.bytes(layout.frames);
        self.levelling = Some(Levelling::new(leveller, layout));
    }

    /// Whether it is worth a thread of its own.
    pub fn is_heavy(&self) -> bool {
        let is_placed = self.entrant.leveller.is_some() || !self.timelines.is_empty();
        self.entrant.uses_classes() || is_placed || self.share.of > 1
    }

    /// Makes the stores, and with timing the accesses that they belong to.
    pub fn play(
        &mut self,
        stores: &[Store],
        positions: &[Position],
        accesses: &[Access],
        map: &AddressMap,
    ) -> Result<(), Fault> {
        self.cost.line_flips.resize(if self.replay.wear { map.places().len() } else { 0 }, 0);
        let mut accesses = if self.timelines.is_empty() { [].iter() } else { accesses.iter() };
        let classes = self.entrant.contender.classes;
        vectorised!({
            for (at, (store, position)) in stores.iter().zip(positions).enumerate() {
                if at % WARM == 0 && self.levelling.is_none() {
                    self.array
                        .warm(stores[at..].iter().take(WARM).map(|store| store.line as usize));
                }
                let is_write = store.role != Store::PRELOAD;
                if !self.share.holds(store.line) {
                    if is_write {
                        store.teach(&mut *self.array.scheme, classes);
                    }
                    continue;
                }
                let (entry, writes) = match &mut self.levelling {
                    None => (store.line as usize, position.line_writes),
                    Some(levelling) => {
                        let slot = levelling.slot(map.places()[store.line as usize]);
                        levelling.enter(slot, is_write)
                    }
                };
                let class = store.forecast.class(classes) as u8;
                let change = self.array.write(entry, &store.data, Hint { writes, class });
                if self.replay.verify && self.array.read(entry) != store.data {
                    return Err((store.line, position.write));
                }
                if !is_write {
                    continue;
                }
                store.teach(&mut *self.array.scheme, classes);
                if position.write > self.replay.warmup {
                    self.cost.add(&change);
                    if let Some(flips) = self.cost.line_flips.get_mut(store.line as usize) {
                        *flips += u64::from(change.sets + change.resets);
                    }
                }
                if accesses.len() > 0 {
                    self.time(&mut accesses, Some(&change), map);
                }
                self.writes = position.write;
                let place = || map.places()[store.line as usize];
                let after =
                    |it: &mut Levelling| it.after_write(place(), change.sets + change.resets);
                if let Some(step) = self.levelling.as_mut().and_then(after) {
                    self.make(step, map);
                }
            }
            Ok(())
        })?;
        self.time(&mut accesses, None, map);
        Ok(())
    }

    /// Times the reads up to the next write, and that write, which made `change`.
    #[inline(never)]
    fn time(
        &mut self,
        accesses: &mut std::slice::Iter<Access>,
        change: Option<&Change>,
        map: &AddressMap,
    ) {
        for access in accesses {
            let change = change.filter(|_| access.stores > 0);
            if self.writes >= self.replay.warmup {
                let line = self.physical(self.slot(access.place), map);
                for timeline in &mut self.timelines {
                    timeline.reach(access.cycle);
                    match change {
                        Some(change) => timeline.write(line, change, Origin::Program),
                        None => timeline.read(line, Origin::Program),
                    }
                }
            }
            if change.is_some() {
                return;
            }
        }
    }

    pub fn end_epoch(&mut self, pages: &[Classified], map: &AddressMap) {
        let classes = self.entrant.contender.classes;
        if let Some(step) = self.levelling.as_mut().and_then(|it| it.end_epoch(pages, classes)) {
            self.make(step, map);
        }
    }

    /// Makes a leveller's moves.
    #[inline(never)]
    fn make(&mut self, step: Step, map: &AddressMap) {
        let Some(mut levelling) = self.levelling.take() else { return };
        let counts = self.writes > self.replay.warmup;
        for step in step.moves() {
            let writes = step.writes(|slot| {
                let line = self.physical(slot, map);
                let timelines = self.timelines.iter_mut().filter(|_| counts);
                timelines.for_each(|timeline| timeline.read(line, Origin::Leveller));
                self.array.read(levelling.entry(slot))
            });
            for (slot, data) in writes.into_iter().flatten() {
                let (entry, writes) = levelling.enter(slot, true);
                let change = self.array.write(entry, &data, Hint { writes, class: 0 });
                if counts {
                    self.cost.add(&change);
                    self.cost.moves += 1;
                    self.cost.move_flips += u64::from(change.sets + change.resets);
                    let line = self.physical(slot, map);
                    self.timelines
                        .iter_mut()
                        .for_each(|it| it.write(line, &change, Origin::Leveller));
                }
            }
        }
        self.levelling = Some(levelling);
    }

    #[inline]
    fn slot(&self, place: u32) -> u32 {
        self.levelling.as_ref().map_or(place, |levelling| levelling.slot(place))
    }

    /// The line that a timeline sees. Under a config, a frame lies where its first page did.
    #[inline]
    fn physical(&self, slot: u32, map: &AddressMap) -> u64 {
        match self.keeps_addresses && (slot as usize) < map.pages() * PAGE_LINES {
            true => map.address(slot) / Line::BYTES as u64,
            false => slot.into(),
        }
    }

    /// Decodes a written line.
    pub fn read(&self, line: u32, map: &AddressMap) -> Line {
        let entry = |it: &Levelling| it.entry(it.slot(map.places()[line as usize]));
        self.array.read(self.levelling.as_ref().map_or(line as usize, entry))
    }

    pub fn corrupt(&self, trace: &str, map: &AddressMap, (line, write): Fault) -> Error {
        let (scheme, place) = (self.entrant.contender.scheme.name, map.places()[line as usize]);
        Error::Corrupt { trace: trace.into(), scheme, write, address: map.address(place) }
    }

    /// The cost of the program's counted reads and writes, unless its clock ran too far.
    pub fn finish(self, reads: u64, writes: u64) -> Option<Cost> {
        let (scheme, moves) = (&*self.array.scheme, self.cost.moves);
        Some(Cost {
            spare_cells: spare_cells(scheme, self.replay.rotate),
            table_bytes: scheme.table_bytes(),
            logic: scheme.logic(),
            lines_read: reads + moves,
            lines_written: writes + moves,
            compares: scheme.compares(),
            timed: self.timelines.into_iter().map(Timeline::finish).collect::<Option<_>>()?,
            ..self.cost
        })
    }
}
