//! Groups points by Lloyd's algorithm.

use super::{Named, work};
use crate::{Error, Input, Measure};
use rand::RngExt;
use std::array;

pub(super) const PROGRAM: Named =
    Named { name: "kmeans", about: "groups points about ten centres", takes: None, run };

const POINTS: usize = 100_000;
const CENTRES: usize = 10;
const MOST_ROUNDS: usize = 1000;

type Point = [f32; 3];

/// Assigns points and moves centres until no point changes. Returns each round's squared error.
fn cluster(points: &[Point]) -> Vec<f64> {
    let mut centres: [_; CENTRES] = array::from_fn(|i| points[i].map(f64::from));
    let (mut labels, mut errors) = (vec![u16::MAX; points.len()], Vec::new());
    let mut changed = true;
    while std::mem::take(&mut changed) && errors.len() < MOST_ROUNDS {
        let (mut sums, mut error) = ([([0.0; 3], 0.0); CENTRES], 0.0);
        for (point, label) in points.iter().zip(&mut labels) {
            let point = point.map(f64::from);
            let distances =
                centres.map(|centre| (0..3).map(|i| (point[i] - centre[i]).powi(2)).sum::<f64>());
            let nearer = |best, next| if distances[next] < distances[best] { next } else { best };
            let nearest = (1..CENTRES).fold(0, nearer);
            changed |= std::mem::replace(label, nearest as u16) != nearest as u16;
            error += distances[nearest];
            let (sum, count) = sums[nearest];
            sums[nearest] = (array::from_fn(|i| sum[i] + point[i]), count + 1.0);
        }
        for (centre, (sum, count)) in centres.iter_mut().zip(sums).filter(|(_, sum)| sum.1 > 0.0) {
            *centre = sum.map(|sum| sum / count);
        }
        errors.push(error);
    }
    errors
}

fn run(input: Input) -> Result<Vec<Measure>, Error> {
    let mut random = input.random();
    let sources: [Point; CENTRES] =
        array::from_fn(|_| array::from_fn(|_| random.random_range(0.0..100.0)));
    let mut scatter =
        |centre: f32| centre + (0..3).map(|_| random.random_range(-14.0..14.0)).sum::<f32>();
    let points: Vec<_> = (0..POINTS).map(|i| sources[i % CENTRES].map(&mut scatter)).collect();
    let errors = work(|| cluster(&points));
    // Rounding in the sums is not a rise.
    let rises = errors.windows(2).filter(|pair| pair[1] > pair[0] * (1.0 + 1e-12)).count();
    Ok(vec![
        Measure::count("rounds", errors.len()).within(2.0..=(MOST_ROUNDS - 1) as f64),
        Measure::new("mean_squared_error", errors[errors.len() - 1] / POINTS as f64),
        Measure::faults("rises_of_the_error", rises),
    ])
}

#[cfg(test)]
mod tests {
    #[test]
    fn far_pairs_end_with_their_centres_between_them() {
        let points: Vec<_> =
            (0..20).map(|i| [(i % 10 * 100 + i / 10 * 2) as f32, 0.0, 0.0]).collect();
        assert_eq!(super::cluster(&points), [40.0, 20.0]);
    }
}
