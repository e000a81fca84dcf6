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
    ranked: Vec<(f64, usize)>,
}

impl Best {
    fn of(&mut self, indices: impl Iterator<Item = f64>, played: &mut Vec<usize>) {
        self.ranked.clear();
        // Adding zero turns −0 into 0, which `total_cmp` would otherwise put below it.
        self.ranked.extend(indices.enumerate().map(|(arm, index)| (index + 0.0, arm)));
        let best_first =
            |a: &(f64, usize), b: &(f64, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        self.ranked.select_nth_unstable_by(self.select - 1, best_first);
        played.extend(self.ranked[..self.select].iter().map(|&(_, arm)| arm));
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
