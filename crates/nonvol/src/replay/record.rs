//! One result of `nonvol replay`.

use super::Options;
use itertools::{Itertools, chain};
use nonvol_device::{Digital, Picojoules};
use nonvol_memory::replay::{Cost, Energies, Entrant, Outcome};
use nonvol_memory::timing::{self, Config};
use serde::Serialize;

/// One scheme and leveller on one trace and device.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    /// The trace, as it was named.
    pub trace: String,
    /// The write scheme.
    pub scheme: &'static str,
    /// Where the scheme or leveller got its classes, if either uses any.
    pub classes: Option<&'static str>,
    /// The device's name, or that of the config whose energies are used.
    pub device: String,
    /// The cells in a line beyond 512.
    pub spare_cells: usize,
    /// The counted reads.
    pub reads: u64,
    /// The counted writes.
    pub writes: u64,
    /// The bits programmed, spare ones and those of a leveller's moves included.
    pub bit_flips: u64,
    /// Those programmed to 1.
    pub sets: u64,
    /// Those programmed to 0.
    pub resets: u64,
    /// The sum of the next three, and of those of the timing.
    pub energy_pj: Picojoules,
    /// The energy of reads.
    pub read_energy_pj: Picojoules,
    /// The energy of reading cells before a write, to find which differ.
    pub compare_energy_pj: Picojoules,
    /// The energy of programming cells.
    pub write_energy_pj: Picojoules,
    /// The bytes of the scheme's learned tables and the leveller's state.
    pub controller_bytes: u64,
    /// Whether every line was decoded and found right.
    pub verified: bool,
    /// The wear leveller.
    pub leveller: &'static str,
    /// The lines that the leveller moved.
    pub moves: u64,
    /// The bits that those moves programmed.
    pub move_flips: u64,
    /// If a cell holds two bits, the cells programmed to 00, 01, 10 and 11.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub levels: Option<[u64; 4]>,
    /// The bytes of data that the memory holds, if any result depends on that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capacity: Option<u64>,
    /// What timing found, if it was asked for.
    #[serde(flatten)]
    pub timing: Option<Timed>,
}

/// The times of one result. A latency runs from a request's entry into its queue to its completion,
/// and is missing if there is no such request.
#[derive(Clone, Debug, Serialize)]
pub struct Timed {
    /// The mean latency of reads and writes together.
    pub mean_latency_ns: Option<f64>,
    /// The latency that 99 % of them do not exceed.
    pub p99_latency_ns: Option<f64>,
    /// The longest.
    pub max_latency_ns: Option<f64>,
    /// The mean latency of reads.
    pub mean_read_latency_ns: Option<f64>,
    /// The latency that 99 % of them do not exceed.
    pub p99_read_latency_ns: Option<f64>,
    /// The longest.
    pub max_read_latency_ns: Option<f64>,
    /// The mean latency of writes.
    pub mean_write_latency_ns: Option<f64>,
    /// The latency that 99 % of them do not exceed.
    pub p99_write_latency_ns: Option<f64>,
    /// The longest.
    pub max_write_latency_ns: Option<f64>,
    /// The program's requests that found their row open.
    pub row_hits: u64,
    /// From the first request until the last completes.
    pub duration_ns: f64,
    /// The program's own time, as its trace gives it.
    pub program_ns: f64,
    /// How far behind its trace the program is at the end.
    pub added_delay_ns: f64,
    /// The program's bytes over the duration, in 10^9 bytes a second.
    pub bandwidth_gb_s: Option<f64>,
    /// The energy of encoding and decoding.
    pub logic_energy_pj: Picojoules,
    /// The energy of staying ready, over the duration.
    pub background_energy_pj: Picojoules,
    /// The energy of refreshes, over the duration.
    pub refresh_energy_pj: Picojoules,
    /// With a duty, the energy of keeping the data until the program's next run.
    pub sleep_energy_pj: Picojoules,
    /// Under a config, the lines that share their place with another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aliased_lines: Option<u64>,
    /// Under a config, its keys that are not followed as they are written, parted by spaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noted_keys: Option<String>,
}

/// The scheme, the source of classes if they are used, and the leveller.
pub(super) fn names(entrant: &Entrant) -> (&'static str, Option<&'static str>, &'static str) {
    let Entrant { contender, leveller } = entrant;
    let classes = entrant.uses_classes().then(|| contender.classes.name());
    (contender.scheme.name, classes, leveller.map_or("none", |leveller| leveller.name))
}

/// What all records of a command share.
pub(super) struct Setting<'a> {
    pub options: &'a Options,
    /// Without any, the config gives the energies.
    pub devices: &'a [Digital],
    pub config: Option<&'a Config>,
}

impl Setting<'_> {
    /// One for each device and entrant.
    pub fn records(&self, trace: &str, entrants: &[Entrant], outcome: &Outcome) -> Vec<Record> {
        let pairs =
            (0..self.devices.len().max(1)).cartesian_product(entrants.iter().zip(&outcome.costs));
        pairs
            .map(|(device, (entrant, cost))| self.record(trace, device, entrant, cost, outcome))
            .collect()
    }

    fn record(
        &self,
        trace: &str,
        at: usize,
        entrant: &Entrant,
        cost: &Cost,
        outcome: &Outcome,
    ) -> Record {
        // A config has one timeline for all devices.
        let (device, timed) = (self.devices.get(at), cost.timed.get(at).or(cost.timed.first()));
        let capacity = outcome.capacity.unwrap_or(0);
        let energies = match (device, timed, self.config) {
            (Some(device), None, _) => cost.energies(device),
            (Some(device), Some(timed), _) => cost.timed_energies(device, timed, capacity),
            (None, Some(timed), Some(config)) => cost.configured_energies(config, timed),
            _ => unreachable!("only a config, which implies timing, takes the place of devices"),
        };
        let timing = timed.map(|timed| self.timed(timed, device, &energies, outcome));
        let config_name = || Some(self.options.config.as_ref()?.file_stem()?.display().to_string());
        let (scheme, classes, leveller) = names(entrant);
        Record {
            trace: trace.into(),
            scheme,
            leveller,
            classes,
            device: device.map(|it| it.name.clone()).or_else(config_name).unwrap_or_default(),
            spare_cells: cost.spare_cells,
            reads: outcome.reads,
            writes: outcome.writes,
            bit_flips: cost.flips(),
            sets: cost.sets,
            resets: cost.resets,
            levels: device.and_then(Digital::levels).map(|_| cost.levels),
            moves: cost.moves,
            move_flips: cost.move_flips,
            energy_pj: timing
                .iter()
                .fold(energies.total(), |sum, timed| sum + timed.sleep_energy_pj),
            read_energy_pj: energies.read,
            compare_energy_pj: energies.compare,
            write_energy_pj: energies.write,
            controller_bytes: cost.table_bytes as u64 + cost.leveller_bytes,
            capacity: outcome.capacity,
            verified: self.options.verify,
            timing,
        }
    }

    fn timed(
        &self,
        timed: &timing::Timed,
        device: Option<&Digital>,
        energies: &Energies,
        outcome: &Outcome,
    ) -> Timed {
        let &timing::Timed { ref reads, ref writes, duration_ns, program_ns, .. } = timed;
        let all = reads.with(writes);
        // Runs start at the same times on every memory, so a slower one sleeps less.
        let asleep_ns = (program_ns / self.options.duty.unwrap_or(1.0) - duration_ns).max(0.0);
        let sleep_power = device.and_then(|device| device.sleep_mw_per_gib);
        Timed {
            mean_latency_ns: all.mean_ns(),
            p99_latency_ns: all.quantile_ns(0.99),
            max_latency_ns: all.quantile_ns(1.0),
            mean_read_latency_ns: reads.mean_ns(),
            p99_read_latency_ns: reads.quantile_ns(0.99),
            max_read_latency_ns: reads.quantile_ns(1.0),
            mean_write_latency_ns: writes.mean_ns(),
            p99_write_latency_ns: writes.quantile_ns(0.99),
            max_write_latency_ns: writes.quantile_ns(1.0),
            row_hits: timed.row_hits,
            duration_ns,
            program_ns,
            added_delay_ns: timed.added_delay_ns,
            bandwidth_gb_s: (duration_ns > 0.0).then(|| 64.0 * all.count() as f64 / duration_ns),
            logic_energy_pj: energies.logic,
            background_energy_pj: energies.background,
            refresh_energy_pj: energies.refresh,
            sleep_energy_pj: Energies::of_power(
                sleep_power,
                outcome.capacity.unwrap_or(0),
                asleep_ns,
            ),
            aliased_lines: outcome.aliased_lines,
            noted_keys: self
                .config
                .map(|it| it.notes.iter().map(|note| &note.key).unique().join(" ")),
        }
    }

    /// What a reader of timed results should know of the devices.
    pub fn notes(&self) -> Vec<String> {
        let lacks = |device: &Digital| {
            let powers = [
                ("background_mw_per_gib", device.background_mw_per_gib, true),
                (
                    "refresh_mw_per_gib",
                    device.refresh_mw_per_gib,
                    device.refresh_interval_ns.is_some(),
                ),
                ("sleep_mw_per_gib", device.sleep_mw_per_gib, self.options.duty.is_some()),
            ];
            let missing = powers.iter().filter(|(_, power, needed)| *needed && power.is_none());
            let (keys, name) = (missing.map(|(key, ..)| key).join(" or "), &device.name);
            (!keys.is_empty()).then(|| format!("{name} gives no {keys}, so none is charged."))
        };
        let replaced = (self.config.is_some() && !self.devices.is_empty())
            .then(|| "Energies are the device's, and not those of the config's E keys.".into());
        chain(replaced, self.devices.iter().filter_map(lacks)).collect()
    }
}
