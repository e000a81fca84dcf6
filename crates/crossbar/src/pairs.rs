//! The cell pairs of one array, as they are written, wear out and drift.

use crate::programming::{Order, Write};
use crate::{Cells, Counts, noise::Noise};
use nonvol_device::{Aged, Analog, Programming};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

/// How near a write comes to its target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Landing {
    /// As near as the device's pulses bring it.
    Pulsed,
    /// As near as its window allows, at the cost and wear of those pulses.
    Exact,
    /// The same without any pulse.
    Free,
}

/// How cells are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Writing {
    /// The magnitude of weight that takes a cell's whole range.
    pub weight_limit: f32,
    pub landing: Landing,
    /// Whether the reads that verify a write are noisy.
    pub read_noise: bool,
    pub retry_failed: bool,
    /// The tolerances by which a cell may miss its target before it is written.
    pub slack: f32,
}

/// The cells of one array, and the work done on them.
#[derive(Clone, Debug)]
pub(crate) struct Pairs {
    /// The cells that add and the cells that subtract.
    pub cells: [Cells; 2],
    pub counts: Counts,
    pub noise: Noise,
    /// What each cell read when it was last verified. Only this decides whether to write it.
    believed: [Vec<f32>; 2],
    writing: Writing,
    seed: u64,
}

impl Pairs {
    /// New cells, which lie anywhere in their range until they are programmed.
    pub fn new(device: &Analog, pairs: usize, writing: Writing, seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
        let (low, high) = device.window(0.0);
        let cells = [(); 2].map(|()| Cells {
            conductance_us: (0..pairs)
                .map(|_| (low + (high - low) * rng.random::<f32>()).min(high))
                .collect(),
            writes: vec![0; pairs],
            pulses: vec![0; pairs],
            life: Vec::new(),
        });
        let mut new = Self::restore(device, cells, writing, seed);
        new.cells.iter_mut().for_each(|side| side.draw_faults(device, &mut rng));
        // A write that is not verified never reads the cell, so the first one cannot be skipped.
        if matches!(device.programming, Programming::Gaussian { .. }) {
            new.believed.iter_mut().for_each(|side| side.fill(f32::INFINITY));
        }
        new
    }

    /// Carries on with checked cells.
    pub fn restore(device: &Analog, mut cells: [Cells; 2], writing: Writing, seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (noise, mut lives) = (Noise::new(&mut rng), Noise::new(&mut rng));
        for side in cells.iter_mut().filter(|side| side.life.is_empty()) {
            side.draw_lives(device, &mut lives);
        }
        let believed = cells.each_ref().map(|side| side.conductance_us.clone());
        Self { cells, counts: Counts::default(), noise, believed, writing, seed: rng.random() }
    }

    /// The weight that a microsiemens stands for.
    #[inline]
    pub fn weight_per_us(&self, device: &Analog) -> f32 {
        self.writing.weight_limit / (device.max_conductance_us - device.min_conductance_us)
    }

    /// What a pair's cells held when they were last written.
    #[inline]
    pub fn programmed(&self, pair: usize) -> [f32; 2] {
        [self.cells[0].conductance_us[pair], self.cells[1].conductance_us[pair]]
    }

    /// Stores a checked weight in each pair, with targets G± = Gmin + ΔG·max(±w, 0)/limit, and
    /// tells `written` of each pair that changes. A cell within tolerance is left alone.
    #[inline(always)]
    pub fn program(
        &mut self,
        device: &Analog,
        weights: &[f32],
        mut written: impl FnMut(usize, [f32; 2]),
    ) {
        let (low, high) = (device.min_conductance_us, device.max_conductance_us);
        let Writing { weight_limit: limit, landing, slack, .. } = self.writing;
        let tolerance = if landing == Landing::Pulsed { slack * device.tolerance_us } else { 0.0 };
        for (side, slope) in [(high - low) / limit, (low - high) / limit].into_iter().enumerate() {
            let target = |weight: f32| low + (weight * slope).max(0.0);
            for (first, weights) in (0..).step_by(32).zip(weights.chunks(32)) {
                let mut stale = 0u32;
                let believed = &self.believed[side][first..][..weights.len()];
                for (bit, (&weight, held)) in (0..32).zip(weights.iter().zip(believed)) {
                    stale |= u32::from((target(weight) - held).abs() > tolerance) << bit;
                }
                while stale != 0 {
                    let bit = stale.trailing_zeros() as usize;
                    self.write(device, side, first + bit, target(weights[bit]).min(high));
                    written(first + bit, self.programmed(first + bit));
                    stale &= stale - 1;
                }
            }
        }
    }

    #[inline(never)]
    fn write(&mut self, device: &Analog, side: usize, pair: usize, target: f32) {
        let Writing { landing, read_noise, retry_failed, .. } = self.writing;
        let cells = &mut self.cells[side];
        let order = Order {
            conductance: cells.conductance_us[pair],
            target,
            window: cells.window(device, pair),
            read_noise,
            earlier_writes: self.counts.cell_writes,
        };
        let exact =
            Write { conductance: order.reach(target), believed: target, pulses: 0, failed: false };
        let done = match landing {
            Landing::Free => exact,
            Landing::Pulsed | Landing::Exact => match order.write(device, &mut self.noise) {
                done if landing == Landing::Pulsed => done,
                Write { pulses, failed, .. } => Write { pulses, failed, ..exact },
            },
        };
        cells.conductance_us[pair] = done.conductance;
        let give_up = done.failed && !retry_failed;
        self.believed[side][pair] = if give_up { target } else { done.believed };
        if done.pulses > 0 {
            cells.wear(device, pair, done.pulses, &mut self.noise);
            self.counts.cell_writes += 1;
            self.counts.pulses += u64::from(done.pulses);
        }
        self.counts.failed_writes += u64::from(done.failed);
    }

    /// What the programmed cells hold after drifting. Stuck ones stay where they are.
    pub fn drifted(&self, aged: &Aged) -> [Vec<f32>; 2] {
        [0, 1].map(|side| {
            let cells = &self.cells[side];
            let drifted = |(pair, (&programmed, &target)): (usize, (&f32, &f32))| {
                if cells.is_stuck(pair) {
                    return programmed;
                }
                // The draw follows from the cell and its writes, so it need not be stored.
                let key = ((2 * pair + side) as u64) << 32 | u64::from(cells.writes[pair]);
                let z = SplitMix64::seed_from_u64(self.seed ^ key).sample(StandardNormal);
                aged.conductance(target.max(0.0), programmed, z)
            };
            cells.conductance_us.iter().zip(&self.believed[side]).enumerate().map(drifted).collect()
        })
    }

    /// Makes drift lasting, as it is when the array is about to be programmed again.
    pub fn keep_drift(&mut self, aged: &Aged) {
        let drifted = self.drifted(aged);
        for ((cells, believed), now) in self.cells.iter_mut().zip(&mut self.believed).zip(drifted) {
            for ((believed, before), now) in
                believed.iter_mut().zip(&cells.conductance_us).zip(&now)
            {
                *believed += now - before;
            }
            cells.conductance_us = now;
        }
    }
}
