//! `nonvol crossbar mvm`: a matrix times vectors on analog arrays, with its error and its cost.

mod options;
mod results;

pub use options::Options;
pub use results::{Cause, Record, Results};

use crate::{Command, Error, names, output::Output, progress};
use itertools::Itertools;
use nonvol_crossbar::{Product, Residual};
use nonvol_device::{Analog, Device};
use options::Operands;
use std::path::Path;

/// The most vectors on which each effect is tried alone.
const TRIED_VECTORS: usize = 256;
/// The most outputs that a page plots for a device.
const PLOTTED: usize = 600;

/// Multiplies on each device, and writes the outputs once all have succeeded.
pub fn run(options: &Options) -> Result<Results, Error> {
    let names = names::device_names::<Analog>(&options.device, "rram");
    let devices: Vec<Analog> = names.iter().map(|name| Analog::load(name)).try_collect()?;
    devices.iter().try_for_each(|device| options.arrays.check(device)).map_err(usage)?;
    let outputs = options.outputs(&names)?;
    let _spinner = progress::spinner("Multiplying");
    let Operands { weights, inputs, samples } = options.operands()?;
    let (rows, columns) = (weights.shape[0], weights.shape[1]);
    let product = Product {
        weights: &weights.values,
        rows,
        columns,
        inputs: &inputs.values,
        samples: samples.as_ref().map(|samples| &samples.values[..]),
    };
    let failed = |cause| Error::Input(format!("{} times {}: {cause}", inputs.name, weights.name));
    let exact = product.exact().map_err(|error| failed(error.to_string()))?;
    let shape = [&inputs.shape[..inputs.shape.len() - 1], &[columns]].concat();

    let (mut results, mut files) = (Vec::new(), Vec::new());
    for (device, output) in devices.iter().zip(outputs) {
        let (mut record, values) = multiply(product, &exact, device, options)
            .map_err(|error| failed(error.to_string()))?;
        record.output = output.as_ref().map(|output| output.path.display().to_string());
        files.extend(output.map(|output| output.fill(&shape, &values)).transpose()?);
        results.push(record);
    }
    files.into_iter().try_for_each(Output::commit)?;
    Ok(Results {
        has_few_large_weights: !options.arrays.column_scales && has_outliers(&weights.values),
        vectors: inputs.values.len() / rows,
        weights: weights.name,
        inputs: inputs.name,
        rows,
        columns,
        transposed: options.transpose,
        results,
        figures: devices.iter().map(|device| figures(device, options)).concat(),
    })
}

fn multiply(
    product: Product,
    exact: &[f64],
    device: &Analog,
    options: &Options,
) -> Result<(Record, Vec<f32>), Box<dyn std::error::Error>> {
    let (values, matrix) = product.analog(device, &options.arrays, options.seed)?;
    let (usage, time_s) = (matrix.usage(), matrix.time());
    drop(matrix);
    if let Some(at) = values.iter().position(|value| !value.is_finite()) {
        let (vector, column) = (at / product.columns, at % product.columns);
        return Err(format!("output [{vector}, {column}] is too large for single precision").into());
    }
    let mut causes = Vec::new();
    if !options.no_causes {
        let vectors = product.inputs.chunks(product.rows);
        let inputs =
            &vectors.clone().step_by(vectors.len().div_ceil(TRIED_VECTORS)).collect_vec().concat();
        let errors =
            Product { inputs, ..product }.error_by_effect(device, &options.arrays, options.seed)?;
        causes.extend(errors.into_iter().map(|(effect, residual)| Cause { effect, residual }));
    }
    // Even steps could fall in a few columns, which multiples of the golden ratio do not.
    let place = |point: usize| match values.len() {
        ..=PLOTTED => point,
        all => ((point as f64 * 0.618_033_988_749_895).fract() * all as f64) as usize,
    };
    let points = (0..values.len().min(PLOTTED)).map(place).map(|at| (exact[at], values[at].into()));
    let record = Record {
        device: device.name.clone(),
        output: None,
        time_s,
        residual: Residual::new(&values, exact),
        main_cause: causes
            .first()
            .filter(|it| {
                it.residual.relative_error.is_none_or(|error| error >= results::NEGLIGIBLE)
            })
            .map(|it| it.effect),
        usage,
        causes,
        points: points.collect(),
    };
    Ok((record, values))
}

/// Whether the largest magnitude is over ten times the mean one, which normal weights never are.
fn has_outliers(weights: &[f32]) -> bool {
    let add = |(sum, peak): (f64, f32), it: &f32| (sum + f64::from(it.abs()), peak.max(it.abs()));
    let (sum, peak) = weights.iter().fold((0.0, 0.0), add);
    f64::from(peak) * weights.len() as f64 > 10.0 * sum
}

/// The prices of a device and its endurance, with their origins.
fn figures(device: &Analog, options: &Options) -> Vec<nonvol_device::Figure> {
    let mut sources = device.sources.clone();
    if options.arrays.endurance.is_some() {
        sources.0.remove("endurance");
    }
    let endurance = options.arrays.endurance.unwrap_or(device.endurance);
    [device.prices(), sources.cite(&device.name, &[("endurance", Some(endurance))])].concat()
}

/// The device has been checked, so what is invalid is an option.
fn usage(error: nonvol_crossbar::Error) -> Error {
    match error {
        nonvol_crossbar::Error::Invalid { key, fault } => {
            Error::Usage(format!("--{} {fault}", key.replace('_', "-")))
        }
        _ => Error::Usage(error.to_string()),
    }
}

impl Command for Options {
    const NAME: &str = "crossbar mvm";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        let files = [&self.weights, &self.inputs].into_iter().chain(&self.calibrate);
        files.map(AsRef::as_ref).chain(names::device_files(&self.device)).collect()
    }

    fn output(&self) -> Option<&Path> {
        self.output.as_deref()
    }
}
