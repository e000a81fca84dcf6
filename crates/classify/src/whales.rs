//! The whale optimisation algorithm (Mirjalili and Lewis, 2016).

use rand::{Rng, RngExt};
use rayon::prelude::*;
use std::f32::consts::TAU;

/// The size of a search. It takes `whales` × (`rounds` + 1) evaluations of the fitness.
#[derive(Clone, Copy, Debug)]
pub struct Pod {
    /// The whales, at least one.
    pub whales: usize,
    /// The times that each whale moves.
    pub rounds: usize,
}

impl Pod {
    /// The fittest point found with each coordinate in ±`bound`. All whales move at once, so they
    /// are scored in parallel.
    pub fn maximise(
        self,
        dimensions: usize,
        bound: f32,
        rng: &mut impl Rng,
        fitness: impl Fn(&[f32]) -> f64 + Sync,
    ) -> Vec<f32> {
        let mut whales: Vec<_> =
            (0..self.whales).map(|_| anywhere(dimensions, bound, rng)).collect();
        let (mut best, mut best_score) = (whales[0].clone(), f64::NEG_INFINITY);
        for round in 0..=self.rounds {
            let scores: Vec<f64> =
                whales.par_iter().with_max_len(1).map(|whale| fitness(whale)).collect();
            for (whale, score) in whales.iter().zip(scores) {
                if score > best_score {
                    (best, best_score) = (whale.clone(), score);
                }
            }
            if round < self.rounds {
                let a = 2.0 - 2.0 * round as f32 / self.rounds as f32;
                whales = whales.iter().map(|whale| swim(whale, &best, &whales, a, rng)).collect();
                whales.iter_mut().flatten().for_each(|x| *x = x.clamp(-bound, bound));
            }
        }
        best
    }
}

/// A point whose coordinates are uniform in ±`bound`.
pub(crate) fn anywhere(dimensions: usize, bound: f32, rng: &mut impl Rng) -> Vec<f32> {
    (0..dimensions).map(|_| rng.random_range(-bound..=bound)).collect()
}

fn swim(whale: &[f32], best: &[f32], pod: &[Vec<f32>], a: f32, rng: &mut impl Rng) -> Vec<f32> {
    let [r1, r2, p]: [f32; 3] = rng.random();
    if p >= 0.5 {
        // The bubble net: X ← |X* − X| e^l cos 2πl + X*.
        let l: f32 = rng.random_range(-1.0..=1.0);
        let spiral = l.exp() * (TAU * l).cos();
        return whale.iter().zip(best).map(|(x, best)| (best - x).abs() * spiral + best).collect();
    }
    // X ← T − A |C T − X| closes in on the best whale while |A| < 1, and else explores around any.
    let (step, c) = (2.0 * a * r1 - a, 2.0 * r2);
    let target = if step.abs() < 1.0 { best } else { &pod[rng.random_range(0..pod.len())] };
    whale.iter().zip(target).map(|(x, target)| target - step * (c * target - x).abs()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use rand_xoshiro::Xoshiro256PlusPlus;

    /// The moves favour the origin, so the peak lies away from it.
    #[test]
    fn whales_find_the_peak_of_a_shifted_bowl() {
        let peak = [1.5, -2.0, 0.7];
        let bowl = |x: &[f32]| {
            -x.iter().zip(peak).map(|(x, peak)| f64::from(x - peak).powi(2)).sum::<f64>()
        };
        for seed in 0..5 {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
            let found = Pod { whales: 30, rounds: 300 }.maximise(3, 3.0, &mut rng, bowl);
            assert!(bowl(&found) > -1e-3, "{found:?}");
        }
    }
}
