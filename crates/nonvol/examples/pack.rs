//! Packs the trace on standard input as a built-in recording, on standard output.

use std::io::{self, Write};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut trace = nonvol_trace::Reader::new("standard input", io::stdin())?;
    Ok(io::stdout().write_all(&nonvol::recordings::pack(&mut trace)?)?)
}
