//! The cell array. It alone counts what a write changed.

use crate::{PAGE_LINES, rotation};
use nonvol_codec::{Cells, Hint, Line, Scheme};

/// The slots that are worth warming at once.
pub(crate) const WARM: usize = 32;

/// An endless row of slots that each hold one line under one scheme. A slot starts as all zeros.
pub(crate) struct CellArray {
    pub scheme: Box<dyn Scheme>,
    /// The scheme's cells in a slot, and the words that they take.
    cells: usize,
    words: usize,
    compares: bool,
    rotate: bool,
    /// Whether a [`Change`] gives its levels.
    pub counts_levels: bool,
    /// A frame's cells are allocated at its first write. Growing one large list instead would
    /// leave the allocator with holes as large as the list.
    frames: Vec<Option<Box<Frame>>>,
}

#[derive(Clone)]
struct Frame {
    words: Box<[u64]>,
    /// Each slot's turn counter.
    turns: [u8; PAGE_LINES],
}

/// What one write did to a slot.
pub(crate) struct Change {
    /// The scheme's cells that were programmed.
    pub programmed: Cells,
    /// The cells that were programmed to 1 and to 0, with those of the turn counter.
    pub sets: u32,
    pub resets: u32,
    /// If two neighbouring bits shared a cell, the cells programmed to 00, 01, 10 and 11.
    pub levels: [u32; 4],
}

/// The spare cells of a line: the scheme's own, and the turn counter.
pub(crate) fn spare_cells(scheme: &dyn Scheme, rotate: bool) -> usize {
    scheme.spare_cells() + usize::from(rotate) * rotation::COUNTER_CELLS
}

impl CellArray {
    pub fn new(scheme: Box<dyn Scheme>, rotate: bool) -> Self {
        let cells = Line::BITS + scheme.spare_cells();
        let (words, compares) = (cells.div_ceil(64), scheme.compares());
        Self { scheme, cells, words, compares, rotate, counts_levels: false, frames: Vec::new() }
    }

    /// The scheme's cells in each slot.
    pub fn cells(&self) -> usize {
        self.cells
    }

    /// The words of a [`Cells`] that hold them.
    pub fn words(&self) -> usize {
        self.words
    }

    /// Stores a line. `hint.writes` must be the writes that the slot has had.
    #[inline(always)]
    pub fn write(&mut self, slot: usize, line: &Line, hint: Hint) -> Change {
        let before = self.load(slot);
        let (old_turn, turn) =
            if self.rotate { (self.turn(slot), rotation::turn(hint.writes)) } else { (0, 0) };
        let mut after = self.unturned(before, turn);
        self.scheme.encode(line, hint, &mut after);
        let after = self.save(slot, after, turn);

        let mut programmed = before;
        programmed.0.iter_mut().zip(&after.0).for_each(|(before, after)| *before ^= after);
        if !self.compares {
            programmed = Cells([u64::MAX; Cells::WORDS]).rotated(self.cells, 0);
        }
        let (mut sets, mut resets) =
            ((turn & !old_turn).count_ones(), (old_turn & !turn).count_ones());
        for (programmed, after) in programmed.0.iter().zip(&after.0).take(self.words) {
            sets += (programmed & after).count_ones();
            resets += (programmed & !after).count_ones();
        }
        let mut levels = [0; 4];
        if self.counts_levels {
            let words = programmed.0.iter().copied().zip(after.0).take(self.words);
            for (programmed, after) in words.chain([((turn ^ old_turn).into(), turn.into())]) {
                let (cells, high) =
                    ((programmed | programmed >> 1) & 0x5555_5555_5555_5555, after >> 1);
                let at_level = [!high & !after, !high & after, high & !after, high & after];
                levels = std::array::from_fn(|i| levels[i] + (cells & at_level[i]).count_ones());
            }
        }
        Change { programmed, sets, resets, levels }
    }

    /// Brings slots into the processor's cache. These loads wait for memory side by side, where
    /// the writes that follow would wait one after another.
    #[inline(always)]
    pub fn warm(&self, slots: impl Iterator<Item = usize>) {
        let ends = |words: &[u64]| words[0] ^ words[self.words - 1];
        std::hint::black_box(slots.fold(0, |any, slot| any | ends(self.packed(slot))));
    }

    /// Decodes a slot from its own cells.
    #[inline(always)]
    pub fn read(&self, slot: usize) -> Line {
        self.scheme.decode(&self.unturned(self.load(slot), self.turn(slot)))
    }

    /// Stores a slot's line again as if its cells had held `noise`. That sets at random whatever
    /// freedom the scheme has, and keeps the line's value. It is not a write, and wears nothing.
    pub fn scramble(&mut self, slot: usize, noise: impl FnOnce() -> Cells) {
        if self.cells > Line::BITS {
            let mut cells = noise().rotated(self.cells, 0);
            self.scheme.encode(&self.read(slot), Hint::default(), &mut cells);
            self.save(slot, cells, self.turn(slot));
        }
    }

    /// Lets `revise` replace a slot's cells. It gets them as the scheme sees them.
    pub fn revise(&mut self, slot: usize, revise: impl FnOnce(&Self, Cells) -> Cells) {
        let turn = self.turn(slot);
        let cells = revise(self, self.unturned(self.load(slot), turn));
        self.save(slot, cells, turn);
    }

    /// A slot's cells as they lie.
    #[inline(always)]
    pub fn load(&self, slot: usize) -> Cells {
        unpack(self.packed(slot))
    }

    /// A slot's words, for [`unpack`].
    #[inline(always)]
    pub fn packed(&self, slot: usize) -> &[u64] {
        let words = self.frame(slot).map(|frame| &frame.words[slot % PAGE_LINES * self.words..]);
        &words.unwrap_or(&Cells::ZERO.0)[..self.words]
    }

    #[inline(always)]
    fn frame(&self, slot: usize) -> Option<&Frame> {
        self.frames.get(slot / PAGE_LINES)?.as_deref()
    }

    /// Turns the scheme's cells into place and stores them.
    #[inline(always)]
    fn save(&mut self, slot: usize, cells: Cells, turn: u8) -> Cells {
        let cells = if turn == 0 {
            cells
        } else {
            cells.rotated(self.cells, rotation::shift(turn, self.cells))
        };
        let (number, offset) = (slot / PAGE_LINES, slot % PAGE_LINES);
        if self.frames.len() <= number {
            self.frames.resize(number + 1, None);
        }
        let blank = || {
            Box::new(Frame {
                words: vec![0; PAGE_LINES * self.words].into(),
                turns: [0; PAGE_LINES],
            })
        };
        let frame = self.frames[number].get_or_insert_with(blank);
        copy(&cells.0[..self.words], &mut frame.words[offset * self.words..][..self.words]);
        if self.rotate {
            frame.turns[offset] = turn;
        }
        cells
    }

    /// The cells as the scheme sees them at a turn.
    #[inline(always)]
    pub fn unturned(&self, cells: Cells, turn: u8) -> Cells {
        if turn == 0 {
            cells
        } else {
            cells.rotated(self.cells, self.cells - rotation::shift(turn, self.cells))
        }
    }

    /// The turn under which a slot was last written.
    #[inline(always)]
    pub fn turn(&self, slot: usize) -> u8 {
        self.frame(slot).filter(|_| self.rotate).map_or(0, |frame| frame.turns[slot % PAGE_LINES])
    }
}

/// The cells in one slot's words.
#[inline(always)]
pub(crate) fn unpack(words: &[u64]) -> Cells {
    let mut cells = Cells::ZERO;
    copy(words, &mut cells.0[..words.len()]);
    cells
}

/// Most slots take eight or nine words, and a copy of a known length needs no call.
#[inline(always)]
fn copy(from: &[u64], to: &mut [u64]) {
    match from.len() {
        8 => to[..8].copy_from_slice(&from[..8]),
        9 => to[..9].copy_from_slice(&from[..9]),
        _ => to.copy_from_slice(from),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use nonvol_codec::schemes::{Dcw, Raw};
    use std::array::from_fn;

    #[test]
    fn byte_zero_spends_256_writes_at_each_position() {
        let mut array = CellArray::new(Box::new(Dcw), true);
        let (line, mut visits) = (Line(from_fn(|i| if i == 0 { 0xff } else { 0 })), [0; 64]);
        let mut flips = 0;
        for writes in 0..16_384 {
            let change = array.write(0, &line, Hint { writes, class: 0 });
            flips += change.sets + change.resets;
            visits
                [array.load(0).data().to_bytes().iter().position(|&byte| byte == 0xff).unwrap()] +=
                1;
            assert_eq!(array.read(0), line);
        }
        assert_eq!(visits, [256; 64]);
        // The byte is set once and moved 63 times, and counting to 63 takes 120 flips.
        assert_eq!(flips, 8 + 63 * 16 + 120);
        assert_eq!((0..6).map(|cell| rotation::counter_flips(cell, 16_384.0)).sum::<f64>(), 120.0);
    }

    #[test]
    fn a_raw_write_programs_cells_that_do_not_change() {
        let mut array = CellArray::new(Box::new(Raw), false);
        for writes in 0..2 {
            let change = array.write(0, &Line([0b111; 8]), Hint { writes, class: 0 });
            assert_eq!((change.sets, change.resets), (24, 488));
        }
    }
}
