//! Analog cells that are faulty when new, and how the others wear out.

use serde::{Deserialize, Serialize};

/// The shares of new cells that ignore every pulse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stuck {
    /// The share that holds the least conductance.
    pub low: f64,
    /// The share that holds the greatest.
    pub high: f64,
}

impl Stuck {
    pub(crate) fn check(self) -> Result<(), &'static str> {
        let sound = self.low >= 0.0 && self.high >= 0.0 && self.low + self.high <= 1.0;
        sound.ok_or("needs shares of zero or more, which add up to 1 at most")
    }
}

/// How writes narrow a cell's window. A cell draws a life of N = endurance·e^(`spread`·z) writes.
/// After n of them, each end of the window has moved in by its share times (n/N)^`exponent`.
/// At n = N the cell sticks at one end of its whole range.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wear {
    /// The standard deviation of the logarithm of a life.
    pub spread: f32,
    /// The share of the range that the low end loses in a whole life.
    pub low: f32,
    /// The share that the high end loses.
    pub high: f32,
    /// The greater this is, the later in life the loss comes.
    pub exponent: f32,
}

impl Default for Wear {
    fn default() -> Self {
        Self { spread: 0.5, low: 0.1, high: 0.4, exponent: 2.0 }
    }
}

impl Wear {
    pub(crate) fn check(self) -> Result<(), &'static str> {
        Stuck { low: self.low.into(), high: self.high.into() }.check()?;
        let sound = (0.0..=5.0).contains(&self.spread) && (0.1..=100.0).contains(&self.exponent);
        sound.ok_or("needs a `spread` from 0 to 5 and an `exponent` from 0.1 to 100")
    }
}
