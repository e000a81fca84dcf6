//! The programs, one to a file.

mod activity;
mod aes;
mod apdet;
mod hrv;
mod imghist;
mod iradon;
mod kmeans;
mod lzw;
pub(crate) mod sqrs;
mod wabp;

use crate::{Error, Input, Measure};

/// A program.
#[derive(Clone, Copy, Debug)]
pub struct Named {
    /// Its name.
    pub name: &'static str,
    /// What it does.
    pub about: &'static str,
    /// What it takes from a record, or `None` if it has no use for one.
    pub takes: Option<&'static str>,
    /// Makes its input, does its work and checks the output.
    pub run: fn(Input) -> Result<Vec<Measure>, Error>,
}

/// Every program.
pub const ALL: &[Named] = &[
    sqrs::PROGRAM,
    wabp::PROGRAM,
    hrv::PROGRAM,
    activity::PROGRAM,
    apdet::PROGRAM,
    imghist::PROGRAM,
    iradon::PROGRAM,
    kmeans::PROGRAM,
    aes::PROGRAM,
    lzw::PROGRAM,
];

/// Does a program's work on a thread of its own, with a stack and a heap that hold nothing else.
fn work<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(job).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
