//! NeurWIN, the digital baseline: exact gradients, sampled actions and Adam.

use super::reinforce::{self, Actor, LEARNING_RATE, SENSITIVITY, chance_of_play};
use super::{Diverged, Learner, Recipe, Setup, Started, general, needs_exact_waits};
use crate::learning::environment::Environment;
use crate::network::{cost::Work, perceptron::Perceptron, reader::Learned};
use crate::{Action, Error, Scenario};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub(super) const RECIPE: Recipe =
    Recipe { analog: false, episodes, batch: reinforce::BATCH, needs: |_| None, start };

/// How slowly Adam forgets the gradient and its square (Kingma and Ba, 2015).
const DECAYS: [f32; 2] = [0.9, 0.999];

struct Backprop {
    network: Perceptron,
    moments: Vec<[f32; 2]>,
    updates: i32,
    sensitivity: f32,
    learning_rate: f32,
    features: Vec<Vec<f64>>,
    /// The steps that the episodes so far were allowed.
    budget: u64,
    rng: Xoshiro256PlusPlus,
    work: Work,
}

/// As many as the recipe that it is the baseline for.
fn episodes(scenario: &Scenario) -> usize {
    needs_exact_waits(scenario).map_or(reinforce::EPISODES, |_| general::episodes(scenario))
}

fn start(setup: &Setup, environment: &Environment) -> Started {
    // The first three follow NeurWIN. The others did best in trials of several.
    let (sensitivity, learning_rate) = match environment.name() {
        "deadline" => (1.0, 0.001),
        "wireless" => (0.75, 0.001),
        "recovering" if !environment.clicks() => (SENSITIVITY, LEARNING_RATE),
        "recovering" => (25.0, 0.001),
        _ => (5.0, 0.01),
    };
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(setup.learner_seed);
    let network = Perceptron::random(environment.features(), &mut rng);
    Ok(Box::new(Backprop {
        moments: vec![[0.0; 2]; network.parameters.len()],
        network,
        updates: 0,
        sensitivity,
        learning_rate,
        features: environment.features().into(),
        budget: 0,
        rng,
        work: Work::default(),
    }))
}

impl Backprop {
    fn charge(&mut self, macs_per_parameter: usize) {
        self.work.digital_macs += (macs_per_parameter * self.parameters()) as u64;
        self.work.digital_passes += 1;
    }

    fn climb(&mut self, gradient: Vec<f32>) {
        self.updates += 1;
        let seen = DECAYS.map(|decay| 1.0 - decay.powi(self.updates));
        let parameters = self.network.parameters.iter_mut().zip(&mut self.moments);
        for ((parameter, [mean, square]), slope) in parameters.zip(gradient) {
            *mean += (1.0 - DECAYS[0]) * (slope - *mean);
            *square += (1.0 - DECAYS[1]) * (slope * slope - *square);
            *parameter +=
                self.learning_rate * *mean / seen[0] / ((*square / seen[1]).sqrt() + 1e-8);
        }
    }
}

impl Actor for Backprop {
    fn parameters(&self) -> usize {
        self.network.parameters.len()
    }

    fn index(&mut self, state: usize) -> f32 {
        self.charge(1);
        self.network.read(&self.features[state])
    }

    fn act(&mut self, index: f32, price: f32, eligibility: &mut [f32]) -> Action {
        let chance = chance_of_play(self.sensitivity, index, price);
        let plays = self.rng.random::<f32>() < chance;
        self.network.backpropagate(self.sensitivity * (f32::from(plays) - chance), eligibility);
        self.charge(2);
        Action::play_if(plays)
    }
}

impl Learner for Backprop {
    fn learn(&mut self, environment: &mut Environment, episodes: usize) -> Result<(), Diverged> {
        // Episodes that end early leave steps over, which go to further batches.
        self.budget += (episodes * environment.episode_steps()) as u64;
        while environment.steps() < self.budget {
            let mut rng = self.rng.fork();
            let gradient = reinforce::gradient(self, environment, episodes, &mut rng)?;
            self.climb(gradient);
            self.charge(episodes + 3);
        }
        Ok(())
    }

    fn deploy(&self) -> Result<(Learned, Work), Error> {
        let (parameters, scales) = (self.network.parameters.clone(), self.network.scales.clone());
        Ok((Learned::Digital { parameters, scales }, self.work))
    }
}
