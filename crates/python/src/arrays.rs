//! NumPy's arrays as Rust's slices.

use numpy::prelude::*;
use numpy::{Element, PyArrayDyn, PyReadonlyArrayDyn};
use pyo3::{prelude::*, sync::PyOnceLock, types::PyTuple};

/// The array itself if it has this type and lies in rows, and else a copy that does.
pub fn in_rows<'py, T: Element>(value: &Bound<'py, PyAny>) -> PyResult<PyReadonlyArrayDyn<'py, T>> {
    let py = value.py();
    let array = match value.cast::<PyArrayDyn<T>>() {
        Ok(array) if array.is_c_contiguous() && array.is_aligned() => array.clone(),
        _ => {
            let arguments = (value, numpy::dtype::<T>(py), ["C_CONTIGUOUS", "ALIGNED"]);
            py.import("numpy")?.call_method1("require", arguments)?.cast_into()?
        }
    };
    Ok(array.try_readonly()?)
}

/// A new array of this shape, which `fill` writes in place.
pub fn filled<'py, T: Element>(
    py: Python<'py>,
    shape: &[usize],
    fill: impl FnOnce(&mut [T]) -> PyResult<()>,
) -> PyResult<Bound<'py, PyArrayDyn<T>>> {
    // Through Python, an array too large for the memory is a MemoryError and not a panic.
    static ZEROS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let arguments = (PyTuple::new(py, shape)?, numpy::dtype::<T>(py));
    let array: Bound<PyArrayDyn<T>> =
        ZEROS.import(py, "numpy", "zeros")?.call1(arguments)?.cast_into()?;
    fill(array.try_readwrite()?.as_slice_mut()?)?;
    Ok(array)
}
