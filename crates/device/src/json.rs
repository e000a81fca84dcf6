//! Reads JSON for every format above, with errors that give the path of keys as well as the line.

use serde::de::DeserializeOwned;

/// Where a JSON text is not what was expected.
#[derive(Debug, thiserror::Error)]
#[error("`{place}` cannot be read: {cause}")]
pub struct JsonError {
    /// The path of keys, such as `P0[2][1]`, or `JSON` for the whole text.
    pub place: String,
    /// What is wrong there, with its line and column.
    pub cause: serde_json::Error,
}

/// Parses a JSON text, which may start with a byte order mark.
pub fn parse_json<T: DeserializeOwned>(text: &str) -> Result<T, JsonError> {
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(text).map_err(|cause| {
        // Keeping track of the path is slow, so it waits until there is an error to place.
        let again = &mut serde_json::Deserializer::from_str(text);
        let placed = serde_path_to_error::deserialize::<_, T>(again).err();
        let path = placed.map(|error| error.path().to_string()).filter(|path| path.len() > 1);
        JsonError { place: path.unwrap_or("JSON".into()), cause }
    })
}
