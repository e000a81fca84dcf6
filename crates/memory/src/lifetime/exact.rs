//! Simulates every write until the memory fails.

use super::{Design, Study, endurance::Endurance, paging::Paging, tally::Tally};
use crate::levellers::{Leveller, Move, Sweep};
use crate::seed::{Purpose, stream};
use crate::{
    Error,
    array::{CellArray, WARM},
    controller::Store,
    rotation,
};
use nonvol_codec::{Cells, Hint, Line, vectorised};
use rand::RngExt;
use std::hint::black_box;

/// The time of the first write that cannot be stored. `progress` gets the time after each lap.
pub(super) fn failure(
    study: &Study,
    design: &Design,
    progress: &dyn Fn(u64),
) -> Result<u64, Error> {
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
                        memory.array.scramble(slot as usize, || Cells(rng.random()));
                    }
                };
                scramble(&mut memory);
                memory.write(slot, &store.data, store.forecast.class(classes) as u8);
                scramble(&mut memory);
                store.teach(&mut *memory.array.scheme, classes);
                time += 1;
                if next_tick == Some(time) {
                    mover.tick(time, &mut memory)?;
                    next_tick = mover.next_tick();
                }
                if memory.failed {
                    return Ok(time);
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
            Self::Pages(paging) => paging.tick(time, |_, frames| {
                Move::of_frames(frames).for_each(|step| memory.apply(step));
            }),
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
    failed: bool,
}

#[derive(Clone, Default)]
struct Wear {
    writes: u64,
    flips: Tally,
    /// The slot cannot fail before this many writes.
    safe_until: u64,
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

    fn write(&mut self, slot: u32, line: &Line, class: u8) {
        let wear = self.wear[slot as usize].get_or_insert_default();
        vectorised!({
            let mut change =
                self.array.write(slot as usize, line, Hint { writes: wear.writes, class });
            wear.flips.add(&mut change.programmed.0[..self.array.words()]);
        });
        wear.writes += 1;
        if wear.writes >= wear.safe_until {
            let margin =
                wear.margin(self.endurance.weakest_first(slot), self.array.cells(), self.ecp);
            wear.safe_until = wear.writes.saturating_add(margin);
            self.failed |= margin == 0;
        }
    }

    fn apply(&mut self, step: Move) {
        let writes = step.writes(|slot| self.array.read(slot as usize));
        writes.iter().flatten().for_each(|(slot, line)| self.write(*slot, line, 0));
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
    /// The fewest writes that could wear out one cell more than `ecp` entries replace. It is 0 if
    /// that has happened. The turn counter's cells follow the scheme's `cells`.
    fn margin(
        &self,
        weakest_first: impl Iterator<Item = (usize, f64)>,
        cells: usize,
        ecp: usize,
    ) -> u64 {
        let words = cells.div_ceil(64);
        let counter = |cell| rotation::counter_flips(cell, self.writes as f64) as u64;
        let most_flips = self.flips.max(words).max(counter(0));
        let mut least = vec![u64::MAX; ecp + 1];
        for (cell, endurance) in weakest_first {
            if (endurance as u64).saturating_sub(most_flips) >= least[ecp] {
                break;
            }
            let flips =
                cell.checked_sub(cells).map_or_else(|| self.flips.count(cell, words), counter);
            least[ecp] = least[ecp].min((endurance as u64).saturating_sub(flips));
            least.sort_unstable();
        }
        least[ecp]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ecp_6_line_dies_with_its_seventh_cell() {
        let weakest_first = || (0..512).map(|cell| (cell, 1000.0 * (cell + 1) as f64));
        let mut wear = Wear::default();
        while wear.margin(weakest_first(), 512, 6) > 0 {
            wear.flips.add(&mut [u64::MAX; 8]);
            wear.writes += 1;
        }
        assert_eq!(wear.writes, 7000);
    }
}
