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

/// The three linear maps on a group. Each also takes the register before the group.
#[derive(Clone, Copy)]
enum Map {
    /// From the cells to the bits that they carry.
    Read,
    /// From the bits that enter the register to the cells that then carry zeros.
    Generate,
    /// From bits to the cells that carry them, if only zeros enter the register.
    Spread,
}

impl Shape {
    /// The register after the group in the low byte, and the map's result above that.
    const fn apply(&self, map: Map, mut window: u8, input: u16) -> u32 {
        let (mut cell, mut carried, mut output) = (0, 0, 0);
        while cell < GROUP {
            let (carries, taps) = (self.carriers >> cell & 1 == 1, self.taps[cell]);
            let from = match map {
                Map::Read => cell,
                Map::Generate => cell - carried,
                Map::Spread => carried,
            };
            let bit = (input >> from & 1) as u8;
            if !carries {
                window = (window << 1) % WINDOWS as u8;
                window |= match map {
                    Map::Read => bit ^ parity(window & taps),
                    Map::Generate => bit,
                    Map::Spread => 0,
                };
            }
            output |= match map {
                Map::Read if carries => ((bit ^ parity(window & taps)) as u32) << carried,
                Map::Generate => (parity(window & taps) as u32) << cell,
                Map::Spread if carries => (bit as u32) << cell,
                _ => 0,
            };
            carried += carries as usize;
            cell += 1;
        }
        output << 8 | window as u32
    }
}

/// A linear map on a group, as its part for each byte of its input and for the register. Hardware
/// would use XOR gates in place of these tables.
pub(super) struct Network([[u32; 256]; 3]);

impl Network {
    const fn all(map: Map) -> [Self; SHAPES.len()] {
        let (mut networks, mut entry) = ([const { Self([[0; 256]; 3]) }; _], 0);
        while entry < SHAPES.len() * 3 * 256 {
            let (shape, part, byte) = (entry / 768, entry / 256 % 3, entry % 256);
            let (table, lowest) = (&mut networks[shape].0[part], byte & byte.wrapping_neg());
            table[byte] = match part {
                _ if byte != lowest => table[lowest] ^ table[byte - lowest],
                2 => SHAPES[shape].apply(map, (byte % WINDOWS) as u8, 0),
                _ => SHAPES[shape].apply(map, 0, (byte as u16) << (8 * part)),
            };
            entry += 1;
        }
        networks
    }

    /// Gives the result, and moves the register past the group.
    #[inline(always)]
    pub fn apply(&self, window: &mut u8, input: u16) -> u16 {
        let ([low, high, register], [first, second]) = (&self.0, input.to_le_bytes());
        let entry =
            (low[usize::from(first)] ^ high[usize::from(second)]) ^ register[usize::from(*window)];
        *window = entry as u8;
        (entry >> 8) as u16
    }
}

pub(super) static READ: [Network; SHAPES.len()] = Network::all(Map::Read);
pub(super) static GENERATE: [Network; SHAPES.len()] = Network::all(Map::Generate);
pub(super) static SPREAD: [Network; SHAPES.len()] = Network::all(Map::Spread);

/// The cells of one group.
#[inline(always)]
pub(super) fn group(cells: &Cells, number: usize) -> u16 {
    let groups: &[u16; 4 * Cells::WORDS] = bytemuck::cast_ref(&cells.0);
    groups[(number ^ if cfg!(target_endian = "big") { 3 } else { 0 }) % groups.len()]
}
