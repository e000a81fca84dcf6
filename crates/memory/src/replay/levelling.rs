//! A leveller at work during one pass: where each line lies, and what moves next.

use crate::PAGE_LINES;
use crate::controller::Classified;
use crate::levellers::{Frames, Layout, Leveller, Move, Swapper, Sweep, Timer};
use crate::workload::{Class, Classes};
use rustc_hash::FxHashMap;

pub(super) struct Levelling {
    mover: Mover,
    /// The program's writes so far.
    writes: u64,
    /// Levellers scatter lines over the whole memory, so the cell array holds only the slots that
    /// have been written, in that order. Entry 0 stands for all others, and stays zero.
    entries: FxHashMap<u32, u32>,
    /// The writes that each entry has had.
    entry_writes: Vec<u64>,
}

enum Mover {
    Lines { sweep: Box<dyn Sweep>, steps: u64 },
    Pages(Box<Paging>),
}

struct Paging {
    swapper: Box<dyn Swapper>,
    frames: Frames,
    /// The writes to each page since the last tick, or their flips if the leveller counts those.
    recent: FxHashMap<u32, u64>,
    counts_flips: bool,
    forecast: Vec<(u32, Class)>,
}

impl Paging {
    fn tick(&mut self) -> Vec<([u32; 2], u8)> {
        let mut recent: Vec<_> = self.recent.drain().filter(|&(_, wear)| wear > 0).collect();
        recent.sort_unstable();
        self.frames.note(recent.into_iter());
        let swaps = self.swapper.choose(&mut self.frames, &self.forecast);
        let swap = |(a, b)| {
            let key = self.swapper.key();
            self.frames.swap(a, b, key);
            ([a, b], key)
        };
        swaps.into_iter().map(swap).collect()
    }
}

/// The moves of one step.
#[derive(Default)]
pub(super) struct Step {
    line: Option<Move>,
    frames: Vec<([u32; 2], u8)>,
}

impl Step {
    pub fn moves(self) -> impl Iterator<Item = Move> {
        let pages = self.frames.into_iter().flat_map(|(frames, key)| Move::of_frames(frames, key));
        self.line.into_iter().chain(pages)
    }
}

impl Levelling {
    pub fn new(leveller: Leveller, layout: Layout) -> Self {
        let mover = match leveller {
            Leveller::Lines(sweep) => Mover::Lines { sweep, steps: 0 },
            Leveller::Pages(swapper) => {
                let (frames, (recent, forecast)) = (Frames::new(layout.frames), Default::default());
                let counts_flips = swapper.pace().is_some();
                Mover::Pages(Box::new(Paging { swapper, frames, recent, counts_flips, forecast }))
            }
        };
        Self { mover, writes: 0, entries: FxHashMap::default(), entry_writes: vec![0] }
    }

    /// The slot that now holds the line of a place.
    pub fn slot(&self, place: u32) -> u32 {
        match &self.mover {
            Mover::Lines { sweep, steps } => sweep.slot(place, *steps),
            Mover::Pages(paging) => paging.frames.slot(place),
        }
    }

    /// Where the cell array holds a slot, for reading.
    pub fn entry(&self, slot: u32) -> usize {
        self.entries.get(&slot).map_or(0, |&entry| entry as usize)
    }

    /// The same for a store, with the writes that the slot has had. A store that `wears` adds one.
    pub fn enter(&mut self, slot: u32, wears: bool) -> (usize, u64) {
        let entry = *self.entries.entry(slot).or_insert_with(|| {
            self.entry_writes.push(0);
            self.entry_writes.len() as u32 - 1
        }) as usize;
        let before = self.entry_writes[entry];
        self.entry_writes[entry] += u64::from(wears);
        (entry, before)
    }

    /// Notes one of the program's writes and its flips, and gives the step that is then due.
    pub fn after_write(&mut self, place: u32, flips: u32) -> Option<Step> {
        self.writes += 1;
        match &mut self.mover {
            Mover::Lines { sweep, steps } => {
                self.writes.is_multiple_of(sweep.interval()).then(|| {
                    *steps += 1;
                    Step { line: sweep.step(*steps - 1), ..Step::default() }
                })
            }
            Mover::Pages(paging) => {
                let wear = if paging.counts_flips { flips.into() } else { 1 };
                *paging.recent.entry(place / PAGE_LINES as u32).or_default() += wear;
                paging.swapper.count_write(place / PAGE_LINES as u32);
                let Timer::Every(interval) = paging.swapper.timer() else { return None };
                self.writes
                    .is_multiple_of(interval)
                    .then(|| Step { line: None, frames: paging.tick() })
            }
        }
    }

    /// Takes the classes predicted at the end of an epoch, and gives the step that is then due.
    pub fn end_epoch(&mut self, pages: &[Classified], classes: Classes) -> Option<Step> {
        let Mover::Pages(paging) = &mut self.mover else { return None };
        paging.forecast = Classified::classes(pages, classes);
        matches!(paging.swapper.timer(), Timer::Epochs)
            .then(|| Step { line: None, frames: paging.tick() })
    }
}
