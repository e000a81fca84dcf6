//! Reads the symbols and literal bits of a message. Any bits read as something, so cells of unknown
//! content are safe to read.

use super::alphabet::{CODES, Code};
use super::codebook::Codebook;
use crate::cells::low_bits;

/// A message as bytes. Its last eight are zeros, and stand for all that follow.
pub(super) type Bytes = [u8; 128];

pub(super) struct Reader<'a, F> {
    book: &'a Codebook,
    slots: &'a [u16; CODES],
    bytes: &'a Bytes,
    /// The next bits, how many of them are certain, and the first byte that is not among those.
    ahead: u64,
    certain: usize,
    next_byte: usize,
    /// Whether the message has named an edition or an entry that does not exist yet.
    pub premature: bool,
    /// It is shown the entry of each symbol.
    tally: F,
}

impl<'a, F: FnMut(usize)> Reader<'a, F> {
    #[inline(always)]
    pub fn new(book: &'a Codebook, bytes: &'a Bytes, tally: F) -> Self {
        let slots = book.slots(0);
        Self { book, slots, bytes, ahead: 0, certain: 0, next_byte: 0, premature: false, tally }
    }

    /// Reads later symbols by this edition's codes.
    #[inline(always)]
    pub fn use_edition(&mut self, edition: usize) {
        self.premature |= edition > self.book.edition;
        self.slots = self.book.slots(edition.min(self.book.edition));
    }

    /// The bits that have been read.
    #[inline(always)]
    pub fn position(&self) -> usize {
        8 * self.next_byte - self.certain
    }

    /// Makes at least 56 bits certain, without a branch.
    #[inline(always)]
    fn refill(&mut self) {
        let bytes = self.bytes[self.next_byte.min(120)..].first_chunk().expect("eight are left");
        self.ahead |= u64::from_le_bytes(*bytes) << self.certain;
        self.next_byte += (63 - self.certain) / 8;
        self.certain |= 56;
    }

    #[inline(always)]
    fn skip(&mut self, width: usize) {
        self.ahead >>= width;
        self.certain -= width;
    }

    /// At most 56 bits.
    #[inline(always)]
    pub fn take(&mut self, width: usize) -> u64 {
        self.refill();
        let bits = self.ahead & !(u64::MAX << width);
        self.skip(width);
        bits
    }

    /// At most 64 bits.
    #[inline(always)]
    pub fn take_long(&mut self, width: usize) -> u64 {
        match width {
            ..=56 => self.take(width),
            _ => (self.take(32) | self.take(width - 32) << 32) & low_bits(width),
        }
    }

    #[inline(always)]
    pub fn symbol(&mut self, code: Code) -> usize {
        self.refill();
        let found = usize::from(self.book.find(self.slots[code.number], self.ahead));
        self.skip(found & 15);
        (self.tally)(code.first + (found >> 4));
        found >> 4
    }

    /// Undoes [`Sink::number`](super::sink::Sink::number).
    #[inline(always)]
    pub fn number(&mut self, code: Code) -> usize {
        let width = self.symbol(code);
        1 << width | self.take(width) as usize
    }
}
