//! What the crate refuses, and why.

use rayon::prelude::*;
use std::{fmt::Display, ops::RangeInclusive};

/// Why a bandit could not be read, solved, simulated or trained.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A value is out of range or does not fit the others.
    #[error("`{place}` {fault}")]
    Invalid {
        /// The option or the path of keys at fault.
        place: String,
        /// What is wrong there.
        fault: String,
    },
    /// A name is not on the list.
    #[error("unknown {kind} `{name}`; choose from {valid}")]
    Unknown {
        /// What was being named.
        kind: &'static str,
        /// The name as given.
        name: String,
        /// The known names.
        valid: String,
    },
    /// The work would pass a size limit.
    #[error("{what} is limited to {limit}")]
    TooLarge {
        /// The work asked for.
        what: &'static str,
        /// The limit, in words.
        limit: String,
    },
    /// A solver could not reach an answer that it could vouch for.
    #[error("{0}")]
    Numerical(String),
    /// The average reward would depend on where an arm starts.
    #[error(
        "the arm splits into separate chains under some policy, so it has no one long-run average \
         reward; use a discount below 1, such as 0.9999"
    )]
    Split,
    /// One arm of many is at fault.
    #[error("arm {arm}: {cause}")]
    InArm {
        /// Its name, or its number from 0.
        arm: String,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// A log or another table is at fault, in the file and the row that are named.
    #[error(transparent)]
    Table(#[from] nonvol_table::Error),
    /// A file's rows or keys do not fit together. The text names them.
    #[error("{0}")]
    Content(String),
    /// Training left a network unusable.
    #[error("training diverged on arm {arm} with seed {seed} by episode {episode}: {cause}")]
    Diverged {
        /// The arm, from 0.
        arm: usize,
        /// The run's seed.
        seed: u64,
        /// The episodes played so far.
        episode: usize,
        /// What became of the network.
        cause: &'static str,
    },
    /// A device could not be loaded.
    #[error(transparent)]
    Device(#[from] nonvol_device::Error),
    /// A crossbar could not be built.
    #[error(transparent)]
    Crossbar(#[from] nonvol_crossbar::Error),
}

impl Error {
    pub(crate) fn of_arm(self, arm: impl Display) -> Self {
        Self::InArm { arm: arm.to_string(), cause: Box::new(self) }
    }

    pub(crate) fn invalid(place: impl Display, fault: impl Display) -> Self {
        Self::Invalid { place: place.to_string(), fault: fault.to_string() }
    }
}

/// Refuses a value outside `range`. NaN is outside every range.
pub(crate) fn within<T: PartialOrd + std::fmt::Debug>(
    place: impl Display,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), Error> {
    if range.contains(&value) {
        return Ok(());
    }
    let (low, high) = range.into_inner();
    Err(Error::invalid(place, format!("is {value:?}, and must be from {low:?} to {high:?}")))
}

/// Refuses work whose size, the product of `factors`, passes `most`.
pub(crate) fn at_most(
    what: &'static str,
    factors: &[usize],
    most: usize,
    unit: &str,
) -> Result<(), Error> {
    let size = factors.iter().fold(1usize, |size, &factor| size.saturating_mul(factor));
    if size <= most {
        Ok(())
    } else {
        Err(Error::TooLarge { what, limit: format!("{most} {unit}") })
    }
}

/// Runs jobs in parallel, and reports the earliest job's error rather than the quickest's.
pub(crate) fn in_order<T: Send>(
    jobs: impl ParallelIterator<Item = Result<T, Error>>,
) -> Result<Vec<T>, Error> {
    Vec::from_par_iter(jobs).into_iter().collect()
}

/// Finds a name in a list, in any case.
pub(crate) fn by_name<'a, T>(
    kind: &'static str,
    name: &str,
    list: &'a [(&'static str, T)],
) -> Result<&'a (&'static str, T), Error> {
    list.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let names: Vec<_> = list.iter().map(|(name, _)| *name).collect();
        Error::Unknown { kind, name: name.into(), valid: names.join(", ") }
    })
}
