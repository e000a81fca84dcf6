//! One array of a tiled matrix, with its output converters.

use super::design::Design;
use crate::converter::{Driven, Extremes};
use crate::layout::{WIDE, load};
use crate::pairs::{MOST_AT_ONCE, Pairs};
use crate::{Block, Error, Layout, noise::Noise, transfer::Transfer};
use fearless_simd::{Level, Simd, dispatch};
use std::ops::Range;

/// A calibrated range is this much wider than its samples need, to leave room for noise.
const HEADROOM: f32 = 1.1;

/// An array that holds one slice of a block of the matrix.
#[derive(Clone, Debug)]
pub(super) struct Tile {
    pub block: Block,
    pub slice: u32,
    pub pairs: Pairs,
    pub transfer: Transfer,
    /// The weight in each column that a whole cell stands for, padded as the sums are.
    scales: Vec<f32>,
    /// What makes up for drift.
    compensation: f32,
    /// The range of the output converters.
    range: f32,
    /// Whether sums past that range are clipped, rather than read again.
    range_is_fixed: bool,
}

/// What happened in some products on one array.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub mvms: u64,
    pub repeated_mvms: u64,
    pub clipped_inputs: u64,
    pub clipped_outputs: u64,
    /// The largest sum of a column.
    pub peak: f32,
}

/// Padded vectors on their way through the arrays of a column of tiles.
pub(super) struct Signals<'a> {
    pub driven: &'a [Driven],
    pub drives: &'a [f32],
    pub room: &'a mut [f32],
    pub sums: &'a mut [f32],
    pub outputs: &'a mut [f32],
}

impl Tile {
    pub fn new(design: &Design, block: Block, slice: u32, seed: u64) -> Result<Self, Error> {
        nonvol_interrupt::check();
        let Design { device, writing, output_noise, .. } = design;
        let layout = Layout::dense(block.rows.len(), block.columns.len())?;
        let pairs = Pairs::new(device, layout.pairs(), *writing, seed);
        let (noisy, ones) = (design.read_noise.then_some(device), vec![1.0; layout.columns()]);
        Ok(Self {
            scales: vec![0.0; layout.padded().1],
            transfer: Transfer::new(
                layout,
                noisy,
                pairs.weight_per_us(device),
                ones,
                *output_noise,
            ),
            block,
            slice,
            pairs,
            compensation: 1.0,
            range: design.output_range.unwrap_or(1.0),
            range_is_fixed: design.output_range.is_some(),
        })
    }

    /// Writes its part of a matrix that is `width` across, and whose largest magnitude is `peak`.
    pub fn program(&mut self, design: &Design, matrix: &[f32], width: usize, peak: f32) {
        nonvol_interrupt::check();
        let Block { rows, columns } = &self.block;
        let row = |row: usize| &matrix[(rows.start + row) * width..][columns.clone()];
        let mut peaks = vec![if design.column_scales { 0.0 } else { peak }; columns.len()];
        if design.column_scales {
            for weights in (0..rows.len()).map(row) {
                peaks.iter_mut().zip(weights).for_each(|(peak, it)| *peak = it.abs().max(*peak));
            }
        }
        let slice = design.slicing.slice(self.slice);
        let mut digits = vec![0.0; self.transfer.layout.pairs()];
        dispatch!(Level::new(), _ => {
            for (i, columns, pairs) in self.transfer.layout.runs() {
                let weights = row(i)[columns.clone()].iter().zip(&peaks[columns]);
                for (digit, (weight, &peak)) in digits[pairs].iter_mut().zip(weights) {
                    *digit = slice.digit(if peak > 0.0 { weight / peak } else { 0.0 });
                }
            }
            self.pairs.program::<MOST_AT_ONCE>(&design.device, &digits, |_, _| ());
        });
        self.scales.iter_mut().zip(&peaks).for_each(|(it, peak)| *it = peak * slice.significance());
    }

    /// Works out what products see at the design's time: drift, wires, noise and a range.
    pub fn settle(&mut self, design: &Design) -> Result<(), Error> {
        nonvol_interrupt::check();
        let Design { device, time_s, .. } = design;
        let programmed = self.pairs.cells.each_ref().map(|side| &side.conductance_us[..]);
        let drifted = device.drift.as_ref().map(|drift| self.pairs.drifted(&drift.at(*time_s)));
        let held = drifted.as_ref().map_or(programmed, |sides| sides.each_ref().map(|it| &it[..]));

        self.compensation = 1.0;
        if drifted.is_some() && design.drift_compensation {
            let [before, after] = [programmed, held].map(|[positive, negative]| {
                positive.iter().zip(negative).map(|(p, n)| f64::from((p - n).abs())).sum::<f64>()
            });
            self.compensation =
                Some((before / after) as f32).filter(|it| it.is_finite()).unwrap_or(1.0);
        }
        let reading = device.reading(*time_s);
        dispatch!(Level::new(), _ => {
            for first in (0..held[0].len()).step_by(WIDE) {
                let held = [load::<_, WIDE>(held[0], first), load(held[1], first)];
                self.transfer.set_weights(first, held);
                self.transfer.set_variances(first, reading, self.pairs.programmed(first), held);
            }
        });
        if design.wire_ohms > 0.0 {
            let layout = &self.transfer.layout;
            let wired = |side: usize| through_wires(layout, held[side], design.wire_ohms);
            let (positive, negative) = rayon::join(|| wired(0), || wired(1));
            for (pair, (adds, subtracts)) in positive?.into_iter().zip(negative?).enumerate() {
                self.transfer.set_weights(pair, [[adds], [subtracts]]);
            }
        }
        if let Some(top_level) = design.driver.top_level().filter(|_| design.is_coarse()) {
            self.transfer.pack(top_level);
        }
        if !self.range_is_fixed {
            self.range = self.likely_range() + 4.0 * design.output_noise;
        }
        Ok(())
    }

    /// A range that holds each column's sum with every row at full drive, and three times its
    /// standard deviation when those drives have random signs.
    fn likely_range(&self) -> f32 {
        let mut moments = vec![(0f32, 0f32); self.block.columns.len()];
        self.each_weight(|_, j, it| moments[j] = (moments[j].0 + it, moments[j].1 + it * it));
        let needed = |(sum, squares): (f32, f32)| sum.abs().max(3.0 * squares.sqrt());
        moments.into_iter().map(needed).fold(1.0, f32::max)
    }

    /// Lets sums take whatever range they need, until [`Self::fix_range`].
    pub fn free_range(&mut self, design: &Design) {
        self.range_is_fixed = design.output_range.is_some();
    }

    /// Fixes the range to suit the largest sum of some samples, unless there is nothing to fix.
    pub fn fix_range(&mut self, design: &Design, peak: f32) {
        if !self.range_is_fixed && design.output_converter.is_some() && peak > 1e-9 {
            (self.range, self.range_is_fixed) = (HEADROOM * peak, true);
        }
    }

    fn each_weight(&self, mut visit: impl FnMut(usize, usize, f32)) {
        let (layout, weights) = (&self.transfer.layout, self.transfer.weights());
        for (i, columns, pairs) in layout.runs() {
            columns.zip(&weights[pairs]).for_each(|(j, &weight)| visit(i, j, weight));
        }
    }

    /// Adds the weights that its products apply to a matrix that is `width` across.
    pub fn add_weights(&self, matrix: &mut [f32], width: usize) {
        let corner = self.block.rows.start * width + self.block.columns.start;
        self.each_weight(|i, j, weight| {
            matrix[corner + i * width + j] += weight * self.compensation * self.scales[j];
        });
    }

    /// The rows of the matrix that it holds.
    pub fn rows(&self) -> Range<usize> {
        self.block.rows.clone()
    }

    /// Adds the converted product of each driven vector to its outputs.
    #[inline(always)]
    pub fn multiply<S: Simd>(
        &self,
        simd: S,
        design: &Design,
        Signals { driven, drives, room, sums, outputs }: Signals,
        noise: &mut Noise,
        tally: &mut Tally,
    ) {
        self.transfer.read_many(simd, drives, room, noise, sums);
        let width = self.scales.len();
        let vectors = sums.chunks_exact(width).zip(outputs.chunks_exact_mut(width));
        for ((sums, outputs), driven) in vectors.zip(driven) {
            if driven.phases == 0 {
                continue;
            }
            let (extremes, mut range) = (Extremes::of(sums), self.range);
            tally.peak = tally.peak.max(extremes.peak);
            tally.mvms += driven.phases;
            if self.range_is_fixed {
                tally.clipped_outputs += extremes.past(range, sums);
            } else if design.output_converter.is_some() {
                while extremes.peak > range {
                    range *= 2.0;
                    tally.repeated_mvms += driven.phases;
                }
            }
            let (scale, columns) =
                (driven.scale * self.compensation, sums.iter().zip(&self.scales));
            if let Some(converter) = design.output_converter {
                let per_range = 1.0 / range;
                for (output, (sum, weight)) in outputs.iter_mut().zip(columns) {
                    *output += converter.quantise(sum * per_range) * range * weight * scale;
                }
            } else {
                let limit = if self.range_is_fixed { range } else { f32::INFINITY };
                for (output, (sum, weight)) in outputs.iter_mut().zip(columns) {
                    *output += sum.clamp(-limit, limit) * weight * scale;
                }
            }
        }
    }
}

/// The conductances that the columns see through wires with this resistance between cells.
fn through_wires(layout: &Layout, held_us: &[f32], ohms: f64) -> Result<Vec<f32>, Error> {
    let (width, mut grid) = (layout.columns(), vec![0.0; layout.pairs()]);
    layout.positions().zip(held_us).for_each(|((i, j), &held)| grid[i * width + j] = held.into());
    // Only the product of conductance and resistance matters, so megohms suit microsiemens.
    let wired = crate::Wired::new(&grid, width, ohms * 1e-6)?;
    Ok(layout.arrange(|i, j| wired.effective_s()[i * width + j] as f32))
}
