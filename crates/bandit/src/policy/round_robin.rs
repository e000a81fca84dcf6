//! Plays the arms in turn.

use super::{Built, Forked, Policy};
use crate::{Problem, Simulation};

struct RoundRobin {
    select: usize,
}

pub(super) fn build<'a>(_: &'a Problem, simulation: &Simulation) -> Built<'a> {
    Ok(Box::new(RoundRobin { select: simulation.select }))
}

impl Policy for RoundRobin {
    fn choose(&mut self, step: usize, states: &[usize], played: &mut Vec<usize>) {
        played.extend((step * self.select..).take(self.select).map(|turn| turn % states.len()));
    }

    fn fork(&self, _: usize) -> Forked<'_> {
        Some(Box::new(Self { select: self.select }))
    }
}
