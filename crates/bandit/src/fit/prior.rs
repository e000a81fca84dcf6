//! What is believed of an arm's chances before its own rows are seen, and after.
//!
//! An arm is of one of a few kinds. Within a kind, the chances in each situation are Dirichlet with
//! a mean m and a strength κ, so counts c give (c + κ·m)/(Σc + κ). The kinds carry what one
//! situation says of another: those who often lapse may be the ones whom a call helps.

use super::Shape;
use crate::error::{Error, within};
use crate::matrices::check_chances;
use itertools::izip;
use rand::{Rng, RngExt};
use rand_distr::Gamma;
use serde::{Deserialize, Serialize};

/// The least mean chance, which keeps logarithms finite.
pub(super) const LEAST_CHANCE: f64 = 1e-30;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Prior {
    pub kinds: Vec<Kind>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Kind {
    /// Its share of all arms.
    pub share: f64,
    /// m, for each cell.
    pub means: Vec<f64>,
    /// κ, for each situation.
    pub strengths: Vec<f64>,
    /// For each situation, how many independent moves m is worth.
    pub evidence: Vec<f64>,
}

/// The logarithm of x·(x + 1)·…·(x + count − 1).
pub(super) fn ln_rising(x: f64, count: u32) -> f64 {
    match count {
        0..=24 => (0..count).map(|at| x + f64::from(at)).product::<f64>().ln(),
        _ => libm::lgamma(x + f64::from(count)) - libm::lgamma(x),
    }
}

/// An arm's counts by situation, each with its total.
pub(super) fn by_situation(
    counts: &[(u32, u32)],
    outcomes: usize,
) -> impl Iterator<Item = (usize, u32, &[(u32, u32)])> {
    let situation = move |&(cell, _): &(u32, u32)| (cell / outcomes as u32) as usize;
    counts.chunk_by(move |a, b| situation(a) == situation(b)).map(move |cells| {
        (situation(&cells[0]), cells.iter().fold(0, |sum, cell| cell.1.saturating_add(sum)), cells)
    })
}

/// Turns logarithms of odds into chances, and returns the logarithm of the sum of the odds.
pub(super) fn normalise(weights: &mut [f64]) -> f64 {
    let largest = weights.iter().copied().fold(f64::MIN, f64::max);
    weights.iter_mut().for_each(|weight| *weight = (*weight - largest).exp());
    let sum: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= sum);
    largest + sum.ln()
}

impl Kind {
    pub fn outcomes(&self) -> usize {
        self.means.len() / self.strengths.len()
    }

    fn ln_likelihood(&self, counts: &[(u32, u32)]) -> f64 {
        let situation = |(at, total, cells): (usize, u32, &[(u32, u32)])| {
            let cell =
                |&(cell, count)| ln_rising(self.strengths[at] * self.means[cell as usize], count);
            cells.iter().map(cell).sum::<f64>() - ln_rising(self.strengths[at], total)
        };
        by_situation(counts, self.outcomes()).map(situation).sum()
    }

    /// Adds `weight` times an arm's posterior mean chances to `chances`.
    pub fn add_posterior(&self, counts: &[(u32, u32)], weight: f64, chances: &mut [f64]) {
        let outcomes = self.outcomes();
        let mut seen = by_situation(counts, outcomes).peekable();
        let situations =
            izip!(0.., chances.chunks_mut(outcomes), self.means.chunks(outcomes), &self.strengths);
        for (situation, chances, means, strength) in situations {
            let (_, total, cells) = seen.next_if(|it| it.0 == situation).unwrap_or_default();
            let unit = weight / (f64::from(total) + strength);
            chances
                .iter_mut()
                .zip(means)
                .for_each(|(chance, mean)| *chance += unit * strength * mean);
            for &(cell, count) in cells {
                chances[cell as usize - situation * outcomes] += unit * f64::from(count);
            }
        }
    }
}

impl Prior {
    /// The chance that an arm is of each kind.
    pub fn weigh(&self, counts: &[(u32, u32)], weights: &mut Vec<f64>) {
        weights.clear();
        if self.kinds.len() == 1 {
            return weights.push(1.0);
        }
        weights.extend(self.kinds.iter().map(|kind| kind.share.ln() + kind.ln_likelihood(counts)));
        normalise(weights);
    }

    /// An arm's posterior mean chances, given the `weights` of its kinds.
    pub fn mean(&self, counts: &[(u32, u32)], weights: &[f64], chances: &mut [f64]) {
        chances.fill(0.0);
        izip!(&self.kinds, weights)
            .for_each(|(kind, &weight)| kind.add_posterior(counts, weight, chances));
    }

    /// A draw from an arm's posterior.
    pub fn draw(
        &self,
        counts: &[(u32, u32)],
        weights: &[f64],
        rng: &mut impl Rng,
        chances: &mut [f64],
    ) {
        let mut luck: f64 = rng.random();
        let is_drawn = |weight: &f64| {
            luck -= weight;
            luck < 0.0
        };
        let kind = &self.kinds[weights.iter().position(is_drawn).unwrap_or(0)];
        chances.copy_from_slice(&kind.means);
        scale(chances, &kind.strengths);
        counts.iter().for_each(|&(cell, count)| chances[cell as usize] += f64::from(count));
        dirichlet(chances, kind.outcomes(), rng);
    }

    /// A prior that the log could as well have come from, since the means are estimates too.
    pub fn redrawn(&self, rng: &mut impl Rng) -> Self {
        let mut prior = self.clone();
        for kind in &mut prior.kinds {
            let outcomes = kind.outcomes();
            scale(&mut kind.means, &kind.evidence);
            dirichlet(&mut kind.means, outcomes, rng);
        }
        prior
    }

    pub fn check(&self, shape: &Shape) -> Result<(), Error> {
        within("the number of kinds", self.kinds.len(), 1..=1000)?;
        for Kind { share, means, strengths, evidence } in &self.kinds {
            let (situations, outcomes) = (shape.situations(), shape.outcomes());
            if [means.len(), strengths.len(), evidence.len()]
                != [situations * outcomes, situations, situations]
            {
                return Err(Error::invalid("prior", "does not fit the states"));
            }
            within("share", *share, LEAST_CHANCE..=1.0)?;
            means.iter().try_for_each(|&mean| within("means", mean, LEAST_CHANCE..=1.001))?;
            means.chunks(outcomes).try_for_each(|row| check_chances(format_args!("means"), row))?;
            strengths.iter().try_for_each(|&strength| within("strengths", strength, 1e-3..=1e9))?;
            evidence.iter().try_for_each(|&evidence| within("evidence", evidence, 1e-3..=1e15))?;
        }
        Ok(())
    }
}

/// Multiplies each row by its factor.
fn scale(rows: &mut [f64], factors: &[f64]) {
    let length = rows.len() / factors.len();
    izip!(rows.chunks_mut(length), factors)
        .for_each(|(row, by)| row.iter_mut().for_each(|x| *x *= by));
}

/// Replaces each row of parameters by a draw from its Dirichlet distribution.
fn dirichlet(rows: &mut [f64], length: usize, rng: &mut impl Rng) {
    for row in rows.chunks_mut(length) {
        let mut draw = |shape| Gamma::new(shape, 1.0).map_or(0.0, |gamma| rng.sample(gamma));
        row.iter_mut().for_each(|entry| *entry = draw(*entry) + f64::MIN_POSITIVE);
        let sum: f64 = row.iter().sum();
        row.iter_mut().for_each(|entry| *entry = (*entry / sum).max(LEAST_CHANCE));
    }
}
