//! Ways to write the cells, which trade a little reward for a longer life.

use crate::error::{Error, by_name};

const POLICIES: &[(&str, WritePolicy)] = &[
    ("plain", WritePolicy { slack: 1.0, retries: true, rotates: false }),
    ("sparing", WritePolicy { slack: 2.0, retries: false, rotates: false }),
    ("levelled", WritePolicy { slack: 2.0, retries: false, rotates: true }),
];

/// The names of the write policies. The first is the usual one.
pub fn write_policies() -> impl Iterator<Item = &'static str> {
    POLICIES.iter().map(|(name, _)| *name)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WritePolicy {
    /// The tolerances by which a cell may miss its target before it is written. Widening the
    /// tolerance itself saves little, since a write ends at its edge and the next step crosses it.
    pub slack: f32,
    /// Whether a cell that cannot reach its target is written again after every update.
    pub retries: bool,
    /// Whether each retraining lays the weights on other cells.
    pub rotates: bool,
}

impl Default for WritePolicy {
    fn default() -> Self {
        POLICIES[0].1
    }
}

impl WritePolicy {
    pub fn named(name: &str) -> Result<Self, Error> {
        Ok(by_name("write policy", name, POLICIES)?.1)
    }
}
