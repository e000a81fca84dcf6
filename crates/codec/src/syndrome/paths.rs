//! The steps of the Viterbi algorithm, which keep the best path to each state of the register.

use super::branches::{FLIP, Piece, STATES};
use super::trellis::{CELLS, MEMORY};
use arrayvec::ArrayVec;
use fearless_simd::{SimdIntElement, prelude::*, u16x16, u32x16};

/// The cost of a path. Sixteen bits are fastest, and stuck cells need more. No cost overflows.
pub(super) trait Cost: SimdIntElement + From<u16> + Into<u32> {
    /// The costs of sixteen states.
    type Lanes<S: Simd>: SimdInt<S, Element = Self> + SimdSplit<S>;
    /// Flipping a stuck cell counts as 2 to this power more flips. It is 0 if no cell is stuck.
    const STUCK: u32;
    /// More than any path costs in its first six steps.
    const BARRED: Self;

    fn widened<S: Simd>(costs: u16x16<S>) -> Self::Lanes<S>;
}

impl Cost for u16 {
    type Lanes<S: Simd> = u16x16<S>;
    const STUCK: u32 = 0;
    const BARRED: Self = 500 * FLIP;

    #[inline(always)]
    fn widened<S: Simd>(costs: u16x16<S>) -> u16x16<S> {
        costs
    }
}

impl Cost for u32 {
    type Lanes<S: Simd> = u32x16<S>;
    const STUCK: u32 = 10;
    const BARRED: Self = 1 << 30;

    #[inline(always)]
    fn widened<S: Simd>(costs: u16x16<S>) -> u32x16<S> {
        let (low, high) = costs.widen();
        low.combine(high)
    }
}

/// A cost for each state, or for each branch of the lower half of them.
struct Costs<S: Simd, C: Cost>([C::Lanes<S>; 4]);

impl<S: Simd, C: Cost> Costs<S, C> {
    #[inline(always)]
    fn of(simd: S, costs: &[u16; STATES]) -> Self {
        let mut lanes = [C::Lanes::splat(simd, 0.into()); 4];
        for (lanes, costs) in lanes.iter_mut().zip(costs.as_chunks().0) {
            *lanes = C::widened(u16x16::simd_from(simd, *costs));
        }
        Self(lanes)
    }

    /// Takes the pieces of one step, and lets one more bit enter the register. It gives `None` if
    /// only the end is left. It leaves the states in the other order: see [`Self::swap`].
    #[inline(always)]
    fn step(&mut self, simd: S, is_swapped: bool, pieces: &mut &[Piece]) -> Option<()> {
        let [first, _, ..] = **pieces else { return None };
        let Self(mut branches) = Self::of(simd, first.branches());
        *pieces = &pieces[1..];
        while pieces[0].joins() {
            let weight = if pieces[0].is_stuck() { C::STUCK } else { 0 };
            for (sum, more) in branches.iter_mut().zip(Self::of(simd, pieces[0].branches()).0) {
                *sum += more << weight;
            }
            *pieces = &pieces[1..];
        }
        let (before, mut branches) = (self.0, Self(branches));
        if is_swapped {
            branches.swap();
        }
        for part in 0..2 {
            let (low, high) = (before[part], before[2 + part]);
            let (straight, crossed) = (branches.0[part], branches.0[2 + part]);
            let even = (low + straight).min(high + crossed);
            let odd = (low + crossed).min(high + straight);
            if is_swapped {
                (self.0[part], self.0[2 + part]) = even.interleave(odd);
            } else {
                let (even, odd) = (even.split(), odd.split());
                let (low, high) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
                (self.0[2 * part], self.0[2 * part + 1]) =
                    (low.0.combine(high.0), low.1.combine(high.1));
            }
        }
        Some(())
    }

    /// Swaps bits 3 and 4 of each state's place. Every other step works in that order, because the
    /// step before then needs no shuffle across the halves of a vector, which is slow.
    #[inline(always)]
    fn swap(&mut self) {
        for [first, second] in self.0.as_chunks_mut().0 {
            let ((a, b), (c, d)) = (first.split(), second.split());
            (*first, *second) = (a.combine(c), b.combine(d));
        }
    }

    /// Makes each state its own ancestor.
    #[inline(always)]
    fn restart(&mut self, simd: S) {
        for (costs, states) in self.0.iter_mut().zip(Self::of(simd, &NUMBERS).0) {
            *costs = *costs & !C::Lanes::splat(simd, (FLIP - 1).into()) | states;
        }
    }

    /// The lowest of the cheapest states, after a restart.
    #[inline(always)]
    fn best(&self) -> usize {
        let [a, b, c, d] = self.0;
        a.min(b).min(c.min(d)).reduce_min().into() as usize % STATES
    }
}

/// Each state's number, and its bits in the order in which they entered.
static NUMBERS: [u16; STATES] = BY_STATE.0;
static IN_ORDER: [u8; STATES] = BY_STATE.1;
const BY_STATE: ([u16; STATES], [u8; STATES]) = {
    let (mut all, mut state) = (([0; _], [0; _]), 0);
    while state < STATES {
        (all.0[state], all.1[state]) = (state as u16, (state as u8).reverse_bits() >> (8 - MEMORY));
        state += 1;
    }
    all
};

/// The bits that enter the register, in order, after a byte of zeros.
pub(super) type Entering = [u8; CELLS / 8 + 16];

/// The best path through the pieces, of which the last `quiet` carry no change, the end included.
///
/// Six steps shift a whole state into the register, so its states at every sixth step spell it out.
#[inline(always)]
pub(super) fn best_path<S: Simd, C: Cost>(
    simd: S,
    mut pieces: &[Piece],
    quiet: usize,
    entering: &mut Entering,
) {
    let mut paths = Costs::<S, C>::of(simd, &NUMBERS);
    for costs in &mut paths.0 {
        *costs = costs.simd_eq(C::from(0)).select(*costs, C::Lanes::splat(simd, C::BARRED));
    }
    let (mut checkpoints, mut steps) = (ArrayVec::<_, { CELLS / MEMORY + 1 }>::new(), 0);
    // Once nothing more changes, a path in state 0 flips no more cells.
    while pieces.len() > quiet || pieces.len() > 1 && paths.best() > 0 {
        steps = 0;
        while steps < MEMORY && paths.step(simd, false, &mut pieces).is_some() {
            if paths.step(simd, true, &mut pieces).is_none() {
                paths.swap();
                steps += 1;
                break;
            }
            steps += 2;
        }
        checkpoints.push(paths.0);
        paths.restart(simd);
    }
    let (mut state, mut later) = (paths.best(), 0u64);
    for (number, costs) in checkpoints.iter().enumerate().rev() {
        later = later << MEMORY | u64::from(IN_ORDER[state]) >> (MEMORY - steps);
        let bit = 8 + MEMORY * number;
        entering[bit / 8..][..8].copy_from_slice(&(later << (bit % 8)).to_le_bytes());
        (state, steps) =
            (costs[state / 16].as_slice()[state % 16].into() as usize % STATES, MEMORY);
    }
}
