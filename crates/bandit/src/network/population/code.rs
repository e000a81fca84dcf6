//! A population code, which spreads a few features over many rows.
//!
//! Grids from coarse to fine cover the features' ranges, with a row for each point. An input drives
//! the corners of the simplex that it falls in on each grid, the nearer ones harder, so a column's
//! sum interpolates between their weights. Coarse grids carry what is learned to other states, and
//! fine ones tell neighbours apart.

use crate::error::{Error, at_most, within};
use crate::network::chip::FULL_SCALE;
use itertools::Itertools;
use nonvol_crossbar::Converter;
use serde::{Deserialize, Serialize};

const MOST_GRIDS: usize = 200;
const MOST_POINTS: usize = 4096;

/// The values that a feature takes.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    range: [f64; 2],
    /// How many different ones there are.
    pub levels: usize,
}

impl Extent {
    /// The extent of each feature, over rows of one length.
    pub fn of(rows: &[impl AsRef<[f64]>]) -> Vec<Self> {
        let extent = |feature: usize| {
            let values = rows.iter().map(|row| row.as_ref()[feature]);
            let values = values.sorted_by(f64::total_cmp).dedup().collect_vec();
            Self { range: [values[0], values[values.len() - 1]], levels: values.len() }
        };
        (0..rows[0].as_ref().len()).map(extent).collect()
    }

    /// The same range, with any value in it to be expected.
    pub fn filled(self) -> Self {
        Self { levels: if self.levels > 1 { usize::MAX } else { 1 }, ..self }
    }
}

/// One side of a grid.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Side {
    feature: usize,
    range: [f64; 2],
    points: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Code(Vec<Vec<Side>>);

impl Code {
    /// Adds a grid of at most `most` points over some of the features. They gain points in turn,
    /// and none gets more than it has levels.
    pub fn add_grid(
        &mut self,
        extents: &[Extent],
        features: impl IntoIterator<Item = usize>,
        most: usize,
    ) {
        let side = |feature: usize| Side { feature, range: extents[feature].range, points: 1 };
        let mut sides = features.into_iter().map(side).collect_vec();
        let (mut size, mut before) = (1, 0);
        while std::mem::replace(&mut before, size) < size {
            for side in &mut sides {
                let grown = size / side.points * (side.points + 1);
                if side.points < extents[side.feature].levels && grown <= most {
                    (size, side.points) = (grown, side.points + 1);
                }
            }
        }
        sides.retain(|side| side.points > 1);
        self.0.push(sides);
    }

    /// Refuses a stored code that could not encode so many features.
    pub fn check(&self, features: usize) -> Result<(), Error> {
        within("the number of grids", self.grids(), 1..=MOST_GRIDS)?;
        for grid in &self.0 {
            for &Side { feature, range: [low, high], points } in grid {
                within("feature", feature, 0..=features - 1)?;
                within("points", points, 2..=MOST_POINTS)?;
                within("the width of range", high - low, f64::MIN_POSITIVE..=f64::MAX)?;
            }
            let points = grid.iter().map(|side| side.points).collect_vec();
            at_most("a grid", &points, MOST_POINTS, "points")?;
        }
        Ok(())
    }

    pub fn grids(&self) -> usize {
        self.0.len()
    }

    pub fn rows(&self) -> usize {
        self.0.iter().map(|grid| grid.iter().map(|side| side.points).product::<usize>()).sum()
    }

    /// The most rows that one input drives.
    pub fn corners(&self) -> usize {
        self.0.iter().map(|grid| grid.len() + 1).sum()
    }

    /// Sets the drive of every row. Those of one grid are levels of the converter, and sum to its
    /// full scale exactly, so that rounding never scales the output.
    pub fn encode(&self, features: &[f64], converter: Converter, drives: &mut [f32]) {
        drives.fill(0.0);
        let mut first = 0;
        let mut steps = [(0.0, 0); MOST_POINTS.ilog2() as usize + 1];
        for grid in &self.0 {
            let (mut corner, mut stride) = (first, 1);
            for (step, &Side { feature, range: [low, high], points }) in steps.iter_mut().zip(grid)
            {
                let share = ((features[feature] - low) / (high - low)).clamp(0.0, 1.0);
                let place = share as f32 * (points - 1) as f32;
                let below = place as usize;
                *step = (converter.quantise(FULL_SCALE * (place - below as f32)), stride);
                corner += below * stride;
                stride *= points;
            }
            // The simplex runs from the lowest corner along the sides, the farthest-gone first.
            steps[..grid.len()].sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            let mut left = FULL_SCALE;
            for &(gone, stride) in steps[..grid.len()].iter().take_while(|step| step.0 > 0.0) {
                drives[corner] = left - gone;
                (left, corner) = (gone, corner + stride);
            }
            drives[corner] = left;
            first += stride;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_drives_of_a_grid_average_its_points_to_the_input() {
        let extents = Extent::of(&[[0.0, 10.0, 7.0], [3.0, 30.0, 7.0]]);
        let mut code = Code::default();
        code.add_grid(&extents.into_iter().map(Extent::filled).collect_vec(), 0..3, 13);
        assert_eq!((code.rows(), code.corners()), (4 * 3, 3));
        let mut drives = [0.0; 12];
        for input in [[0.0, 10.0, 7.0], [3.0, 30.0, 7.0], [1.3, 27.0, 7.0], [2.9, 11.0, 7.0]] {
            code.encode(&input, Converter::new(5, FULL_SCALE).unwrap(), &mut drives);
            let mean = |of: fn(usize) -> usize| {
                (0..12).map(|row| f64::from(drives[row]) * of(row) as f64).sum::<f64>() / 31.0
            };
            assert!(drives.iter().all(|drive| drive.fract() == 0.0) && mean(|_| 1) == 1.0);
            assert!((mean(|row| row % 4) - input[0]).abs() <= 0.5 / 31.0);
            assert!((mean(|row| 10 + row / 4 * 10) - input[1]).abs() <= 5.0 / 31.0);
        }
    }
}
