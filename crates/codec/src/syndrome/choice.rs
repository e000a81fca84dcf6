//! Chooses the message for a write. Flips are only estimated here, so that the search for the real
//! ones runs once.

use super::in_place::Flags;
use super::levels::{FLIP, HEADER, IN_PLACE, Levels, PLAIN};
use super::message::{Knowledge, Message, Stored};
use crate::bits::chunks;
use crate::{Cells, Line};

/// The mean cost of one of a few changed bits, which is at most the flip of its own cell.
const CHANGED_BIT: u32 = FLIP * 7 / 8;
/// The mean cost of a new header.
const NEW_HEADER: u32 = FLIP * 5 / 3;
/// No new message could save much on a write that costs no more than this.
const CHEAP: u32 = 3 * FLIP;
/// A write is an *update* if it keeps this many words. More are then likely to follow, so a new
/// message leaves this many more bits for their patches.
const KEPT_WORDS: usize = 3;
const ROOM: usize = 32;
/// A new message is a *loss* if it costs this much more than the bits that change in the line.
const LOSS: u32 = 10 * FLIP;

/// A write in place flips fewer cells than this, which cells that look random do not allow.
const MOST_IN_PLACE: u32 = 200;
/// A line that was zero gets this part of the credit, since it may never be written again.
const FIRST_CREDIT: u32 = 4;

/// The cells that hold `line` in place, and their cost less the `credit` for later writes. The cost
/// is `u32::MAX` where that form is not on offer.
///
/// It cannot avoid stuck cells, and a line that meets one becomes plain. So a plain line stays out.
#[inline(always)]
pub(super) fn in_place(
    flags: &Flags,
    credit: u32,
    stored: &Stored,
    cells: &Cells,
    line: &Line,
) -> (Cells, u32) {
    let is_first = stored.line.is_zero();
    let may_enter = credit > 0 && !line.is_zero() && (is_first || stored.level != PLAIN);
    if stored.level != IN_PLACE && !may_enter {
        return (*cells, u32::MAX);
    }
    let placed = flags.write(line, *cells);
    let (flips, credit) =
        (placed.distance(cells), if is_first { credit / FIRST_CREDIT } else { credit });
    (placed, if flips < MOST_IN_PLACE { (flips * FLIP).saturating_sub(credit) } else { u32::MAX })
}

/// A message that holds the new line.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub level: usize,
    pub message: Message,
    pub cost: u32,
}

impl Offer {
    #[inline(always)]
    fn new(levels: &Levels, stored: &Stored, level: usize, message: Message) -> Self {
        let (message, rate) = (message.labelled(level), levels[level].rate);
        let cost = if message.len > levels[level].layout.capacity {
            u32::MAX
        } else if level == stored.level {
            let change = message.bits.xor(&stored.bits);
            let pieces = chunks(message.len, 32).map(|(at, width)| {
                let piece = (change.0[at / 64 % Cells::WORDS] >> (at % 64)) as u32;
                ((piece << (32 - width)).count_ones() * CHANGED_BIT).min(width as u32 * rate)
            });
            pieces.sum()
        } else {
            (message.len - HEADER) as u32 * rate + NEW_HEADER
        };
        Self { level, message, cost }
    }

    #[inline(always)]
    fn or_cheaper(self, other: Self) -> Self {
        if other.cost < self.cost { other } else { self }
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
    let mut plain = offer(PLAIN, Message::plain(line));
    if stored.level != PLAIN {
        // At worst every cell is cleared, and the line's ones are set.
        let ones = line.ones_beyond(&Line::ZERO) + cells.distance(&Cells::ZERO);
        plain.cost = plain.cost.min(ones * FLIP);
    }

    let is_overwrite = !stored.line.is_zero() && !line.is_zero();
    let alike = |other: &Line| (0..8).filter(|&word| line.0[word] == other.0[word]).count();
    let kept = alike(&stored.line);
    let (is_update, mut best) = (is_overwrite && kept >= KEPT_WORDS, plain);
    // The last patch is replaced if that takes no more words than a further one would.
    let replaced =
        stored.joints[0].filter(|joint| alike(&joint.line) >= kept || stored.joints[1].is_none());
    if let Some(joint) = replaced.or(stored.joints[1]).filter(|_| is_update) {
        best = best.or_cheaper(offer(stored.level, stored.patched(knowledge, &joint, line)));
    }
    if best.cost <= CHEAP {
        return best;
    }

    let message = Message::compressed(knowledge, line);
    let suiting = levels.suiting(message.len + if is_update { ROOM } else { 0 });
    let mut afresh = offer(suiting, message);
    if stored.level < PLAIN {
        afresh = offer(stored.level, message).or_cheaper(afresh);
        // A line of counters is best stored plain, but the change is dear and most lines are not
        // such. So the first loss only raises the level, and a line that is well above its level
        // has had one before.
        let changed = line.ones_beyond(&stored.line) + stored.line.ones_beyond(line);
        if is_overwrite && (changed * FLIP + LOSS..best.cost).contains(&afresh.cost) {
            let raised = suiting.max(stored.level + 2);
            return if raised < PLAIN.min(suiting + 3) { offer(raised, message) } else { plain };
        }
    }
    best.or_cheaper(afresh)
}
