//! A ReLU network in floating point, with hidden layers of 16 and 32 units and one output.

use crate::error::{Error, within};
use fearless_simd::{Level, dispatch};
use itertools::izip;
use rand::{Rng, RngExt};

/// The units in the two hidden layers.
const FIRST: usize = 16;
const WIDEST: usize = 32;
/// Larger inputs are divided by their largest, as NeurWIN does with the size of a file.
const LARGEST_RAW_INPUT: f64 = 20.0;

pub(crate) struct Perceptron {
    pub parameters: Vec<f32>,
    /// What each input is divided by.
    pub scales: Vec<f64>,
    /// The inputs, the two hidden layers and the output, as of the last read.
    units: [[f32; WIDEST]; 4],
}

/// The inputs and outputs of each layer. A unit's weights are followed by its bias.
fn layers(inputs: usize) -> [(usize, usize); 3] {
    [(inputs, FIRST), (FIRST, WIDEST), (WIDEST, 1)]
}

impl Perceptron {
    /// A network for states with these features. Its weights and biases are drawn evenly within
    /// ±1/√(inputs to the unit).
    pub fn random(features: &[Vec<f64>], rng: &mut impl Rng) -> Self {
        let scale = |input: usize| {
            let largest = features.iter().fold(0.0, |most, row| row[input].abs().max(most));
            if largest > LARGEST_RAW_INPUT { largest } else { 1.0 }
        };
        let scales: Vec<_> = (0..features[0].len()).map(scale).collect();
        let bounds = layers(scales.len()).into_iter().flat_map(|(inputs, outputs)| {
            std::iter::repeat_n((inputs as f32).sqrt().recip(), (inputs + 1) * outputs)
        });
        let parameters = bounds.map(|bound| rng.random_range(-bound..bound)).collect();
        Self { parameters, scales, units: [[0.0; WIDEST]; 4] }
    }

    /// A network of so many inputs from saved parts, which are checked.
    pub fn restore(parameters: &[f32], scales: &[f64], inputs: usize) -> Result<Self, Error> {
        let count = layers(inputs).iter().map(|(inputs, outputs)| (inputs + 1) * outputs).sum();
        for (key, found, needed) in
            [("parameters", parameters.len(), count), ("scales", scales.len(), inputs)]
        {
            if found != needed {
                return Err(Error::invalid(key, format!("has {found} values, not {needed}")));
            }
        }
        for (at, &parameter) in parameters.iter().enumerate() {
            within(format_args!("parameters[{at}]"), parameter, -1e9..=1e9)?;
        }
        scales.iter().try_for_each(|&scale| within("scales", scale, 1.0..=f64::MAX))?;
        Ok(Self { parameters: parameters.into(), scales: scales.into(), units: [[0.0; WIDEST]; 4] })
    }

    pub fn read(&mut self, features: &[f64]) -> f32 {
        for ((unit, feature), scale) in self.units[0].iter_mut().zip(features).zip(&self.scales) {
            *unit = (feature / scale) as f32;
        }
        let ([inputs, first, second, output], mut rest) = (&mut self.units, &self.parameters[..]);
        forwards(&mut rest, &inputs[..self.scales.len()], &mut first[..FIRST], 0.0);
        forwards(&mut rest, &first[..FIRST], second, 0.0);
        forwards(&mut rest, second, &mut output[..1], f32::NEG_INFINITY);
        output[0]
    }

    /// Adds `factor` times the gradient of the last read to `sums`.
    pub fn backpropagate(&self, factor: f32, sums: &mut [f32]) {
        let ([inputs, first, second, _], rest) = (&self.units, &mut (&self.parameters[..], sums));
        dispatch!(Level::new(), _ => {
            let errors = backwards(rest, second, &[factor]);
            let errors = backwards(rest, &first[..FIRST], &errors);
            backwards(rest, &inputs[..self.scales.len()], &errors[..FIRST]);
        });
    }
}

/// Runs the first layer of the `rest` of the parameters. Inlined, its sizes are constants.
#[inline(always)]
fn forwards(rest: &mut &[f32], below: &[f32], units: &mut [f32], floor: f32) {
    let own = rest.split_off(..(below.len() + 1) * units.len()).expect("the sizes were checked");
    for (unit, weights) in izip!(units, own.chunks_exact(below.len() + 1)) {
        let sum: f32 = izip!(weights, below).map(|(w, x)| w * x).sum();
        *unit = (sum + weights[below.len()]).max(floor);
    }
}

/// Adds the gradient of the last layer of the rest to its sums, and returns the errors below it.
#[inline(always)]
fn backwards(
    (rest, sums): &mut (&[f32], &mut [f32]),
    below: &[f32],
    errors: &[f32],
) -> [f32; WIDEST] {
    let (width, mut errors_below) = (below.len() + 1, [0.0; WIDEST]);
    let first = rest.len() - width * errors.len();
    let own = rest.split_off(first..).zip(sums.split_off_mut(first..));
    let (own, sums) = own.expect("the sizes were checked");
    for (weights, sums, error) in
        izip!(own.chunks_exact(width), sums.chunks_exact_mut(width), errors)
    {
        izip!(&mut *sums, below).for_each(|(sum, value)| *sum += error * value);
        izip!(&mut errors_below[..below.len()], weights)
            .for_each(|(it, weight)| *it += error * weight);
        sums[below.len()] += error;
    }
    izip!(&mut errors_below, below)
        .for_each(|(it, &value)| *it = if value > 0.0 { *it } else { 0.0 });
    errors_below
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;

    #[test]
    fn the_gradient_matches_finite_differences() {
        let (state, mut rng) =
            (vec![3.0, 50.0], rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(4));
        let mut network = Perceptron::random(std::slice::from_ref(&state), &mut rng);
        let (output, mut gradient) = (network.read(&state), vec![0.0; network.parameters.len()]);
        network.backpropagate(2.0, &mut gradient);
        assert!(gradient[..32].iter().any(|slope| slope.abs() > 0.05));
        for (at, slope) in gradient.into_iter().enumerate() {
            let mut moved = Perceptron::restore(&network.parameters, &[1.0, 50.0], 2).unwrap();
            moved.parameters[at] += 1e-3;
            assert!((2.0 * (moved.read(&state) - output) / 1e-3 - slope).abs() < 2e-3, "{at}");
        }
    }
}
