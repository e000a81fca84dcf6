//! Measures heart rate variability from the intervals between normal beats.

use super::{Named, work};
use crate::synthesis::{self, BREATH_HZ};
use crate::{Error, Input, Measure, beats::moments, input::HALF_HOUR, wfdb::Beat};
use num_complex::Complex32;
use std::f64::consts::TAU;

pub(super) const PROGRAM: Named =
    Named { name: "hrv", about: "measures heart rate variability", takes: Some("its beats"), run };

/// The spectrum is the mean of those of half hours, in steps that resolve one, up to 0.4 Hz.
const STEP_HZ: f64 = 1.0 / HALF_HOUR;
const STEPS: usize = 720;

/// An interval between two normal beats, at the time of the second.
struct Interval {
    start: f64,
    end: f64,
}

impl Interval {
    fn ms(&self) -> f64 {
        1e3 * (self.end - self.start)
    }
}

/// Adds Lomb's periodogram of unevenly spaced values to `power`, from `STEP_HZ` upwards.
fn add_lomb(intervals: &[Interval], power: &mut [f64]) {
    let mean = intervals.iter().map(Interval::ms).sum::<f64>() / intervals.len() as f64;
    let values: Vec<f32> = intervals.iter().map(|interval| (interval.ms() - mean) as f32).collect();
    // Each sample's e^(iωt) goes from one frequency to the next by a multiplication.
    let turn =
        |interval: &Interval| Complex32::cis((TAU * (STEP_HZ * interval.end).fract()) as f32);
    let turns: Vec<_> = intervals.iter().map(turn).collect();
    let (mut phasors, count) = (turns.clone(), intervals.len() as f32);
    for power in power {
        let (mut sum, mut doubled) = (Complex32::ZERO, Complex32::ZERO);
        for ((phasor, turn), value) in phasors.iter_mut().zip(&turns).zip(&values) {
            sum += *phasor * value;
            doubled += *phasor * *phasor;
            *phasor *= turn;
        }
        // Lomb's shift τ has 2ωτ = arg Σ e^(2iωt), and makes the sines and cosines orthogonal.
        let (shifted, excess) = (sum * Complex32::cis(-doubled.arg() / 2.0), doubled.norm());
        let sines = (count - excess).max(1e-3);
        *power += f64::from(shifted.re.powi(2) / (count + excess) + shifted.im.powi(2) / sines);
    }
}

fn analyse(beats: &[Beat]) -> Option<Vec<Measure>> {
    let normal = beats.windows(2).filter(|pair| pair.iter().all(|beat| beat.is_normal));
    let intervals: Vec<_> =
        normal.map(|pair| Interval { start: pair[0].time, end: pair[1].time }).collect();
    let adjacent = intervals.windows(2).filter(|pair| pair[0].end == pair[1].start);
    let changes: Vec<_> = adjacent.map(|pair| (pair[1].ms() - pair[0].ms()).powi(2)).collect();
    changes.first()?;
    let count = intervals.len() as f64;
    let (mean, variance) = moments(&intervals.iter().map(Interval::ms).collect::<Vec<_>>());

    let mut power = vec![0.0; STEPS];
    let half_hour = |interval: &Interval| (interval.end / HALF_HOUR) as u64;
    for part in intervals.chunk_by(|a, b| half_hour(a) == half_hour(b)) {
        add_lomb(part, &mut power);
    }
    let spectrum = || (1..).map(|step| f64::from(step) * STEP_HZ).zip(power.iter().copied());
    let band = |low, high| spectrum().filter(move |(hertz, _)| (low..high).contains(hertz));
    let total = |low, high| band(low, high).map(|(_, power)| power).sum::<f64>();
    let (peak, _) = band(0.15, 1.0).max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(vec![
        Measure::count("intervals", intervals.len()),
        Measure::new("mean_ms", mean),
        Measure::new("sdnn_ms", (variance * count / (count - 1.0)).sqrt()),
        Measure::new("rmssd_ms", moments(&changes).0.sqrt()),
        Measure::new("lf_over_hf", total(0.04, 0.15) / total(0.15, 1.0)),
        Measure::new("breath_hz", peak),
    ])
}

fn run(input: Input) -> Result<Vec<Measure>, Error> {
    let beats = input.beats(HALF_HOUR, synthesis::resting)?;
    let mut measures = work(|| analyse(&beats))
        .ok_or_else(|| input.unsuitable("the record never has three normal beats in a row"))?;
    if let (None, Some(breath)) = (input.record, measures.last_mut()) {
        breath.expected = Some(BREATH_HZ - 0.001..=BREATH_HZ + 0.001);
    }
    Ok(measures)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_periodogram_is_half_the_squares_that_a_sinusoid_explains() {
        let ends = (1..2000).map(|i| 0.8 * f64::from(i) + 0.3 * f64::from(i * i).sin());
        let swing = |time| 0.02 * synthesis::wave(0.2, time + 1.0);
        let intervals: Vec<_> =
            ends.map(|end| Interval { start: end - 0.8 - swing(end), end }).collect();
        let squares: f64 = intervals.iter().map(|interval| (interval.ms() - 800.0).powi(2)).sum();
        let mut power = [0.0; STEPS];
        add_lomb(&intervals, &mut power);
        assert!((power[359] / (squares / 2.0) - 1.0).abs() < 2e-3, "{}", power[359]);
        assert!(power[179] < power[359] / 100.0);
    }
}
