//! Where a figure comes from, and how far to trust it.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// How a figure was obtained, from the firmest to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// The source measured it.
    Measured,
    /// It was calculated from published figures.
    Derived,
    /// Nothing published gives it.
    Assumed,
}

/// The origin of one figure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// How the figure was obtained.
    pub basis: Basis,
    /// Whether it came through another work's account of the source.
    #[serde(default)]
    pub second_hand: bool,
    /// The source, or the reason for the assumption.
    pub note: String,
}

/// One price and its origin.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Figure {
    /// The device's name.
    pub platform: String,
    /// The figure's key in the device file, which ends in its unit.
    pub key: &'static str,
    /// The figure. It is `None` for `programming`, the model that sets the number of pulses.
    pub value: Option<f64>,
    /// Whether it was measured, derived or assumed, and by whom.
    #[serde(flatten)]
    pub source: Source,
}

/// The origins of a device's figures, by key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Sources(pub BTreeMap<String, Source>);

impl Sources {
    /// Some figures of a device, each with its origin.
    pub fn cite(&self, platform: &str, figures: &[(&'static str, Option<f64>)]) -> Vec<Figure> {
        let cite =
            |&(key, value)| Figure { platform: platform.into(), key, value, source: self.of(key) };
        figures.iter().map(cite).collect()
    }

    /// The origin of a figure. One that cites nothing counts as assumed.
    pub fn of(&self, key: &str) -> Source {
        self.0.get(key).cloned().unwrap_or_else(|| Source {
            basis: Basis::Assumed,
            second_hand: false,
            note: "The device file gives no source".into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Analog, Device, Processor};

    #[test]
    fn every_built_in_figure_has_a_source() {
        for (name, text) in Analog::BUILT_IN.iter().chain(Processor::BUILT_IN) {
            let mut figures: toml::Table = text.parse().unwrap();
            let sources: Sources = figures.remove("sources").unwrap().try_into().unwrap();
            assert_eq!(figures.remove("name").unwrap().as_str(), Some(*name));
            figures.remove("version");
            assert!(figures.keys().eq(sources.0.keys()), "{name}");
        }
    }

    #[test]
    fn a_figure_without_a_source_is_assumed() {
        let rram = Analog::load("rram").unwrap();
        assert_eq!(rram.sources.of("tolerance_us").basis, Basis::Measured);
        assert_eq!(Sources::default().of("tolerance_us").basis, Basis::Assumed);
    }
}
