//! The curve between a column's output and a price.
//!
//! One arm's indices can span a factor of hundreds and either sign, so the curve is a hyperbolic
//! sine: straight near zero and exponential beyond its knee.

use crate::error::{Error, within};
use crate::network::chip::FULL_SCALE;
use serde::{Deserialize, Serialize};

/// The output that stands for the top of a ladder. The rest of the range is room to overshoot.
pub(crate) const TOP: f32 = 20.0;
/// The farthest that an end may go, which is 11,000 knees.
const FARTHEST: f32 = 10.0;

/// Outputs from −[`TOP`] to [`TOP`] stand for prices from `knee`·sinh(`ends[0]`) to the same of
/// `ends[1]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ladder {
    pub knee: f64,
    pub ends: [f32; 2],
}

impl Ladder {
    /// The ladder from the least of some prices to the greatest.
    pub fn spanning(prices: &[f64]) -> Self {
        // The mean of the roots keeps a few large prices from blurring all the small ones.
        let root = prices.iter().map(|price| price.abs().sqrt()).sum::<f64>() / prices.len() as f64;
        let knee = (root * root).max(f64::MIN_POSITIVE);
        let ends = [f64::min, f64::max].map(|end| prices.iter().copied().reduce(end));
        let [low, high] = ends.map(|price| (price.unwrap_or(0.0) / knee).asinh() as f32);
        Self::between(knee, [low, high.max(low + 1e-4)])
    }

    fn between(knee: f64, ends: [f32; 2]) -> Self {
        Self { knee, ends: ends.map(|end| end.clamp(-FARTHEST, FARTHEST)) }
    }

    /// The ladder whose ends lie where two outputs do on this one.
    pub fn moved_to(self, outputs: [f32; 2]) -> Self {
        Self::between(self.knee, outputs.map(|output| self.height(output)))
    }

    pub fn check(self) -> Result<(), Error> {
        within("knee", self.knee, 0.0..=1e150)?;
        self.ends.into_iter().try_for_each(|end| within("ends", end, -FARTHEST..=FARTHEST))
    }

    fn height(self, output: f32) -> f32 {
        let [low, high] = self.ends;
        low.midpoint(high) + (high - low) / (2.0 * TOP) * output.clamp(-FULL_SCALE, FULL_SCALE)
    }

    /// The price that an output stands for, in knees.
    pub fn knees(self, output: f32) -> f32 {
        self.height(output).sinh()
    }

    pub fn price(self, output: f32) -> f64 {
        self.knee * f64::from(self.knees(output))
    }

    /// The output that stands for a price.
    pub fn output(self, price: f64) -> f32 {
        let [low, high] = self.ends;
        ((price / self.knee).asinh() as f32 - low.midpoint(high)) * 2.0 * TOP / (high - low)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ladder_spans_its_prices_and_reads_both_ways() {
        let ladder = Ladder::spanning(&[3.0, -1.0, 0.0, 96.0]);
        assert!((ladder.price(-TOP) + 1.0).abs() < 1e-4 && (ladder.price(TOP) - 96.0).abs() < 1e-4);
        assert!((ladder.price(ladder.output(3.0)) - 3.0).abs() < 1e-4);
    }
}
