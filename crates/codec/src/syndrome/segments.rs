//! The form of a compressed line. A *layer* cuts it into segments of whole words, and each segment has a *view*:
//! the way that its bits are read.
//!
//! The first layer of a message paints over zeros. A later one, a *patch*, paints over the line so
//! far, so a small change leaves most of the message as it is.

use super::alphabet::{Code, SPAN, VIEW};
use super::codebook::Codebook;
use super::{canvas::Canvas, dictionary::Dictionary, narrow, packed, reader::Reader, text, wide};
use core::array::from_fn;

/// The kinds of view. The two narrow kinds have a view for each guess.
pub(super) const KEEP: usize = 0;
pub(super) const RAW: usize = 1;
pub(super) const WIDE_64: usize = 2;
pub(super) const WIDE_32: usize = 3;
pub(super) const TEXT: usize = 4;
pub(super) const PACKED: usize = 5;
pub(super) const NARROW_16: usize = 6;
pub(super) const NARROW_8: usize = 7;
pub(super) const KINDS: usize = 8;
pub(super) const VIEWS: usize = NARROW_16 + 2 * narrow::GUESSES.len();

/// The code of a segment's view, which depends on the kind of the segment before.
#[inline(always)]
pub(super) fn view_code(patch: bool, before: Option<usize>) -> Code {
    VIEW.code(3 * usize::from(patch) + before.map_or(0, |kind| 1 + usize::from(kind != KEEP)))
}

/// The code of a segment's words. Symbol 0 means all that are left.
#[inline(always)]
pub(super) fn span_code(patch: bool, start: usize, kind: usize) -> Code {
    SPAN.code(4 * kind + 2 * usize::from(patch) + usize::from(start > 0))
}

/// The lengths in all codes of [`span_code`], with the kinds side by side: by whether the layer is a
/// patch, whether the segment is a later one, and its symbol.
#[derive(Clone)]
pub(super) struct Spans(pub [[[[u16; KINDS]; 8]; 2]; 2]);

impl Spans {
    pub fn new(book: &Codebook) -> Self {
        let row = |patch, start, span| {
            from_fn(|kind| book.cost(span_code(patch, start, kind), span) as u16)
        };
        Self([false, true].map(|patch| from_fn(|start| from_fn(|span| row(patch, start, span)))))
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
        let view = reader.refill().symbol(view_code(patch, before));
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
            PACKED => packed::read(reader, words, canvas),
            TEXT => text::read(reader, dictionary, words, canvas),
            NARROW_16 => narrow::read::<2>(reader, (view - kind) / 2, words, canvas),
            _ => narrow::read::<1>(reader, (view - kind) / 2, words, canvas),
        }
        (start, before) = (end, Some(kind));
    }
}
