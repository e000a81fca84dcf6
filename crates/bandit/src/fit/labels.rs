//! The names of arms, which are exact, and of states and groups, which are loose.

use indexmap::IndexSet;
use itertools::Itertools;
use nonvol_table::Row;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::ops::{Deref, DerefMut};
use unicode_normalization::UnicodeNormalization;

/// Distinct texts, numbered from 0.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names(IndexSet<Box<str>, FxBuildHasher>);

/// The order of names: numbers by their value, and then other texts by their bytes.
pub(crate) fn by_name(name: &str) -> (u64, &str) {
    let number = name.parse::<f64>().ok().filter(|number| number.is_finite());
    let rank = |bits: u64| if bits >> 63 == 1 { !bits } else { bits | 1 << 63 };
    (number.map_or(u64::MAX, |number| rank(number.to_bits())), name)
}

impl Names {
    /// A name's number, which is new if the name is.
    pub fn number(&mut self, name: &str) -> usize {
        self.get_index_of(name).unwrap_or_else(|| self.insert_full(name.into()).0)
    }

    /// Puts the names in order, and returns the new number of each.
    pub fn sort(&mut self) -> Vec<u32> {
        let mut order: Vec<_> = self.iter().map(|name| by_name(name)).zip(0u32..).collect();
        order.sort_unstable();
        let mut ranks = vec![0; order.len()];
        (0..).zip(order).for_each(|(rank, (_, old))| ranks[old as usize] = rank);
        let mut sorted = vec![Box::default(); ranks.len()];
        self.drain(..).zip(&ranks).for_each(|(name, &rank)| sorted[rank as usize] = name);
        self.extend(sorted);
        ranks
    }
}

impl Deref for Names {
    type Target = IndexSet<Box<str>, FxBuildHasher>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Names {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl PartialEq for Names {
    fn eq(&self, other: &Self) -> bool {
        self.as_slice() == other.as_slice()
    }
}

impl Serialize for Names {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Vec::<Box<str>>::deserialize(deserializer)?.into_iter().collect()))
    }
}

/// A few names that are matched as they are [`folded`], and in which 1, 1.0 and 1,0 are one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Labels {
    /// Of each one's spellings, the shortest, and then the first in order.
    pub names: Vec<String>,
    keys: FxHashMap<String, usize>,
    spellings: FxHashMap<Box<str>, usize>,
}

/// A name without its letter case, its Unicode form or a full stop at its end.
pub(crate) fn folded(name: &str) -> String {
    name.trim().trim_end_matches('.').nfkc().flat_map(char::to_lowercase).collect()
}

fn key(text: &str, number: Option<f64>) -> String {
    let number = number.or_else(|| text.trim().parse().ok());
    // Adding zero turns −0 into 0. Longer numbers are codes, whose last digits a float would lose.
    let number = number.filter(|number: &f64| number.abs() < 1e15);
    number.map_or_else(|| folded(text), |number| (number + 0.0).to_string())
}

impl Labels {
    pub fn of<'a>(names: impl IntoIterator<Item = &'a String>) -> Self {
        let mut labels = Self::default();
        names.into_iter().for_each(|name| _ = labels.add(name, None));
        labels
    }

    pub fn find(&self, text: &str) -> Option<usize> {
        self.keys.get(&key(text, None)).copied()
    }

    /// The label in a cell, if it is a known one.
    #[inline]
    pub fn known(&mut self, row: Row, column: usize) -> Option<usize> {
        let text = row.text(column);
        self.spellings.get(text).copied().or_else(|| {
            let label = *self.keys.get(&key(text, row.number(column).ok().flatten()))?;
            self.spellings.insert(text.into(), label);
            Some(label)
        })
    }

    /// The label in a cell, which is added if it is new.
    #[inline]
    pub fn any(&mut self, row: Row, column: usize) -> usize {
        let text = row.text(column);
        let known = self.spellings.get(text).copied();
        known.unwrap_or_else(|| self.add(text, row.number(column).ok().flatten()))
    }

    fn add(&mut self, text: &str, number: Option<f64>) -> usize {
        let key = key(text, number);
        // A number with marks takes its plain form, which reads the same beside any other table.
        let is_marked = number.is_some() && !text.bytes().all(|byte| byte.is_ascii_digit());
        let name = if is_marked { key.clone() } else { text.trim().into() };
        let label = *self.keys.entry(key).or_insert(self.names.len());
        match self.names.get_mut(label) {
            Some(known) if (name.len(), &name) < (known.len(), known) => *known = name,
            Some(_) => {}
            None => self.names.push(name),
        }
        self.spellings.insert(text.into(), label);
        label
    }

    /// The labels in the order of their names, however those are spelt.
    pub fn in_order(&self) -> Vec<usize> {
        self.keys.iter().sorted_by_key(|(key, _)| by_name(key)).map(|(_, &label)| label).collect()
    }

    /// The first names, for a message.
    pub fn list(&self) -> String {
        let more = if self.names.len() > 12 { ", …" } else { "" };
        self.names[..self.names.len().min(12)].join(", ") + more
    }
}
