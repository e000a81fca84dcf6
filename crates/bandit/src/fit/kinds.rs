//! The prior for a log of states.
//!
//! One kind is fitted to all arms. Mixtures of more are fitted to a sample of the arms by
//! expectation-maximisation, and Akaike's criterion chooses among them all.

use super::likelihood::{Sample, one_kind};
use super::prior::{Kind, LEAST_CHANCE, Prior};
use super::runs::Runs;
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

/// The numbers of kinds that are tried, each from a start of its own.
const TRIALS: [usize; 6] = [8, 6, 4, 3, 2, 2];
const MOST_ROUNDS: usize = 100;
/// The moves that the pooled chances count as in each kind's.
const POOLED_WEIGHT: f64 = 2.0;

pub(super) fn prior(counts: &Runs<(u32, u32)>, states: usize) -> Prior {
    let pooled = one_kind(counts, states, (&vec![1.0 / states as f64; 2 * states * states], 1.0));
    let sample = Sample::of(counts, states);
    let cells =
        sample.factors.iter().filter(|it| it.1.is_some()).map(|it| (it.0, it.1)).dedup().count();
    let merit = |kinds: Vec<Kind>| {
        (sample.expect(&kinds, &mut Vec::new()) - (kinds.len() * (cells + 1)) as f64, kinds)
    };
    // A mixture needs several times as many observations as it has parameters.
    let observations: usize = sample.counts.iter().map(|arm| 2 * arm.len()).sum();
    let trials = TRIALS.par_iter().enumerate().filter(|(_, kinds)| {
        4 * *kinds * cells <= observations && 4 * *kinds <= sample.counts.len()
    });
    let mixtures: Vec<_> =
        trials.map(|(seed, &kinds)| merit(mixture(&sample, &pooled, kinds, seed as u64))).collect();
    let best = mixtures
        .into_iter()
        .fold(merit(vec![pooled]), |best, it| if it.0 > best.0 { it } else { best });
    Prior { kinds: best.1 }
}

/// Each kind starts as the estimate of a random arm.
fn mixture(sample: &Sample, pooled: &Kind, count: usize, seed: u64) -> Vec<Kind> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let loose = Kind { strengths: vec![4.0; pooled.strengths.len()], ..pooled.clone() };
    let start = |_| {
        let mut means = vec![0.0; pooled.means.len()];
        loose.add_posterior(
            sample.counts[rng.random_range(0..sample.counts.len())],
            1.0,
            &mut means,
        );
        means.iter_mut().for_each(|mean| *mean = mean.max(LEAST_CHANCE));
        Kind { share: 1.0 / count as f64, means, ..pooled.clone() }
    };
    let (mut kinds, mut members, mut last) =
        ((0..count).map(start).collect_vec(), Vec::new(), f64::MIN);
    for round in 0..MOST_ROUNDS {
        let likelihood = sample.expect(&kinds, &mut members);
        if round > 10 && (likelihood - last).abs() < 0.01 {
            break;
        }
        last = likelihood;
        for (at, kind) in kinds.iter_mut().enumerate() {
            let arms = members[at..].iter().step_by(count).copied().collect_vec();
            kind.share = (arms[sample.factors.len()] + 1.0) / (sample.counts.len() + count) as f64;
            kind.improve(&sample.factors, &arms, (&pooled.means, POOLED_WEIGHT));
        }
    }
    kinds
}
