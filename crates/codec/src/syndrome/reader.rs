//! Reads the symbols and literal bits of a message. Any bits read as something, so cells of unknown
//! content are safe to read.

use super::alphabet::{CODES, Code};
use super::codebook::Codebook;

/// A message as bytes. Its last eight are zeros, and stand for all that follow.
pub(super) type Bytes = [u8; 128];

pub(super) struct Reader<'a, F> {
    book: &'a Codebook,
    slots: &'a [u16; CODES],
    bytes: &'a Bytes,
    /// The bits that have been read.
    pub position: usize,
    /// The next bits. A symbol waits only for these, and not for a load.
    ahead: u64,
    /// Whether the message has named an edition or an entry that does not exist yet.
    pub premature: bool,
    /// It is shown the entry of each symbol.
    tally: F,
}

impl<'a, F: FnMut(usize)> Reader<'a, F> {
    #[inline(always)]
    pub fn new(book: &'a Codebook, bytes: &'a Bytes, tally: F) -> Self {
        Self { book, slots: book.slots(0), bytes, position: 0, ahead: 0, premature: false, tally }
    }

    /// Reads later symbols by this edition's codes.
    #[inline(always)]
    pub fn use_edition(&mut self, edition: usize) {
        self.premature |= edition > self.book.edition;
        self.slots = self.book.slots(edition.min(self.book.edition));
    }

    /// Fetches the next 57 bits. No more than that may be read before the next call.
    #[inline(always)]
    pub fn refill(&mut self) -> &mut Self {
        let bytes =
            self.bytes[(self.position / 8).min(120)..].first_chunk().expect("eight are left");
        self.ahead = u64::from_le_bytes(*bytes) >> (self.position % 8);
        self
    }

    #[inline(always)]
    pub fn take(&mut self, width: usize) -> u64 {
        let bits = self.ahead & !(u64::MAX << (width % 64));
        self.ahead >>= width % 64;
        self.position += width;
        bits
    }

    /// Up to 64 bits, which need no refill before them and one after.
    #[inline(always)]
    pub fn take_long(&mut self, width: usize) -> u64 {
        self.refill().take(width / 2) | self.refill().take(width.div_ceil(2)) << (width / 2)
    }

    #[inline(always)]
    pub fn symbol(&mut self, code: Code) -> usize {
        let found = usize::from(self.book.find(self.slots[code.number], self.ahead));
        self.take(found & 15);
        (self.tally)(code.first + (found >> 4));
        found >> 4
    }

    /// Undoes [`Sink::number`](super::sink::Sink::number), in at most 28 bits.
    #[inline(always)]
    pub fn number(&mut self, code: Code) -> usize {
        let width = self.symbol(code);
        1 << width | self.take(width) as usize
    }
}
