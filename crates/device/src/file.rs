//! Finds a device by name or path, and reads its file.

use crate::{Analog, Digital, read_text};
use serde::{Deserialize, de::DeserializeOwned};
use std::{fs::File, path::Path};
use toml::de::DeTable;

/// The version of the device file format.
const VERSION: u32 = 1;
/// The longest device file, in MiB.
const LONGEST: u64 = 1;

/// A kind of device that users mistake for another.
struct Kind {
    built_in: &'static [(&'static str, &'static str)],
    /// A key that only its files have.
    key: &'static str,
    words: &'static str,
}

const KINDS: [Kind; 2] = [
    Kind {
        built_in: Analog::BUILT_IN,
        key: "max_conductance_us",
        words: "an analog device, for `crossbar` and `bandit train`",
    },
    Kind {
        built_in: Digital::BUILT_IN,
        key: "set_energy_pj",
        words: "a memory device, for `replay` and `lifetime`",
    },
];

/// Why a device could not be loaded.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The name is neither a built-in device nor a path.
    #[error("unknown device `{name}`; the devices are {valid}, or the path of a TOML file{hint}")]
    Unknown {
        /// The name as given.
        name: String,
        /// The built-in names.
        valid: String,
        /// A sentence to add, if a device of another kind has the name.
        hint: String,
    },
    /// The file could not be read.
    #[error("{file}: {cause}")]
    Unreadable {
        /// The file's path.
        file: String,
        /// What went wrong.
        cause: String,
    },
    /// The file's text is not a valid device.
    #[error("{file}:{line}: {cause}")]
    Invalid {
        /// The file's path.
        file: String,
        /// The line at fault, from 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },
}

/// A kind of device file.
pub trait Device: DeserializeOwned {
    /// The name and text of each built-in file.
    const BUILT_IN: &[(&str, &str)];

    /// Checks that the figures are physical. An error gives the top-level key and its fault.
    fn check(&self) -> Result<(), (&'static str, &'static str)>;

    /// Loads a built-in device by name, or else a file by path.
    fn load(name: &str) -> Result<Self, Error> {
        let is_named = |(known, _): &&(&str, &str)| known.eq_ignore_ascii_case(name);
        if let Some((name, text)) = Self::BUILT_IN.iter().find(is_named) {
            return Self::parse(name, text);
        }
        let path = Path::new(name);
        if !path.exists() && path.extension().is_none() {
            let names: Vec<_> = Self::BUILT_IN.iter().map(|(name, _)| *name).collect();
            let other = KINDS.iter().find(|kind| kind.built_in.iter().any(|it| is_named(&it)));
            let hint =
                other.map(|kind| format!(". `{name}` is {}", kind.words)).unwrap_or_default();
            return Err(Error::Unknown { name: name.into(), valid: names.join(", "), hint });
        }
        let text = File::open(path)
            .and_then(|file| read_text(file, LONGEST))
            .map_err(|error| Error::Unreadable { file: name.into(), cause: error.to_string() })?;
        Self::parse(name, &text)
    }

    /// Reads a device from the text of `file`.
    fn parse(file: &str, text: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        let at = |offset: usize, cause: String| {
            let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            Error::Invalid { file: file.into(), line, cause }
        };
        let invalid = |error: toml::de::Error| {
            at(error.span().map_or(0, |span| span.start), error.message().into())
        };
        let table = DeTable::parse(text).map_err(invalid)?;
        let at_key = |key: &str, cause| {
            at(table.get_ref().get(key).map_or(0, |value| value.span().start), cause)
        };
        // The version comes first: a later format's keys would otherwise be reported as misspelt.
        let Versioned { version } = toml::from_str(text).map_err(invalid)?;
        if let Some(version) = version.filter(|&version| version != VERSION) {
            let cause =
                format!("this is a version {version} file, and nonvol reads version {VERSION}");
            return Err(at_key("version", cause));
        }
        let has = |key: &str| table.get_ref().contains_key(key);
        let device: Self = toml::from_str(text).map_err(|error| {
            let own = KINDS.iter().any(|kind| kind.built_in == Self::BUILT_IN && has(kind.key));
            if let Some(other) = KINDS.iter().find(|kind| !own && has(kind.key)) {
                return at_key(other.key, format!("this is {}", other.words));
            }
            match missing::<Self>(has) {
                keys if error.message().starts_with("missing field") && !keys.is_empty() => {
                    at(0, format!("the file lacks {}", keys.join(", ")))
                }
                _ => invalid(error),
            }
        })?;
        device.check().map_err(|(key, fault)| at_key(key, format!("`{key}` {fault}")))?;
        Ok(device)
    }
}

/// The keys that a file lacks, of those without which a built-in one could not be read.
fn missing<D: Device>(has: impl Fn(&str) -> bool) -> Vec<String> {
    let example = D::BUILT_IN.first().and_then(|(_, text)| text.parse().ok());
    let example: toml::Table = example.unwrap_or_default();
    let is_needed = |key: &&String| {
        let mut without = example.clone();
        without.remove(*key);
        without.try_into::<D>().is_err()
    };
    let spelt = |key: &String| match key.as_str() {
        "version" => format!("`version = {VERSION}`"),
        _ => format!("`{key}`"),
    };
    example.keys().filter(|key| !has(key)).filter(is_needed).map(spelt).collect()
}

/// Refuses the first amount that is negative or not finite.
pub(crate) fn check_amounts(
    amounts: impl IntoIterator<Item = (&'static str, f64)>,
) -> Result<(), (&'static str, &'static str)> {
    match amounts.into_iter().find(|(_, amount)| !(0.0..f64::INFINITY).contains(amount)) {
        Some((key, _)) => Err((key, "must be a finite number, zero or more")),
        None => Ok(()),
    }
}
