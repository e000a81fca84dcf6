//! The hardware that a network lies on.

use super::write_policy::WritePolicy;
use crate::Error;
use nonvol_crossbar::{Cells, Converter, Crossbar, Layout, Settings};
use nonvol_device::Analog;
use serde::{Deserialize, Serialize};

/// The strongest drive on a row.
pub(crate) const FULL_SCALE: f32 = 31.0;

/// The chip, which the user chooses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Chip {
    pub device: Analog,
    /// The noise of each column in each cycle, in steps of a 5-bit input. It stands for all read
    /// noise, so single cells add none.
    pub noise: f32,
    /// Only training writes, so a saved model has no use for this.
    #[serde(skip)]
    pub write_policy: WritePolicy,
}

/// How a network uses an array.
pub(crate) struct Wiring {
    pub layout: Layout,
    pub weight_limit: f32,
    /// The gain of each column.
    pub gains: Vec<f32>,
}

impl Chip {
    pub fn converter(&self) -> Result<Converter, Error> {
        Ok(Converter::new(self.device.input_bits.unwrap_or(Converter::FINEST), FULL_SCALE)?)
    }

    /// An array of the given cells, or else of new ones.
    pub fn array(
        &self,
        wiring: &Wiring,
        cells: Option<&[Cells; 2]>,
        exact_writes: bool,
        seed: u64,
    ) -> Result<Crossbar, Error> {
        let settings = Settings {
            weight_limit: wiring.weight_limit,
            gains: Some(wiring.gains.clone()),
            output_noise: self.noise,
            read_noise: false,
            exact_writes,
            retry_failed: self.write_policy.retries,
            slack: self.write_policy.slack,
        };
        let layout = wiring.layout.clone();
        Ok(match cells {
            Some(cells) => Crossbar::restore(&self.device, layout, settings, cells.clone(), seed)?,
            None => Crossbar::new(&self.device, layout, settings, seed)?,
        })
    }
}
