//! A recipe for any arm: temporal differences at sixteen prices at once.
//!
//! One product gives a state's index and its value at each rung of a ladder of prices. At a rung,
//! the arm is played where its index is above that price. From each state the learner samples one
//! rest and one play, which gives at every rung
//!
//! ```text
//! Q(rest) = r₀ + β·V(s₀)        Q(play) = r₁ − λ + β·V(s₁)
//! ```
//!
//! Each value moves towards the Q of the action that its rung takes. The index moves, more slowly,
//! by Q(play) − Q(rest) at its own price, and so comes to rest where both are worth the same, which
//! is Whittle's definition.

use super::survey::{Standard, Survey};
use super::{Diverged, Learner, Recipe, Setup, Started, falling};
use crate::learning::environment::Environment;
use crate::network::population::{Code, DeltaRule, Extent, INDEX, Ladder, Reading, TOP};
use crate::network::reader::Learned;
use crate::network::{chip::FULL_SCALE, cost::Work};
use crate::{Action, Error, Scenario};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub(super) const RECIPE: Recipe =
    Recipe { analog: true, episodes, batch: 1, needs: |_| None, start };

const RUNGS: usize = 16;
/// The outputs between one rung and the next.
const SPACING: f32 = 2.0 * TOP / (RUNGS - 1) as f32;
/// The usual length of a training, within bounds.
const STEPS_A_STATE: usize = 2500;
/// The points in each grid of the code.
const GRIDS: [usize; 5] = [6, 12, 20, 32, 58];
/// The points in a grid over one feature, for states with too many features for the others.
const SIDE_GRID: usize = 12;
/// The states in a walk. The cells are written after each, and much longer ones would overshoot,
/// since a state that recurs is corrected again before its first correction can be read.
const WALK: usize = 4;
/// The step sizes of the values and of the index, at the start and at the end.
const VALUE_RATES: [f32; 2] = [0.3, 0.06];
const INDEX_RATES: [f32; 2] = [1.0, 0.04];
/// The step size of the gains against that of the values.
const GAIN_RATE: f32 = 0.02;
/// How hard the mean value is drawn to zero, where it leaves the cells their range.
const CENTRING: f32 = 0.02;
/// The samples over which the usual size of an advantage is judged.
const MEMORY: f32 = 2000.0;
/// The most that one sample counts for, in usual advantages.
const OUTLIER: f32 = 40.0;
/// How often in a training the ladder and the unit of the values are fitted anew.
const REVIEWS: usize = 40;
/// The shares of a training after which the ladder stays put, and the weights are averaged.
const LADDER_SETTLED: f32 = 0.5;
const AVERAGED_FROM: f32 = 0.7;

/// Clicks take eight times as long as exact rewards, and longer the rarer they are.
pub(super) fn episodes(scenario: &Scenario) -> usize {
    let exact = (STEPS_A_STATE * scenario.most_states()).clamp(50_000, 120_000);
    let noisy = |chance: f64| (8.0 * exact as f64 / chance).min(4e6) as usize;
    scenario.best_click_chance().map_or(exact, noisy) / scenario.training_steps()
}

/// Rewards, prices and values are counted in knees of the ladder, which is the spread of the
/// rewards, so nothing depends on their unit.
struct General {
    array: DeltaRule,
    ladder: Ladder,
    prices: [f32; RUNGS],
    /// The reward per step at each rung. Values leave it out, so they are finite at any discount.
    gains: [f32; RUNGS],
    /// Zero for an arm that can leave, whose values are anchored by what it earns then.
    gain_rate: f32,
    value_rates: [f32; 2],
    index_rates: [f32; 2],
    /// The value that an output of 1 stands for.
    unit: f32,
    /// The running mean square of the advantage of a play.
    squared_advantage: f32,
    /// The least and the greatest output of the index since the last review.
    seen: [f32; 2],
    survey: Survey,
    standard: Option<Standard>,
    /// The present state and its reading, and room for those after a rest and a play.
    state: usize,
    readings: [Reading; 3],
    /// The rung whose policy this walk follows.
    followed: f32,
    /// The states visited, and how many there will be.
    visits: usize,
    planned: usize,
    rng: Xoshiro256PlusPlus,
}

fn code(features: &[Vec<f64>]) -> Code {
    let (extents, mut code) = (Extent::of(features), Code::default());
    let count = extents.len();
    // A lone feature may be only the state's number, and then neighbours have nothing in common.
    let stretch = if count == 1 { (features.len() / 30).clamp(1, 8) } else { 1 };
    // A handful of states gain nothing from coarse grids, which only take range from the fine ones.
    let fewest = if features.len() <= 8 { features.len() } else { 2 };
    for (grid, points) in GRIDS.into_iter().enumerate() {
        // With few states the grids shrink, so that the coarse ones still join neighbours.
        let points =
            (stretch * points).min((2 * features.len() * points).div_ceil(GRIDS[4])).max(fewest);
        code.add_grid(&extents, (0..count).map(|feature| (feature + grid) % count), points);
    }
    (0..count).filter(|_| count > 2).for_each(|it| code.add_grid(&extents, [it], SIDE_GRID));
    code
}

fn start(setup: &Setup, environment: &Environment) -> Started {
    let array = DeltaRule::new(setup, code(environment.features()), 1 + RUNGS)?;
    let (steps, states) =
        (setup.episodes * environment.episode_steps(), environment.features().len());
    // With steps to spare the rates can end lower, which leaves less noise and saves writes.
    let leisure = steps as f32 / (STEPS_A_STATE * states) as f32;
    let slowed = |[first, last]: [f32; 2]| [first, last / leisure.max(1.0).sqrt()];
    let ladder = Ladder { knee: 0.0, ends: [-1.0, 2.0] };
    Ok(Box::new(General {
        readings: [(); 3].map(|()| array.network.reading()),
        array,
        ladder,
        prices: prices(ladder),
        gains: [0.0; RUNGS],
        gain_rate: if environment.can_leave() { 0.0 } else { GAIN_RATE },
        value_rates: slowed(VALUE_RATES),
        index_rates: slowed(INDEX_RATES),
        unit: 4.0 / FULL_SCALE,
        squared_advantage: 1.0,
        seen: [TOP, -TOP],
        survey: Survey::default(),
        standard: None,
        state: 0,
        followed: 0.0,
        visits: 0,
        planned: steps / 2,
        rng: Xoshiro256PlusPlus::seed_from_u64(setup.learner_seed),
    }))
}

fn prices(ladder: Ladder) -> [f32; RUNGS] {
    std::array::from_fn(|rung| ladder.knees(rung as f32 * SPACING - TOP))
}

/// The reward and the next state of a rest, and of a play.
fn sample(environment: &mut Environment, state: usize) -> [(f64, usize); 2] {
    Action::BOTH.map(|action| {
        environment.begin(state);
        (environment.step(action), environment.state())
    })
}

impl General {
    fn progress(&self) -> f32 {
        self.visits as f32 / self.planned as f32
    }

    fn survey(&mut self, environment: &mut Environment) {
        let state = environment.any_state(&mut self.rng);
        sample(environment, state).into_iter().for_each(|(reward, _)| self.survey.add(reward));
    }

    /// Learns from one rest and one play in the present state, and goes on from one of them.
    fn visit(&mut self, environment: &mut Environment, standard: Standard) {
        let progress = self.progress();
        let [here, after @ ..] = &mut self.readings;
        if self.visits.is_multiple_of(WALK) || environment.has_left(self.state) {
            self.state = environment.any_state(&mut self.rng);
            self.followed = self.rng.random_range(0.0..(RUNGS - 1) as f32);
            self.array.network.read(&environment.features()[self.state], here);
        }
        let samples = sample(environment, self.state);
        for (&(_, next), reading) in samples.iter().zip(after.iter_mut()) {
            if environment.has_left(next) {
                reading.outputs.fill(0.0);
            } else {
                self.array.network.read(&environment.features()[next], reading);
            }
        }
        let [rested, played] =
            samples.map(|(reward, next)| standard.of(reward, environment.has_left(next)));
        let later = environment.discount() as f32 * self.unit;
        let (index, rate) = (here.outputs[INDEX], falling(self.value_rates, progress));
        let place = (index + TOP) / SPACING;

        let (mut changes, mut advantages) = ([0.0; 1 + RUNGS], [0.0; RUNGS]);
        for (rung, advantage) in advantages.iter_mut().enumerate() {
            let rest = rested + later * after[0].outputs[1 + rung];
            let play = played - self.prices[rung] + later * after[1].outputs[1 + rung];
            let value = self.unit * here.outputs[1 + rung];
            let error = if place > rung as f32 { play } else { rest } - self.gains[rung] - value;
            self.gains[rung] += self.gain_rate * rate * (error + CENTRING * value);
            (changes[1 + rung], *advantage) = (rate * error / self.unit, play - rest);
        }
        let below = (place as usize).min(RUNGS - 2);
        let above = (place - below as f32).clamp(0.0, 1.0);
        let advantage = (1.0 - above) * advantages[below] + above * advantages[below + 1];
        // Rare clicks are large advantages, and the index would be too low if they were cut short.
        let push = (advantage / self.squared_advantage.sqrt().max(1e-12)).clamp(-OUTLIER, OUTLIER);
        self.squared_advantage += (advantage * advantage - self.squared_advantage) / MEMORY;
        // Past an end of the ladder there are no values to judge by.
        if index.abs() <= TOP || push * index < 0.0 {
            changes[INDEX] = falling(self.index_rates, progress) * push;
        }
        self.array.nudge(here, changes);
        self.array.accumulators.macs += 6 * RUNGS as u64;
        self.seen = [self.seen[0].min(index), self.seen[1].max(index)];

        let taken = usize::from(place > self.followed);
        self.state = samples[taken].1;
        std::mem::swap(here, &mut after[taken]);
    }

    /// Moves the ladder's ends halfway to just outside the indices seen since the last time.
    fn fit_ladder(&mut self) {
        let [least, greatest] = std::mem::replace(&mut self.seen, [TOP, -TOP]);
        let [least, greatest] = [least, greatest].map(|it| it.clamp(-1.2 * TOP, 1.2 * TOP));
        let ends = [(-TOP).midpoint(least - 0.2 * TOP), TOP.midpoint(greatest + 0.2 * TOP)];
        self.ladder = self.ladder.moved_to(ends);
        self.prices = prices(self.ladder);
    }

    /// Rescales the values if their weights are about to clip, or use little of the cells' range.
    fn fit_unit(&mut self) {
        let (network, accumulators) = (&self.array.network, &mut self.array.accumulators);
        let weights = network.crossbar.layout().positions().zip(&mut accumulators.weights);
        let values: Vec<_> = weights.filter(|((_, column), _)| *column != INDEX).collect();
        let largest = values.iter().fold(0.0, |largest, (_, weight)| weight.abs().max(largest));
        if !(0.4..0.95).contains(&largest) {
            // A weight that has clipped does not show how far it would have gone.
            let needed = if largest < 1.0 { largest / 0.75 } else { 2.0 };
            let unit = (self.unit * needed).clamp(1e-6, 1e9);
            accumulators.macs += values.len() as u64;
            values.into_iter().for_each(|(_, weight)| *weight *= self.unit / unit);
            self.unit = unit;
        }
    }

    fn end_walk(&mut self, environment: &Environment) -> Result<(), Diverged> {
        if self.standard.is_none() {
            self.standard = self.survey.standard(environment.can_leave(), environment.discount());
            self.ladder.knee = self.standard.map_or(0.0, |standard| standard.spread);
            return Ok(());
        }
        if self.progress() > AVERAGED_FROM {
            return self.array.write_and_average();
        }
        let between_reviews = WALK * (self.planned / (REVIEWS * WALK)).max(50);
        if self.visits.is_multiple_of(between_reviews) {
            if self.progress() < LADDER_SETTLED {
                self.fit_ladder();
            }
            self.fit_unit();
        }
        self.array.write()
    }
}

impl Learner for General {
    fn learn(&mut self, environment: &mut Environment, episodes: usize) -> Result<(), Diverged> {
        for _ in 0..episodes * environment.episode_steps() / 2 {
            match self.standard {
                Some(standard) => self.visit(environment, standard),
                None => self.survey(environment),
            }
            self.visits += 1;
            if self.visits == self.planned {
                self.array.settle()?;
            } else if self.visits.is_multiple_of(WALK) {
                self.end_walk(environment)?;
            }
        }
        Ok(())
    }

    fn deploy(&self) -> Result<(Learned, Work), Error> {
        self.array.deploy(self.ladder)
    }
}
