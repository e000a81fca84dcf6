//! Normal draws in bulk. One product needs a draw for each column, and a scalar sampler would
//! take longer over those than the product itself.

use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*, u32x16};
use nonvol_device::{lanes, lanes::ln};
use rand::{Rng, RngExt};
use std::f32::consts::FRAC_PI_4;

const BUFFERED: usize = 512;
const UNIT: f32 = 1.0 / (1u32 << 31) as f32;

/// A stream of independent standard normal draws.
#[derive(Clone, Debug)]
pub(crate) struct Noise {
    /// Sixteen xoshiro128++ generators side by side.
    state: [[u32; 16]; 4],
    draws: Box<[f32; BUFFERED]>,
    used: usize,
}

impl Noise {
    pub fn new(rng: &mut impl Rng) -> Self {
        Self { state: rng.random(), draws: Box::new([0.0; BUFFERED]), used: BUFFERED }
    }

    #[inline(always)]
    pub fn draw(&mut self) -> f32 {
        self.draws::<1>()[0]
    }

    #[inline(always)]
    pub fn draws<const N: usize>(&mut self) -> &[f32; N] {
        if self.used > BUFFERED - N {
            self.refill();
        }
        self.used += N;
        self.draws[..self.used].last_chunk().expect("it has just grown by as many")
    }

    #[inline(never)]
    fn refill(&mut self) {
        dispatch!(Level::new(), simd => self.refill_with(simd));
        self.used = 0;
    }

    /// The Box-Muller transform: a point at radius √(−2 ln u) and a uniform angle has independent
    /// normal coordinates. Each stage has its own loop, because the processor overlaps the
    /// iterations of a short loop and cannot do so for a long one.
    #[inline(always)]
    fn refill_with<S: Simd>(&mut self, simd: S) {
        let mut state = self.state.map(|words| u32x16::simd_from(simd, words));
        let mut words = [[state[0]; 2]; BUFFERED / 32];
        for word in words.as_flattened_mut() {
            *word = xoshiro(&mut state);
        }
        self.state = state.map(|words| words.to_array());
        let mut squares = [f32x16::splat(simd, 0.0); BUFFERED / 32];
        for (square, &[radial, _]) in squares.iter_mut().zip(&words) {
            *square = squared_radius(simd, radial);
        }
        let points = self.draws.as_chunks_mut::<16>().0.as_chunks_mut::<2>().0;
        for ((point, square), &[radial, angular]) in points.iter_mut().zip(&squares).zip(&words) {
            *point = coordinates(simd, *square, radial, angular);
        }
    }
}

/// A standard normal draw from each 64 random bits.
#[inline(always)]
pub(crate) fn normals<S: Simd>(simd: S, bits: [u64; 16]) -> [f32; 16] {
    let radial = u32x16::simd_from(simd, lanes!(l < 16 => bits[l] as u32));
    let angular = u32x16::simd_from(simd, lanes!(l < 16 => (bits[l] >> 32) as u32));
    coordinates(simd, squared_radius(simd, radial), radial, angular)[0]
}

#[inline(always)]
fn coordinates<S: Simd>(
    simd: S,
    square: f32x16<S>,
    radial: u32x16<S>,
    angular: u32x16<S>,
) -> [[f32; 16]; 2] {
    let (radius, (cos, sin)) = (square.sqrt(), half_circle(simd, angular));
    // The radius left one bit unused, which picks the half of the circle.
    let cos = f32x16::from_bits(cos.to_bits() ^ (radial << 31));
    [(radius * cos).to_array(), (radius * sin).to_array()]
}

/// One step of xoshiro128++ (Blackman and Vigna, 2021) in every lane.
#[inline(always)]
fn xoshiro<S: Simd>(state: &mut [u32x16<S>; 4]) -> u32x16<S> {
    let [a, b, c, d] = *state;
    let (sum, c_a, d_b) = (a + d, c ^ a, d ^ b);
    *state = [a ^ d_b, b ^ c_a, c_a ^ (b << 9), (d_b << 11) | (d_b >> 21)];
    ((sum << 7) | (sum >> 25)) + a
}

/// −2 ln u, for a u in (0, 1] made of a word's top 31 bits. Draws reach 6.5 standard deviations.
#[inline(always)]
fn squared_radius<S: Simd>(simd: S, word: u32x16<S>) -> f32x16<S> {
    let u = signed_to_float(word >> 1).mul_add(UNIT, UNIT).to_array();
    f32x16::simd_from(simd, lanes!(l < 16 => -2.0 * ln(u[l])))
}

/// The cosine and sine of an angle 2h from −π/2 to π/2. Short Taylor series suffice for h.
#[inline(always)]
fn half_circle<S: Simd>(simd: S, word: u32x16<S>) -> (f32x16<S>, f32x16<S>) {
    let h = signed_to_float(word) * (FRAC_PI_4 * UNIT);
    let sin = h * polynomial(simd, h * h, [-1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0]);
    let twice_cos = polynomial(simd, h * h, [-1.0 / 360.0, 1.0 / 12.0, -1.0, 2.0]);
    (sin.mul_add(sin * -2.0, 1.0), sin * twice_cos)
}

#[inline(always)]
fn signed_to_float<S: Simd>(words: u32x16<S>) -> f32x16<S> {
    words.bitcast::<i32x16<S>>().to_float()
}

/// A cubic in `x`, from its highest coefficient down.
#[inline(always)]
fn polynomial<S: Simd>(simd: S, x: f32x16<S>, [a, b, c, d]: [f32; 4]) -> f32x16<S> {
    f32x16::splat(simd, a).mul_add(x, b).mul_add(x, c).mul_add(x, d)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use rand_xoshiro::Xoshiro128PlusPlus;

    #[test]
    fn a_lane_follows_the_scalar_generator_and_the_exact_transform() {
        let mut noise = Noise::new(&mut Xoshiro128PlusPlus::seed_from_u64(1));
        let seed = noise.state.map(|words| words[5].to_le_bytes());
        let mut lane = Xoshiro128PlusPlus::from_seed(seed.as_flattened().try_into().unwrap());
        for _ in 0..10_000 {
            let (radial, angular) = (lane.next_u32(), lane.next_u32());
            let radius = (-2.0 * (f64::from((radial >> 1) + 1) / 2f64.powi(31)).ln()).sqrt();
            let angle = f64::from(angular as i32) / 2f64.powi(32) * std::f64::consts::PI;
            let sign = if radial & 1 == 1 { -1.0 } else { 1.0 };
            let draws = noise.draws::<32>();
            assert!((f64::from(draws[5]) - sign * radius * angle.cos()).abs() < 5e-5);
            assert!((f64::from(draws[21]) - radius * angle.sin()).abs() < 5e-5);
        }
    }

    #[test]
    fn draws_pass_the_kolmogorov_smirnov_test() {
        let mut noise = Noise::new(&mut Xoshiro128PlusPlus::seed_from_u64(2));
        let mut draws: Vec<f32> = (0..1_000_000).map(|_| noise.draw()).collect();
        draws.sort_unstable_by(f32::total_cmp);
        for (rank, &draw) in draws.iter().enumerate() {
            let gap = distrs::Normal::cdf(draw.into(), 0.0, 1.0) - rank as f64 / 1e6;
            assert!(gap.abs() < 1.63e-3, "{gap} at {draw}");
        }
    }
}
