//! A list for each of a million arms, in two allocations.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Lists that lie end to end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Runs<T> {
    pub ends: Vec<u32>,
    pub items: Vec<T>,
}

impl<T> Runs<T> {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// A list, which is empty past the last one.
    pub fn get(&self, at: usize) -> &[T] {
        &self.items[self.range(at)]
    }

    /// Where a list lies among the items.
    pub fn range(&self, at: usize) -> std::ops::Range<usize> {
        let Some(&end) = self.ends.get(at) else { return 0..0 };
        at.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..end as usize
    }

    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        (0..self.len()).map(|at| self.get(at))
    }

    pub fn par_iter(&self) -> impl IndexedParallelIterator<Item = &[T]>
    where
        T: Sync,
    {
        (0..self.len()).into_par_iter().with_min_len(1024).map(|at| self.get(at))
    }

    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.ends.push(self.items.len() as u32);
    }

    pub fn append(&mut self, later: Self) {
        let before = self.items.len() as u32;
        self.ends.extend(later.ends.iter().map(|end| before + end));
        self.items.extend(later.items);
    }

    /// Whether the ends fit the items, and each list's keys rise and stay below `keys`.
    pub fn is_sound(&self, keys: usize, key: impl Fn(&T) -> u32) -> bool {
        self.ends.is_sorted()
            && self.ends.last().map_or(0, |&end| end as usize) == self.items.len()
            && self.items.iter().all(|item| (key(item) as usize) < keys)
            && self.iter().all(|list| list.is_sorted_by(|a, b| key(a) < key(b)))
    }
}
