//! A network of one layer on one crossbar: a population code drives the rows, and each column is an
//! output. The first column is the index.
//!
//! It learns by the delta rule, in which a weight moves by its row's drive times its column's
//! error. That is all that an activity difference comes to when there is no hidden layer.

mod code;
mod ladder;

pub(crate) use code::{Code, Extent};
pub(crate) use ladder::{Ladder, TOP};

use super::reader::Learned;
use super::{
    accumulators::Accumulators,
    chip::{Chip, FULL_SCALE, Wiring},
    cost::Work,
};
use crate::error::{Error, within};
use crate::learning::recipe::{Diverged, Setup};
use fearless_simd::{Level, dispatch};
use nonvol_crossbar::{Cells, Converter, Crossbar, Layout};

/// The column that holds the index.
pub(crate) const INDEX: usize = 0;
const MOST_COLUMNS: usize = 64;
/// The fewest steps between the weights that are averaged.
const SAMPLED_EVERY: u64 = 16;

/// The two sides of the array in one product.
#[derive(Clone)]
pub(crate) struct Reading {
    drives: Vec<f32>,
    pub outputs: Vec<f32>,
}

pub(crate) struct Population {
    code: Code,
    pub crossbar: Crossbar,
    converter: Converter,
    level: Level,
}

/// An output is the mean over the grids, so it stays within the full scale.
fn wiring(code: &Code, columns: usize) -> Result<Wiring, Error> {
    let gains = vec![(code.grids() as f32).recip(); columns];
    Ok(Wiring { layout: Layout::dense(code.rows(), columns)?, weight_limit: 1.0, gains })
}

impl Population {
    fn new(code: Code, chip: &Chip, crossbar: Crossbar) -> Result<Self, Error> {
        Ok(Self { code, crossbar, converter: chip.converter()?, level: Level::new() })
    }

    /// A network for so many features from saved parts, which are checked.
    pub fn restore(
        (code, features): (&Code, usize),
        chip: &Chip,
        cells: &[Cells; 2],
        seed: u64,
    ) -> Result<Self, Error> {
        code.check(features)?;
        let columns = cells[0].conductance_us.len() / code.rows();
        within("the number of columns", columns, 1..=MOST_COLUMNS)?;
        Self::new(
            code.clone(),
            chip,
            chip.array(&wiring(code, columns)?, Some(cells), false, seed)?,
        )
    }

    /// Room for a product.
    pub fn reading(&self) -> Reading {
        let layout = self.crossbar.layout();
        Reading { drives: vec![0.0; layout.rows()], outputs: vec![0.0; layout.columns()] }
    }

    pub fn read(&mut self, features: &[f64], Reading { drives, outputs }: &mut Reading) {
        self.code.encode(features, self.converter, drives);
        dispatch!(self.level, simd => self.crossbar.cycle(simd, drives, outputs));
    }

    /// The digital arithmetic of encoding the inputs so far.
    pub fn encoding_macs(&self) -> u64 {
        self.crossbar.counts().mvms * self.code.corners() as u64
    }
}

/// A [`Population`] under training.
pub(crate) struct DeltaRule {
    pub network: Population,
    pub accumulators: Accumulators,
    /// The mean of the weights at the writes that [`Self::write_and_average`] made.
    mean: Vec<f32>,
    averaged: u64,
}

impl DeltaRule {
    /// Programs every weight to zero.
    pub fn new(setup: &Setup, code: Code, columns: usize) -> Result<Self, Error> {
        let mean = vec![0.0; code.rows() * columns];
        let (accumulators, crossbar) =
            Accumulators::new(setup, wiring(&code, columns)?, mean.clone())?;
        let network = Population::new(code, &setup.chip, crossbar)?;
        Ok(Self { network, accumulators, mean, averaged: 0 })
    }

    /// Moves the accumulators so that a reading's outputs would change by about `changes`.
    pub fn nudge<const COLUMNS: usize>(&mut self, reading: &Reading, changes: [f32; COLUMNS]) {
        let (network, weights) = (&self.network, &mut self.accumulators.weights);
        let (layout, steps) =
            (network.crossbar.layout(), changes.map(|it| it / FULL_SCALE.powi(2)));
        dispatch!(network.level, simd => layout.add_outer(simd, &reading.drives, &steps, weights));
        // Rows without drive need no arithmetic.
        self.accumulators.macs += (network.code.corners() * COLUMNS) as u64;
    }

    pub fn write(&mut self) -> Result<(), Diverged> {
        self.accumulators.write(&mut self.network.crossbar)
    }

    /// Writes, and counts the weights towards their mean.
    pub fn write_and_average(&mut self) -> Result<(), Diverged> {
        self.write()?;
        if self.averaged.is_multiple_of(SAMPLED_EVERY) {
            let share = ((self.averaged / SAMPLED_EVERY + 1) as f32).recip();
            let pairs = self.mean.iter_mut().zip(&self.accumulators.weights);
            pairs.for_each(|(mean, weight)| *mean += share * (weight - *mean));
            self.accumulators.macs += self.mean.len() as u64;
        }
        self.averaged += 1;
        Ok(())
    }

    /// Writes the mean weights, in which the noise of single steps has cancelled.
    pub fn settle(&mut self) -> Result<(), Diverged> {
        if self.averaged > 0 {
            self.accumulators.weights.copy_from_slice(&self.mean);
        }
        self.write()
    }

    /// The network as it would be deployed now, and the work that it has taken.
    pub fn deploy(&self, ladder: Ladder) -> Result<(Learned, Work), Error> {
        let (cells, mut work) = self.accumulators.deploy(&self.network.crossbar)?;
        work.digital_macs += self.network.encoding_macs();
        Ok((Learned::Population { code: self.network.code.clone(), ladder, cells }, work))
    }
}
