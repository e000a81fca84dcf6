//! Learning without backpropagation. The output is nudged, the feedback weights carry the nudge
//! inwards, and each weight learns from the change at its own two ends:
//!
//! Dᵢⱼ = (u′ᵢ·u′ⱼ − uᵢ·uⱼ)/31², with u from the free phase and u′ from the nudged one.

use super::{accumulators::Accumulators, chip::FULL_SCALE, cost::Work};
use super::{
    feedback::{Circuit, Network},
    reader::Learned,
    readout::Readout,
};
use crate::Error;
use crate::learning::recipe::{Diverged, Setup};
use fearless_simd::{Level, dispatch};

/// A network under training.
pub(crate) struct ActivityDifference {
    pub network: Network,
    pub accumulators: Accumulators,
    rates: Vec<f32>,
}

impl ActivityDifference {
    /// Programs the first weights.
    pub fn new(
        setup: &Setup,
        circuit: Circuit,
        weights: Vec<f32>,
        rates: Vec<f32>,
    ) -> Result<Self, Error> {
        let (accumulators, crossbar) = Accumulators::new(setup, circuit.wiring(), weights)?;
        Ok(Self { network: Network::new(circuit, &setup.chip, crossbar)?, accumulators, rates })
    }

    /// Runs a nudged phase after a read, and adds D to `sums`.
    pub fn nudge(&mut self, nudge: f32, cycles: usize, sums: &mut [f32]) {
        let free = self.network.activity;
        self.network.run(cycles, nudge);
        let layout = self.network.crossbar.layout();
        for (activity, sign) in [(&self.network.activity, 1.0), (&free, -1.0)] {
            let by_column = activity.by_column().map(|u| u * (sign / (FULL_SCALE * FULL_SCALE)));
            dispatch!(Level::new(), simd => layout.add_outer(simd, &activity.0, &by_column, sums));
        }
        self.accumulators.macs += 2 * sums.len() as u64;
    }

    /// Moves each accumulator by its rate times `size` times its entry in `direction`, and
    /// writes the cells that are then out of tolerance.
    pub fn step(&mut self, size: f32, direction: &[f32]) -> Result<(), Diverged> {
        let weights = &mut self.accumulators.weights;
        dispatch!(Level::new(), _ => advance(weights, &self.rates, size, direction));
        self.accumulators.macs += direction.len() as u64;
        self.accumulators.write(&mut self.network.crossbar)
    }

    /// The network as it would be deployed now, and the work that it has taken.
    pub fn deploy(&self, readout: Readout) -> Result<(Learned, Work), Error> {
        let (cells, work) = self.accumulators.deploy(&self.network.crossbar)?;
        Ok((Learned::Crossbar { circuit: self.network.circuit.clone(), readout, cells }, work))
    }
}

#[inline(always)]
fn advance(weights: &mut [f32], rates: &[f32], size: f32, direction: &[f32]) {
    for ((weight, rate), direction) in weights.iter_mut().zip(rates).zip(direction) {
        *weight += rate * size * direction;
    }
}
