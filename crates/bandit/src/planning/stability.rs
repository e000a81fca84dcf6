//! How much of a plan would stand if the arms were as a draw from the posterior has them.

use super::{Pick, Ranker};
use crate::{Error, fit::Estimator};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

/// The draws that fit in a few seconds of one core. They follow from the size alone, so that the
/// result does not depend on the machine.
pub(super) fn usual_draws(arms: usize, states: usize) -> usize {
    let nanoseconds = 1500 + 25 * states.pow(2) + states.pow(3) / 4;
    Some(5_000_000_000 / (arms.max(1) * nanoseconds))
        .filter(|&it| it >= 20)
        .map_or(0, |it| it.min(100))
}

impl Ranker<'_> {
    /// Gives each of the `picks` its stability and its range. `estimates` has every arm's index,
    /// and `places` says which arms were picked.
    pub(super) fn test(
        &self,
        estimator: &Estimator,
        (draws, seed, price): (usize, u64, f64),
        (estimates, places): (&[f64], &[usize]),
        picks: &mut [Pick],
    ) -> Result<(), Error> {
        let mut seeds = Xoshiro256PlusPlus::seed_from_u64(seed);
        let seeds: Vec<_> = (0..draws).map(|_| seeds.next_u64()).collect();
        let draw = |own_seed: u64| {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(own_seed);
            let (world, mut indices) =
                (estimator.in_another_world(&mut rng), vec![f64::NAN; estimates.len()]);
            self.fill(&world, Some(price), Some(rng.next_u64()), &mut indices)?;
            let failed = indices.iter_mut().zip(estimates).filter(|(index, _)| index.is_nan());
            failed.for_each(|(index, estimate)| *index = *estimate);
            let mut is_chosen = vec![false; indices.len()];
            self.choose(&indices, seed).0.into_iter().for_each(|(at, _)| is_chosen[at] = true);
            Ok(places.iter().map(|&at| (indices[at], is_chosen[at])).collect())
        };
        let worlds: Vec<Vec<_>> = seeds.into_par_iter().map(draw).collect::<Result<_, Error>>()?;
        for (at, pick) in picks.iter_mut().enumerate().filter(|_| draws > 0) {
            let mut indices: Vec<_> = worlds.iter().map(|world| world[at].0).collect();
            indices.sort_by(f64::total_cmp);
            let chosen = worlds.iter().filter(|world| world[at].1).count();
            pick.stability = Some(chosen as f64 / draws as f64);
            pick.index_low = Some(indices[draws / 20]);
            pick.index_high = Some(indices[draws - 1 - draws / 20]);
        }
        Ok(())
    }
}
