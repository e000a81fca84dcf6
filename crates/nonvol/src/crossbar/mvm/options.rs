//! The options of `nonvol crossbar mvm`, and the files that they name.

use crate::crossbar::matrix::{Choice, MOST_VALUES, Matrix, MatrixOutput, spell};
use crate::{Command, Error, input::is_standard_input};
use itertools::Itertools;
use nonvol_crossbar::MatrixOptions;
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// The options of `nonvol crossbar mvm`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// A matrix with a row for each input and a column for each output: .npy, .csv or .safetensors
    pub weights: PathBuf,
    /// One input vector, or one in each row
    pub inputs: PathBuf,
    /// Analog devices: rram, rram-relaxing, pcm, flash, ideal, all or TOML files [default: rram]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub device: Vec<String>,
    /// Save the outputs as .npy, .csv or .safetensors. Several devices give OUT.rram.npy and so on
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// The tensor that holds the weights, if their file has several
    #[arg(long, value_name = "NAME")]
    pub tensor: Option<String>,
    /// The tensor that holds the inputs or the samples, if their file has several
    #[arg(long, value_name = "NAME")]
    pub input_tensor: Option<String>,
    /// The weights have a row for each output, as PyTorch's Linear and Conv layers store them
    #[arg(long)]
    pub transpose: bool,
    /// Fix the converters' ranges to suit these input vectors, and clip what lies outside
    #[arg(long, value_name = "SAMPLES")]
    pub calibrate: Option<PathBuf>,
    /// Skip the runs that find each effect's share of the error
    #[arg(long)]
    pub no_causes: bool,
    /// Seed of the cells and their noise
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
    /// The arrays.
    #[command(flatten)]
    #[serde(flatten)]
    pub arrays: MatrixOptions,
}

/// Weights of two axes, and vectors that fit them.
pub(super) struct Operands {
    pub weights: Matrix,
    pub inputs: Matrix,
    pub samples: Option<Matrix>,
}

impl Options {
    /// Starts an output for each device, if outputs are asked for.
    pub(super) fn outputs(&self, devices: &[String]) -> Result<Vec<Option<MatrixOutput>>, Error> {
        let Some(path) = &self.output else { return Ok(devices.iter().map(|_| None).collect()) };
        let named = |device: &String| {
            let ending = [Path::new(device).file_stem(), path.extension()];
            path.with_extension(ending.map(Option::unwrap_or_default).join(".".as_ref()))
        };
        let paths = match devices {
            [_] => vec![path.clone()],
            _ => devices.iter().map(named).collect(),
        };
        if let Some(twice) = paths.iter().duplicates().next() {
            return Err(Error::Usage(format!("two devices would both write {}", twice.display())));
        }
        paths.into_iter().map(|path| MatrixOutput::create(path, &self.inputs()).map(Some)).collect()
    }

    pub(super) fn operands(&self) -> Result<Operands, Error> {
        if self.inputs().into_iter().filter(|path| is_standard_input(path)).count() > 1 {
            return Err(Error::Usage("standard input can be read only once".into()));
        }
        let weights = self.read_weights()?;
        let vectors = |path: &PathBuf| self.read_vectors(path, &weights);
        let (inputs, samples) = (vectors(&self.inputs)?, self.calibrate.as_ref().map(vectors));
        Ok(Operands { inputs, samples: samples.transpose()?, weights })
    }

    fn read_weights(&self) -> Result<Matrix, Error> {
        let choice = Choice { option: "tensor", name: self.tensor.as_deref(), least_axes: 2 };
        let weights = Matrix::read(&self.weights, choice)?;
        let (first, size) = (weights.shape[0], weights.values.len());
        match (weights.shape.len(), self.transpose) {
            (1, _) => Ok(Matrix { shape: vec![size, 1], ..weights }),
            (2, false) => Ok(weights),
            (_, true) => Ok(Matrix { shape: vec![first, size / first], ..weights }.transposed()),
            (_, false) => Err(Error::Input(format!(
                "{} is {}, and weights have two axes; for a kernel whose first axis is the \
                 output, add --transpose",
                weights.name,
                spell(&weights.shape)
            ))),
        }
    }

    fn read_vectors(&self, path: &Path, weights: &Matrix) -> Result<Matrix, Error> {
        let name = self.input_tensor.as_deref();
        let vectors = Matrix::read(path, Choice { option: "input-tensor", name, least_axes: 0 })?;
        let vectors = vectors.into_vectors(weights.shape[0]);
        let (length, [rows, columns]) =
            (vectors.shape[vectors.shape.len() - 1], [0, 1].map(|axis| weights.shape[axis]));
        let fault = if length != rows {
            let advice = match (length == columns, self.transpose) {
                (true, false) => "; if it has a row for each output, add --transpose",
                (true, true) => "; try without --transpose",
                (false, _) => "",
            };
            let (name, shape) = (&weights.name, spell(&weights.shape));
            format!("its vectors have {length} values, and {name} ({shape}) takes {rows}{advice}")
        } else if (vectors.values.len() / rows).saturating_mul(columns) > MOST_VALUES {
            format!("it gives over {MOST_VALUES} outputs; split it")
        } else {
            return Ok(vectors);
        };
        Err(Error::Input(format!("{} is {}: {fault}", vectors.name, spell(&vectors.shape))))
    }
}
