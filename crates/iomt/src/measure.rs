//! What a program reports.

use std::ops::RangeInclusive;

/// One figure of a program's output, which may be a check.
#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    /// Its name, ending in its unit if it has one.
    pub name: &'static str,
    /// Its value.
    pub value: f64,
    /// Where the value must lie, if that is known.
    pub expected: Option<RangeInclusive<f64>>,
}

impl Measure {
    pub(crate) fn new(name: &'static str, value: f64) -> Self {
        Self { name, value, expected: None }
    }

    pub(crate) fn count(name: &'static str, count: usize) -> Self {
        Self::new(name, count as f64)
    }

    /// A count of faults, which must be zero.
    pub(crate) fn faults(name: &'static str, count: usize) -> Self {
        Self::count(name, count).within(0.0..=0.0)
    }

    /// The bytes in which a copy differs from the original, which must be none.
    pub(crate) fn wrong_bytes(name: &'static str, copy: &[u8], original: &[u8]) -> Self {
        let differing = copy.iter().zip(original).filter(|(a, b)| a != b).count();
        Self::faults(name, differing + copy.len().abs_diff(original.len()))
    }

    pub(crate) fn within(self, expected: RangeInclusive<f64>) -> Self {
        Self { expected: Some(expected), ..self }
    }

    /// False for a check that failed.
    pub fn passed(&self) -> bool {
        self.expected.as_ref().is_none_or(|range| range.contains(&self.value))
    }
}
