//! Bits that are loaded and stored from any byte, which takes no shift across two words.

use crate::Cells;

/// As many as a line has cells at most, and room for eight bytes from the last.
pub(super) struct Bytes([u8; Self::LEN + 8]);

impl Bytes {
    const LEN: usize = 8 * Cells::WORDS;
    pub const ZERO: Self = Self([0; _]);

    #[inline(always)]
    pub fn of(bits: &Cells) -> Self {
        let mut bytes = Self::ZERO;
        bytes.0[..Self::LEN].copy_from_slice(bytemuck::bytes_of(&bits.0.map(u64::to_le)));
        bytes
    }

    #[inline(always)]
    pub fn bits(&self) -> Cells {
        Cells(
            bytemuck::pod_read_unaligned::<[u64; Cells::WORDS]>(&self.0[..Self::LEN])
                .map(u64::from_le),
        )
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> u64 {
        u64::from_le_bytes(*self.0[at % Self::LEN..].first_chunk().expect("eight are left"))
    }

    /// The bytes from `at`, four at a time.
    #[inline(always)]
    pub fn quads(&self, at: usize) -> &[[u8; 4]] {
        self.0[at..].as_chunks().0
    }

    #[inline(always)]
    pub fn put(&mut self, at: usize, bits: u64) {
        self.0[at % Self::LEN..][..8].copy_from_slice(&bits.to_le_bytes());
    }
}
