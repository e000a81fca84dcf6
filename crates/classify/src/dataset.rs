//! Labelled rows of features.

use nonvol_elm::{MAX_CLASSES, MAX_FEATURES, Scale};
use rand::{Rng, seq::SliceRandom};

/// Rows of finite features, each with its class.
#[derive(Clone, Debug)]
pub struct Dataset {
    width: usize,
    classes: usize,
    rows: Vec<f32>,
    labels: Vec<u8>,
}

impl Dataset {
    /// An empty set for rows of `width` features.
    pub fn new(width: usize, classes: usize) -> Self {
        assert!((1..=MAX_FEATURES).contains(&width) && (1..=MAX_CLASSES).contains(&classes));
        Self { width, classes, rows: Vec::new(), labels: Vec::new() }
    }

    /// Adds a row.
    pub fn push(&mut self, row: &[f32], label: u8) {
        assert!(row.len() == self.width && usize::from(label) < self.classes);
        self.rows.extend_from_slice(row);
        self.labels.push(label);
    }

    /// The features, row by row.
    pub fn rows(&self) -> &[f32] {
        &self.rows
    }

    /// The class of each row.
    pub fn labels(&self) -> &[u8] {
        &self.labels
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn classes(&self) -> usize {
        self.classes
    }

    pub(crate) fn row(&self, row: usize) -> &[f32] {
        &self.rows[row * self.width..][..self.width]
    }

    pub(crate) fn column(&self, feature: usize) -> impl Iterator<Item = f32> + Clone {
        self.rows.iter().skip(feature).step_by(self.width).copied()
    }

    /// The rows' weights. Their mean is 1 if every class occurs, and each class weighs the same.
    pub(crate) fn weights(&self) -> Vec<f32> {
        let mut sizes = vec![0.0f32; self.classes];
        self.labels.iter().for_each(|&label| sizes[usize::from(label)] += 1.0);
        let even_size = self.labels.len() as f32 / self.classes as f32;
        self.labels.iter().map(|&label| even_size / sizes[usize::from(label)]).collect()
    }

    /// A random 70 % and 30 % of each class, from about `most` rows if there are more.
    pub(crate) fn split(&self, most: usize, rng: &mut impl Rng) -> [Self; 2] {
        let mut classes = shuffled_classes(&self.labels, rng);
        for rows in &mut classes {
            rows.truncate((rows.len() * most).div_ceil(self.labels.len()));
        }
        seventy_thirty(&classes).map(|rows| self.select(rows))
    }

    /// At most `most` rows, in random order, taken as evenly from the classes as they allow.
    pub(crate) fn capped(&self, most: usize, rng: &mut impl Rng) -> Self {
        let mut classes = shuffled_classes(&self.labels, rng);
        let mut by_size: Vec<_> = classes.iter_mut().collect();
        by_size.sort_by_key(|rows| rows.len());
        let mut room = most;
        for (left, rows) in (1..=by_size.len()).rev().zip(by_size) {
            rows.truncate(room / left);
            room -= rows.len();
        }
        let mut rows = classes.concat();
        rows.shuffle(rng);
        self.select(rows)
    }

    fn select(&self, rows: Vec<usize>) -> Self {
        let mut part = Self::new(self.width, self.classes);
        rows.into_iter().for_each(|row| part.push(self.row(row), self.labels[row]));
        part
    }

    /// The scales that give each feature mean 0 and variance 1. A constant feature becomes 0.
    pub(crate) fn scales(&self) -> Vec<Scale> {
        (0..self.width).map(|feature| scale(self.column(feature))).collect()
    }
}

/// The scale of one feature, from those of its values that are not NaN.
pub(crate) fn scale(values: impl Iterator<Item = f32> + Clone) -> Scale {
    let values = values.filter(|value| !value.is_nan()).map(f64::from);
    let count = values.clone().count().max(1) as f64;
    let mean = values.clone().sum::<f64>() / count;
    let deviation = (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
    let varies = deviation > (1e-6 * mean.abs()).max(f32::MIN_POSITIVE.into());
    Scale { mean: mean as f32, factor: if varies { deviation.recip() as f32 } else { 0.0 } }
}

/// The rows of each class that occurs, in random order.
pub(crate) fn shuffled_classes(labels: &[u8], rng: &mut impl Rng) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.shuffle(rng);
    order.sort_by_key(|&row| labels[row]);
    order.chunk_by(|&a, &b| labels[a] == labels[b]).map(Vec::from).collect()
}

/// The first 70 % of each list, to the nearest row, and the rest. A lone row is in the first part.
pub(crate) fn seventy_thirty(lists: &[Vec<usize>]) -> [Vec<usize>; 2] {
    let parts = lists.iter().map(|rows| rows.split_at((rows.len() * 7 + 5) / 10));
    let (first, rest): (Vec<_>, Vec<_>) = parts.unzip();
    [first.concat(), rest.concat()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;

    #[test]
    fn samples_keep_rare_classes() {
        let (mut data, mut rng) = (Dataset::new(1, 3), rand_xoshiro::SplitMix64::seed_from_u64(0));
        [(0, 900), (1, 1), (2, 99)].iter().for_each(|&(class, size)| {
            (0..size).for_each(|row| data.push(&[row as f32], class));
        });
        let sizes =
            |part: Dataset| [0, 1, 2].map(|c| part.labels.iter().filter(|&&l| l == c).count());
        assert_eq!(data.split(100, &mut rng).map(sizes), [[63, 1, 7], [27, 0, 3]]);
        assert_eq!(sizes(data.capped(101, &mut rng)), [50, 1, 50]);
        assert_eq!(sizes(data.capped(300, &mut rng)), [200, 1, 99]);
    }
}
