//! Reads the text of a user's file, for devices here and for every other format above.

use encoding_rs_io::DecodeReaderBytes;
use std::io::{self, Read};

/// Reads UTF-8, or UTF-16 after its byte order mark, and refuses more than `most_mib` MiB.
pub fn read_text(input: impl Read, most_mib: u64) -> io::Result<String> {
    let mut text = String::new();
    DecodeReaderBytes::new(input).take((most_mib << 20) + 1).read_to_string(&mut text)?;
    check_length(text.len() as u64, most_mib).map(|()| text)
}

/// Refuses a file of more than `most_mib` MiB.
pub fn check_length(bytes: u64, most_mib: u64) -> io::Result<()> {
    if bytes > most_mib << 20 {
        return Err(io::Error::other(format!("a file of this kind holds at most {most_mib} MiB")));
    }
    Ok(())
}
