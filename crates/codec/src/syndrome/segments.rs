//! Compresses a line. A *layer* cuts it into segments of whole words, and each segment has a *view*:
//! the way that its bits are read.
//!
//! The first layer of a message paints over zeros. A later one, a *patch*, paints over the line so
//! far, so a small change leaves most of the message as it is.

use super::alphabet::{Code, SPAN, VIEW};
use super::canvas::Canvas;
use super::dictionary::Dictionary;
use super::sink::{Meter, Sink};
use super::{codebook::Codebook, reader::Reader};
use super::{narrow, text, wide};
use crate::Line;
use core::ops::Range;

/// The kinds of view. The two narrow kinds have a view for each guess.
pub(super) const KEEP: usize = 0;
pub(super) const RAW: usize = 1;
pub(super) const WIDE_64: usize = 2;
pub(super) const WIDE_32: usize = 3;
pub(super) const TEXT: usize = 4;
const NARROW_16: usize = 5;
const NARROW_8: usize = 6;
pub(super) const KINDS: usize = 7;
pub(super) const VIEWS: usize = NARROW_16 + 2 * narrow::GUESSES.len();

/// More bits than any word takes.
const UNFIT: u32 = 1000;

/// The code of a segment's view, which depends on the kind of the segment before.
#[inline(always)]
fn view_code(patch: bool, before: Option<usize>) -> Code {
    VIEW.code(3 * usize::from(patch) + before.map_or(0, |kind| 1 + usize::from(kind != KEEP)))
}

/// The code of a segment's words. Symbol 0 means all that are left.
#[inline(always)]
fn span_code(patch: bool, start: usize, kind: usize) -> Code {
    SPAN.code(4 * kind + 2 * usize::from(patch) + usize::from(start > 0))
}

/// The shortest layer that was found for a line.
pub(super) struct Layer {
    lines: [Canvas; 2],
    patch: bool,
    views: [usize; KINDS],
    wide: [[wide::Choice; 16]; 2],
    copies: [text::Copy; Line::BYTES],
    /// By kind, the bits of each word.
    costs: [[u32; 8]; KINDS],
    /// By word, and by whether the segment before is not kept: the kind and end of the best segment.
    best: [[(u8, u8); 2]; 8],
}

impl Layer {
    /// The layer that makes `new`, as a patch on `old` if there is one.
    #[inline(always)]
    pub fn new(tables: (&Codebook, &Dictionary), old: Option<&Line>, new: &Line) -> Self {
        let (patch, old) = (old.is_some(), old.unwrap_or(&Line::ZERO));
        let changed =
            (0..8).fold(0u8, |mask, word| mask | u8::from(old.0[word] != new.0[word]) << word);
        let words = (changed.trailing_zeros() % 8) as usize..8 - changed.leading_zeros() as usize;
        let canvases = [Canvas::new(old), Canvas::new(new)];
        let lines = [&canvases[0], &canvases[1]];

        let mut costs = [[UNFIT; 8]; KINDS];
        costs[KEEP] = core::array::from_fn(|word| u32::from(changed >> word & 1) * UNFIT);
        costs[RAW] = [64; 8];
        let (wide_64, wide_32);
        (wide_64, costs[WIDE_64]) = wide::choose::<8>(tables, lines, patch, 0..8);
        (wide_32, costs[WIDE_32]) = wide::choose::<4>(tables, lines, patch, 0..8);

        let mut views = [KEEP, RAW, WIDE_64, WIDE_32, TEXT, NARROW_16, NARROW_8];
        let (guess, _) = narrow::choose::<2>(lines, words.clone());
        let mut meter = Meter::new(tables.0);
        narrow::write::<2>(lines, guess, 0..8, &mut meter);
        (views[NARROW_16], costs[NARROW_16]) = (NARROW_16 + 2 * guess, meter.by_word);
        let (guess, _) = narrow::choose::<1>(lines, words.clone());
        let mut meter = Meter::new(tables.0);
        narrow::write::<1>(lines, guess, 0..8, &mut meter);
        (views[NARROW_8], costs[NARROW_8]) = (NARROW_8 + 2 * guess, meter.by_word);

        let copies = text::choose(tables, lines[1], 0..8);
        let mut meter = Meter::new(tables.0);
        text::write(lines[1], &copies, 0..8, &mut meter);
        costs[TEXT] = meter.by_word;

        let mut layer = Self {
            lines: canvases,
            patch,
            views,
            wide: [wide_64, wide_32],
            copies,
            costs,
            best: [[(0, 8); 2]; 8],
        };
        layer.cut(tables.0);
        layer
    }

    /// Finds the cheapest segments, from the last word back.
    #[inline(always)]
    fn cut(&mut self, book: &Codebook) {
        let mut rest = [[0; 2]; 9];
        for start in (0..8).rev() {
            let mut cheapest = [u32::MAX; 2];
            for kind in 0..KINDS {
                let (mut bits, mut least) = (0, u32::MAX);
                for (end, rest) in rest.iter().enumerate().skip(start + 1) {
                    bits += self.costs[kind][end - 1];
                    let span = book.cost(
                        span_code(self.patch, start, kind),
                        if end == 8 { 0 } else { end - start },
                    );
                    least = least.min(
                        (bits + span + rest[usize::from(kind != KEEP)]) << 8
                            | (kind << 4 | (8 - end)) as u32,
                    );
                }
                for (before, cheapest) in cheapest.iter_mut().enumerate() {
                    let code = view_code(self.patch, (start > 0).then_some(before));
                    *cheapest = (*cheapest).min(least + (book.cost(code, self.views[kind]) << 8));
                }
            }
            rest[start] = cheapest.map(|packed| packed >> 8);
            self.best[start] = cheapest.map(|packed| (packed as u8 >> 4, 8 - (packed as u8 & 15)));
        }
    }

    /// The kind and the words of each segment.
    #[inline(always)]
    pub fn segments(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let (mut start, mut before) = (0, KEEP);
        core::iter::from_fn(move || {
            let (kind, end) = self.best.get(start)?[usize::from(before != KEEP)];
            before = kind.into();
            Some((before, core::mem::replace(&mut start, end.into())..end.into()))
        })
    }

    /// About the bits that a word takes in a kind of view.
    pub fn cost(&self, kind: usize, word: usize) -> u32 {
        self.costs[kind][word]
    }

    #[inline(always)]
    pub fn write(&self, sink: &mut impl Sink) {
        let (lines, mut before) = ([&self.lines[0], &self.lines[1]], None);
        for (kind, words) in self.segments() {
            let view = self.views[kind];
            sink.symbol(view_code(self.patch, before.replace(kind)), view);
            let span = if words.end == 8 { 0 } else { words.len() };
            sink.symbol(span_code(self.patch, words.start, kind), span);
            match kind {
                KEEP => {}
                RAW => words.for_each(|word| sink.literal(lines[1].get::<8>(word, 0), 64)),
                WIDE_64 => wide::write::<8>(&self.wide[0], self.patch, words, sink),
                WIDE_32 => wide::write::<4>(&self.wide[1], self.patch, words, sink),
                TEXT => text::write(lines[1], &self.copies, words, sink),
                NARROW_16 => narrow::write::<2>(lines, (view - kind) / 2, words, sink),
                _ => narrow::write::<1>(lines, (view - kind) / 2, words, sink),
            }
        }
    }
}

/// Paints one layer.
#[inline(always)]
pub(super) fn read(
    reader: &mut Reader<impl FnMut(usize)>,
    dictionary: &Dictionary,
    patch: bool,
    canvas: &mut Canvas,
) {
    let (mut start, mut before) = (0, None);
    while start < 8 {
        let view = reader.symbol(view_code(patch, before));
        let kind = if view < NARROW_16 { view } else { NARROW_16 + (view - NARROW_16) % 2 };
        let end = match reader.symbol(span_code(patch, start, kind)) {
            0 => 8,
            span => (start + span).min(8),
        };
        let words = start..end;
        match kind {
            KEEP => {}
            RAW => words.for_each(|word| canvas.set::<8>(word, reader.take_long(64))),
            WIDE_64 => wide::read::<8>(reader, dictionary, patch, words, canvas),
            WIDE_32 => wide::read::<4>(reader, dictionary, patch, words, canvas),
            TEXT => text::read(reader, dictionary, words, canvas),
            NARROW_16 => narrow::read::<2>(reader, (view - kind) / 2, words, canvas),
            _ => narrow::read::<1>(reader, (view - kind) / 2, words, canvas),
        }
        (start, before) = (end, Some(kind));
    }
}
