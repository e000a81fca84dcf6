//! The collapsing bandit of Mate and others (2020): each arm is a person who adheres to a
//! treatment or has lapsed, and only a call reveals which.
//!
//! The arm's state is the belief that the person adheres, which is also its reward. The last call
//! and the steps since then fix that belief, so the states form two chains: 0 to 19 after a call
//! that found a lapse, and 20 to 39 after one that did not.

use super::family::{Family, plain_methods};
use super::{chain, in_turn, numbers};
use crate::error::{Error, within};
use crate::{Action, Problem};
use serde::{Deserialize, Serialize};
use std::{iter::successors, str::FromStr};

/// The states in each chain. A rest keeps the last of them.
const CHAIN: usize = 20;
const STATES: usize = 2 * CHAIN;

/// The chances that a person adheres at the next step, first if lapsed now and then if adhering.
/// The text form is `p0:p1:q0:q1`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Person {
    /// Without a call, p.
    pub rest: [f64; 2],
    /// After a call, q.
    pub call: [f64; 2],
}

impl FromStr for Person {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        numbers("people", text, "0.1:0.7:0.6:0.95").map(Self::from)
    }
}

impl From<[f64; 4]> for Person {
    fn from([p0, p1, q0, q1]: [f64; 4]) -> Self {
        Self { rest: [p0, p1], call: [q0, q1] }
    }
}

impl Person {
    /// The belief in each state.
    fn beliefs(self) -> Vec<f64> {
        let after_rest = |&w: &f64| Some(w * self.rest[1] + (1.0 - w) * self.rest[0]);
        self.call.into_iter().flat_map(|w| successors(Some(w), after_rest).take(CHAIN)).collect()
    }
}

/// People to call. Each starts as one who has not been called for long.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Adherence {
    /// The number of arms, N.
    pub arms: usize,
    /// The classes of arm. The arms take them in turn.
    pub people: Vec<Person>,
    /// The weight of each step's reward against the one before.
    pub discount: f64,
}

impl Default for Adherence {
    fn default() -> Self {
        let people = [
            [0.1, 0.7, 0.6, 0.95],
            [0.05, 0.9, 0.4, 0.95],
            [0.4, 0.8, 0.5, 0.9],
            [0.1, 0.5, 0.3, 0.8],
        ];
        Self { arms: 4, people: people.map(Person::from).into(), discount: 0.95 }
    }
}

impl Family for Adherence {
    plain_methods!("adherence", STATES);

    fn problem(&self) -> Result<Problem, Error> {
        for (class, person) in self.people.iter().enumerate() {
            for (at, &chance) in person.rest.iter().chain(&person.call).enumerate() {
                within(format_args!("people[{class}][{at}]"), chance, 0.0..=1.0)?;
            }
        }
        in_turn(self, ("people", &self.people), CHAIN - 1, |person| {
            let beliefs = person.beliefs();
            chain(self.discount, STATES, |state, action| {
                let belief = beliefs[state].min(1.0);
                let moves = match action {
                    Action::Rest => vec![(state + usize::from((state + 1) % CHAIN != 0), 1.0)],
                    Action::Play => vec![(0, 1.0 - belief), (CHAIN, belief)],
                };
                (belief, moves)
            })
        })
    }

    fn arm_features(&self, class: usize) -> Vec<f64> {
        [self.people[class].rest, self.people[class].call].concat()
    }

    fn set_arm_features(&mut self, rows: &[Vec<f64>]) {
        let person = |x: &Vec<f64>| Person::from([x[0], x[1], x[2], x[3]]);
        (self.arms, self.people) = (rows.len(), rows.iter().map(person).collect());
    }

    fn state_features(&self, class: usize) -> Vec<Vec<f64>> {
        self.people[class].beliefs().into_iter().map(|belief| vec![belief]).collect()
    }
}
