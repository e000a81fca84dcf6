//! The names of states and groups, which are loose.

use super::by_name;
use itertools::Itertools;
use nonvol_table::Row;
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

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
