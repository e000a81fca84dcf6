//! A matrix of any size, tiled over arrays.

mod accuracy;
mod batch;
mod design;
mod options;
mod slicing;
mod tile;
mod usage;

pub use accuracy::{Product, Residual};
pub use options::{Effect, MatrixOptions};
pub use usage::Usage;

use crate::{Block, CellMap, Error, converter::Extremes};
use design::Design;
use itertools::iproduct;
use nonvol_device::Analog;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use tile::Tile;

/// The most arrays in one matrix.
const MOST_ARRAYS: usize = 1 << 16;

/// A matrix on analog arrays, which multiplies batches of vectors.
///
/// Matrices and batches are row-major. Each array converts its own inputs and outputs, and their
/// results are added digitally. A seed gives the same results on any number of threads.
#[derive(Clone, Debug)]
pub struct TiledMatrix {
    design: Design,
    rows: usize,
    columns: usize,
    /// Column by column, then row by row, then slice by slice.
    tiles: Vec<Tile>,
    /// Whether the user chose the input range, or has no input converter, so it is not calibrated.
    keeps_input_range: bool,
    /// What only the converters count.
    usage: Usage,
    rng: Xoshiro256PlusPlus,
}

impl TiledMatrix {
    /// The most weights, each slice counted. One takes about 50 bytes.
    pub const MOST_WEIGHTS: usize = 1 << 27;

    /// Programs `rows` × `columns` weights on new arrays.
    pub fn new(
        device: &Analog,
        weights: &[f32],
        rows: usize,
        columns: usize,
        options: &MatrixOptions,
        seed: u64,
    ) -> Result<Self, Error> {
        Self::build(Design::new(device, options)?, weights, (rows, columns), seed)
    }

    fn build(
        design: Design,
        weights: &[f32],
        (rows, columns): (usize, usize),
        seed: u64,
    ) -> Result<Self, Error> {
        let (Design { tile_rows, tile_columns, .. }, slices) = (&design, design.slicing.slices);
        let size = |a: usize, b| a.saturating_mul(b).saturating_mul(slices as usize);
        let too_large =
            |fault| Err(Error::invalid("weights", format!("of {rows} × {columns} {fault}")));
        if !(1..=Self::MOST_WEIGHTS).contains(&size(rows, columns)) {
            return too_large(format!(
                "must number 1 to {}, each slice counted",
                Self::MOST_WEIGHTS
            ));
        }
        if size(rows.div_ceil(*tile_rows), columns.div_ceil(*tile_columns)) > MOST_ARRAYS {
            return too_large(format!("need over {MOST_ARRAYS} arrays; choose larger tiles"));
        }
        let peak = peak_weight(weights, rows, columns)?;

        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let spans =
            |all: usize, side: usize| (0..all).step_by(side).map(move |at| at..all.min(at + side));
        let places: Vec<_> =
            iproduct!(spans(columns, *tile_columns), spans(rows, *tile_rows), 0..slices)
                .map(|(columns, rows, slice)| (Block { rows, columns }, slice, rng.random()))
                .collect();
        let tile = |(block, slice, seed)| {
            let mut tile = Tile::new(&design, block, slice, seed)?;
            tile.program(&design, weights, columns, peak);
            tile.settle(&design).map(|()| tile)
        };
        let tiles = places.into_par_iter().map(tile).collect::<Result<_, Error>>()?;
        let keeps_input_range = design.driver.range.is_some() || design.device.input_bits.is_none();
        Ok(Self { design, rows, columns, tiles, keeps_input_range, usage: Usage::default(), rng })
    }

    /// The number of inputs.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of outputs.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Stores other weights in the same cells, which wears them. The cells start from where they
    /// have drifted to, and one that is within tolerance of its new target is left alone.
    pub fn program(&mut self, weights: &[f32]) -> Result<(), Error> {
        let (peak, design) = (peak_weight(weights, self.rows, self.columns)?, &self.design);
        self.tiles.par_iter_mut().try_for_each(|tile| {
            if let Some(drift) = &design.device.drift {
                tile.pairs.keep_drift(&drift.at(design.time_s));
            }
            tile.program(design, weights, self.columns, peak);
            tile.settle(design)
        })
    }

    /// The seconds from programming to products.
    pub fn time(&self) -> f64 {
        self.design.time_s
    }

    /// Makes later products happen this many seconds after programming.
    pub fn set_time(&mut self, seconds: f64) -> Result<(), Error> {
        design::check_time(seconds)?;
        self.design.time_s = seconds;
        self.tiles.par_iter_mut().try_for_each(|tile| tile.settle(&self.design))
    }

    /// Writes the product of each vector of `inputs` to `outputs`.
    pub fn multiply(&mut self, inputs: &[f32], outputs: &mut [f32]) -> Result<(), Error> {
        self.multiply_watching(inputs, outputs, |_, _| ())
    }

    /// The same, telling `peak` of the largest sums that each tile sees.
    fn multiply_watching(
        &mut self,
        inputs: &[f32],
        outputs: &mut [f32],
        mut peak: impl FnMut(usize, f32),
    ) -> Result<(), Error> {
        let needed = vectors(inputs, self.rows)?.saturating_mul(self.columns);
        Error::check_length("outputs", outputs.len(), needed)?;
        let (shape, seed) = ((self.rows, self.columns), self.rng.random());
        let tallies = batch::multiply(&self.design, &self.tiles, shape, inputs, outputs, seed);
        for (at, tally) in tallies.ok_or_else(|| Error::not_finite("inputs", inputs, self.rows))? {
            let Tile { pairs, transfer, .. } = &mut self.tiles[at];
            pairs.counts.add_products(tally.mvms + tally.repeated_mvms, &transfer.layout);
            self.usage.repeated_mvms += tally.repeated_mvms;
            self.usage.clipped_inputs += tally.clipped_inputs;
            self.usage.clipped_outputs += tally.clipped_outputs;
            peak(at, tally.peak);
        }
        Ok(())
    }

    /// Fixes the ranges that the options left open to suit these vectors, whose products are
    /// counted. Later values outside those ranges are clipped, and counted too.
    pub fn calibrate(&mut self, samples: &[f32]) -> Result<(), Error> {
        let mut outputs = vec![0.0; vectors(samples, self.rows)? * self.columns];
        let largest = finite_peak("samples", samples, self.rows)?;
        if largest == 0.0 {
            return Err(Error::invalid("samples", "are all zero, which gives a range of zero"));
        }
        if !self.keeps_input_range {
            self.design.driver.range = Some(largest);
        }
        self.tiles.iter_mut().for_each(|tile| tile.free_range(&self.design));
        let mut peaks = vec![0.0; self.tiles.len()];
        self.multiply_watching(samples, &mut outputs, |at, peak| peaks[at] = peak.max(peaks[at]))?;
        self.tiles
            .iter_mut()
            .zip(peaks)
            .for_each(|(tile, peak)| tile.fix_range(&self.design, peak));
        Ok(())
    }

    /// The weights that products apply on average, with programming error, drift and wires.
    pub fn weights(&self) -> Vec<f32> {
        let mut weights = vec![0.0; self.rows * self.columns];
        self.tiles.iter().for_each(|tile| tile.add_weights(&mut weights, self.columns));
        weights
    }

    /// The cells of one array as they were programmed. Arrays are numbered down each column of
    /// tiles in turn, with the slices of a tile together, the least significant first.
    pub fn cell_map(&self, array: usize) -> Option<CellMap> {
        self.tiles.get(array).map(|tile| CellMap::new(&tile.transfer.layout, &tile.pairs.cells))
    }

    /// The work done so far, and its price.
    pub fn usage(&self) -> Usage {
        self.usage.with(&self.tiles, &self.design.device)
    }
}

/// The number of vectors in a batch.
fn vectors(inputs: &[f32], rows: usize) -> Result<usize, Error> {
    if inputs.len().is_multiple_of(rows) {
        return Ok(inputs.len() / rows);
    }
    let fault = format!("has {} values, which are not whole vectors of {rows}", inputs.len());
    Err(Error::invalid("inputs", fault))
}

fn peak_weight(weights: &[f32], rows: usize, columns: usize) -> Result<f32, Error> {
    Error::check_length("weights", weights.len(), rows * columns)?;
    finite_peak("weights", weights, columns)
}

/// The largest magnitude in a matrix that is `width` across.
fn finite_peak(key: &str, values: &[f32], width: usize) -> Result<f32, Error> {
    let peak = Extremes::of(values).peak;
    if peak.is_finite() { Ok(peak) } else { Err(Error::not_finite(key, values, width)) }
}
