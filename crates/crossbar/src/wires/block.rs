//! A rectangle of cells, as it looks from the wires that leave it.
//!
//! Conductances here are in units of one segment's. A port lies in the middle of a segment, so no
//! conductance between ports exceeds 2, however large a cell's is.

use super::star_mesh;
use faer::{MatMut, MatRef};
use std::{array, ops::Range};

const LEFT: usize = 0;
const TOP: usize = 1;
const BOTTOM: usize = 2;
const RIGHT: usize = 3;

/// A block with more cells than this gives its halves to two threads.
const SERIAL_CELLS: usize = 1024;

pub(super) struct Block {
    /// The number of ports on each side. An open end has none.
    ports: [usize; 4],
    /// The eliminated nodes, which come before the ports.
    hidden: usize,
    /// The conductance between each two nodes, below the diagonal of a column-major matrix.
    mesh: Vec<f64>,
}

impl Block {
    /// Reduces some rows and columns of an array.
    pub fn reduce(
        cells: MatRef<f64>,
        wire_ohm: f64,
        rows: Range<usize>,
        columns: Range<usize>,
    ) -> Self {
        let size = rows.len() * columns.len();
        if size == 1 {
            return Self::cell(cells, wire_ohm, rows.start, columns.start);
        }
        let halve =
            |Range::<usize> { start, end }| [start..start.midpoint(end), start.midpoint(end)..end];
        let ([top, bottom], [left, right], facing) = match columns.len() > rows.len() {
            true => ([rows.clone(), rows], halve(columns), [RIGHT, LEFT]),
            false => (halve(rows), [columns.clone(), columns], [BOTTOM, TOP]),
        };
        let first = || Self::reduce(cells, wire_ohm, top, left);
        let second = || Self::reduce(cells, wire_ohm, bottom, right);
        let halves =
            if size > SERIAL_CELLS { rayon::join(first, second) } else { (first(), second()) };
        Self::join(halves.into(), facing)
    }

    /// One cell, with its node on the row and its node on the column eliminated.
    fn cell(cells: MatRef<f64>, wire_ohm: f64, row: usize, column: usize) -> Self {
        // The wire on each side is half a segment, a whole one to a driver or to ground, or none.
        let arms = [
            if column == 0 { 1.0 } else { 2.0 },
            if row == 0 { 0.0 } else { 2.0 },
            if row + 1 == cells.nrows() { 1.0 } else { 2.0 },
            if column + 1 == cells.ncols() { 0.0 } else { 2.0 },
        ];
        // The inverse of the two nodes' matrix, in a form that holds for a cell of 0 or of ∞.
        let (along, down) = (arms[LEFT] + arms[RIGHT], arms[TOP] + arms[BOTTOM]);
        let across = 1.0 / (along * down / (cells[(row, column)] * wire_ohm) + along + down);
        let inverse = |sides| match sides {
            (LEFT, RIGHT) => (1.0 - down * across) / along,
            (TOP, BOTTOM) => (1.0 - along * across) / down,
            _ => across,
        };
        let sides = || (0..4).filter(|&side| arms[side] > 0.0);
        let mut mesh = Vec::with_capacity(16);
        for from in sides() {
            mesh.extend(sides().map(|to| arms[from] * arms[to] * inverse((from, to))));
        }
        Self { ports: arms.map(|arm| usize::from(arm > 0.0)), hidden: 0, mesh }
    }

    /// Joins two neighbours by the sides that face each other.
    fn join(halves: [Self; 2], facing: [usize; 2]) -> Self {
        let hidden = halves[0].ports[facing[0]];
        // Where each side of each half starts. The shared ports come first.
        let (mut starts, mut nodes) = ([[0; 4]; 2], hidden);
        let ports = array::from_fn(|side| {
            let first = nodes;
            for half in (0..2).filter(|&half| facing[half] != side) {
                starts[half][side] = nodes;
                nodes += halves[half].ports[side];
            }
            nodes - first
        });
        let mut mesh = vec![0.0; nodes * nodes];
        for (half, starts) in halves.into_iter().zip(starts) {
            half.add_to(&mut mesh, nodes, starts);
        }
        star_mesh::eliminate(MatMut::from_column_major_slice_mut(&mut mesh, nodes, nodes), hidden);
        Self { ports, hidden, mesh }
    }

    /// Lays its conductances in parallel with those of a larger mesh, where its sides have `starts`.
    fn add_to(&self, mesh: &mut [f64], nodes: usize, starts: [usize; 4]) {
        let mut port = 0;
        for side in 0..4 {
            for at in 0..self.ports[side] {
                let (from, mut links) = (starts[side] + at, self.links_after(port));
                for (other, start) in starts.iter().enumerate().skip(side) {
                    let skipped = if other == side { at + 1 } else { 0 };
                    let (run, rest) = links.split_at(self.ports[other] - skipped);
                    let to = start + skipped;
                    if to > from {
                        let column = &mut mesh[from * nodes + to..];
                        column.iter_mut().zip(run).for_each(|(sum, link)| *sum += link);
                    } else {
                        (to..).zip(run).for_each(|(to, link)| mesh[to * nodes + from] += link);
                    }
                    links = rest;
                }
                port += 1;
            }
        }
    }

    /// The conductances between a port and each later one.
    fn links_after(&self, port: usize) -> &[f64] {
        let (node, nodes) = (self.hidden + port, self.hidden + self.ports.iter().sum::<usize>());
        &self.mesh[node * nodes..][node + 1..nodes]
    }

    /// The conductance from each driver to each ground, if this block is the whole array.
    pub fn transfers(&self) -> impl Iterator<Item = f64> {
        let drivers = self.ports[LEFT];
        (0..drivers).flat_map(move |row| &self.links_after(row)[drivers - row - 1..]).copied()
    }
}
