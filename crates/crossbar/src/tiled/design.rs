//! A device and its options, checked and with every default filled in.

use super::slicing::Slicing;
use super::{Effect, MatrixOptions};
use crate::pairs::{Landing, Writing};
use crate::{Converter, Error, converter::Driver};
use nonvol_device::{Analog, LONGEST_TIME_S, Programming, Stuck, Wear};

/// The usual side of an array, which is the size that the devices' latencies are for.
const USUAL_SIDE: usize = 256;
/// The longest side of an array.
const LONGEST_SIDE: usize = 4096;

/// All that the arrays of a matrix share. An effect that is off has left no trace here.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Design {
    pub device: Analog,
    pub tile_rows: usize,
    pub tile_columns: usize,
    pub slicing: Slicing,
    pub column_scales: bool,
    pub writing: Writing,
    pub driver: Driver,
    pub output_converter: Option<Converter>,
    pub output_range: Option<f32>,
    pub output_noise: f32,
    pub read_noise: bool,
    pub time_s: f64,
    pub drift_compensation: bool,
    pub wire_ohms: f64,
}

impl Design {
    pub fn new(device: &Analog, options: &MatrixOptions) -> Result<Self, Error> {
        check(options)?;
        let on = |effect| !options.without.contains(&effect);
        let mut device = Analog {
            input_bits: options.input_bits.or(device.input_bits),
            output_bits: options.output_bits.or(device.output_bits),
            stuck: Stuck {
                low: options.stuck_low.unwrap_or(device.stuck.low),
                high: options.stuck_high.unwrap_or(device.stuck.high),
            },
            endurance: options.endurance.unwrap_or(device.endurance),
            ..device.clone()
        };
        if device.stuck.low + device.stuck.high > 1.0 {
            return Err(Error::invalid("stuck_high", "and the share stuck low add up to over 1"));
        }
        Error::check_device(&device)?;
        device.input_bits.take_if(|_| !on(Effect::InputConverter));
        device.output_bits.take_if(|_| !on(Effect::OutputConverter));
        device.drift.take_if(|_| !on(Effect::Drift));
        if !on(Effect::Stuck) {
            device.stuck = Stuck::default();
        }
        if !on(Effect::Wear) {
            device.endurance = 1e18;
            device.wear = Wear { spread: 0.0, low: 0.0, high: 0.0, ..device.wear };
        }
        let misses = device.tolerance_us > 0.0
            || !matches!(&device.programming, Programming::Gaussian { error, .. } if error.constant() == Some(0.0));
        let noisy = device.read_noise.constant() != Some(0.0) || device.flicker_noise.is_some();
        let input_range = options.input_range.filter(|_| on(Effect::InputConverter));
        Ok(Self {
            tile_rows: options.tile_rows.unwrap_or(USUAL_SIDE),
            tile_columns: options.tile_columns.unwrap_or(USUAL_SIDE),
            slicing: Slicing::new(options.slices, options.weight_bits, on(Effect::WeightRounding))?,
            column_scales: options.column_scales,
            writing: Writing {
                weight_limit: 1.0,
                landing: if misses && on(Effect::Programming) {
                    Landing::Pulsed
                } else {
                    Landing::Exact
                },
                read_noise: true,
                retry_failed: true,
                slack: 1.0,
            },
            driver: Driver::new(&device, input_range),
            output_converter: device.output_bits.map(Converter::signed),
            output_range: options.output_range.filter(|_| on(Effect::OutputConverter)),
            output_noise: options.output_noise.filter(|_| on(Effect::OutputNoise)).unwrap_or(0.0),
            read_noise: noisy && on(Effect::ReadNoise),
            time_s: options.time.unwrap_or(1.0),
            drift_compensation: !options.no_drift_compensation,
            wire_ohms: options.wire_ohms.filter(|_| on(Effect::Wires)).unwrap_or(0.0),
            device,
        })
    }

    /// Whether cells are placed so coarsely that their weights can be rounded to 16 bits, which
    /// moves none by more than about a thousandth of the tolerance.
    pub fn is_coarse(&self) -> bool {
        let (low, high) = self.device.window();
        self.writing.landing == Landing::Pulsed && self.device.tolerance_us >= 0.02 * (high - low)
    }
}

pub(super) fn check_time(seconds: f64) -> Result<(), Error> {
    Error::check_range("time", seconds, 0.0..=LONGEST_TIME_S)
}

fn check(options: &MatrixOptions) -> Result<(), Error> {
    macro_rules! within {
        ($($key:ident: $range:expr),*) => {
            $(options.$key.map_or(Ok(()), |it| Error::check_range(stringify!($key), it, $range))?;)*
        };
    }
    within!(
        tile_rows: 1..=LONGEST_SIDE,
        tile_columns: 1..=LONGEST_SIDE,
        input_range: 1e-30..=1e30,
        output_range: 1e-9..=1e9,
        output_noise: 0.0..=1e9,
        wire_ohms: 0.0..=1e9,
        stuck_low: 0.0..=1.0,
        stuck_high: 0.0..=1.0
    );
    options.time.map_or(Ok(()), check_time)
}

impl MatrixOptions {
    /// Checks the options for a device, as making a matrix would.
    pub fn check(&self, device: &Analog) -> Result<(), Error> {
        Design::new(device, self).map(drop)
    }
}
