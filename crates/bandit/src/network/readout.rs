//! The curve between a network's output and an index in units of reward.
//!
//! An output's noise is the same at any height, while an arm that recovers slowly must tell apart
//! indices that are a thousandth of its largest. So the curve starts as a fourth power, which
//! spreads small indices out, and goes on along its tangent, which keeps large ones sharp.

use crate::error::{Error, within};
use serde::{Deserialize, Serialize};

/// An odd, rising curve through (`span`, `scale`).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Readout {
    /// The index that an output of `span` stands for.
    pub scale: f64,
    pub span: f64,
    /// The output at which the fourth power gives way to the line.
    pub knee: f64,
}

impl Readout {
    pub const IDENTITY: Self = Self { scale: 1.0, span: 1.0, knee: 0.0 };

    pub fn check(self) -> Result<(), Error> {
        within("scale", self.scale, 0.0..=1e150)?;
        within("span", self.span, 1e-3..=1e3)?;
        within("knee", self.knee, 0.0..=self.span)
    }

    /// The output at which the line would give an index of zero.
    fn foot(self) -> f64 {
        0.75 * self.knee
    }

    pub fn index(self, output: f32) -> f64 {
        let size = f64::from(output.abs());
        let height = if size < self.knee {
            (self.knee - self.foot()) * (size / self.knee).powi(4)
        } else {
            size - self.foot()
        };
        (self.scale * (height / (self.span - self.foot()))).copysign(output.into())
    }

    /// The output that stands for an index. The scale must not be zero.
    pub fn output(self, index: f64) -> f32 {
        let height = index.abs() / self.scale * (self.span - self.foot());
        let at_knee = self.knee - self.foot();
        let size = if height < at_knee {
            self.knee * (height / at_knee).sqrt().sqrt()
        } else {
            height + self.foot()
        };
        size.copysign(index) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_two_directions_agree() {
        let curve = Readout { scale: 30.0, span: 24.0, knee: 12.0 };
        for (output, index) in [(0.0, 0.0), (6.0, 0.375), (12.0, 6.0), (24.0, 30.0), (-18.0, -18.0)]
        {
            assert!((curve.index(output) - index).abs() < 1e-12, "{output}");
            assert_eq!(curve.output(index), output);
            assert_eq!(Readout::IDENTITY.index(output), f64::from(output));
        }
    }
}
