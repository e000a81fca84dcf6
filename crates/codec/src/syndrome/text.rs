//! Text and records of bytes: letters, and copies from earlier in the line or from the dictionary.

use super::alphabet::{COPY, Code, ENTRY, LETTER};
use super::canvas::Canvas;
use super::dictionary::{Dictionary, PHRASE};
use super::{message::Knowledge, reader::Reader, sink::Sink};
use crate::{Line, cells::low_bits};
use core::ops::Range;

/// The symbols after the 256 bytes.
const FROM_LINE: usize = 256;
const FROM_DICTIONARY: usize = 257;
pub(super) const SYMBOLS: usize = 258;

const SHORTEST: usize = 3;
/// The first symbol means a copy to the end, and the others each length from the shortest.
pub(super) const LENGTHS: usize = 32;
const LONGEST: usize = SHORTEST + LENGTHS - 2;

/// The contexts of a letter: the kind of byte before it.
pub(super) const CONTEXTS: usize = 9;
const CONTEXT: [u8; 256] = {
    let (mut contexts, mut byte) = ([0; 256], 0);
    while byte < 256 {
        contexts[byte] = match byte as u8 {
            0 => 0,
            b' ' | b'\n' | b'\t' => 1,
            b'0'..=b'9' => 2,
            b'a' | b'e' | b'i' | b'o' | b'u' => 3,
            b'a'..=b'z' => 4,
            b'A'..=b'Z' => 5,
            b'!'..=b'~' => 6,
            1..32 => 7,
            _ => 8,
        };
        byte += 1;
    }
    contexts
};

#[inline(always)]
fn after(byte: u64) -> Code {
    LETTER.code(CONTEXT[usize::from(byte as u8)].into())
}

#[inline(always)]
fn letter(canvas: &Canvas, at: usize) -> Code {
    after(canvas.get::<1>(at, 1))
}

/// The longest copy that could start at a byte.
#[derive(Clone, Copy, Default)]
pub(super) struct Copy {
    length: u8,
    from_dictionary: bool,
    source: u16,
}

/// The bytes that two strings begin with alike, up to `most`. Both have a line's bytes to load.
#[inline(always)]
fn common(a: &[u8; Line::BYTES], b: &[u8; Line::BYTES], most: usize) -> usize {
    let (a, b, mut alike) = (Line::from_bytes(a), Line::from_bytes(b), 0);
    for (a, b) in a.0.iter().zip(b.0) {
        alike += (a ^ b).trailing_zeros() as usize / 8;
        if *a != b {
            break;
        }
    }
    alike.min(most)
}

/// Finds the `copies` that save bits, by the byte at which each starts.
#[inline(always)]
pub(super) fn choose(
    Knowledge { book, dictionary, .. }: Knowledge,
    new: &Canvas,
    words: Range<usize>,
    copies: &mut [Copy; Line::BYTES],
) {
    let (start, end) = (8 * words.start, 8 * words.end);
    let phrase = |at: usize| u32::from_le_bytes(new.rest(at).as_chunks().0[0]);
    // A first pass has no branch. It finds the bits of the first so many bytes as letters, and the
    // bytes at which a copy could start.
    let (mut spelt, mut earlier, mut latest) = ([0; Line::BYTES + 1], [0; Line::BYTES], [0u8; 256]);
    let (mut bits, mut in_line, mut in_dictionary) = (0, 0u64, 0u64);
    for at in 0..end.min(Line::BYTES) {
        bits += book.cost(letter(new, at), phrase(at) as usize % 256);
        spelt[at + 1] = bits;
        let shortest = |at: usize| phrase(at) << (8 * (PHRASE - SHORTEST));
        let hash = shortest(at).wrapping_mul(0x9e37_79b1) >> 24;
        earlier[at] = core::mem::replace(&mut latest[hash as usize], at as u8);
        in_line |= u64::from(shortest(earlier[at].into()) == shortest(at)) << at;
        in_dictionary |= u64::from(dictionary.text_like(phrase(at)).is_some()) << at;
    }
    in_line &= low_bits(end + 1 - SHORTEST) & !1;
    in_dictionary &= low_bits(end + 1 - PHRASE);
    let mut left = (in_line | in_dictionary) & !low_bits(start);
    while left > 0 {
        let (at, mut saving) = (left.trailing_zeros() as usize, 0);
        let mut offer = |from_dictionary: bool, source: usize, length: usize, address: u32| {
            let length = if at + length == end { length } else { length.min(LONGEST) };
            let cost =
                address + 4 + book.cost(letter(new, at), FROM_LINE + usize::from(from_dictionary));
            let saved = (spelt[at + length] - spelt[at]).saturating_sub(cost);
            if length >= SHORTEST && saved > saving {
                (saving, copies[at]) =
                    (saved, Copy { length: length as u8, from_dictionary, source: source as u16 });
            }
        };
        if in_line >> at & 1 == 1 {
            let source = earlier[at].into();
            let length = common(new.rest(source), new.rest(at), end - at);
            offer(false, source, length, address_bits(at) as u32);
        }
        if in_dictionary >> at & 1 == 1
            && let Some(source) = dictionary.text_like(phrase(at))
        {
            let (text, known) = dictionary.text_from(source);
            let length = common(text, new.rest(at), known.min(end - at));
            offer(true, source, length, (source + 1).ilog2() + 2);
        }
        left &= !low_bits(at + usize::from(copies[at].length).max(1));
    }
}

/// The bits that name a byte before this one.
#[inline(always)]
fn address_bits(at: usize) -> usize {
    at.next_power_of_two().ilog2() as usize
}

/// A copy that the words cut short is kept if enough of it is left.
#[inline(always)]
pub(super) fn write(
    new: &Canvas,
    copies: &[Copy; Line::BYTES],
    words: Range<usize>,
    sink: &mut impl Sink,
) {
    let (mut at, end) = (8 * words.start, 8 * words.end);
    while at < end {
        let Copy { length, from_dictionary, source } = copies[at];
        let mut length = usize::from(length).min(end - at);
        if length < SHORTEST {
            sink.symbol(letter(new, at), new.get::<1>(at, 0) as usize);
            length = 1;
        } else {
            sink.symbol(letter(new, at), FROM_LINE + usize::from(from_dictionary));
            let coded = if at + length == end { 0 } else { length.min(LONGEST) + 1 - SHORTEST };
            length = if coded == 0 { length } else { length.min(LONGEST) };
            sink.symbol(COPY.code(from_dictionary.into()), coded);
            match from_dictionary {
                true => sink.number(ENTRY.code(4), usize::from(source) + 1),
                false => sink.literal(source.into(), address_bits(at)),
            }
        }
        sink.covered(at..at + length);
        at += length;
    }
}

#[inline(always)]
pub(super) fn read(
    reader: &mut Reader<impl FnMut(usize)>,
    dictionary: &Dictionary,
    words: Range<usize>,
    canvas: &mut Canvas,
) {
    let (mut at, end) = (8 * words.start, 8 * words.end);
    let mut before = canvas.get::<1>(at, 1);
    while at < end {
        let symbol = reader.refill().symbol(after(before));
        if symbol < FROM_LINE {
            before = symbol as u64;
            canvas.set::<1>(at, before);
            at += 1;
            continue;
        }
        let coded = reader.symbol(COPY.code(symbol % 2));
        let until = if coded == 0 { end } else { end.min(at + coded + SHORTEST - 1) };
        if symbol == FROM_DICTIONARY {
            let source = reader.refill().number(ENTRY.code(4)) - 1;
            let (text, known) = dictionary.text_from(source);
            reader.premature |= known < until - at;
            canvas.paste(at, until - at, text);
            before = text[(until - at - 1) % Line::BYTES].into();
        } else {
            let source = reader.take(address_bits(at)) as usize;
            for (at, from) in (at..until).zip(source..) {
                before = canvas.get::<1>(from, 0);
                canvas.set::<1>(at, before);
            }
        }
        at = until;
    }
}
