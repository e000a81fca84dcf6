//! Serves good channels by least data left, and then bad ones by least chance of a good one.

use super::{Built, ranking};
use crate::{Action, Arm, Problem, Simulation, scenario::wireless::client};

pub(super) fn build<'a>(problem: &'a Problem, simulation: &Simulation) -> Built<'a> {
    let row = |arm: &Arm| {
        let to_good = arm.moves(1, Action::Rest).iter().filter(|&&(next, _)| client(next).1);
        let good: f64 = to_good.map(|(_, chance)| chance).sum();
        let priority = |state| match client(state) {
            (0, _) => 0.0,
            (units, true) => 2.0 + 1.0 / units as f64,
            (_, false) => 2.0 - good,
        };
        (0..arm.states()).map(priority).collect()
    };
    ranking::by_table(problem, simulation, problem.classes().iter().map(row).collect())
}
