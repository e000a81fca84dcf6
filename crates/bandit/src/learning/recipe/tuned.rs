//! A recipe for arms that a play resets, and whose state counts the wait since then.
//!
//! The arm is played when its noisy index first exceeds a price, so device noise makes the waits
//! differ. Two waits and their rewards give the price at which repeating either earns the same,
//! and for adjacent waits that is the Whittle index. The network is nudged towards it. Nothing is
//! stored for each state: beside the weights there are two records and a few numbers.

use super::{Diverged, Learner, Recipe, Setup, Started, needs_exact_waits};
use crate::learning::environment::Environment;
use crate::network::{activity_difference::ActivityDifference, chip::FULL_SCALE, cost::Work};
use crate::network::{
    feedback::{Circuit, Synapse},
    reader::Learned,
    readout::Readout,
};
use crate::scenario::recovering::WAITS;
use crate::{Action, Error, Scenario};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use std::ops::RangeInclusive;

pub(super) const RECIPE: Recipe =
    Recipe { analog: true, episodes: |_| 100, batch: 2, needs, start };

/// The state that all long waits share.
const LAST: usize = WAITS - 1;
/// The output for the largest reward seen. With the nudge on top it still fits the converter.
const SPAN: f32 = 24.0;
const NUDGE: f32 = 6.0;
const KNEE: f64 = 14.0;
/// A signal crosses the three layers in as many cycles, forwards or back.
const CYCLES: usize = 3;
/// An error this small is mostly read noise, and is not worth the writes.
const CLOSE_ENOUGH: f32 = 0.6;
/// The most updates towards one price.
const UPDATES: usize = 3;
/// The episodes after which steps have shrunk to half.
const HALFWAY: f32 = 50.0;
/// Its multiples cover the unit interval more evenly than random draws do.
const GOLDEN: f64 = 0.618_033_988_749_895;
/// Any error is corrected.
const EITHER_WAY: RangeInclusive<f32> = f32::NEG_INFINITY..=f32::INFINITY;

/// One play.
#[derive(Clone, Copy)]
struct Record {
    /// The state at the play, counted on past the last state.
    age: usize,
    reward: f64,
    /// The discounted number of plays if its wait were repeated for ever.
    plays: f64,
}

impl Record {
    /// Stands for an episode that ended without a play.
    const NEVER: Self = Self { age: usize::MAX, reward: 0.0, plays: 0.0 };

    /// A wait of L steps gives β^(L−1)/(1 − β^L) plays. An age that is younger than the state
    /// after a play cannot be repeated, and gives no record.
    fn new(age: usize, reward: f64, after: &Environment) -> Option<Self> {
        let delay = after.discount().powi(age.checked_sub(after.state())? as i32);
        Some(Self { age, reward, plays: delay / (1.0 - delay * after.discount()) })
    }

    /// The price of a play at which both waits earn the same, if they differ.
    fn fair_price(self, other: Self) -> Option<f64> {
        let extra_plays = self.plays - other.plays;
        (extra_plays != 0.0)
            .then(|| (self.plays * self.reward - other.plays * other.reward) / extra_plays)
    }
}

struct Tuned {
    array: ActivityDifference,
    /// Its scale is the largest reward seen, so the network is the same in any unit of reward.
    readout: Readout,
    /// Picks each batch's first state.
    phase: f64,
    episodes: usize,
    difference: Vec<f32>,
}

fn needs(scenario: &Scenario) -> Option<&'static str> {
    let is_undiscounted = matches!(scenario, Scenario::Recovering(it) if it.discount == 1.0);
    needs_exact_waits(scenario).or(is_undiscounted.then_some("a discount below 1"))
}

fn start(setup: &Setup, _: &Environment) -> Started {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(setup.learner_seed);
    // Indices change fastest at short waits, which the logarithm spreads out. They can also jump
    // at the last state, so its input stands apart.
    let mut inputs = std::array::from_fn(|state| 25.0 * ((state + 1) as f32).log(WAITS as f32));
    inputs[LAST] = FULL_SCALE;
    let circuit = Circuit {
        inputs,
        gains: [2.5, 0.2, 0.5],
        weight_limit: 1.0,
        bias: FULL_SCALE,
        free_cycles: CYCLES,
    };
    // Layer 1 starts as rising and falling ramps, spaced evenly over the inputs.
    let slope = |unit: usize| if unit.is_multiple_of(2) { 0.8 } else { -0.8 };
    let weights = Synapse::each(|synapse| match synapse {
        Synapse::W1(unit) => slope(unit),
        Synapse::B1(unit) => 0.2 - slope(unit) * (unit as f32 + 0.5) / 16.0,
        Synapse::W2 => 2.0 * f32::from(rng.random::<bool>()) - 1.0,
        Synapse::W3Back => 0.2 * rng.sample::<f32, _>(StandardNormal),
        Synapse::B2 | Synapse::W3 | Synapse::B3 | Synapse::W2Back => 0.0,
    });
    let rates = Synapse::each(|synapse| match synapse {
        Synapse::W1(_) | Synapse::B1(_) => 0.01,
        Synapse::W2 | Synapse::B2 => 1.0,
        Synapse::W3 => 0.3,
        Synapse::B3 => 0.04,
        Synapse::W2Back => 0.05,
        Synapse::W3Back => 2.0,
    });
    Ok(Box::new(Tuned {
        difference: vec![0.0; weights.len()],
        array: ActivityDifference::new(setup, circuit, weights, rates)?,
        readout: Readout { scale: 0.0, span: SPAN.into(), knee: KNEE },
        phase: rng.random(),
        episodes: 0,
    }))
}

impl Tuned {
    /// Moves a state's output towards `target`, while its shortfall is among those to correct.
    fn teach(
        &mut self,
        state: usize,
        target: f32,
        corrected: RangeInclusive<f32>,
        updates: usize,
    ) -> Result<(), Diverged> {
        let size = 1.0 / (NUDGE * (1.0 + (self.episodes as f32 / HALFWAY).powi(2)));
        for _ in 0..updates {
            let shortfall = target - self.array.network.read(state);
            if shortfall.abs() < CLOSE_ENOUGH || !corrected.contains(&shortfall) {
                break;
            }
            // The output has yet to feed back, and its doing so must not pass for the nudge.
            self.array.network.run(1, 0.0);
            self.difference.fill(0.0);
            self.array.nudge(NUDGE, CYCLES, &mut self.difference);
            self.array.step(size * shortfall, &self.difference)?;
        }
        Ok(())
    }

    /// Puts a record in its slot and learns from how it differs from the one before. Returns
    /// whether there was anything to learn.
    fn compare(&mut self, slot: &mut Option<Record>, new: Record) -> Result<bool, Diverged> {
        let scale = self.readout.scale.max(new.reward);
        self.readout.scale = scale;
        let Some(old) = slot.replace(new).filter(|_| scale > 0.0) else { return Ok(false) };
        let Some(price) = new.fair_price(old) else { return Ok(false) };
        let target = self.readout.output(price.clamp(0.0, scale));
        // The price is a mean of the indices of the states that only the longer wait rested in.
        // Indices rise with the wait, so the first is no higher and the last is no lower.
        let first = old.age.min(new.age).min(LAST);
        let last = (old.age.max(new.age) - 1).min(LAST);
        if first == last {
            self.teach(first, target, EITHER_WAY, UPDATES)?;
        } else {
            self.teach(first, target, f32::NEG_INFINITY..=0.0, UPDATES)?;
            self.teach(last, target, 0.0..=f32::INFINITY, UPDATES)?;
        }
        Ok(true)
    }

    /// The first play of an episode began from another state than the later ones, so each kind
    /// has its own slot.
    fn play_episode(
        &mut self,
        environment: &mut Environment,
        start: usize,
        slots: &mut [Option<Record>; 2],
    ) -> Result<(), Diverged> {
        environment.begin(start);
        let (mut age, mut slot, mut compared) = (start, 0, false);
        let mut price = self.array.network.read(start);
        for _ in 0..environment.episode_steps() {
            let plays = self.array.network.read(environment.state()) > price;
            let reward = environment.step(Action::play_if(plays));
            if !plays {
                age += 1;
                continue;
            }
            if let Some(record) = Record::new(age, reward, environment) {
                compared |= self.compare(&mut slots[slot], record)?;
            }
            (age, slot) = (environment.state(), 1);
            price = self.array.network.read(start);
        }
        if slot == 0 {
            compared |= self.compare(&mut slots[0], Record::NEVER)?;
        }
        // Waiting gains nothing in the last state, so its index is its reward, the largest of all.
        // Few records reach it, and without this the top of the curve sags.
        if compared {
            self.teach(LAST, SPAN, EITHER_WAY, 1)?;
        }
        self.episodes += 1;
        Ok(())
    }
}

impl Learner for Tuned {
    fn learn(&mut self, environment: &mut Environment, episodes: usize) -> Result<(), Diverged> {
        // Squaring favours short waits, where most choices are made.
        self.phase = (self.phase + GOLDEN).fract();
        let start = (WAITS as f64 * self.phase * self.phase) as usize;
        let mut slots = [None; 2];
        (0..episodes).try_for_each(|_| self.play_episode(environment, start, &mut slots))
    }

    fn deploy(&self) -> Result<(Learned, Work), Error> {
        self.array.deploy(self.readout)
    }
}
