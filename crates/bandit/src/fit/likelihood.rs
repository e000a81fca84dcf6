//! The Dirichlet-multinomial likelihood of arms' counts, and steps up it.

use super::prior::{Kind, LEAST_CHANCE, by_situation, ln_rising, normalise};
use super::runs::Runs;
use itertools::{Itertools, izip};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::f64::consts::SQRT_2;

/// The most arms in a sample, and the most cells over all of them.
const SAMPLE: (usize, usize) = (10_000, 200_000);
/// The steps that fit one kind.
const ROUNDS: usize = 50;
/// The least, the likeliest and the greatest κ before any rows are seen, for even chances.
const STRENGTHS: [f64; 3] = [0.25, 8.0, 1024.0];

/// A factor of an arm's likelihood: a situation, an outcome or `None` for all, and its count.
type Factor = (usize, Option<usize>, u32);

/// What a kind's means are drawn towards, for each cell, and how many moves that counts as.
type Base<'a> = (&'a [f64], f64);

fn factors(arm: &[(u32, u32)], outcomes: usize) -> impl Iterator<Item = Factor> {
    by_situation(arm, outcomes).flat_map(move |(situation, total, cells)| {
        let each = cells
            .iter()
            .map(move |&(cell, count)| (situation, Some(cell as usize % outcomes), count));
        each.chain([(situation, None, total)])
    })
}

/// The one kind that suits all arms best.
pub(super) fn one_kind(counts: &Runs<(u32, u32)>, outcomes: usize, base: Base) -> Kind {
    let add = |mut arms: FxHashMap<Factor, u32>, (factor, more)| {
        *arms.entry(factor).or_default() += more;
        arms
    };
    let each = counts.par_iter().flat_map_iter(|arm| factors(arm, outcomes).map(|it| (it, 1)));
    let parts = each.fold(FxHashMap::default, add);
    let arms = parts.reduce(FxHashMap::default, |arms, more| more.into_iter().fold(arms, add));
    let (factors, arms): (Vec<_>, Vec<_>) =
        arms.into_iter().sorted_unstable().map(|(factor, arms)| (factor, f64::from(arms))).unzip();
    let [strengths, evidence] = [STRENGTHS[1], base.1].map(|it| vec![it; base.0.len() / outcomes]);
    let mut kind = Kind { share: 1.0, means: base.0.into(), strengths, evidence };
    (0..ROUNDS).for_each(|_| kind.improve(&factors, &arms, base));
    kind
}

impl Kind {
    pub fn ln_factor(&self, &(situation, outcome, count): &Factor, strength: f64) -> f64 {
        match outcome {
            Some(at) => ln_rising(strength * self.means[situation * self.outcomes() + at], count),
            None => -ln_rising(strength, count),
        }
    }

    /// One step uphill, given sorted factors and the number of arms that have each.
    pub fn improve(&mut self, factors: &[Factor], mut arms: &[f64], (base, base_weight): Base) {
        nonvol_interrupt::check();
        let outcomes = self.outcomes();
        for factors in factors.chunk_by(|a, b| a.0 == b.0) {
            let (situation, arms) =
                (factors[0].0, arms.split_off(..factors.len()).unwrap_or_default());
            let (strength, cells) =
                (self.strengths[situation], situation * outcomes..(situation + 1) * outcomes);

            // Minka's fixed point, in which an arm's repeats count for less as arms differ more.
            let mut news =
                base[cells.clone()].iter().map(|chance| base_weight * chance).collect_vec();
            let means = &mut self.means[cells];
            for (&(_, outcome, count), arms) in factors.iter().zip(arms) {
                if let Some(at) = outcome {
                    news[at] += arms * novelty(strength * means[at], count);
                }
            }
            let evidence: f64 = news.iter().sum();
            izip!(means, news).for_each(|(mean, news)| *mean = (news / evidence).max(LEAST_CHANCE));
            self.evidence[situation] = evidence;
            let fit = |it| {
                izip!(factors, arms).map(|(factor, arms)| arms * self.ln_factor(factor, it)).sum()
            };
            self.strengths[situation] = self.better_strength(situation, 1.0, fit);
        }
    }

    /// A situation's κ, or one beside it if that has a higher `ln_likelihood`. A broad prior on ln κ
    /// settles it where the rows cannot, at `firmness` times its usual size.
    pub fn better_strength(
        &self,
        situation: usize,
        firmness: f64,
        ln_likelihood: impl Fn(f64) -> f64,
    ) -> f64 {
        let means = &self.means[situation * self.outcomes()..][..self.outcomes()];
        let [likeliest, greatest] = [1, 2].map(|at| STRENGTHS[at] * firmness * rarity(means));
        let merit = |it: f64| (ln_likelihood(it) - (it / likeliest).ln().powi(2) / 8.0, it);
        let near = [1.0 / SQRT_2, SQRT_2, 1.0].map(|by| self.strengths[situation] * by);
        let near = near.map(|it| merit(it.clamp(STRENGTHS[0], greatest)));
        near.into_iter().fold(near[2], |best, it| if it.0 > best.0 { it } else { best }).1
    }
}

/// The factor by which κ is expected to be larger, as it takes more moves to tell arms apart by an
/// outcome that is rare.
pub(super) fn rarity(means: &[f64]) -> f64 {
    let variety = 1.0 - means.iter().map(|mean| mean * mean).sum::<f64>();
    (0.5 / variety.max(1e-9)).clamp(1.0, 100.0)
}

/// x·(ψ(x + count) − ψ(x)): how many of `count` like moves say something of the prior's mean.
pub(super) fn novelty(x: f64, count: u32) -> f64 {
    let summed = count.min(16);
    let rest = ((x + f64::from(count) - 0.5) / (x + f64::from(summed) - 0.5)).ln();
    (0..summed).map(|at| x / (x + f64::from(at))).sum::<f64>() + x * rest
}

/// Arms spread evenly over all of them.
pub(super) struct Sample<'a> {
    pub counts: Vec<&'a [(u32, u32)]>,
    /// All that they have, sorted.
    pub factors: Vec<Factor>,
    /// The places of the factors of each distinct arm.
    arms: Runs<u32>,
    /// How many arms are like each of those.
    copies: Vec<f64>,
}

impl<'a> Sample<'a> {
    pub fn of(counts: &'a Runs<(u32, u32)>, outcomes: usize) -> Self {
        let stride = counts.len().div_ceil(SAMPLE.0).max(counts.items.len().div_ceil(SAMPLE.1));
        let counts =
            crate::whittle::priority::spread(counts.len(), stride).map(|arm| counts.get(arm));
        let counts = counts.filter(|arm| !arm.is_empty()).collect_vec();
        let all = counts.iter().flat_map(|arm| factors(arm, outcomes));
        let (all, mut arms) = (all.sorted_unstable().dedup().collect_vec(), Runs::default());
        let mut copies = Vec::new();
        for (alike, arm) in counts.iter().sorted_unstable().dedup_with_count() {
            copies.push(alike as f64);
            arms.push(
                factors(arm, outcomes).map(|it| all.partition_point(|known| *known < it) as u32),
            );
        }
        Self { counts, factors: all, arms, copies }
    }

    /// Returns the logarithm of the likelihood. `members` gets, for each factor and then each
    /// kind, the expected number of arms, and at its end the same for all arms.
    pub fn expect(&self, kinds: &[Kind], members: &mut Vec<f64>) -> f64 {
        let of_kinds = |it| kinds.iter().map(move |kind| kind.ln_factor(it, kind.strengths[it.0]));
        let table = self.factors.iter().flat_map(of_kinds).collect_vec();
        let shares = kinds.iter().map(|kind| kind.share.ln()).collect_vec();
        let of_part = |arms: Vec<(&[u32], &f64)>| {
            let (mut weights, mut likelihood) = (shares.clone(), 0.0);
            let mut members = vec![0.0; table.len() + kinds.len()];
            for (arm, copies) in arms {
                let places = arm.iter().map(|&factor| factor as usize * kinds.len());
                weights.copy_from_slice(&shares);
                for at in places.clone() {
                    izip!(&mut weights, &table[at..]).for_each(|(weight, ln)| *weight += ln);
                }
                likelihood += copies * normalise(&mut weights);
                weights.iter_mut().for_each(|weight| *weight *= copies);
                for at in places.chain([table.len()]) {
                    izip!(&weights, &mut members[at..]).for_each(|(weight, arms)| *arms += weight);
                }
            }
            (likelihood, members)
        };
        // The parts are the same on any threads, and long enough to repay sums of their own.
        let length = self.factors.len().max(512);
        let parts = self.arms.par_iter().zip(&self.copies).chunks(length).map(of_part);
        let mut likelihood = 0.0;
        *members = vec![0.0; table.len() + kinds.len()];
        for (more, part) in Vec::from_par_iter(parts) {
            likelihood += more;
            izip!(members.iter_mut(), part).for_each(|(sum, arms)| *sum += arms);
        }
        likelihood
    }
}
