//! The paper's classifier: an extreme learning machine whose hidden layer whales search.

use super::{Named, Search, Tuned, first_largest};
use crate::classifier::Family;
use crate::whales::{Pod, anywhere};
use crate::{Training, Trial};
use rayon::prelude::*;

pub const MODEL: Named = Named { name: "woa-elm", most_rows: None, tune: Some(tune) };

/// The penalties tried, for each row of training data.
const RIDGES: [f64; 4] = [3e-3, 3e-4, 3e-5, 3e-2];

fn tune(trial: &Trial, search: Search) -> Tuned {
    with_pod(trial, search, |candidates| {
        let sizes = (1..=candidates.isqrt()).filter(|&whales| candidates.is_multiple_of(whales));
        let whales = sizes.max().unwrap_or(1);
        Pod { whales, rounds: candidates / whales - 1 }
    })
}

/// Spends four candidates on the penalty, and the rest on a pod that scores that many.
pub(super) fn with_pod(trial: &Trial, search: Search, pod: fn(usize) -> Pod) -> Tuned {
    let (mut rng, hidden) = (search.rng(), Training::default().hidden);
    let family = Family::new(trial, hidden, &mut rng);
    let ridges = RIDGES.map(|ridge| ridge * trial.all.labels().len() as f64);
    let any = anywhere(family.dimensions(), Family::BOUND, &mut rng);
    let scores: Vec<f64> = ridges.par_iter().map(|&ridge| family.fitness(&any, ridge)).collect();
    let ridge = ridges[usize::from(first_largest(scores))];

    let (pod, fitness) = (pod(search.budget - RIDGES.len()), |x: &[f32]| family.fitness(x, ridge));
    let best = pod.maximise(family.dimensions(), Family::BOUND, &mut rng, fitness);
    Tuned::new(family.member(&best, ridge), format!("{hidden} units, ridge {ridge:.1e}"))
}
