//! Plays the arms with the highest exact Whittle indices, or Lagrangian ones where there are none.

use super::{Built, ranking};
use crate::{Problem, Simulation, priorities};

pub(super) fn build<'a>(problem: &'a Problem, simulation: &Simulation) -> Built<'a> {
    ranking::by_table(problem, simulation, priorities(problem, simulation.select)?.table)
}
