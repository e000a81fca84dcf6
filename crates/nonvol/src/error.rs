//! Why a command gave no result.

use std::{fmt::Display, path::Path};

/// A failed command.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The options are wrong, whatever the files hold.
    #[error("{0}")]
    Usage(String),
    /// A file could not be read or written, or does not suit the options.
    #[error("{0}")]
    Input(String),
}

impl Error {
    /// The exit status: 1 for bad input and 2 for bad usage.
    pub fn status(&self) -> u8 {
        match self {
            Self::Input(_) => 1,
            Self::Usage(_) => 2,
        }
    }

    /// The operating system's number for the cause, if it gave one. Errors come here as text, in
    /// which `std` has put that number last.
    pub fn os_code(&self) -> Option<i32> {
        let Self::Input(text) = self else { return None };
        text.strip_suffix(')')?.rsplit_once("(os error ")?.1.parse().ok()
    }

    /// Makes errors that blame a file.
    pub(crate) fn in_file<E: Display>(path: &Path) -> impl Fn(E) -> Self + Copy {
        move |cause| Self::Input(format!("{}: {cause}", path.display()))
    }

    /// A usage error, unless an option's value is as it must be.
    pub(crate) fn unless(valid: bool, option: &str, requirement: impl Display) -> Result<(), Self> {
        valid.ok_or_else(|| Self::Usage(format!("--{option} must be {requirement}")))
    }
}

impl From<nonvol_memory::Error> for Error {
    fn from(error: nonvol_memory::Error) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<nonvol_table::Error> for Error {
    fn from(error: nonvol_table::Error) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<nonvol_trace::Error> for Error {
    fn from(error: nonvol_trace::Error) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<nonvol_trace::record::Error> for Error {
    fn from(error: nonvol_trace::record::Error) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<nonvol_iomt::Error> for Error {
    fn from(error: nonvol_iomt::Error) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<nonvol_device::Error> for Error {
    fn from(error: nonvol_device::Error) -> Self {
        match error {
            nonvol_device::Error::Unknown { .. } => Self::Usage(error.to_string()),
            _ => Self::Input(error.to_string()),
        }
    }
}

/// A fault in a file is told with its name before it gets here, so what is invalid is an option.
impl From<nonvol_bandit::Error> for Error {
    fn from(error: nonvol_bandit::Error) -> Self {
        use nonvol_bandit::Error::{Device, Invalid, TooLarge, Unknown};
        match error {
            Invalid { place, fault } if !place.contains(' ') => {
                Self::Usage(format!("--{} {fault}", place.replace('_', "-")))
            }
            Invalid { .. } | TooLarge { .. } | Unknown { .. } => Self::Usage(error.to_string()),
            Device(error) => error.into(),
            _ => Self::Input(error.to_string()),
        }
    }
}
