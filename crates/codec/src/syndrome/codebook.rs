//! The prefix codes in use. They come in *editions*: the first is the trained tables, and each later
//! one replaces some codes with ones that suit the running program. Every layer names its edition,
//! and no edition ever changes, so old lines still decode.

use super::alphabet::{CODES, Code, ENTRIES, codes};
use super::huffman::LONGEST;
use super::tables::Tables;

/// The most editions.
pub(super) const EDITIONS: usize = 7;
/// The bytes for all replaced codes.
pub(super) const REVISION_BYTES: usize = 4000;
/// The most codes of all editions together.
const SLOTS: usize = 512;
/// The low bits of a look-up, which hold its length. A shift takes just as many, and needs no mask.
pub(super) const LENGTH_BITS: usize = 6;
/// A table whose length is a power of two is indexed without a check.
const PADDED: usize = ENTRIES.next_power_of_two();

/// A canonical code follows from the lengths of its symbols. All else here makes software fast.
#[derive(Clone)]
pub(super) struct Codebook {
    /// The newest edition, with the length and the bits of each symbol in it, first bit lowest.
    pub edition: usize,
    lengths: [u8; PADDED],
    words: [u16; ENTRIES],
    /// By edition, where each code is.
    slots: [[Slot; CODES]; EDITIONS],
    /// From a code's start, by the next bits: the symbol above its length, or 0 if it is longer.
    quick: Aligned<[u16; (1 << u16::BITS) + 256]>,
    /// By slot and length less one: the first word of that length, filled up with zeros. Then
    /// what must be added to such a word to find its symbol in `sorted`.
    firsts: Aligned<[[[u16; LONGEST + 1]; 2]; SLOTS]>,
    /// The symbols of each slot, shortest first.
    sorted: [u16; ENTRIES + 2 * REVISION_BYTES],
    unused: Slot,
    sorted_used: usize,
}

/// It starts a line of the processor's cache.
#[derive(Clone)]
#[repr(align(64))]
struct Aligned<T>(T);

/// A code's number among those of all editions, and its start in the table of short symbols.
#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    number: u16,
    start: u16,
}

/// The symbols up to this length are found by one look-up. Larger tables would miss the cache more
/// often than they would save a search.
#[inline(always)]
fn quick(code: Code) -> usize {
    if code.symbols > 128 { 8 } else { 6 }
}

/// The bytes that a replaced code takes: its lengths, its number and its edition.
pub(super) fn bytes(code: Code) -> usize {
    code.symbols.div_ceil(2) + 2
}

impl Codebook {
    pub fn new(tables: &Tables) -> Self {
        let mut book = Self {
            edition: 0,
            lengths: [0; _],
            words: [0; _],
            slots: [[Slot::default(); _]; _],
            quick: Aligned([0; _]),
            firsts: Aligned([[[0; _]; _]; _]),
            sorted: [0; _],
            unused: Slot::default(),
            sorted_used: 0,
        };
        codes().for_each(|(_, code)| book.replace(code, &tables.0[code.entries()]));
        book
    }

    /// Starts an edition that is so far like the one before.
    pub fn open_edition(&mut self) {
        self.slots[self.edition + 1] = self.slots[self.edition];
        self.edition += 1;
    }

    /// The codes that may still be replaced.
    pub fn free_slots(&self) -> usize {
        SLOTS - usize::from(self.unused.number)
    }

    /// Gives a code these lengths in the newest edition.
    pub fn replace(&mut self, code: Code, lengths: &[u8]) {
        let (slot, entries) = (self.unused, 1 << quick(code));
        self.unused = Slot { number: slot.number + 1, start: slot.start + entries };
        self.slots[self.edition][code.number] = slot;
        self.lengths[code.entries()].copy_from_slice(lengths);
        let table = &mut self.quick.0[slot.start.into()..][..entries.into()];
        let ([firsts, offsets], mut next) = (&mut self.firsts.0[usize::from(slot.number)], 0u16);
        for length in 1..=LONGEST {
            next <<= 1;
            firsts[length - 1] = next << (LONGEST - length);
            offsets[length - 1] = (self.sorted_used as u16).wrapping_sub(next);
            for symbol in (0..code.symbols).filter(|&symbol| usize::from(lengths[symbol]) == length)
            {
                let word = next.reverse_bits() >> (16 - length);
                (self.words[code.first + symbol], self.sorted[self.sorted_used]) =
                    (word, symbol as u16);
                (next, self.sorted_used) = (next + 1, self.sorted_used + 1);
                if length <= quick(code) {
                    let begun = table[word.into()..].iter_mut().step_by(1 << length);
                    begun.for_each(|entry| *entry = (symbol << LENGTH_BITS | length) as u16);
                }
            }
        }
        firsts[LONGEST] = next;
    }

    #[inline(always)]
    pub fn cost(&self, code: Code, symbol: usize) -> u32 {
        self.lengths[(code.first + symbol) % PADDED].into()
    }

    /// The lengths of a code's symbols, if it has at most 128, and others after them.
    #[inline(always)]
    pub fn costs(&self, code: Code) -> &[u8; 128] {
        self.lengths[code.first..].first_chunk().expect("the table is padded")
    }

    #[inline(always)]
    pub fn word(&self, code: Code, symbol: usize) -> u64 {
        self.words[code.first + symbol].into()
    }

    /// The slots of an edition's codes.
    #[inline(always)]
    pub fn slots(&self, edition: usize) -> &[Slot; CODES] {
        &self.slots[edition]
    }

    /// The symbol that `ahead` begins with, above its length.
    #[inline(always)]
    pub fn find(&self, code: Code, slot: Slot, ahead: u64) -> usize {
        match self.quick.0[usize::from(slot.start) + ahead as usize % (1 << quick(code))] {
            0 => self.search(slot, ahead as u16),
            found => found.into(),
        }
    }

    /// Finds a symbol of any length without a branch.
    #[cold]
    #[inline(always)]
    fn search(&self, slot: Slot, ahead: u16) -> usize {
        let word = ahead.reverse_bits() >> 1;
        let [firsts, offsets] = &self.firsts.0[usize::from(slot.number) % SLOTS];
        let length = firsts.iter().filter(|&&first| first <= word).count();
        let place = offsets[length - 1].wrapping_add(word >> (LONGEST - length));
        usize::from(self.sorted[usize::from(place)]) << LENGTH_BITS | length
    }
}
