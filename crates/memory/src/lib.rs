//! A non-volatile main memory: what a program's writes cost, and how long the cells last.
//!
//! Requests flow one way. The controller numbers their lines and [classifies](workload) their
//! pages, a scheme proposes cells, a [leveller](levellers) places them, and the cell array counts
//! what changed. [`replay`] makes one pass, with or without [`timing`], and [`lifetime`] repeats
//! the trace until failure.
//!
//! ```
//! use nonvol_codec::schemes;
//! use nonvol_memory::replay::{Contender, Replay};
//! use nonvol_trace::Reader;
//!
//! let text = format!("1 W 0x40 {} 0\n", "0f".repeat(64));
//! let mut trace = Reader::new("example", std::io::Cursor::new(text))?;
//! let contenders = [Contender::new(schemes::named("dcw").unwrap())];
//! let outcome = Replay::default().run(&mut trace, &contenders)?;
//! assert_eq!(outcome.costs[0].sets, 256);
//! # Ok::<(), nonvol_memory::Error>(())
//! ```

mod address_map;
mod array;
mod controller;
mod error;
pub mod levellers;
pub mod lifetime;
pub mod replay;
mod reservoir;
mod rotation;
mod seed;
mod spool;
pub mod syndrome_training;
pub mod timing;
pub mod workload;

pub use error::Error;

/// The lines in a page.
pub const PAGE_LINES: usize = 64;
/// The bytes in a page, and in the frame that holds it.
pub const PAGE_BYTES: u64 = 4096;
/// The most pages in a memory, which is 64 GiB.
pub const MAX_PAGES: usize = 1 << 24;
