//! Solves today's arms on all cores, without keeping any of them.

use super::Roster;
use super::rules::{Budget, Reason, Shortfall, Standing};
use crate::error::{Error, in_order};
use crate::fit::Estimator;
use crate::whittle::{Solver, priority};
use crate::{Arm, Fit};
use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

/// Finds the indices of a roster's arms, and chooses among them.
pub(super) struct Ranker<'a> {
    pub fit: &'a Fit,
    pub roster: &'a Roster,
    pub budget: Budget,
    pub standings: Vec<Standing>,
}

impl Ranker<'_> {
    /// Finds each index that is still NaN. That of an arm which has none stays so, unless there is
    /// a `price`. With a `seed`, the arms are draws from the posterior.
    pub fn fill(
        &self,
        estimator: &Estimator,
        price: Option<f64>,
        seed: Option<u64>,
        indices: &mut [f64],
    ) -> Result<(), Error> {
        let (states, share) = (self.fit.states(), Solver::share(self.fit.states()).max(16));
        let parts = indices.par_chunks_mut(share).zip(self.roster.entries.par_chunks(share));
        let outcomes = parts.enumerate().map(|(part, (indices, entries))| {
            let mixed = |seed| Xoshiro256PlusPlus::seed_from_u64(seed).next_u64() ^ part as u64;
            let mut rng = seed.map(mixed).map(Xoshiro256PlusPlus::seed_from_u64);
            let (mut estimator, mut solver, mut all) =
                (estimator.clone(), Solver::new(states), vec![0.0; states]);
            for (index, entry) in indices.iter_mut().zip(entries).filter(|(it, _)| it.is_nan()) {
                let (arm, state) =
                    (estimator.arm(entry.arm, rng.as_mut()), usize::from(entry.state));
                let found =
                    solver.solve(arm, &mut all).and_then(|relapse| match (relapse, price) {
                        (None, _) => Ok(all[state]),
                        (Some(_), None) => Ok(f64::NAN),
                        (Some(_), Some(price)) => {
                            Ok(priority::stand_in(&Arm::of_checked(arm), price)?[state])
                        }
                    });
                *index = match found {
                    // Chances that were drawn may be so small that the arm splits.
                    Err(_) if seed.is_some() => f64::NAN,
                    found => {
                        found.map_err(|it| it.of_arm(self.roster.name(self.fit, entry.arm)))?
                    }
                };
            }
            Ok(())
        });
        in_order(outcomes).map(drop)
    }

    /// The price of the Lagrangian fall-back.
    pub fn price(&self, estimator: &Estimator, select: usize) -> Result<f64, Error> {
        let (entries, states, mut estimator) =
            (&self.roster.entries, self.fit.states(), estimator.clone());
        let sample = priority::sample(entries.len(), states).map(|at| entries[at]).collect_vec();
        let arms =
            sample.iter().map(|it| Arm::of_checked(estimator.arm(it.arm, None))).collect_vec();
        let start =
            |state: u16| (0..states).map(|at| f64::from(at == usize::from(state))).collect();
        let census = arms.iter().zip(&sample).map(|(arm, it)| (arm, start(it.state))).collect_vec();
        priority::price(&census, select as f64 / entries.len() as f64)
    }

    pub fn choose(&self, indices: &[f64], seed: u64) -> (Vec<(usize, Reason)>, Shortfall) {
        self.budget.choose(indices, &self.standings, &mut Xoshiro256PlusPlus::seed_from_u64(!seed))
    }
}
