//! The k nearest neighbours, whose votes weigh every class the same.

use super::{Knob, Named, Search, Tuned, first_largest};
use crate::{Dataset, MAX_CLASSES, Predictor, Trial, landmarks::Landmarks};
use std::collections::BinaryHeap;

pub const MODEL: Named = Named { name: "knn", most_rows: Some(MOST_ROWS), tune: Some(tune) };

const MOST_ROWS: usize = 20_000;

fn tune(trial: &Trial, search: Search) -> Tuned {
    let fit = |data: &Dataset, k: Knob| {
        let data = data.capped(MOST_ROWS, &mut search.rng());
        Neighbours::fit(&data, neighbours(k, data.labels().len()))
    };
    // Every candidate's neighbours are the first of those that the greatest k has.
    let (widest, mut lists) = (fit(&trial.fitting, Knob(1.0)), Vec::new());
    widest.each_nearest(trial.validation.rows(), |nearest| lists.push(nearest.to_vec()));
    let [best] = search.best_knobs(|[k]| {
        let k = neighbours(k, widest.labels.len());
        trial.judge(&Vec::from_iter(lists.iter().map(|nearest| widest.vote(&nearest[..k]))))
    });
    let best = fit(trial.all, best);
    let settings = format!("k {}", best.k);
    Tuned::new(best, settings)
}

/// As a power of the rows, k carries over from the search to the final fit.
fn neighbours(knob: Knob, rows: usize) -> usize {
    knob.between(1.0, (rows as f64).powf(0.55)).round() as usize
}

/// The bits of a distance, which are in the same order as it is, and the row at that distance.
type Neighbour = (u32, u32);

struct Neighbours {
    k: usize,
    rows: Landmarks,
    labels: Vec<u8>,
    weights: Vec<f32>,
}

impl Neighbours {
    fn fit(data: &Dataset, k: usize) -> Self {
        let rows = Landmarks::new(data.width(), data.rows());
        Self { k, rows, labels: data.labels().into(), weights: data.weights() }
    }

    /// Shows `visit` the neighbours of each row, nearest first.
    fn each_nearest(&self, rows: &[f32], mut visit: impl FnMut(&[Neighbour])) {
        self.rows.for_each(rows, |distances| {
            let mut nearest = BinaryHeap::from(vec![(f32::INFINITY.to_bits(), 0); self.k]);
            let mut farthest = f32::INFINITY;
            for (block, distances) in distances.chunks(16).enumerate() {
                if !distances.iter().fold(false, |any, &distance| any | (distance < farthest)) {
                    continue;
                }
                for (row, &distance) in (16 * block as u32..).zip(distances) {
                    if distance < farthest {
                        *nearest.peek_mut().expect("k is at least 1") = (distance.to_bits(), row);
                        farthest = nearest.peek().map_or(0.0, |top| f32::from_bits(top.0));
                    }
                }
            }
            visit(&nearest.into_sorted_vec());
        });
    }

    fn vote(&self, nearest: &[Neighbour]) -> u8 {
        let mut votes = [0.0; MAX_CLASSES];
        for &(_, row) in nearest {
            votes[usize::from(self.labels[row as usize])] += self.weights[row as usize];
        }
        first_largest(votes)
    }
}

impl Predictor for Neighbours {
    fn predict(&self, rows: &[f32]) -> Vec<u8> {
        let mut classes = Vec::new();
        self.each_nearest(rows, |nearest| classes.push(self.vote(nearest)));
        classes
    }

    fn bytes(&self) -> usize {
        self.rows.bytes() + self.labels.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::RngExt;

    #[test]
    fn it_agrees_with_sorting_all_distances() {
        let (mut rng, mut data) = (Search { budget: 0, seed: 0 }.rng(), Dataset::new(2, 2));
        (0..300).for_each(|row| data.push(&rng.random::<[f32; 2]>(), row as u8 % 2));
        let queries: [[f32; 2]; 70] = std::array::from_fn(|_| rng.random());
        let expected = queries.map(|[x, y]| {
            let distance = |&row: &usize| (data.row(row)[0] - x).hypot(data.row(row)[1] - y);
            let mut rows: Vec<usize> = (0..300).collect();
            rows.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            u8::from(rows[..5].iter().filter(|&row| row % 2 == 1).count() > 2)
        });
        assert_eq!(Neighbours::fit(&data, 5).predict(queries.as_flattened()), expected);
    }
}
