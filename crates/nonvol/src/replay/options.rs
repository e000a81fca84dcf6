//! The options of `nonvol replay`, and the entrants and memory that they ask for.

use crate::record::{Capture, Recorder};
use crate::{Bytes, Controller, Error, Hertz, input, names};
use nonvol_codec::schemes;
use nonvol_device::Digital;
use nonvol_memory::levellers;
use nonvol_memory::replay::{Contender, Entrant};
use nonvol_memory::timing::{Config, Field, Organisation, Timing};
use serde::Deserialize;
use std::{num::NonZeroU32, path::PathBuf};

/// The longest NVMain config, in MiB.
const LONGEST_CONFIG: u64 = 1;
const TIMING: &str = "Timing (each of these implies --timing)";

/// The options of `nonvol replay`. Lists are crossed, and an empty one means its default.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Traces, plain or compressed, or - for standard input
    #[arg(required_unless_present = "program", value_name = "TRACE")]
    pub traces: Vec<PathBuf>,
    /// The traces' format
    #[arg(long, value_name = "NAME", help = names::format_help())]
    pub format: Option<String>,
    /// Write schemes
    #[arg(long, value_name = "LIST", value_delimiter = ',',
        help = names::help("Write schemes", schemes::ALL, |scheme| scheme.name) + " [default: all]")]
    pub scheme: Vec<String>,
    /// Wear levellers
    #[arg(long, alias = "leveler", value_name = "LIST", value_delimiter = ',',
        help = names::help("Wear levellers", levellers::ALL, |leveller| leveller.name) + " [default: none]")]
    pub leveller: Vec<String>,
    /// Devices: pcm, stt-ram, reram, dram, pcm-mlc, all or TOML files [default: pcm]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub device: Vec<String>,
    /// The memory's size, and the settings of its schemes and levellers.
    #[command(flatten)]
    #[serde(flatten)]
    pub controller: Controller,
    /// Seed of a leveller's keys
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
    /// Store this many writes at the start without counting them
    #[arg(long, value_name = "WRITES", default_value_t)]
    pub warmup: u64,
    /// Rotate each line within its cells every 256 writes
    #[arg(long)]
    pub rotate: bool,
    /// Decode each line from its cells after each write, and all lines again at the end
    #[arg(long)]
    pub verify: bool,
    /// Write the writes and flips of each line to a CSV file
    #[arg(long, value_name = "FILE")]
    pub wear: Option<PathBuf>,
    /// Find latency, bandwidth, the program's delay, and background and refresh energy
    #[arg(long, help_heading = TIMING)]
    pub timing: bool,
    /// An NVMain config, whose timing then holds, and whose energies do unless a device is named
    #[arg(long, value_name = "FILE", help_heading = TIMING)]
    pub config: Option<PathBuf>,
    /// The clock that the trace's cycles count [default: 2GHz, or the config's]
    #[arg(long, value_name = "FREQUENCY", help_heading = TIMING)]
    pub cpu_freq: Option<Hertz>,
    /// Unfinished reads at which the program waits; 0 never waits [default: 1, or 0 with --config]
    #[arg(long, value_name = "N", help_heading = TIMING)]
    pub reads_in_flight: Option<usize>,
    /// Share of the time that the program would run on a perfect memory, which sleeps in between
    #[arg(long, value_name = "SHARE", help_heading = TIMING)]
    pub duty: Option<f64>,
    /// Cells that a bank programs at once [default: the device's]
    #[arg(long, value_name = "N", help_heading = TIMING)]
    pub cells_at_once: Option<NonZeroU32>,
    /// Channels [default: 1]
    #[arg(long, value_name = "N", help_heading = TIMING)]
    pub channels: Option<u32>,
    /// Ranks in a channel [default: 1]
    #[arg(long, value_name = "N", help_heading = TIMING)]
    pub ranks: Option<u32>,
    /// Banks in a rank [default: 8]
    #[arg(long, value_name = "N", help_heading = TIMING)]
    pub banks: Option<u32>,
    /// Size of a row buffer [default: 2KiB]
    #[arg(long, value_name = "SIZE", help_heading = TIMING)]
    pub row_size: Option<Bytes>,
    /// Row, rank, bank, channel and column in an address, from high to low [default: R:RK:BK:CH:C]
    #[arg(long, value_name = "FIELDS", help_heading = TIMING)]
    pub mapping: Option<String>,
    /// Whether to keep the wear of each line, for the heat map on a page.
    #[arg(skip)]
    #[serde(skip)]
    pub wear_map: bool,
    /// The cache of a program that is recorded, and the part of its run that is kept.
    #[command(flatten)]
    #[serde(flatten)]
    pub capture: Capture,
    /// A program to record, in place of a trace or beside them.
    #[command(flatten)]
    #[serde(flatten)]
    pub recorder: Recorder,
}

impl Options {
    /// Each scheme with each leveller, and with each source of classes that it uses.
    pub(super) fn entrants(&self, default_scheme: &str) -> Result<Vec<Entrant>, Error> {
        let ((classes, settings), mut entrants) = (self.controller.check()?, Vec::new());
        let levellers = names::levellers(&names::or(&self.leveller, "none"))?;
        for scheme in names::schemes(&names::or(&self.scheme, default_scheme))? {
            for &leveller in &levellers {
                let classes =
                    names::classes_if(scheme.uses_classes || leveller.uses_classes, &classes);
                entrants.extend(classes.iter().map(|&classes| Entrant {
                    contender: Contender { scheme, classes, settings },
                    leveller: Some(leveller).filter(|leveller| leveller.name != "none"),
                }));
            }
        }
        Ok(entrants)
    }

    /// The devices, of which there are none if a config gives the energies.
    pub(super) fn devices(&self) -> Result<Vec<Digital>, Error> {
        if self.config.is_some() && self.device.is_empty() {
            return Ok(Vec::new());
        }
        let limited = |device: Digital| Digital {
            cells_at_once: self.cells_at_once.or(device.cells_at_once),
            ..device
        };
        Ok(names::any_devices(&self.device)?.into_iter().map(limited).collect())
    }

    /// The memory to time the requests on, if any option asks for that.
    pub(super) fn memory(&self, devices: &[Digital]) -> Result<Option<Timing>, Error> {
        let &Self { reads_in_flight, duty, cpu_freq, .. } = self;
        let organised = [
            ("cells-at-once", self.cells_at_once.is_some()),
            ("channels", self.channels.is_some()),
            ("ranks", self.ranks.is_some()),
            ("banks", self.banks.is_some()),
            ("row-size", self.row_size.is_some()),
            ("mapping", self.mapping.is_some()),
        ];
        let organised = organised.into_iter().find_map(|(name, is_set)| is_set.then_some(name));
        if let Some(option) = organised {
            Error::unless(self.config.is_none(), option, "left out when a config sets the memory")?;
        }
        let is_paced = reads_in_flight.is_some() || duty.is_some() || cpu_freq.is_some();
        if !(self.timing || self.config.is_some() || organised.is_some() || is_paced) {
            return Ok(None);
        }
        Error::unless(
            reads_in_flight.is_none_or(|reads| reads <= 256),
            "reads-in-flight",
            "at most 256",
        )?;
        Error::unless(
            duty.is_none_or(|duty| (1e-9..=1.0).contains(&duty)),
            "duty",
            "from 1e-9 to 1",
        )?;
        Error::unless(
            duty.is_none() || !devices.is_empty(),
            "duty",
            "given with --device, since a config has no sleep power",
        )?;
        Error::unless(
            cpu_freq.is_none_or(|it| it.0 > 0.0 && it.0.is_finite()),
            "cpu-freq",
            "above 0",
        )?;
        let organisation = self.organisation()?;
        let config =
            self.config.as_deref().map(|path| input::parse(path, LONGEST_CONFIG, Config::parse));
        Ok(Some(Timing {
            devices: devices.into(),
            organisation,
            config: config.transpose()?,
            cpu_hz: cpu_freq.map(|hertz| hertz.0),
            reads_in_flight,
        }))
    }

    fn organisation(&self) -> Result<Organisation, Error> {
        let usual = Organisation::default();
        let count = |option, given: Option<u32>, usual, most| {
            let count = given.unwrap_or(usual);
            let rule = format!("a power of two, at most {most}");
            Error::unless(count.is_power_of_two() && count <= most, option, rule).map(|()| count)
        };
        let channels =
            count("channels", self.channels, usual.channels, Organisation::MAX_CHANNELS)?;
        let banks = count("banks", self.banks, usual.banks, Organisation::MAX_BANKS)?;
        let ranks = count("ranks", self.ranks, usual.ranks, Organisation::MAX_BANKS / banks)?;
        let row = self.row_size.map_or(64 * u64::from(usual.row_lines), |bytes| bytes.0);
        let fits = row.is_power_of_two() && (64..=1 << 20).contains(&row);
        Error::unless(fits, "row-size", "a power of two from 64B to 1MiB")?;
        let order = self.mapping.as_deref().map_or(Ok(usual.order), str::parse);
        let order = order.map_err(|cause| Error::Usage(format!("--mapping {cause}")))?;
        // There are as many rows as the program needs, so no field can lie above them.
        Error::unless(order.highest() == Field::Row, "mapping", "led by R")?;
        Ok(Organisation { channels, ranks, banks, row_lines: (row / 64) as u32, order })
    }
}
