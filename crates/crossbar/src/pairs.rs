//! The cell pairs of one array, as they are written, wear out and drift.

use crate::layout::{WIDE, load, store};
use crate::programming::{Order, Write};
use crate::{
    Cells, Counts,
    noise::{self, Noise},
};
use fearless_simd::{Level, Simd, dispatch};
use nonvol_device::{Aged, Analog, Programming, lanes};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

/// The most cells that are written side by side, which are the bits of a mask.
pub(crate) const MOST_AT_ONCE: usize = u32::BITS as usize;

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
        let (low, high) = device.window();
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
            dispatch!(Level::new(), _ => side.draw_lives(device, &mut lives));
        }
        let believed = cells.each_ref().map(|side| side.conductance_us.clone());
        Self { cells, counts: Counts::default(), noise, believed, writing, seed: rng.random() }
    }

    /// The weight that a microsiemens stands for.
    #[inline]
    pub fn weight_per_us(&self, device: &Analog) -> f32 {
        self.writing.weight_limit / (device.max_conductance_us - device.min_conductance_us)
    }

    /// What the cells of `N` pairs held when they were last written.
    #[inline(always)]
    pub fn programmed<const N: usize>(&self, first: usize) -> [[f32; N]; 2] {
        [load(&self.cells[0].conductance_us, first), load(&self.cells[1].conductance_us, first)]
    }

    /// Stores a checked weight in each pair, with targets G± = Gmin + ΔG·max(±w, 0)/limit, and
    /// tells `written` of the first of each `N` pairs among which one changes. A cell within
    /// tolerance is left alone. `N` divides [`MOST_AT_ONCE`], and is best 1 if few need a write.
    #[inline(always)]
    pub fn program<const N: usize>(
        &mut self,
        device: &Analog,
        weights: &[f32],
        mut written: impl FnMut(usize, &Self),
    ) {
        let (low, high) = (device.min_conductance_us, device.max_conductance_us);
        let Writing { weight_limit: limit, landing, slack, .. } = self.writing;
        let tolerance = if landing == Landing::Pulsed { slack * device.tolerance_us } else { 0.0 };
        for (side, slope) in [(high - low) / limit, (low - high) / limit].into_iter().enumerate() {
            let target = |weight: f32| low + (weight * slope).max(0.0);
            for (first, weights) in (0..).step_by(MOST_AT_ONCE).zip(weights.chunks(MOST_AT_ONCE)) {
                let mut stale = 0u32;
                let believed = &self.believed[side][first..][..weights.len()];
                for (bit, (&weight, held)) in (0..32).zip(weights.iter().zip(believed)) {
                    stale |= u32::from((target(weight) - held).abs() > tolerance) << bit;
                }
                while stale != 0 {
                    let bit = stale.trailing_zeros() as usize / N * N;
                    let weights: [f32; N] = load(weights, bit);
                    let targets = lanes!(l < N => target(weights[l]).min(high));
                    let wanted = lanes!(l < N => (stale >> bit) & (1 << l) != 0);
                    self.write(device, side, first + bit, wanted, targets);
                    written(first + bit, self);
                    stale &= !(u32::MAX >> (MOST_AT_ONCE - N) << bit);
                }
            }
        }
    }

    #[inline(always)]
    fn write<const N: usize>(
        &mut self,
        device: &Analog,
        side: usize,
        first: usize,
        wanted: [bool; N],
        target: [f32; N],
    ) {
        let Writing { landing, read_noise, retry_failed, .. } = self.writing;
        let (cells, earlier_writes) = (&mut self.cells[side], self.counts.cell_writes);
        let (conductance, [low, high]) =
            (load(&cells.conductance_us, first), cells.windows(device, first));
        let order = Order { wanted, conductance, target, low, high, read_noise, earlier_writes };
        let mut done = order.exact();
        if landing != Landing::Free {
            let pulsed @ Write { pulses, failed, .. } = order.write(device, &mut self.noise);
            done =
                if landing == Landing::Pulsed { pulsed } else { Write { pulses, failed, ..done } };
        }
        let held = lanes!(l < N => if wanted[l] { done.conductance[l] } else { conductance[l] });
        store(&mut cells.conductance_us, first, held);
        let before: [f32; N] = load(&self.believed[side], first);
        let believed = lanes!(l < N => {
            let after = if done.failed[l] & !retry_failed { target[l] } else { done.believed[l] };
            if wanted[l] { after } else { before[l] }
        });
        store(&mut self.believed[side], first, believed);
        cells.wear(device, first, done.pulses, &mut self.noise);
        let (mut writes, mut pulses, mut failures) = (0u32, 0u32, 0u32);
        for l in 0..N {
            writes = writes.wrapping_add(done.pulses[l].min(1));
            pulses = pulses.wrapping_add(done.pulses[l]);
            failures = failures.wrapping_add(done.failed[l].into());
        }
        self.counts.cell_writes += u64::from(writes);
        self.counts.pulses += u64::from(pulses);
        self.counts.failed_writes += u64::from(failures);
    }

    /// What the programmed cells hold after drifting. Stuck ones stay where they are.
    pub fn drifted(&self, aged: &Aged) -> [Vec<f32>; 2] {
        [0, 1].map(|side| dispatch!(Level::new(), simd => self.drifted_side(simd, aged, side)))
    }

    #[inline(always)]
    fn drifted_side<S: Simd>(&self, simd: S, aged: &Aged, side: usize) -> Vec<f32> {
        let cells = &self.cells[side];
        let mut held = cells.conductance_us.clone();
        for first in (0..held.len()).step_by(WIDE) {
            let writes: [u32; WIDE] = load(&cells.writes, first);
            // A draw follows from the cell and its writes, so it need not be stored.
            let bits = lanes!(l < WIDE => {
                let key = ((2 * (first + l) + side) as u64) << 32 | u64::from(writes[l]);
                SplitMix64::seed_from_u64(self.seed ^ key).next_u64()
            });
            let (programmed, stuck) = (load(&held, first), cells.are_stuck::<WIDE>(first));
            let believed: [f32; WIDE] = load(&self.believed[side], first);
            let target = lanes!(l < WIDE => believed[l].max(0.0));
            let moved = aged.conductances(target, programmed, noise::normals(simd, bits));
            store(
                &mut held,
                first,
                lanes!(l < WIDE => if stuck[l] { programmed[l] } else { moved[l] }),
            );
        }
        held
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
