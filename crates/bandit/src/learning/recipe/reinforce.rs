//! The policy gradient of NeurWIN (Nakhleh and others, 2021), which `paper` and `backprop` share.
//!
//! A batch charges one price for every play, namely the network's own index of a random state.
//! Its episodes share their first state and their random events, and those that earn more than the
//! batch's mean are made more likely.

use super::Diverged;
use crate::Action;
use crate::learning::environment::Environment;
use crate::scenario::recovering::WAITS;
use rand::{Rng, RngExt};

pub(super) const EPISODES: usize = 250;
pub(super) const BATCH: usize = 5;
pub(super) const LEARNING_RATE: f32 = 0.002;
/// The slope of the logistic function that turns an index into a chance of play.
pub(super) const SENSITIVITY: f32 = 5.0;

pub(super) trait Actor {
    fn parameters(&self) -> usize;

    fn index(&mut self, state: usize) -> f32;

    /// Acts on the index just read, and adds to `eligibility` the change of parameters that would
    /// make that action more likely.
    fn act(&mut self, index: f32, price: f32, eligibility: &mut [f32]) -> Action;
}

pub(super) fn chance_of_play(sensitivity: f32, index: f32, price: f32) -> f32 {
    1.0 / (1.0 + (-sensitivity * (index - price)).exp())
}

/// Plays a batch, and returns Σ (return − mean return)·eligibility over its episodes.
pub(super) fn gradient(
    actor: &mut impl Actor,
    environment: &mut Environment,
    episodes: usize,
    rng: &mut impl Rng,
) -> Result<Vec<f32>, Diverged> {
    let price = actor.index(environment.any_state(rng));
    let start = match environment.name() {
        // Each wait is twice as likely to be the start as the one before it.
        "recovering" => rng.random_range(1..1u32 << WAITS).ilog2() as usize,
        _ => environment.any_state(rng),
    };
    let luck = environment.luck.clone();
    let mut played = vec![(0.0, vec![0.0; actor.parameters()]); episodes];
    for (earned, eligibility) in &mut played {
        environment.begin(start);
        environment.luck = luck.clone();
        let mut weight = 1.0;
        for _ in 0..environment.episode_steps() {
            let index = actor.index(environment.state());
            let action = actor.act(index, price, eligibility);
            let charge = if action == Action::Play { f64::from(price) } else { 0.0 };
            *earned += weight * (environment.step(action) - charge);
            weight *= environment.discount();
            if environment.has_left(environment.state()) {
                break;
            }
        }
    }
    let mean = played.iter().map(|(earned, _)| earned).sum::<f64>() / episodes as f64;
    let mut gradient = vec![0.0; actor.parameters()];
    for (earned, eligibility) in played {
        let advantage = (earned - mean) as f32;
        gradient.iter_mut().zip(eligibility).for_each(|(sum, part)| *sum += advantage * part);
    }
    // Adam squares the gradient, so the square must be finite too.
    if gradient.iter().all(|slope| slope.abs() < 1e18) {
        Ok(gradient)
    } else {
        Err(Diverged::OVERFLOW)
    }
}
