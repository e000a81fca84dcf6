//! Small numbers in lanes of 8, 16 or 32 bits, each cut to the same width.
//!
//! This is seldom the shortest view. But no lane moves when another changes, so an array of labels
//! or counters that is changed in place flips no more cells than bits change.

use super::canvas::{Canvas, width};
use super::{reader::Reader, sink::Sink};
use crate::{Line, cells::low_bits};
use core::ops::Range;

/// The bits that say how lanes are packed.
const PREFACE: usize = 6;
/// The most bits that a word is packed into.
const WIDEST: usize = 32;

#[derive(Clone, Copy, Default)]
pub(super) struct Packing {
    /// A lane has 8 bits times 2 to this power.
    size: usize,
    /// The bits that are kept of each, from 1 to 16.
    width: usize,
}

impl Packing {
    /// The tightest packing of a line, if one leaves out half of its bits.
    #[inline(always)]
    pub fn of(line: &Line) -> Option<Self> {
        let mut any = line.0.iter().fold(0, |any, word| any | word);
        let packings = [2, 1, 0].map(|size| {
            any = (any | any >> (8 << size)) & low_bits(8 << size);
            Self { size, width: width(any).max(1) }
        });
        packings
            .into_iter()
            .min_by_key(Self::word_bits)
            .filter(|packing| packing.word_bits() <= WIDEST)
    }

    #[inline(always)]
    pub fn word_bits(&self) -> usize {
        self.width * (8 >> self.size)
    }

    #[inline(always)]
    fn places(&self) -> impl Iterator<Item = usize> {
        (0..64).step_by(8 << self.size)
    }

    #[inline(always)]
    pub fn write(&self, new: &Canvas, words: Range<usize>, sink: &mut impl Sink) {
        sink.literal((self.size | (self.width - 1) << 2) as u64, PREFACE);
        for word in words {
            self.places().for_each(|at| sink.literal(new.get::<8>(word, 0) >> at, self.width));
        }
    }
}

#[inline(always)]
pub(super) fn read(
    reader: &mut Reader<impl FnMut(usize)>,
    words: Range<usize>,
    canvas: &mut Canvas,
) {
    let preface = reader.take(PREFACE) as usize;
    let packing = Packing { size: preface % 4, width: preface / 4 + 1 };
    // No write makes a wider word.
    let bits = packing.word_bits().min(WIDEST);
    for word in words {
        let (mut lanes, mut value) = (reader.refill().take(bits), 0);
        for at in packing.places() {
            value |= (lanes & low_bits(packing.width)) << at;
            lanes >>= packing.width;
        }
        canvas.set::<8>(word, value);
    }
}
