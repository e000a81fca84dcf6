//! Where the symbols of a layer go: into a message, or only into a count.

use super::{alphabet::Code, bytes::Bytes, codebook::Codebook, message::Message};
use crate::Cells;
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

pub(super) struct Writer<'a> {
    book: &'a Codebook,
    bytes: Bytes,
    len: usize,
    /// A copy of the unfinished byte, so that no symbol waits for the store before it.
    open: u64,
}

impl<'a> Writer<'a> {
    /// It goes on after the first `len` of some bits.
    #[inline(always)]
    pub fn after(book: &'a Codebook, bits: &Cells, len: usize) -> Self {
        Self { book, bytes: Bytes::of(bits), len, open: bits.get(len & !7, len % 8) }
    }

    /// Appends up to 56 bits, which have no ones above them.
    #[inline(always)]
    fn push(&mut self, bits: u64, width: usize) {
        self.open |= bits << (self.len % 8);
        self.bytes.put(self.len / 8, self.open);
        self.open >>= (self.len % 8 + width) & 56;
        self.len += width;
    }

    #[inline(always)]
    pub fn message(&self) -> Message {
        Message { bits: self.bytes.bits(), len: self.len }
    }
}

impl Sink for Writer<'_> {
    #[inline(always)]
    fn symbol(&mut self, code: Code, symbol: usize) {
        self.push(self.book.word(code, symbol), self.book.cost(code, symbol) as usize);
    }

    #[inline(always)]
    fn literal(&mut self, mut value: u64, mut width: usize) {
        if width > 56 {
            self.push(value & 255, 8);
            (value, width) = (value >> 8, width - 8);
        }
        self.push(value & !(u64::MAX << width), width);
    }
}

/// Counts bits.
pub(super) struct Count<'a>(pub &'a Codebook, pub u32);

impl Sink for Count<'_> {
    #[inline(always)]
    fn symbol(&mut self, code: Code, symbol: usize) {
        self.1 += self.0.cost(code, symbol);
    }

    #[inline(always)]
    fn literal(&mut self, _: u64, width: usize) {
        self.1 += width as u32;
    }
}

/// More bits than any word takes.
pub(super) const UNFIT: u32 = 1000;

/// Adds up the bits that each word of a line would take.
pub(super) struct Meter<'a> {
    open: Count<'a>,
    pub by_word: [u32; 8],
}

impl<'a> Meter<'a> {
    pub fn new(book: &'a Codebook, words: Range<usize>) -> Self {
        let by_word = core::array::from_fn(|word| if words.contains(&word) { 0 } else { UNFIT });
        Self { open: Count(book, 0), by_word }
    }
}

impl Sink for Meter<'_> {
    #[inline(always)]
    fn symbol(&mut self, code: Code, symbol: usize) {
        self.open.symbol(code, symbol);
    }

    #[inline(always)]
    fn literal(&mut self, value: u64, width: usize) {
        self.open.literal(value, width);
    }

    /// Words share what spans them.
    #[inline(always)]
    fn covered(&mut self, bytes: Range<usize>) {
        let (first, last) = (bytes.start / 8, (bytes.end - 1) / 8);
        for word in first + 1..=last {
            let share = self.open.1 / (last + 2 - word) as u32;
            self.by_word[word % 8] += share;
            self.open.1 -= share;
        }
        self.by_word[first % 8] += core::mem::take(&mut self.open.1);
    }
}
