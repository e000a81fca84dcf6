//! Finds the pulses of arterial blood pressure by the sum of its rises.

use super::{Named, work};
use crate::beats::{self, BLOCK_SECONDS, Resampled, Threshold};
use crate::synthesis::{self, PRESSURE_RATE, TRANSIT};
use crate::{Error, Input, Measure, input::HALF_HOUR};

pub(super) const PROGRAM: Named = Named {
    name: "wabp",
    about: "finds pulses in blood pressure",
    takes: Some("its pressure, or else one made from its beats"),
    run,
};

const RATE: usize = 125;
const SMOOTHING: [i32; 5] = [1, 4, 6, 4, 1];
/// The rises in 130 ms.
const RISES: usize = 16;
const PAUSE_SECONDS: f64 = 0.25;

fn detect(pressure: &[i16], rate: f64) -> Vec<f64> {
    let pressure = Resampled::new(pressure, rate, RATE);
    let mut threshold = Threshold::new(RATE, PAUSE_SECONDS);
    let (mut block, mut smooth, mut sums) = (Vec::new(), Vec::new(), Vec::new());
    for start in (0..pressure.len()).step_by(BLOCK_SECONDS * RATE) {
        pressure.block(start, BLOCK_SECONDS * RATE, SMOOTHING.len() - 1 + RISES, &mut block);
        smooth.clear();
        smooth.extend(block.windows(SMOOTHING.len()).map(|window| {
            window.iter().zip(SMOOTHING).map(|(&sample, tap)| i32::from(sample) * tap).sum::<i32>()
        }));
        sums.clear();
        sums.extend(
            smooth.windows(RISES + 1).map(|window| {
                window.windows(2).map(|pair| (pair[1] - pair[0]).max(0)).sum::<i32>()
            }),
        );
        threshold.scan(&sums);
    }
    threshold.marks
}

fn run(input: Input) -> Result<Vec<Measure>, Error> {
    let measured = input.record.and_then(|record| Some((record, record.pressure()?)));
    let (pressure, rate, beats) = match measured {
        Some((record, pressure)) => (pressure.clone(), record.rate, record.beats.clone()),
        None => {
            let beats = input.beats(4.0 * HALF_HOUR, synthesis::resting)?;
            (synthesis::pressure(&beats, &mut input.random()), PRESSURE_RATE, Some(beats))
        }
    };
    let samples = pressure.bridged();
    let marks = work(|| detect(&samples, rate));
    let mut measures = vec![
        Measure::count("pulses_found", marks.len()),
        Measure::new("mean_pressure_mmhg", pressure.value_of(beats::moments(&samples).0)),
    ];
    // A mark comes halfway up the rise.
    measures.extend(beats.iter().flat_map(|beats| beats::score(&marks, beats, TRANSIT + 0.07)));
    Ok(measures)
}
