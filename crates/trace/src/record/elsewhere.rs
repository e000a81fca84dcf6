//! The refusal on systems other than Linux.

use super::{Cache, Ending, Error, Event, Program, Window};
use std::{convert::Infallible, path::PathBuf};

fn refusal() -> Error {
    Error::Unavailable("recording needs Linux; record there, and bring the trace here".into())
}

/// Would build the Valgrind tool.
pub fn prepare() -> Result<PathBuf, Error> {
    Err(refusal())
}

/// A recording, of which there are none on this system.
pub struct Recording(Infallible);

impl Recording {
    /// Refuses.
    pub fn start(_: &Program, _: Cache, _: Window) -> Result<Self, Error> {
        Err(refusal())
    }

    /// Cannot be called.
    pub fn next_batch(&mut self) -> Result<Option<&[Event]>, Error> {
        match self.0 {}
    }

    /// Cannot be called.
    pub fn finish(&mut self) -> Result<Ending, Error> {
        match self.0 {}
    }
}
