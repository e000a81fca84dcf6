//! Bit slicing: a weight's magnitude as digits, each on an array of its own.

use crate::Error;

/// How weights from −1 to 1 are split.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Slicing {
    pub slices: u32,
    /// The bits of a magnitude, shared as evenly as they divide. Without any, it is stored whole.
    bits: Option<u32>,
    /// Whether the fraction below the last bit is dropped, rather than left in the lowest slice.
    rounds: bool,
}

/// One digit.
#[derive(Clone, Copy)]
pub(super) struct Slice {
    slicing: Slicing,
    /// The digit's unit and that of the next, in steps of the last bit.
    units: [f32; 2],
    /// The digit that takes a cell's whole range.
    top: f32,
    /// The steps in a magnitude of 1.
    steps: f32,
}

impl Slicing {
    pub fn new(slices: Option<u32>, bits: Option<u32>, rounds: bool) -> Result<Self, Error> {
        let slices = slices.unwrap_or(1);
        Error::check_range("weight_bits", bits.unwrap_or(8), 1..=16)?;
        Error::check_range("slices", slices, 1..=bits.unwrap_or(8))?;
        let bits = if slices > 1 { bits.or(Some(8)) } else { bits.filter(|_| rounds) };
        Ok(Self { slices, bits, rounds: rounds && bits.is_some() })
    }

    /// A slice, counted from the least significant.
    pub fn slice(self, slice: u32) -> Slice {
        let bits = self.bits.unwrap_or(1);
        let units = [slice, slice + 1].map(|slice| (1u32 << (slice * bits / self.slices)) as f32);
        let keeps_fraction = slice == 0 && self.slices > 1 && !self.rounds;
        let top = units[1] / units[0] - f32::from(!keeps_fraction);
        Slice { slicing: self, units, top, steps: ((1u32 << bits) - 1) as f32 }
    }
}

impl Slice {
    /// What this slice's array stores for a weight, from −1 to 1.
    #[inline(always)]
    pub fn digit(self, weight: f32) -> f32 {
        if self.slicing.bits.is_none() {
            return weight;
        }
        let level = weight.abs() * self.steps;
        let level = if self.slicing.rounds { level.round_ties_even() } else { level };
        let digit = (level - (level / self.units[1]).floor() * self.units[1]) / self.units[0];
        let digit = if self.units[0] > 1.0 { digit.floor() } else { digit };
        (digit / self.top).copysign(weight)
    }

    /// The weight that a stored 1 stands for.
    pub fn significance(self) -> f32 {
        self.top * self.units[0] / self.steps
    }
}
