//! All that a learner may know of an arm.

use crate::{Action, Arm, Scenario};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The random events that are still to come.
#[derive(Clone)]
pub(crate) struct Luck(Xoshiro256PlusPlus);

/// An arm that can only be sampled. Its chain and rewards are private to this module, and a
/// learner is handed nothing else, so no recipe can read them.
pub(crate) struct Environment<'a> {
    scenario: &'a Scenario,
    arm: &'a Arm,
    features: Vec<Vec<f64>>,
    state: usize,
    steps: u64,
    clicks: bool,
    /// A learner that keeps this and puts it back meets the same random events again.
    pub luck: Luck,
}

impl<'a> Environment<'a> {
    /// `arm` is that class of the scenario's problem.
    pub fn new(scenario: &'a Scenario, class: usize, arm: &'a Arm, seed: u64) -> Self {
        let luck = Luck(Xoshiro256PlusPlus::seed_from_u64(seed));
        let (features, clicks) = (scenario.state_features(class), scenario.clicks());
        Self { scenario, arm, features, state: 0, steps: 0, clicks, luck }
    }

    /// The name of the problem.
    pub fn name(&self) -> &'static str {
        self.scenario.name()
    }

    pub fn discount(&self) -> f64 {
        self.arm.discount()
    }

    /// Whether rewards are drawn as 0 or 1.
    pub fn clicks(&self) -> bool {
        self.clicks
    }

    /// The steps in a training episode.
    pub fn episode_steps(&self) -> usize {
        self.scenario.training_steps()
    }

    /// The features of each state.
    pub fn features(&self) -> &[Vec<f64>] {
        &self.features
    }

    /// Whether an arm in this state has left the problem for good.
    pub fn has_left(&self, state: usize) -> bool {
        self.scenario.has_left(state)
    }

    pub fn can_leave(&self) -> bool {
        (0..self.features.len()).any(|state| self.has_left(state))
    }

    /// A state drawn evenly from those in which the arm has not left.
    pub fn any_state(&self, rng: &mut impl Rng) -> usize {
        let mut draws = std::iter::repeat_with(|| rng.random_range(0..self.features.len()));
        draws.find(|&state| !self.has_left(state)).expect("the draws never end")
    }

    pub fn state(&self) -> usize {
        self.state
    }

    /// The steps taken in all episodes.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn begin(&mut self, state: usize) {
        self.state = state;
    }

    /// Takes one step and returns its reward. Every step uses up the same amount of luck.
    pub fn step(&mut self, action: Action) -> f64 {
        let reward = self.arm.reward(self.state, action);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.luck.0.random());
        self.state = self.arm.sample(self.state, action, &mut rng);
        self.steps += 1;
        if self.clicks() { f64::from(self.luck.0.random::<f64>() < reward) } else { reward }
    }
}
