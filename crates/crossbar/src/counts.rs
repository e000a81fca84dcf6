//! The work that an array has done, and its price.

use crate::Layout;
use nonvol_device::{Analog, Nanoseconds, Picojoules};
use serde::{Deserialize, Serialize};

/// Events on one array.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Matrix-vector products.
    pub mvms: u64,
    /// Multiply-accumulates: one for each cell pair in each product.
    pub macs: u64,
    /// Writes to single cells that took at least one pulse.
    pub cell_writes: u64,
    /// Programming pulses.
    pub pulses: u64,
    /// Writes that ran out of pulses before the cell read within tolerance.
    pub failed_writes: u64,
}

impl Counts {
    #[inline(always)]
    pub(crate) fn add_products(&mut self, products: u64, layout: &Layout) {
        self.mvms += products;
        self.macs += products * layout.pairs() as u64;
    }

    /// The energy of the products.
    pub fn product_energy(&self, device: &Analog) -> Picojoules {
        device.mac_energy_pj * self.macs
    }

    /// The energy of the writes.
    pub fn write_energy(&self, device: &Analog) -> Picojoules {
        device.pulse_energy_pj * self.pulses
    }

    /// The time of the products and the writes, with cells written one at a time.
    pub fn time(&self, device: &Analog) -> Nanoseconds {
        device.product_latency_ns * self.mvms + device.pulse_latency_ns * self.pulses
    }
}
