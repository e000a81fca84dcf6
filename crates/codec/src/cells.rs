//! The cells that store one line.

use crate::Line;

/// The 512 data cells of a line, then its spare cells. Cell i is bit i mod 64 of word i / 64.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cells(pub [u64; Cells::WORDS]);

/// The number with its `width` low bits set, for a width from 0 to 64.
#[inline(always)]
pub(crate) const fn low_bits(width: usize) -> u64 {
    ((1u128 << width) - 1) as u64
}

impl Cells {
    /// The words that hold the most cells that a line can have.
    pub const WORDS: usize = 16;
    /// Cells that are all 0.
    pub const ZERO: Self = Self([0; Self::WORDS]);

    /// The data cells.
    #[inline(always)]
    pub fn data(&self) -> Line {
        Line(core::array::from_fn(|i| self.0[i]))
    }

    /// Sets the data cells.
    #[inline(always)]
    pub fn set_data(&mut self, line: &Line) {
        self.0[..8].copy_from_slice(&line.0);
    }

    /// The value of `width` cells from cell `at`, low bit first. The width is at most 64.
    #[inline(always)]
    pub fn get(&self, at: usize, width: usize) -> u64 {
        (self.pair(at) >> (at % 64)) as u64 & low_bits(width)
    }

    /// Sets `width` cells from cell `at` to the low bits of `value`.
    #[inline(always)]
    pub fn put(&mut self, at: usize, width: usize, value: u64) {
        let change = u128::from((self.get(at, width) ^ value) & low_bits(width)) << (at % 64);
        self.0[at / 64 % Self::WORDS] ^= change as u64;
        self.0[(at / 64 + 1) % Self::WORDS] ^= (change >> 64) as u64;
    }

    /// The number of cells that differ.
    #[inline(always)]
    pub fn distance(&self, other: &Self) -> u32 {
        self.0.iter().zip(&other.0).map(|(a, b)| (a ^ b).count_ones()).sum()
    }

    /// One bit for each cell that differs.
    #[inline(always)]
    pub fn xor(mut self, other: &Self) -> Self {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own ^= other);
        self
    }

    /// These cells where `mask` has a 1, and 0 elsewhere.
    #[inline(always)]
    pub fn within(mut self, mask: &Self) -> Self {
        self.0.iter_mut().zip(&mask.0).for_each(|(own, mask)| *own &= mask);
        self
    }

    /// The first `count` cells, with cell i moved to (i + `by`) mod `count`. The rest are 0.
    #[inline(always)]
    pub fn rotated(&self, count: usize, by: usize) -> Self {
        let mut moved = Self::ZERO;
        for (word, at) in moved.0.iter_mut().zip((0..count).step_by(64)) {
            let from = if at >= by { at - by } else { at + count - by };
            let before_wrap = (count - from).min(64);
            let wrapped = self.0[0].unbounded_shl(before_wrap as u32);
            *word = (self.get(from, before_wrap) | wrapped) & low_bits((count - at).min(64));
        }
        moved
    }

    /// The word that holds cell `at`, with the next word above it.
    #[inline(always)]
    fn pair(&self, at: usize) -> u128 {
        let word = |i: usize| u128::from(self.0[i % Self::WORDS]);
        word(at / 64) | word(at / 64 + 1) << 64
    }
}
