//! Finds sleep apnea, which makes the intervals between beats swing slowly and evenly.

use super::{Named, work};
use crate::beats::{self, moments};
use crate::{Error, Input, Measure, synthesis::wave, wfdb::Beat};
use num_complex::Complex32;
use std::{f32::consts::TAU, ops::Range};

pub(super) const PROGRAM: Named =
    Named { name: "apdet", about: "finds sleep apnea", takes: Some("its beats"), run };

const NIGHT_SECONDS: f64 = 8.0 * 3600.0;
/// When the generated night has apnea.
const PLANTED: Range<f64> = 3.0 * 3600.0..5.0 * 3600.0;

/// The values within `reach` of one.
fn around(values: &[f32], centre: usize, reach: usize) -> &[f32] {
    &values[centre.saturating_sub(reach)..values.len().min(centre + reach + 1)]
}

fn moving_mean(values: &[f32], points: usize) -> impl Iterator<Item = f32> {
    let windows = (0..values.len()).map(move |i| around(values, i, points / 2));
    windows.map(|window| window.iter().sum::<f32>() / window.len() as f32)
}

/// The radix-2 Fourier transform in place, unscaled. `sign` is -1 forwards and 1 backwards.
fn transform(values: &mut [Complex32], sign: f32) {
    let bits = values.len().ilog2();
    for i in 0..values.len() {
        let mirror = i.reverse_bits() >> (usize::BITS - bits);
        if i < mirror {
            values.swap(i, mirror);
        }
    }
    for half in (0..bits).map(|stage| 1 << stage) {
        for (even, odd) in values.chunks_mut(2 * half).map(|pair| pair.split_at_mut(half)) {
            for (k, (even, odd)) in even.iter_mut().zip(odd).enumerate() {
                let turned = *odd * Complex32::cis(sign * TAU * k as f32 / (2 * half) as f32);
                (*even, *odd) = (*even + turned, *even - turned);
            }
        }
    }
}

/// The instantaneous frequency in cycles per sample: how fast the analytic signal turns.
fn hilbert_frequency(values: &[f32]) -> Vec<f32> {
    let mut signal = vec![Complex32::ZERO; (values.len() + 1).next_power_of_two().max(2)];
    signal.iter_mut().zip(values).for_each(|(signal, &value)| signal.re = value);
    transform(&mut signal, -1.0);
    let negative = signal.len() / 2;
    signal[negative..].fill(Complex32::ZERO);
    transform(&mut signal, 1.0);
    let steps = signal.windows(2).take(values.len());
    steps.map(|pair| (pair[1] * pair[0].conj()).arg() / TAU).collect()
}

/// Whether each minute has apnea, judged by the five minutes around it.
fn detect(beats: &[Beat]) -> Vec<bool> {
    let intervals: Vec<_> = beats::intervals(beats, 1.0).collect();
    let trend = moving_mean(&intervals, 81);
    let swing: Vec<_> = intervals.iter().zip(trend).map(|(value, trend)| value - trend).collect();
    let frequency = hilbert_frequency(&moving_mean(&swing, 5).collect::<Vec<_>>());
    let mut window = Vec::new();
    let median = |second| {
        around(&frequency, second, 30).clone_into(&mut window);
        let middle = window.len() / 2;
        *window.select_nth_unstable_by(middle, f32::total_cmp).1
    };
    let medians: Vec<_> = (0..frequency.len()).map(median).collect();
    let minutes = (0..medians.len() / 60).map(|minute| around(&medians, 60 * minute + 30, 150));
    let is_apnea =
        |(mean, variance): (f64, f64)| (0.01..=0.055).contains(&mean) && variance.sqrt() < 0.01;
    minutes.map(moments).map(is_apnea).collect()
}

fn run(input: Input) -> Result<Vec<Measure>, Error> {
    let pace = |time| 0.95 + if PLANTED.contains(&time) { 0.12 * wave(0.025, time) } else { 0.0 };
    let beats = input.beats(NIGHT_SECONDS, pace)?;
    let flags = work(|| detect(&beats));
    if flags.len() < 5 {
        return Err(input.unsuitable("apdet needs at least 5 minutes of beats"));
    }
    let truth = (0..).map(|minute| PLANTED.contains(&(60.0 * f64::from(minute) + 30.0)));
    let right = flags.iter().zip(truth).filter(|&(&flag, truth)| flag == truth).count();
    let right = Measure::new("share_right", right as f64 / flags.len() as f64).within(0.95..=1.0);
    let mut measures = vec![
        Measure::count("minutes", flags.len()),
        Measure::count("minutes_of_apnea", flags.iter().filter(|&&flag| flag).count()),
    ];
    measures.extend(input.record.is_none().then_some(right));
    Ok(measures)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hilbert_frequency_of_a_sine_is_its_own() {
        let sine: Vec<_> = (0..2000).map(|i| wave(0.03, f64::from(i)) as f32).collect();
        assert!(
            hilbert_frequency(&sine)[500..1500].iter().all(|found| (found - 0.03).abs() < 1e-3)
        );
    }
}
