//! Whittle indices of arms in NumPy arrays.

use crate::{arrays, errors::invalid, work};
use nonvol_bandit::{Matrices, whittle_batch};
use numpy::{PyArrayDyn, prelude::*};
use pyo3::prelude::*;

/// The exact Whittle index of each state of an arm, or of a stack of arms.
///
/// P0 and P1 are the transition matrices of a rest and a play, of shape (states, states), and R0
/// and R1 are their rewards, of shape (states,). With a leading axis on all four they are a stack,
/// which is solved on all cores. A discount of 1 means the average reward.
///
/// The result has the shape of R0. An arm that is not indexable has NaN in every state.
#[pyfunction]
#[expect(non_snake_case, reason = "these are their names in the field, and in an arm's file")]
pub fn whittle_indices<'py>(
    P0: &Bound<'py, PyAny>,
    P1: &Bound<'py, PyAny>,
    R0: &Bound<'py, PyAny>,
    R1: &Bound<'py, PyAny>,
    discount: f64,
) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
    let read = arrays::in_rows::<f64>;
    let (py, [p0, p1, r0, r1]) = (P0.py(), [read(P0)?, read(P1)?, read(R0)?, read(R1)?]);
    let (&[states] | &[_, states]) = r0.shape() else {
        let shape = r0.shape();
        return Err(invalid(format!("R0 must be (states,) or (arms, states), and is {shape:?}")));
    };
    let square = [r0.shape(), &[states]].concat();
    for (name, array, due) in [("P0", &p0, &*square), ("P1", &p1, &square), ("R1", &r1, r0.shape())]
    {
        if array.shape() != due {
            let shape = array.shape();
            return Err(invalid(format!("{name} must have shape {due:?}, and has {shape:?}")));
        }
    }
    let (moves, rewards) = ([p0.as_slice()?, p1.as_slice()?], [r0.as_slice()?, r1.as_slice()?]);
    let stack = Matrices { discount, moves, rewards };
    // A small arm's time goes less by its multiplications than by its allocations.
    let size = r0.len() * (states * states + 1000);
    arrays::filled(py, r0.shape(), |indices| {
        work::sized(py, size, || whittle_batch(stack, states, indices).map_err(invalid))
    })
}
