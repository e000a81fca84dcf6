//! The prior for a log of states.
//!
//! One kind is fitted to all arms. Random effects, and mixtures of more kinds, are fitted to a sample
//! of the arms, and Akaike's criterion chooses among them all.

use super::likelihood::{Sample, one_kind};
use super::prior::{Kind, LEAST_CHANCE, POOLED_WEIGHT, Prior, scaled_pays};
use super::{effects, posterior::Posterior, runs::Runs};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

/// The numbers of kinds that are tried, each from a start of its own.
const TRIALS: [usize; 6] = [8, 6, 4, 3, 2, 2];
const MOST_ROUNDS: usize = 100;
/// Random effects need so many arms, and their many kinds allow no more states.
const EFFECTS: (usize, usize) = (50, 24);
/// Random effects are charged as one kind, less this. To overlook that chances go together costs a
/// plan far more than to allow for it in vain.
const FAVOUR: f64 = 5.0;

/// `rewards` has what each state pays.
pub(super) fn prior(counts: &Runs<(u32, u32)>, rewards: &[f64]) -> Prior {
    let states = rewards.len();
    let even = vec![1.0 / states as f64; 2 * states * states];
    let (pooled, sample) =
        rayon::join(|| one_kind(counts, states, (&even, 1.0)), || Sample::of(counts, states));
    let cells =
        sample.factors.iter().filter(|it| it.1.is_some()).map(|it| (it.0, it.1)).dedup().count();
    let merit = |kinds: Vec<Kind>, by_degree| {
        let (count, favour) = if by_degree { (1, FAVOUR) } else { (kinds.len(), 0.0) };
        let merit = sample.expect(&kinds, &mut Vec::new()) + favour - (count * (cells + 1)) as f64;
        (merit, Prior { kinds, by_degree })
    };
    let effects = || {
        let suit = sample.counts.len() >= EFFECTS.0 && (2..=EFFECTS.1).contains(&states);
        suit.then(|| merit(effects::kinds(&sample, &pooled, &scaled_pays(rewards)), true))
    };
    // A mixture needs several times as many observations as it has parameters.
    let observations: usize = sample.counts.iter().map(|arm| 2 * arm.len()).sum();
    let trials = TRIALS.par_iter().with_max_len(1).enumerate().filter(|(_, kinds)| {
        4 * *kinds * cells <= observations && 4 * *kinds <= sample.counts.len()
    });
    let mixtures =
        trials.map(|(seed, &kinds)| merit(mixture(&sample, &pooled, kinds, seed as u64), false));
    let (effects, mixtures) = rayon::join(effects, || Vec::from_par_iter(mixtures));
    let all = effects.into_iter().chain(mixtures);
    all.fold(merit(vec![pooled], false), |best, it| if it.0 > best.0 { it } else { best }).1
}

/// By expectation-maximisation. Each kind starts as the estimate of a random arm.
fn mixture(sample: &Sample, pooled: &Kind, count: usize, seed: u64) -> Vec<Kind> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let loose = Kind { strengths: vec![4.0; pooled.strengths.len()], ..pooled.clone() };
    let loose = Posterior::new(&Prior { kinds: vec![loose], by_degree: false });
    let start = |_| {
        let mut means = vec![0.0; pooled.means.len()];
        let arm = sample.counts[rng.random_range(0..sample.counts.len())];
        loose.mean(arm, &[1.0], &mut Vec::new(), &mut means);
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
