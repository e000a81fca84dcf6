//! The names of arms, which are exact. A million lie in one allocation, so lookups find the cache.

use hashbrown::HashTable;
use itertools::{Itertools, izip};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};
use std::{borrow::Cow, fmt, hash::BuildHasher, ops::Index};

/// The names that are looked up together.
const TOGETHER: usize = 512;

/// Texts that lie end to end.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Texts {
    text: String,
    ends: Vec<usize>,
}

/// Distinct texts, numbered from 0.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    texts: Texts,
    /// The hash and the number of each.
    numbers: HashTable<(u32, u32)>,
}

/// The order of names: numbers by their value, and then other texts by their bytes.
pub(crate) fn by_name(name: &str) -> (u64, &str) {
    let number = name.parse::<f64>().ok().filter(|number| number.is_finite());
    (number.map_or(u64::MAX, crate::policy::ranking::rank), name)
}

impl Texts {
    #[inline]
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len());
    }

    pub fn append(&mut self, later: &Self) {
        self.ends.extend(later.ends.iter().map(|end| self.text.len() + end));
        self.text.push_str(&later.text);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|at| &self[at])
    }
}

impl Index<usize> for Texts {
    type Output = str;

    #[inline(always)]
    fn index(&self, at: usize) -> &str {
        &self.text[at.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[at]]
    }
}

fn hash(name: &str) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}

/// The table takes bits from both ends.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Names {
    /// Numbers texts in their order, unless two are the same.
    fn of(texts: Texts) -> Option<Self> {
        let mut numbers = HashTable::with_capacity(texts.len());
        let are_new =
            (0..).zip(texts.iter()).all(|(at, name)| enter(&mut numbers, &texts, name, at) == at);
        are_new.then_some(Self { texts, numbers })
    }

    /// The numbers of some names, where they have any.
    ///
    /// Among a million names, each step of a lookup misses the cache. So a step is taken for many
    /// before the next, in a loop so short that the processor waits for several misses together.
    pub fn find_all<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<Option<u32>> {
        let find = |hash, is_it: &dyn Fn(u32) -> bool| {
            self.numbers.find(widened(hash), |it| it.0 == hash && is_it(it.1)).map(|it| it.1)
        };
        let mut found = Vec::new();
        for names in Vec::from_iter(names).chunks(TOGETHER) {
            let hashes = names.iter().map(|name| hash(name)).collect_vec();
            let guesses = hashes.iter().map(|&hash| find(hash, &|_| true)).collect_vec();
            let texts = guesses.iter().map(|it| it.map(|it| &self[it as usize])).collect_vec();
            found.extend(izip!(names, hashes, guesses, texts).map(|(&name, hash, guess, text)| {
                let is_wrong = text.is_some_and(|text| text != name);
                if is_wrong { find(hash, &|it| self[it as usize] == *name) } else { guess }
            }));
        }
        found
    }

    /// A name's number, which is new if the name is.
    pub fn number(&mut self, name: &str) -> usize {
        let number = enter(&mut self.numbers, &self.texts, name, self.texts.len() as u32) as usize;
        if number == self.len() {
            self.texts.push(name);
        }
        number
    }

    /// Puts the names in order, and returns the new number of each.
    pub fn sort(&mut self) -> Vec<u32> {
        let keys = (0..self.len()).into_par_iter().map(|old| (by_name(&self[old]), old));
        let (mut order, mut ranks) = (Vec::from_par_iter(keys), vec![0; self.len()]);
        order.par_sort_unstable();
        let mut sorted = Texts::default();
        for (rank, ((_, name), old)) in (0..).zip(order) {
            ranks[old] = rank;
            sorted.push(name);
        }
        self.texts = sorted;
        self.numbers.iter_mut().for_each(|(_, number)| *number = ranks[*number as usize]);
        ranks
    }
}

/// A name's number among `texts`. If it has none, it gets `unused`.
#[inline]
fn enter(numbers: &mut HashTable<(u32, u32)>, texts: &Texts, name: &str, unused: u32) -> u32 {
    let hash = hash(name);
    let is_it = |it: &(u32, u32)| it.0 == hash && texts[it.1 as usize] == *name;
    numbers.entry(widened(hash), is_it, |it| widened(it.0)).or_insert((hash, unused)).get().1
}

impl std::ops::Deref for Names {
    type Target = Texts;

    fn deref(&self) -> &Texts {
        &self.texts
    }
}

impl PartialEq for Names {
    fn eq(&self, other: &Self) -> bool {
        self.texts == other.texts
    }
}

impl Serialize for Names {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let texts = deserializer.deserialize_seq(Texts::default())?;
        Self::of(texts).ok_or_else(|| de::Error::custom("a name is there twice"))
    }
}

impl<'de> Visitor<'de> for Texts {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of names")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut names: A) -> Result<Self, A::Error> {
        #[derive(Deserialize)]
        struct Name<'a>(#[serde(borrow)] Cow<'a, str>);
        while let Some(Name(name)) = names.next_element()? {
            self.push(&name);
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_with_one_hash_are_told_apart() {
        let names = (0..u64::MAX).map(|at| format!("{:x}", at.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        let twin = names.clone().duplicates_by(|name| hash(name)).next().unwrap();
        let (first, mut known) =
            (names.clone().find(|it| hash(it) == hash(&twin)).unwrap(), Names::default());
        let both = [&*first, &*twin];
        assert_eq!(
            (known.number(&first), known.find_all(both.into_iter())),
            (0, vec![Some(0), None])
        );
        assert_eq!(
            (known.number(&twin), known.find_all(both.into_iter())),
            (1, vec![Some(0), Some(1)])
        );
    }
}
