//! Writes a recording as a trace, as fast as the program makes it.

use super::FORMAT;
use crate::{Compression, Writer};
use std::io::{self, Write};

/// On traces this level packs as tightly as zstd's default, in 60 % of the time.
const ZSTD_LEVEL: i32 = 1;

/// Gives `fill` a writer of a trace, and ends the trace if it succeeds.
pub fn save<E>(
    out: &mut dyn Write,
    compression: Compression,
    failed: impl Fn(io::Error) -> E + Copy,
    fill: impl FnOnce(&mut Writer) -> Result<(), E>,
) -> Result<(), E> {
    let write = |out: &mut dyn Write, compression| {
        let mut writer = Writer::new(out, FORMAT, compression).map_err(failed)?;
        fill(&mut writer)?;
        writer.finish().map_err(failed)
    };
    if compression != Compression::Zstd {
        return write(out, compression);
    }
    let mut encoder = zstd::Encoder::new(out, ZSTD_LEVEL).map_err(failed)?;
    encoder.include_checksum(true).map_err(failed)?;
    write(&mut encoder, Compression::None)?;
    encoder.finish().and_then(|out| out.flush()).map_err(failed)
}
