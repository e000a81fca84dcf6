//! A perceptron with one hidden layer of rectifiers, trained by backpropagation and AdamW.

use super::{Knob, Named, Search, Tuned, first_largest};
use crate::{Dataset, Predictor, Trial};
use faer::{Accum, MatMut, MatRef, Par, linalg::matmul::matmul};
use fearless_simd::{Level, dispatch};
use rand::{Rng, RngExt};

pub const MODEL: Named = Named { name: "mlp", most_rows: None, tune: Some(tune) };

const BATCH: usize = 128;
/// The passes over the rows. A small table gets more, so that it has `LEAST_STEPS`.
const PASSES: usize = 16;
const LEAST_STEPS: usize = 300;

fn tune(trial: &Trial, search: Search) -> Tuned {
    with_layers(trial, search, 1, 128)
}

pub(super) fn with_layers(trial: &Trial, search: Search, layers: usize, widest: usize) -> Tuned {
    let fit = |data: &Dataset, [rate, decay, width]: [Knob; 3]| {
        let (rate, decay) = (rate.between(2e-3, 5e-2), decay.between(1e-3, 1.0));
        let (width, mut rng) = (width.whole(2, widest / 8) * 8, search.rng());
        let sizes = [vec![data.width()], vec![width; layers], vec![data.classes()]].concat();
        let mut perceptron = Perceptron::new(&sizes, &mut rng);
        dispatch!(Level::new(), _simd => {
            perceptron.train(data, rate as f32, decay as f32, &mut rng)
        });
        Tuned::new(
            perceptron,
            format!("{layers} × {width} units, rate {rate:.1e}, decay {decay:.1e}"),
        )
    };
    fit(trial.all, search.best_knobs(|knobs| trial.score(&*fit(&trial.fitting, knobs).predictor)))
}

#[derive(Clone)]
struct Layer {
    inputs: usize,
    outputs: usize,
    /// The weights, input by input, and then the biases.
    numbers: Vec<f32>,
}

impl Layer {
    fn weights_and_biases(&self) -> (MatRef<'_, f32>, &[f32]) {
        let (weights, biases) = self.numbers.split_at(self.inputs * self.outputs);
        (columns(weights, self.outputs), biases)
    }
}

/// Values as a matrix with a column for each `height` of them.
fn columns(values: &[f32], height: usize) -> MatRef<'_, f32> {
    MatRef::from_column_major_slice(values, height, values.len() / height)
}

fn multiply(product: &mut [f32], accum: Accum, a: MatRef<f32>, b: MatRef<f32>) {
    let product = MatMut::from_column_major_slice_mut(product, a.nrows(), b.ncols());
    matmul(product, accum, a, b, 1.0, Par::Seq);
}

#[derive(Clone)]
struct Perceptron(Vec<Layer>);

impl Perceptron {
    fn new(sizes: &[usize], rng: &mut impl Rng) -> Self {
        let layer = |pair: &[usize]| {
            let (inputs, outputs) = (pair[0], pair[1]);
            let bound = (6.0 / (inputs + outputs) as f32).sqrt();
            let numbers = crate::whales::anywhere((inputs + 1) * outputs, bound, rng);
            Layer { inputs, outputs, numbers }
        };
        Self(sizes.windows(2).map(layer).collect())
    }

    /// Fills each layer's outputs, row by row, from the rows in `signals[0]`.
    #[inline(always)]
    fn forward(&self, signals: &mut [Vec<f32>]) {
        for (at, layer) in self.0.iter().enumerate() {
            let [input, output, ..] = &mut signals[at..] else { unreachable!() };
            let ((weights, biases), input) =
                (layer.weights_and_biases(), columns(input, layer.inputs));
            *output = biases.repeat(input.ncols());
            multiply(output, Accum::Add, weights, input);
            if at + 1 < self.0.len() {
                output.iter_mut().for_each(|x| *x = x.max(0.0));
            }
        }
    }

    /// Fills `slopes` with the gradient of the mean cross-entropy, and spoils the signals.
    #[inline(always)]
    fn backward(&self, signals: &mut [Vec<f32>], labels: &[u8], slopes: &mut [Vec<f32>]) {
        let mut errors = std::mem::take(&mut signals[self.0.len()]);
        let classes = errors.len() / labels.len();
        for (scores, &label) in errors.chunks_mut(classes).zip(labels) {
            let most = scores[usize::from(first_largest(&*scores))];
            scores.iter_mut().for_each(|x| *x = (*x - most).max(-30.0).exp());
            let sum = scores.iter().sum::<f32>() * labels.len() as f32;
            scores.iter_mut().for_each(|x| *x /= sum);
            scores[usize::from(label)] -= 1.0 / labels.len() as f32;
        }
        for (at, layer) in self.0.iter().enumerate().rev() {
            let (weights, biases) = slopes[at].split_at_mut(layer.inputs * layer.outputs);
            let (input, blame) = (&signals[at], columns(&errors, layer.outputs));
            multiply(weights, Accum::Replace, blame, columns(input, layer.inputs).transpose());
            biases.fill(0.0);
            for row in errors.chunks(layer.outputs) {
                biases.iter_mut().zip(row).for_each(|(sum, error)| *sum += error);
            }
            if at > 0 {
                let mut back = vec![0.0; input.len()];
                multiply(
                    &mut back,
                    Accum::Replace,
                    layer.weights_and_biases().0.transpose(),
                    blame,
                );
                back.iter_mut().zip(input).for_each(|(x, &y)| *x = if y > 0.0 { *x } else { 0.0 });
                errors = back;
            }
        }
    }

    fn zeros(&self) -> Vec<Vec<f32>> {
        self.0.iter().map(|layer| vec![0.0; layer.numbers.len()]).collect()
    }

    /// Each batch draws evenly from the classes, and the rate falls in a line to zero.
    #[inline(always)]
    fn train(&mut self, data: &Dataset, rate: f32, decay: f32, rng: &mut impl Rng) {
        let classes = crate::dataset::shuffled_classes(data.labels(), rng);
        let steps = (PASSES * data.labels().len() / BATCH).max(LEAST_STEPS);
        let (mut slopes, mut means, mut squares) = (self.zeros(), self.zeros(), self.zeros());
        let mut signals = vec![Vec::new(); self.0.len() + 1];
        for step in 0..steps {
            signals[0].clear();
            let labels: [u8; BATCH] = std::array::from_fn(|at| {
                let rows = &classes[(step + at) % classes.len()];
                let row = rows[rng.random_range(0..rows.len())];
                signals[0].extend_from_slice(data.row(row));
                data.labels()[row]
            });
            self.forward(&mut signals);
            self.backward(&mut signals, &labels, &mut slopes);

            let rate = rate * (1.0 - step as f32 / steps as f32);
            let [first, second] = [0.9f32, 0.999].map(|beta| 1.0 - beta.powi(step as i32 + 1));
            let pace = rate * second.sqrt() / first;
            for (at, layer) in self.0.iter_mut().enumerate() {
                let moments = means[at].iter_mut().zip(&mut squares[at]);
                for ((x, slope), (mean, square)) in
                    layer.numbers.iter_mut().zip(&slopes[at]).zip(moments)
                {
                    // The nudge keeps a dead unit's moments from becoming subnormal, and slow.
                    let slope = slope + 1e-15;
                    *mean = 0.9 * *mean + 0.1 * slope;
                    *square = 0.999 * *square + 0.001 * slope * slope;
                    *x -= pace * *mean / (square.sqrt() + 1e-8) + rate * decay * *x;
                }
            }
        }
    }
}

impl Predictor for Perceptron {
    fn predict(&self, rows: &[f32]) -> Vec<u8> {
        let (mut signals, mut classes) = (vec![Vec::new(); self.0.len() + 1], Vec::new());
        for batch in rows.chunks(BATCH * self.0[0].inputs) {
            batch.clone_into(&mut signals[0]);
            self.forward(&mut signals);
            let scores = signals[self.0.len()].chunks(self.0[self.0.len() - 1].outputs);
            classes.extend(scores.map(first_largest));
        }
        classes
    }

    fn bytes(&self) -> usize {
        self.0.iter().map(|layer| size_of_val(&*layer.numbers)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let mut rng = Search { budget: 0, seed: 1 }.rng();
        let (perceptron, labels) = (Perceptron::new(&[2, 4, 4, 3], &mut rng), [0, 2, 1]);
        let signals = |perceptron: &Perceptron| {
            let mut signals = vec![vec![0.5, -1.0, 2.0, 0.3, -0.7, 1.1]; 4];
            perceptron.forward(&mut signals);
            signals
        };
        let loss = |layer: usize, at: usize, nudge: f32| {
            let mut nudged = perceptron.clone();
            nudged.0[layer].numbers[at] += nudge;
            let loss = |(scores, label): (&[f32], u8)| {
                scores.iter().map(|x| x.exp()).sum::<f32>().ln() - scores[usize::from(label)]
            };
            signals(&nudged)[3].chunks(3).zip(labels).map(loss).sum::<f32>() / 3.0
        };
        let mut slopes = perceptron.zeros();
        perceptron.backward(&mut signals(&perceptron), &labels, &mut slopes);
        for (layer, slopes) in slopes.iter().enumerate() {
            for (at, slope) in slopes.iter().enumerate() {
                let difference = (loss(layer, at, 1e-3) - loss(layer, at, -1e-3)) / 2e-3;
                assert!((slope - difference).abs() < 1e-3, "{layer} {at}: {slope} {difference}");
            }
        }
    }
}
