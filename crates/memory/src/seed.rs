//! Random streams that depend on what they are for, and never on the order of the work.

use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Endurance,
    FreeCells,
    Keys,
    Luck,
    MoveSamples,
    StuckCells,
    Tolerance,
}

/// The stream for one item, such as a slot or a round.
#[inline]
pub(crate) fn stream(seed: u64, purpose: Purpose, item: u64) -> SplitMix64 {
    let mix = |state| SplitMix64::seed_from_u64(state).next_u64();
    SplitMix64::seed_from_u64(mix(mix(mix(seed) ^ purpose as u64) ^ item))
}
