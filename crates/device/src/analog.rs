//! Cells that store a conductance. Conductances are in microsiemens, which keys spell `_us`.

use crate::{Curve, Drift, Figure, Flicker, Programming, Stuck, Wear};
use crate::{Device, Nanoseconds, Picojoules, Sources, file::check_amounts};
use crate::{lanes, lanes::power};
use serde::{Deserialize, Serialize};

/// A technology for crossbars.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Analog {
    /// The version of the file format.
    pub version: u32,
    /// The name that results show.
    pub name: String,
    /// The least conductance that a cell can hold.
    pub min_conductance_us: f32,
    /// The greatest conductance that a cell can hold.
    pub max_conductance_us: f32,
    /// A cell this near to its target is not written.
    pub tolerance_us: f32,
    /// The precision of the converter that drives a row. Without one, inputs are exact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_bits: Option<u32>,
    /// Whether a row takes either sign. If not, negative inputs take a second phase.
    #[serde(default)]
    pub signed_inputs: bool,
    /// The precision of the signed converter that reads a column. Without one, outputs are exact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_bits: Option<u32>,
    /// The standard deviation of one cell in µS, new on each read.
    pub read_noise: Curve,
    /// Further read noise, which grows with time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flicker_noise: Option<Flicker>,
    /// How a cell reaches its target.
    pub programming: Programming,
    /// How it changes afterwards.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<Drift>,
    /// The cells that are faulty when new.
    #[serde(default)]
    pub stuck: Stuck,
    /// The energy of one multiply-accumulate, converters included.
    pub mac_energy_pj: Picojoules,
    /// The time of one matrix-vector product.
    pub product_latency_ns: Nanoseconds,
    /// The energy of one programming pulse.
    pub pulse_energy_pj: Picojoules,
    /// The time of one programming pulse and the read that verifies it.
    pub pulse_latency_ns: Nanoseconds,
    /// The median number of writes that a cell survives.
    pub endurance: f64,
    /// What those writes do to it.
    #[serde(default)]
    pub wear: Wear,
    /// Where each figure comes from.
    #[serde(default)]
    pub sources: Sources,
}

impl Analog {
    /// The figures that energy and time rest on.
    pub fn prices(&self) -> Vec<Figure> {
        let figures = [
            ("mac_energy_pj", Some(self.mac_energy_pj.0)),
            ("product_latency_ns", Some(self.product_latency_ns.0)),
            ("pulse_energy_pj", Some(self.pulse_energy_pj.0)),
            ("pulse_latency_ns", Some(self.pulse_latency_ns.0)),
            ("programming", None),
        ];
        self.sources.cite(&self.name, &figures)
    }

    /// The noise of a read, `time_s` after programming.
    pub fn reading(&self, time_s: f64) -> Reading<'_> {
        let flicker = self.flicker_noise.as_ref().map(|noise| (&noise.share, noise.growth(time_s)));
        Reading { white: &self.read_noise, flicker }
    }

    /// A normal programming error can take a cell past its range, but not past this.
    #[inline]
    pub fn ceiling_us(&self) -> f32 {
        2.0 * self.max_conductance_us
    }

    /// The least and greatest conductance that cells reach, each with a share of its life used.
    #[inline(always)]
    pub fn windows<const N: usize>(&self, life_used: [f32; N]) -> ([f32; N], [f32; N]) {
        let (low, high) = self.window();
        if life_used == [0.0; N] {
            return ([low; N], [high; N]);
        }
        let loss = lanes!(l < N => {
            let share = power(life_used[l].min(1.0), self.wear.exponent);
            if life_used[l] > 0.0 { (high - low) * share } else { 0.0 }
        });
        let floor = lanes!(l < N => low + self.wear.low * loss[l]);
        (floor, lanes!(l < N => (high - self.wear.high * loss[l]).max(floor[l])))
    }

    /// Those of a new cell.
    #[inline]
    pub fn window(&self) -> (f32, f32) {
        (self.min_conductance_us, self.max_conductance_us)
    }
}

/// A device's read noise at one time.
#[derive(Clone, Copy, Debug)]
pub struct Reading<'a> {
    white: &'a Curve,
    /// The flicker noise's share of the conductance, and how far its variance has grown.
    flicker: Option<(&'a Curve, f32)>,
}

impl Reading<'_> {
    /// The variance of one read in µS², from what cells held when programmed and what they hold.
    #[inline(always)]
    pub fn variances<const N: usize>(self, programmed_us: [f32; N], held_us: [f32; N]) -> [f32; N] {
        let white = self.white.at_each(held_us);
        let (share, growth) = match self.flicker {
            Some((share, growth)) => (share.at_each(programmed_us), growth),
            None => ([0.0; N], 0.0),
        };
        lanes!(l < N => white[l].powi(2) + (held_us[l] * share[l]).powi(2) * growth)
    }
}

impl Device for Analog {
    const BUILT_IN: &[(&str, &str)] = &[
        ("rram", include_str!("../devices/analog/rram.toml")),
        ("rram-relaxing", include_str!("../devices/analog/rram-relaxing.toml")),
        ("pcm", include_str!("../devices/analog/pcm.toml")),
        ("flash", include_str!("../devices/analog/flash.toml")),
        ("ideal", include_str!("../devices/analog/ideal.toml")),
    ];

    fn check(&self) -> Result<(), (&'static str, &'static str)> {
        check_amounts([
            ("min_conductance_us", self.min_conductance_us.into()),
            ("mac_energy_pj", self.mac_energy_pj.0),
            ("product_latency_ns", self.product_latency_ns.0),
            ("pulse_energy_pj", self.pulse_energy_pj.0),
            ("pulse_latency_ns", self.pulse_latency_ns.0),
        ])?;
        let window = self.max_conductance_us - self.min_conductance_us;
        if !(1e-6..=1e6).contains(&window) {
            return Err(("max_conductance_us", "must exceed `min_conductance_us` by 1e-6 to 1e6"));
        }
        if !(0.0..window).contains(&self.tolerance_us) {
            return Err(("tolerance_us", "must be zero or more, and less than the cell's range"));
        }
        if self.input_bits.is_some_and(|bits| !(1..=16).contains(&bits)) {
            return Err(("input_bits", "must be from 1 to 16"));
        }
        if self.signed_inputs && self.input_bits == Some(1) {
            return Err(("input_bits", "must be at least 2 for signed inputs"));
        }
        if self.output_bits.is_some_and(|bits| !(2..=24).contains(&bits)) {
            return Err(("output_bits", "must be from 2 to 24"));
        }
        if !(1.0..f64::INFINITY).contains(&self.endurance) {
            return Err(("endurance", "must be a finite number, at least 1"));
        }
        let top = self.max_conductance_us;
        let laws = [
            ("read_noise", self.read_noise.check_spread(top)),
            ("flicker_noise", self.flicker_noise.as_ref().map_or(Ok(()), |law| law.check(top))),
            ("programming", self.programming.check(top)),
            ("drift", self.drift.as_ref().map_or(Ok(()), |law| law.check(top))),
            ("stuck", self.stuck.check()),
            ("wear", self.wear.check()),
        ];
        laws.into_iter().try_for_each(|(key, law)| law.map_err(|fault| (key, fault)))
    }
}
