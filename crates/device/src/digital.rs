//! Cells that store one bit or two.

use crate::{Device, Nanoseconds, Picojoules, file::check_amounts};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, num::NonZeroU32};

/// A memory technology. SET programs a 1 and RESET programs a 0. Energies are for one cell.
///
/// In a cell of two bits, RESET gives level 00, SET gives 11, and partial SETs give the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Digital {
    /// The version of the file format.
    pub version: u32,
    /// The name that results show.
    pub name: String,
    /// The time to sense a line.
    pub read_latency_ns: Nanoseconds,
    /// The time of a SET.
    pub set_latency_ns: Nanoseconds,
    /// The time of a RESET.
    pub reset_latency_ns: Nanoseconds,
    /// The energy to sense a cell.
    pub read_energy_pj: Picojoules,
    /// The energy of a SET.
    pub set_energy_pj: Picojoules,
    /// The energy of a RESET.
    pub reset_energy_pj: Picojoules,
    /// The mean number of times that a cell can be programmed. It may be infinite.
    pub endurance: f64,
    /// The times to reach levels 01 and 10, if a cell holds two bits.
    pub partial_set_latency_ns: Option<[Nanoseconds; 2]>,
    /// The energies to reach them.
    pub partial_set_energy_pj: Option<[Picojoules; 2]>,
    /// The most cells that a bank programs at once, if there is a limit.
    pub cells_at_once: Option<NonZeroU32>,
    /// The power of a memory that is ready for requests.
    pub background_mw_per_gib: Option<f64>,
    /// The power of a memory that only keeps its data.
    pub sleep_mw_per_gib: Option<f64>,
    /// The time between refreshes, if the cells need them. Reading such cells empties them.
    pub refresh_interval_ns: Option<Nanoseconds>,
    /// The time for which a refresh blocks its rank.
    pub refresh_latency_ns: Option<Nanoseconds>,
    /// The mean power of refreshing.
    pub refresh_mw_per_gib: Option<f64>,
    /// Where each figure comes from, by its key.
    #[serde(default)]
    pub sources: BTreeMap<String, String>,
}

impl Digital {
    /// The energy to program `sets` cells to 1 and `resets` cells to 0.
    pub fn write_energy(&self, sets: u64, resets: u64) -> Picojoules {
        self.set_energy_pj * sets + self.reset_energy_pj * resets
    }

    /// The time and energy to reach each level of a cell of two bits, from 00 to 11.
    pub fn levels(&self) -> Option<[(Nanoseconds, Picojoules); 4]> {
        let (latency, energy) = (self.partial_set_latency_ns?, self.partial_set_energy_pj?);
        Some([
            (self.reset_latency_ns, self.reset_energy_pj),
            (latency[0], energy[0]),
            (latency[1], energy[1]),
            (self.set_latency_ns, self.set_energy_pj),
        ])
    }

    /// The times and energies that the file gives.
    fn costs(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let costs = [
            ("read_latency_ns", Some(self.read_latency_ns.0)),
            ("set_latency_ns", Some(self.set_latency_ns.0)),
            ("reset_latency_ns", Some(self.reset_latency_ns.0)),
            ("read_energy_pj", Some(self.read_energy_pj.0)),
            ("set_energy_pj", Some(self.set_energy_pj.0)),
            ("reset_energy_pj", Some(self.reset_energy_pj.0)),
            ("background_mw_per_gib", self.background_mw_per_gib),
            ("sleep_mw_per_gib", self.sleep_mw_per_gib),
            ("refresh_interval_ns", self.refresh_interval_ns.map(|time| time.0)),
            ("refresh_latency_ns", self.refresh_latency_ns.map(|time| time.0)),
            ("refresh_mw_per_gib", self.refresh_mw_per_gib),
        ];
        let latencies = self.partial_set_latency_ns.into_iter().flatten();
        let energies = self.partial_set_energy_pj.into_iter().flatten();
        (costs.into_iter().filter_map(|(key, cost)| Some((key, cost?))))
            .chain(latencies.map(|time| ("partial_set_latency_ns", time.0)))
            .chain(energies.map(|energy| ("partial_set_energy_pj", energy.0)))
    }
}

impl Device for Digital {
    const BUILT_IN: &[(&str, &str)] = &[
        ("pcm", include_str!("../devices/digital/pcm.toml")),
        ("stt-ram", include_str!("../devices/digital/stt-ram.toml")),
        ("reram", include_str!("../devices/digital/reram.toml")),
        ("dram", include_str!("../devices/digital/dram.toml")),
        ("pcm-mlc", include_str!("../devices/digital/pcm-mlc.toml")),
    ];

    fn check(&self) -> Result<(), (&'static str, &'static str)> {
        check_amounts(self.costs())?;
        if !(1.0..).contains(&self.endurance) {
            return Err(("endurance", "must be at least 1, or `inf` for cells that never wear"));
        }
        match (self.partial_set_latency_ns, self.partial_set_energy_pj) {
            (Some(_), None) => Err(("partial_set_latency_ns", "needs `partial_set_energy_pj`")),
            (None, Some(_)) => Err(("partial_set_energy_pj", "needs `partial_set_latency_ns`")),
            _ => Ok(()),
        }?;
        match (self.refresh_interval_ns, self.refresh_latency_ns) {
            (Some(_), None) => Err(("refresh_interval_ns", "needs `refresh_latency_ns`")),
            (None, Some(_)) => Err(("refresh_latency_ns", "needs `refresh_interval_ns`")),
            (Some(interval), Some(latency)) if interval.0 < 2.0 * latency.0.max(250.0) => {
                Err(("refresh_interval_ns", "must be at least 500, and twice the latency"))
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PCM: &str = Digital::BUILT_IN[0].1;

    /// The message for the PCM file with one change, and the line of that change.
    fn refusal(from: &str, to: &str) -> (String, usize) {
        let line = PCM.lines().position(|line| line.contains(from)).unwrap() + 1;
        let error = Digital::parse("my.toml", &PCM.replacen(from, to, 1)).unwrap_err();
        (error.to_string(), line)
    }

    #[test]
    fn every_built_in_figure_has_a_source() {
        for (name, text) in Digital::BUILT_IN {
            let device = Digital::load(name).unwrap();
            assert_eq!(device.name, *name);
            let figures: toml::Table = text.parse().unwrap();
            for key in
                figures.keys().filter(|key| !["version", "name", "sources"].contains(&&***key))
            {
                assert!(device.sources.contains_key(key), "{name} has no source for {key}");
            }
        }
    }

    #[test]
    fn set_and_reset_are_charged_apart() {
        let energy = Digital::load("PCM").unwrap().write_energy(10, 100);
        assert!((energy.0 - (135.0 + 1920.0)).abs() < 1e-9);
    }

    #[test]
    fn a_misspelt_key_names_its_line_and_the_valid_keys() {
        let (message, line) = refusal("reset_energy_pj =", "reset_energy =");
        assert!(message.starts_with(&format!("my.toml:{line}: unknown field")), "{message}");
        assert!(message.contains("`reset_energy_pj`"), "{message}");
    }

    #[test]
    fn unphysical_figures_and_later_versions_are_refused_at_their_line() {
        for (from, to, cause) in [
            ("= 13.5", "= -1", "`set_energy_pj` must be"),
            ("= 13.5", "= nan", "`set_energy_pj` must be"),
            ("= 1e8", "= 0", "`endurance` must be"),
            ("= 1e8", "= nan", "`endurance` must be"),
            ("= 64", "= 0", "invalid value"),
            ("endurance =", "refresh_latency_ns = 9\nendurance =", "`refresh_latency_ns` needs"),
            (
                "endurance =",
                "partial_set_energy_pj = [1, 2]\nendurance =",
                "`partial_set_energy_pj` needs",
            ),
            ("version = 1", "version = 2\nlevels = 4", "this is a version 2 file"),
        ] {
            let (message, line) = refusal(from, to);
            assert!(message.starts_with(&format!("my.toml:{line}: {cause}")), "{message}");
        }
    }

    #[test]
    fn a_file_may_leave_out_what_only_timing_needs() {
        let (cell, _) = PCM.split_once("cells_at_once").unwrap();
        let device = Digital::parse("my.toml", cell).unwrap();
        assert_eq!((device.endurance, device.cells_at_once, device.levels()), (1e8, None, None));
    }

    #[test]
    fn a_misspelt_name_lists_the_devices() {
        let message = Digital::load("pmc").unwrap_err().to_string();
        assert!(message.contains("pcm, stt-ram, reram, dram"), "{message}");
    }

    #[test]
    fn a_device_of_the_other_kind_is_called_so() {
        let by_name = Digital::load("RRAM").unwrap_err();
        let by_file = Digital::parse("my.toml", crate::Analog::BUILT_IN[0].1).unwrap_err();
        for error in [by_name, by_file] {
            assert!(error.to_string().contains(" is an analog device, for"), "{error}");
        }
        let error = crate::Analog::parse("my.toml", PCM).unwrap_err();
        assert!(error.to_string().contains("this is a memory device"), "{error}");
    }

    #[test]
    fn all_missing_keys_are_named_at_once() {
        let text = "name = 'mine'\nread_latency_ns = 1\nset_latency_ns = 1\nreset_latency_ns = 1\n\
                    read_energy_pj = 1\nset_energy_pj = 1";
        assert_eq!(
            Digital::parse("my.toml", text).unwrap_err().to_string(),
            "my.toml:1: the file lacks `endurance`, `reset_energy_pj`, `version = 1`"
        );
    }

    #[test]
    fn a_file_saved_on_windows_is_the_same_device() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("\u{feff}{}", PCM.replace('\n', "\r\n"))).unwrap();
        let device = Digital::load(file.path().to_str().unwrap()).unwrap();
        assert_eq!(device, Digital::load("pcm").unwrap());
    }
}
