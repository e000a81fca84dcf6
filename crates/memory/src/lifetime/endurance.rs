//! How many flips each cell survives.

use crate::seed::{Purpose, stream};
use rand::{RngExt, distr::Open01};

/// Independent lognormal endurances, drawn on demand from a seed.
pub(super) struct Endurance {
    /// The endurance at each step from [`LEAST`] to [`MOST`].
    steps: Vec<f64>,
    cells: usize,
    seed: u64,
    /// The least endurance in a slot, by the [`rarity`] of its first draw.
    floors: [f64; RARITIES],
}

/// The range of the exponential values that endurances come from. No draw gives less, and none
/// that gives more has a quantile below 1.
const LEAST: f64 = 1.0 / (1u128 << 64) as f64;
const MOST: f64 = 64.0;
/// The low bits of a value, which place it between two steps. That leaves 32 steps for each power
/// of two, between which a line is right to about one part in 10⁵.
const FINE_BITS: u32 = 47;

/// One more than the highest [`rarity`].
pub(super) const RARITIES: usize = 54;

/// The least k for which 1 − `draw` is at least 2⁻ᵏ. A table by k bounds a costly function of a
/// uniform draw at the price of one look-up.
#[inline(always)]
pub(super) fn rarity(draw: f64) -> usize {
    (1023 - ((1.0 - draw).to_bits() >> 52)) as usize
}

impl Endurance {
    /// `variation` is the standard deviation over the mean, and `cells` the cells in a slot.
    pub fn new(mean: f64, variation: f64, cells: usize, seed: u64) -> Self {
        let variance = variation.powi(2).ln_1p();
        let (mu, sigma) = (mean.ln() - variance / 2.0, variance.sqrt());
        let step = |step: u64| {
            let quantile = -(-f64::from_bits(step << FINE_BITS)).exp_m1();
            (mu + sigma * distrs::Normal::ppf(quantile, 0.0, 1.0).min(9.0)).exp()
        };
        let steps = (LEAST.to_bits() >> FINE_BITS..(MOST.to_bits() >> FINE_BITS) + 2).map(step);
        let bare = Self { steps: steps.collect(), cells, seed, floors: [0.0; RARITIES] };
        Self {
            floors: std::array::from_fn(|k| bare.at(0.5f64.powi(k as i32) / cells as f64)),
            ..bare
        }
    }

    /// The endurance whose quantile is that of a value of the standard exponential distribution.
    #[inline(always)]
    fn at(&self, exponential: f64) -> f64 {
        let place = exponential.clamp(LEAST, MOST).to_bits() - LEAST.to_bits();
        let (step, fine) = ((place >> FINE_BITS) as usize, (place % (1 << FINE_BITS)) as i64);
        let (low, high) = (self.steps[step], self.steps[step + 1]);
        let flips = low + (high - low) * (fine as f64 / (1u64 << FINE_BITS) as f64);
        // `round` would be a call.
        ((flips + 0.5) as i64).max(1) as f64
    }

    /// No cell of the slot is weaker than this.
    #[inline(always)]
    pub fn floor(&self, slot: u32) -> f64 {
        self.floors[rarity(stream(self.seed, Purpose::Endurance, slot.into()).sample(Open01))]
    }

    /// Endurances, in rising order, that the cells of all but one slot in 10¹² reach. The sum of k
    /// gaps is no more than seven deviations below its mean (Wilson and Hilferty's approximation).
    pub fn floors(&self) -> impl Iterator<Item = f64> {
        (1..=self.cells as u32).map(f64::from).map(|k| {
            let sum = k * (1.0 - 1.0 / (9.0 * k) - 7.0 / (3.0 * k.sqrt())).max(0.0).powi(3);
            self.at(sum / self.cells as f64)
        })
    }

    /// A slot's cells and their endurances, weakest first. Failure is decided by the first few, so
    /// the rest are seldom drawn.
    #[inline(always)]
    pub fn weakest_first(&self, slot: u32) -> impl Iterator<Item = (usize, f64)> {
        self.ranked(slot).map(|(cell, exponential)| (cell, self.at(exponential)))
    }

    /// Whether more than `spares` of a slot's cells are worn out by these flips.
    pub fn is_exceeded(&self, slot: u32, flips: &[f32], spares: usize) -> bool {
        let mut worn = 0;
        for (step, (cell, endurance)) in self.weakest_first(slot).enumerate() {
            worn += usize::from(flips[cell] >= endurance as f32);
            // No cell still to come is weaker than this one.
            let in_danger = || flips.iter().filter(|&&flips| flips >= endurance as f32).count();
            if worn > spares || step % 16 == 0 && worn + in_danger() <= spares {
                break;
            }
        }
        worn > spares
    }

    /// The cells, weakest first, each with its value for [`Self::at`].
    ///
    /// The gaps between the sorted values of n exponential variables are exponential themselves,
    /// with rates n, n − 1, … (Rényi). Each sum of gaps gives the quantile of the next cell.
    #[inline(always)]
    fn ranked(&self, slot: u32) -> impl Iterator<Item = (usize, f64)> {
        let mut rng = stream(self.seed, Purpose::Endurance, slot.into());
        let (mut exponential, mut drawn) = (0.0f64, [0u64; 17]);
        (1..=self.cells).rev().map(move |left| {
            exponential -= rng.sample::<f64, _>(Open01).ln() / left as f64;
            let mut cells =
                std::iter::repeat_with(|| rng.random_range(0..self.cells as u32) as usize);
            let cell = cells
                .find(|cell| drawn[cell / 64] >> (cell % 64) & 1 == 0)
                .expect("the stream is endless");
            drawn[cell / 64] |= 1 << (cell % 64);
            (cell, exponential)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cell_is_lognormal_with_the_given_mean_and_variation() {
        let endurance = Endurance::new(1e8, 0.25, 530, 3);
        let (mut all, mut first_cell) = (Vec::new(), Vec::new());
        for slot in 0..1000 {
            let mut cells: Vec<_> = endurance.weakest_first(slot).collect();
            assert!(cells.is_sorted_by_key(|&(_, flips)| flips));
            assert!((0.8..=1.0).contains(&(endurance.floor(slot) / cells[0].1)));
            assert!(endurance.floors().zip(&cells).all(|(floor, &(_, flips))| floor <= flips));
            cells.sort_by_key(|&(cell, _)| cell);
            assert!(cells.iter().map(|&(cell, _)| cell).eq(0..530));
            all.extend(cells.iter().map(|&(_, flips)| flips / 1e8));
            first_cell.push(cells[0].1 / 1e8);
        }
        for (sample, tolerance) in [(&all, 0.002), (&first_cell, 0.03)] {
            let mean = sample.iter().sum::<f64>() / sample.len() as f64;
            let variance =
                sample.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / sample.len() as f64;
            assert!((mean - 1.0).abs() < tolerance && (variance.sqrt() - 0.25).abs() < tolerance);
        }
        // Three standard deviations below the logarithm's mean is 0.4635, and 0.135 % lie under it.
        let weak = all.iter().filter(|&&flips| flips < 0.4635).count() as f64 / all.len() as f64;
        assert!((weak / 0.00135 - 1.0).abs() < 0.12, "{weak}");
    }

    #[test]
    fn the_steps_follow_the_quantile_function() {
        let (endurance, sigma) = (Endurance::new(1e12, 0.25, 512, 0), 1.0625f64.ln().sqrt());
        for score in (-600..300).map(|hundredths| f64::from(hundredths) / 100.0) {
            let exponential = -(-distrs::Normal::cdf(score, 0.0, 1.0)).ln_1p();
            let expected = 1e12 * (sigma * score - sigma * sigma / 2.0).exp();
            let error = endurance.at(exponential) / expected - 1.0;
            assert!(error.abs() < 3e-5, "{error} at {score}");
        }
    }

    #[test]
    fn the_quick_count_of_worn_cells_agrees_with_the_full_one() {
        let endurance = Endurance::new(1000.0, 0.25, 530, 1);
        for slot in 0..300 {
            let flips: Vec<f32> = (0..530u32)
                .map(|cell| (cell.pow(2) % (slot + 7) * 900 / (slot + 7)) as f32)
                .collect();
            let worn = endurance
                .weakest_first(slot)
                .filter(|&(cell, limit)| f64::from(flips[cell]) >= limit)
                .count();
            assert!(!endurance.is_exceeded(slot, &flips, worn));
            assert!(worn == 0 || endurance.is_exceeded(slot, &flips, worn - 1));
        }
    }
}
