//! Finds the fewest flips that change the message in a given way, by the Viterbi algorithm.
//!
//! The code is linear, so the flips are themselves a pattern of cells whose message is the change.
//! The search is over the bits that enter the register, and those decide every cell.

use super::trellis::{GROUP, Layout, MEMORY, SHAPES, group, parity};
use crate::{Cells, bits::Fields};
use core::ops::{Add, BitAnd, BitOr, Mul, Sub};

const STATES: usize = 1 << MEMORY;
const HALF: usize = STATES / 2;
/// The cost of a flip. The bits below it hold the state that a path had at the last checkpoint,
/// so taking the lesser of two costs also records the choice.
const FLIP: u16 = STATES as u16;
/// The free cells before the first change that the search may still flip.
const LEAD: usize = 2 * MEMORY;

/// By a cell's five inner taps and its bit of the change: whether the cell flips, for each state
/// of the lower half when a 0 enters the register.
static FLIPS: [[[u8; HALF]; 2]; HALF] = {
    let (mut flips, mut entry) = ([[[0; HALF]; 2]; HALF], 0);
    while entry < HALF * HALF {
        let (taps, state) = (entry / HALF, entry % HALF);
        flips[taps][0][state] = parity((taps & state) as u8);
        flips[taps][1][state] = 1 - flips[taps][0][state];
        entry += 1;
    }
    flips
};

/// The cost of a path. Sixteen bits are fastest, and stuck cells need more.
pub(super) trait Cost:
    Copy
    + Ord
    + From<u16>
    + Into<u32>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
{
    /// The flips that flipping a stuck cell counts as, or 0 if no cell is stuck.
    const STUCK: u16;
    /// More than any path costs in its first six steps.
    const BARRED: Self;
}

impl Cost for u16 {
    const STUCK: u16 = 0;
    const BARRED: Self = 700 * FLIP;
}

impl Cost for u32 {
    const STUCK: u16 = 1024;
    const BARRED: Self = 1 << 30;
}

/// Some cells between two entries into the register: how many flip on each branch, out of how many.
#[derive(Clone, Copy, Default)]
struct Branches([u8; HALF], u8);

impl Branches {
    #[inline(always)]
    fn add(&mut self, flips: &[u8; HALF]) {
        self.0.iter_mut().zip(flips).for_each(|(sum, flip)| *sum += flip);
        self.1 += 1;
    }
}

/// The best path to each state.
struct Paths<C> {
    costs: [C; STATES],
    steps: usize,
    /// At every sixth step, each state's ancestor six steps before. Six steps shift a whole state
    /// into the register, so the states at checkpoints spell out the path.
    ancestors: [[u8; STATES]; Cells::WORDS * 64 / MEMORY + 1],
}

impl<C: Cost> Paths<C> {
    #[inline(always)]
    fn step(&mut self, all: Branches, stuck: Branches) {
        let price = |all: u8, stuck: u8| {
            (C::from(all.into()) + C::from(stuck.into()) * C::STUCK.into()) * FLIP.into()
        };
        let (before, total) = (self.costs, price(all.1, stuck.1));
        for state in 0..HALF {
            let straight = price(all.0[state], stuck.0[state]);
            let (low, high, crossed) = (before[state], before[state + HALF], total - straight);
            self.costs[2 * state] = (low + straight).min(high + crossed);
            self.costs[2 * state + 1] = (low + crossed).min(high + straight);
        }
        self.steps += 1;
        if self.steps.is_multiple_of(MEMORY) {
            let ancestors = &mut self.ancestors[self.steps / MEMORY];
            for (state, (cost, ancestor)) in self.costs.iter_mut().zip(ancestors).enumerate() {
                let label = *cost & (FLIP - 1).into();
                *ancestor = label.into() as u8;
                *cost = (*cost - label) | (state as u16).into();
            }
        }
    }

    /// The bits that enter the register on the best path, in order.
    #[inline(always)]
    fn best(&self) -> Cells {
        let best = (0..STATES).map(|state| self.costs[state].into() / 64 * 64 + state as u32).min();
        let mut state = best.unwrap_or(0) as usize % STATES;
        let mut entering = Cells::ZERO;
        let mut spell = |state: usize, end: usize, steps: usize| {
            let in_order = (state as u64).reverse_bits().unbounded_shr(64 - steps as u32);
            entering.put(end - steps, steps, in_order);
        };
        spell(state, self.steps, self.steps % MEMORY);
        state = self.costs[state].into() as usize % STATES;
        for checkpoint in (1..=self.steps / MEMORY).rev() {
            spell(state, checkpoint * MEMORY, MEMORY);
            state = usize::from(self.ancestors[checkpoint][state]) % STATES;
        }
        entering
    }
}

/// The flips that XOR the message with the first `bits` bits of `change`. Later bits of the message
/// may change in any way. As few `stuck` cells flip as can be, and then as few others.
#[inline(always)]
pub(super) fn flips<C: Cost>(layout: &Layout, change: &Cells, bits: usize, stuck: &Cells) -> Cells {
    // The change as it falls on the cells, and the cells that the message reaches.
    let (mut targets, mut end, mut left) = (Cells::ZERO, 0, bits);
    let mut fields = Fields::new(change);
    for (number, (shape, count)) in layout.groups().enumerate() {
        let (mut carriers, mut target) = (SHAPES[shape].carriers, 0);
        let (count, mut change) = (count.min(left), fields.take(count) as u16);
        for _ in 0..count {
            target |= carriers & carriers.wrapping_neg() & (change & 1).wrapping_neg();
            end = number * GROUP + carriers.trailing_zeros() as usize + 1;
            (carriers, change) = (carriers & (carriers - 1), change >> 1);
        }
        targets.0[number / 4] |= u64::from(target) << (number % 4 * GROUP);
        left -= count;
    }
    if C::STUCK == 0 && targets.distance(&Cells::ZERO) <= 1 {
        return targets;
    }

    let mut first = 0;
    if C::STUCK == 0 {
        first = (0..).take_while(|&number| group(&targets, number) == 0).count();
        let mut lead = 0;
        while first > 0 && (lead < LEAD || layout.shape(first).carriers & 1 == 1) {
            first -= 1;
            lead += layout.shape(first).carriers.count_zeros() as usize;
        }
    }
    let groups = (first..end.div_ceil(GROUP))
        .map(|number| (number, layout.shape(number), (end - number * GROUP).min(GROUP)));

    let mut paths = Paths { costs: [C::BARRED; STATES], steps: 0, ancestors: [[0; STATES]; _] };
    paths.costs[0] = 0.into();
    let (mut all, mut barred) = (Branches::default(), Branches::default());
    for (number, shape, cells) in groups.clone() {
        let (targets, stuck) = (group(&targets, number), group(stuck, number));
        for cell in 0..cells {
            if shape.carriers >> cell & 1 == 0 && all.1 > 0 {
                paths.step(core::mem::take(&mut all), core::mem::take(&mut barred));
            }
            let flips =
                &FLIPS[usize::from(shape.taps[cell] >> 1) % HALF][usize::from(targets >> cell & 1)];
            all.add(flips);
            if C::STUCK > 0 && stuck >> cell & 1 == 1 {
                barred.add(flips);
            }
        }
    }
    paths.step(all, barred);

    let (entering, mut step, mut window) = (paths.best(), 0, 0u8);
    for (number, shape, cells) in groups {
        let (mut entering, mut flips) = (entering.get(step, GROUP) as u16, 0);
        for cell in 0..cells {
            let free = !shape.carriers >> cell & 1;
            window = window << free | (entering & free) as u8;
            entering >>= free;
            flips |= u64::from(parity(window & shape.taps[cell])) << cell;
        }
        step += shape.carriers.count_zeros() as usize;
        targets.0[number / 4] ^= flips << (number % 4 * GROUP);
    }
    targets
}
