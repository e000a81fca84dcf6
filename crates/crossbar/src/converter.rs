//! The converters between numbers and the array's voltages and currents.

use crate::Error;
use nonvol_device::Analog;

/// A converter, whose levels are evenly spread up to a full scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Converter {
    bottom_level: f32,
    top_level: f32,
    step: f32,
    levels_per_unit: f32,
}

impl Converter {
    /// The most bits of an unsigned converter. It serves a circuit whose device names none.
    pub const FINEST: u32 = 16;

    /// An unsigned converter of 1 to 16 bits.
    pub fn new(bits: u32, full_scale: f32) -> Result<Self, Error> {
        if !(1..=Self::FINEST).contains(&bits) {
            return Err(Error::invalid("input_bits", format!("is {bits}, not from 1 to 16")));
        }
        if !(1e-30..=1e30).contains(&full_scale) {
            return Err(Error::invalid("full_scale", "must be from 1e-30 to 1e30"));
        }
        let top_level = ((1 << bits) - 1) as f32;
        Ok(Self {
            bottom_level: 0.0,
            top_level,
            step: full_scale / top_level,
            levels_per_unit: top_level / full_scale,
        })
    }

    /// A converter from −1 to 1 with 2 to 24 bits, of which one is the sign.
    pub(crate) fn signed(bits: u32) -> Self {
        let top_level = ((1 << (bits - 1)) - 1) as f32;
        Self {
            bottom_level: -top_level,
            top_level,
            step: 1.0 / top_level,
            levels_per_unit: top_level,
        }
    }

    /// The nearest level. Ties go to the even one, and values out of range are clipped.
    #[inline(always)]
    pub fn quantise(self, value: f32) -> f32 {
        (value * self.levels_per_unit).clamp(self.bottom_level, self.top_level).round_ties_even()
            * self.step
    }
}

/// The extremes of a list.
#[derive(Clone, Copy)]
pub(crate) struct Extremes {
    /// The largest magnitude. It is not finite if any value is not.
    pub peak: f32,
    /// How many of the two signs occur.
    signs: u64,
}

impl Extremes {
    /// Floats of one sign are ordered as their bits are, and integer maxima run on vectors.
    #[inline(always)]
    pub fn of(values: &[f32]) -> Self {
        let (mut positive, mut negative) = (0, 1 << 31);
        for value in values {
            positive = value.to_bits().cast_signed().max(positive);
            negative = value.to_bits().max(negative);
        }
        let (positive, negative) = (positive.cast_unsigned(), negative ^ (1 << 31));
        let signs = u64::from(positive > 0) + u64::from(negative > 0);
        Self { peak: f32::from_bits(positive.max(negative)), signs }
    }

    /// How many of the `values` that these are the extremes of lie outside ±`range`.
    #[inline(always)]
    pub fn past(self, range: f32, values: &[f32]) -> u64 {
        if self.peak <= range {
            return 0;
        }
        values.iter().filter(|value| value.abs() > range).count() as u64
    }
}

/// The circuit that drives the rows.
///
/// Rows that take one sign are driven in two phases, with the positive inputs and then with the
/// negative ones, while each column integrates the difference. A row is silent in one of the
/// phases, so together they have the mean and the noise of one signed product.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Driver {
    converter: Option<Converter>,
    signed: bool,
    /// The input that takes the full scale. Without it, each vector's largest does.
    pub range: Option<f32>,
}

/// How a vector went onto the rows.
#[derive(Clone, Copy, Default)]
pub(crate) struct Driven {
    /// The input that a drive of 1 stands for. It is not finite if any input is not.
    pub scale: f32,
    /// The products that it takes.
    pub phases: u64,
    pub clipped: u64,
}

impl Driver {
    pub fn new(device: &Analog, range: Option<f32>) -> Self {
        let signed = device.signed_inputs;
        let converter = device.input_bits.map(|bits| Converter::signed(bits + u32::from(!signed)));
        Self { converter, signed, range }
    }

    /// The converter's level for a drive of 1.
    pub fn top_level(self) -> Option<f32> {
        self.converter.map(|converter| converter.top_level)
    }

    /// Turns inputs into drives from −1 to 1.
    #[inline(always)]
    pub fn drive(self, values: &mut [f32]) -> Driven {
        let extremes = Extremes::of(values);
        if extremes.peak == 0.0 || !extremes.peak.is_finite() {
            values.fill(0.0);
            return Driven { scale: extremes.peak, ..Driven::default() };
        }
        let scale = self.range.unwrap_or(extremes.peak);
        let clipped = extremes.past(scale, values);
        for value in values {
            *value = match self.converter {
                Some(converter) => converter.quantise(*value / scale),
                None => (*value / scale).clamp(-1.0, 1.0),
            };
        }
        Driven { scale, phases: if self.signed { 1 } else { extremes.signs }, clipped }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_go_to_the_nearest_level_in_range() {
        assert!((Converter::new(5, 1.0).unwrap().quantise(0.3) - 9.0 / 31.0).abs() < 1e-7);
        assert!((Converter::signed(6).quantise(-0.3) + 9.0 / 31.0).abs() < 1e-7);
        let two_bits = Converter::new(2, 6.0).unwrap();
        let levels = [-4.0, 0.9, 1.0, 1.1, 3.0, 99.0].map(|value| two_bits.quantise(value));
        assert_eq!(levels, [0.0, 0.0, 0.0, 2.0, 4.0, 6.0]);
    }

    #[test]
    fn a_converter_needs_bits_and_a_range() {
        for (bits, full_scale) in [(0, 1.0), (40, 1.0), (5, 0.0), (5, f32::NAN)] {
            assert!(Converter::new(bits, full_scale).is_err());
        }
    }
}
