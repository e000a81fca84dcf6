//! What the programs on heartbeats share: resampling, the adaptive threshold, and scoring.

use crate::{Measure, wfdb::Beat};

/// A device handles its signal in blocks of this many seconds, in buffers that it uses again.
pub(crate) const BLOCK_SECONDS: usize = 120;

/// A signal at another rate, by linear interpolation.
pub(crate) struct Resampled<'a> {
    samples: &'a [i16],
    step: f64,
}

impl<'a> Resampled<'a> {
    pub fn new(samples: &'a [i16], from: f64, to: usize) -> Self {
        Self { samples, step: from / to as f64 }
    }

    pub fn len(&self) -> usize {
        (self.samples.len() as f64 / self.step) as usize
    }

    /// Fills `block` with up to `count` samples from `start`, after `history` earlier ones.
    pub fn block(&self, start: usize, count: usize, history: usize, block: &mut Vec<i16>) {
        let sample = |i: usize| f64::from(self.samples[i.min(self.samples.len() - 1)]);
        block.clear();
        block.extend((start..self.len().min(start + count) + history).map(|i| {
            let place = i.saturating_sub(history) as f64 * self.step;
            let (before, after) = (sample(place as usize), sample(place as usize + 1));
            (before + (after - before) * place.fract()).round() as i16
        }));
    }
}

/// Marks where a signal passes half the running height of its peaks, and then pauses.
pub(crate) struct Threshold {
    rate: usize,
    pause: usize,
    height: Option<i32>,
    /// The highest value in the pause since the last mark.
    top: i32,
    since_mark: usize,
    seen: usize,
    /// The times of the marks, in seconds.
    pub marks: Vec<f64>,
}

impl Threshold {
    pub fn new(rate: usize, pause_seconds: f64) -> Self {
        let pause = (pause_seconds * rate as f64) as usize;
        Self { rate, pause, height: None, top: 0, since_mark: pause, seen: 0, marks: Vec::new() }
    }

    pub fn scan(&mut self, values: &[i32]) {
        let start = values.iter().take(3 * self.rate).copied().max().unwrap_or(0);
        let height = self.height.get_or_insert(start);
        for &value in values {
            self.since_mark += 1;
            if self.since_mark < self.pause {
                self.top = self.top.max(value);
            } else if self.since_mark == self.pause {
                // One artefact must not blind the detector.
                *height += (self.top.min(3 * *height + 8) - *height) / 8;
            } else if value > *height / 2 {
                self.marks.push(self.seen as f64 / self.rate as f64);
                (self.since_mark, self.top) = (0, value);
            } else if self.since_mark.is_multiple_of(2 * self.rate) {
                // A long silence means that the signal has shrunk.
                *height -= *height / 3;
            }
            self.seen += 1;
        }
    }
}

/// Pairs marks with the beats that lie `delay` before them, within 150 ms.
pub(crate) fn score(marks: &[f64], beats: &[Beat], delay: f64) -> [Measure; 3] {
    const TOLERANCE: f64 = 0.15;
    let mut unpaired = marks.iter().map(|mark| mark - delay).peekable();
    let pairs = beats.iter().filter(|beat| {
        while unpaired.next_if(|&mark| mark < beat.time - TOLERANCE).is_some() {}
        unpaired.next_if(|&mark| mark <= beat.time + TOLERANCE).is_some()
    });
    let pairs = pairs.count() as f64;
    let share = |name, of: usize| Measure::new(name, pairs / of.max(1) as f64).within(0.99..=1.0);
    [
        Measure::count("reference_beats", beats.len()),
        share("sensitivity", beats.len()),
        share("precision", marks.len()),
    ]
}

/// The interval in progress at each tick of a clock, from time 0 to the last beat.
pub(crate) fn intervals(beats: &[Beat], rate: f64) -> impl ExactSizeIterator<Item = f32> {
    let mut next = 1;
    (0..(beats[beats.len() - 1].time * rate) as usize).map(move |tick| {
        while beats[next].time < tick as f64 / rate {
            next += 1;
        }
        (beats[next].time - beats[next - 1].time) as f32
    })
}

/// The mean and the variance about it.
pub(crate) fn moments(values: &[impl Copy + Into<f64>]) -> (f64, f64) {
    let (values, count) = (values.iter().map(|&value| value.into()), values.len() as f64);
    let mean = values.clone().sum::<f64>() / count;
    (mean, values.map(|value| (value - mean).powi(2)).sum::<f64>() / count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_pairs_with_one_beat_within_150_ms() {
        let beats = [1.0, 2.0, 3.0, 4.0].map(|time| Beat { time, is_normal: true });
        let [_, sensitivity, precision] = score(&[1.1, 1.3, 2.36, 3.06, 4.34], &beats, 0.2);
        assert_eq!((sensitivity.value, precision.value), (0.75, 0.6));
        assert!(!sensitivity.passed());
    }
}
