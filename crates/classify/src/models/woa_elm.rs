//! The paper's classifier: an extreme learning machine whose hidden layer whales search.

use super::{Named, Search, Tuned, first_largest};
use crate::classifier::{CAUTIOUS_RIDGE, Family};
use crate::whales::{Pod, anywhere};
use crate::{Training, Trial, layout::Layout};
use rayon::prelude::*;

pub const MODEL: Named = Named { name: "woa-elm", most_rows: None, tune: Some(tune) };

/// The penalties tried for programs that training has seen, for each of its rows.
const RIDGES: [f64; 4] = [3e-3, 3e-4, 3e-5, 3e-2];

fn tune(trial: &Trial, search: Search) -> Tuned {
    with_pod(trial, search, |candidates| {
        let sizes = (1..=candidates.isqrt()).filter(|&whales| candidates.is_multiple_of(whales));
        let whales = sizes.max().unwrap_or(1);
        Pod { whales, rounds: candidates / whales - 1 }
    })
}

/// Spends four candidates on the penalty if they can tell, and the rest on a pod that scores that many.
pub(super) fn with_pod(trial: &Trial, search: Search, pod: fn(usize) -> Pod) -> Tuned {
    let (mut rng, hidden) = (search.rng(), Training::default().hidden);
    let family = Family::new(trial, hidden, &mut rng);
    let rows = trial.all.labels().len() as f64;
    let (ridge, left) = if trial.for_other_programs {
        (CAUTIOUS_RIDGE * rows, search.budget)
    } else {
        let any = anywhere(family.dimensions(), Layout::BOUND, &mut rng);
        let scores: Vec<f64> =
            RIDGES.par_iter().map(|ridge| family.fitness(&any, ridge * rows)).collect();
        (RIDGES[usize::from(first_largest(scores))] * rows, search.budget - RIDGES.len())
    };

    let (pod, fitness) = (pod(left), |x: &[f32]| family.fitness(x, ridge));
    let best = pod.maximise(family.dimensions(), Layout::BOUND, &mut rng, fitness);
    Tuned::new(family.member(&best, ridge), format!("{hidden} units, ridge {ridge:.1e}"))
}
