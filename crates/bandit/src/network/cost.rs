//! The work of training or reading networks, and its price in energy and time.

use nonvol_crossbar::Counts;
use nonvol_device::{Analog, Nanoseconds, Picojoules, Processor};
use serde::Serialize;

/// What was done for one arm.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Work {
    pub env_steps: u64,
    pub array: Counts,
    /// The writes that first put the network on the array.
    pub programming: Counts,
    pub digital_macs: u64,
    /// Digital passes through a network, each of which waits for the one before.
    pub digital_passes: u64,
    /// Whether it begins only once the other arrays have ended.
    pub comes_last: bool,
}

/// Counts, energy and time, over all arms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Cost {
    /// Steps of the environment.
    pub env_steps: u64,
    /// Products on the crossbars.
    pub mvms: u64,
    /// Writes to single cells while learning.
    pub cell_writes: u64,
    /// Writes that first put the networks on the crossbars.
    pub programming_writes: u64,
    /// Writes of either kind that ran out of pulses.
    pub failed_writes: u64,
    /// Multiply-accumulates on the processor.
    pub digital_macs: u64,
    /// The sum of the four energies below.
    pub energy_pj: Picojoules,
    /// The energy of `mvms`.
    pub product_pj: Picojoules,
    /// The energy of `cell_writes`.
    pub write_pj: Picojoules,
    /// The energy of `programming_writes`.
    pub programming_pj: Picojoules,
    /// The energy of `digital_macs`.
    pub digital_pj: Picojoules,
    /// The time of the slowest crossbar, since they work side by side, plus the processor's time.
    pub time_ns: Nanoseconds,
}

impl Cost {
    /// Prices the work of all arms. One launch of the processor serves a pass of every arm.
    pub(crate) fn new(arms: &[Work], device: &Analog, processor: &Processor) -> Self {
        let (mut cost, mut passes, mut slowest) = (Self::default(), 0, 0.0);
        for Work { env_steps, array, programming, digital_macs, digital_passes, comes_last } in arms
        {
            cost.env_steps += env_steps;
            cost.mvms += array.mvms;
            cost.cell_writes += array.cell_writes;
            cost.programming_writes += programming.cell_writes;
            cost.failed_writes += array.failed_writes + programming.failed_writes;
            cost.digital_macs += digital_macs;
            cost.product_pj += array.product_energy(device);
            cost.write_pj += array.write_energy(device);
            cost.programming_pj += programming.write_energy(device);
            let time = array.time(device) + programming.time(device);
            if *comes_last {
                cost.time_ns += time
            } else {
                slowest = time.0.max(slowest)
            }
            passes = passes.max(*digital_passes);
        }
        cost.time_ns.0 += slowest;
        cost.digital_pj = processor.mac_energy_pj * cost.digital_macs;
        cost.energy_pj = cost.array_pj() + cost.digital_pj;
        cost.time_ns +=
            processor.mac_latency_ns * cost.digital_macs + processor.launch_latency_ns * passes;
        cost
    }

    /// The energy spent in the crossbars, writes included.
    pub fn array_pj(&self) -> Picojoules {
        self.product_pj + self.write_pj + self.programming_pj
    }
}
