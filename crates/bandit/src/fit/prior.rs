//! What is believed of an arm's chances before its own rows are seen.
//!
//! An arm is of one of a few kinds. Within a kind, the chances in each situation are Dirichlet with
//! a mean m and a strength κ, so counts c give (c + κ·m)/(Σc + κ). The kinds carry what one
//! situation says of another: those who often lapse may be the ones whom a call helps.

use super::Shape;
use crate::arm::matrices::check_chances;
use crate::error::{Error, within};
use itertools::izip;
use rand::{Rng, RngExt};
use rand_distr::Gamma;
use serde::{Deserialize, Serialize};

/// The least mean chance, which keeps logarithms finite.
pub(super) const LEAST_CHANCE: f64 = 1e-30;
/// The moves that the pooled chances count as in each kind's.
pub(super) const POOLED_WEIGHT: f64 = 2.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Prior {
    pub kinds: Vec<Kind>,
    /// Whether the kinds are points on a scale, which all rest on one estimate of the means.
    #[serde(default)]
    pub by_degree: bool,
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
    let largest = weights.iter().fold(f64::MIN, |most, &it| if it > most { it } else { most });
    let mut sum = 0.0;
    for weight in &mut *weights {
        *weight = (*weight - largest).exp();
        sum += *weight;
    }
    weights.iter_mut().for_each(|weight| *weight /= sum);
    largest + sum.ln()
}

/// What outcomes pay, on a scale from 0 to 1. If all pay alike, their order stands for it.
pub(super) fn scaled_pays(pays: &[f64]) -> Vec<f64> {
    let (least, most) =
        pays.iter().fold((f64::MAX, f64::MIN), |it, pay| (pay.min(it.0), pay.max(it.1)));
    let of_place = |at: usize| at as f64 / (pays.len() - 1).max(1) as f64;
    let scaled = |at| if least < most { (pays[at] - least) / (most - least) } else { of_place(at) };
    (0..pays.len()).map(scaled).collect()
}

/// Turns each row of odds into chances, with those of each outcome times e^(`level`·pay).
pub(super) fn tilt(odds: &mut [f64], pays: &[f64], level: f64) {
    for row in odds.chunks_mut(pays.len()) {
        izip!(&mut *row, pays)
            .for_each(|(odds, pay)| *odds = odds.max(LEAST_CHANCE).ln() + level * pay);
        normalise(row);
        row.iter_mut().for_each(|chance| *chance = chance.max(LEAST_CHANCE));
    }
}

impl Kind {
    pub fn outcomes(&self) -> usize {
        self.means.len() / self.strengths.len()
    }
}

impl Prior {
    /// A draw from an arm's posterior, given the `weights` of its kinds.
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
        let together = if self.by_degree { self.kinds.len() } else { 1 };
        for kinds in prior.kinds.chunks_mut(together) {
            let commonest = kinds.iter().max_by(|a, b| a.share.total_cmp(&b.share));
            let commonest = commonest.expect("a chunk has a kind");
            let (outcomes, mut ratios) = (commonest.outcomes(), commonest.means.clone());
            scale(&mut ratios, &commonest.evidence);
            dirichlet(&mut ratios, outcomes, rng);
            izip!(&mut ratios, &commonest.means).for_each(|(drawn, mean)| *drawn /= mean);
            for Kind { means, .. } in kinds {
                izip!(&mut *means, &ratios).for_each(|(mean, ratio)| *mean *= ratio);
                means.chunks_mut(outcomes).for_each(make_chances);
            }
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
        make_chances(row);
    }
}

fn make_chances(odds: &mut [f64]) {
    let sum: f64 = odds.iter().sum();
    odds.iter_mut().for_each(|entry| *entry = (*entry / sum).max(LEAST_CHANCE));
}
