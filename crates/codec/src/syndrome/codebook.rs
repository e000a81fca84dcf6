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
/// The symbols up to this length are found by one look-up.
const QUICK: usize = 8;
/// A table whose length is a power of two is indexed without a check.
const PADDED: usize = ENTRIES.next_power_of_two();

/// A canonical code follows from the lengths of its symbols. All else here makes software fast.
#[derive(Clone)]
pub(super) struct Codebook {
    /// The newest edition, with the length and the bits of each symbol in it, first bit lowest.
    pub edition: usize,
    lengths: [u8; PADDED],
    words: [u16; ENTRIES],
    /// By edition, the slot of each code.
    slots: [[u16; CODES]; EDITIONS],
    /// By slot and the next bits: the symbol above four bits of length. Where the symbol is longer,
    /// the length is 0, and above it is the rank of these bits among all such.
    quick: [[u16; 1 << QUICK]; SLOTS],
    /// By slot: where its longer symbols start in `sorted`, then how many have each length.
    counts: [[u16; 1 + LONGEST - QUICK]; SLOTS],
    /// The longer symbols of each slot, shortest first.
    sorted: [u16; ENTRIES + 2 * REVISION_BYTES],
    slots_used: usize,
    sorted_used: usize,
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
            slots: [[0; _]; _],
            quick: [[0; _]; _],
            counts: [[0; _]; _],
            sorted: [0; _],
            slots_used: 0,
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
        SLOTS - self.slots_used
    }

    /// Gives a code these lengths in the newest edition.
    pub fn replace(&mut self, code: Code, lengths: &[u8]) {
        let slot = self.slots_used;
        self.slots[self.edition][code.number] = slot as u16;
        self.lengths[code.entries()].copy_from_slice(lengths);
        self.counts[slot][0] = self.sorted_used as u16;
        self.slots_used += 1;
        let mut next = 0u32;
        for length in 1..=LONGEST {
            next <<= 1;
            for symbol in (0..code.symbols).filter(|&symbol| usize::from(lengths[symbol]) == length)
            {
                let word = (next.reverse_bits() >> (32 - length)) as u16;
                self.words[code.first + symbol] = word;
                next += 1;
                if length <= QUICK {
                    let begun = self.quick[slot][word.into()..].iter_mut().step_by(1 << length);
                    begun.for_each(|entry| *entry = (symbol << 4 | length) as u16);
                } else {
                    self.sorted[self.sorted_used] = symbol as u16;
                    self.counts[slot][length - QUICK] += 1;
                    self.sorted_used += 1;
                }
            }
            if length == QUICK {
                for (rank, start) in (0..).zip(next..1 << QUICK) {
                    self.quick[slot][start.reverse_bits() as usize >> (32 - QUICK)] = rank << 4;
                }
            }
        }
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
    pub fn slots(&self, edition: usize) -> &[u16; CODES] {
        &self.slots[edition]
    }

    /// The symbol that `ahead` begins with, above four bits of length.
    #[inline(always)]
    pub fn find(&self, slot: u16, ahead: u64) -> u16 {
        let found = self.quick[usize::from(slot) % SLOTS][ahead as usize % (1 << QUICK)];
        if found & 15 > 0 { found } else { self.search(slot, found >> 4, ahead) }
    }

    #[cold]
    fn search(&self, slot: u16, mut rank: u16, ahead: u64) -> u16 {
        let [mut shorter, counts @ ..] = self.counts[usize::from(slot)];
        for (length, count) in (QUICK + 1..).zip(counts) {
            rank = rank << 1 | (ahead >> (length - 1) & 1) as u16;
            if rank < count {
                return self.sorted[usize::from(shorter + rank)] << 4 | length as u16;
            }
            (rank, shorter) = (rank - count, shorter + count);
        }
        unreachable!("a complete code has a symbol for any bits")
    }
}
