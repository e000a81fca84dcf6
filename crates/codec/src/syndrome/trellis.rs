//! The convolutional code that says which message a pattern of cells holds.
//!
//! Cells are read in order. A *free* cell feeds a shift register with feedback. Any other cell
//! *carries* one bit of the message: its own value, XOR the parity of some taps on the register.
//! With k free cells, 2ᵏ patterns hold the same message, and a write may pick any of them.

use crate::Cells;

/// The cells in a group.
pub(super) const GROUP: usize = 16;
/// The bits of the register before the newest one. The trellis has 2⁶ states.
pub(super) const MEMORY: usize = 6;
/// The values of the register.
const WINDOWS: usize = 2 << MEMORY;

/// What the cells of a group do.
pub(super) struct Shape {
    /// One bit for each cell that carries.
    pub carriers: u16,
    /// Each cell's taps, newest bit lowest. All include both ends, which makes the four branches
    /// of a butterfly in the trellis two pairs of opposites.
    pub taps: [u8; GROUP],
}

/// Shape j up to 16 carries j bits. The two after them open a line, and agree in the first five
/// cells, so the first bit of the message can say which of them it is.
pub(super) const HEADER: u8 = 17;
pub(super) const OPENING: u8 = 18;
/// The taps were found by hill climbing on random messages, with those of one step all different.
pub(super) const SHAPES: [Shape; 19] = include!("shapes.in");

#[inline(always)]
pub(super) const fn parity(bits: u8) -> u8 {
    (bits.count_ones() & 1) as u8
}

impl Shape {
    /// The register after the group and the bits that it carries, from the register before it.
    pub const fn read(&self, mut window: u8, cells: u16) -> (u8, u16) {
        let (mut cell, mut carried, mut bits) = (0, 0, 0);
        while cell < GROUP {
            let (bit, taps) = ((cells >> cell & 1) as u8, self.taps[cell]);
            if self.carriers >> cell & 1 == 1 {
                bits |= ((bit ^ parity(window & taps)) as u16) << carried;
                carried += 1;
            } else {
                window = (window << 1 | bit ^ parity(window << 1 & taps)) % WINDOWS as u8;
            }
            cell += 1;
        }
        (window, bits)
    }

    /// The cells, from the register before them, the bits that enter it and the bits to carry.
    pub const fn write(&self, mut window: u8, mut entering: u16, mut bits: u16) -> u16 {
        let (mut cell, mut cells) = (0, 0);
        while cell < GROUP {
            if self.carriers >> cell & 1 == 1 {
                (cells, bits) = (cells | (bits & 1) << cell, bits >> 1);
            } else {
                (window, entering) = (window << 1 | entering as u8 & 1, entering >> 1);
            }
            cells ^= (parity(window & self.taps[cell]) as u16) << cell;
            cell += 1;
        }
        cells
    }
}

/// The most cells and groups in a line.
pub(super) const CELLS: usize = Cells::WORDS * 64;
pub(super) const GROUPS: usize = CELLS / GROUP;

/// Where a group lies in memory.
#[inline(always)]
fn place(number: usize) -> usize {
    (number ^ if cfg!(target_endian = "big") { 3 } else { 0 }) % GROUPS
}

/// The cells of one group.
#[inline(always)]
pub(super) fn group(cells: &Cells, number: usize) -> u16 {
    bytemuck::cast_ref::<_, [u16; GROUPS]>(&cells.0)[place(number)]
}

#[inline(always)]
pub(super) fn set_group(cells: &mut Cells, number: usize, value: u16) {
    bytemuck::cast_mut::<_, [u16; GROUPS]>(&mut cells.0)[place(number)] = value;
}
