//! `nonvol crossbar fit`: a device file from measured pulses or retention.

mod columns;
mod heading;
mod layouts;
mod results;
mod units;

pub use layouts::Dataset;
pub use results::Results;

use crate::output::{Access, Output};
use crate::{Command, Error, input, progress};
use itertools::Itertools;
use nonvol_crossbar::fit::{Measurements, fit};
use nonvol_device::{Analog, Device};
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// The longest file of measurements, in MiB.
const LONGEST_FILE: u64 = 256;

/// The options of `nonvol crossbar fit`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Tables of one technology's readings, with the columns cell, pulse or time, and conductance,
    /// or with a column for each ramp or time; or - for standard input
    #[arg(required = true, value_name = "DATA")]
    pub data: Vec<PathBuf>,
    /// The device file to write. The device is named after it
    #[arg(short, long, value_name = "DEVICE.toml")]
    pub output: PathBuf,
    /// The unit of the readings, if the header states none: S, mS, uS, nS, ohm, kohm, Mohm, A, mA,
    /// uA, nA, or normalised for an arbitrary scale
    #[arg(long)]
    pub unit: Option<String>,
    /// The voltage at which currents were read
    #[arg(long, value_name = "V", allow_negative_numbers = true)]
    pub read_volts: Option<f64>,
    /// The unit of the times, if the header states none: ns, us, ms, s, min, h or d
    #[arg(long, value_name = "UNIT")]
    pub time_unit: Option<String>,
    /// The device's least and greatest conductance in µS [default: those of the data, or of the
    /// base if the data are normalised]
    #[arg(long, value_name = "LOW,HIGH", value_delimiter = ',')]
    pub range_us: Vec<f64>,
    /// The analog device or file that gives what was not measured [default: rram]
    #[arg(long, value_name = "DEVICE")]
    pub base: Option<String>,
    /// How the device file cites the data [default: by the files' names]
    #[arg(long, value_name = "TEXT")]
    pub cite: Option<String>,
    /// The columns of readings [default: conductance, resistance or current, or else all the rest]
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Columns")]
    pub value_column: Vec<String>,
    /// The columns that together tell cells or runs apart [default: cell, device, ramp, run, cycle]
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Columns")]
    pub cell_column: Vec<String>,
    /// The column that counts pulses [default: pulse, or else one pulse to a row]
    #[arg(long, value_name = "NAME", help_heading = "Columns")]
    pub pulse_column: Option<String>,
    /// The column of times, in retention data [default: time]
    #[arg(long, value_name = "NAME", help_heading = "Columns", conflicts_with = "pulse_column")]
    pub time_column: Option<String>,
    /// The column that says set or reset, or has their sign [default: direction, or else by where
    /// the readings turn]
    #[arg(long, value_name = "NAME", help_heading = "Columns")]
    pub direction_column: Option<String>,
}

impl Options {
    fn range(&self) -> Result<Option<[f64; 2]>, Error> {
        let range = <[f64; 2]>::try_from(&self.range_us[..]).ok();
        let is_sound = range.is_some_and(|[low, high]| 0.0 <= low && low < high && high <= 1e6);
        let requirement = "two rising conductances from 0 to 1e6";
        Error::unless(is_sound || self.range_us.is_empty(), "range-us", requirement).map(|()| range)
    }
}

/// Fits a device and writes its file.
pub fn run(options: &Options) -> Result<Results, Error> {
    if options.data.is_empty() {
        return Err(Error::Usage("name at least one table of measurements".into()));
    }
    let is_sound = options.read_volts.is_none_or(f64::is_normal);
    Error::unless(is_sound, "read-volts", "a finite number other than zero")?;
    let (range, base) =
        (options.range()?, Analog::load(options.base.as_deref().unwrap_or("rram"))?);
    let output = Output::create(&options.output, options.inputs(), Access::Usual)?;

    let (mut data, _spinner) = (Measurements::default(), progress::spinner("Fitting"));
    let read = |path: &PathBuf| {
        let (name, bytes) = input::contents(path, LONGEST_FILE)?;
        layouts::read(&name.display().to_string(), &bytes, options, &mut data)
    };
    let datasets: Vec<_> = options.data.iter().map(read).try_collect()?;
    let files = datasets.iter().map(|dataset| &dataset.file).join(", ");
    let failed = |cause: &dyn std::fmt::Display| Error::Input(format!("{files}: {cause}"));
    let normalised = datasets.iter().map(|dataset| dataset.is_normalised).all_equal_value();
    data.is_normalised = normalised.map_err(|_| failed(&"only some readings are normalised"))?;

    let names = datasets.iter().filter_map(|dataset| Path::new(&dataset.file).file_name());
    let names = names.map(|name| name.display()).join(", ");
    let citation = options.cite.as_ref().unwrap_or(&names);
    let mut fit = fit(data, &base, range, citation).map_err(|cause| failed(&cause))?;
    fit.device.name = options.output.file_stem().unwrap_or_default().display().to_string();
    output.commit_text(&toml::to_string(&fit.device).map_err(|cause| failed(&cause))?)?;
    Ok(Results::new(options.output.display().to_string(), base.name, datasets, fit))
}

impl Command for Options {
    const NAME: &str = "crossbar fit";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        self.data.iter().map(PathBuf::as_path).chain(self.base.as_deref().map(Path::new)).collect()
    }

    fn output(&self) -> Option<&Path> {
        Some(&self.output)
    }
}
