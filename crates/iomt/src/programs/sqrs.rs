//! Finds the QRS complexes of an ECG by their slope.

use super::{Named, work};
use crate::beats::{self, BLOCK_SECONDS, Resampled, Threshold};
use crate::{Error, Input, Measure};

pub(super) const PROGRAM: Named = Named {
    name: "sqrs",
    about: "finds heartbeats in an ECG",
    takes: Some("the first ECG lead"),
    run,
};

const RATE: usize = 250;
const TAPS: [i32; 10] = [1, 4, 6, 4, 1, -1, -4, -6, -4, -1];
const PAUSE_SECONDS: f64 = 0.2;

/// The times of the beats, in seconds.
pub(crate) fn detect(ecg: &[i16], rate: f64) -> Vec<f64> {
    let ecg = Resampled::new(ecg, rate, RATE);
    let mut threshold = Threshold::new(RATE, PAUSE_SECONDS);
    let (mut block, mut slopes) = (Vec::new(), Vec::new());
    for start in (0..ecg.len()).step_by(BLOCK_SECONDS * RATE) {
        ecg.block(start, BLOCK_SECONDS * RATE, TAPS.len() - 1, &mut block);
        slopes.clear();
        slopes.extend(block.windows(TAPS.len()).map(|window| {
            window.iter().zip(TAPS).map(|(&sample, tap)| i32::from(sample) * tap).sum::<i32>().abs()
        }));
        threshold.scan(&slopes);
    }
    threshold.marks
}

fn run(input: Input) -> Result<Vec<Measure>, Error> {
    let record = input.record_or_ecg();
    let ecg = record.ecg()?.bridged();
    let marks = work(|| detect(&ecg, record.rate));
    let score = record.beats.iter().flat_map(|beats| beats::score(&marks, beats, 0.0));
    Ok([Measure::count("beats_found", marks.len())].into_iter().chain(score).collect())
}
