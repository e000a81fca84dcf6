use crate::bits::{Bits, Fields, fits_signed, load_flagged, sign_extend, store_flagged};
use crate::{Cells, Circuit, Hint, Line, Logic, Scheme, cells::low_bits, vectorised};

/// Frequent pattern compression (Alameldeen and Wood, 2004): each 32-bit word becomes a 3-bit
/// prefix and the shortest payload that fits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fpc;

pub(super) const PREFIX: usize = 3;
const LONGEST_RUN: u32 = 8;

/// The payload bits of a prefix, for words of `size` bits.
#[inline(always)]
pub(super) fn payload_bits(prefix: u64, size: usize) -> usize {
    // Eighths of a word, in one hexadecimal digit for each prefix from the right.
    (0x8244_4210u32 >> (prefix % 8 * 4) & 0xf) as usize * (size / 8)
}

/// The prefix and payload for a word of `size` bits. Only the payload's low bits are meaningful.
#[inline(always)]
pub(super) fn pattern(word: u64, size: usize) -> (u64, u64) {
    let (half, quarter) = (size / 2, size / 4);
    let (high, low_quarter) = (word >> half, word & low_bits(quarter));
    let small_halves = fits_signed(word, half, quarter) & fits_signed(high, half, quarter);
    // Later rows win: they are shorter, or as short with a lower prefix.
    let rows = [
        (small_halves, 5, high << quarter | low_quarter),
        (word & low_bits(half) == 0, 4, high),
        (fits_signed(word, size, half), 3, word),
        (word == repeated(low_quarter, size), 6, word),
        (fits_signed(word, size, quarter), 2, word),
        (fits_signed(word, size, size / 8), 1, word),
        (word == 0, 0, word),
    ];
    let (mut best_prefix, mut best_payload) = (7, word);
    for (fits, prefix, payload) in rows {
        let chosen = u64::from(fits).wrapping_neg();
        best_prefix ^= (best_prefix ^ prefix) & chosen;
        best_payload ^= (best_payload ^ payload) & chosen;
    }
    (best_prefix, best_payload)
}

/// Undoes [`pattern`].
#[inline(always)]
pub(super) fn word(prefix: u64, payload: u64, size: usize) -> u64 {
    let (half, quarter) = (size / 2, size / 4);
    let widened = |part| sign_extend(part, quarter) & low_bits(half);
    match prefix {
        1..=3 => sign_extend(payload, payload_bits(prefix, size)) & low_bits(size),
        4 => payload << half,
        5 => widened(payload >> quarter) << half | widened(payload),
        6 => repeated(payload, size),
        _ => payload,
    }
}

#[inline(always)]
fn repeated(quarter: u64, size: usize) -> u64 {
    let half = quarter << (size / 4) | quarter;
    half << (size / 2) | half
}

#[inline(always)]
pub(super) fn compress(line: &Line) -> Bits {
    let words = line.words32();
    let zeros = (0..16).fold(0u32, |zeros, i| zeros | u32::from(words[i] == 0) << i);
    // A run of zero words is one field: prefix 0, then its length less one. In a line of sixteen
    // words, a second field starts eight words into a run that is longer than that.
    let starts = zeros & !(zeros << 1);
    let nine_zeros = (0..=LONGEST_RUN).fold(!0, |all, shift| all & zeros >> shift);
    let starts = starts | (starts & nine_zeros) << LONGEST_RUN;
    let (mut fields, mut widths) = ([0; 16], [0; 16]);
    for i in 0..16 {
        let (prefix, payload) = pattern(words[i].into(), 32);
        let width = if words[i] == 0 {
            2 * PREFIX * (starts >> i & 1) as usize
        } else {
            PREFIX + payload_bits(prefix, 32)
        };
        (fields[i], widths[i]) = (payload << PREFIX | prefix, width);
    }
    let mut bits = Bits::default();
    for i in 0..16 {
        // The length is zero where the word is not, and so changes nothing there.
        let length = (zeros >> i).trailing_ones().clamp(1, LONGEST_RUN) - 1;
        bits.push(fields[i] | u64::from(length) << PREFIX, widths[i]);
    }
    bits
}

pub(super) fn expand(mut fields: Fields) -> Line {
    let (mut words, mut at) = ([0; 16], 0);
    while at < 16 {
        match fields.take(PREFIX) {
            0 => at += fields.take(PREFIX) as usize,
            prefix => words[at] = word(prefix, fields.take(payload_bits(prefix, 32)), 32) as u32,
        }
        at += 1;
    }
    Line::from_words32(words)
}

impl Fpc {
    /// The size of a line once compressed, which may exceed 512 bits.
    pub fn bits(line: &Line) -> usize {
        vectorised!(compress(line).len)
    }
}

impl Scheme for Fpc {
    fn spare_cells(&self) -> usize {
        1
    }

    fn encode(&self, line: &Line, _: Hint, cells: &mut Cells) {
        vectorised!(store_flagged(Some(&compress(line)), line, cells))
    }

    fn decode(&self, cells: &Cells) -> Line {
        load_flagged(cells, expand)
    }

    /// Each word is tested against seven patterns. A prefix is found only from the length of the
    /// field before it, so decoding walks the sixteen in turn.
    fn logic(&self) -> Logic {
        let word = Circuit::all(32).times(7).then(Circuit::select(35, 8));
        let walk = Circuit::select(3, 8).then(Circuit::add(3)).repeated(16);
        Logic {
            encode: word.times(16).then(Circuit::pack(16)),
            decode: walk.then(Circuit::pack(16)).then(Circuit::select(32, 8).times(16)),
        }
    }
}
