//! Generated heartbeats, and the signals that they cause.

use crate::input::{HALF_HOUR, Random};
use crate::wfdb::{Beat, Record, Signal};
use rand::RngExt;
use std::f64::consts::TAU;

/// The rate of the ECG, to which beat times are rounded.
const ECG_RATE: f64 = 360.0;
pub(crate) const PRESSURE_RATE: f64 = 125.0;
/// Breathing, which is the strongest swing of the intervals.
pub(crate) const BREATH_HZ: f64 = 0.25;
/// The time from a beat to the rise of its pulse, in seconds.
pub(crate) const TRANSIT: f64 = 0.2;

/// The interval between beats at rest, in seconds.
pub(crate) fn resting(_: f64) -> f64 {
    0.8
}

pub(crate) fn wave(hertz: f64, time: f64) -> f64 {
    (TAU * hertz * time).sin()
}

fn bump(time: f64, centre: f64, width: f64) -> f64 {
    (-0.5 * ((time - centre) / width).powi(2)).exp()
}

/// Beats whose intervals swing about `pace` with breath and blood pressure.
pub(crate) fn beats(seconds: f64, pace: fn(f64) -> f64, random: &mut Random) -> Vec<Beat> {
    let next = |&time: &f64| {
        let swing = 0.03 * wave(BREATH_HZ, time) + 0.02 * wave(0.1, time);
        let interval = pace(time) * (1.0 + swing + random.random_range(-0.015..0.015));
        Some(((time + interval) * ECG_RATE).round() / ECG_RATE)
    };
    let times = std::iter::successors(Some(0.5), next).take_while(|&time| time < seconds);
    times.map(|time| Beat { time, is_normal: true }).collect()
}

/// Samples the sum of one `shape` for each beat. A shape lasts from -0.3 s to 1.5 s.
fn superpose(beats: &[Beat], rate: f64, shape: impl Fn(f64) -> f64) -> Vec<f64> {
    let table: Vec<f64> =
        (0..(1.8 * rate) as usize).map(|i| shape(i as f64 / rate - 0.3)).collect();
    let (lead, place) = ((0.3 * rate) as usize, |beat: &Beat| (beat.time * rate).round() as usize);
    let mut sum = vec![0.0; beats.last().map_or(0, place) + table.len()];
    for beat in beats {
        sum[place(beat)..].iter_mut().zip(&table).for_each(|(sum, value)| *sum += value);
    }
    sum.split_off(lead)
}

fn digitise(label: &str, gain: f64, values: impl Iterator<Item = f64>) -> Signal {
    let samples = values.map(|value| (value * gain).round() as i16).collect();
    Signal { label: label.into(), gain, baseline: 0, invalid: i16::MIN, samples }
}

/// An annotated record of one ECG lead in format 16, with baseline wander, mains hum and noise.
pub(crate) fn ecg(random: &mut Random) -> Record {
    // The P, Q, R, S and T waves: millivolts, centre and width.
    const WAVES: [(f64, f64, f64); 5] = [
        (0.12, -0.18, 0.025),
        (-0.15, -0.028, 0.008),
        (1.2, 0.0, 0.01),
        (-0.25, 0.028, 0.009),
        (0.3, 0.26, 0.05),
    ];
    let beats = beats(HALF_HOUR, resting, random);
    let shape =
        |time| WAVES.iter().map(|&(height, at, width)| height * bump(time, at, width)).sum();
    let values = (0..).zip(superpose(&beats, ECG_RATE, shape)).map(|(i, heart)| {
        let time = f64::from(i) / ECG_RATE;
        let breath = wave(BREATH_HZ, time);
        let noise = 0.005 * wave(50.0, time) + random.random_range(-0.01..0.01);
        heart * (1.0 + 0.1 * breath) + 0.08 * breath + noise
    });
    let signal = digitise("II", 200.0, values);
    let bytes = signal.samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
    let (header, signals) = ("the generated ECG".into(), vec![signal]);
    Record { header, rate: ECG_RATE, signals, beats: Some(beats), bytes }
}

/// Arterial pressure in mmHg: for each beat a systolic rise, a dicrotic wave and a slow fall.
pub(crate) fn pressure(beats: &[Beat], random: &mut Random) -> Signal {
    let pulse = |time: f64| {
        let age = (time - TRANSIT).max(0.0);
        75.0 * (1.0 - (-(age / 0.08).powi(2)).exp()) * (-age / 0.3).exp()
            + 7.0 * bump(age, 0.38, 0.05)
    };
    let values = (0..).zip(superpose(beats, PRESSURE_RATE, pulse)).map(|(i, pulses)| {
        let breath = 3.0 * wave(BREATH_HZ, f64::from(i) / PRESSURE_RATE);
        72.0 + pulses + breath + random.random_range(-0.5..0.5)
    });
    digitise("ABP", 4.0, values)
}
