//! Where the symbols of a layer go: into a message, or only into a count.

use super::{alphabet::Code, codebook::Codebook};
use crate::bits::Bits;
use core::ops::Range;

/// Takes the symbols and literal bits of a message.
pub(super) trait Sink {
    fn symbol(&mut self, code: Code, symbol: usize);
    fn literal(&mut self, value: u64, width: usize);
    /// All that came since the last call stands for these bytes of the line.
    #[inline(always)]
    fn covered(&mut self, _bytes: Range<usize>) {}

    /// A number from 1 up: its width as a symbol, and then the bits below its leading one.
    #[inline(always)]
    fn number(&mut self, code: Code, number: usize) {
        self.symbol(code, number.ilog2() as usize);
        self.literal(number as u64, number.ilog2() as usize);
    }
}

pub(super) struct Writer<'a>(pub &'a Codebook, pub Bits);

impl Sink for Writer<'_> {
    #[inline(always)]
    fn symbol(&mut self, code: Code, symbol: usize) {
        self.1.push(self.0.word(code, symbol), self.0.cost(code, symbol) as usize);
    }

    #[inline(always)]
    fn literal(&mut self, value: u64, width: usize) {
        self.1.push(value, width);
    }
}

/// Adds up the bits that each word of a line would take.
pub(super) struct Meter<'a> {
    book: &'a Codebook,
    open: u32,
    pub by_word: [u32; 8],
}

impl<'a> Meter<'a> {
    pub fn new(book: &'a Codebook) -> Self {
        Self { book, open: 0, by_word: [0; 8] }
    }
}

impl Sink for Meter<'_> {
    #[inline(always)]
    fn symbol(&mut self, code: Code, symbol: usize) {
        self.open += self.book.cost(code, symbol);
    }

    #[inline(always)]
    fn literal(&mut self, _: u64, width: usize) {
        self.open += width as u32;
    }

    /// Words share what spans them.
    #[inline(always)]
    fn covered(&mut self, bytes: Range<usize>) {
        let (first, last) = (bytes.start / 8, (bytes.end - 1) / 8);
        for word in first + 1..=last {
            let share = self.open / (last + 2 - word) as u32;
            self.by_word[word % 8] += share;
            self.open -= share;
        }
        self.by_word[first % 8] += core::mem::take(&mut self.open);
    }
}
