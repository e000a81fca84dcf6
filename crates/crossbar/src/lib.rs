//! Matrix-vector products on an array of analog memory cells.
//!
//! Each weight is the difference of two conductances. A [`Crossbar`] programs them pulse by
//! pulse, quantises its inputs, adds the device's read noise, and counts the energy, time and
//! wear of all that it does. Rows are inputs and columns are outputs.
//!
//! ```
//! use nonvol_crossbar::{Crossbar, Layout, Settings};
//! use nonvol_device::{Analog, Device};
//!
//! let rram = Analog::load("rram")?;
//! let mut crossbar = Crossbar::new(&rram, Layout::dense(3, 2)?, Settings::default(), 0)?;
//! let matrix = [[1.0, -0.5], [0.5, 0.25], [-1.0, 0.0]];
//! crossbar.program(&crossbar.layout().arrange(|row, column| matrix[row][column]))?;
//!
//! let y = crossbar.multiply(&[1.0, 1.0, 0.5])?;
//! assert!((y[0] - 1.0).abs() < 0.2 && (y[1] + 0.25).abs() < 0.2);
//! assert_eq!(crossbar.counts().macs, 6);
//! assert!(crossbar.counts().write_energy(&rram) > crossbar.counts().product_energy(&rram));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod array;
mod cells;
mod converter;
mod counts;
mod error;
pub mod fit;
mod layout;
mod noise;
mod pairs;
mod programming;
mod tiled;
mod transfer;
mod wires;

pub use array::{Crossbar, Settings};
pub use cells::{CellMap, Cells};
pub use converter::Converter;
pub use counts::Counts;
pub use error::Error;
pub use layout::{Block, Layout};
pub use tiled::{Effect, MatrixOptions, Product, Residual, TiledMatrix, Usage};
pub use wires::Wired;
