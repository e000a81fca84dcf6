//! A line while it is being decoded.

use crate::Line;

/// The line's bytes. Looking back from its start finds zeros, and a paste may run past its end.
#[derive(Clone)]
pub(super) struct Canvas([u8; 3 * Line::BYTES]);

impl Canvas {
    #[inline(always)]
    pub fn new(line: &Line) -> Self {
        let mut bytes = [0; _];
        bytes[Line::BYTES..][..Line::BYTES].copy_from_slice(&line.to_bytes());
        Self(bytes)
    }

    #[inline(always)]
    pub fn line(&self) -> Line {
        Line::from_bytes(&self.0.as_chunks().0[1])
    }

    /// The lane of `BYTES` bytes that lies `back` lanes before lane `at`.
    #[inline(always)]
    pub fn get<const BYTES: usize>(&self, at: usize, back: usize) -> u64 {
        let (lanes, mut bytes) = (self.0[..2 * Line::BYTES].as_chunks::<BYTES>().0, [0; 8]);
        bytes[..BYTES]
            .copy_from_slice(&lanes[(lanes.len() / 2 + at).wrapping_sub(back) % lanes.len()]);
        u64::from_le_bytes(bytes)
    }

    /// As many bytes as a line has, from byte `at`.
    #[inline(always)]
    pub fn rest(&self, at: usize) -> &[u8; Line::BYTES] {
        self.0[Line::BYTES + at % Line::BYTES..].first_chunk().expect("a line of room follows")
    }

    /// Sets `count` bytes from byte `at` to the first of `bytes`, without a branch.
    #[inline(always)]
    pub fn paste(&mut self, at: usize, count: usize, bytes: &[u8; Line::BYTES]) {
        let places = self.0[Line::BYTES + at % Line::BYTES..][..Line::BYTES].iter_mut();
        for ((place, &byte), number) in places.zip(bytes).zip(0u8..) {
            *place ^= (*place ^ byte) & u8::from(number < count as u8).wrapping_neg();
        }
    }

    #[inline(always)]
    pub fn set<const BYTES: usize>(&mut self, at: usize, value: u64) {
        let lanes = self.0[..2 * Line::BYTES].as_chunks_mut::<BYTES>().0;
        let count = lanes.len() / 2;
        lanes[count + at % count].copy_from_slice(&value.to_le_bytes()[..BYTES]);
    }
}

/// A guess at a lane, as a sum of lanes before it. The lane 0 back is its own earlier value.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    pub back: u8,
    /// The weights of the lanes `back` and twice `back` before.
    pub weights: [i8; 2],
    /// A constant for lanes of 64 and of 32 bits, as their top sixteen bits.
    top: [u16; 2],
}

impl Guess {
    pub const ZERO: Self = Self { back: 0, weights: [0, 0], top: [0, 0] };
    pub const OLD: Self = Self::back(0);
    /// The floating-point number 1.
    pub const ONE: Self = Self { top: [0x3ff0, 0x3f80], ..Self::ZERO };

    pub const fn back(back: u8) -> Self {
        Self { back, weights: [1, 0], top: [0, 0] }
    }

    /// The straight line through two earlier lanes.
    pub const fn trend(back: u8) -> Self {
        Self { back, weights: [2, -1], top: [0, 0] }
    }

    /// The same as a floating-point number of the other sign.
    pub const fn negated(self) -> Self {
        Self { top: [self.top[0] ^ 0x8000, self.top[1] ^ 0x8000], ..self }
    }

    /// The guess at lane `at`, whose earlier value is `old`. Bits above the lane mean nothing.
    #[inline(always)]
    pub fn of<const BYTES: usize>(self, canvas: &Canvas, at: usize, old: &Canvas) -> u64 {
        let back = usize::from(self.back);
        let near = if back == 0 { old } else { canvas }.get::<BYTES>(at, back);
        let [a, b] = self.weights.map(|weight| weight as u64);
        let top = match BYTES {
            8 => u64::from(self.top[0]) << 48,
            _ => u64::from(self.top[1]) << 16,
        };
        near.wrapping_mul(a).wrapping_add(canvas.get::<BYTES>(at, 2 * back).wrapping_mul(b)) ^ top
    }
}

/// Whether a lane of `BYTES` bytes lies below its guess, and how far it is from it.
#[inline(always)]
pub(super) fn difference<const BYTES: usize>(value: u64, guess: u64) -> (bool, u64) {
    let difference = crate::bits::sign_extend(value.wrapping_sub(guess), 8 * BYTES) as i64;
    (difference < 0, difference.unsigned_abs())
}

/// Undoes [`difference`].
#[inline(always)]
pub(super) fn offset(guess: u64, below: bool, distance: u64) -> u64 {
    guess.wrapping_add(if below { distance.wrapping_neg() } else { distance })
}

/// The bits up to the leading one.
#[inline(always)]
pub(super) fn width(value: u64) -> usize {
    value.bit_width() as usize
}
