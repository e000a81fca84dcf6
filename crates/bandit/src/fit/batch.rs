//! Numbers the arms of many rows at once.
//!
//! Among a million names, each step of a lookup misses the cache. Here a step is taken for all rows
//! before the next, in a loop so short that the processor waits for several misses together.

use super::Names;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

/// The arm cells of some rows.
#[derive(Default)]
pub(super) struct Batch {
    text: String,
    cells: Vec<std::ops::Range<usize>>,
}

/// The arms that have been met.
#[derive(Default)]
pub(super) struct Arms {
    pub names: Names,
    /// The arm of each row.
    pub of_rows: Vec<u32>,
    /// The arm that last had each hash.
    guesses: FxHashMap<u64, u32>,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    #[inline]
    pub fn push(&mut self, arm: &str) {
        self.cells.push(self.text.len()..self.text.len() + arm.len());
        self.text.push_str(arm);
    }
}

impl Arms {
    /// Numbers a batch's rows, and empties it.
    pub fn take(&mut self, batch: &mut Batch) {
        let cells: Vec<_> = batch.cells.drain(..).map(|cell| &batch.text[cell]).collect();
        let hashes: Vec<_> = cells.iter().map(|cell| FxBuildHasher.hash_one(cell)).collect();
        let first = self.of_rows.len();
        self.of_rows.extend(hashes.iter().map(|hash| self.guesses.get(hash).map_or(0, |&arm| arm)));
        let guesses = &mut self.of_rows[first..];
        let names = guesses.iter().map(|&arm| self.names.get_index(arm as usize).map(|it| &**it));
        let are_right = Vec::from_iter(
            Vec::from_iter(names).into_iter().zip(&cells).map(|(name, &cell)| name == Some(cell)),
        );
        for at in (0..cells.len()).filter(|&at| !are_right[at]) {
            guesses[at] = self.names.number(cells[at]) as u32;
            self.guesses.insert(hashes[at], guesses[at]);
        }
        batch.text.clear();
    }
}
