//! Failures as Python's own exceptions.

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use std::fmt::Display;

/// An `OSError` of the fitting subclass if the system refused something, and else a `ValueError`.
pub fn exception(error: nonvol::Error) -> PyErr {
    match error.os_code() {
        Some(code) => {
            let message = error.to_string().replace(&format!(" (os error {code})"), "");
            PyOSError::new_err((code, message))
        }
        None => invalid(error),
    }
}

pub fn invalid(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}
