//! Streams of memory requests, plain or compressed. They are written in NVMain's text format, and
//! read in that of any [`Dialect`].
//!
//! A [`Reader`] holds a few blocks of text at a time, however long the trace is, and decompresses
//! on a second thread while its caller works.
//!
//! ```
//! use nonvol_trace::{Op, Reader};
//!
//! let text = format!("7 W 0x1040 {} 0\n", "ff".repeat(64));
//! let mut reader = Reader::new("example", std::io::Cursor::new(text))?;
//! while let Some(requests) = reader.next_batch()? {
//!     assert_eq!((requests[0].op, requests[0].address), (Op::Write, 0x1040));
//! }
//! assert_eq!(reader.summary().writes, 1);
//! # Ok::<(), nonvol_trace::Error>(())
//! ```

mod blocks;
mod compression;
mod cursor;
mod dialect;
mod dramsim3;
mod gem5;
mod nvmain;
mod ramulator;
mod reader;
pub mod record;
mod request;
mod summary;
pub mod synth;
mod text;
mod writer;

pub use compression::Compression;
pub use dialect::{Clock, Dialect};
pub use nvmain::{Format, Version};
pub use reader::{Error, Reader};
pub use request::{Op, Request};
pub use summary::Summary;
pub use writer::Writer;
