//! Worn cells under a scheme that masks them.
//!
//! The controller remembers none. It writes and checks, and asks the scheme to avoid the cells that
//! have failed so far in this write, until no other fails. Those that the scheme cannot avoid take
//! ECP entries.

use crate::{array::CellArray, rotation};
use nonvol_codec::{Cells, Line, Scheme};
use std::array::from_fn;

/// Whether a scheme can avoid any stuck cell.
pub(crate) fn masks(scheme: &dyn Scheme) -> bool {
    let cells = Line::BITS + scheme.spare_cells();
    scheme.unmasked(&set_of(0..cells)) < cells
}

/// Ones in these cells.
pub(super) fn set_of(cells: impl IntoIterator<Item = usize>) -> Cells {
    let mut set = Cells::ZERO;
    cells.into_iter().for_each(|cell| set.0[cell / 64] |= 1 << (cell % 64));
    set
}

/// The worn cells of one slot, as they lie.
#[derive(Clone, Default)]
pub(super) struct Stuck {
    /// The scheme's cells, and the values that they keep.
    cells: Cells,
    values: Cells,
    /// Those of the turn counter, which no scheme can mask.
    counters: usize,
}

impl Stuck {
    /// These cells, stuck at their bits of `values`. The turn counter's follow the array's.
    pub fn new(worn: &[usize], array: &CellArray, values: &Cells) -> Self {
        let own = worn.iter().copied().filter(|&at| at < array.cells());
        Self { counters: worn.len() - own.clone().count(), cells: set_of(own), values: *values }
    }

    /// Takes all worn cells of a slot. The new ones keep the values that they have now.
    pub fn set(&mut self, worn: &[usize], array: &CellArray, slot: usize) {
        *self = Self::new(worn, array, &self.over(&array.load(slot)));
    }

    pub fn count(&self) -> usize {
        self.cells.distance(&Cells::ZERO) as usize + self.counters
    }

    /// What is stored if `cells` are written.
    fn over(&self, cells: &Cells) -> Cells {
        cells.xor(&cells.xor(&self.values).within(&self.cells))
    }

    /// Whether some line would need more than `ecp` entries under a turn.
    pub fn exceeds(&self, array: &CellArray, turn: u8, ecp: usize) -> bool {
        self.needs(array, &array.unturned(self.cells, turn), ecp + 1)
    }

    /// Whether some line needs this many entries, if `cells` are stuck as the scheme sees them.
    pub fn needs(&self, array: &CellArray, cells: &Cells, entries: usize) -> bool {
        let own = entries.saturating_sub(self.counters);
        cells.distance(&Cells::ZERO) as usize >= own && array.scheme.unmasked(cells) >= own
    }

    /// Finishes a write that the array has taken as if no cell were stuck. `programmed` gets the
    /// flips of each further attempt. The result is the cells that failed, as the scheme sees them.
    ///
    /// The array then holds what a read gives, which is the cells with the ECP entries put in.
    pub fn retry(
        &self,
        array: &mut CellArray,
        slot: usize,
        mut programmed: impl FnMut(Cells),
    ) -> Cells {
        let (stored, turn, mut failed) = (array.load(slot), array.turn(slot), Cells::ZERO);
        if self.over(&stored) != stored {
            array.revise(slot, |array, wanted| {
                let [cells, values] = [self.cells, self.values].map(|it| array.unturned(it, turn));
                let (count, shift) = (array.cells(), rotation::shift(turn, array.cells()));
                let lying = |flips: Cells| programmed(flips.rotated(count, shift));
                let kept;
                (kept, failed) =
                    Self { cells, values, ..*self }.settle(&*array.scheme, wanted, lying);
                kept
            });
        }
        failed
    }

    /// The attempts after a first one to store `wanted`, without rotation. It gives the cells that
    /// a read will see, and those that failed.
    pub fn settle(
        &self,
        scheme: &dyn Scheme,
        mut wanted: Cells,
        mut programmed: impl FnMut(Cells),
    ) -> (Cells, Cells) {
        let mut failed = Cells::ZERO;
        loop {
            let stored = self.over(&wanted);
            let so_far = Cells(from_fn(|i| failed.0[i] | stored.0[i] ^ wanted.0[i]));
            if so_far == std::mem::replace(&mut failed, so_far) {
                return (wanted, failed);
            }
            wanted = scheme.mask(&wanted, &failed, &stored);
            let after = self.over(&wanted);
            programmed(stored.xor(&after));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use nonvol_codec::{Hint, schemes};
    use rand::{RngExt, SeedableRng, seq::index};

    #[test]
    fn lines_read_back_over_stuck_cells_with_no_more_entries_than_the_rule_allows() {
        let mut rng = rand_xoshiro::SplitMix64::seed_from_u64(1);
        let mut array = CellArray::new((schemes::named("syndrome").unwrap().new)(), true);
        let (mut retries, mut entries) = (0, 0);
        for slot in 0..40 {
            let worn = index::sample(&mut rng, array.cells(), slot).into_vec();
            let stuck = Stuck::new(&worn, &array, &Cells(rng.random()));
            for writes in (0..5000).step_by(100) {
                let width = [0, 8, 40, 64][rng.random_range(0..4)];
                let line = Line(from_fn(|_| rng.random::<u64>().unbounded_shr(width)));
                array.write(slot, &line, Hint { writes, class: 0 });
                stuck.retry(&mut array, slot, |flips| {
                    assert_eq!(flips.within(&stuck.cells), Cells::ZERO);
                    retries += 1;
                });
                assert_eq!(array.read(slot), line);
                let replaced = stuck.over(&array.load(slot)).distance(&array.load(slot)) as usize;
                assert!(replaced == 0 || stuck.exceeds(&array, array.turn(slot), replaced - 1));
                entries += replaced;
            }
        }
        assert!(retries > 1000 && (1..retries).contains(&entries), "{retries} and {entries}");
    }
}
