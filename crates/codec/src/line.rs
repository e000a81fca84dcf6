//! The data of one memory request.

use bytemuck::{Pod, Zeroable};
use core::array;

/// 512 bits of data. Bit i is bit i mod 8 of byte i / 8, and words are little-endian.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Line(pub [u64; 8]);

impl Line {
    /// The bits in a line.
    pub const BITS: usize = 512;
    /// The bytes in a line.
    pub const BYTES: usize = 64;
    /// The line with no bit set.
    pub const ZERO: Self = Self([0; 8]);

    /// The line with these bytes, in address order.
    #[inline(always)]
    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        Self(bytemuck::cast::<_, [[u8; 8]; 8]>(*bytes).map(u64::from_le_bytes))
    }

    /// The bytes, in address order.
    #[inline(always)]
    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        bytemuck::cast(self.0.map(u64::to_le_bytes))
    }

    /// The line with these 32-bit words.
    #[inline(always)]
    pub fn from_words32(words: [u32; 16]) -> Self {
        Self::from_bytes(&bytemuck::cast(words.map(u32::to_le_bytes)))
    }

    /// The sixteen 32-bit words.
    #[inline(always)]
    pub fn words32(&self) -> [u32; 16] {
        bytemuck::cast::<_, [[u8; 4]; 16]>(self.to_bytes()).map(u32::from_le_bytes)
    }

    /// Whether no bit is set.
    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    /// One bit for each bit that differs.
    #[inline(always)]
    pub fn xor(&self, other: &Self) -> Self {
        Self(array::from_fn(|i| self.0[i] ^ other.0[i]))
    }

    /// The number of bits that are set here and clear in `other`.
    #[inline(always)]
    pub fn ones_beyond(&self, other: &Self) -> u32 {
        array::from_fn::<_, 8, _>(|i| (self.0[i] & !other.0[i]).count_ones()).iter().sum()
    }
}
