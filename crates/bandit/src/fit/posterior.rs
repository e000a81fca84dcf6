//! What is believed of an arm's chances once its own rows are seen.
//!
//! Every table here has the kinds side by side, so that an arm's sums over them are vector code.

use super::prior::{Prior, by_situation, ln_rising, normalise};
use itertools::izip;
use std::sync::OnceLock;

/// The most factors of the likelihood that are kept, and the most counts of one cell among them.
const KEPT: (usize, usize) = (1 << 14, 256);

pub(super) struct Posterior {
    outcomes: usize,
    ln_shares: Vec<f64>,
    /// For each situation, a row of κ·m for each outcome and then one of κ.
    weights: Vec<f64>,
    /// For each of those rows and each small count, the logarithms of its rising factorials.
    factors: Vec<OnceLock<Box<[f64]>>>,
    counts_kept: usize,
}

impl Posterior {
    pub fn new(Prior { kinds, .. }: &Prior) -> Self {
        let (outcomes, mut weights) = (kinds[0].outcomes(), Vec::new());
        for situation in 0..kinds[0].strengths.len() {
            for cell in situation * outcomes..(situation + 1) * outcomes {
                weights.extend(kinds.iter().map(|it| it.strengths[situation] * it.means[cell]));
            }
            weights.extend(kinds.iter().map(|kind| kind.strengths[situation]));
        }
        let rows = weights.len() / kinds.len();
        let counts_kept = (KEPT.0 / rows).min(KEPT.1);
        let ln_shares = kinds.iter().map(|kind| kind.share.ln()).collect();
        let factors = vec![OnceLock::new(); rows * counts_kept];
        Self { outcomes, ln_shares, weights, factors, counts_kept }
    }

    fn row(&self, row: usize) -> &[f64] {
        &self.weights[row * self.ln_shares.len()..][..self.ln_shares.len()]
    }

    /// The chance that an arm is of each kind.
    pub fn weigh(&self, counts: &[(u32, u32)], shares: &mut Vec<f64>) {
        shares.clone_from(&self.ln_shares);
        let mut add = |row: usize, count: u32, sign: f64| {
            let find = || self.row(row).iter().map(|&weight| ln_rising(weight, count)).collect();
            let kept =
                self.factors[row * self.counts_kept..][..self.counts_kept].get(count as usize);
            let factors = if let Some(kept) = kept { kept.get_or_init(find) } else { &find() };
            izip!(shares.iter_mut(), factors.iter())
                .for_each(|(share, factor)| *share += sign * factor);
        };
        let counts = if self.ln_shares.len() > 1 { counts } else { &[] };
        for (situation, total, cells) in by_situation(counts, self.outcomes) {
            cells.iter().for_each(|&(cell, count)| add(cell as usize + situation, count, 1.0));
            add(situation * (self.outcomes + 1) + self.outcomes, total, -1.0);
        }
        normalise(shares);
    }

    /// An arm's mean chances, given the `shares` of its kinds. `units` is room to work in.
    pub fn mean(
        &self,
        counts: &[(u32, u32)],
        shares: &[f64],
        units: &mut Vec<f64>,
        chances: &mut [f64],
    ) {
        let mut seen = by_situation(counts, self.outcomes).peekable();
        for (situation, chances) in chances.chunks_mut(self.outcomes).enumerate() {
            let (_, total, cells) = seen.next_if(|it| it.0 == situation).unwrap_or_default();
            let first = situation * (self.outcomes + 1);
            let kinds = izip!(shares, self.row(first + self.outcomes));
            units.clear();
            units.extend(kinds.map(|(share, strength)| share / (f64::from(total) + strength)));
            for (row, chance) in (first..).zip(&mut *chances) {
                *chance = dot(units, self.row(row));
            }
            // The arm's own moves share what the prior leaves.
            let unit = (1.0 - chances.iter().sum::<f64>()).max(0.0) / f64::from(total.max(1));
            for &(cell, count) in cells {
                chances[cell as usize - situation * self.outcomes] += unit * f64::from(count);
            }
        }
    }
}

/// Its terms may be added in any order, which lets it be vector code.
#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    izip!(a, b).map(|(a, b)| a * b).fold(0.0, f64::algebraic_add)
}
