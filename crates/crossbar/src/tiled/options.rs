//! What the user of a tiled matrix chooses.

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

/// A cause of error that can be switched off alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// Cells miss their targets
    Programming,
    /// Cells read differently each time
    ReadNoise,
    /// Cells change after they are programmed
    Drift,
    /// Some new cells ignore pulses
    Stuck,
    /// Writes narrow a cell's window until it sticks
    Wear,
    /// Weights are rounded to their bits
    WeightRounding,
    /// Inputs are rounded and clipped
    InputConverter,
    /// Outputs are rounded and clipped
    OutputConverter,
    /// Each column adds noise
    OutputNoise,
    /// Wires have resistance
    Wires,
}

impl Effect {
    /// Every effect.
    pub fn all() -> &'static [Self] {
        clap::ValueEnum::value_variants()
    }
}

impl Display for Effect {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// How a matrix is laid on arrays, and how they are read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Arrays", allow_negative_numbers = true)]
pub struct MatrixOptions {
    /// The most rows in one array [default: 256]
    #[arg(long, value_name = "N")]
    pub tile_rows: Option<usize>,
    /// The most columns in one array [default: 256]
    #[arg(long, value_name = "N")]
    pub tile_columns: Option<usize>,
    /// Arrays that share the bits of each weight [default: 1]
    #[arg(long, value_name = "N")]
    pub slices: Option<u32>,
    /// Bits of a weight's magnitude [default: not rounded in one slice, else 8]
    #[arg(long, value_name = "N")]
    pub weight_bits: Option<u32>,
    /// Scale each column of an array by its own largest weight, not by the matrix's
    #[arg(long)]
    pub column_scales: bool,
    /// Precision of the converter that drives a row [default: the device's]
    #[arg(long, value_name = "N")]
    pub input_bits: Option<u32>,
    /// Precision of the converter that reads a column [default: the device's]
    #[arg(long, value_name = "N")]
    pub output_bits: Option<u32>,
    /// Clip inputs at ±X [default: scale each vector to its largest]
    #[arg(long, value_name = "X")]
    pub input_range: Option<f32>,
    /// Clip columns at ±X times the current of one full cell at full drive [default: calibrate
    /// from the weights, and repeat a product that would clip at twice the range]
    #[arg(long, value_name = "X")]
    pub output_range: Option<f32>,
    /// Noise of each column, in the unit of --output-range [default: 0]
    #[arg(long, value_name = "X")]
    pub output_noise: Option<f32>,
    /// Time from programming to the products [default: 1]
    #[arg(long, value_name = "SECONDS")]
    pub time: Option<f64>,
    /// Do not rescale an array's outputs for what its cells have lost to drift
    #[arg(long)]
    pub no_drift_compensation: bool,
    /// Resistance of the wire between neighbouring cells [default: 0]
    #[arg(long, value_name = "OHMS")]
    pub wire_ohms: Option<f64>,
    /// Share of cells stuck at the least conductance [default: the device's]
    #[arg(long, value_name = "SHARE")]
    pub stuck_low: Option<f64>,
    /// Share of cells stuck at the greatest conductance [default: the device's]
    #[arg(long, value_name = "SHARE")]
    pub stuck_high: Option<f64>,
    /// Median writes that a cell survives [default: the device's]
    #[arg(long, value_name = "N")]
    pub endurance: Option<f64>,
    /// Effects to switch off
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    pub without: Vec<Effect>,
}
