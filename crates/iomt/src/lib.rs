//! Ten programs of the kind that medical devices run, each of which checks its own output.
//!
//! They follow the outlines of the HERMIT suite (Limaye and Adegbija, 2018), and run on generated
//! signals or on a [`wfdb::Record`]. Each does its work on a thread of its own, so that a recorder
//! can tell that work from the start-up, the making of the input and the checks.
//!
//! ```
//! use nonvol_iomt::{Input, programs};
//!
//! let activity = programs::ALL.iter().find(|program| program.name == "activity").unwrap();
//! let measures = (activity.run)(Input { record: None, seed: 1 })?;
//! assert!(measures.iter().all(|measure| measure.passed()));
//! # Ok::<(), nonvol_iomt::Error>(())
//! ```

mod beats;
mod input;
mod measure;
pub mod programs;
mod synthesis;
pub mod wfdb;

pub use input::Input;
pub use measure::Measure;

/// Why a record could not be read or used.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct Error {
    /// The file, with its line if it is text.
    pub place: String,
    /// What is wrong there.
    pub cause: String,
}

impl Error {
    fn new(file: &std::path::Path, cause: impl ToString) -> Self {
        Self { place: file.display().to_string(), cause: cause.to_string() }
    }
}
