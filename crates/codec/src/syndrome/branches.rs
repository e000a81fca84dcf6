//! The flips on each branch of the trellis, as tables.
//!
//! A *step* of the search is a free cell and the carriers after it. Its flips are those of a few
//! *pieces* of cells, and those of a piece follow from the bits of the change that it carries.

use super::trellis::{GROUP, MEMORY, SHAPES, parity};
use bytemuck::{Pod, Zeroable};
use fearless_simd::{prelude::*, u16x16};

pub(super) const STATES: usize = 1 << MEMORY;
const HALF: usize = STATES / 2;
/// The cost of a flip. The bits below it hold the state that a path had at the last checkpoint,
/// so taking the lesser of two costs also records the choice.
pub(super) const FLIP: u16 = STATES as u16;
/// The most carriers in a piece.
const CARRIERS: usize = 4;

/// For each state of the lower half, the cost when a 0 enters the register, and then when a 1 does.
/// The upper half has them the other way round.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Branches([u16; STATES]);

impl Branches {
    const NONE: Self = Self([0; _]);

    /// These and one more cell, which has these taps and this bit of the change.
    const fn with(mut self, taps: u8, bit: usize) -> Self {
        let mut state = 0;
        while state < HALF {
            self.0[(parity(taps & (2 * state) as u8) as usize ^ bit ^ 1) * HALF + state] += FLIP;
            state += 1;
        }
        self
    }
}

/// A piece under some change: its entry in the table, above two marks.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Piece(u16);

impl Piece {
    /// It follows the last, and joins nothing.
    pub const END: Self = Self(0);
    const JOINS: u16 = 1;
    const STUCK: u16 = 2;
    const ENTRY: u16 = 4;

    /// The extra cost of a stuck cell, which has these taps and this bit of the change.
    #[inline(always)]
    pub fn stuck(taps: u8, bit: bool) -> Self {
        Self((u16::from(taps & 62 | u8::from(bit)) * Self::ENTRY) | Self::JOINS | Self::STUCK)
    }

    /// Whether it is part of the same step as the piece before.
    #[inline(always)]
    pub fn joins(self) -> bool {
        self.0 & Self::JOINS > 0
    }

    #[inline(always)]
    pub fn is_stuck(self) -> bool {
        self.0 & Self::STUCK > 0
    }

    #[inline(always)]
    pub fn branches(self) -> &'static [u16; STATES] {
        &BRANCHES[usize::from(self.0 / Self::ENTRY)].0
    }
}

/// How a shape is cut into pieces.
///
/// A piece has an entry for each value of its carriers' bits with a 1 above them. So there is room
/// for the entries of a message that ends at any of its carriers.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub count: usize,
    /// By piece: it with no change, the factor that moves its bits to the top, and their mask.
    unchanged: [u16; GROUP],
    factors: [u16; GROUP],
    masks: [u16; GROUP],
    /// By cell: its piece, and that piece's carriers up to here.
    places: [(u8, u8); GROUP],
}

impl Cut {
    /// The pieces of a group whose bits change so. Those past the count mean nothing.
    #[inline(always)]
    pub fn pieces(&self, simd: impl Simd, change: u16) -> [Piece; GROUP] {
        let bits = (u16x16::simd_from(simd, self.factors) * change) >> (GROUP - CARRIERS) as u32;
        let bits = (bits & u16x16::simd_from(simd, self.masks)) << Piece::ENTRY.ilog2();
        bytemuck::cast((u16x16::simd_from(simd, self.unchanged) + bits).to_array())
    }

    /// The number of the piece that has this cell.
    #[inline(always)]
    pub fn piece_of(&self, cell: usize) -> usize {
        self.places[cell].0.into()
    }

    /// The piece that has this cell, without the cells after it. Their bits must not change.
    #[inline(always)]
    pub fn ending_at(&self, cell: usize, whole: Piece) -> Piece {
        let left_out = self.masks[self.piece_of(cell)] + 1 - (1 << self.places[cell].1);
        Piece(whole.0 - left_out * Piece::ENTRY)
    }
}

/// Each shape's cut, and the entries of all. The first entries are those of single stuck cells.
const PLAN: ([Cut; SHAPES.len()], usize) = {
    let zeros = [0; GROUP];
    let blank =
        Cut { count: 0, unchanged: zeros, factors: zeros, masks: zeros, places: [(0, 0); _] };
    let (mut cuts, mut entries, mut shape) = ([blank; _], STATES as u16, 0);
    while shape < SHAPES.len() {
        let (cut, carriers) = (&mut cuts[shape], SHAPES[shape].carriers as u32);
        let (mut cell, mut before) = (0, 0);
        while cell < GROUP {
            let (joins, mut carried) = (carriers >> cell & 1, 0);
            loop {
                carried += (carriers >> cell & 1) as usize;
                cut.places[cell] = (cut.count as u8, carried as u8);
                cell += 1;
                if carriers >> cell & 1 == 0 || carried == CARRIERS {
                    break;
                }
            }
            cut.unchanged[cut.count] = (entries + (1 << carried)) * Piece::ENTRY + joins as u16;
            cut.factors[cut.count] = 1 << (GROUP - CARRIERS - before);
            cut.masks[cut.count] = (1 << carried) - 1;
            (cut.count, before, entries) =
                (cut.count + 1, before + carried, entries + (2 << carried));
        }
        shape += 1;
    }
    (cuts, entries as usize)
};

pub(super) static CUTS: [Cut; SHAPES.len()] = PLAN.0;

static BRANCHES: [Branches; PLAN.1] = {
    let (mut table, mut at) = ([Branches::NONE; _], 0);
    while at < STATES {
        table[at] = Branches::NONE.with(at as u8, at % 2);
        at += 1;
    }
    at = 0;
    while at < SHAPES.len() * GROUP {
        let (cut, cell, taps) =
            (&CUTS[at / GROUP], at % GROUP, SHAPES[at / GROUP].taps[at % GROUP]);
        let (piece, carried) = (cut.places[cell].0 as usize, cut.places[cell].1);
        let start = (cut.unchanged[piece] / Piece::ENTRY - cut.masks[piece] - 1) as usize;
        // Each entry is that of the cells before, and this cell.
        let (mut entry, half) = (1 << carried, 1 << carried >> 1);
        while entry < 2 << carried {
            let (before, bit) =
                if half == 0 { (0, 0) } else { (half + entry % half, entry / half % 2) };
            table[start + entry] = table[start + before].with(taps, bit);
            entry += 1;
        }
        at += 1;
    }
    table
};
