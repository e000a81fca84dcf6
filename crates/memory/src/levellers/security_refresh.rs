//! Security Refresh with one level (Seong and others, ISCA 2010).
//!
//! A line lies at its number XOR a key. In each round a pointer walks the lines and moves them, in
//! pairs, from the old key to a new one.

use super::{Layout, Leveller, Move, Sweep};
use crate::seed::{Purpose, stream};
use rand::RngExt;

struct SecurityRefresh<K> {
    lines: u32,
    interval: u64,
    /// The old key of a round, which is the new key of the round before.
    key: K,
}

pub(super) fn new(layout: Layout) -> Result<Leveller, &'static str> {
    let lines = layout.lines();
    if !lines.is_power_of_two() {
        return Err("needs a capacity that is a power of two");
    }
    let key = move |round| stream(layout.seed, Purpose::Keys, round).random::<u32>() & (lines - 1);
    Ok(Leveller::Lines(Box::new(SecurityRefresh {
        lines,
        interval: layout.interval.unwrap_or(100),
        key,
    })))
}

impl<K: Fn(u64) -> u32> SecurityRefresh<K> {
    /// The old key, the new key and the pointer.
    fn state(&self, steps: u64) -> (u32, u32, u32) {
        let round = steps >> self.lines.ilog2();
        ((self.key)(round), (self.key)(round + 1), steps as u32 & (self.lines - 1))
    }
}

/// Where the pointer is when a line moves: at the lower of the line and its partner.
fn due(line: u32, old: u32, new: u32) -> u32 {
    line.min(line ^ old ^ new)
}

impl<K: Fn(u64) -> u32 + Send + Sync> Sweep for SecurityRefresh<K> {
    fn interval(&self) -> u64 {
        self.interval
    }

    fn slots(&self) -> u32 {
        self.lines
    }

    fn slot(&self, line: u32, steps: u64) -> u32 {
        let (old, new, pointer) = self.state(steps);
        line ^ if due(line, old, new) < pointer { new } else { old }
    }

    fn step(&self, steps: u64) -> Option<Move> {
        let (old, new, pointer) = self.state(steps);
        (pointer ^ old ^ new > pointer).then_some(Move::Swap(pointer ^ old, pointer ^ new))
    }

    fn next_move(&self, line: u32, steps: u64) -> u64 {
        let (old, new, pointer) = self.state(steps);
        match due(line, old, new).checked_sub(pointer) {
            Some(wait) => steps + u64::from(wait) + 1,
            None => self.next_move(line, steps + u64::from(self.lines - pointer)),
        }
    }

    fn cycle(&self) -> f64 {
        f64::INFINITY
    }

    /// Two keys, the pointer and the count of writes.
    fn bytes(&self) -> u64 {
        4 * 4
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_step_swaps_the_first_pair() {
        let sweep =
            SecurityRefresh { lines: 8, interval: 100, key: |round| [4, 6][round as usize] };
        assert_eq!(
            std::array::from_fn(|line| sweep.slot(line as u32, 1)),
            [6, 5, 4, 7, 0, 1, 2, 3]
        );
    }
}
