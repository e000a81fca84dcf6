//! What a crossbar refuses.

use nonvol_device::{Analog, Device};
use std::{fmt::Debug, ops::RangeInclusive};

/// Why a crossbar could not be built, programmed or read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A setting, a device figure or a saved value is out of range.
    #[error("`{key}` {fault}")]
    Invalid {
        /// What is at fault.
        key: String,
        /// What is wrong with it.
        fault: String,
    },
    /// A list does not fit the array.
    #[error("`{key}` has {found} values, and the array needs {needed}")]
    Length {
        /// The list's name.
        key: &'static str,
        /// Its length.
        found: usize,
        /// The length that fits.
        needed: usize,
    },
    /// A weight cannot be stored.
    #[error("the weight in row {row}, column {column} is {value}, not a number within ±{limit}")]
    Weight {
        /// Its row, from 0.
        row: usize,
        /// Its column, from 0.
        column: usize,
        /// The weight.
        value: f32,
        /// The largest magnitude that the array holds.
        limit: f32,
    },
}

impl Error {
    pub(crate) fn invalid(key: impl Into<String>, fault: impl Into<String>) -> Self {
        Self::Invalid { key: key.into(), fault: fault.into() }
    }

    pub(crate) fn check_device(device: &Analog) -> Result<(), Self> {
        device.check().map_err(|(key, fault)| Self::invalid(key, fault))
    }

    pub(crate) fn check_range<T: PartialOrd + Debug>(
        key: &str,
        value: T,
        range: RangeInclusive<T>,
    ) -> Result<(), Self> {
        if range.contains(&value) {
            return Ok(());
        }
        let (least, most) = range.into_inner();
        Err(Self::invalid(key, format!("is {value:?}, and must be from {least:?} to {most:?}")))
    }

    pub(crate) fn check_length(key: &'static str, found: usize, needed: usize) -> Result<(), Self> {
        if found == needed { Ok(()) } else { Err(Self::Length { key, found, needed }) }
    }

    /// Blames the first value that is not finite in a matrix that is `width` across.
    pub(crate) fn not_finite(key: &str, values: &[f32], width: usize) -> Self {
        let at = values.iter().position(|value| !value.is_finite()).unwrap_or_default();
        let key = format!("{key}[{}, {}]", at / width, at % width);
        Self::invalid(key, format!("is {}, and must be a finite number", values[at]))
    }

    /// Checks that a list holds `needed` finite numbers.
    pub(crate) fn check_vector(key: &'static str, list: &[f32], needed: usize) -> Result<(), Self> {
        Self::check_length(key, list.len(), needed)?;
        match list.iter().position(|value| !value.is_finite()) {
            Some(at) => Err(Self::invalid(format!("{key}[{at}]"), "must be a finite number")),
            None => Ok(()),
        }
    }
}
