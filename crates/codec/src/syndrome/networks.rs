//! Reading and writing are linear maps, so each is the XOR of a table entry for each byte of its
//! input. Hardware would use XOR gates in place of these tables.

use super::trellis::{GROUP, SHAPES};

/// The tables of some linear maps, from their value for each single bit of input.
macro_rules! tabulated {
    ($maps:expr, $bytes:expr, |$map:ident, $input:ident| $value:expr) => {{
        let (mut all, mut entry) = ([const { Self([[0; 256]; $bytes]) }; $maps], 0);
        while entry < $maps * $bytes * 256 {
            let ($map, byte) = (entry / 256 / $bytes, entry % 256);
            let part = entry / 256 - $map * $bytes;
            let (table, lowest) = (&mut all[$map].0[part], usize::isolate_lowest_one(byte));
            let $input = (byte as u64) << (8 * part);
            table[byte] =
                if byte == lowest { $value } else { table[lowest] ^ table[byte - lowest] };
            entry += 1;
        }
        all
    }};
}

/// The pairs of groups after a line's first. Pair j carries j bits.
pub(super) const PAIRS: usize = 2 * GROUP + 1;

/// The shapes of a pair.
pub(super) const fn shapes(pair: usize) -> [u8; 2] {
    [pair as u8 / 2, pair.div_ceil(2) as u8]
}

/// Reads a group.
#[repr(align(64))]
pub(super) struct Read([[u32; 256]; 3]);

impl Read {
    /// Each entry is the bits that the group carries, above a byte for the register after it.
    const ALL: [Self; SHAPES.len()] = tabulated!(SHAPES.len(), 3, |shape, input| {
        let (window, bits) = SHAPES[shape].read((input >> GROUP) as u8, input as u16);
        (bits as u32) << 8 | window as u32
    });

    /// The part of the entry that is due to the cells.
    #[inline(always)]
    pub fn cells(&self, [first, second]: [u8; 2]) -> u32 {
        self.0[0][usize::from(first)] ^ self.0[1][usize::from(second)]
    }

    /// The part that is due to the register before them.
    #[inline(always)]
    pub fn register(&self, window: u8) -> u32 {
        self.0[2][usize::from(window)]
    }
}

/// Moves the register past a pair of groups whose cells are all 0.
pub(super) struct Skip([[u8; 256]; 1]);

impl Skip {
    const ALL: [Self; PAIRS] = tabulated!(PAIRS, 1, |pair, input| {
        let [first, second] = shapes(pair);
        SHAPES[second as usize].read(SHAPES[first as usize].read(input as u8, 0).0, 0).0
    });

    #[inline(always)]
    pub fn register(&self, window: u8) -> u8 {
        self.0[0][usize::from(window)]
    }
}

/// Gives the cells of a group.
pub(super) struct Write([[u16; 256]; 3]);

impl Write {
    const ALL: [Self; SHAPES.len()] = tabulated!(SHAPES.len(), 3, |shape, input| {
        let (shape, bits) = (&SHAPES[shape], input as u16);
        let carried = bits.unbounded_shr(shape.carriers.count_zeros());
        shape.write(((input >> GROUP) as u8).reverse_bits(), bits, carried)
    });

    /// A group's cells, from the last eight bits that entered the register, oldest lowest, and
    /// `bits`: those that enter it now, and above them those to carry.
    #[inline(always)]
    pub fn apply(&self, entered: u8, bits: u16) -> u16 {
        let ([low, high, register], [first, second]) = (&self.0, bits.to_le_bytes());
        low[usize::from(first)] ^ high[usize::from(second)] ^ register[usize::from(entered)]
    }
}

pub(super) static READ: [Read; SHAPES.len()] = Read::ALL;
pub(super) static SKIP: [Skip; PAIRS] = Skip::ALL;
pub(super) static WRITE: [Write; SHAPES.len()] = Write::ALL;
