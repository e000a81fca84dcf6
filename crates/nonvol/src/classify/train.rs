//! `nonvol classify train`: fits a workload model to traces.

use super::Record;
use crate::output::{Access, Output};
use crate::{
    Command, Error,
    input::{self, Source},
    progress,
};
use nonvol_classify::{Training, whales::Pod};
use nonvol_memory::workload::Examples;
use nonvol_report::{Report, Table, number};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The options of `nonvol classify train`.
#[derive(Clone, Debug, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// NVMain traces with data, plain or compressed, or - for standard input
    #[arg(required = true, value_name = "TRACE")]
    pub traces: Vec<PathBuf>,
    /// The model file to write, which is JSON
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Writes in an epoch
    #[arg(long, value_name = "WRITES", default_value_t = Self::default().epoch)]
    pub epoch: u32,
    /// The device whose SET and RESET energies define the classes
    #[arg(long, default_value_t = Self::default().device)]
    pub device: String,
    /// Hidden units
    #[arg(long, value_name = "N", default_value_t = Self::default().hidden)]
    pub hidden: usize,
    /// Penalty on the squared output weights [default: 0.02 for each sample]
    #[arg(long, value_name = "X")]
    pub ridge: Option<f64>,
    /// Whales that search the input weights
    #[arg(long, value_name = "N", default_value_t = Self::default().whales)]
    pub whales: usize,
    /// Times that each whale moves
    #[arg(long, value_name = "N", default_value_t = Self::default().rounds)]
    pub rounds: usize,
    /// Seed of every random choice
    #[arg(long, value_name = "N", default_value_t = Self::default().seed)]
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        let Training { hidden, ridge, pod: Pod { whales, rounds }, seed } = Training::default();
        let (traces, output) = Default::default();
        Self {
            traces,
            output,
            epoch: 10_000,
            device: "pcm".into(),
            hidden,
            ridge,
            whales,
            rounds,
            seed,
        }
    }
}

/// The results of `nonvol classify train`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The model file.
    pub output: String,
    /// The pages and epochs that were gathered.
    pub samples: usize,
    /// The most energy in an epoch of a Medium page, and of a Heavy one.
    pub thresholds_pj: [f32; 2],
    /// The bytes of the classifier's numbers.
    pub model_bytes: usize,
    /// The scores on the tenth of the samples that was kept out of the fit.
    pub results: Vec<Record>,
}

/// Trains a model and writes its file.
pub fn run(options: &Options) -> Result<Results, Error> {
    let &Options { epoch, hidden, ridge, whales, rounds, seed, .. } = options;
    Error::unless((1..=4096).contains(&hidden), "hidden", "from 1 to 4096")?;
    Error::unless(ridge.is_none_or(|ridge| ridge > 0.0 && ridge.is_finite()), "ridge", "above 0")?;
    Error::unless((1..=1000).contains(&whales), "whales", "from 1 to 1000")?;
    Error::unless(rounds <= 10_000, "rounds", "at most 10000")?;
    let sampling = super::sampling(epoch, &options.device)?;
    let sources = super::only_traces(&options.traces)?;
    let output = Output::create(&options.output, options.inputs(), Access::Usual)?;

    let gather = |source: Source, trace: &mut _| {
        Ok(Examples::gather(trace, source.short_name(), sampling, seed)?)
    };
    let examples = Source::read_all(&sources, "Reading", usize::MAX, gather)?;
    let bar = progress::bar("Training", Some((whales * (rounds + 1)) as u64));
    let training = Training { hidden, ridge, pod: Pod { whales, rounds }, seed };
    let (model, scores) = Examples::train(&examples, &training, &|| bar.inc(1))
        .map_err(|cause| super::in_all(sources.iter().map(|source| source.name()), cause))?;

    output.commit_text(&model.to_json())?;
    Ok(Results {
        output: options.output.display().to_string(),
        samples: examples.iter().map(Examples::count).sum(),
        thresholds_pj: model.thresholds_pj(),
        model_bytes: model.bytes(),
        results: super::records(&model, &scores, None, "random").into(),
    })
}

impl Command for Options {
    const NAME: &str = "classify train";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        input::files(&self.traces, &None, std::slice::from_ref(&self.device))
    }

    fn output(&self) -> Option<&Path> {
        Some(&self.output)
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let title = format!(
            "{}: {} samples, scored on a tenth kept out of the fit",
            self.output,
            number::count(self.samples as u64)
        );
        let [medium, heavy] = self.thresholds_pj.map(|energy| number::energy(energy.into()));
        vec![super::table(title, &self.results).notes([
            format!("A page is medium up to {medium} in an epoch, and heavy up to {heavy}."),
            "These pages come from the same programs. `classify predict` scores on others.".into(),
        ])]
    }
}
