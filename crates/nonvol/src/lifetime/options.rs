//! The options of `nonvol lifetime`, and the combinations that they ask for.

use crate::record::Recorder;
use crate::replay::{classes_of, with_classes};
use crate::{Bytes, Error, Hertz, input, names};
use nonvol_codec::schemes;
use nonvol_memory::lifetime::{Design, MAX_ECP};
use nonvol_memory::{levellers, replay::Contender};
use serde::Deserialize;
use std::path::PathBuf;

/// The most results for one trace.
const MOST_POINTS: usize = 100_000;

/// What is compared when no scheme or leveller is named: each scheme and leveller, and whether
/// they get rotation and ECP-6. The baseline and the paper's rival come first.
const LINE_UP: [(&str, &str, bool); 6] = [
    ("dcw", "none", false),
    ("dcw", "a-cache", false),
    ("dcw", "start-gap", false),
    ("wheal", "wheal", false),
    ("wheal", "wheal", true),
    ("selec", "start-gap", true),
];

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
    /// Mean flips that a cell survives [default: the device's]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub endurance: Vec<f64>,
    /// Standard deviation of the cells' endurance, over its mean
    #[arg(long, value_name = "SHARE", default_value_t = Self::default().variation)]
    pub variation: f64,
    /// Size of the memory, such as 16MiB [default: the least power of two that holds the trace]
    #[arg(long, value_name = "SIZE")]
    pub capacity: Option<Bytes>,
    /// Writes between a leveller's steps [default: the leveller's own]
    #[arg(long, value_name = "WRITES")]
    pub interval: Option<u64>,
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
    /// Where WHEAL gets its classes: predicted, or the ablations single and oracle [default: predicted]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub classes: Vec<String>,
    /// A model from `classify train`, in place of the built-in one
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// Tables from `syndrome train`, in place of the built-in ones
    #[arg(long, value_name = "FILE")]
    pub tables: Option<PathBuf>,
    /// Seeds of the cells' endurance; each is another chip [default: 0]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub seed: Vec<u64>,
    /// Whether to keep the wear of each line, for the heat map on a page.
    #[arg(skip)]
    #[serde(skip)]
    pub wear_map: bool,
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
            endurance: Vec::new(),
            variation: 0.25,
            capacity: None,
            interval: None,
            exact: false,
            cpu_freq: None,
            write_rate: None,
            duty: 1.0,
            classes: Vec::new(),
            model: None,
            tables: None,
            seed: Vec::new(),
            wear_map: false,
            recorder: Recorder::default(),
        }
    }
}

/// One combination.
pub(super) struct Point {
    pub contender: Contender,
    pub rotate: bool,
    pub design: Design,
    pub device: String,
}

impl Point {
    pub fn uses_classes(&self) -> bool {
        self.contender.scheme.uses_classes || self.design.leveller.uses_classes
    }

    /// The scheme, with all else that decides where its flips fall.
    pub fn study_name(&self) -> String {
        let name = with_classes(self.contender.scheme.name, classes_of(&self.contender));
        if self.rotate { name + ", rotation" } else { name }
    }

    pub fn shares_study(&self, other: &Self) -> bool {
        let key =
            |point: &Self| (point.contender.scheme.name, point.contender.classes, point.rotate);
        key(self) == key(other)
    }
}

impl Options {
    fn check(&self) -> Result<(), Error> {
        Error::unless(
            self.ecp.iter().all(|&ecp| ecp <= MAX_ECP),
            "ecp",
            format!("at most {MAX_ECP}"),
        )?;
        let in_range =
            |endurance: &f64| (1.0..=1e18).contains(endurance) || *endurance == f64::INFINITY;
        Error::unless(self.endurance.iter().all(in_range), "endurance", "from 1 to 1e18")?;
        Error::unless((0.0..=1.0).contains(&self.variation), "variation", "from 0 to 1")?;
        Error::unless(
            self.interval.is_none_or(|writes| (1..1 << 40).contains(&writes)),
            "interval",
            "from 1 to 1e12",
        )?;
        let is_positive = |rate: f64| rate > 0.0 && rate.is_finite();
        Error::unless(self.write_rate.is_none_or(is_positive), "write-rate", "above 0")?;
        Error::unless(
            self.cpu_freq.is_none_or(|hertz| is_positive(hertz.0)),
            "cpu-freq",
            "above 0",
        )?;
        Error::unless(self.duty > 0.0 && self.duty <= 1.0, "duty", "above 0 and at most 1")
    }

    /// Each scheme and leveller, and whether the line-up gives them rotation and ECP-6.
    fn pairs(&self) -> Result<Vec<(schemes::Named, levellers::Named, bool)>, Error> {
        if self.scheme.is_empty() && self.leveller.is_empty() {
            // A user who sets rotation or correction gets the same for every pair.
            let is_set = self.rotate || !self.ecp.is_empty();
            let entries = (0..).zip(LINE_UP).filter(|&(at, (scheme, leveller, _))| {
                !is_set
                    || !LINE_UP[..at]
                        .iter()
                        .any(|earlier| (earlier.0, earlier.1) == (scheme, leveller))
            });
            let named = |(_, (scheme, leveller, repair))| {
                Some((schemes::named(scheme)?, levellers::named(leveller)?, repair && !is_set))
            };
            return Ok(entries.filter_map(named).collect());
        }
        let schemes = names::schemes(&names::or(&self.scheme, "dcw"))?;
        let levellers = names::levellers(&names::or(&self.leveller, "none"))?;
        Ok(schemes
            .iter()
            .flat_map(|&scheme| levellers.iter().map(move |&leveller| (scheme, leveller, false)))
            .collect())
    }

    pub(super) fn points(&self) -> Result<Vec<Point>, Error> {
        self.check()?;
        let (devices, classes) = (names::devices(&self.device)?, names::classes(&self.classes)?);
        let mut chips = Vec::new();
        for device in &devices {
            for endurance in names::or(&self.endurance, device.endurance) {
                chips.extend(
                    names::or(&self.seed, 0u64)
                        .into_iter()
                        .map(|seed| (&device.name, endurance, seed)),
                );
                too_many(chips.len())?;
            }
        }
        let &Self { interval, variation, .. } = self;
        let capacity = self.capacity.map(|bytes| bytes.0);
        let (settings, mut points) = (input::settings(self.tables.as_deref())?, Vec::new());
        for (scheme, leveller, repair) in self.pairs()? {
            for &classes in
                names::classes_if(scheme.uses_classes || leveller.uses_classes, &classes)
            {
                for ecp in names::or(&self.ecp, if repair { 6usize } else { 0 }) {
                    points.extend(chips.iter().map(|&(device, endurance, seed)| Point {
                        contender: Contender { scheme, classes, settings },
                        rotate: self.rotate || repair,
                        design: Design {
                            leveller,
                            interval,
                            capacity,
                            ecp,
                            endurance,
                            variation,
                            seed,
                        },
                        device: device.clone(),
                    }));
                    too_many(points.len())?;
                }
            }
        }
        Ok(points)
    }
}

fn too_many(points: usize) -> Result<(), Error> {
    if points > MOST_POINTS {
        return Err(Error::Usage(format!("the lists make more than {MOST_POINTS} combinations")));
    }
    Ok(())
}
