//! Matrix-vector products on an array of analog memory cells.
//!
//! Each weight is the difference of two conductances, which are programmed pulse by pulse, drift
//! and wear out. A [`TiledMatrix`] lays a matrix of any size over arrays, multiplies batches through
//! their converters, and counts the energy, time and wear. Rows are inputs and columns are outputs.
//!
//! ```
//! use nonvol_crossbar::{MatrixOptions, TiledMatrix};
//! use nonvol_device::{Analog, Device};
//!
//! let weights = [1.0, -0.5, 0.5, 0.25, -1.0, 0.0];
//! let a_day_later = MatrixOptions { time: Some(86_400.0), ..MatrixOptions::default() };
//! let mut matrix = TiledMatrix::new(&Analog::load("flash")?, &weights, 3, 2, &a_day_later, 0)?;
//!
//! let mut y = [0.0; 2];
//! matrix.multiply(&[1.0, 1.0, 0.5], &mut y)?;
//! assert!((y[0] - 1.0).abs() < 0.1 && (y[1] + 0.25).abs() < 0.1);
//! assert!(matrix.usage().write_pj > matrix.usage().product_pj);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Crossbar`] is one array with the same cells and products, for circuits that drive it
//! themselves, as the trainers' recurrent networks do. [`Wired`] solves wires that have resistance.

mod array;
mod cells;
mod converter;
mod counts;
mod error;
pub mod fit;
mod layout;
mod noise;
mod packed;
mod pairs;
mod programming;
mod sums;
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
