//! `nonvol._native`, on which the Python package is built. Options and results cross as JSON.

mod arrays;
mod commands;
mod crossbar;
mod errors;
mod sweep;
mod whittle;
mod work;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::commands::{Outcome, commands, main, run, set_launcher};
    #[pymodule_export]
    use crate::crossbar::Crossbar;
    #[pymodule_export]
    use crate::sweep::{Sweep, run_point};
    #[pymodule_export]
    use crate::whittle::whittle_indices;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
