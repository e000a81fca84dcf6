//! The rules of thumb that are used for some problems in place of an index.

use crate::{Deadline, Problem, Scenario};
use itertools::iproduct;

impl Scenario {
    /// The name of the problem's own rule of thumb, if it has one.
    pub fn baseline(&self) -> Option<&'static str> {
        match self {
            Self::Deadline(_) => Some("earliest-deadline"),
            Self::Wireless(_) => Some("size-aware"),
            _ => None,
        }
    }

    /// That rule as a table for [`Tabled`](crate::Tabled). `problem` is the scenario's own.
    pub fn baseline_table(&self, problem: &Problem) -> Vec<Vec<f64>> {
        let mut table: Vec<_> = problem.classes().iter().map(|it| vec![0.0; it.states()]).collect();
        match self {
            // The car that leaves first, among those in need.
            Self::Deadline(_) => {
                for (stay, need) in
                    iproduct!(1..=Deadline::LONGEST_STAY, 1..=Deadline::GREATEST_NEED)
                {
                    table[0][Deadline::state(stay, need)] = 1.0 / stay as f64;
                }
            }
            // Good channels by least data left, and then bad ones by least chance of a good one.
            Self::Wireless(wireless) => {
                for (row, good) in table.iter_mut().zip(&wireless.channels) {
                    for (state, index) in row.iter_mut().enumerate().skip(1) {
                        *index = if state % 2 == 0 { 2.0 + 1.0 / state as f64 } else { 2.0 - good };
                    }
                }
            }
            _ => {}
        }
        table
    }
}
