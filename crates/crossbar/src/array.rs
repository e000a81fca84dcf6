//! One array, for circuits that drive it themselves.

use crate::pairs::{Landing, Pairs, Writing};
use crate::{CellMap, Cells, Counts, Error, Layout, converter::Driver, transfer::Transfer};
use fearless_simd::{Level, Simd, dispatch};
use nonvol_device::{Analog, Stuck};

/// How an array is operated.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The magnitude of weight that takes a cell's whole range.
    pub weight_limit: f32,
    /// The gain of each column's amplifier. They are all 1 if this is `None`.
    pub gains: Option<Vec<f32>>,
    /// The standard deviation of noise that each column adds after its gain.
    pub output_noise: f32,
    /// Whether cells have the device's read noise, in products and while they are verified.
    pub read_noise: bool,
    /// Whether cells take their targets exactly and without pulses, as in a software model.
    pub exact_writes: bool,
    /// Whether a cell whose write failed is tried again at each programming, which soon wears it
    /// out. If not, it is left until its target moves.
    pub retry_failed: bool,
    /// How many tolerances a cell may be from its target before it is written. A write still ends
    /// within one.
    pub slack: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            weight_limit: 1.0,
            gains: None,
            output_noise: 0.0,
            read_noise: true,
            exact_writes: false,
            retry_failed: true,
            slack: 1.0,
        }
    }
}

impl Settings {
    fn writing(&self) -> Result<Writing, Error> {
        let Self { weight_limit, output_noise, read_noise, retry_failed, slack, .. } = *self;
        Error::check_range("weight_limit", weight_limit, 1e-9..=1e9)?;
        Error::check_range("output_noise", output_noise, 0.0..=1e9)?;
        Error::check_range("slack", slack, 1.0..=1e9)?;
        let landing = if self.exact_writes { Landing::Free } else { Landing::Pulsed };
        Ok(Writing { weight_limit, landing, read_noise, retry_failed, slack })
    }
}

/// An array of differential cell pairs, read as soon as it is written and through ideal wires.
///
/// ```
/// use nonvol_crossbar::{Crossbar, Layout, Settings};
/// use nonvol_device::{Analog, Device};
///
/// let rram = Analog::load("rram")?;
/// let mut crossbar = Crossbar::new(&rram, Layout::dense(3, 2)?, Settings::default(), 0)?;
/// let matrix = [[1.0, -0.5], [0.5, 0.25], [-1.0, 0.0]];
/// crossbar.program(&crossbar.layout().arrange(|row, column| matrix[row][column]))?;
///
/// let y = crossbar.multiply(&[1.0, 1.0, 0.5])?;
/// assert!((y[0] - 1.0).abs() < 0.2 && (y[1] + 0.25).abs() < 0.2);
/// assert_eq!(crossbar.counts().macs, 6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Crossbar {
    device: Analog,
    weight_limit: f32,
    pairs: Pairs,
    transfer: Transfer,
    /// Room for the squares of the row drives.
    squares: Vec<f32>,
}

impl Crossbar {
    /// A new array, whose cells lie anywhere in their range until they are programmed.
    pub fn new(
        device: &Analog,
        layout: Layout,
        settings: Settings,
        seed: u64,
    ) -> Result<Self, Error> {
        Error::check_device(device)?;
        let stuck = if settings.exact_writes { Stuck::default() } else { device.stuck };
        let device = Analog { stuck, ..device.clone() };
        let pairs = Pairs::new(&device, layout.pairs(), settings.writing()?, seed);
        Self::assemble(device, layout, settings, pairs)
    }

    /// An array with the cells that [`Crossbar::cells`] gave earlier, as worn as they were.
    pub fn restore(
        device: &Analog,
        layout: Layout,
        settings: Settings,
        cells: [Cells; 2],
        seed: u64,
    ) -> Result<Self, Error> {
        Error::check_device(device)?;
        cells.iter().try_for_each(|side| side.check(device, layout.pairs()))?;
        let pairs = Pairs::restore(device, cells, settings.writing()?, seed);
        Self::assemble(device.clone(), layout, settings, pairs)
    }

    fn assemble(
        device: Analog,
        layout: Layout,
        settings: Settings,
        pairs: Pairs,
    ) -> Result<Self, Error> {
        let Settings { weight_limit, gains, output_noise, read_noise, .. } = settings;
        let gains = gains.unwrap_or_else(|| vec![1.0; layout.columns()]);
        Error::check_vector("gains", &gains, layout.columns())?;
        let (squares, noisy) = (vec![0.0; layout.rows()], read_noise.then_some(&device));
        let mut transfer =
            Transfer::new(layout, noisy, pairs.weight_per_us(&device), gains, output_noise);
        for pair in 0..transfer.layout.pairs() {
            refresh(&mut transfer, &device, pair, &pairs);
        }
        Ok(Self { device, weight_limit, pairs, transfer, squares })
    }

    /// Where the pairs are.
    pub fn layout(&self) -> &Layout {
        &self.transfer.layout
    }

    /// The weights that the pairs hold, programming error included.
    pub fn weights(&self) -> &[f32] {
        self.transfer.weights()
    }

    /// The cells that add and the cells that subtract.
    pub fn cells(&self) -> &[Cells; 2] {
        &self.pairs.cells
    }

    /// The cells as a picture.
    pub fn map(&self) -> CellMap {
        CellMap::new(self.layout(), self.cells())
    }

    /// The work done so far.
    pub fn counts(&self) -> Counts {
        self.pairs.counts
    }

    /// The work done so far. Counting starts again from zero, but the cells keep their wear.
    pub fn take_counts(&mut self) -> Counts {
        std::mem::take(&mut self.pairs.counts)
    }

    /// Stores a weight in each pair, with targets G± = Gmin + (Gmax − Gmin)·max(±w, 0)/limit.
    /// A cell that is already within tolerance is left alone. On an error nothing is written.
    pub fn program(&mut self, weights: &[f32]) -> Result<(), Error> {
        Error::check_length("weights", weights.len(), self.layout().pairs())?;
        dispatch!(Level::new(), _ => self.program_checked(weights))
    }

    #[inline(always)]
    fn program_checked(&mut self, weights: &[f32]) -> Result<(), Error> {
        let limit = self.weight_limit;
        let fits = |weight: &f32| weight.abs() <= limit;
        // A count has no early exit, so it runs on vectors; the search is for failures only.
        if weights.iter().map(|weight| u32::from(fits(weight))).sum::<u32>() < weights.len() as u32
            && let Some(((row, column), &value)) =
                self.layout().positions().zip(weights).find(|(_, weight)| !fits(weight))
        {
            return Err(Error::Weight { row, column, value, limit });
        }
        let Self { device, pairs, transfer, .. } = self;
        // A step of learning moves few cells.
        pairs.program::<1>(device, weights, |pair, pairs| refresh(transfer, device, pair, pairs));
        Ok(())
    }

    /// The product of a vector and the stored matrix, without an output converter. The largest
    /// input is scaled to the top of the input converter's range. If that is unsigned, negative
    /// inputs take a second phase, which counts as a product.
    pub fn multiply(&mut self, inputs: &[f32]) -> Result<Vec<f32>, Error> {
        Error::check_vector("inputs", inputs, self.layout().rows())?;
        let (mut drives, mut outputs) = (inputs.to_vec(), vec![0.0; self.layout().columns()]);
        let driven = Driver::new(&self.device, None).drive(&mut drives);
        dispatch!(Level::new(), simd => self.read(simd, &drives, driven.phases, &mut outputs));
        outputs.iter_mut().for_each(|output| *output *= driven.scale);
        Ok(outputs)
    }

    /// One analog product, for circuits that convert their own inputs and feed outputs back.
    /// Column j gives gⱼ·(Σ qᵢ·wᵢⱼ + read noise) + output noise for the row drives q.
    ///
    /// # Panics
    /// If there are fewer drives than rows, or fewer outputs than columns.
    #[inline(always)]
    pub fn cycle<S: Simd>(&mut self, simd: S, drives: &[f32], outputs: &mut [f32]) {
        self.read(simd, drives, 1, outputs);
    }

    #[inline(always)]
    fn read<S: Simd>(&mut self, simd: S, drives: &[f32], phases: u64, outputs: &mut [f32]) {
        self.transfer.read_one(simd, drives, &mut self.squares, &mut self.pairs.noise, outputs);
        self.pairs.counts.add_products(phases, &self.transfer.layout);
    }
}

/// Shows products a pair that has just been written.
#[inline]
fn refresh(transfer: &mut Transfer, device: &Analog, pair: usize, pairs: &Pairs) {
    let held = pairs.programmed::<1>(pair);
    transfer.set_weights(pair, held);
    transfer.set_variances(pair, device.reading(0.0), held, held);
}
