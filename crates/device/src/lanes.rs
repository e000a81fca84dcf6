//! The laws of analog cells take `N` cells side by side, so that the compiler can give each a lane
//! of a vector. The standard library's exponential and logarithm are calls, which would prevent it.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// An array with a value for each lane. Unlike `array::from_fn`, it is always inlined, and so is
/// compiled for the vector instructions of its caller.
#[macro_export]
macro_rules! lanes {
    ($lane:ident < $count:expr => $value:expr) => {{
        let mut values = [Default::default(); $count];
        #[allow(clippy::needless_range_loop)]
        for $lane in 0..$count {
            values[$lane] = $value;
        }
        values
    }};
}

/// As `f32::clamp`, without its check of the bounds, and so in two vector instructions.
#[inline(always)]
pub fn within(x: f32, least: f32, most: f32) -> f32 {
    let x = if x < least { least } else { x };
    if x > most { most } else { x }
}

/// eˣ within three parts in 10⁷. It is held level past ±87, near the ends of single precision.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    /// Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    /// ln 2 in two parts, of which the first multiplies a small whole number exactly.
    const LN_2_PARTS: [f32; 2] = [355.0 / 512.0, (std::f64::consts::LN_2 - 355.0 / 512.0) as f32];
    // x = n·ln 2 + r, where r is small enough for a short Taylor series.
    let x = within(x, -87.0, 87.0);
    let rounded = x * LOG2_E + ROUNDER;
    let n = rounded - ROUNDER;
    let r = x - n * LN_2_PARTS[0] - n * LN_2_PARTS[1];
    let square = r * r;
    let tail = 1.0 / 24.0 + r * (1.0 / 120.0) + square * (1.0 / 720.0);
    let series = 1.0 + (r + square * (0.5 + r * (1.0 / 6.0) + square * tail));
    series * f32::from_bits((rounded.to_bits() << 23).wrapping_add(1f32.to_bits()))
}

/// ln x within three parts in 10⁷, for a finite x no less than `f32::MIN_POSITIVE`.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    // x = m·2^e with m in [√½, √2), and ln m = 2·artanh((m − 1)/(m + 1)).
    let e = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()).cast_signed() >> 23;
    let m = f32::from_bits(x.to_bits().wrapping_sub(e.cast_unsigned() << 23));
    let t = (m - 1.0) / (m + 1.0);
    let square = t * t;
    e as f32 * LN_2 + t * (2.0 + square * (2.0 / 3.0 + square * (0.4 + square * (2.0 / 7.0))))
}

/// A power of a base that is zero or more.
#[inline(always)]
pub(crate) fn power(base: f32, exponent: f32) -> f32 {
    exp(exponent * ln(base.max(f32::MIN_POSITIVE)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_functions_agree_with_double_precision() {
        let is_near = |ours: f32, exact: f64| (f64::from(ours) - exact).abs() <= 3e-7 * exact.abs();
        for step in -870_000..=870_000 {
            let x = step as f32 * 1e-4;
            assert!(is_near(exp(x), f64::from(x).exp()), "exp({x})");
            assert!(is_near(ln(x.exp()), f64::from(x.exp()).ln()), "ln({})", x.exp());
        }
        assert_eq!([exp(0.0), ln(1.0), exp(f32::NEG_INFINITY)], [1.0, 0.0, exp(-87.0)]);
    }
}
