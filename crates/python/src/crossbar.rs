//! A matrix on analog arrays, for NumPy.

use crate::errors::{exception, invalid};
use crate::{arrays, work};
use nonvol_crossbar::{MatrixOptions, TiledMatrix};
use nonvol_device::{Analog, Device};
use numpy::{PyArrayDyn, PyReadonlyArrayDyn, prelude::*};
use pyo3::{prelude::*, types::PyDict};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A matrix of shape (rows, columns), programmed into analog arrays.
///
/// `device` is the name of a built-in analog device, or the path of a TOML file. The options are
/// those of `crossbar_mvm` that describe the arrays, such as `time`, `tile_rows`, `output_bits`,
/// `wire_ohms` and `without`. A seed gives the same results at any number of threads.
#[pyclass(frozen, module = "nonvol")]
pub struct Crossbar {
    /// The rows and columns of the matrix.
    #[pyo3(get)]
    shape: (usize, usize),
    /// It is locked only without the GIL, so threads that share it take turns.
    matrix: Mutex<TiledMatrix>,
}

/// What it costs to program a weight, in multiplications.
const WRITE_COST: usize = 100;

fn matrix<'py>(
    weights: &Bound<'py, PyAny>,
) -> PyResult<(PyReadonlyArrayDyn<'py, f32>, (usize, usize))> {
    let weights = arrays::in_rows(weights)?;
    match *weights.shape() {
        [rows, columns] => Ok((weights, (rows, columns))),
        ref shape => Err(invalid(format!("weights must be (rows, columns), and are {shape:?}"))),
    }
}

impl Crossbar {
    /// An interrupt leaves the arrays as a cut in the power would: partly done, but usable.
    fn lock(&self) -> MutexGuard<'_, TiledMatrix> {
        self.matrix.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does work that costs about `per_weight` multiplications for each weight.
    fn with<T: Send>(
        &self,
        py: Python,
        per_weight: usize,
        work: impl FnOnce(&mut TiledMatrix) -> Result<T, nonvol_crossbar::Error> + Send,
    ) -> PyResult<T> {
        let size = per_weight.saturating_mul(self.shape.0 * self.shape.1);
        work::sized(py, size, || work(&mut self.lock()).map_err(invalid))
    }

    /// Input vectors, and how many they are.
    fn vectors<'py>(
        &self,
        x: &Bound<'py, PyAny>,
    ) -> PyResult<(PyReadonlyArrayDyn<'py, f32>, usize)> {
        let (x, rows) = (arrays::in_rows(x)?, self.shape.0);
        match x.shape() {
            [.., last] if *last == rows => Ok((x.clone(), x.len() / rows)),
            shape => Err(invalid(format!("x must be (batch, {rows}), and is {shape:?}"))),
        }
    }
}

#[pymethods]
impl Crossbar {
    #[new]
    #[pyo3(signature = (weights, device = PathBuf::from("rram"), seed = 0, **options))]
    #[pyo3(text_signature = "(weights, device='rram', seed=0, **options)")]
    fn new(
        weights: &Bound<PyAny>,
        device: PathBuf,
        seed: u64,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Self> {
        let py = weights.py();
        let options = options.cloned().unwrap_or_else(|| PyDict::new(py));
        let options = py.import("nonvol._json")?.call_method1("encode", (options,))?;
        let options = serde_json::from_str(options.extract()?).map_err(invalid)?;
        let options: MatrixOptions =
            nonvol::commands::options("Crossbar", &options).map_err(exception)?;
        let device = Analog::load(&device.to_string_lossy()).map_err(|it| exception(it.into()))?;
        let (weights, shape) = matrix(weights)?;
        let weights = weights.as_slice()?;
        let program = || TiledMatrix::new(&device, weights, shape.0, shape.1, &options, seed);
        let matrix = work::sized(py, WRITE_COST * weights.len(), || program().map_err(invalid))?;
        Ok(Self { shape, matrix: Mutex::new(matrix) })
    }

    /// `x @ weights` as the arrays compute it, in float32, with fresh noise at each call.
    ///
    /// x has shape (batch, rows), or any other that ends in rows.
    fn matmul<'py>(&self, x: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArrayDyn<f32>>> {
        let (py, (x, batch)) = (x.py(), self.vectors(x)?);
        let (inputs, shape) =
            (x.as_slice()?, [&x.shape()[..x.ndim() - 1], &[self.shape.1]].concat());
        arrays::filled(py, &shape, |outputs| {
            self.with(py, batch, |it| it.multiply(inputs, outputs))
        })
    }

    fn __rmatmul__<'py>(&self, x: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArrayDyn<f32>>> {
        self.matmul(x)
    }

    /// Makes NumPy leave `x @ crossbar` to us.
    #[classattr]
    fn __array_ufunc__() -> Option<()> {
        None
    }

    /// Writes new weights into the same cells, which wears them.
    fn program(&self, weights: &Bound<PyAny>) -> PyResult<()> {
        let (py, (weights, shape)) = (weights.py(), matrix(weights)?);
        if shape != self.shape {
            return Err(invalid(format!("weights must be {:?}, and are {shape:?}", self.shape)));
        }
        let weights = weights.as_slice()?;
        self.with(py, WRITE_COST, |it| it.program(weights))
    }

    /// Sets the seconds since programming, over which the cells drift.
    fn set_time(&self, py: Python, seconds: f64) -> PyResult<()> {
        self.with(py, WRITE_COST, |it| it.set_time(seconds))
    }

    /// Fixes the converters' ranges from sample inputs. Later values past them clip.
    fn calibrate(&self, x: &Bound<PyAny>) -> PyResult<()> {
        let (py, (x, batch)) = (x.py(), self.vectors(x)?);
        let samples = x.as_slice()?;
        self.with(py, batch, |it| it.calibrate(samples))
    }

    /// The weights that the cells now hold.
    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let weights = self.with(py, 1, |it| Ok(it.weights()))?;
        Ok(weights.into_pyarray(py).reshape(self.shape)?.into_any())
    }

    /// The operations, energy, time and wear so far.
    fn usage<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let usage =
            serde_json::to_string(&self.with(py, 1, |it| Ok(it.usage()))?).map_err(invalid)?;
        py.import("json")?.call_method1("loads", (usage,))
    }

    fn __deepcopy__(&self, py: Python, _memo: &Bound<PyAny>) -> PyResult<Self> {
        let matrix = Mutex::new(self.with(py, 1, |it| Ok(it.clone()))?);
        Ok(Self { shape: self.shape, matrix })
    }

    fn __repr__(&self) -> String {
        format!("<nonvol.Crossbar of shape {:?}>", self.shape)
    }
}
