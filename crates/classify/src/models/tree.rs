//! A classification tree (Breiman and others, 1984), split by weighted Gini impurity.

use super::{Named, Search, Tuned, first_largest};
use crate::{Dataset, MAX_CLASSES, Predictor, Trial};

pub const MODEL: Named = Named { name: "tree", most_rows: None, tune: Some(tune) };

fn tune(trial: &Trial, search: Search) -> Tuned {
    let order = sorted(&trial.fitting);
    let fit = |data: &Dataset, order, [depth, leaf]: [super::Knob; 2]| {
        let depth = depth.whole(3, 24);
        let leaf = leaf.between(1.0, (data.labels().len() as f64).sqrt()).round() as usize;
        let settings = format!("depth {depth}, leaves of at least {leaf}");
        Tuned::new(Tree::fit(data, order, depth, leaf), settings)
    };
    let score = |knobs| trial.score(&*fit(&trial.fitting, order.clone(), knobs).predictor);
    fit(trial.all, sorted(trial.all), search.best_knobs(score))
}

/// For each feature, the values and the numbers of their rows, in rising order.
type Order = Vec<Vec<(f32, u32)>>;

fn sorted(data: &Dataset) -> Order {
    let column = |feature| {
        let mut values: Vec<_> = data.column(feature).zip(0..).collect();
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        values
    };
    (0..data.width()).map(column).collect()
}

/// As [`Iterator::partition`], without a branch, which would be mispredicted half of the time.
fn partition<T: Copy>(mut first: Vec<T>, is_first: impl Fn(&T) -> bool) -> (Vec<T>, Vec<T>) {
    let (mut rest, mut kept) = (first.clone(), 0);
    for at in 0..first.len() {
        let item = first[at];
        (first[kept], rest[at - kept]) = (item, item);
        kept += usize::from(is_first(&item));
    }
    rest.truncate(first.len() - kept);
    first.truncate(kept);
    (first, rest)
}

enum Node {
    Leaf(u8),
    /// Rows up to the threshold go to the next node, and the others to `above`.
    Fork {
        feature: u8,
        threshold: f32,
        above: u32,
    },
}

struct Tree {
    width: usize,
    nodes: Vec<Node>,
}

struct Growth<'a> {
    data: &'a Dataset,
    weights: Vec<f32>,
    least_leaf: usize,
    nodes: Vec<Node>,
}

impl Tree {
    fn fit(data: &Dataset, order: Order, depth: usize, least_leaf: usize) -> Self {
        let mut growth = Growth { data, weights: data.weights(), least_leaf, nodes: Vec::new() };
        growth.grow(order, depth);
        Self { width: data.width(), nodes: growth.nodes }
    }
}

impl Growth<'_> {
    fn class_and_weight(&self, row: u32) -> (usize, f64) {
        (self.data.labels()[row as usize].into(), self.weights[row as usize].into())
    }

    fn grow(&mut self, order: Order, depth: usize) {
        let mut totals = [0.0; MAX_CLASSES];
        let rows = order[0].iter().map(|&(_, row)| self.class_and_weight(row));
        rows.for_each(|(class, weight)| totals[class] += weight);
        let at = self.nodes.len();
        self.nodes.push(Node::Leaf(first_largest(totals)));
        if depth == 0 || totals.iter().filter(|&&total| total > 0.0).count() < 2 {
            return;
        }
        let Some((feature, threshold)) = self.best_fork(&order, totals) else { return };
        let data = self.data;
        let is_below = |&(_, row): &(f32, u32)| data.row(row as usize)[feature] <= threshold;
        let (below, above) = order.into_iter().map(|all| partition(all, is_below)).unzip();
        self.grow(below, depth - 1);
        let next = self.nodes.len() as u32;
        self.nodes[at] = Node::Fork { feature: feature as u8, threshold, above: next };
        self.grow(above, depth - 1);
    }

    /// The impurity is least where the sum over both sides of Σ weight² / Σ weight is greatest.
    fn best_fork(&self, order: &Order, totals: [f64; MAX_CLASSES]) -> Option<(usize, f32)> {
        let (total, squares): (f64, f64) =
            (totals.iter().sum(), totals.iter().map(|t| t * t).sum());
        let (mut best, mut purest) = (None, 0.0);
        for (feature, values) in order.iter().enumerate() {
            let (mut below, mut sum, mut squares) = ([0.0; MAX_CLASSES], 0.0, [0.0, squares]);
            let last = values.len().saturating_sub(self.least_leaf);
            for (count, pair) in (1..=last).zip(values.windows(2)) {
                let (class, weight) = self.class_and_weight(pair[0].1);
                squares[0] += weight * (2.0 * below[class] + weight);
                squares[1] -= weight * (2.0 * (totals[class] - below[class]) - weight);
                (below[class], sum) = (below[class] + weight, sum + weight);
                let (low, high) = (pair[0].0, pair[1].0);
                if count >= self.least_leaf && low < high {
                    let purity = squares[0] / sum + squares[1] / (total - sum);
                    if purity > purest {
                        let threshold = low.midpoint(high).min(high.next_down());
                        (best, purest) = (Some((feature, threshold)), purity);
                    }
                }
            }
        }
        best
    }
}

impl Predictor for Tree {
    fn predict(&self, rows: &[f32]) -> Vec<u8> {
        let class = |row: &[f32]| {
            let mut at = 0;
            loop {
                at = match self.nodes[at] {
                    Node::Leaf(class) => return class,
                    Node::Fork { feature, threshold, above } => {
                        if row[usize::from(feature)] <= threshold { at + 1 } else { above as usize }
                    }
                };
            }
        };
        rows.chunks(self.width).map(class).collect()
    }

    fn bytes(&self) -> usize {
        size_of_val(&*self.nodes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The two rows of class 1 weigh as much as the eight of class 0, so the stump takes both.
    #[test]
    fn a_stump_weighs_classes_and_cuts_between_rows() {
        let mut data = Dataset::new(2, 2);
        (0..10).for_each(|x| data.push(&[1.0, x as f32], u8::from(x == 6 || x == 9)));
        let stump = Tree::fit(&data, sorted(&data), 1, 1);
        assert_eq!(stump.predict(&[1.0, 5.4, 1.0, 5.6, 1.0, 8.0]), [0, 1, 1]);
        assert_eq!(Tree::fit(&data, sorted(&data), 9, 1).predict(data.rows()), data.labels());
    }
}
