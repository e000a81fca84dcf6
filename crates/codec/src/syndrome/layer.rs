//! Finds a short layer for a line: it prices each word in each view, and then cuts the line.

use super::segments::{
    KEEP, KINDS, NARROW_8, NARROW_16, PACKED, RAW, TEXT, WIDE_32, WIDE_64, span_code, view_code,
};
use super::sink::{Meter, Sink, UNFIT};
use super::{canvas::Canvas, codebook::Codebook, message::Knowledge};
use super::{narrow, packed::Packing, text, wide};
use crate::{Line, vectorised};
use core::{array, ops::Range};
use fearless_simd::{prelude::*, u16x8};

/// A view is priced only where it has a chance: where some word with a one in its upper half still
/// takes more than these bits. That saves much time, and costs under 1 % in flips.
const HALVES_FROM: u32 = 12;
const NARROW_FROM: u32 = 10;
const TEXT_FROM: u32 = 28;
/// Narrow lanes that seem to need more bits than this would not fit in any level.
const NARROW_UP_TO: u32 = 470;

/// Whether the top bytes of a line's 32-bit lanes are not those of noise: several are near zero, or
/// near that of the lane one or two before. The sign is left out.
#[inline(always)]
fn has_like_halves(line: &Line) -> bool {
    let tops = line.words32().map(|lane| (lane >> 23) as u8);
    let is_near = |a: u8, b: u8| a.wrapping_sub(b).wrapping_add(4) < 8;
    let like = |at: usize| {
        is_near(tops[at], 0)
            | is_near(tops[at], tops[(at + 15) % 16])
            | is_near(tops[at], tops[(at + 14) % 16])
    };
    (0..16).filter(|&at| like(at)).count() > 3
}

/// Whether the top bits of a line's bytes are not those of noise, which sets 32 ± 4 of them.
#[inline(always)]
fn has_like_bytes(line: &Line) -> bool {
    line.ones_beyond(&Line([0x7f7f_7f7f_7f7f_7f7f; 8])).abs_diff(32) >= 7
}

/// Whether three quarters of a line's bytes are letters, digits, spaces and marks.
#[inline(always)]
fn is_printable(line: &Line) -> bool {
    let printable = line.to_bytes().map(|byte| u8::from(byte.wrapping_sub(b' ') < 95));
    printable.into_iter().fold(0, u8::wrapping_add) >= 48
}

pub(super) struct Layer {
    /// The line before and after it.
    lines: [Canvas; 2],
    patch: bool,
    /// What was chosen within each kind of view.
    views: [usize; KINDS],
    wide: [[wide::Choice; 16]; 2],
    copies: [text::Copy; Line::BYTES],
    packing: Packing,
    /// By word, its bits in each kind and the least in any.
    costs: [[u16; KINDS]; 8],
    least: [u32; 8],
    /// By word, and by whether the segment before is not kept: the kind and end of the best segment.
    best: [[(u8, u8); 2]; 8],
}

impl Layer {
    /// The layer that makes `new`, as a patch on `old` if there is one. They must differ.
    #[inline(always)]
    pub fn new(knowledge: Knowledge, old: Option<&Line>, new: &Line) -> Self {
        let (patch, old) = (old.is_some(), old.unwrap_or(&Line::ZERO));
        let mut layer = Self {
            lines: [Canvas::new(old), Canvas::new(new)],
            patch,
            views: array::from_fn(|kind| kind),
            wide: [[wide::Choice::default(); _]; _],
            copies: [text::Copy::default(); _],
            packing: Packing::default(),
            costs: [[UNFIT as u16; KINDS]; 8],
            least: [UNFIT; 8],
            best: [[(0, 0); _]; _],
        };
        layer.find(knowledge, old, new);
        layer
    }

    /// Several callers share its code, which is long.
    #[inline(never)]
    fn find(&mut self, knowledge: Knowledge, old: &Line, new: &Line) {
        let changed =
            (0..8).fold(0u8, |mask, word| mask | u8::from(old.0[word] != new.0[word]) << word);
        // A first layer may run on over zeros, where that is shorter than a new segment.
        let span = changed.trailing_zeros() as usize..changed.bit_width() as usize;
        vectorised!(simd => {
            self.enter(KEEP, array::from_fn(|word| u32::from(changed >> word & 1) * UNFIT));
            self.enter(RAW, [64; 8]);
            self.price(knowledge, new, if self.patch { span } else { 0..8 });
            self.cut(simd, knowledge);
        })
    }

    #[inline(always)]
    fn enter(&mut self, kind: usize, bits: [u32; 8]) {
        self.costs
            .iter_mut()
            .zip(bits)
            .for_each(|(costs, bits)| costs[kind] = bits.min(UNFIT) as u16);
        self.least.iter_mut().zip(bits).for_each(|(least, bits)| *least = bits.min(*least));
    }

    #[inline(always)]
    fn price(&mut self, knowledge: Knowledge, new: &Line, words: Range<usize>) {
        let dearest = |least: [u32; 8]| {
            (0..8).map(|word| least[word] * u32::from(new.0[word] >> 32 > 0)).fold(0, u32::max)
        };
        let kinds = knowledge.kinds;
        let is_text = kinds.has(TEXT) && is_printable(new);
        // Lanes of 64 bits serve the odd line of any program, unless those of 32 stand in.
        if !is_text && (kinds.has(WIDE_64) || !kinds.has(WIDE_32) || !has_like_halves(new)) {
            let bits = wide::choose::<8>(
                knowledge,
                &self.lines,
                self.patch,
                words.clone(),
                &mut self.wide[0],
            );
            self.enter(WIDE_64, bits);
        }
        let has_chance = dearest(self.least) > HALVES_FROM || !kinds.has(WIDE_64);
        if kinds.has(WIDE_32) && has_chance && !is_text && has_like_halves(new) {
            let bits = wide::choose::<4>(
                knowledge,
                &self.lines,
                self.patch,
                words.clone(),
                &mut self.wide[1],
            );
            self.enter(WIDE_32, bits);
        }
        if dearest(self.least) > NARROW_FROM && !is_text {
            if kinds.has(NARROW_16) {
                self.price_narrow::<2, 32>(NARROW_16, knowledge.book, words.clone());
            }
            if kinds.has(NARROW_8) {
                self.price_narrow::<1, 64>(NARROW_8, knowledge.book, words.clone());
            }
        }
        if kinds.has(TEXT) && dearest(self.least) > TEXT_FROM && has_like_bytes(new) {
            let mut meter = Meter::new(knowledge.book, words.clone());
            text::choose(knowledge, &self.lines[1], words.clone(), &mut self.copies);
            text::write(&self.lines[1], &self.copies, words, &mut meter);
            self.enter(TEXT, meter.by_word);
        }
        // Packed lanes get a quarter off, for the flips that later changes are likely to save.
        if let Some(packing) = Packing::of(new).filter(|_| !self.patch) {
            self.packing = packing;
            self.enter(PACKED, [packing.word_bits() as u32 * 3 / 4 + 1; 8]);
        }
    }

    #[inline(always)]
    fn price_narrow<const BYTES: usize, const LANES: usize>(
        &mut self,
        kind: usize,
        book: &Codebook,
        words: Range<usize>,
    ) {
        let (guess, about) = narrow::choose::<BYTES, LANES>(&self.lines);
        if about < (self.least.iter().sum::<u32>() * 6 / 5).min(NARROW_UP_TO) {
            let mut meter = Meter::new(book, words.clone());
            narrow::write::<BYTES>(&self.lines, guess, words, &mut meter);
            self.views[kind] += 2 * guess;
            self.enter(kind, meter.by_word);
        }
    }

    /// Finds the cheapest segments, from the last word back. All kinds are worked on side by side,
    /// as bits above the kind and the words left over. Whatever is unfit saturates.
    #[inline(always)]
    fn cut(&mut self, simd: impl Simd, Knowledge { book, spans, .. }: Knowledge) {
        let (spans, mut views) = (&spans.0[usize::from(self.patch)], [[0; KINDS]; 3]);
        for (views, before) in views.iter_mut().zip([None, Some(KEEP), Some(RAW)]) {
            let lengths = book.costs(view_code(self.patch, before));
            for (kind, (bits, view)) in (0..).zip(views.iter_mut().zip(self.views)) {
                *bits = u16::from(lengths[view % 128]) << 6 | kind << 3;
            }
        }
        // By word, the cheapest way on from there, after a segment of each kind.
        let mut rest = [u16x8::splat(simd, 0); 9];
        // Spelt out, so that each loop has a constant length.
        macro_rules! each {
            ($($start:literal)*) => {$(self.cut_at::<_, $start>(simd, spans, &views, &mut rest);)*};
        }
        each!(7 6 5 4 3 2 1 0);
    }

    /// Finds the best segment from one word, given the `rest` from each later one.
    #[inline(always)]
    fn cut_at<S: Simd, const START: usize>(
        &mut self,
        simd: S,
        spans: &[[[u16; KINDS]; 8]; 2],
        views: &[[u16; KINDS]; 3],
        rest: &mut [u16x8<S>; 9],
    ) {
        let (load, splat) = (|row| u16x8::simd_from(simd, row), |bits| u16x8::splat(simd, bits));
        let (mut bits, mut least) = (splat(0), splat(u16::MAX));
        for (end, &rest) in rest.iter().enumerate().skip(START + 1) {
            bits = bits.saturating_add(load(self.costs[end - 1]) << 6);
            let span = spans[usize::from(START > 0)][if end == 8 { 0 } else { end - START }];
            least = least.min(bits.saturating_add(load(span) << 6).saturating_add(rest));
        }
        let mut cheapest = [0; 2];
        for (before, (cheapest, best)) in cheapest.iter_mut().zip(&mut self.best[START]).enumerate()
        {
            let views = views[if START > 0 { 1 + before } else { 0 }];
            *cheapest = least.saturating_add(load(views)).reduce_min();
            *best = (*cheapest as u8 >> 3 & 7, 8 - (*cheapest as u8 & 7));
        }
        let is_keep = load([0, 1, 2, 3, 4, 5, 6, 7]).simd_eq(KEEP as u16);
        let after = is_keep.select(splat(cheapest[0]), splat(cheapest[1]));
        rest[START] = after & !63 | (8 - START as u16);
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
        self.costs[word][kind].into()
    }

    #[inline(always)]
    pub fn write(&self, sink: &mut impl Sink) {
        let (lines, mut before) = (&self.lines, None);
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
                PACKED => self.packing.write(&lines[1], words, sink),
                TEXT => text::write(&lines[1], &self.copies, words, sink),
                NARROW_16 => narrow::write::<2>(lines, (view - kind) / 2, words, sink),
                _ => narrow::write::<1>(lines, (view - kind) / 2, words, sink),
            }
        }
    }
}
