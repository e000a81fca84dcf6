//! The data that is built into the program. `demo/README.md` says how each piece is made.

mod packed;

pub use packed::pack;

use crate::input::Source;
use rayon::prelude::*;
use std::sync::OnceLock;

/// A recording that is built in.
pub struct BuiltIn {
    /// The program's name.
    pub name: &'static str,
    /// The bytes that it adds to the program.
    pub packed: &'static [u8],
    trace: OnceLock<Vec<u8>>,
}

macro_rules! built_in {
    ($($name:literal),*) => {
        [$(BuiltIn {
            name: $name,
            packed: include_bytes!(concat!("../../demo/", $name, ".packed")),
            trace: OnceLock::new(),
        }),*]
    };
}

/// 16,000 writes each of two everyday programs, to neither of which the built-in model was fitted.
pub static EVERYDAY: [BuiltIn; 2] = built_in!["gcc", "sqlite"];

/// The first 8,000 writes of each medical program. `hrv`, `iradon` and `aes` have 4,000, because
/// floats and ciphertext hardly compress.
pub static MEDICAL: [BuiltIn; 10] = built_in![
    "sqrs", "wabp", "hrv", "activity", "apdet", "imghist", "iradon", "kmeans", "aes", "lzw"
];

/// The rows of `nonvol iomt profile`, as CSV in an xz archive.
pub const COUNTERS_XZ: &[u8] = include_bytes!("../../demo/counters.csv.xz");

impl BuiltIn {
    /// The bytes of a `.nvt.zst` file that holds it.
    pub fn trace(&self) -> &[u8] {
        self.trace.get_or_init(|| packed::unpack(self.packed))
    }
}

/// These recordings, as the inputs of a command.
pub(crate) fn sources(recordings: &'static [BuiltIn]) -> Vec<Source<'static>> {
    recordings
        .par_iter()
        .map(|recording| Source::BuiltIn(recording.name, recording.trace()))
        .collect()
}

/// The rows of `nonvol iomt profile`, as CSV.
pub fn counters() -> String {
    std::io::read_to_string(liblzma::read::XzDecoder::new(COUNTERS_XZ))
        .expect("the built-in table is valid")
}
