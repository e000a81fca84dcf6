//! Matrices and batches of vectors in the files that users keep them in.

mod element;
mod npy;
mod tensors;
mod text;

use crate::output::{Access, Output};
use crate::{Error, input};
use itertools::Itertools;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

/// The most numbers in one matrix or batch.
pub(super) const MOST_VALUES: usize = 1 << 28;
/// The most axes, as in NumPy.
const MOST_AXES: usize = 64;

/// What is wrong with a file, without its name.
type Fault = Box<dyn std::error::Error>;

/// Finite numbers in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Matrix {
    /// The file, and the tensor if it holds several.
    pub name: String,
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

/// How to pick a tensor from a file that may hold several.
#[derive(Clone, Copy)]
pub(super) struct Choice<'a> {
    /// The option that names it.
    pub option: &'static str,
    pub name: Option<&'a str>,
    /// Without a name, tensors with fewer axes are passed over.
    pub least_axes: usize,
}

/// The shape as NumPy users read it.
pub(super) fn spell(shape: &[usize]) -> String {
    if shape.is_empty() { "a scalar".into() } else { shape.iter().join(" × ") }
}

/// The number of values in a shape that is neither empty nor too large.
fn size(shape: &[usize]) -> Result<usize, Fault> {
    match shape.iter().fold(1, |size: usize, &side| size.saturating_mul(side)) {
        _ if shape.len() > MOST_AXES => Err(format!("it has over {MOST_AXES} axes").into()),
        size @ 1..=MOST_VALUES if !shape.is_empty() => Ok(size),
        _ => {
            Err(format!("it is {}, and must hold 1 to {MOST_VALUES} numbers", spell(shape)).into())
        }
    }
}

/// A number in single precision, in which products are made.
fn narrow(value: f64) -> Result<f32, String> {
    match value as f32 {
        narrowed if narrowed.is_finite() && (narrowed != 0.0 || value == 0.0) => Ok(narrowed),
        // A tiny number stays above zero, so that a matrix of only such numbers can be refused.
        0.0 => Ok(f32::from_bits(1).copysign(value as f32)),
        _ if value.is_finite() => Err(format!("{value:e} is too large for single precision")),
        _ => Err(format!("{value} is not a finite number")),
    }
}

impl Matrix {
    /// Reads a file or standard input, whose first bytes tell its format.
    pub fn read(path: &Path, choice: Choice) -> Result<Self, Error> {
        let (path, mut input) = input::open(path)?;
        let mut head = Vec::new();
        input.by_ref().take(9).read_to_end(&mut head).map_err(Error::in_file(path))?;
        let (name, input) = (path.display().to_string(), head.as_slice().chain(input));
        let is = |endings: &[&str]| endings.iter().any(|ending| has_ending(path, ending));
        let matrix = if tensors::is_one(&head) || is(&["safetensors"]) {
            tensors::read(&name, input, choice).map_err(Error::in_file(path))?
        } else if choice.name.is_some() {
            let option = choice.option;
            return Err(Error::in_file(path)(format!("--{option} is for .safetensors files")));
        } else if npy::is_one(&head) || is(&["npy"]) {
            npy::read(&name, input).map_err(Error::in_file(path))?
        } else if is(&["npz", "pt", "pth", "mat", "h5"]) {
            return Err(Error::in_file(path)("save the matrix as .npy, .safetensors or .csv"));
        } else {
            text::read(&name, input)?
        };
        let peak = matrix.values.iter().fold(0.0, |peak, value| value.abs().max(peak));
        if peak > 0.0 && peak < 1e-30 {
            return Err(Error::in_file(path)("its numbers are too small for single precision"));
        }
        Ok(matrix)
    }

    /// One column of `length` numbers as one vector, which is how a spreadsheet or `savetxt` has it.
    pub fn into_vectors(self, length: usize) -> Self {
        if length > 1 && self.shape == [length, 1] {
            Self { shape: vec![length], ..self }
        } else {
            self
        }
    }

    /// The same numbers with the order of the axes reversed.
    pub fn transposed(self) -> Self {
        let shape: Vec<_> = self.shape.iter().rev().copied().collect();
        // The old place of each value along all axes but the last, which is the old first.
        let (mut starts, mut stride) = (vec![0], 1);
        for &side in &shape[..shape.len() - 1] {
            starts = starts.iter().flat_map(|at| (0..side).map(move |i| at + i * stride)).collect();
            stride *= side;
        }
        let mut values = Vec::with_capacity(self.values.len());
        starts.iter().for_each(|&start| values.extend(self.values[start..].iter().step_by(stride)));
        Self { shape, values, ..self }
    }
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending))
}

type Writer = fn(&mut dyn Write, &[usize], &[f32]) -> Result<(), Fault>;

/// A matrix file being written, in the format of its ending.
pub(super) struct MatrixOutput {
    pub path: PathBuf,
    output: Output,
    write: Writer,
}

impl MatrixOutput {
    pub fn create(path: PathBuf, inputs: &[&Path]) -> Result<Self, Error> {
        let formats: [(_, Writer); 3] =
            [("npy", npy::write), ("csv", text::write), ("safetensors", tensors::write)];
        let format = formats.into_iter().find(|(ending, _)| has_ending(&path, ending));
        let unknown = || Error::Usage("--output must end in .npy, .csv or .safetensors".into());
        let (_, write) = format.ok_or_else(unknown)?;
        Ok(Self { output: Output::create(&path, inputs, Access::Usual)?, path, write })
    }

    /// Writes the numbers, but does not yet give the file its name.
    pub fn fill(mut self, shape: &[usize], values: &[f32]) -> Result<Output, Error> {
        let mut buffered = BufWriter::new(&mut self.output);
        let written = (self.write)(&mut buffered, shape, values);
        written.and_then(|()| Ok(buffered.flush()?)).map_err(Error::in_file(&self.path))?;
        drop(buffered);
        Ok(self.output)
    }
}
