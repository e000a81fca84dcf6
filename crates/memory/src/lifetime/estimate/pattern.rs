//! Flips in each cell of a line, as real numbers, and what rotation does to them.

use crate::rotation::{self, PERIOD, TURNS};
use nonvol_codec::Cells;

/// The writes in which a slot goes through every turn.
const CYCLE: f64 = (PERIOD * TURNS) as f64;

/// Flips in each of a scheme's cells.
#[derive(Clone)]
pub(super) struct Pattern {
    /// Padded with zeros to whole words.
    flips: Vec<f32>,
    cells: usize,
}

/// Upper bounds on a pattern, which clear most slots without a look at their cells.
#[derive(Clone, Copy, Default)]
pub(super) struct Peak {
    /// The flips of the hottest cell.
    pub any: f32,
    /// The same, once any rotation has spread them over all turns.
    pub even: f32,
}

impl Peak {
    /// The most that a cell takes from `amount` times the pattern, made in `writes` writes.
    #[inline(always)]
    pub fn bound(self, amount: f64, writes: f64) -> f64 {
        amount * f64::from(self.any).min(f64::from(self.even) * (1.0 + CYCLE / writes.max(1.0)))
    }
}

impl Pattern {
    pub fn zero(cells: usize) -> Self {
        Self { flips: vec![0.0; cells.next_multiple_of(64)], cells }
    }

    /// The same cells, with these flips in each.
    pub fn filled(mut self, flips: f32) -> Self {
        self.flips_mut().fill(flips);
        self
    }

    #[inline(always)]
    pub fn flips(&self) -> &[f32] {
        &self.flips[..self.cells]
    }

    #[inline(always)]
    pub fn flips_mut(&mut self) -> &mut [f32] {
        &mut self.flips[..self.cells]
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.flips.fill(0.0);
    }

    #[inline(always)]
    pub fn max(&self) -> f32 {
        // Flips are never negative, so their bits order as integers do, which vectorises.
        f32::from_bits(
            self.flips.iter().map(|flips| flips.to_bits() as i32).fold(0, i32::max) as u32
        )
    }

    pub fn sum(&self) -> f64 {
        self.flips().iter().copied().map(f64::from).sum()
    }

    #[inline(always)]
    pub fn add(&mut self, other: &Self) {
        self.flips.iter_mut().zip(&other.flips).for_each(|(flips, more)| *flips += more);
    }

    /// Adds `weight` to each cell in `mask`.
    #[inline(always)]
    pub fn add_mask(&mut self, mask: &[u64], weight: f32) {
        let halves = mask.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]);
        for (flips, bits) in self.flips.as_chunks_mut::<32>().0.iter_mut().zip(halves) {
            for (cell, flips) in flips.iter_mut().enumerate() {
                *flips += if bits & 1 << cell != 0 { weight } else { 0.0 };
            }
        }
    }

    /// Adds a pattern that a rotating slot takes over `writes` writes, after it has had `before`.
    #[inline(always)]
    pub fn add_turning(&mut self, other: &Self, before: f64, writes: f64) {
        let (start, writes) = (before % CYCLE, writes.max(1.0));
        let (cycles, end) = (((start + writes) / CYCLE).floor(), (start + writes) % CYCLE);
        // Each turn's pattern is a stretch of two copies, which starts at its place in `shares`.
        let mut twice = [0.0; 2 * 64 * Cells::WORDS];
        for start in [0, self.cells] {
            twice[start..][..self.cells].copy_from_slice(other.flips());
        }
        let (mut shares, mut count) = ([(0, 0.0); TURNS as usize], 0);
        for turn in 0..TURNS as u8 {
            let by = |time: f64| (time - f64::from(turn) * PERIOD as f64).clamp(0.0, PERIOD as f64);
            let share = ((cycles * PERIOD as f64 + by(end) - by(start)) / writes) as f32;
            shares[count] = (self.cells - rotation::shift(turn, self.cells), share);
            count += usize::from(share > 0.0);
        }
        // A word's sums stay in registers through all turns.
        for (word, flips) in self.flips.as_chunks_mut::<64>().0.iter_mut().enumerate() {
            let mut sums = *flips;
            for &(place, share) in &shares[..count] {
                let turned = &twice[place + 64 * word..][..64];
                sums.iter_mut().zip(turned).for_each(|(sum, flips)| *sum += share * flips);
            }
            *flips = sums;
        }
        self.flips[self.cells..].fill(0.0);
    }

    #[inline(always)]
    pub fn peak(&self, rotate: bool) -> Peak {
        let any = self.max();
        if !rotate {
            return Peak { any, even: any };
        }
        let mut even = Self::zero(self.cells);
        even.add_turning(self, 0.0, CYCLE);
        Peak { any, even: even.max() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turning_agrees_with_placing_every_write() {
        let mut one_cell = Pattern::zero(530);
        one_cell.flips_mut()[500] = 1.0;
        for (before, writes) in [(0, 100), (200, 100), (16_000, 3000), (70_000, 40_000)] {
            let (mut fast, mut slow) = (Pattern::zero(530), [0.0; 530]);
            fast.add_turning(&one_cell, before as f64, writes as f64);
            for write in before..before + writes {
                slow[(500 + rotation::shift(rotation::turn(write), 530)) % 530] +=
                    1.0 / writes as f64;
            }
            assert!(
                fast.flips()
                    .iter()
                    .zip(slow)
                    .all(|(&fast, slow)| (f64::from(fast) - slow).abs() < 1e-6)
            );
            assert!(f64::from(fast.max()) <= one_cell.peak(true).bound(1.0, writes as f64) + 1e-6);
        }
    }
}
