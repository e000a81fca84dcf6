//! Reads JSON, with errors that give the path of keys as well as the line.

use crate::Error;
use serde::{Deserialize, de::DeserializeOwned};

/// What a model says of itself. It is read alone, so that a later format's keys are not reported
/// as misspelt.
#[derive(Deserialize)]
pub(crate) struct Header {
    pub format: Option<String>,
    version: Option<u32>,
}

impl Header {
    /// A fit begins with its header, which spares a pass over the many megabytes that may follow.
    pub fn of(text: &str) -> Result<Self, Error> {
        let two_keys = text.match_indices(',').nth(1).map(|(end, _)| [&text[..end], "}"].concat());
        let first = two_keys.and_then(|start| parse::<Self>(&start).ok());
        first
            .filter(|it| it.format.is_some() && it.version.is_some())
            .map_or_else(|| parse(text), Ok)
    }

    pub fn check_version(&self, known: u32) -> Result<(), Error> {
        let found = self.version.map_or("missing".into(), |version| version.to_string());
        let fault = format!("is {found}, and nonvol reads models of version {known}");
        if self.version == Some(known) { Ok(()) } else { Err(Error::invalid("version", fault)) }
    }
}

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    let text = text.trim_start_matches('\u{feff}');
    // Keeping track of the path is slow, so it waits until there is an error to place.
    serde_json::from_str(text).or_else(|_| parse_with_path(text))
}

fn parse_with_path<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    let mut json = serde_json::Deserializer::from_str(text);
    let value = serde_path_to_error::deserialize(&mut json).map_err(|error| {
        let place = Some(error.path().to_string()).filter(|path| path.len() > 1);
        unreadable(place.as_deref().unwrap_or("JSON"), error.inner())
    })?;
    json.end().map_err(|error| unreadable("JSON", &error))?;
    Ok(value)
}

fn unreadable(place: &str, error: &serde_json::Error) -> Error {
    Error::invalid(place, format!("cannot be read: {error}"))
}
