//! The layouts that a line can have. A short message takes a low *level*, which leaves most cells
//! free and so takes few flips for each bit.

use super::layout::Layout;
use super::networks::READ;
use super::trellis::{self, GROUP};
use crate::{Cells, Line};

/// The levels of compressed lines. Two more are those of a plain line, and of one in place.
const LEVELS: usize = 31;
pub(super) const PLAIN: usize = LEVELS;
pub(super) const IN_PLACE: usize = PLAIN + 1;
/// The bits that open any line but a plain one: a 1, and its level. All ones mean in place.
pub(super) const HEADER: usize = 1 + (LEVELS + 1).ilog2() as usize;
/// The bits after the header at the lowest and the highest level.
const LEAST: usize = 80;
const MOST: usize = 504;
/// The last cells of a line and the bits that they hold at least. Packing them densely makes room
/// for patches, at little cost to the message before them.
const TAIL: (usize, usize) = (96, 56);
/// The bits that are kept for patches. They dwindle towards this capacity, where room is dear.
const RESERVE: usize = 48;
const RESERVED_UP_TO: usize = 400;
/// The unit of estimated costs is this part of a flip.
pub(super) const FLIP: u32 = 1024;
/// The measured cost of a random bit, by the bits that a group carries.
const RATES: [u32; GROUP + 2] =
    [150, 163, 182, 198, 208, 219, 233, 243, 255, 267, 281, 297, 314, 335, 360, 396, 512, 512];

#[derive(Clone)]
pub(super) struct Level {
    pub layout: Layout,
    /// The cost of a random bit.
    pub rate: u32,
}

#[derive(Clone)]
pub(super) struct Levels {
    levels: [Level; LEVELS + 1],
    /// The longest new message that each is chosen for. The rest is kept for patches.
    comfortable: [u16; LEVELS + 1],
}

impl Levels {
    pub fn new(cells: usize) -> Self {
        // Even the densest level leaves a free cell in every other group.
        let densest = (cells - GROUP) * 31 / 32;
        let mut comfortable = [u16::MAX; _];
        let levels = core::array::from_fn(|level| {
            let capacity = HEADER + (LEAST + level * (MOST - LEAST) / (LEVELS - 1)).min(densest);
            let (layout, reserve) = match level {
                PLAIN => (Layout::new(cells, trellis::OPENING, 1 + Line::BITS, (1, 0)), 0),
                _ => {
                    let reserve = (RESERVED_UP_TO.saturating_sub(capacity) / 2).min(RESERVE);
                    (Layout::new(cells, trellis::HEADER, capacity, TAIL), reserve)
                }
            };
            let density =
                256 * GROUP * (layout.capacity - reserve) / (cells - reserve * TAIL.0 / TAIL.1);
            let (whole, part) = (density / 256, density as u32 % 256);
            let rate = (RATES[whole] * (256 - part) + RATES[whole + 1] * part) / 256;
            if level < LEVELS - 1 {
                comfortable[level] = (layout.capacity - reserve) as u16;
            }
            Level { layout, rate }
        });
        Self { levels, comfortable }
    }

    /// The level that cells say they have.
    #[inline(always)]
    pub fn of(cells: &Cells) -> usize {
        let header = READ[usize::from(trellis::HEADER)].cells((cells.0[0] as u16).to_le_bytes())
            as usize
            >> 8;
        if header & 1 == 0 { PLAIN } else { header / 2 + usize::from(header / 2 == LEVELS) }
    }

    /// The header that says so.
    #[inline(always)]
    pub fn header(level: usize) -> u64 {
        2 * level.min(LEVELS) as u64 + 1
    }

    /// The lowest level that suits a compressed message of this length, or else the highest.
    #[inline(always)]
    pub fn suiting(&self, len: usize) -> usize {
        self.comfortable.iter().map(|&most| u16::from(most < len as u16)).sum::<u16>().into()
    }
}

impl core::ops::Index<usize> for Levels {
    type Output = Level;

    #[inline(always)]
    fn index(&self, level: usize) -> &Level {
        &self.levels[level]
    }
}
