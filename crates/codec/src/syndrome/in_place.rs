//! The form *in place*, for tables whose fields change a few at a time. It is Flip-N-Write with
//! its flags on the bits that the running program changes most.
//!
//! The first group holds the header, and in its free cells the line's top bits, which seldom change.
//! The flags and the rest of the line follow.

use super::levels::{HEADER, IN_PLACE, Levels};
use super::trellis::{self, GROUP, SHAPES, Shape};
use crate::{Cells, Line, cells::low_bits};
use core::array;

const MOST_FLAGS: usize = 48;
/// The bits of the line that lie in the first group.
const TOP: usize = GROUP - HEADER;

const FIRST: &Shape = &SHAPES[trellis::HEADER as usize];

/// A flag inverts a *field* of 2, 4, 8, 16 or 32 bits. Field 1 would be the whole line, and fields
/// 2n and 2n + 1 are the halves of field n.
pub(super) const FIELDS: core::ops::Range<usize> = 16..Line::BITS;

/// The fields within a word.
pub(super) fn fields_of(word: usize) -> impl Iterator<Item = usize> {
    (1..6).flat_map(move |halvings| (8 + word) << halvings..(9 + word) << halvings)
}

/// The word that a field lies in, and its bits there.
#[inline(always)]
fn place(field: usize) -> (usize, u64) {
    let width = Line::BITS >> field.ilog2();
    let start = field * width % Line::BITS;
    (start / 64, low_bits(width) << (start % 64))
}

/// The flips that a field's flag saves when these bits of a line change.
#[inline(always)]
pub(super) fn saving(field: usize, change: &Line) -> u32 {
    let (word, bits) = place(field);
    (2 * (change.0[word] & bits).count_ones()).saturating_sub(bits.count_ones() + 1)
}

/// The fields that have a flag. No two overlap.
#[derive(Clone)]
pub(super) struct Flags {
    fields: [u16; MOST_FLAGS],
    used: usize,
    /// The cells that there are for them.
    cells: usize,
    /// Whether they will never move again. No line is stored in place before that.
    pub fixed: bool,
}

impl Flags {
    /// The bytes that decoding needs.
    pub const BYTES: usize = MOST_FLAGS * Line::BITS.ilog2() as usize / 8;

    pub fn none(spare_cells: usize) -> Self {
        Self {
            fields: [0; _],
            used: 0,
            cells: (spare_cells - HEADER).min(MOST_FLAGS),
            fixed: false,
        }
    }

    /// Takes the fields whose `savings` add up to the most, by finding the lowest price of a flag at
    /// which there are enough.
    pub fn fit(&mut self, savings: impl Fn(usize) -> u32) {
        // The field's number settles ties.
        let worth: [u64; FIELDS.end] =
            array::from_fn(|field| u64::from(savings(field)) * FIELDS.end as u64 + field as u64);
        let mut buy = |price: u64| {
            let mut profit = [0; 2 * FIELDS.end];
            for field in FIELDS.rev() {
                profit[field] = worth[field]
                    .saturating_sub(price)
                    .max(profit[2 * field] + profit[2 * field + 1]);
            }
            let (mut covered, mut wanted) = ([false; FIELDS.end], 0);
            for field in FIELDS {
                let pays = profit[field] > profit[2 * field] + profit[2 * field + 1];
                covered[field] = covered[field / 2] || pays;
                if pays && !covered[field / 2] {
                    self.fields[wanted % MOST_FLAGS] = field as u16;
                    wanted += 1;
                }
            }
            self.used = wanted;
            wanted <= self.cells
        };
        let top = worth.iter().fold(1, |top, &worth| worth.max(top)).ilog2();
        let too_low = (0..=top)
            .rev()
            .fold(0, |low, bit| if buy(low | 1 << bit) { low } else { low | 1 << bit });
        buy(too_low + 1);
    }

    #[inline(always)]
    fn fields(&self) -> impl Iterator<Item = usize> {
        self.fields[..self.used].iter().map(|&field| field.into())
    }

    /// The flips of a write in place that changes these bits.
    pub fn flips(&self, change: &Line) -> u32 {
        change.ones_beyond(&Line::ZERO)
            - self.fields().map(|field| saving(field, change)).sum::<u32>()
    }

    /// The line with the fields inverted whose flags are set.
    #[inline(always)]
    fn inverted(&self, mut line: Line, flags: u64) -> Line {
        for (flag, (word, bits)) in self.fields().map(place).enumerate() {
            line.0[word] ^= bits * (flags >> flag & 1);
        }
        line
    }

    /// The flags in some cells, and the line as it lies there.
    #[inline(always)]
    fn unpack(&self, cells: &Cells) -> (u64, Line) {
        let mut line = Line(array::from_fn(|word| cells.get(GROUP + self.cells + 64 * word, 64)));
        let top = top_cells().zip(64 - TOP..).map(|(cell, bit)| (cells.0[0] >> cell & 1) << bit);
        line.0[7] = line.0[7] & low_bits(64 - TOP) | top.sum::<u64>();
        (cells.get(GROUP, self.used), line)
    }

    #[inline(always)]
    pub fn read(&self, cells: &Cells) -> Line {
        let (flags, line) = self.unpack(cells);
        self.inverted(line, flags)
    }

    /// The cells that hold `line` in place, with each flag as it flips fewest of these `cells`.
    #[inline(always)]
    pub fn write(&self, line: &Line, mut cells: Cells) -> Cells {
        let (mut flags, change) = (cells.get(GROUP, self.used), self.read(&cells).xor(line));
        for (flag, field) in self.fields().enumerate() {
            flags ^= u64::from(saving(field, &change) > 0) << flag;
        }
        let Line(words) = self.inverted(*line, flags);
        cells.put(GROUP, self.used, flags);
        for (word, &bits) in words.iter().enumerate() {
            cells.put(GROUP + self.cells + 64 * word, if word < 7 { 64 } else { 64 - TOP }, bits);
        }
        let top = top_cells().zip(64 - TOP..).map(|(cell, bit)| (words[7] >> bit & 1) << cell);
        let top = top.sum::<u64>() as u16;
        let wrong = FIRST.read(0, top).1 ^ Levels::header(IN_PLACE) as u16;
        cells.put(0, GROUP, (top ^ FIRST.write(0, 0, wrong)).into());
        cells
    }
}

/// The free cells of the first group.
#[inline(always)]
fn top_cells() -> impl Iterator<Item = usize> {
    (0..GROUP).filter(|cell| FIRST.carriers >> cell & 1 == 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Hint, Scheme, schemes::FlipNWrite};
    use rand::{RngExt, SeedableRng};

    #[test]
    fn a_flag_on_every_16_bits_flips_as_flip_n_write_does() {
        let (mut flags, mut rng) = (Flags::none(38), rand_xoshiro::SplitMix64::seed_from_u64(1));
        flags.fit(|field| if field / 32 == 1 { 10 } else { 1 });
        let (mut old, mut theirs) = (Line::ZERO, Cells::ZERO);
        let mut ours = flags.write(&old, Cells::ZERO);
        for _ in 0..200 {
            // The top bits cost more, since the header must stay as it is.
            let mut line = Line(rng.random());
            line.0[7] = rng.random::<u64>() >> 16;
            let before = (ours, theirs);
            ours = flags.write(&line, ours);
            FlipNWrite::<16>.encode(&line, Hint::default(), &mut theirs);
            assert_eq!(ours.distance(&before.0), theirs.distance(&before.1));
            assert_eq!(flags.flips(&old.xor(&line)), theirs.distance(&before.1));
            assert_eq!((Levels::of(&ours), flags.read(&ours)), (IN_PLACE, line));
            old = line;
        }
    }

    #[test]
    fn two_flags_go_to_the_best_fields_that_do_not_overlap() {
        // Fields 40 and 41 are the halves of field 20.
        for (halves, best) in [(6, [20, 100]), (8, [40, 41])] {
            let mut flags = Flags::none(8);
            flags.fit(|field| match field {
                20 => 10,
                40 | 41 => halves,
                100 => 4,
                _ => 0,
            });
            assert!(flags.fields().eq(best));
        }
    }
}
