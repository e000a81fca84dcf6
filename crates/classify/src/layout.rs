//! Where the hidden units sit among the training rows.
//!
//! Units placed without regard to the rows are too gentle for classes whose limits lie close
//! together. The output weights then lean on whatever tells the training programs apart, and fail
//! on another program. So half of the units are steps on one feature, which are steep where rows
//! are dense. The others mix three features, and each passes close to one row.

use crate::Dataset;
use nonvol_elm::{FAN_IN, Scale, Unit};
use rand::{Rng, RngExt, distr::weighted::WeightedIndex};

/// The numbers that a search sets for each unit: its weights and its bias.
const GENES: usize = FAN_IN + 1;
/// A step's drive rises by `RISE` across this share of the rows.
const SPAN: f64 = 0.1;
const RISE: f32 = 6.0;
/// The most weight of a step, which holds where many rows share a value.
const STEEPEST: f32 = 40.0;
/// The bins in which a feature's worth is judged.
const BINS: u32 = 16;

/// A hidden layer whose weights and biases are yet to be set.
pub(crate) struct Layout(Vec<Site>);

/// A unit's inputs, and the standard scores at which it is half on.
enum Site {
    Step { input: u8, centre: f32, slope: f32 },
    Mix { inputs: [u8; FAN_IN], centre: [f32; FAN_IN] },
}

impl Layout {
    /// Each gene lies within ± this.
    pub const BOUND: f32 = 3.0;

    /// Places `hidden` units among the rows of `data`, which has one.
    pub fn new(data: &Dataset, scales: &[Scale], hidden: usize, rng: &mut impl Rng) -> Self {
        let weights = data.weights();
        let spread = |(feature, scale): (usize, &Scale)| {
            Spread::new(data.column(feature).map(|x| scale.apply(x)), data.labels(), &weights)
        };
        let spreads: Vec<Spread> = scales.iter().enumerate().map(spread).collect();
        let chances = chances(&spreads, data.classes());

        // The features share the steps by their chances, and each spaces its own by quantile.
        let (steps, total) = (hidden / 2, chances.iter().sum::<f64>());
        let (mut sites, mut reached) = (Vec::with_capacity(hidden), 0.0);
        for (input, (spread, chance)) in spreads.iter().zip(&chances).enumerate() {
            reached += chance;
            let count = (steps as f64 * reached / total).round() as usize - sites.len();
            sites.extend((0..count).map(|step| {
                let share = (step as f64 + 0.5) / count as f64;
                let width = spread.at(share + SPAN / 2.0) - spread.at(share - SPAN / 2.0);
                let slope = RISE / width.max(RISE / STEEPEST);
                Site::Step { input: input as u8, centre: spread.at(share), slope }
            }));
        }

        let features = WeightedIndex::new(chances).expect("all are above zero");
        let rows = WeightedIndex::new(weights).expect("there is a row");
        sites.resize_with(hidden, || {
            let inputs = [(); FAN_IN].map(|()| rng.sample(&features));
            let row = data.row(rng.sample(&rows));
            let centre = inputs.map(|input| scales[input].apply(row[input]));
            Site::Mix { inputs: inputs.map(|input| input as u8), centre }
        });
        Self(sites)
    }

    pub fn genes(&self) -> usize {
        self.0.len() * GENES
    }

    /// The hidden layer with these genes. A mixing unit takes its weights from them, a step's weight
    /// is scaled by ½ to 1½, and either's drive at its centre is within ±1.
    pub fn units(&self, genes: &[f32]) -> Vec<Unit> {
        let unit = |(site, &[a, b, c, shift]): (&Site, &[f32; GENES])| {
            let (inputs, weights, centre) = match *site {
                Site::Step { input, centre, slope } => {
                    let weight = slope * (1.0 + 0.5 * a / Self::BOUND);
                    ([input; FAN_IN], [weight, 0.0, 0.0], [centre; FAN_IN])
                }
                Site::Mix { inputs, centre } => (inputs, [a, b, c], centre),
            };
            let drive: f32 = weights.iter().zip(centre).map(|(weight, x)| weight * x).sum();
            Unit { inputs, weights, bias: shift / Self::BOUND - drive }
        };
        self.0.iter().zip(genes.as_chunks().0).map(unit).collect()
    }
}

/// How often each feature is an input. Those that tell most alone get most units, and the rest share
/// evenly, since they may tell together.
fn chances(spreads: &[Spread], classes: usize) -> Vec<f64> {
    let gains: Vec<f64> = spreads.iter().map(|spread| spread.gain(classes)).collect();
    let best = gains.iter().copied().fold(0.1, f64::max);
    gains.iter().map(|gain| 0.02 + (gain / best).powi(3)).collect()
}

/// One feature's values in rising order.
struct Spread(Vec<Point>);

struct Point {
    value: f32,
    label: u8,
    /// The row's share of all weight, and that of the rows up to and including it.
    weight: f64,
    reached: f64,
}

impl Spread {
    fn new(values: impl Iterator<Item = f32>, labels: &[u8], weights: &[f32]) -> Self {
        let mut rows: Vec<_> = values.zip(labels).zip(weights).collect();
        rows.sort_by(|((a, _), _), ((b, _), _)| a.total_cmp(b));
        let (total, mut reached) = (weights.iter().copied().map(f64::from).sum::<f64>(), 0.0);
        let points = rows.into_iter().map(|((value, &label), &weight)| {
            let weight = f64::from(weight) / total;
            reached += weight;
            Point { value, label, weight, reached }
        });
        Self(points.collect())
    }

    /// The value below which this share of the weight lies.
    fn at(&self, share: f64) -> f32 {
        self.0[self.0.partition_point(|point| point.reached < share).min(self.0.len() - 1)].value
    }

    /// The fall in Gini impurity from knowing the feature's bin.
    fn gain(&self, classes: usize) -> f64 {
        let purity = |points: &[Point]| {
            let mut sums = vec![0.0; classes];
            points.iter().for_each(|point| sums[usize::from(point.label)] += point.weight);
            sums.iter().map(|sum| sum * sum).sum::<f64>() / sums.iter().sum::<f64>()
        };
        let edges: Vec<f32> =
            (1..BINS).map(|bin| self.at(f64::from(bin) / f64::from(BINS))).collect();
        let bin = |point: &Point| edges.partition_point(|&edge| edge < point.value);
        self.0.chunk_by(|a, b| bin(a) == bin(b)).map(purity).sum::<f64>() - purity(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gains_of_a_decisive_feature_and_of_useless_ones() {
        let labels: Vec<u8> = (0..128).map(|row| row % 2).collect();
        let gain = |value: fn(u8) -> u8| {
            Spread::new((0..128).map(|row| value(row).into()), &labels, &[1.0; 128]).gain(2)
        };
        assert_eq!([gain(|row| row % 2), gain(|row| row / 2), gain(|_| 7)], [0.5, 0.0, 0.0]);
    }
}
