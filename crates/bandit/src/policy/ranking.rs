//! Plays the arms with the highest indices, wherever those come from. Ties go to the lower arm.

use super::{Built, Forked, Policy};
use crate::{Problem, Simulation};
use std::borrow::Cow;

/// An index policy that asks for each index.
pub(crate) struct Ranking<F> {
    best: Best,
    noisy: bool,
    /// The index of an arm in a state.
    index: F,
}

/// An index policy that looks each index up.
pub struct Tabled<'a> {
    best: Best,
    problem: &'a Problem,
    table: Cow<'a, [Vec<f64>]>,
}

struct Best {
    select: usize,
    ranked: Vec<Place>,
}

/// An arm's place in the order of play: higher indices first, and then lower arms.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place(u128);

/// An integer that rises with a number, and is the same for 0 and −0.
pub(crate) fn rank(number: f64) -> u64 {
    let bits = (number + 0.0).to_bits();
    if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }
}

impl Place {
    pub fn of((arm, index): (usize, f64)) -> Self {
        Self(u128::from(!rank(index)) << 64 | arm as u128)
    }

    pub fn arm(self) -> usize {
        self.0 as usize
    }
}

impl Best {
    fn of(&mut self, indices: impl Iterator<Item = f64>, played: &mut Vec<usize>) {
        self.ranked.clear();
        self.ranked.extend(indices.enumerate().map(Place::of));
        self.ranked.select_nth_unstable(self.select - 1);
        played.extend(self.ranked[..self.select].iter().map(|place| place.arm()));
    }
}

impl<F: FnMut(usize, usize) -> f64> Ranking<F> {
    pub fn new(select: usize, noisy: bool, index: F) -> Self {
        Self { best: Best { select, ranked: Vec::new() }, noisy, index }
    }
}

impl<F: FnMut(usize, usize) -> f64> Policy for Ranking<F> {
    fn choose(&mut self, _: usize, states: &[usize], played: &mut Vec<usize>) {
        self.best.of(states.iter().enumerate().map(|(arm, &at)| (self.index)(arm, at)), played);
    }

    fn is_noisy(&self) -> bool {
        self.noisy
    }
}

impl<'a> Tabled<'a> {
    /// `table` has a row for each of the problem's classes, with an index for each state.
    pub fn new(problem: &'a Problem, table: impl Into<Cow<'a, [Vec<f64>]>>, select: usize) -> Self {
        Self { best: Best { select, ranked: Vec::new() }, problem, table: table.into() }
    }
}

pub(super) fn by_table<'a>(
    problem: &'a Problem,
    simulation: &Simulation,
    table: Vec<Vec<f64>>,
) -> Built<'a> {
    Ok(Box::new(Tabled::new(problem, table, simulation.select)))
}

impl Policy for Tabled<'_> {
    fn choose(&mut self, _: usize, states: &[usize], played: &mut Vec<usize>) {
        let (members, table) = (self.problem.members().iter().zip(states), &*self.table);
        self.best.of(members.map(|(member, &state)| table[member.class][state]), played);
    }

    fn fork(&self, _: usize) -> Forked<'_> {
        Some(Box::new(Tabled::new(self.problem, &*self.table, self.best.select)))
    }
}
