//! Finds the fewest flips that change the message in a given way, by the Viterbi algorithm.
//!
//! The code is linear, so the flips are themselves a pattern of cells whose message is the change.
//! The search is over the bits that enter the register, and those decide every cell.

use super::layout::Layout;
use super::trellis::{GENERATE, GROUP, MEMORY, Shape, group, parity};
use crate::bits::{Bits, chunks};
use crate::{Cells, cells::low_bits};
use core::mem::take;

const STATES: usize = 1 << MEMORY;
const HALF: usize = STATES / 2;
/// The cost of a flip. The bits below it hold the state that a path had at the last checkpoint,
/// so taking the lesser of two costs also records the choice.
const FLIP: u32 = STATES as u32;
/// The free cells before the first change that the search may still flip.
const LEAD: usize = 2 * MEMORY;

/// By a cell's five inner taps and its bit of the change: whether the cell flips, for each state
/// of the lower half when a 0 enters the register.
static FLIPS: [[u8; HALF]; STATES] = {
    let (mut flips, mut entry) = ([[0; HALF]; STATES], 0);
    while entry < STATES * HALF {
        let (row, state) = (entry / HALF, entry % HALF);
        flips[row][state] = parity((row & (2 * state + 1)) as u8);
        entry += 1;
    }
    flips
};

/// The cost of a path. Sixteen bits are fastest, and stuck cells need more.
///
/// No cost overflows. Sums here wrap all the same, since a check would undo the vector code in tests.
pub(super) trait Cost: Copy + Ord + Into<u32> {
    /// The flips that flipping a stuck cell counts as, or 0 if no cell is stuck.
    const STUCK: u32;
    /// More than any path costs in its first six steps.
    const BARRED: Self;

    fn of(cost: u32) -> Self;

    #[inline(always)]
    fn plus(self, more: u32) -> Self {
        Self::of(self.into().wrapping_add(more))
    }
}

impl Cost for u16 {
    const STUCK: u32 = 0;
    const BARRED: Self = 500 * FLIP as u16;

    #[inline(always)]
    fn of(cost: u32) -> Self {
        cost as u16
    }
}

impl Cost for u32 {
    const STUCK: u32 = 1024;
    const BARRED: Self = 1 << 30;

    #[inline(always)]
    fn of(cost: u32) -> Self {
        cost
    }
}

/// Some cells between two entries into the register: how many flip on each branch, out of how many.
#[derive(Clone, Copy, Default)]
struct Branches([u8; HALF], u8);

impl Branches {
    #[inline(always)]
    fn add(&mut self, flips: &[u8; HALF]) {
        self.0.iter_mut().zip(flips).for_each(|(sum, &flip)| *sum = sum.wrapping_add(flip));
        self.1 += 1;
    }
}

/// The costs after one more bit has entered the register.
#[inline(always)]
fn step<C: Cost>(before: [C; STATES], all: Branches, stuck: Branches) -> [C; STATES] {
    let price = |all: u8, stuck: u8| (u32::from(all) + u32::from(stuck) * C::STUCK) * FLIP;
    let (mut after, total) = (before, price(all.1, stuck.1));
    for state in 0..HALF {
        let straight = price(all.0[state], stuck.0[state]);
        let (low, high, crossed) =
            (before[state], before[state + HALF], total.wrapping_sub(straight));
        after[2 * state] = low.plus(straight).min(high.plus(crossed));
        after[2 * state + 1] = low.plus(crossed).min(high.plus(straight));
    }
    after
}

/// At every sixth step, each state's ancestor six steps before. Six steps shift a whole state into
/// the register, so the states at these checkpoints spell out a path.
type Ancestors = [[u8; STATES]; Cells::WORDS * 64 / MEMORY + 1];

/// Saves the ancestors that `costs` hold, and makes each state its own.
#[inline(always)]
fn checkpoint<C: Cost>(mut costs: [C; STATES], ancestors: &mut [u8; STATES]) -> [C; STATES] {
    for (state, (cost, ancestor)) in costs.iter_mut().zip(ancestors).enumerate() {
        *ancestor = ((*cost).into() % FLIP) as u8;
        *cost = C::of((*cost).into() & !(FLIP - 1) | state as u32);
    }
    costs
}

/// The bits that enter the register on the best path, in order. It ends `extra` steps after the
/// last of the checkpoints.
#[inline(always)]
fn best<C: Cost>(costs: [C; STATES], checkpoints: &[[u8; STATES]], extra: usize) -> Cells {
    let ranks = (0..).zip(costs).map(|(state, cost)| ((cost.into() as u64) << MEMORY) | state);
    let least = ranks.fold(u64::MAX, u64::min) as usize;
    // A state has its newest bit lowest, so the path is spelt backwards and then turned round.
    let (mut backwards, mut state) = (Bits::default(), (least >> MEMORY) % STATES);
    backwards.push(least as u64, extra);
    for ancestors in checkpoints.iter().rev() {
        backwards.push(state as u64, MEMORY);
        state = usize::from(ancestors[state]) % STATES;
    }
    let mut entering = Cells::ZERO;
    for (word, (at, width)) in entering.0.iter_mut().zip(chunks(backwards.len, 64)) {
        let bits = backwards.packed.get(backwards.len - at - width, width);
        *word = bits.reverse_bits() >> (64 - width);
    }
    entering
}

/// The flips that XOR the message with the first `bits` bits of `change`. Later bits of the message
/// may change in any way. As few `stuck` cells flip as can be, and then as few others.
#[inline(always)]
pub(super) fn flips<C: Cost>(layout: &Layout, change: &Cells, bits: usize, stuck: &Cells) -> Cells {
    let (mut targets, end) = (layout.spread(change, bits), layout.reach(bits));
    let mut first = 0;
    if C::STUCK == 0 {
        if targets.distance(&Cells::ZERO) <= 1 {
            return targets;
        }
        first = (0..).take_while(|&number| group(&targets, number) == 0).count();
        let (mut lead, carriers) = (0, |number: usize| layout.groups()[number].shape().carriers);
        while first > 0 && (lead < LEAD || carriers(first) & 1 == 1) {
            first -= 1;
            lead += carriers(first).count_zeros() as usize;
        }
    }
    let groups = layout.groups()[..end.div_ceil(GROUP)].iter().enumerate().skip(first);
    let groups = groups.map(|(number, part)| (number, part, (end - number * GROUP).min(GROUP)));

    let (mut costs, mut ancestors): (_, Ancestors) = ([C::BARRED; STATES], [[0; _]; _]);
    let (mut all, mut barred, mut checkpoints, mut extra) =
        (Branches::default(), Branches::default(), 0, 0);
    costs[0] = C::of(0);
    for (number, part, cells) in groups.clone() {
        let Shape { carriers, taps } = part.shape();
        // A step ends where a free cell starts the next.
        let (mut ends, mut stuck) = (!carriers & !u16::from(number == first), group(stuck, number));
        let target = group(&targets, number);
        let rows: [u8; GROUP] =
            core::array::from_fn(|cell| taps[cell] & 62 | u8::from(target & 1 << cell > 0));
        for &row in &rows[..cells] {
            if ends & 1 == 1 {
                (costs, extra) = (step(costs, take(&mut all), take(&mut barred)), extra + 1);
                if extra == MEMORY {
                    costs = checkpoint(costs, &mut ancestors[checkpoints]);
                    (checkpoints, extra) = (checkpoints + 1, 0);
                }
            }
            let flips = &FLIPS[usize::from(row) % STATES];
            all.add(flips);
            if C::STUCK > 0 && stuck & 1 == 1 {
                barred.add(flips);
            }
            (ends, stuck) = (ends >> 1, stuck >> 1);
        }
    }

    let entering = best(step(costs, all, barred), &ancestors[..checkpoints], extra + 1);
    let (mut step, mut window) = (0, 0);
    for (number, part, cells) in groups {
        let flips =
            GENERATE[usize::from(part.shape)].apply(&mut window, entering.get(step, GROUP) as u16);
        step += part.shape().carriers.count_zeros() as usize;
        targets.0[number / 4] ^= (u64::from(flips) & low_bits(cells)) << (number % 4 * GROUP);
    }
    targets
}
