//! Counts the symbols of sampled lines, and issues a new edition of the codes when that pays.

use super::alphabet::{CODES, Code, ENTRIES, VIEW, codes};
use super::codebook::{Codebook, EDITIONS, REVISION_BYTES, bytes};
use super::huffman::{self, LONGEST};
use super::{sink::Sink, text::SYMBOLS};
use core::cmp::Reverse;

/// The codes are reviewed after 2¹⁰ lines, and then twice in each doubling.
const FIRST_REVIEW: u32 = 10;
/// The doublings over which the room for editions is released. A program's start is unlike the
/// rest of it, and must not take all.
const RELEASES: usize = 8;
/// An edition must save one bit in this many, and each byte of it one in this many.
const EDITION_SAVES: u64 = 25;
const BYTE_SAVES: u64 = 130_000;

#[derive(Clone)]
pub(super) struct Editor {
    counts: [u16; ENTRIES],
    /// The literal bits among the counted symbols.
    literal_bits: u64,
    /// The bytes that editions have taken.
    spent: usize,
}

impl Sink for Editor {
    fn symbol(&mut self, code: Code, symbol: usize) {
        let count = &mut self.counts[code.first + symbol];
        *count = count.saturating_add(1);
    }

    fn literal(&mut self, _: u64, width: usize) {
        self.literal_bits += width as u64;
    }
}

impl Editor {
    pub const NEW: Self = Self { counts: [0; _], literal_bits: 0, spent: 0 };

    /// The lengths that suit a code's counts. The present code counts too, as 30 symbols and 6 %.
    fn fit(&self, book: &Codebook, code: Code) -> [u8; SYMBOLS] {
        let trust = 30 + self.sum(code, |_| 6) / 100;
        huffman::lengths(code.symbols, |symbol| {
            let count = u64::from(self.counts[code.first + symbol]);
            (count << LONGEST) + (trust << LONGEST >> book.cost(code, symbol))
        })
    }

    /// The total of some value over the counted symbols of a code.
    fn sum(&self, code: Code, value: impl Fn(usize) -> u32) -> u64 {
        let counts = self.counts[code.entries()].iter().enumerate();
        counts.map(|(symbol, &count)| u64::from(count) * u64::from(value(symbol))).sum()
    }

    /// Issues an edition if a review is due after this many lines, and the best codes that there is
    /// room for would save enough. It says whether one was due.
    #[inline]
    pub fn review(&mut self, book: &mut Codebook, lines: u64) -> bool {
        let age = lines.ilog2();
        let is_due =
            age >= FIRST_REVIEW && lines.trailing_zeros() + 1 >= age && book.edition + 1 < EDITIONS;
        if is_due {
            let released = ((age - FIRST_REVIEW) as usize + 2).min(RELEASES);
            self.revise(book, REVISION_BYTES * released / RELEASES - self.spent);
            self.counts.iter_mut().for_each(|count| *count /= 4);
            self.literal_bits /= 4;
        }
        is_due
    }

    fn revise(&mut self, book: &mut Codebook, mut room: usize) {
        let (mut savings, mut total) = ([(0, VIEW.code(0)); CODES], self.literal_bits);
        for (saving, (_, code)) in savings.iter_mut().zip(codes()) {
            let now = self.sum(code, |symbol| book.cost(code, symbol));
            if now > 0 {
                // A fitted code flatters its own sample, by a bit or two for each symbol in it.
                let seen = self.counts[code.entries()].iter().filter(|&&count| count > 0).count();
                let lengths = self.fit(book, code);
                let then = self.sum(code, |symbol| lengths[symbol].into()) + 2 * seen as u64;
                (*saving, total) = ((now.saturating_sub(then), code), total + now);
            }
        }
        let worth = |&(saved, code): &(u64, Code)| BYTE_SAVES * saved / bytes(code) as u64;
        savings.sort_unstable_by_key(|saving| (Reverse(worth(saving)), saving.1.number));
        let worthwhile = savings.iter().take_while(|saving| worth(saving) > total);
        let chosen = worthwhile.take(book.free_slots()).filter_map(move |&(saved, code)| {
            room = room.checked_sub(bytes(code))?;
            Some((saved, code))
        });
        if EDITION_SAVES * chosen.clone().map(|(saved, _)| saved).sum::<u64>() > total {
            book.open_edition();
            for (_, code) in chosen {
                book.replace(code, &self.fit(book, code)[..code.symbols]);
                self.spent += bytes(code);
            }
        }
    }
}
