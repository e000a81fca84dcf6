//! Fits the prior by its Dirichlet-multinomial likelihood.
//!
//! One kind is fitted to all arms. Mixtures of more are fitted to a sample of the arms by
//! expectation-maximisation, and Akaike's criterion chooses among them all.

use super::prior::{Kind, LEAST_CHANCE, Prior, by_situation, ln_rising, normalise};
use super::{Shape, runs::Runs};
use itertools::{Itertools, izip};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::f64::consts::SQRT_2;

/// The numbers of kinds that are tried, each from a start of its own.
const TRIALS: [usize; 6] = [8, 6, 4, 3, 2, 2];
/// The most arms in the sample, and the most cells over all of them.
const SAMPLE: (usize, usize) = (10_000, 200_000);
const MOST_ROUNDS: usize = 100;
/// The least, the likeliest and the greatest κ before any rows are seen, for even chances.
const STRENGTHS: [f64; 3] = [0.25, 8.0, 1024.0];
/// The moves that the pooled chances count as in each kind's.
const POOLED_WEIGHT: f64 = 2.0;

/// A factor of an arm's likelihood: a situation, an outcome or `None` for all, and its count.
type Factor = (usize, Option<usize>, u32);

/// What a kind's means are drawn towards, for each cell, and how many moves that counts as.
type Base<'a> = (&'a [f64], f64);

pub(super) fn train(counts: &Runs<(u32, u32)>, shape: &Shape) -> Prior {
    let (situations, outcomes) = (shape.situations(), shape.outcomes());
    let even = |situations| vec![1.0 / outcomes as f64; situations * outcomes];
    let (base, weight) = match shape {
        Shape::States { .. } => (even(situations), 1.0),
        // A rare wait has results like those of other waits, so waits share a prior as arms do.
        Shape::Events(_) => {
            let mut totals = vec![0u32; situations * outcomes];
            counts.items.iter().for_each(|&(cell, count)| totals[cell as usize] += count);
            let mut waits = Runs::default();
            for totals in totals.chunks(outcomes) {
                waits.push((0..).zip(totals.iter().copied()).filter(|&(_, count)| count > 0));
            }
            let shared = one_kind(&waits, outcomes, (&even(1), 1.0));
            (shared.means.repeat(situations), shared.strengths[0])
        }
    };
    let pooled = one_kind(counts, outcomes, (&base, weight));

    let sample = Sample::of(counts, outcomes);
    let cells =
        sample.factors.iter().filter(|it| it.1.is_some()).map(|it| (it.0, it.1)).dedup().count();
    let merit = |kinds: Vec<Kind>| {
        (sample.expect(&kinds, &mut Vec::new()) - (kinds.len() * (cells + 1)) as f64, kinds)
    };
    // A mixture needs several times as many observations as it has parameters.
    let trials = TRIALS.par_iter().enumerate().filter(|(_, kinds)| {
        4 * *kinds * cells <= sample.arms.items.len() && 4 * *kinds <= sample.arms.len()
    });
    let mixtures: Vec<_> =
        trials.map(|(seed, &kinds)| merit(sample.mixture(&pooled, kinds, seed as u64))).collect();
    let best = mixtures
        .into_iter()
        .fold(merit(vec![pooled]), |best, it| if it.0 > best.0 { it } else { best });
    Prior { kinds: best.1 }
}

fn factors(arm: &[(u32, u32)], outcomes: usize) -> impl Iterator<Item = Factor> {
    by_situation(arm, outcomes).flat_map(move |(situation, total, cells)| {
        let each = cells
            .iter()
            .map(move |&(cell, count)| (situation, Some(cell as usize % outcomes), count));
        each.chain([(situation, None, total)])
    })
}

fn one_kind(counts: &Runs<(u32, u32)>, outcomes: usize, base: Base) -> Kind {
    let mut arms = FxHashMap::<Factor, u32>::default();
    counts
        .iter()
        .flat_map(|arm| factors(arm, outcomes))
        .for_each(|it| *arms.entry(it).or_default() += 1);
    let (factors, arms): (Vec<_>, Vec<_>) =
        arms.into_iter().sorted_unstable().map(|(factor, arms)| (factor, f64::from(arms))).unzip();
    let [strengths, evidence] = [STRENGTHS[1], base.1].map(|it| vec![it; base.0.len() / outcomes]);
    let mut kind = Kind { share: 1.0, means: base.0.into(), strengths, evidence };
    (0..MOST_ROUNDS / 2).for_each(|_| kind.improve(&factors, &arms, base));
    kind
}

impl Kind {
    fn ln_factor(&self, &(situation, outcome, count): &Factor, strength: f64) -> f64 {
        match outcome {
            Some(at) => ln_rising(strength * self.means[situation * self.outcomes() + at], count),
            None => -ln_rising(strength, count),
        }
    }

    /// One step uphill, given sorted factors and the number of arms that have each.
    fn improve(&mut self, factors: &[Factor], mut arms: &[f64], (base, base_weight): Base) {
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
            izip!(&mut *means, news)
                .for_each(|(mean, news)| *mean = (news / evidence).max(LEAST_CHANCE));
            let variety = (1.0 - means.iter().map(|mean| mean * mean).sum::<f64>()).max(1e-9);
            self.evidence[situation] = evidence;

            // A broad prior on ln κ settles it where the rows cannot. It takes more moves to tell
            // arms apart by an outcome that is rare.
            let [least, likeliest, greatest] = STRENGTHS;
            let [likeliest, greatest] =
                [likeliest, greatest].map(|it| it * (0.5 / variety).clamp(1.0, 100.0));
            let merit = |strength: f64| {
                let fit =
                    izip!(factors, arms).map(|(it, arms)| arms * self.ln_factor(it, strength));
                (fit.sum::<f64>() - (strength / likeliest).ln().powi(2) / 8.0, strength)
            };
            let near =
                [1.0 / SQRT_2, SQRT_2].map(|by| merit((strength * by).clamp(least, greatest)));
            self.strengths[situation] = near
                .into_iter()
                .fold(merit(strength), |best, it| if it.0 > best.0 { it } else { best })
                .1;
        }
    }
}

/// x·(ψ(x + count) − ψ(x)): how many of `count` like moves say something of the prior's mean.
fn novelty(x: f64, count: u32) -> f64 {
    let summed = count.min(16);
    let rest = ((x + f64::from(count) - 0.5) / (x + f64::from(summed) - 0.5)).ln();
    (0..summed).map(|at| x / (x + f64::from(at))).sum::<f64>() + x * rest
}

/// Arms spread evenly over all of them.
struct Sample<'a> {
    counts: Vec<&'a [(u32, u32)]>,
    /// All that they have, sorted.
    factors: Vec<Factor>,
    /// The places of each arm's factors.
    arms: Runs<u32>,
}

impl<'a> Sample<'a> {
    fn of(counts: &'a Runs<(u32, u32)>, outcomes: usize) -> Self {
        let stride = counts.len().div_ceil(SAMPLE.0).max(counts.items.len().div_ceil(SAMPLE.1));
        let counts = crate::priority::spread(counts.len(), stride).map(|arm| counts.get(arm));
        let counts = counts.filter(|arm| !arm.is_empty()).collect_vec();
        let all = counts.iter().flat_map(|arm| factors(arm, outcomes));
        let (all, mut arms) = (all.sorted_unstable().dedup().collect_vec(), Runs::default());
        for arm in &counts {
            arms.push(
                factors(arm, outcomes).map(|it| all.partition_point(|known| *known < it) as u32),
            );
        }
        Self { counts, factors: all, arms }
    }

    /// Returns the logarithm of the likelihood. `members` gets, for each factor and then each
    /// kind, the expected number of arms, and at its end the same for all arms.
    fn expect(&self, kinds: &[Kind], members: &mut Vec<f64>) -> f64 {
        let of_kinds = |it| kinds.iter().map(move |kind| kind.ln_factor(it, kind.strengths[it.0]));
        let table = self.factors.iter().flat_map(of_kinds).collect_vec();
        let shares = kinds.iter().map(|kind| kind.share.ln()).collect_vec();
        let (mut weights, mut likelihood) = (shares.clone(), 0.0);
        *members = vec![0.0; table.len() + kinds.len()];
        for arm in self.arms.iter() {
            let places = arm.iter().map(|&factor| factor as usize * kinds.len());
            weights.copy_from_slice(&shares);
            for at in places.clone() {
                izip!(&mut weights, &table[at..]).for_each(|(weight, ln)| *weight += ln);
            }
            likelihood += normalise(&mut weights);
            for at in places.chain([table.len()]) {
                izip!(&weights, &mut members[at..]).for_each(|(weight, arms)| *arms += weight);
            }
        }
        likelihood
    }

    /// Each kind starts as the estimate of a random arm.
    fn mixture(&self, pooled: &Kind, count: usize, seed: u64) -> Vec<Kind> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let loose = Kind { strengths: vec![4.0; pooled.strengths.len()], ..pooled.clone() };
        let start = |_| {
            let mut means = vec![0.0; pooled.means.len()];
            loose.add_posterior(
                self.counts[rng.random_range(0..self.counts.len())],
                1.0,
                &mut means,
            );
            means.iter_mut().for_each(|mean| *mean = mean.max(LEAST_CHANCE));
            Kind { share: 1.0 / count as f64, means, ..pooled.clone() }
        };
        let (mut kinds, mut members, mut last) =
            ((0..count).map(start).collect_vec(), Vec::new(), f64::MIN);
        for round in 0..MOST_ROUNDS {
            let likelihood = self.expect(&kinds, &mut members);
            if round > 10 && (likelihood - last).abs() < 0.01 {
                break;
            }
            last = likelihood;
            for (at, kind) in kinds.iter_mut().enumerate() {
                let arms = members[at..].iter().step_by(count).copied().collect_vec();
                kind.share = (arms[self.factors.len()] + 1.0) / (self.arms.len() + count) as f64;
                kind.improve(&self.factors, &arms, (&pooled.means, POOLED_WEIGHT));
            }
        }
        kinds
    }
}
