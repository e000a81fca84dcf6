//! The state of every cell: what it holds and what it has been through.

use crate::{Error, Layout, noise::Noise};
use nonvol_device::{Analog, Stuck};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

/// The cells on one side of the pairs, in the order of [`Layout::positions`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cells {
    /// What each cell holds.
    pub conductance_us: Vec<f32>,
    /// How often each has been written, which is its wear.
    pub writes: Vec<u32>,
    /// The pulses that those writes took.
    pub pulses: Vec<u32>,
    /// The writes after which each is stuck, and zero for one that always was. If the list is
    /// empty, lives are drawn when the array is restored.
    #[serde(default)]
    pub life: Vec<u32>,
}

impl Cells {
    /// The number of cells that ignore pulses, whether they were made so or wore out.
    pub fn stuck(&self) -> usize {
        (0..self.life.len()).filter(|&cell| self.is_stuck(cell)).count()
    }

    #[inline]
    pub(crate) fn is_stuck(&self, cell: usize) -> bool {
        self.writes[cell] >= self.life[cell]
    }

    /// The least and greatest conductance that a cell still reaches.
    #[inline]
    pub(crate) fn window(&self, device: &Analog, cell: usize) -> (f32, f32) {
        if self.is_stuck(cell) {
            return (self.conductance_us[cell], self.conductance_us[cell]);
        }
        device.window(self.writes[cell] as f32 / self.life[cell] as f32)
    }

    /// Counts a write of some pulses. The last of a cell's life leaves it at either end.
    #[inline]
    pub(crate) fn wear(&mut self, device: &Analog, cell: usize, pulses: u32, noise: &mut Noise) {
        self.writes[cell] = self.writes[cell].saturating_add(1);
        self.pulses[cell] = self.pulses[cell].saturating_add(pulses);
        if self.writes[cell] == self.life[cell] {
            let (low, high) = device.window(0.0);
            self.conductance_us[cell] = if noise.draw() < 0.0 { low } else { high };
        }
    }

    pub(crate) fn draw_lives(&mut self, device: &Analog, noise: &mut Noise) {
        let (median, spread) = (device.endurance as f32, device.wear.spread);
        let life = |_| ((median * (spread * noise.draw()).exp() + 0.5) as u32).max(1);
        self.life = (0..self.writes.len()).map(life).collect();
    }

    /// Sticks the device's shares of new cells.
    pub(crate) fn draw_faults(&mut self, device: &Analog, rng: &mut impl Rng) {
        let (Stuck { low, high }, ends) = (device.stuck, device.window(0.0));
        if low + high == 0.0 {
            return;
        }
        for (held, life) in self.conductance_us.iter_mut().zip(&mut self.life) {
            let draw: f64 = rng.random();
            if draw < low + high {
                (*held, *life) = (if draw < low { ends.0 } else { ends.1 }, 0);
            }
        }
    }

    pub(crate) fn check(&self, device: &Analog, pairs: usize) -> Result<(), Error> {
        Error::check_length("conductance_us", self.conductance_us.len(), pairs)?;
        Error::check_length("writes", self.writes.len(), pairs)?;
        Error::check_length("pulses", self.pulses.len(), pairs)?;
        if !self.life.is_empty() {
            Error::check_length("life", self.life.len(), pairs)?;
        }
        let ceiling = device.ceiling_us();
        match self.conductance_us.iter().position(|held| !(0.0..=ceiling).contains(held)) {
            Some(at) => Err(Error::invalid(
                format!("conductance_us[{at}]"),
                format!("is outside the device's 0 to {ceiling} µS"),
            )),
            None => Ok(()),
        }
    }
}

/// A picture of an array, as grids of rows. A crossing without cells is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CellMap {
    /// The conductance of the cell that adds.
    pub positive_us: Vec<Vec<Option<f32>>>,
    /// The conductance of the cell that subtracts.
    pub negative_us: Vec<Vec<Option<f32>>>,
    /// The writes to whichever of the two has had more.
    pub writes: Vec<Vec<Option<u32>>>,
}

impl CellMap {
    pub(crate) fn new(layout: &Layout, [positive, negative]: &[Cells; 2]) -> Self {
        let writes = positive.writes.iter().zip(&negative.writes).map(|(a, b)| *a.max(b));
        Self {
            positive_us: grid(layout, positive.conductance_us.iter().copied()),
            negative_us: grid(layout, negative.conductance_us.iter().copied()),
            writes: grid(layout, writes),
        }
    }
}

fn grid<T: Clone>(layout: &Layout, values: impl Iterator<Item = T>) -> Vec<Vec<Option<T>>> {
    let mut grid = vec![vec![None; layout.columns()]; layout.rows()];
    for ((row, column), value) in layout.positions().zip(values) {
        grid[row][column] = Some(value);
    }
    grid
}
