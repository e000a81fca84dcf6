//! `nonvol profile`: a program's process counters over time, as psutil gives them, labelled by the
//! energy of each interval as in the WHEAL paper.

#[cfg(target_os = "linux")]
mod counters;
mod results;

pub use results::{CLASSES, Counters, Results, Row, label};

use crate::output::{Access, Output};
use crate::{Command, Error, record};
use nonvol_report::{Format, Report};
use nonvol_trace::record::Program;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::{ffi::OsString, time::Duration};

const DEFAULT_INTERVAL: f64 = 0.1;
/// A small board on USB power.
const DEFAULT_VOLTAGE: f64 = 5.0;
const DEFAULT_CURRENT: f64 = 0.5;

/// How rows are taken, priced and saved.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sampling {
    /// Also write the rows to a CSV file, which `classify compare` reads
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The time between rows [default: 0.1]
    #[arg(long, value_name = "SECONDS")]
    pub interval: Option<f64>,
    /// The processor's supply voltage [default: 5]
    #[arg(long, value_name = "VOLTS")]
    pub voltage: Option<f64>,
    /// The current that it draws while it works [default: 0.5]
    #[arg(long, value_name = "AMPERES")]
    pub current: Option<f64>,
}

impl Sampling {
    /// The interval, and the power in watts.
    fn check(&self) -> Result<(Duration, f64), Error> {
        let interval = self.interval.unwrap_or(DEFAULT_INTERVAL);
        Error::unless(
            (0.01..=86_400.0).contains(&interval),
            "interval",
            "from 0.01 to 86400 seconds",
        )?;
        let (volts, amperes) =
            (self.voltage.unwrap_or(DEFAULT_VOLTAGE), self.current.unwrap_or(DEFAULT_CURRENT));
        for (option, value) in [("voltage", volts), ("current", amperes)] {
            Error::unless((1e-12..=1e6).contains(&value), option, "from 1e-12 to 1e6")?;
        }
        Ok((Duration::from_secs_f64(interval), volts * amperes))
    }

    /// Labels and saves the rows that `sample` gives with an exit status. A bad path is refused first.
    pub(crate) fn gather(
        &self,
        inputs: Vec<&Path>,
        sample: impl FnOnce() -> Result<(Vec<Row>, u8), Error>,
    ) -> Result<Results, Error> {
        self.check()?;
        let create = |path| Ok::<_, Error>((Output::create(path, inputs, Access::Usual)?, path));
        let file = self.output.as_deref().map(create).transpose()?;
        let (mut rows, exit_status) = sample()?;
        let results = Results { exit_status, thresholds_j: label(&mut rows), results: rows };
        if let Some((mut file, path)) = file {
            results.write(Format::Csv, &mut file).map_err(Error::in_file(path))?;
            file.commit()?;
        }
        Ok(results)
    }
}

/// The options of `nonvol profile`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The program to profile, and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    #[serde(deserialize_with = "record::words")]
    pub program: Vec<OsString>,
    /// What the rows call it [default: its file's name]
    #[arg(long)]
    pub name: Option<String>,
    /// How rows are taken, priced and saved.
    #[command(flatten)]
    #[serde(flatten)]
    pub sampling: Sampling,
    /// Send the program's standard output to standard error.
    #[arg(skip)]
    pub output_aside: bool,
}

/// Runs a program, and returns its rows and its exit status. The rows await [`label`].
pub(crate) fn rows(
    program: &Program,
    name: &str,
    sampling: &Sampling,
) -> Result<(Vec<Row>, u8), Error> {
    let (interval, watts) = sampling.check()?;
    let mut rows = Vec::new();
    let status = sample(program, interval, &mut |time_s, cpu_s, counters| {
        let (program, class) = (name.into(), CLASSES[0]);
        rows.push(Row { program, time_s, counters, energy_j: watts * cpu_s, class });
    })?;
    Ok((rows, status))
}

#[cfg(target_os = "linux")]
use counters::sample;

#[cfg(not(target_os = "linux"))]
fn sample(_: &Program, _: Duration, _: &mut dyn FnMut(f64, f64, Counters)) -> Result<u8, Error> {
    Err(Error::Input("profiling needs Linux, whose /proc holds the counters".into()))
}

/// Runs the program, and takes a row in each interval and one at its end.
pub fn run(options: &Options) -> Result<Results, Error> {
    let program = Program { words: options.program.clone(), output_aside: options.output_aside };
    let name = options.name.clone().unwrap_or_else(|| program.name());
    options.sampling.gather(options.inputs(), || rows(&program, &name, &options.sampling))
}

impl Command for Options {
    const NAME: &str = "profile";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        self.program.iter().map(Path::new).collect()
    }

    fn output(&self) -> Option<&Path> {
        self.sampling.output.as_deref()
    }

    fn for_parsing(self) -> Self {
        Self { output_aside: true, ..self }
    }

    fn exit_status(results: &Results) -> Option<u8> {
        Some(results.exit_status)
    }
}
