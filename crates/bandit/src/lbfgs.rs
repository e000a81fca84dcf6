//! Minimises a smooth function by L-BFGS, in a fixed number of trials.

use std::collections::VecDeque;

/// The steps that are remembered.
const MEMORY: usize = 12;

/// Goes downhill on a function that gives its value and its gradient. The first step is `reach`
/// times the gradient.
pub(crate) fn minimise(
    mut point: Vec<f64>,
    (mut reach, trials): (f64, usize),
    function: impl Fn(&[f64]) -> (f64, Vec<f64>),
) -> Vec<f64> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let plus =
        |a: &[f64], by: f64, b: &[f64]| Vec::from_iter(a.iter().zip(b).map(|(a, b)| a + by * b));
    let ((mut value, mut gradient), mut length) = (function(&point), 1.0);
    // Changes of the point and of the gradient, and their product. The newest is first.
    let mut history = VecDeque::<(Vec<f64>, Vec<f64>, f64)>::new();
    for _ in 0..trials {
        let (mut uphill, mut weights) = (gradient.clone(), Vec::new());
        for (moved, bent, product) in &history {
            weights.push(dot(moved, &uphill) / product);
            uphill = plus(&uphill, -weights[weights.len() - 1], bent);
        }
        uphill.iter_mut().for_each(|entry| *entry *= reach);
        for ((moved, bent, product), weight) in history.iter().zip(weights).rev() {
            uphill = plus(&uphill, weight - dot(bent, &uphill) / product, moved);
        }
        let next = plus(&point, -length, &uphill);
        let (next_value, next_gradient) = function(&next);
        if next_value < value {
            let (moved, bent) = (plus(&next, -1.0, &point), plus(&next_gradient, -1.0, &gradient));
            let product = dot(&moved, &bent);
            if product > 1e-6 * dot(&moved, &moved) {
                reach = product / dot(&bent, &bent);
                history.push_front((moved, bent, product));
                history.truncate(MEMORY);
            } else {
                reach *= 4.0;
            }
            (point, value, gradient, length) = (next, next_value, next_gradient, 1.0);
        } else {
            length /= 4.0;
        }
    }
    point
}
