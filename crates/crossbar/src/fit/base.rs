//! What a fitted device assumes where nothing was measured.

use super::Window;
use super::knots::{self, rounded};
use nonvol_device::{Analog, Basis, Curve, Drift, Programming, Source, Step};

/// The figures that grow with the range.
const SCALED: [&str; 4] = ["tolerance_us", "read_noise", "programming", "drift"];

pub(super) fn assumed(note: impl Into<String>) -> Source {
    Source { basis: Basis::Assumed, second_hand: false, note: note.into() }
}

/// A device stretched over another range, with all its figures marked as assumed.
pub(super) fn carry(base: &Analog, window: &Window) -> Analog {
    let (mut device, name) = (base.clone(), &base.name);
    let [low, high] = [window.start(), window.end()].map(|&end| f64::from(rounded::<f32>(end)));
    let [from, to] = [base.min_conductance_us, base.max_conductance_us].map(f64::from);
    let scale = (high - low) / (to - from);
    (device.min_conductance_us, device.max_conductance_us) = (low as f32, high as f32);
    device.tolerance_us = rounded(f64::from(base.tolerance_us) * scale);

    // Some curves are conductances themselves, and the others are pure numbers.
    let (mut conductances, mut numbers) = (vec![&mut device.read_noise], Vec::new());
    numbers.extend(device.flicker_noise.as_mut().map(|noise| &mut noise.share));
    match &mut device.programming {
        Programming::WriteVerify { step_us, .. } => *step_us = rounded(f64::from(*step_us) * scale),
        Programming::Gaussian { error, .. } => conductances.push(error),
        Programming::IdenticalPulses { set, reset, .. } => {
            conductances.extend([set, reset].into_iter().flat_map(curves));
        }
    }
    match &mut device.drift {
        Some(Drift::Power { exponent, exponent_spread, .. }) => {
            numbers.extend([exponent, exponent_spread]);
        }
        Some(Drift::Snapshots { snapshots, .. }) => {
            conductances
                .extend(snapshots.iter_mut().flat_map(|it| [&mut it.shift, &mut it.spread]));
        }
        None => {}
    }
    for (curves, factor) in [(conductances, scale), (numbers, 1.0)] {
        for curve in curves.into_iter().filter(|_| (low, high) != (from, to)) {
            *curve = redraw(curve, [from, to], |us| low + (us - from) * scale, factor);
        }
    }

    for (key, source) in &mut device.sources.0 {
        let is_scaled = scale != 1.0 && SCALED.contains(&key.as_str());
        let how = if is_scaled { " and scaled to this range" } else { "" };
        *source = assumed(format!("Taken from {name}{how}. There: {}", source.note));
    }
    if (low, high) != (from, to) {
        for key in ["min_conductance_us", "max_conductance_us"] {
            device.sources.0.insert(key.into(), assumed("Given when the device was fitted"));
        }
    }
    device
}

/// The response to the opposite pulse, if the device is the same upside down.
pub(super) fn mirror(step: &Step, window: &Window) -> Step {
    let ends = [*window.start(), *window.end()];
    let flip = |curve: &Curve, sign| redraw(curve, ends, |us| ends[0] + ends[1] - us, sign);
    match step {
        Step::Normal { mean, spread } => {
            Step::Normal { mean: flip(mean, -1.0), spread: flip(spread, 1.0) }
        }
        // The probabilities are symmetric about a half.
        Step::Quantiles { probabilities, changes } => Step::Quantiles {
            probabilities: probabilities.clone(),
            changes: changes.iter().rev().map(|change| flip(change, -1.0)).collect(),
        },
    }
}

fn curves(step: &mut Step) -> Vec<&mut Curve> {
    match step {
        Step::Normal { mean, spread } => vec![mean, spread],
        Step::Quantiles { changes, .. } => changes.iter_mut().collect(),
    }
}

/// A curve with its conductances moved and its values multiplied. A formula becomes a table.
fn redraw(curve: &Curve, [from, to]: [f64; 2], moved: impl Fn(f64) -> f64, factor: f64) -> Curve {
    if let Some(value) = curve.constant() {
        return Curve::Constant(rounded(f64::from(value) * factor));
    }
    let places: Vec<f64> = match curve {
        Curve::Table { at_us, .. } => at_us.iter().map(|&us| us.into()).collect(),
        // Formulas bend most near zero, so the points crowd there.
        _ => (0..=16).map(|at| from + (to - from) * f64::from(at * at) / 256.0).collect(),
    };
    let point = |us: f64| (moved(us), f64::from(curve.at(us as f32)) * factor);
    let mut points: Vec<_> = places.into_iter().map(point).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    knots::table(points.into_iter())
}
