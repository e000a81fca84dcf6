//! Finds out whether the running program's lines would flip less in place. A sample of them is
//! kept a second time, as *shadows* that are never in place, and their writes are priced both ways.
//!
//! Moving a line into place is a bet on its later writes, and gets dearer with each write before
//! it. So the bet is made early, and only by a program whose overwrites are losing on the whole.

use super::in_place::{FIELDS, Flags, fields_of, saving};
use super::levels::FLIP;
use crate::{Cells, Line};

const SHADOWS: usize = 256;
/// At most one line in this many has a shadow, and that part of those after so many writes.
const SAMPLING: u32 = 4;
const SEASONED: u64 = 1 << 14;
/// The writes before any bet. A program's start is unlike the rest of it.
const START: u64 = 4096;
/// The overwrites of shadows in a round. Each round forgets an eighth of the ones before.
const ROUND: u64 = 16;
/// The least and the most flips that one recent write counts as saving.
const SAVED: (f64, f64) = (-16.0, 32.0);
/// A program is expected to make this many more writes, and twice those that it has made. A line is
/// expected to be overwritten at most this many times as often as it has been since the first time.
const FUTURE: u64 = 1 << 18;
const OPTIMISM: f64 = 128.0;
/// The credit at which the flags are fixed, and the most that is given.
const FIXING: u32 = 20 * FLIP;
const MOST: u32 = 256 * FLIP;

#[derive(Clone, Copy)]
struct Shadow {
    /// A hash of the line's number. The lowest that a slot has met keeps it, so the shadows are an
    /// even sample of all lines.
    rank: u32,
    overwrites: u32,
    line: Line,
    cells: Cells,
}

impl Shadow {
    const fn blank(rank: u32) -> Self {
        Self { rank, overwrites: 0, line: Line::ZERO, cells: Cells::ZERO }
    }
}

/// Sums over the recent overwrites of shadows.
#[derive(Clone, Copy, Default)]
struct Recent {
    count: f64,
    /// The flips that the form in place saved on them, and their lines' earlier overwrites.
    saved: f64,
    repeats: f64,
    /// The program's writes in that time.
    writes: f64,
}

#[derive(Clone)]
pub(super) struct Duel {
    shadows: [Shadow; SHADOWS],
    /// The program's writes, and the overwrites of shadows.
    writes: u64,
    overwrites: u64,
    recent: Recent,
    /// All that the form in place would have saved. A short spell of gains does not outweigh it.
    ledger: f64,
    /// The sixteenths of a flip that a flag on each field would have saved lately.
    savings: [u32; FIELDS.end],
    /// What a line is expected to save from now on by being in place.
    pub credit: u32,
}

impl Duel {
    pub fn new() -> Self {
        Self {
            shadows: [Shadow::blank(u32::MAX); _],
            writes: 0,
            overwrites: 0,
            recent: Recent::default(),
            ledger: 0.0,
            savings: [0; _],
            credit: 0,
        }
    }

    /// The rank of a line in the sample is below this.
    fn limit(&self) -> u32 {
        if self.writes > SEASONED { u32::MAX / SAMPLING } else { u32::MAX }
    }

    /// Counts a write, and gives the slot and the cells of the line's shadow if it has one.
    #[inline]
    pub fn shadow(&mut self, number: u32) -> Option<(usize, Cells)> {
        self.writes += 1;
        self.recent.writes += 1.0;
        let hash = (u64::from(number) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (slot, rank) =
            ((hash >> (64 - SHADOWS.ilog2() - SAMPLING.ilog2())) as usize, hash as u32);
        if slot >= SHADOWS || rank >= self.limit() || rank > self.shadows[slot].rank {
            return None;
        }
        if rank < self.shadows[slot].rank {
            self.shadows[slot] = Shadow::blank(rank);
        }
        Some((slot, self.shadows[slot].cells))
    }

    /// Takes in a write of `line` that left a shadow with these cells.
    pub fn score(&mut self, slot: usize, line: &Line, cells: Cells, flags: &mut Flags) {
        let old = self.shadows[slot];
        let is_overwrite = !old.line.is_zero() && !line.is_zero();
        let overwrites = if is_overwrite { (old.overwrites + 1).min(64) } else { 0 };
        self.shadows[slot] = Shadow { rank: old.rank, overwrites, line: *line, cells };
        if !is_overwrite || old.line == *line {
            return;
        }
        let change = old.line.xor(line);
        let saved = f64::from(old.cells.distance(&cells)) - f64::from(flags.flips(&change));
        self.overwrites += 1;
        self.ledger += saved;
        self.recent.count += 1.0;
        self.recent.saved += saved.clamp(SAVED.0, SAVED.1);
        self.recent.repeats += f64::from(old.overwrites);
        if !flags.fixed {
            for field in (0..8).filter(|&word| change.0[word] > 0).flat_map(fields_of) {
                self.savings[field] += 16 * saving(field, &change);
            }
        }
        if self.overwrites.is_multiple_of(ROUND) {
            self.end_round(flags);
        }
    }

    fn end_round(&mut self, flags: &mut Flags) {
        let Recent { count, saved, repeats, writes } = self.recent;
        let lines = self.shadows.iter().filter(|shadow| shadow.rank < self.limit()).count();
        let by_pace = count / writes / lines as f64 * (FUTURE + 2 * self.writes) as f64;
        let to_come = by_pace.min(OPTIMISM * repeats / count);
        // A round of writes that saved nothing keeps a few lucky ones from deciding.
        let credit = (saved / (count + ROUND as f64) * to_come * f64::from(FLIP)) as u32;
        self.credit = if self.ledger > 0.0 && self.writes >= START { credit.min(MOST) } else { 0 };
        let [count, saved, repeats, writes] =
            [count, saved, repeats, writes].map(|sum| sum * 0.875);
        self.recent = Recent { count, saved, repeats, writes };

        // Fitting takes as long as several writes, so a program that is winning seldom does it.
        if !flags.fixed
            && (self.credit > 0
                || self.writes <= SEASONED
                || self.overwrites.is_multiple_of(16 * ROUND))
        {
            // Where the sample says nothing, the flags go where `fnw16` has them.
            let is_of_16_bits = |field: usize| field / (Line::BITS / 16) == 1;
            flags.fit(|field| self.savings[field] + 16 * u32::from(is_of_16_bits(field)));
            flags.fixed = self.credit > FIXING;
        }
        self.savings.iter_mut().for_each(|saving| *saving -= *saving / 16);
    }
}
