//! The work that a tiled matrix has done, and its price in energy, time and wear.

use super::tile::Tile;
use nonvol_device::{Analog, Nanoseconds, Picojoules};
use serde::Serialize;

/// Counts, energy, time and wear, since the matrix was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Usage {
    /// The arrays that hold the matrix.
    pub arrays: u64,
    /// Their cells, two for each slice of each weight.
    pub cells: u64,
    /// Products on single arrays, second phases and repeats included.
    pub mvms: u64,
    /// Those of them that repeated a product at a wider range.
    pub repeated_mvms: u64,
    /// Multiply-accumulates.
    pub macs: u64,
    /// Inputs that lay outside the input range.
    pub clipped_inputs: u64,
    /// Sums of single arrays' columns that lay outside the output range.
    pub clipped_outputs: u64,
    /// Writes to single cells that took at least one pulse.
    pub cell_writes: u64,
    /// Programming pulses.
    pub pulses: u64,
    /// Writes that did not bring a cell within tolerance.
    pub failed_writes: u64,
    /// Cells that ignore pulses, whether they were made so or wore out.
    pub stuck_cells: u64,
    /// The writes to the cell that has had most.
    pub most_writes: u32,
    /// Those writes as a share of the median cell's life.
    pub life_used: f64,
    /// The sum of the two energies below.
    pub energy_pj: Picojoules,
    /// The energy of the products.
    pub product_pj: Picojoules,
    /// The energy of the writes.
    pub write_pj: Picojoules,
    /// The sum of the two times below.
    pub time_ns: Nanoseconds,
    /// The time of the busiest array's products, since arrays work side by side.
    pub product_ns: Nanoseconds,
    /// The time of the busiest array's writes, one cell at a time.
    pub write_ns: Nanoseconds,
}

impl Usage {
    /// Fills in what the arrays themselves have counted.
    pub(super) fn with(mut self, tiles: &[Tile], device: &Analog) -> Self {
        let (mut most_mvms, mut most_pulses) = (0, 0);
        for pairs in tiles.iter().map(|tile| &tile.pairs) {
            let counts = pairs.counts;
            self.arrays += 1;
            self.mvms += counts.mvms;
            self.macs += counts.macs;
            self.cell_writes += counts.cell_writes;
            self.pulses += counts.pulses;
            self.failed_writes += counts.failed_writes;
            self.product_pj += counts.product_energy(device);
            self.write_pj += counts.write_energy(device);
            (most_mvms, most_pulses) = (counts.mvms.max(most_mvms), counts.pulses.max(most_pulses));
            for side in &pairs.cells {
                self.cells += side.writes.len() as u64;
                self.stuck_cells += side.stuck() as u64;
                self.most_writes = side.writes.iter().copied().fold(self.most_writes, u32::max);
            }
        }
        self.life_used = f64::from(self.most_writes) / device.endurance;
        self.energy_pj = self.product_pj + self.write_pj;
        self.product_ns = device.product_latency_ns * most_mvms;
        self.write_ns = device.pulse_latency_ns * most_pulses;
        self.time_ns = self.product_ns + self.write_ns;
        self
    }
}
