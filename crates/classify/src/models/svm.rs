//! Support vector machines with a Gaussian kernel, one for each pair of classes.
//!
//! Each dual is solved by sequential minimal optimisation, with the second-order choice of pairs of
//! Fan, Chen and Lin (2005).

use super::{Knob, Named, Search, Tuned, first_largest};
use crate::{Dataset, MAX_CLASSES, Predictor, Trial, landmarks::Landmarks};
use fearless_simd::{Level, dispatch};
use std::cell::OnceCell;

pub const MODEL: Named = Named { name: "svm", most_rows: Some(MOST_ROWS), tune: Some(tune) };

const MOST_ROWS: usize = 6_000;
const MOST_SEARCH_ROWS: usize = 3_000;
const MOST_STEPS_PER_ROW: usize = 100;
/// The steps end when no pair of rows breaks its margin conditions by more than this.
const TOLERANCE: f32 = 0.01;

fn tune(trial: &Trial, search: Search) -> Tuned {
    let fit = |data: &Dataset, distances: Distances, [cost, gamma]: [Knob; 2]| {
        let (cost, gamma) = (cost.between(0.3, 200.0), gamma.between(0.15, 10.0));
        let gamma = gamma / data.width() as f64;
        let svm = Svm::fit(data, distances, cost as f32, gamma as f32);
        Tuned::new(svm, format!("C {cost:.1e}, gamma {gamma:.1e}"))
    };
    // The candidates share the distances between their rows. The winner has too many to keep.
    let (data, mut shared) =
        (trial.fitting.capped(MOST_SEARCH_ROWS, &mut search.rng()), Vec::new());
    Landmarks::new(data.width(), data.rows())
        .for_each(data.rows(), |row| shared.push(row.to_vec()));
    let distances = |row: usize, visit: &mut dyn FnMut(&[f32])| visit(&shared[row]);
    let best = search.best_knobs(|knobs| trial.score(&*fit(&data, &distances, knobs).predictor));
    drop(shared);

    let data = trial.all.capped(MOST_ROWS, &mut search.rng());
    let rows = Landmarks::new(data.width(), data.rows());
    fit(&data, &|row, visit| rows.for_each(data.row(row), |distances| visit(distances)), best)
}

/// Shows a visitor the squared distances from one training row to all.
type Distances<'a> = &'a dyn Fn(usize, &mut dyn FnMut(&[f32]));

struct Svm {
    gamma: f32,
    vectors: Landmarks,
    contests: Vec<Contest>,
}

/// The first class wins where the weighted sum of the kernels, plus the bias, is above zero.
struct Contest {
    classes: [u8; 2],
    /// The number of a support vector, and its weight.
    weights: Vec<(u32, f32)>,
    bias: f32,
}

/// exp(−γd), with exp(y) = exp(y/32)³² and a short series, so that the loop is vectorised.
fn to_kernels(distances: &mut [f32], gamma: f32) {
    dispatch!(Level::new(), _simd => for x in distances {
        let t = (gamma * *x).min(20.0) / 32.0;
        let mut power = 1.0 + t * (1.0 + t * (0.5 + t * (1.0 / 6.0 + t * (1.0 / 24.0))));
        for _ in 0..5 {
            power *= power;
        }
        *x = 1.0 / power;
    });
}

impl Svm {
    fn fit(data: &Dataset, distances: Distances, cost: f32, gamma: f32) -> Self {
        let (labels, weights, classes) = (data.labels(), data.weights(), data.classes() as u8);
        let (mut vectors, mut numbers) = (Vec::new(), vec![None; labels.len()]);
        let mut contest = |classes: [u8; 2]| {
            let rows: Vec<_> =
                (0..labels.len()).filter(|&i| classes.contains(&labels[i])).collect();
            // The solver never looks at a row that stays clear of its margin.
            let kernels = vec![OnceCell::new(); rows.len()];
            let kernels_of = |at: usize| {
                kernels[at]
                    .get_or_init(|| {
                        let mut row = Vec::new();
                        distances(rows[at], &mut |all| row.extend(rows.iter().map(|&to| all[to])));
                        to_kernels(&mut row, gamma);
                        row
                    })
                    .as_slice()
            };
            let sign = |row: usize| if labels[row] == classes[0] { 1.0 } else { -1.0 };
            let limits: Vec<f32> =
                rows.iter().map(|&row| sign(row) * cost * weights[row]).collect();
            let (solution, bias) = solve(kernels_of, &limits);
            let support = rows.into_iter().zip(solution).filter(|&(_, weight)| weight != 0.0);
            let numbered = |(row, weight): (usize, f32)| {
                let number = numbers[row].get_or_insert_with(|| {
                    vectors.extend_from_slice(data.row(row));
                    (vectors.len() / data.width() - 1) as u32
                });
                (*number, weight)
            };
            Contest { classes, weights: support.map(numbered).collect(), bias }
        };
        let pairs = (0..classes).flat_map(|b| (0..b).map(move |a| [a, b]));
        let contests = pairs.map(&mut contest).collect();
        Self { gamma, vectors: Landmarks::new(data.width(), &vectors), contests }
    }
}

/// Minimises wᵀKw / 2 − Σ|w|, where Σw = 0 and each weight lies between zero and its signed limit.
/// Gives the weights and the bias.
fn solve<'k>(kernels_of: impl Fn(usize) -> &'k [f32], limits: &[f32]) -> (Vec<f32>, f32) {
    let count = limits.len();
    let [lows, highs]: [Vec<f32>; 2] =
        [f32::min, f32::max].map(|bound| limits.iter().map(|&limit| bound(limit, 0.0)).collect());
    let mut weights = vec![0.0f32; count];
    // Each row's sign, less the machine's output for it without the bias.
    let mut errors: Vec<f32> = limits.iter().map(|limit| limit.signum()).collect();
    dispatch!(Level::new(), _simd => for _ in 0..MOST_STEPS_PER_ROW * count {
        let rows = errors.iter().zip(weights.iter().zip(&highs));
        let Some(up) = greatest(rows.map(|(&error, (w, high))| (w < high, error))) else { break };
        let (near, error) = (kernels_of(up), errors[up]);
        let curvature = |kernel: f32| (2.0 - 2.0 * kernel).max(1e-6);
        let rows = errors.iter().zip(near).zip(weights.iter().zip(&lows));
        let gains = rows.map(|((other, &kernel), (w, low))| {
            let gap = error - other;
            ((w > low) & (gap > TOLERANCE), gap * gap / curvature(kernel))
        });
        let Some(down) = greatest(gains) else { break };

        let room = [highs[up] - weights[up], weights[down] - lows[down]];
        let step = ((error - errors[down]) / curvature(near[down])).min(room[0]).min(room[1]);
        weights[up] = if step == room[0] { highs[up] } else { weights[up] + step };
        weights[down] = if step == room[1] { lows[down] } else { weights[down] - step };
        for (error, (near, far)) in errors.iter_mut().zip(near.iter().zip(kernels_of(down))) {
            *error -= step * (near - far);
        }
    });
    // The bias is above the error of each row that could rise, and below that of each other one.
    let above = (0..count).filter(|&i| weights[i] < highs[i]).map(|i| errors[i]).reduce(f32::max);
    let below = (0..count).filter(|&i| weights[i] > lows[i]).map(|i| errors[i]).reduce(f32::min);
    let bias = above.zip(below).map(|(above, below)| above.midpoint(below));
    (weights, bias.or(above).or(below).unwrap_or(0.0))
}

/// The place of the greatest allowed value. Integers that rise with the values are vectorised.
#[inline(always)]
fn greatest(values: impl Iterator<Item = (bool, f32)>) -> Option<usize> {
    let key = |(at, (allowed, value)): (usize, (bool, f32))| {
        let bits = value.to_bits() as i32;
        let rank = bits ^ ((bits >> 31) & i32::MAX);
        if allowed { rank & !PLACES | at as i32 } else { i32::MIN }
    };
    let best = values.enumerate().map(key).fold(i32::MIN, i32::max);
    (best > i32::MIN).then_some((best & PLACES) as usize)
}

/// The low bits of a key, which hold its row.
const PLACES: i32 = MOST_ROWS.next_power_of_two() as i32 - 1;

impl Predictor for Svm {
    fn predict(&self, rows: &[f32]) -> Vec<u8> {
        let mut classes = Vec::new();
        self.vectors.for_each(rows, |kernels| {
            to_kernels(kernels, self.gamma);
            // The margins settle a tie of wins.
            let mut votes = [(0, 0.0); MAX_CLASSES];
            for Contest { classes, weights, bias } in &self.contests {
                let terms = weights.iter().map(|&(at, weight)| weight * kernels[at as usize]);
                let margin = terms.fold(*bias, f32::algebraic_add);
                for (&class, margin) in classes.iter().zip([margin, -margin]) {
                    let (wins, margins) = &mut votes[usize::from(class)];
                    (*wins, *margins) = (*wins + u8::from(margin > 0.0), *margins + margin);
                }
            }
            classes.push(first_largest(votes));
        });
        classes
    }

    fn bytes(&self) -> usize {
        let weights = self.contests.iter().map(|contest| size_of_val(&*contest.weights));
        self.vectors.bytes() + weights.sum::<usize>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernel_is_gaussian() {
        let distances: [f32; 100] = std::array::from_fn(|at| (at * at) as f32 / 100.0);
        let mut kernels = distances;
        to_kernels(&mut kernels, 0.7);
        for (distance, kernel) in distances.into_iter().zip(kernels) {
            assert!((kernel - (-0.7 * distance).exp()).abs() < 1e-5, "{distance}");
        }
    }

    /// At the optimum, a row outside its margin has no weight and one inside it has its limit.
    #[test]
    fn the_solution_meets_the_margin_conditions() {
        let points: Vec<f32> = (0..200).map(|at| 3.0 * (at as f32).sin()).collect();
        let limit =
            |(at, x): (usize, &f32)| if (x.abs() < 1.5) != (at % 9 == 0) { 5.0 } else { -2.0 };
        let limits: Vec<f32> = points.iter().enumerate().map(limit).collect();
        let row = |a: &f32| points.iter().map(|b| (-(a - b).powi(2)).exp()).collect::<Vec<_>>();
        let kernels: Vec<f32> = points.iter().flat_map(row).collect();
        let (weights, bias) = solve(|row| &kernels[200 * row..][..200], &limits);
        assert!(weights.iter().sum::<f32>().abs() < 1e-3);
        for ((kernels, weight), limit) in kernels.chunks(200).zip(&weights).zip(limits) {
            let output = bias + kernels.iter().zip(&weights).map(|(k, w)| k * w).sum::<f32>();
            let (margin, share) = (limit.signum() * output - 1.0, weight / limit);
            assert!((0.0..=1.0).contains(&share));
            assert!((margin < TOLERANCE || share == 0.0) && (margin > -TOLERANCE || share == 1.0));
        }
    }
}
