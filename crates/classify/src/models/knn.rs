//! The k nearest neighbours, whose votes weigh every class the same.

use super::{Named, Search, Tuned, first_largest};
use crate::{Dataset, MAX_CLASSES, Predictor, Trial, landmarks::Landmarks};
use std::collections::BinaryHeap;

pub const MODEL: Named = Named { name: "knn", most_rows: Some(MOST_ROWS), tune: Some(tune) };

const MOST_ROWS: usize = 20_000;

fn tune(trial: &Trial, search: Search) -> Tuned {
    search.tune(trial, |data, [k]| {
        let data = data.capped(MOST_ROWS, &mut search.rng());
        // As a power of the rows, k carries over from the search to the final fit.
        let k = k.between(1.0, (data.labels().len() as f64).powf(0.55)).round() as usize;
        Tuned::new(Neighbours::fit(&data, k), format!("k {k}"))
    })
}

struct Neighbours {
    k: usize,
    rows: Landmarks,
    labels: Vec<u8>,
    weights: Vec<f32>,
}

impl Neighbours {
    fn fit(data: &Dataset, k: usize) -> Self {
        let rows = Landmarks::new(data.width(), data.rows().into());
        Self { k, rows, labels: data.labels().into(), weights: data.weights() }
    }
}

impl Predictor for Neighbours {
    fn predict(&self, rows: &[f32]) -> Vec<u8> {
        let (mut classes, mut nearest) = (Vec::new(), BinaryHeap::new());
        self.rows.for_each(rows, |distances| {
            // Numbers that are not negative are in the same order as their bits.
            let mut farthest = f32::INFINITY;
            for (block, distances) in distances.chunks(16).enumerate() {
                if !distances.iter().fold(false, |any, &distance| any | (distance < farthest)) {
                    continue;
                }
                for (row, &distance) in (16 * block..).zip(distances) {
                    if distance < farthest {
                        nearest.push((distance.to_bits(), row as u32));
                        if nearest.len() > self.k {
                            nearest.pop();
                            farthest = nearest.peek().map_or(0.0, |top| f32::from_bits(top.0));
                        }
                    }
                }
            }
            let mut votes = [0.0; MAX_CLASSES];
            for (_, row) in nearest.drain() {
                votes[usize::from(self.labels[row as usize])] += self.weights[row as usize];
            }
            classes.push(first_largest(votes));
        });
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
