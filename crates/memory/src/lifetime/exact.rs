//! Simulates every write until the memory fails.

use super::stuck::{self, Stuck};
use super::{Design, Fate, Study, endurance::Endurance, paging::Paging, tally::Tally};
use crate::levellers::{Leveller, Move, Sweep};
use crate::seed::{Purpose, stream};
use crate::{
    Error, PAGE_LINES,
    array::{CellArray, WARM},
    controller::Store,
    rotation,
};
use nonvol_codec::{Cells, Hint, Line, vectorised};
use rand::RngExt;
use std::hint::black_box;

/// Runs to the write that wears a line out. `progress` gets the time after each lap.
pub(super) fn fate(study: &Study, design: &Design, progress: &dyn Fn(u64)) -> Result<Fate, Error> {
    let (lap, classes) = (study.lap, study.contender.classes);
    let (mut mover, slots, slot_of) = match study.leveller(design)? {
        Leveller::Lines(sweep) => {
            let slot_of = lap.map.places().iter().map(|&place| sweep.slot(place, 0)).collect();
            let slots = sweep.slots();
            (Mover::Lines { sweep, steps: 0 }, slots, slot_of)
        }
        Leveller::Pages(swapper) => {
            let paging = Box::new(Paging::new(study, design, swapper)?);
            (Mover::Pages(paging), study.layout(design)?.lines(), lap.map.places().to_vec())
        }
    };
    let mut memory = Memory::new(study, design, slots as usize, slot_of);
    lap.each_initial(|store| {
        memory.array.write(
            memory.slot_of[store.line as usize] as usize,
            &store.data,
            Hint::default(),
        );
    })?;

    let mut rng = stream(design.seed, Purpose::FreeCells, u64::MAX);
    let (mut time, mut next_tick, mut buffer) = (0, mover.next_tick(), Vec::new());
    loop {
        let mut pieces = lap.stores.pieces(0..lap.len, &mut buffer);
        while let Some(piece) = pieces.read()? {
            for (at, store) in piece.iter().enumerate() {
                if at % WARM == 0 {
                    memory.warm(&piece[at..]);
                }
                let slot = memory.slot_of[store.line as usize];
                let mut scramble = |memory: &mut Memory| {
                    if store.role == Store::RESTORE {
                        memory.scramble(slot, || Cells(rng.random()));
                    }
                };
                scramble(&mut memory);
                let flips = memory.write(slot, &store.data, store.forecast.class(classes) as u8);
                if let Mover::Pages(paging) = &mut mover {
                    paging.count(store.line, flips);
                }
                scramble(&mut memory);
                store.teach(&mut *memory.array.scheme, classes);
                time += 1;
                if next_tick == Some(time) {
                    mover.tick(time, &mut memory)?;
                    next_tick = mover.next_tick();
                }
                if memory.failed {
                    let [moves, move_flips] = memory.moved.map(|count| count as f64 / time as f64);
                    return Ok(Fate { time: Some(time as f64), moves, move_flips });
                }
            }
        }
        progress(time);
    }
}

/// A leveller at work.
enum Mover<'a> {
    Lines { sweep: Box<dyn Sweep>, steps: u64 },
    Pages(Box<Paging<'a>>),
}

impl Mover<'_> {
    fn next_tick(&self) -> Option<u64> {
        match self {
            Self::Lines { sweep, steps } => (steps + 1).checked_mul(sweep.interval()),
            Self::Pages(paging) => paging.next_tick(),
        }
    }

    fn tick(&mut self, time: u64, memory: &mut Memory) -> std::io::Result<()> {
        match self {
            Self::Lines { sweep, steps } => {
                sweep.step(*steps).into_iter().for_each(|step| memory.apply(step));
                *steps += 1;
                Ok(())
            }
            Self::Pages(paging) => {
                let alarms = memory.alarms.drain(..);
                alarms.for_each(|slot| paging.swapper.alarm(slot / PAGE_LINES as u32));
                paging.tick(time, |_, frames, key| {
                    Move::of_frames(frames, key).for_each(|step| memory.apply(step));
                })
            }
        }
    }
}

/// The tables by slot start as zeros, so the system lends them memory only as slots are used.
struct Memory {
    array: CellArray,
    /// By line id, and the reverse with 1 added. A slot with 0 holds a line that is never written.
    slot_of: Vec<u32>,
    occupant: Vec<u32>,
    wear: Vec<Option<Box<Wear>>>,
    endurance: Endurance,
    ecp: usize,
    masks: bool,
    /// The slots in which a write has needed the last ECP entry, until the leveller hears of them.
    alarms: Vec<u32>,
    /// The lines that the leveller has moved, and the cells that this programmed.
    moved: [u64; 2],
    failed: bool,
}

#[derive(Clone, Default)]
struct Wear {
    writes: u64,
    flips: Tally,
    /// Nothing that needs a look can happen before this many writes.
    safe_until: u64,
    alarmed: bool,
    /// Kept only under a scheme that masks. To any other, ECP makes a worn cell as good as new.
    stuck: Option<Box<Stuck>>,
}

impl Memory {
    fn new(study: &Study, design: &Design, slots: usize, slot_of: Vec<u32>) -> Self {
        let mut occupant = vec![0; slots];
        (1..).zip(&slot_of).for_each(|(line, &slot)| occupant[slot as usize] = line);
        Self {
            array: CellArray::new(study.contender.build(), study.rotate),
            slot_of,
            occupant,
            wear: vec![None; slots],
            endurance: study.endurance(design),
            ecp: design.ecp,
            masks: stuck::masks(study.profile.scheme()),
            alarms: Vec::new(),
            moved: [0; 2],
            failed: false,
        }
    }

    /// As [`CellArray::warm`], for the next stores and each step on the way to their tallies.
    fn warm(&self, stores: &[Store]) {
        let slots =
            stores.iter().take(WARM).map(|store| self.slot_of[store.line as usize] as usize);
        let wear = slots.clone().filter_map(|slot| self.wear[slot].as_deref());
        self.array.warm(slots);
        black_box(wear.clone().fold(0, |any, wear| any | wear.writes));
        black_box(wear.fold(0, |any, wear| any | wear.flips.touch()));
    }

    /// Stores a line, and gives the cells that this programs.
    fn write(&mut self, slot: u32, line: &Line, class: u8) -> u32 {
        let wear = self.wear[slot as usize].get_or_insert_default();
        let (hint, words) = (Hint { writes: wear.writes, class }, self.array.words());
        let mut flips = vectorised!({
            let mut change = self.array.write(slot as usize, line, hint);
            wear.flips.add(&mut change.programmed.0[..words]);
            change.sets + change.resets
        });
        wear.writes += 1;
        if let Some(stuck) = &wear.stuck {
            let failed = stuck.retry(&mut self.array, slot as usize, |mut programmed| {
                flips += programmed.distance(&Cells::ZERO);
                wear.flips.add(&mut programmed.0[..words]);
                wear.safe_until = wear.safe_until.saturating_sub(1);
            });
            if !wear.alarmed && self.ecp > 0 && stuck.needs(&self.array, &failed, self.ecp) {
                wear.alarmed = true;
                self.alarms.push(slot);
            }
        }
        let turns = hint.writes.is_multiple_of(rotation::PERIOD) && wear.stuck.is_some();
        if wear.writes >= wear.safe_until || turns {
            self.inspect(slot);
        }
        flips
    }

    /// Finds whether a slot is worn out, and how long it can go without another look.
    fn inspect(&mut self, slot: u32) {
        let Self { array, endurance, ecp, .. } = self;
        let Some(wear) = &mut self.wear[slot as usize] else { return };
        let (cells, weakest_first) = (array.cells(), || endurance.weakest_first(slot));
        let margin = if self.masks {
            let mut worn = Vec::new();
            let known = wear.stuck.as_ref().map_or(0, |stuck| stuck.count());
            let mut margin = wear.margin(weakest_first(), cells, known, |cell| worn.push(cell));
            if margin == 0 {
                wear.stuck.get_or_insert_default().set(&worn, array, slot as usize);
                margin = wear.margin(weakest_first(), cells, worn.len(), |_| ());
            }
            let turn = array.turn(slot as usize);
            self.failed |=
                wear.stuck.as_ref().is_some_and(|stuck| stuck.exceeds(array, turn, *ecp));
            margin
        } else {
            // Every worn cell takes an entry, so the last entry and the failure are each one count.
            let margin = |spares| wear.margin(weakest_first(), cells, spares, |_| ());
            let to_alarm = ecp.checked_sub(1).filter(|_| !wear.alarmed).map(margin);
            let margin = to_alarm.filter(|&writes| writes > 0).unwrap_or_else(|| margin(*ecp));
            if to_alarm == Some(0) {
                wear.alarmed = true;
                self.alarms.push(slot);
            }
            self.failed |= margin == 0;
            margin
        };
        wear.safe_until = wear.writes.saturating_add(margin);
    }

    /// As [`CellArray::scramble`], in which stuck cells keep their values.
    fn scramble(&mut self, slot: u32, noise: impl FnOnce() -> Cells) {
        self.array.scramble(slot as usize, noise);
        if let Some(stuck) = self.wear[slot as usize].as_ref().and_then(|wear| wear.stuck.as_ref())
        {
            stuck.retry(&mut self.array, slot as usize, |_| ());
        }
    }

    fn apply(&mut self, step: Move) {
        let writes = step.writes(|slot| self.array.read(slot as usize));
        for (slot, line) in writes.iter().flatten() {
            self.moved = [self.moved[0] + 1, self.moved[1] + u64::from(self.write(*slot, line, 0))];
        }
        let (Move::Copy(from, to) | Move::Swap(from, to)) = step;
        self.occupant.swap(from as usize, to as usize);
        for slot in [from, to] {
            if let Some(line) = self.occupant[slot as usize].checked_sub(1) {
                self.slot_of[line as usize] = slot;
            }
        }
    }
}

impl Wear {
    /// The fewest writes that could wear out more than `spares` cells. It is 0 if that has
    /// happened. `worn` gets each worn cell. The turn counter's follow the scheme's `cells`.
    fn margin(
        &self,
        weakest_first: impl Iterator<Item = (usize, f64)>,
        cells: usize,
        spares: usize,
        mut worn: impl FnMut(usize),
    ) -> u64 {
        let words = cells.div_ceil(64);
        let counter = |cell| rotation::counter_flips(cell, self.writes as f64) as u64;
        let most_flips = self.flips.max(words).max(counter(0));
        let mut least = vec![u64::MAX; spares + 1];
        for (cell, endurance) in weakest_first {
            if endurance as u64 > most_flips && endurance as u64 - most_flips >= least[spares] {
                break;
            }
            let flips =
                cell.checked_sub(cells).map_or_else(|| self.flips.count(cell, words), counter);
            if flips >= endurance as u64 {
                worn(cell);
            }
            least[spares] = least[spares].min((endurance as u64).saturating_sub(flips));
            least.sort_unstable();
        }
        least[spares]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ecp_6_line_dies_with_its_seventh_cell() {
        let weakest_first = || (0..512).map(|cell| (cell, 1000.0 * (cell + 1) as f64));
        let mut wear = Wear::default();
        while wear.margin(weakest_first(), 512, 6, |_| ()) > 0 {
            wear.flips.add(&mut [u64::MAX; 8]);
            wear.writes += 1;
        }
        assert_eq!(wear.writes, 7000);
    }
}
