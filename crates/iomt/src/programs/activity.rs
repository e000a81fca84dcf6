//! Scores physical activity from the heart rate.

use super::{Named, work};
use crate::beats::{self, moments};
use crate::{Error, Input, Measure, synthesis::wave};

pub(super) const PROGRAM: Named = Named {
    name: "activity",
    about: "scores activity from the heart rate",
    takes: Some("its beats"),
    run,
};

const RATE: f64 = 2.0;
const WINDOW: usize = 600;
const DAY: f64 = 86_400.0;

/// The score of a window of rates in beats per minute.
fn score(window: &[f32]) -> f64 {
    let (early, late) = window.split_at(window.len() / 2);
    let (trend, (mean, variance)) = (moments(late).0 - moments(early).0, moments(window));
    ((mean - 40.0).powi(2) + 10.0 * trend.powi(2) + 100.0 * variance.min(100.0)).sqrt()
}

fn run(input: Input) -> Result<Vec<Measure>, Error> {
    // Five days, in each of which the heart is slowest after 6 hours.
    let beats = input.beats(5.0 * DAY, |time| 0.85 + 0.2 * wave(1.0 / DAY, time))?;
    let scores: Vec<f64> = work(|| {
        let rates: Vec<_> = beats::intervals(&beats, RATE).map(|seconds| 60.0 / seconds).collect();
        rates.windows(WINDOW).step_by(WINDOW / 2).map(score).collect()
    });
    let calmest = (1..).zip(&scores).min_by(|a, b| a.1.total_cmp(b.1));
    let (window, &lowest) =
        calmest.ok_or_else(|| input.unsuitable("activity needs at least 5 minutes of beats"))?;
    let hour = f64::from(window) * (WINDOW / 2) as f64 / RATE % DAY / 3600.0;
    let expected = input.record.is_none().then_some(4.0..=8.0);
    Ok(vec![
        Measure::count("windows", scores.len()),
        Measure::new("mean_score", moments(&scores).0),
        Measure::new("lowest_score", lowest),
        Measure { expected, ..Measure::new("calmest_hour", hour) },
        Measure::new("score_of_steady_70_bpm", score(&[70.0; WINDOW])).within(30.0..=30.0),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_adds_its_trend_and_its_capped_variance() {
        let step = |low, high| score(&[[low; WINDOW / 2], [high; WINDOW / 2]].concat());
        assert_eq!(step(68.0, 72.0), f64::sqrt(900.0 + 160.0 + 400.0));
        assert_eq!(step(50.0, 90.0), f64::sqrt(900.0 + 16_000.0 + 10_000.0));
    }
}
