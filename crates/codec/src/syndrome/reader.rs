//! Reads the symbols and literal bits of a message. Any bits read as something, so cells of unknown
//! content are safe to read.

use super::alphabet::{CODES, Code};
use super::bytes::Bytes;
use super::codebook::{Codebook, LENGTH_BITS, Slot};

/// The bits that may be read after a refill.
const AHEAD: usize = 56;

/// A code of the edition that is being read.
#[derive(Clone, Copy)]
pub(super) struct Fetched {
    code: Code,
    slot: Slot,
}

pub(super) struct Reader<'a, F> {
    book: &'a Codebook,
    slots: &'a [Slot; CODES],
    bytes: &'a Bytes,
    /// The next bits, their number, and the byte after them. No symbol waits for a load, since the
    /// refill before has settled where the next one loads.
    ahead: u64,
    count: usize,
    next: usize,
    /// Whether the message has named an edition or an entry that does not exist yet.
    pub premature: bool,
    /// It is shown the entry of each symbol.
    tally: F,
}

impl<'a, F: FnMut(usize)> Reader<'a, F> {
    #[inline(always)]
    pub fn new(book: &'a Codebook, bytes: &'a Bytes, tally: F) -> Self {
        Self {
            book,
            slots: book.slots(0),
            bytes,
            ahead: 0,
            count: 0,
            next: 0,
            premature: false,
            tally,
        }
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
        8 * self.next - self.count
    }

    /// Fetches the next [`AHEAD`] bits. No more than that may be read before the next call.
    #[inline(always)]
    pub fn refill(&mut self) -> &mut Self {
        self.ahead |= self.bytes.get(self.next) << self.count;
        self.next += (self.count ^ 63) / 8;
        self.count |= AHEAD;
        self
    }

    #[inline(always)]
    pub fn take(&mut self, width: usize) -> u64 {
        let bits = self.ahead & !(u64::MAX << (width % 64));
        self.ahead >>= width % 64;
        self.count -= width;
        bits
    }

    /// Up to 64 bits, which need no refill before them and one after.
    #[inline(always)]
    pub fn take_long(&mut self, width: usize) -> u64 {
        if width <= AHEAD {
            return self.refill().take(width);
        }
        self.refill().take(32) | self.refill().take(width - 32) << 32
    }

    /// Looks a code up ahead of time. If a symbol chooses among few codes, the next need not wait for that.
    #[inline(always)]
    pub fn fetch(&self, code: Code) -> Fetched {
        Fetched { code, slot: self.slots[code.number] }
    }

    #[inline(always)]
    pub fn symbol_in(&mut self, Fetched { code, slot }: Fetched) -> usize {
        let found = self.book.find(code, slot, self.ahead);
        self.take(found % (1 << LENGTH_BITS));
        (self.tally)(code.first + (found >> LENGTH_BITS));
        found >> LENGTH_BITS
    }

    #[inline(always)]
    pub fn symbol(&mut self, code: Code) -> usize {
        self.symbol_in(self.fetch(code))
    }

    /// Undoes [`Sink::number`](super::sink::Sink::number), in at most 28 bits.
    #[inline(always)]
    pub fn number(&mut self, code: Code) -> usize {
        let width = self.symbol(code);
        1 << width | self.take(width) as usize
    }
}
