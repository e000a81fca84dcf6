//! Wireless scheduling, with the constants of NeurWIN: each arm is a client with a file to
//! download, and every step that it waits costs 1.
//!
//! The bits left are counted in units of what a bad channel sends, rounded up. That loses nothing,
//! since a good channel sends a whole number of units.

use super::family::{Family, plain_methods};
use super::{chain, in_turn};
use crate::error::{Error, within};
use crate::{Action, Problem};
use serde::{Deserialize, Serialize};

const LARGEST_FILE: usize = 1_000_000;
/// The bits that a play sends on a bad channel.
const UNIT: usize = 8400;
/// The units that it sends on a good one.
const GOOD_RATE: usize = 4;
/// State 0 is a finished client. With u units left it is 2u − 1 on a bad channel and 2u on a good.
const STATES: usize = 1 + 2 * LARGEST_FILE.div_ceil(UNIT);

/// Clients whose channels are drawn afresh at each step. Each starts with a file of random size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wireless {
    /// The number of arms, N.
    pub arms: usize,
    /// The chance of a good channel for each class of arm. The arms take them in turn.
    pub channels: Vec<f64>,
    /// The weight of each step's reward against the one before.
    pub discount: f64,
}

impl Default for Wireless {
    fn default() -> Self {
        Self { arms: 4, channels: vec![0.75, 0.1], discount: 0.99 }
    }
}

/// The units left in a state, and whether its channel is good.
pub(crate) fn client(state: usize) -> (usize, bool) {
    (state.div_ceil(2), state > 0 && state.is_multiple_of(2))
}

impl Family for Wireless {
    plain_methods!("wireless", STATES);

    fn usual_steps(&self) -> usize {
        300
    }

    fn has_left(&self, state: usize) -> bool {
        state == 0
    }

    fn problem(&self) -> Result<Problem, Error> {
        for (class, &good) in self.channels.iter().enumerate() {
            within(format_args!("channels[{class}]"), good, 0.0..=1.0)?;
        }
        let class = |&good: &f64| {
            chain(self.discount, STATES, |state, action| {
                let (units, is_good) = client(state);
                let rate = if is_good { GOOD_RATE } else { 1 };
                let moves = match units.saturating_sub(rate * usize::from(action == Action::Play)) {
                    0 => vec![(0, 1.0)],
                    left => vec![(2 * left - 1, 1.0 - good), (2 * left, good)],
                };
                (if units > 0 { -1.0 } else { 0.0 }, moves)
            })
        };
        let starts = |&good: &f64| {
            let chance = |(units, is_good): (usize, bool)| {
                let files = (units * UNIT).min(LARGEST_FILE) - units.saturating_sub(1) * UNIT;
                files as f64 / LARGEST_FILE as f64 * if is_good { good } else { 1.0 - good }
            };
            (0..STATES).map(client).map(chance).collect()
        };
        in_turn(self, ("channels", &self.channels), 0, class)?
            .with_drawn_starts(self.channels.iter().take(self.arms).map(starts).collect())
    }

    fn arm_features(&self, class: usize) -> Vec<f64> {
        vec![self.channels[class]]
    }

    fn set_arm_features(&mut self, rows: &[Vec<f64>]) {
        (self.arms, self.channels) = (rows.len(), rows.iter().map(|x| x[0]).collect());
    }

    fn state_features(&self, _: usize) -> Vec<Vec<f64>> {
        (0..STATES).map(client).map(|(units, good)| vec![units as f64, good.into()]).collect()
    }
}
