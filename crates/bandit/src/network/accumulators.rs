//! The digital side of an array under training.

use super::{chip::Wiring, cost::Work};
use crate::Error;
use crate::learning::recipe::{Diverged, Setup};
use fearless_simd::{Level, dispatch};
use nonvol_crossbar::{Cells, Counts, Crossbar};

/// A digital copy of each weight, which keeps steps too small for a cell to take.
pub(crate) struct Accumulators {
    pub weights: Vec<f32>,
    /// The digital arithmetic of the training so far.
    pub macs: u64,
    setup: Setup,
    wiring: Wiring,
    programming: Counts,
}

impl Accumulators {
    /// Programs an array with the first weights. Ex situ, it is a software model with exact cells.
    pub fn new(
        setup: &Setup,
        wiring: Wiring,
        mut weights: Vec<f32>,
    ) -> Result<(Self, Crossbar), Error> {
        clip(&mut weights, wiring.weight_limit);
        let worn = setup.worn.as_ref().filter(|_| !setup.ex_situ);
        let mut crossbar = setup.chip.array(&wiring, worn, setup.ex_situ, setup.array_seed)?;
        crossbar.program(&weights)?;
        let (programming, setup) = (crossbar.take_counts(), setup.clone());
        Ok((Self { weights, macs: 0, setup, wiring, programming }, crossbar))
    }

    /// Clips the weights to their range, and writes the cells that are out of tolerance.
    pub fn write(&mut self, crossbar: &mut Crossbar) -> Result<(), Diverged> {
        let (weights, limit) = (&mut self.weights, self.wiring.weight_limit);
        dispatch!(Level::new(), _ => clip(weights, limit));
        // The clamp lets only NaN through, so that is all that the array can refuse.
        crossbar.program(weights).map_err(|_| Diverged::OVERFLOW)
    }

    /// The cells as they would be deployed now, and the work that they have taken.
    pub fn deploy(&self, trained: &Crossbar) -> Result<(Box<[Cells; 2]>, Work), Error> {
        let Setup { chip, worn, ex_situ, array_seed, .. } = &self.setup;
        let mut work = Work { digital_macs: self.macs, ..Work::default() };
        let cells = if *ex_situ {
            let mut crossbar = chip.array(&self.wiring, worn.as_ref(), false, *array_seed)?;
            crossbar.program(&self.weights)?;
            work.programming = crossbar.counts();
            work.digital_passes = trained.counts().mvms;
            work.digital_macs += trained.counts().macs;
            crossbar.cells().clone()
        } else {
            (work.array, work.programming) = (trained.counts(), self.programming);
            trained.cells().clone()
        };
        Ok((Box::new(cells), work))
    }
}

#[inline(always)]
fn clip(weights: &mut [f32], limit: f32) {
    weights.iter_mut().for_each(|weight| *weight = weight.clamp(-limit, limit));
}
