use crate::{Cells, Circuit, Hint, Line, Logic, Scheme};

/// FlipMin (Jacobvitz, Calderbank and Sorin, HPCA 2013) with the cosets of RM(1,3): each nibble
/// takes eight cells, and any new value is at most two flips away.
#[derive(Clone, Copy, Debug, Default)]
pub struct FlipMin;

/// The nibble that eight cells hold: the XOR of 8 + j over the set cells j.
const VALUE: [u8; 256] = {
    let mut table = [0; 256];
    let mut cells = 1usize;
    while cells < 256 {
        table[cells] = table[cells & (cells - 1)] ^ (8 + cells.trailing_zeros() as u8);
        cells += 1;
    }
    table
};

/// The cells to flip, by the number of writes mod 8 and the change e in the nibble. Any pair j and
/// j XOR e serves when e < 8, so j follows the writes and the pairs wear evenly.
const FLIPS: [[u8; 16]; 8] = {
    let mut table = [[0; 16]; 8];
    let mut entry = 0;
    while entry < 128 {
        let (j, e) = (entry / 16, entry % 16);
        table[j][e] = if e >= 8 { 1 << (e - 8) } else { 1 << j ^ 1 << (j ^ e) };
        entry += 1;
    }
    table
};

/// The 64 cells nearest to `stored` that hold the eight nibbles of `value`.
#[inline(always)]
pub(super) fn nearest(value: u32, stored: u64, writes: u64) -> u64 {
    let (flips, change) = (&FLIPS[writes as usize % 8], value ^ held(stored));
    (0..8).fold(stored, |cells, i| {
        cells ^ u64::from(flips[(change >> (4 * i)) as usize % 16]) << (8 * i)
    })
}

/// The eight nibbles that 64 cells hold.
#[inline(always)]
pub(super) fn held(cells: u64) -> u32 {
    (0..8)
        .fold(0, |value, i| value | u32::from(VALUE[(cells >> (8 * i)) as usize % 256]) << (4 * i))
}

impl Scheme for FlipMin {
    fn spare_cells(&self) -> usize {
        Line::BITS
    }

    fn encode(&self, line: &Line, hint: Hint, cells: &mut Cells) {
        for (stored, value) in cells.0.iter_mut().zip(line.words32()) {
            *stored = nearest(value, *stored, hint.writes);
        }
    }

    fn decode(&self, cells: &Cells) -> Line {
        Line::from_words32(cells.0.map(held))
    }

    /// Each bit of a nibble is a parity of four or eight cells, and a table gives the flips.
    fn logic(&self) -> Logic {
        let decode = Circuit::parity(8).beside(Circuit::parity(4).times(3)).times(128);
        let flips = Circuit::xor(4).then(Circuit::select(8, 16)).then(Circuit::xor(8));
        Logic { encode: decode.then(flips.times(128)), decode }
    }
}
