//! The units in which cells and times are measured.

use std::fmt;

/// The unit of a cell's readings, with its size in the unprefixed unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unit {
    Siemens(f64),
    Ohms(f64),
    Amperes(f64),
    /// An arbitrary scale that rises with the conductance.
    Normalised,
}

pub(super) const UNITS: &str = "S, mS, uS, nS, ohm, kohm, Mohm, A, mA, uA, nA or normalised";
pub(super) const TIME_UNITS: &str = "ns, us, ms, s, min, h or d";

fn small_prefix(prefix: &str) -> Option<f64> {
    match prefix {
        "" => Some(1.0),
        "m" | "milli" => Some(1e-3),
        "u" | "µ" | "μ" | "micro" => Some(1e-6),
        "n" | "nano" => Some(1e-9),
        "p" | "pico" => Some(1e-12),
        _ => None,
    }
}

/// No cell is measured in milliohms, so m is mega in either case.
fn large_prefix(prefix: &str) -> Option<f64> {
    match prefix {
        "" => Some(1.0),
        "k" | "kil" | "kilo" => Some(1e3),
        "m" | "meg" | "mega" => Some(1e6),
        "g" | "giga" => Some(1e9),
        _ => None,
    }
}

fn size(word: &str, names: &[&str], prefix: fn(&str) -> Option<f64>) -> Option<f64> {
    names.iter().find_map(|name| prefix(word.strip_suffix(name)?))
}

impl Unit {
    /// The unit of this name, in any letter case.
    pub fn named(word: &str) -> Option<Self> {
        let word = word.trim().to_lowercase();
        (size(&word, &["s", "siemens"], small_prefix).map(Self::Siemens))
            .or(size(&word, &["ω", "ohm", "ohms"], large_prefix).map(Self::Ohms))
            .or(size(&word, &["a", "amps", "amperes"], small_prefix).map(Self::Amperes))
            .or(["normalised", "normalized"].contains(&&*word).then_some(Self::Normalised))
    }

    pub fn quantity(self) -> Quantity {
        match self {
            Self::Siemens(_) | Self::Normalised => Quantity::Conductance,
            Self::Ohms(_) => Quantity::Resistance,
            Self::Amperes(_) => Quantity::Current,
        }
    }

    /// A reading in µS, or its fault. A current was read at `volts`.
    pub fn microsiemens(self, reading: f64, volts: f64) -> Result<f64, &'static str> {
        let us = match self {
            Self::Ohms(_) if reading <= 0.0 => return Err("a resistance must be above zero"),
            Self::Ohms(size) => 1e6 / size / reading,
            Self::Siemens(size) => 1e6 * size * reading,
            Self::Amperes(size) => 1e6 * size * reading / volts,
            Self::Normalised => reading,
        };
        if us.abs() < 1e12 { Ok(us) } else { Err("this is too far from any cell's conductance") }
    }
}

/// What a cell's readings measure, from the most direct to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Quantity {
    Conductance,
    Resistance,
    Current,
}

impl Quantity {
    pub fn named(word: &str) -> Option<Self> {
        match word {
            "conductance" | "g" => Some(Self::Conductance),
            "resistance" | "r" => Some(Self::Resistance),
            "current" | "i" => Some(Self::Current),
            _ => None,
        }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The seconds in the unit of time of this name, in any letter case.
pub(super) fn seconds(word: &str) -> Option<f64> {
    match word.trim().to_lowercase().as_str() {
        "min" | "minute" | "minutes" => Some(60.0),
        "h" | "hr" | "hour" | "hours" => Some(3600.0),
        "d" | "day" | "days" => Some(86_400.0),
        word => size(word, &["s", "sec", "second", "seconds"], small_prefix),
    }
}
