//! Write schemes: each turns a 64-byte [`Line`] into memory [`Cells`] and back.
//!
//! A scheme only proposes cells. Whoever holds the cells counts what changed, so no scheme grades
//! itself. Without the `std` feature the crate needs no allocator, and suits firmware.
//!
//! ```
//! use nonvol_codec::{Cells, Hint, Line, Scheme, schemes::FlipNWrite};
//!
//! let scheme = FlipNWrite::<32>;
//! let ones = Line([u64::MAX; 8]);
//! let mut cells = Cells::ZERO;
//! scheme.encode(&ones, Hint::default(), &mut cells);
//!
//! // Sixteen flags flip in place of 512 data cells.
//! assert_eq!(cells.distance(&Cells::ZERO), 16);
//! assert_eq!(scheme.decode(&cells), ones);
//! ```
#![cfg_attr(not(feature = "std"), no_std)]

mod bits;
mod cells;
mod line;
mod logic;
mod patterns;
pub mod schemes;
pub mod syndrome;

pub use cells::Cells;
pub use line::Line;
pub use logic::{Circuit, Logic};

#[doc(hidden)]
pub use fearless_simd as simd;

/// The number of workload classes that a write can belong to.
pub const CLASSES: usize = 4;

/// What the controller knows of a write besides its data. Decoding never needs it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hint {
    /// The writes that these cells have had.
    pub writes: u64,
    /// The workload class of the line's page, below [`CLASSES`].
    pub class: u8,
}

/// A way to store a line in cells.
pub trait Scheme: Send + Sync {
    /// The cells that the scheme needs beyond the 512 for data, at most 512.
    fn spare_cells(&self) -> usize;

    /// Changes the stored `cells` so that they hold `line`.
    fn encode(&self, line: &Line, hint: Hint, cells: &mut Cells);

    /// The line that `cells` hold.
    fn decode(&self, cells: &Cells) -> Line;

    /// Cells that hold the same line as `wanted`, for a write whose check found that the cells in
    /// `stuck` no longer change. They differ from the present `cells` in as few of those as the
    /// scheme can manage, and error correction must replace the ones that still differ.
    fn mask(&self, wanted: &Cells, _stuck: &Cells, _cells: &Cells) -> Cells {
        *wanted
    }

    /// The most of these `stuck` cells that [`Self::mask`] leaves to error correction, for any line.
    fn unmasked(&self, stuck: &Cells) -> usize {
        stuck.distance(&Cells::ZERO) as usize
    }

    /// Whether a write reads the cells first, and programs only those that differ. A scheme that
    /// does not compare programs every cell, so its cost is known without the data.
    fn compares(&self) -> bool {
        true
    }

    /// The hardware that encodes and decodes, which gives their time and energy.
    fn logic(&self) -> Logic {
        Logic::default()
    }

    /// Shows the scheme a line that the program wrote. Lines stored earlier must still decode.
    fn observe(&mut self, _line: &Line, _class: u8) {}

    /// Shows the scheme the same write with a `number` that only its line has, so that it can follow
    /// some lines from write to write. Lines stored earlier must still decode.
    fn follow(&mut self, _number: u32, _line: &Line) {}

    /// A tick of the controller's timer. Lines stored earlier must still decode.
    fn end_epoch(&mut self) {}

    /// The bytes of learned tables that decoding needs.
    fn table_bytes(&self) -> usize {
        0
    }
}

/// Compiles an expression once for each vector instruction set, and runs the best one that the
/// processor has. The functions that it calls gain only if they are inlined. With `name =>`
/// before it, the expression gets the token of that instruction set.
#[macro_export]
macro_rules! vectorised {
    ($simd:ident => $work:expr) => {{
        use $crate::simd::Level;
        $crate::simd::dispatch!(Level::try_detect().unwrap_or(Level::baseline()), $simd => $work)
    }};
    ($work:expr) => {
        $crate::vectorised!(_simd => $work)
    };
}
