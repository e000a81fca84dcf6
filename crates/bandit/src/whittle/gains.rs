//! The gain of a play over a rest in each state, kept up to date as states turn to resting.

use super::subsidy::SINGULAR;
use crate::{Error, Matrices};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{
    solve_unit_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};
use itertools::izip;

/// How many rank-one updates wait to be applied as one matrix product.
const QUEUE: usize = 24;
/// The most columns in one thread's part of a product.
const PANEL: usize = 256;

/// The gain in one state: `intercept` − subsidy·`slope`.
#[derive(Clone, Copy, Default)]
pub(super) struct Line {
    intercept: f64,
    pub slope: f64,
    /// 1 + X[s, s], by which the update divides if this state rests.
    pivot: f64,
}

impl Line {
    pub fn at(self, subsidy: f64) -> f64 {
        self.intercept - subsidy * self.slope
    }

    pub fn root(self) -> f64 {
        self.intercept / self.slope
    }
}

/// Matrices are stored by columns.
pub(super) struct Gains {
    pub lines: Vec<Line>,
    /// The playing states, and after them the resting ones.
    order: Vec<usize>,
    playing: usize,
    averaged: bool,
    /// X = β(P1 − P0)(I − βP)⁻¹ maps a change in rewards to the change in gains. Only the columns
    /// of playing states are kept, in their `order`. Its true value is this matrix less the product
    /// of the queued `columns` and `rows`.
    response: Vec<f64>,
    columns: Vec<f64>,
    /// Transposed, so that each is contiguous.
    rows: Vec<f64>,
    queued: usize,
    /// Room to find the first X.
    factors: Vec<f64>,
    /// The sum of each column of P1.
    inflow: Vec<f64>,
    pivots: [Vec<usize>; 2],
    stack: MemBuffer,
}

impl Gains {
    pub fn new(states: usize) -> Self {
        let stack = lu_in_place_scratch::<usize, f64>(states, states, Par::Seq, Default::default());
        Self {
            lines: vec![Line::default(); states],
            order: vec![0; states],
            playing: 0,
            averaged: false,
            response: vec![0.0; states * states],
            columns: vec![0.0; states * QUEUE.min(states)],
            rows: vec![0.0; states * QUEUE.min(states)],
            queued: 0,
            factors: vec![0.0; states * states],
            inflow: vec![0.0; states],
            pivots: [vec![0; states], vec![0; states]],
            stack: MemBuffer::new(stack),
        }
    }

    pub fn playing(&self) -> &[usize] {
        &self.order[..self.playing]
    }

    pub fn resting(&self) -> &[usize] {
        &self.order[self.playing..]
    }

    /// Whether a rest in this state would leave two chains that never meet, and so no one average.
    pub fn would_split(&self, state: usize) -> bool {
        self.averaged && self.lines[state].pivot.abs() < SINGULAR
    }

    /// Lets every state play. X solves X·A = G, with A = I − βP1 and G = β(P1 − P0). The first
    /// column of A is replaced by ones and that of G by zeros, which keeps X accurate up to β = 1.
    ///
    /// Where no play leads, A has a column of I and X has that of G. So only the columns of the
    /// other states are solved for, and they are few if a play resets the arm.
    pub fn start(&mut self, arm: Matrices<&[f64]>) -> Result<(), Error> {
        let (states, Matrices { discount, moves: [p0, p1], rewards: [r0, r1] }) =
            (self.lines.len(), arm);
        (self.playing, self.queued, self.averaged) = (states, 0, discount == 1.0);
        self.order.iter_mut().enumerate().for_each(|(place, state)| *state = place);
        self.inflow.fill(0.0);
        for row in p1.chunks(states) {
            izip!(&mut self.inflow[..], row).for_each(|(sum, chance)| *sum += chance);
        }
        let is_reached = |&next: &usize| next == 0 || self.inflow[next] > 0.0;
        let count = itertools::partition(&mut self.order, is_reached);
        let (reached, others) = self.order.split_at(count);
        let entry_of_a = |state: usize, next: usize| match next {
            0 => 1.0,
            _ => f64::from(state == next) - discount * p1[state * states + next],
        };

        // A matrix stored by rows is its transpose stored by columns, so this solves AᵀXᵀ = Gᵀ.
        let (factors, couplings) = self.factors[..count * states].split_at_mut(count * count);
        for (row, &state) in factors.chunks_mut(count).zip(reached) {
            izip!(row, reached).for_each(|(entry, &next)| *entry = entry_of_a(state, next));
        }
        let mut factors = MatMut::from_column_major_slice_mut(factors, count, count);
        let [pivots, inverse] = self.pivots.each_mut().map(|all| &mut all[..count]);
        let stack = MemStack::new(&mut self.stack);
        lu_in_place(factors.rb_mut(), pivots, inverse, Par::Seq, stack, Default::default());
        let factors = factors.rb();
        if self.averaged && !(0..count).all(|at| factors[(at, at)].abs() >= SINGULAR) {
            return Err(Error::Split);
        }
        let pivoted = pivots.iter().map(|&at| &reached[at]);
        for (column, &next) in self.response.chunks_mut(states).zip(pivoted.clone().chain(others)) {
            let weight = if next == 0 { 0.0 } else { discount };
            for (entry, rest, play) in izip!(column, p0.chunks(states), p1.chunks(states)) {
                *entry = weight * (play[next] - rest[next]);
            }
        }
        let response = MatMut::from_column_major_slice_mut(&mut self.response, states, states);
        let (mut unknown, known) = response.split_at_col_mut(count);
        if !others.is_empty() {
            for (row, &state) in couplings.chunks_mut(count).zip(others) {
                izip!(row, pivoted.clone()).for_each(|(it, &next)| *it = entry_of_a(state, next));
            }
            let couplings = MatRef::from_row_major_slice(couplings, others.len(), count);
            matmul(unknown.rb_mut(), Accum::Add, known.rb(), couplings, -1.0, Par::Seq);
        }
        in_panels(unknown.transpose_mut(), 0, &|mut panel, _| {
            solve_unit_lower_triangular_in_place(factors, panel.rb_mut(), Par::Seq);
            solve_upper_triangular_in_place(factors, panel, Par::Seq);
        });

        for (column, &state) in self.response.chunks(states).zip(&self.order) {
            let pivot = 1.0 + column[state];
            self.lines[state] = Line { intercept: r1[state] - r0[state], slope: 1.0, pivot };
        }
        for (column, &state) in self.response.chunks(states).zip(&self.order) {
            izip!(&mut self.lines, column).for_each(|(line, x)| line.intercept += x * r1[state]);
        }
        Ok(())
    }

    /// Lets the playing state at this place rest, by the Sherman-Morrison formula.
    pub fn rest(&mut self, place: usize) {
        let (states, state, last) = (self.lines.len(), self.order[place], self.playing - 1);
        if last == 0 {
            self.playing = 0;
            return;
        }
        if self.queued == QUEUE {
            self.apply_queue();
        }
        let (columns, column) = self.columns.split_at_mut(self.queued * states);
        let (rows, row) = self.rows.split_at_mut(self.queued * states);
        let (column, row) = (&mut column[..states], &mut row[..last]);
        column.copy_from_slice(&self.response[place * states..][..states]);
        subtract_queued(column, columns, rows, place, states);

        self.playing = last;
        self.order.swap(place, last);
        self.response.copy_within(last * states..(last + 1) * states, place * states);
        rows.chunks_mut(states).for_each(|row| row[place] = row[last]);
        row.iter_mut().zip(self.response.chunks(states)).for_each(|(x, column)| *x = column[state]);
        subtract_queued(row, rows, columns, state, states);

        let (own, scale) = (self.lines[state], (1.0 + column[state]).recip());
        for (line, u) in self.lines.iter_mut().zip(&mut *column) {
            *u *= scale;
            line.intercept -= own.intercept * *u;
            line.slope -= own.slope * *u;
        }
        if self.averaged {
            izip!(&self.order, row).for_each(|(&s, x)| self.lines[s].pivot -= column[s] * *x);
        }
        self.queued += 1;
    }

    fn apply_queue(&mut self) {
        let (states, playing) = (self.lines.len(), self.playing);
        let [columns, rows] = [&self.columns, &self.rows]
            .map(|queue| MatRef::from_column_major_slice(queue, states, QUEUE));
        let response = &mut self.response[..states * playing];
        let response = MatMut::from_column_major_slice_mut(response, states, playing);
        in_panels(response, 0, &|panel, first| {
            let rows = rows.subrows(first, panel.ncols()).transpose();
            matmul(panel, Accum::Add, columns, rows, -1.0, Par::Seq);
        });
        self.queued = 0;
    }
}

/// Brings a column or a row of X up to date: takes from it the queued `vectors`, each weighted by
/// the entry `at` of its partner.
fn subtract_queued(from: &mut [f64], vectors: &[f64], partners: &[f64], at: usize, states: usize) {
    let (len, queued) = (from.len(), vectors.len() / states);
    if queued > 0 {
        let [vectors, partners] =
            [vectors, partners].map(|queue| MatRef::from_column_major_slice(queue, states, queued));
        let from = MatMut::from_column_major_slice_mut(from, len, 1);
        let (vectors, weights) = (vectors.subrows(0, len), partners.subrows(at, 1).transpose());
        matmul(from, Accum::Add, vectors, weights, -1.0, Par::Seq);
    }
}

/// Does some work on a matrix's columns, in parts that do not depend on the number of threads.
fn in_panels(matrix: MatMut<f64>, first: usize, work: &(impl Fn(MatMut<f64>, usize) + Sync)) {
    if matrix.ncols() <= PANEL {
        return work(matrix, first);
    }
    let half = matrix.ncols() / 2;
    let (left, right) = matrix.split_at_col_mut(half);
    rayon::join(|| in_panels(left, first, work), || in_panels(right, first + half, work));
}
