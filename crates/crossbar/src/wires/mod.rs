//! The resistance of an array's wires, by exact nodal analysis.
//!
//! Each row is driven at its left end, and each column is grounded at its bottom end. One segment
//! of wire lies between two cells, between a driver and its first cell, and between a column's last
//! cell and ground. The far ends are open.
//!
//! The array is halved again and again, which is nested dissection. A part is reduced to the
//! conductances between the ports on its edge, and two parts are joined by eliminating the ports
//! that they share. What is left at last joins each driver to each ground.

mod block;
mod star_mesh;

use crate::Error;
use block::Block;
use faer::{Accum, MatMut, MatRef, Par, linalg::matmul::matmul};
use rayon::prelude::*;

/// An array of linear cells with resistive wires, reduced to the matrix that it multiplies by.
///
/// Matrices are lists of rows, end to end. Any units serve in which a conductance times a
/// resistance is a pure number, such as µS and MΩ.
///
/// ```
/// let wired = nonvol_crossbar::Wired::new(&[100e-6, 200e-6, 300e-6, 400e-6], 2, 100.0)?;
/// let current_a = wired.currents(&[0.2, 0.1])?;
/// assert!((current_a[0] - 45.62928e-6).abs() < 1e-11);
/// # Ok::<(), nonvol_crossbar::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Wired {
    effective_s: Vec<f64>,
    columns: usize,
}

impl Wired {
    /// The most rows, and the most columns.
    pub const LONGEST_SIDE: usize = 4096;

    /// Solves an array whose wire segments each have the resistance `wire_ohm`.
    pub fn new(conductance_s: &[f64], columns: usize, wire_ohm: f64) -> Result<Self, Error> {
        let rows = conductance_s.len().div_ceil(columns.max(1));
        if ![rows, columns].iter().all(|side| (1..=Self::LONGEST_SIDE).contains(side)) {
            let most = Self::LONGEST_SIDE;
            let fault = format!("is {rows} by {columns}, and each side must be from 1 to {most}");
            return Err(Error::invalid("conductance_s", fault));
        }
        Error::check_length("conductance_s", conductance_s.len(), rows * columns)?;
        let (amounts, fault) = (0.0..f64::INFINITY, "must be a finite number, zero or more");
        if let Some(at) = conductance_s.iter().position(|cell| !amounts.contains(cell)) {
            let key = format!("conductance_s[{}][{}]", at / columns, at % columns);
            return Err(Error::invalid(key, fault));
        }
        if !amounts.contains(&wire_ohm) {
            return Err(Error::invalid("wire_ohm", fault));
        }

        // No segment carries more than all the current, which bounds the share of a volt lost.
        let loss = conductance_s.iter().sum::<f64>() * wire_ohm * (rows + columns) as f64;
        if wire_ohm == 0.0 || loss < f64::EPSILON {
            return Ok(Self { effective_s: conductance_s.into(), columns });
        }
        let cells = MatRef::from_row_major_slice(conductance_s, rows, columns);
        let whole = Block::reduce(cells, wire_ohm, 0..rows, 0..columns);
        Ok(Self { effective_s: whole.transfers().map(|share| share / wire_ohm).collect(), columns })
    }

    /// The current in each column for one volt on each row alone.
    pub fn effective_s(&self) -> &[f64] {
        &self.effective_s
    }

    /// The columns' currents for any number of vectors of row voltages, end to end.
    pub fn currents(&self, voltage_v: &[f64]) -> Result<Vec<f64>, Error> {
        /// The vectors in one thread's product.
        const BATCH: usize = 256;
        let (rows, columns) = (self.effective_s.len() / self.columns, self.columns);
        let vectors = voltage_v.len().div_ceil(rows);
        Error::check_length("voltage_v", voltage_v.len(), vectors * rows)?;
        let effective = MatRef::from_column_major_slice(&self.effective_s, columns, rows);
        let mut current_a = vec![0.0; vectors * columns];
        let batches =
            current_a.par_chunks_mut(BATCH * columns).zip(voltage_v.par_chunks(BATCH * rows));
        batches.for_each(|(currents, voltages)| {
            let vectors = voltages.len() / rows;
            let currents = MatMut::from_column_major_slice_mut(currents, columns, vectors);
            let voltages = MatRef::from_column_major_slice(voltages, rows, vectors);
            matmul(currents, Accum::Replace, effective, voltages, 1.0, Par::Seq);
        });
        match current_a.iter().all(|current| current.is_finite()) {
            true => Ok(current_a),
            false => Err(Error::invalid("voltage_v", "gives a current that is not finite")),
        }
    }
}
