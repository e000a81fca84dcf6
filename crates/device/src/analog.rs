//! Cells that store a conductance. Conductances are in microsiemens, which keys spell `_us`.

use crate::{Curve, Drift, Figure, Flicker, Programming, Stuck, Wear};
use crate::{Device, Nanoseconds, Picojoules, Sources, file::check_amounts};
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

    /// The variance of one read in µS², `time_s` after programming, as a function of what the cell
    /// held then and what it holds now.
    pub fn read_variance(&self, time_s: f64) -> impl Fn(f32, f32) -> f32 {
        let flicker = self.flicker_noise.as_ref().map(|noise| (&noise.share, noise.growth(time_s)));
        move |programmed_us, held_us| {
            let slow = |(share, growth): (&Curve, f32)| {
                (held_us * share.at(programmed_us)).powi(2) * growth
            };
            self.read_noise.at(held_us).powi(2) + flicker.map_or(0.0, slow)
        }
    }

    /// A normal programming error can take a cell past its range, but not past this.
    #[inline]
    pub fn ceiling_us(&self) -> f32 {
        2.0 * self.max_conductance_us
    }

    /// The least and greatest conductance that a cell reaches with a share of its life used.
    #[inline]
    pub fn window(&self, life_used: f32) -> (f32, f32) {
        let (low, high) = (self.min_conductance_us, self.max_conductance_us);
        if life_used == 0.0 {
            return (low, high);
        }
        let loss = (high - low) * life_used.min(1.0).powf(self.wear.exponent);
        let floor = low + self.wear.low * loss;
        (floor, (high - self.wear.high * loss).max(floor))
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
