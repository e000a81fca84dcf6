//! Cell technologies: what a cell costs to read and write, and how long it lasts.
//!
//! A device is a TOML file that gives each figure with its source. Some are built in, and a path
//! to a user's own file works wherever a name does.
//!
//! ```
//! use nonvol_device::{Device, Digital, Picojoules};
//!
//! let pcm = Digital::load("pcm")?;
//! assert_eq!(pcm.write_energy(2, 0), Picojoules(27.0));
//! # Ok::<(), nonvol_device::Error>(())
//! ```

mod analog;
mod curve;
mod digital;
mod drift;
mod file;
mod json;
pub mod lanes;
mod processor;
mod programming;
mod source;
mod text;
mod units;
mod wear;

pub use analog::{Analog, Reading};
pub use curve::Curve;
pub use digital::Digital;
pub use drift::{Aged, Drift, Flicker, LONGEST_TIME_S, Snapshot};
pub use file::{Device, Error};
pub use json::{JsonError, parse_json};
pub use processor::Processor;
pub use programming::{Programming, Step};
pub use source::{Basis, Figure, Source, Sources};
pub use text::{check_length, read_text};
pub use units::{Nanoseconds, Picojoules};
pub use wear::{Stuck, Wear};
