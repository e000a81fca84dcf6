//! The commands of nonvol, as functions.
//!
//! Each command is a module with `Options` and a `run` that returns its results. The command line
//! fills the same options that `serde` does, and prints the results through
//! [`nonvol_report::Report`]. [`Command::run_with_page`] also writes them as an HTML page. The work
//! runs on the current `rayon` thread pool. [`commands`] lists them all, and runs any by name.
//!
//! ```
//! let trace = tempfile::NamedTempFile::new()?;
//! std::fs::write(&trace, format!("1 W 0x40 {} 0\n", "ff".repeat(64)))?;
//!
//! let replay = nonvol::replay::run(&nonvol::replay::Options {
//!     traces: vec![trace.path().into()],
//!     scheme: vec!["dcw".into(), "fnw32".into()],
//!     ..Default::default()
//! })?;
//! assert_eq!((replay.results[0].bit_flips, replay.results[1].bit_flips), (512, 16));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod bandit;
pub mod classify;
pub mod cli;
mod command;
pub mod commands;
mod controller;
pub mod crossbar;
pub mod demo;
mod error;
mod input;
pub mod iomt;
pub mod lifetime;
mod names;
mod output;
mod prices;
pub mod profile;
mod progress;
mod quantity;
mod queue;
pub mod record;
pub mod recordings;
pub mod replay;
pub mod reproduce;
pub mod sweep;
pub mod syndrome;
pub mod threads;
pub mod trace;
mod wear_map;

pub use command::Command;
pub use controller::Controller;
pub use error::Error;
pub use quantity::{Bytes, Hertz};
