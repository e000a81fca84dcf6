//! Counts the symbols of sampled lines, and issues a new edition of the codes when that pays.

use super::alphabet::{CODES, Code, ENTRIES, codes};
use super::codebook::{Codebook, EDITIONS, REVISION_BYTES, bytes};
use super::huffman::{self, LONGEST};
use super::sink::Sink;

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

    /// The lengths that suit a code's counts. The present code counts as some symbols more.
    fn fit(&self, book: &Codebook, code: Code) -> [u8; super::text::SYMBOLS] {
        let counts = &self.counts[code.entries()];
        let trust = 30 + counts.iter().map(|&count| u64::from(count)).sum::<u64>() * 6 / 100;
        huffman::lengths(code.symbols, |symbol| {
            (u64::from(counts[symbol]) << LONGEST) + (trust << LONGEST >> book.cost(code, symbol))
        })
    }

    /// The bits that the counted symbols of a code take at these lengths.
    fn bits(&self, code: Code, length: impl Fn(usize) -> u32) -> u64 {
        let counts = self.counts[code.entries()].iter().enumerate();
        counts.map(|(symbol, &count)| u64::from(count) * u64::from(length(symbol))).sum()
    }

    /// Issues an edition if the codes that fit in `share` 256ths of all room would save enough.
    pub fn review(&mut self, book: &mut Codebook, share: usize) {
        if book.edition + 1 == EDITIONS {
            return;
        }
        let (mut savings, mut total) = ([(0, None); CODES], self.literal_bits);
        for (saving, (_, code)) in savings.iter_mut().zip(codes()) {
            let now = self.bits(code, |symbol| book.cost(code, symbol));
            if now > 0 {
                let lengths = self.fit(book, code);
                let seen =
                    self.counts[code.entries()].iter().filter(|&&count| count > 0).count() as u64;
                // A fitted code flatters its own sample by about a bit for each symbol in it.
                let then = self.bits(code, |symbol| lengths[symbol].into()) + 2 * seen;
                *saving = (now.saturating_sub(then), Some(code));
            }
            total += now;
        }
        let by_byte = |&(saved, code): &(u64, Option<Code>)| {
            code.map_or(0, |code| (saved << 16) / bytes(code) as u64)
        };
        savings.sort_unstable_by_key(|saving| {
            (core::cmp::Reverse(by_byte(saving)), saving.1.map(|code| code.number))
        });
        let mut room = (REVISION_BYTES * share.min(256) / 256).saturating_sub(self.spent);
        let worthwhile = savings.iter().take_while(|saving| by_byte(saving) > total * 20 / 10);
        let chosen = worthwhile.take(book.free_slots()).filter_map(move |&(saved, code)| {
            room = room.checked_sub(bytes(code?))?;
            Some((saved, code?))
        });
        if 100 * chosen.clone().map(|(saved, _)| saved).sum::<u64>() > 4 * total {
            book.open_edition();
            for (_, code) in chosen {
                let lengths = self.fit(book, code);
                book.replace(code, &lengths[..code.symbols]);
                self.spent += bytes(code);
            }
        }
        let keep = 2;
        self.counts.iter_mut().for_each(|count| *count >>= keep);
        self.literal_bits >>= keep;
    }
}
