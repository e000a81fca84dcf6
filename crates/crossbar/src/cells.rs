//! The state of every cell: what it holds and what it has been through.

use crate::layout::{WIDE, load, store};
use crate::{Error, Layout, noise::Noise};
use nonvol_device::{Analog, Stuck, lanes, lanes::exp};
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
        self.writes.iter().zip(&self.life).filter(|(writes, life)| writes >= life).count()
    }

    /// Which of `N` cells those are.
    #[inline(always)]
    pub(crate) fn are_stuck<const N: usize>(&self, first: usize) -> [bool; N] {
        let [writes, life]: [[u32; N]; 2] = [load(&self.writes, first), load(&self.life, first)];
        lanes!(l < N => writes[l] >= life[l])
    }

    /// The least and greatest conductance that `N` cells still reach.
    #[inline(always)]
    pub(crate) fn windows<const N: usize>(&self, device: &Analog, first: usize) -> [[f32; N]; 2] {
        let [writes, life]: [[u32; N]; 2] = [load(&self.writes, first), load(&self.life, first)];
        let (held, stuck) = (load::<_, N>(&self.conductance_us, first), self.are_stuck::<N>(first));
        let used = lanes!(l < N => if stuck[l] { 0.0 } else { writes[l] as f32 / life[l] as f32 });
        let (low, high) = device.windows(used);
        [
            lanes!(l < N => if stuck[l] { held[l] } else { low[l] }),
            lanes!(l < N => if stuck[l] { held[l] } else { high[l] }),
        ]
    }

    /// Counts a write to each of `N` cells that took any pulse. The last of a cell's life leaves
    /// it at either end.
    #[inline(always)]
    pub(crate) fn wear<const N: usize>(
        &mut self,
        device: &Analog,
        first: usize,
        taken: [u32; N],
        noise: &mut Noise,
    ) {
        let [writes, pulses, life]: [[u32; N]; 3] =
            [load(&self.writes, first), load(&self.pulses, first), load(&self.life, first)];
        let writes = lanes!(l < N => writes[l].saturating_add(taken[l].min(1)));
        store(&mut self.writes, first, writes);
        store(&mut self.pulses, first, lanes!(l < N => pulses[l].saturating_add(taken[l])));
        let dies = lanes!(l < N => (taken[l] > 0) & (writes[l] == life[l]));
        if dies != [false; N] {
            let (low, high) = device.window();
            for l in (0..N).filter(|&l| dies[l]) {
                self.conductance_us[first + l] = if noise.draw() < 0.0 { low } else { high };
            }
        }
    }

    #[inline(always)]
    pub(crate) fn draw_lives(&mut self, device: &Analog, noise: &mut Noise) {
        let (median, spread) = (device.endurance as f32, device.wear.spread);
        self.life = vec![0; self.writes.len()];
        for first in (0..self.life.len()).step_by(WIDE) {
            let z = noise.draws::<WIDE>();
            let lives = lanes!(l < WIDE => median * exp(spread * z[l]) + 0.5);
            store(&mut self.life, first, lanes!(l < WIDE => (lives[l] as u32).max(1)));
        }
    }

    /// Sticks the device's shares of new cells.
    pub(crate) fn draw_faults(&mut self, device: &Analog, rng: &mut impl Rng) {
        let (Stuck { low, high }, ends) = (device.stuck, device.window());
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
