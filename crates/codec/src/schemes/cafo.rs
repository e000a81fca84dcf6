use crate::{Cells, Circuit, Hint, Line, Logic, Scheme, vectorised};
use core::array;

/// CAFO (Maddah, Seyedzadeh and Melhem, HPCA 2015) with equal costs: 16 rows of 32 bits, and a flag
/// for each row and column. A cell holds its data bit XOR both flags.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cafo;

const ROW_FLAGS: usize = Line::BITS;
const COLUMN_FLAGS: usize = ROW_FLAGS + 16;

/// Applies the flags. Applying them again undoes it.
#[inline(always)]
fn inverted(words: [u32; 16], rows: u32, columns: u32) -> [u32; 16] {
    array::from_fn(|row| words[row] ^ columns ^ (rows >> row & 1).wrapping_neg())
}

/// The columns in which 9 or more of the 17 words have a 1.
#[inline(always)]
fn majority(words: [u32; 16], last: u32) -> u32 {
    // One counter for each column, held as five planes of bits.
    let mut planes = [last, 0, 0, 0, 0];
    for mut carry in words {
        for plane in &mut planes {
            (*plane, carry) = (*plane ^ carry, *plane & carry);
        }
    }
    planes[4] | planes[3] & (planes[2] | planes[1] | planes[0])
}

fn flags(cells: &Cells) -> (u32, u32) {
    (cells.get(ROW_FLAGS, 16) as u32, cells.get(COLUMN_FLAGS, 32) as u32)
}

impl Scheme for Cafo {
    fn spare_cells(&self) -> usize {
        16 + 32
    }

    fn encode(&self, line: &Line, _: Hint, cells: &mut Cells) {
        vectorised!({
            let (words, stored) = (line.words32(), cells.data().words32());
            let differing = array::from_fn(|row| words[row] ^ stored[row]);
            let (stored_rows, stored_columns) = flags(cells);
            let (mut rows, mut columns) = (0, 0);
            // A flag toggles when more than half of its cells would flip, its own included. Rows
            // are settled after one pass, so nothing is left to do once no column toggles.
            loop {
                let (flips, flag_flips) = (inverted(differing, rows, columns), rows ^ stored_rows);
                for (row, flips) in flips.iter().enumerate() {
                    rows ^= u32::from(flips.count_ones() + (flag_flips >> row & 1) > 16) << row;
                }
                let toggled =
                    majority(inverted(differing, rows, columns), columns ^ stored_columns);
                if toggled == 0 {
                    break;
                }
                columns ^= toggled;
            }
            cells.set_data(&Line::from_words32(inverted(words, rows, columns)));
            cells.put(ROW_FLAGS, 16, rows.into());
            cells.put(COLUMN_FLAGS, 32, columns.into());
        })
    }

    fn decode(&self, cells: &Cells) -> Line {
        let (rows, columns) = flags(cells);
        Line::from_words32(inverted(cells.data().words32(), rows, columns))
    }

    /// A round weighs all rows and then all columns. Three rounds are assumed.
    fn logic(&self) -> Logic {
        let invert = Circuit::xor(512);
        let rows = Circuit::count(32).times(16).then(invert);
        let columns = Circuit::count(16).times(32).then(invert);
        let encode = invert.then(rows.then(columns).repeated(3)).then(invert);
        Logic { encode, decode: invert.repeated(2) }
    }
}
