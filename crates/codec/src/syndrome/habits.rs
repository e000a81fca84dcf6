//! Which kinds of view the running program needs. Pricing the others would take most of a write's
//! time. Only the encoder knows this, so it may change in any way.

use super::layer::Layer;
use super::segments::{KEEP, KINDS};

/// The sampled words after which the choice is made again.
const WINDOW: u32 = 1024;
/// A kind is priced if it served one word in this many.
const RARE: u32 = 24;

#[derive(Clone)]
pub(super) struct Habits {
    words: [u32; KINDS],
    pub kinds: Kinds,
}

/// One bit for each kind of view.
#[derive(Clone, Copy)]
pub(super) struct Kinds(u8);

impl Kinds {
    pub const ALL: Self = Self(u8::MAX);

    #[inline(always)]
    pub fn has(self, kind: usize) -> bool {
        self.0 >> kind & 1 == 1
    }
}

impl Habits {
    pub const NEW: Self = Self { words: [0; _], kinds: Kinds::ALL };

    /// Takes in a layer for which all kinds were priced.
    pub fn learn(&mut self, layer: &Layer) {
        for (kind, words) in layer.segments().filter(|&(kind, _)| kind != KEEP) {
            self.words[kind] += words.len() as u32;
        }
        let total: u32 = self.words.iter().sum();
        if total >= WINDOW {
            let is_usual = |kind: usize| u8::from(RARE * self.words[kind] >= total) << kind;
            self.kinds = Kinds((0..KINDS).map(is_usual).sum());
            self.words = self.words.map(|words| words / 2);
        }
    }
}
