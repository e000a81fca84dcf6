//! The crossbar recommender paper's method: NeurWIN with activity differences for its gradient,
//! and with device noise as its only way to explore.
//!
//! Taken at its word the text does not learn. [`NEAREST`] departs from it only as far as learning
//! needs, and [`LITERAL`] is kept to show that the departures matter.

use super::reinforce::{self, Actor, LEARNING_RATE, SENSITIVITY, chance_of_play};
use super::{Diverged, Learner, Recipe, Setup, Started, needs_exact_waits};
use crate::learning::environment::Environment;
use crate::network::{activity_difference::ActivityDifference, chip::FULL_SCALE, cost::Work};
use crate::network::{
    feedback::{Circuit, Synapse},
    reader::Learned,
    readout::Readout,
};
use crate::scenario::recovering::WAITS;
use crate::{Action, Error};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

pub(super) const RECIPE: Recipe = Recipe {
    analog: true,
    episodes: |_| reinforce::EPISODES,
    batch: reinforce::BATCH,
    needs: needs_exact_waits,
    start: |setup, _| start(setup, &NEAREST),
};
pub(super) const LITERAL_RECIPE: Recipe =
    Recipe { start: |setup, _| start(setup, &LITERAL), ..RECIPE };

/// The cycles in each phase.
const CYCLES: usize = 10;
const WEIGHT_LIMIT: f32 = 0.2;

/// The choices on which readings of the paper differ.
struct Reading {
    /// The nudge for an index, the chance of play that it gives, and whether the arm was played.
    nudge: fn(f32, f32, bool) -> f32,
    /// 1 to learn from the nudged activity less the free, and −1 for the reverse.
    sign: f32,
    /// The size of the feedback weights and their steps, against the forward ones.
    feedback: f32,
    gains: [f32; 3],
    bias: f32,
    /// Whether steps too small for a cell are kept for later.
    accumulates: bool,
}

const NEAREST: Reading = Reading {
    nudge: |_, chance, plays| 700.0 * (f32::from(plays) - chance),
    sign: 1.0,
    feedback: 0.04,
    gains: [48.0, 0.45, 1.8],
    bias: 1.0,
    accumulates: true,
};

const LITERAL: Reading = Reading {
    nudge: |index, chance, plays| 0.01 * (index - if plays { chance } else { 1.0 - chance }.ln()),
    sign: -1.0,
    feedback: 1.0,
    gains: [1.0; 3],
    bias: FULL_SCALE,
    accumulates: false,
};

struct Paper {
    array: ActivityDifference,
    reading: &'static Reading,
    rng: Xoshiro256PlusPlus,
}

fn start(setup: &Setup, reading: &'static Reading) -> Started {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(setup.learner_seed);
    let circuit = Circuit {
        inputs: std::array::from_fn(|state| FULL_SCALE * (state + 1) as f32 / WAITS as f32),
        gains: reading.gains,
        weight_limit: WEIGHT_LIMIT,
        bias: reading.bias,
        free_cycles: CYCLES,
    };
    let size = |synapse| match synapse {
        Synapse::W2Back | Synapse::W3Back => reading.feedback,
        _ => 1.0,
    };
    let weights = Synapse::each(|s| size(s) * 0.1 * rng.sample::<f32, _>(StandardNormal));
    let rates = Synapse::each(|s| size(s) * LEARNING_RATE);
    let array = ActivityDifference::new(setup, circuit, weights, rates)?;
    Ok(Box::new(Paper { array, reading, rng }))
}

impl Actor for Paper {
    fn parameters(&self) -> usize {
        self.array.accumulators.weights.len()
    }

    fn index(&mut self, state: usize) -> f32 {
        self.array.network.read(state)
    }

    fn act(&mut self, index: f32, price: f32, eligibility: &mut [f32]) -> Action {
        let plays = index > price;
        let nudge = (self.reading.nudge)(index, chance_of_play(SENSITIVITY, index, price), plays);
        self.array.nudge(nudge, CYCLES, eligibility);
        Action::play_if(plays)
    }
}

impl Learner for Paper {
    fn learn(&mut self, environment: &mut Environment, episodes: usize) -> Result<(), Diverged> {
        let mut rng = self.rng.fork();
        let gradient = reinforce::gradient(self, environment, episodes, &mut rng)?;
        let array = &mut self.array;
        // Each episode's eligibility was weighed by its return.
        array.accumulators.macs += (episodes * gradient.len()) as u64;
        array.step(self.reading.sign, &gradient)?;
        // The step grows with the rewards and the noise, and one this long erases all that was learned.
        let thrown = gradient.iter().filter(|g| g.abs() * LEARNING_RATE > 2.0 * WEIGHT_LIMIT);
        if 4 * thrown.count() > gradient.len() {
            return Err(Diverged(
                "one update threw a quarter of the weights across their whole range; \
                 try smaller rewards, less noise or `tuned`",
            ));
        }
        if !self.reading.accumulates {
            array.accumulators.weights.copy_from_slice(array.network.crossbar.weights());
        }
        Ok(())
    }

    fn deploy(&self) -> Result<(Learned, Work), Error> {
        self.array.deploy(Readout::IDENTITY)
    }
}
