//! Chooses the message for a write. Flips are only estimated here, so that the search for the real
//! ones runs once.

use super::levels::{FLIP, HEADER, Levels, PLAIN};
use super::message::{self, Knowledge, Stored};
use crate::bits::{Bits, chunks};
use crate::{Cells, Line};

/// A message that holds the new line.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub level: usize,
    pub message: Bits,
    cost: u32,
}

impl Offer {
    #[inline(always)]
    fn new(levels: &Levels, stored: &Stored, level: usize, message: Bits) -> Self {
        let rate = levels[level].rate;
        let cost = if message.len > levels[level].layout.capacity {
            u32::MAX
        } else if level == stored.level {
            // A changed bit costs at most the flip of its own cell.
            let pieces = chunks(message.len, 32).map(|(at, width)| {
                let changed = message.packed.get(at, width) ^ stored.bits.get(at, width);
                (changed.count_ones() * 900).min(width as u32 * rate)
            });
            pieces.sum()
        } else {
            (message.len - HEADER) as u32 * rate + 1700
        };
        Self { level, message, cost }
    }

    #[inline(always)]
    fn or_cheaper(&mut self, other: Self) {
        if other.cost < self.cost {
            *self = other;
        }
    }
}

#[inline(always)]
pub(super) fn choose(
    knowledge: Knowledge,
    levels: &Levels,
    stored: &Stored,
    cells: &Cells,
    line: &Line,
) -> Offer {
    let offer = |level, message| Offer::new(levels, stored, level, message);
    let mut best = offer(PLAIN, message::plain(line));
    if stored.level != PLAIN {
        // At worst every cell is cleared, and the line's ones are set.
        let ones = line.ones_beyond(&Line::ZERO) + cells.distance(&Cells::ZERO);
        best.cost = best.cost.min(ones * FLIP);
    }
    if !line.is_zero() {
        for joint in stored.joints.iter().flatten() {
            best.or_cheaper(offer(stored.level, stored.patched(knowledge, joint, line)));
        }
    }
    if best.cost <= 3 * FLIP {
        return best;
    }
    let mut message = message::compressed(knowledge, line);
    for level in [stored.level, levels.suiting(message.len)] {
        if level != PLAIN {
            Levels::label(&mut message, level);
            best.or_cheaper(offer(level, message));
        }
    }
    best
}
