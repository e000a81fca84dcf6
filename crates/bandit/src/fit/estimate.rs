//! Makes one arm after another from a fit.

use super::{Fit, Shape, posterior::Posterior, prior::Prior};
use crate::Matrices;
use rand_xoshiro::Xoshiro256PlusPlus;
use std::sync::Arc;

/// Room for one arm. An arm past the fit's last is new, and has the prior alone.
#[derive(Clone)]
pub(crate) struct Estimator<'a> {
    fit: &'a Fit,
    posterior: Arc<Posterior>,
    /// The prior of draws, if it is not the fit's.
    redrawn: Option<Arc<Prior>>,
    weights: Vec<f64>,
    units: Vec<f64>,
    chances: Vec<f64>,
    arm: Matrices,
}

impl<'a> Estimator<'a> {
    pub fn new(fit: &'a Fit, discount: f64) -> Self {
        let chances = vec![0.0; fit.shape.situations() * fit.shape.outcomes()];
        let arm = Matrices::zeros(discount, fit.states());
        let (posterior, (weights, units)) = (Posterior::new(&fit.prior).into(), Default::default());
        Self { fit, posterior, redrawn: None, weights, units, chances, arm }
    }

    /// The same, for one draw of all arms. They share a draw of the prior.
    pub fn in_another_world(&self, rng: &mut Xoshiro256PlusPlus) -> Self {
        Self { redrawn: Some(self.fit.prior.redrawn(rng).into()), ..self.clone() }
    }

    /// An arm's posterior mean, or with `rng` a draw from its posterior.
    pub fn arm(
        &mut self,
        arm: usize,
        mut rng: Option<&mut Xoshiro256PlusPlus>,
    ) -> Matrices<&[f64]> {
        let Fit { shape, prior, tally, .. } = self.fit;
        let counts = tally.counts.get(arm);
        self.posterior.weigh(counts, &mut self.weights);
        let prior = self.redrawn.as_deref().unwrap_or(prior);
        match &mut rng {
            Some(rng) => prior.draw(counts, &self.weights, rng, &mut self.chances),
            None => self.posterior.mean(counts, &self.weights, &mut self.units, &mut self.chances),
        }
        match shape {
            Shape::States { rewards, .. } => {
                let halves = self.chances.chunks(self.chances.len() / 2);
                self.arm
                    .moves
                    .iter_mut()
                    .zip(halves)
                    .for_each(|(all, half)| all.copy_from_slice(half));
                rewards.fill(tally.payments.get(arm), rng, &mut self.arm);
            }
            Shape::Events(waiting) => waiting.fill(&self.chances, &mut self.arm),
        }
        self.arm.view()
    }

    /// The latest arm's chance of each outcome in a situation, and its reward there.
    pub(super) fn in_situation(&self, situation: usize) -> (&[f64], f64) {
        let outcomes = self.fit.shape.outcomes();
        let chances = &self.chances[situation * outcomes..][..outcomes];
        match &self.fit.shape {
            Shape::States { .. } => {
                (chances, self.arm.rewards[situation / outcomes][situation % outcomes])
            }
            Shape::Events(waiting) => (chances, waiting.reward(chances.iter().copied())),
        }
    }
}
