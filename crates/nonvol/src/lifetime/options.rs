//! The options of `nonvol lifetime`, and the combinations that they ask for.

use super::line_up::Setup;
use crate::record::{Capture, Recorder};
use crate::replay::{classes_of, with_classes};
use crate::{Controller, Error, Hertz, names};
use nonvol_codec::schemes::{self, Settings};
use nonvol_device::Digital;
use nonvol_memory::lifetime::{Design, MAX_ECP};
use nonvol_memory::{levellers, replay::Contender};
use serde::Deserialize;
use std::{hash::Hash, path::PathBuf, sync::Arc};

/// The most results for one trace.
const MOST_POINTS: usize = 100_000;

/// The options of `nonvol lifetime`. Lists are crossed, and an empty one means its default.
#[derive(Clone, Debug, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Traces, plain or compressed, or - for standard input
    #[arg(required_unless_present = "program", value_name = "TRACE")]
    pub traces: Vec<PathBuf>,
    /// The format of the traces
    #[arg(long, value_name = "NAME", help = names::format_help())]
    pub format: Option<String>,
    /// Write schemes
    #[arg(long, value_name = "LIST", value_delimiter = ',',
        help = names::help("Write schemes", schemes::ALL, |scheme| scheme.name) + " [default: dcw]")]
    pub scheme: Vec<String>,
    /// Wear levellers
    #[arg(long, alias = "leveler", value_name = "LIST", value_delimiter = ',',
        help = names::help("Wear levellers", levellers::ALL, |leveller| leveller.name) + " [default: none]")]
    pub leveller: Vec<String>,
    /// Devices: pcm, stt-ram, reram, dram, all or TOML files [default: pcm]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub device: Vec<String>,
    /// Worn cells that each line can replace, at 10 spare cells each and 1 more [default: 0]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub ecp: Vec<usize>,
    /// Rotate each line within its cells every 256 writes, at 6 spare cells
    #[arg(long)]
    pub rotate: bool,
    /// Spare cells in each line for coding, rotation and ECP together, which are then set to suit
    /// each scheme. The default scheme is then syndrome, and the default leveller adaptive for it
    /// and start-gap for the others
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub spare_cells: Vec<usize>,
    /// Mean flips that a cell survives [default: the device's]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub endurance: Vec<f64>,
    /// Standard deviation of the cells' endurance, over its mean
    #[arg(long, value_name = "SHARE", default_value_t = Self::default().variation)]
    pub variation: f64,
    /// The memory's size, and the settings of its schemes and levellers.
    #[command(flatten)]
    #[serde(flatten)]
    pub controller: Controller,
    /// Simulate every write until failure, which suits only a low endurance
    #[arg(long)]
    pub exact: bool,
    /// The clock that the trace's cycles count [default: 2GHz]
    #[arg(long, value_name = "FREQUENCY")]
    pub cpu_freq: Option<Hertz>,
    /// Writes a second while the program runs, in place of the trace's own pace
    #[arg(long, value_name = "RATE")]
    pub write_rate: Option<f64>,
    /// Share of the time that the program runs
    #[arg(long, value_name = "SHARE", default_value_t = Self::default().duty)]
    pub duty: f64,
    /// Seeds of the cells' endurance; each is another chip [default: 0]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub seed: Vec<u64>,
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

impl Default for Options {
    fn default() -> Self {
        Self {
            traces: Vec::new(),
            format: None,
            scheme: Vec::new(),
            leveller: Vec::new(),
            device: Vec::new(),
            ecp: Vec::new(),
            rotate: false,
            spare_cells: Vec::new(),
            endurance: Vec::new(),
            variation: 0.25,
            controller: Controller::default(),
            exact: false,
            cpu_freq: None,
            write_rate: None,
            duty: 1.0,
            seed: Vec::new(),
            wear_map: false,
            capture: Capture::default(),
            recorder: Recorder::default(),
        }
    }
}

/// One combination.
pub(super) struct Point {
    pub contender: Contender,
    pub rotate: bool,
    pub design: Design,
    pub device: Arc<Digital>,
    /// The spare cells that it was allowed, if they were split for it.
    pub budget: Option<usize>,
}

impl Point {
    pub fn uses_classes(&self) -> bool {
        self.contender.scheme.uses_classes || self.design.leveller.uses_classes
    }

    /// The scheme, with all else that decides where its flips fall.
    pub fn study_name(&self) -> String {
        let mut name = with_classes(self.contender.scheme.name, classes_of(&self.contender));
        name.extend(self.contender.settings.spare_cells.map(|cells| format!(" ({cells} cells)")));
        if self.rotate { name + ", rotation" } else { name }
    }

    /// Points that agree in this share a study.
    pub fn study(&self) -> impl Eq + Hash + use<> {
        let Contender { scheme, classes, settings } = self.contender;
        (scheme.name, classes.name(), settings.spare_cells, self.rotate)
    }
}

impl Options {
    fn check(&self) -> Result<(), Error> {
        Error::unless(
            self.ecp.iter().all(|&ecp| ecp <= MAX_ECP),
            "ecp",
            format!("at most {MAX_ECP}"),
        )?;
        let splits_itself = self.rotate || !self.ecp.is_empty();
        if splits_itself && !self.spare_cells.is_empty() {
            let cause = "--spare-cells sets rotation and ECP itself; leave out --rotate and --ecp";
            return Err(Error::Usage(cause.into()));
        }
        let in_range =
            |endurance: &f64| (1.0..=1e18).contains(endurance) || *endurance == f64::INFINITY;
        Error::unless(self.endurance.iter().all(in_range), "endurance", "from 1 to 1e18")?;
        Error::unless((0.0..=1.0).contains(&self.variation), "variation", "from 0 to 1")?;
        let is_positive = |rate: f64| rate > 0.0 && rate.is_finite();
        Error::unless(self.write_rate.is_none_or(is_positive), "write-rate", "above 0")?;
        Error::unless(
            self.cpu_freq.is_none_or(|hertz| is_positive(hertz.0)),
            "cpu-freq",
            "above 0",
        )?;
        Error::unless(self.duty > 0.0 && self.duty <= 1.0, "duty", "above 0 and at most 1")
    }

    pub(super) fn points(&self) -> Result<Vec<Point>, Error> {
        self.check()?;
        let (devices, (classes, settings)) =
            (names::devices(&self.device)?, self.controller.check()?);
        let mut chips = Vec::new();
        for device in devices.into_iter().map(Arc::new) {
            for endurance in names::or(&self.endurance, device.endurance) {
                chips.extend(
                    names::or(&self.seed, 0u64)
                        .into_iter()
                        .map(|seed| (device.clone(), endurance, seed)),
                );
                too_many(chips.len())?;
            }
        }
        let (interval, capacity) = (self.controller.interval, self.controller.capacity());
        let (variation, mut points) = (self.variation, Vec::new());
        for Setup { scheme, leveller, coding, budget, rotate, ecp } in self.setups()? {
            let spare_cells = coding.filter(|_| scheme.adjusted.is_some());
            let settings = Settings { spare_cells, ..settings };
            for &classes in
                names::classes_if(scheme.uses_classes || leveller.uses_classes, &classes)
            {
                points.extend(chips.iter().cloned().map(|(device, endurance, seed)| Point {
                    contender: Contender { scheme, classes, settings },
                    rotate,
                    design: Design {
                        leveller,
                        interval,
                        capacity,
                        ecp,
                        endurance,
                        variation,
                        seed,
                    },
                    device,
                    budget,
                }));
                too_many(points.len())?;
            }
        }
        Ok(points)
    }
}

pub(super) fn too_many(points: usize) -> Result<(), Error> {
    if points > MOST_POINTS {
        return Err(Error::Usage(format!("the lists make more than {MOST_POINTS} combinations")));
    }
    Ok(())
}
