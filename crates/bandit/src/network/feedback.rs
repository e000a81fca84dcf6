//! A 1-16-32-1 network with feedback, on one crossbar.
//!
//! In a cycle every unit drives its row and reads its column at once, so a signal crosses one
//! layer a cycle. The converter's clip at zero is the hidden units' ReLU. The rows are ordered so
//! that all that feeds a layer is adjacent:
//!
//! ```text
//! rows      0      1       2..34     34      35..51    51      52
//!           input  bias 1  layer 2   bias 3  layer 1   bias 2  output
//! columns   0..16: layer 1, from rows 0..34
//!           16..48: layer 2, from rows 35..53
//!           48: output, from rows 2..35
//! ```

use super::chip::{Chip, Wiring};
use crate::error::{Error, within};
use crate::scenario::recovering::WAITS;
use fearless_simd::{Level, Simd, dispatch};
use nonvol_crossbar::{Block, Cells, Converter, Crossbar, Layout};
use serde::{Deserialize, Serialize};
use std::{ops::Range, sync::LazyLock};

const ROWS: usize = 53;
const COLUMNS: usize = 49;
const INPUT_ROW: usize = 0;
const BIAS_ROWS: [usize; 3] = [1, 51, 34];
const FIRST_ROWS: Range<usize> = 35..51;
const SECOND_ROWS: Range<usize> = 2..34;
const OUTPUT_ROW: usize = 52;
const FIRST_COLUMNS: Range<usize> = 0..16;
const SECOND_COLUMNS: Range<usize> = 16..48;
const OUTPUT_COLUMN: usize = 48;

static LAYOUT: LazyLock<Layout> = LazyLock::new(|| {
    let blocks = [
        Block { rows: INPUT_ROW..SECOND_ROWS.end, columns: FIRST_COLUMNS },
        Block { rows: FIRST_ROWS.start..ROWS, columns: SECOND_COLUMNS },
        Block { rows: SECOND_ROWS.start..FIRST_ROWS.start, columns: OUTPUT_COLUMN..COLUMNS },
    ];
    Layout::blocks(&blocks).expect("the blocks are adjacent")
});

/// The part that a weight plays. Those into layer 1 carry the number of their unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Synapse {
    W1(usize),
    B1(usize),
    W2,
    B2,
    W3,
    B3,
    /// From layer 2 back to layer 1.
    W2Back,
    /// From the output back to layer 2.
    W3Back,
}

impl Synapse {
    /// A value for each weight, in the crossbar's order.
    pub fn each(mut value: impl FnMut(Self) -> f32) -> Vec<f32> {
        LAYOUT.arrange(|row, column| {
            value(match row {
                INPUT_ROW => Self::W1(column),
                OUTPUT_ROW => Self::W3Back,
                _ if row == BIAS_ROWS[0] => Self::B1(column),
                _ if row == BIAS_ROWS[1] => Self::B2,
                _ if row == BIAS_ROWS[2] => Self::B3,
                _ if FIRST_ROWS.contains(&row) => Self::W2,
                _ if column == OUTPUT_COLUMN => Self::W3,
                _ => Self::W2Back,
            })
        })
    }
}

/// The circuit around the array, which a recipe chooses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Circuit {
    /// The input for each state, before the converter.
    pub inputs: [f32; WAITS],
    /// The gains of layer 1, layer 2 and the output.
    pub gains: [f32; 3],
    pub weight_limit: f32,
    /// The constant drive on the bias rows.
    pub bias: f32,
    /// The cycles in a read.
    pub free_cycles: usize,
}

impl Circuit {
    pub fn wiring(&self) -> Wiring {
        let layers = [FIRST_COLUMNS.len(), SECOND_COLUMNS.len(), 1].into_iter().zip(self.gains);
        let gains = layers.flat_map(|(units, gain)| vec![gain; units]).collect();
        Wiring { layout: LAYOUT.clone(), weight_limit: self.weight_limit, gains }
    }
}

/// The value of every unit, by the row that it drives.
#[derive(Clone, Copy)]
pub(crate) struct Activity(pub [f32; ROWS]);

impl Activity {
    pub fn by_column(&self) -> [f32; COLUMNS] {
        let mut units = [self.0[OUTPUT_ROW]; COLUMNS];
        units[FIRST_COLUMNS].copy_from_slice(&self.0[FIRST_ROWS]);
        units[SECOND_COLUMNS].copy_from_slice(&self.0[SECOND_ROWS]);
        units
    }
}

pub(crate) struct Network {
    pub circuit: Circuit,
    pub crossbar: Crossbar,
    pub activity: Activity,
    converter: Converter,
    level: Level,
}

impl Network {
    pub fn new(circuit: Circuit, chip: &Chip, crossbar: Crossbar) -> Result<Self, Error> {
        let converter = chip.converter()?;
        let activity = Activity([0.0; ROWS]);
        Ok(Self { circuit, crossbar, activity, converter, level: Level::new() })
    }

    /// A network from saved parts, which are checked.
    pub fn restore(
        circuit: &Circuit,
        chip: &Chip,
        cells: &[Cells; 2],
        seed: u64,
    ) -> Result<Self, Error> {
        within("free_cycles", circuit.free_cycles, 1..=100)?;
        for (key, values) in
            [("inputs", &circuit.inputs[..]), ("gains", &circuit.gains), ("bias", &[circuit.bias])]
        {
            values.iter().try_for_each(|&value| within(key, value, 0.0..=1e6))?;
        }
        Self::new(circuit.clone(), chip, chip.array(&circuit.wiring(), Some(cells), false, seed)?)
    }

    /// The free phase: the output once a state's input has spread through a silent network.
    pub fn read(&mut self, state: usize) -> f32 {
        self.activity = Activity([0.0; ROWS]);
        self.activity.0[INPUT_ROW] = self.converter.quantise(self.circuit.inputs[state]);
        for row in BIAS_ROWS {
            self.activity.0[row] = self.circuit.bias;
        }
        self.run(self.circuit.free_cycles, 0.0)
    }

    /// Goes on from the present activity with `nudge` added to the output, and returns the output.
    pub fn run(&mut self, cycles: usize, nudge: f32) -> f32 {
        dispatch!(self.level, simd => self.run_with(simd, cycles, nudge))
    }

    #[inline(always)]
    fn run_with<S: Simd>(&mut self, simd: S, cycles: usize, nudge: f32) -> f32 {
        let (units, converter) = (&mut self.activity.0, self.converter);
        let mut sums = [0.0; COLUMNS];
        for _ in 0..cycles {
            // The output keeps its full precision except while it drives its row.
            units[OUTPUT_ROW] = converter.quantise(units[OUTPUT_ROW]);
            self.crossbar.cycle(simd, units, &mut sums);
            for (rows, columns) in [(FIRST_ROWS, FIRST_COLUMNS), (SECOND_ROWS, SECOND_COLUMNS)] {
                for (unit, &sum) in units[rows].iter_mut().zip(&sums[columns]) {
                    *unit = converter.quantise(sum);
                }
            }
            units[OUTPUT_ROW] = sums[OUTPUT_COLUMN] + nudge;
        }
        units[OUTPUT_ROW]
    }
}
