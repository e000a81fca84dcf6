//! Turns measurements of cells into a device.
//!
//! Pulse data give the effect of one pulse of each polarity, and the read noise. Retention data give
//! the drift. Both give the range, and a base device gives the rest. Each law is a few straight
//! lines against the conductance, found by linear least squares.
//!
//! ```
//! use nonvol_crossbar::fit::{Measurements, fit};
//! use nonvol_device::{Analog, Device};
//!
//! let mut data = Measurements::default();
//! for level in [10.0, 20.0, 30.0] {
//!     data.add_retention(vec![(0.0, level), (3600.0, 0.9 * level)])?;
//! }
//! let device = fit(data, &Analog::load("rram")?, None, "Our wafer 7")?.device;
//! let (shift, _) = device.drift.unwrap().at(3600.0).shift_and_spread(25.0);
//! assert!((shift + 2.5).abs() < 0.01);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod base;
mod knots;
mod measurements;
mod quantiles;
mod ramps;
mod retention;
mod scoring;

pub use measurements::{Direction, Measurements, PulseReading, StepQuantiles};
pub use scoring::{Comparison, Overlay, Score, Subject};

use nonvol_device::{Analog, Basis, Curve, Device, Programming, Source, Step};
use scoring::Evidence;
use std::ops::RangeInclusive;

/// The least and greatest conductance, in µS.
type Window = RangeInclusive<f64>;

/// Why measurements give no device.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// A device, and how well it matches the measurements that it came from.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The device, which still has its base's name.
    pub device: Analog,
    /// The keys of the figures that the measurements gave.
    pub fitted: Vec<&'static str>,
    /// The error of each fitted law.
    pub scores: Vec<Score>,
    /// The laws beside the measurements, for plotting.
    pub comparisons: Vec<Comparison>,
}

/// Fits a device, whose sources cite the measurements as `citation`.
///
/// Its range is `range_us` if that is given. Otherwise it is that of the measurements, or that of
/// the base if they are normalised.
pub fn fit(
    mut data: Measurements,
    base: &Analog,
    range_us: Option<[f64; 2]>,
    citation: &str,
) -> Result<Fit, Error> {
    let window = settle_window(&mut data, base, range_us)?;
    let (mut device, mut evidence) = (base::carry(base, &window), Evidence::default());
    let mut fitted = Vec::new();
    if range_us.is_none() && !data.is_normalised {
        fitted.extend(["min_conductance_us", "max_conductance_us"]);
    }

    let [set, reset] = Direction::BOTH.map(|way| fit_step(&data, way, &window, &mut evidence));
    let (set, reset) = (set?, reset?);
    let or_mirrored = |own: &Option<Step>, other: &Option<Step>| {
        own.clone().or_else(|| Some(base::mirror(other.as_ref()?, &window)))
    };
    if let Some((set, reset)) = or_mirrored(&set, &reset).zip(or_mirrored(&reset, &set)) {
        pulse(&mut device, set, reset)?;
        fitted.push("programming");
    }
    if let Some(noise) = ramps::read_noise(&data.ramps, &window) {
        (device.read_noise, device.flicker_noise) = (Curve::Constant(knots::rounded(noise)), None);
        device.sources.0.remove("flicker_noise");
        fitted.push("read_noise");
    }
    if let Some(drift) = retention::fit(&data.histories, &window, &mut evidence) {
        device.drift = Some(drift);
        fitted.push("drift");
    }
    if evidence.scores.is_empty() {
        return Err(Error("no cell has two readings within the range".into()));
    }

    for &key in &fitted {
        let scale = if data.is_normalised { ", on an assumed scale" } else { "" };
        let is_mirrored = key == "programming" && set.is_some() != reset.is_some();
        let guess = if is_mirrored { ". One polarity is assumed to mirror the other" } else { "" };
        let basis =
            if data.is_normalised || is_mirrored { Basis::Derived } else { Basis::Measured };
        let note = format!("Fitted to {citation}{scale}{guess}");
        device.sources.0.insert(key.into(), Source { basis, second_hand: false, note });
    }
    device.check().map_err(|(key, fault)| Error(format!("the fitted `{key}` {fault}")))?;
    Ok(Fit { device, fitted, scores: evidence.scores, comparisons: evidence.comparisons })
}

/// Chooses the device's range, and stretches normalised measurements over it.
fn settle_window(
    data: &mut Measurements,
    base: &Analog,
    range_us: Option<[f64; 2]>,
) -> Result<Window, Error> {
    if let Some([low, high]) = range_us.filter(|_| !data.is_normalised) {
        return Ok(low..=high);
    }
    let (low, high) = data.window().ok_or(Error("no cell has two readings".into()))?.into_inner();
    if high <= low {
        return Err(Error("all cells are at one level, so their range must be given".into()));
    }
    if data.is_normalised {
        let usual = [base.min_conductance_us, base.max_conductance_us].map(f64::from);
        let [from, to] = range_us.unwrap_or(usual);
        data.stretch(|value| from + (to - from) * (value - low) / (high - low));
        return Ok(from..=to);
    }
    let fault = match low {
        _ if low < -0.05 * (high - low) => "go well below zero",
        _ if !(1e-6..=1e6).contains(&(high - low)) || high > 1e7 => "are unlike any cell's",
        _ => return Ok(low.max(0.0)..=high),
    };
    Err(Error(format!("conductances from {low:.2e} to {high:.2e} µS {fault}; is the unit right?")))
}

/// The effect of the pulses in one direction, if they were measured.
fn fit_step(
    data: &Measurements,
    direction: Direction,
    window: &Window,
    evidence: &mut Evidence,
) -> Result<Option<Step>, Error> {
    let ramps = ramps::fit(&data.ramps, direction, window, evidence);
    match (ramps, quantiles::fit(&data.steps[direction as usize], direction, window, evidence)) {
        (Some(_), Some(_)) => {
            Err(Error(format!("{direction} pulses are given both as ramps and as a table")))
        }
        (ramps, table) => Ok(ramps.or(table)),
    }
}

/// Makes a device write by these pulses, with a tolerance and a patience that suit their size.
fn pulse(device: &mut Analog, set: Step, reset: Step) -> Result<(), Error> {
    const PLACES: u8 = 32;
    let (low, span) =
        (device.min_conductance_us, device.max_conductance_us - device.min_conductance_us);
    let mut finest = span;
    for (step, direction) in [&set, &reset].into_iter().zip(Direction::BOTH) {
        let places = (0..PLACES).map(|at| low + span * (f32::from(at) + 0.5) / f32::from(PLACES));
        let mean = places.map(|at| step.at(at, 0.0)).sum::<f32>() / f32::from(PLACES);
        let progress = mean * direction.sign() as f32;
        if progress <= 0.0 {
            let goal = if direction == Direction::Set { "raise" } else { "lower" };
            return Err(Error(format!("{direction} pulses do not {goal} the conductance")));
        }
        finest = finest.min(progress);
    }
    if device.tolerance_us < finest / 2.0 {
        device.tolerance_us = knots::rounded(f64::from(finest) / 2.0);
        device.sources.0.insert("tolerance_us".into(), base::assumed("Half of a usual step"));
    }
    let most_pulses = ((4.0 * span / finest) as u32).clamp(100, 10_000);
    device.programming = Programming::IdenticalPulses { set, reset, most_pulses };
    Ok(())
}
