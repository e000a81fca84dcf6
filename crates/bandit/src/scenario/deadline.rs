//! Deadline scheduling (Yu, Xu and Tong, 2018), with the constants of NeurWIN: each arm is a
//! charging spot, and a play gives its car one unit of charge.

use super::family::{Family, plain_methods};
use super::{chain, in_turn};
use crate::{Action, Error, Problem};
use itertools::iproduct;
use serde::{Deserialize, Serialize};

const STATES: usize = 1 + Deadline::LONGEST_STAY * (Deadline::GREATEST_NEED + 1);
/// What a unit of charge earns.
const PROFIT: f64 = 0.5;
/// A car that leaves in need of B units costs this times B².
const PENALTY: f64 = 0.2;
/// The chance that a free spot has a car at the next step.
const ARRIVAL: f64 = 0.7;

/// Charging spots, which are all alike. Each starts with a car drawn at random.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Deadline {
    /// The number of arms, N.
    pub arms: usize,
    /// The weight of each step's reward against the one before.
    pub discount: f64,
}

impl Default for Deadline {
    fn default() -> Self {
        Self { arms: 4, discount: 0.99 }
    }
}

impl Deadline {
    /// The most steps that a car stays, D.
    pub const LONGEST_STAY: usize = 12;
    /// The most units that a car needs, B.
    pub const GREATEST_NEED: usize = 9;
    /// The state of a spot with no car.
    pub const EMPTY: usize = 0;

    /// The state of a car with `stay` steps left, from 1, that needs `need` units, from 0.
    pub fn state(stay: usize, need: usize) -> usize {
        1 + (stay - 1) * (Self::GREATEST_NEED + 1) + need
    }

    /// The stay and the need in each state. An empty spot has neither.
    pub(crate) fn cars() -> impl Iterator<Item = (usize, usize)> {
        [(0, 0)].into_iter().chain(iproduct!(1..=Self::LONGEST_STAY, 0..=Self::GREATEST_NEED))
    }
}

impl Family for Deadline {
    plain_methods!("deadline", STATES);

    fn usual_steps(&self) -> usize {
        300
    }

    fn problem(&self) -> Result<Problem, Error> {
        let cars: Vec<_> = Self::cars().collect();
        let share = 1.0 / (Self::LONGEST_STAY * Self::GREATEST_NEED) as f64;
        let new_car: Vec<_> = cars.iter().map(|&(_, need)| share * f64::from(need > 0)).collect();
        let step = |state: usize, action| {
            let (stay, need) = cars[state];
            let charge = usize::from(action == Action::Play && need > 0);
            let (profit, need) = (PROFIT * charge as f64, need - charge);
            if stay > 1 {
                return (profit, vec![(Self::state(stay - 1, need), 1.0)]);
            }
            let arrivals = new_car.iter().map(|chance| ARRIVAL * chance).enumerate();
            let moves = arrivals.chain([(Self::EMPTY, 1.0 - ARRIVAL)]).collect();
            (profit - PENALTY * (need * need) as f64, moves)
        };
        in_turn(self, ("spots", &[()]), Self::EMPTY, |()| chain(self.discount, STATES, step))?
            .with_drawn_starts(vec![new_car])
    }

    fn state_features(&self, _: usize) -> Vec<Vec<f64>> {
        Self::cars().map(|(stay, need)| vec![stay as f64, need as f64]).collect()
    }
}
