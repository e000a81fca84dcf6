//! One line of a trace.

use nonvol_codec::Line;

/// The direction of a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Op {
    /// The processor fetches a line.
    #[default]
    Read,
    /// The processor writes a line back.
    Write,
}

/// A request for the 64-byte line that holds `address`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// When it was made, in cycles of its dialect's [`Clock`](crate::Clock).
    pub cycle: u64,
    /// Whether it reads or writes.
    pub op: Op,
    /// A byte address.
    pub address: u64,
    /// What the line holds afterwards. It is zero if the trace has no data.
    pub data: Line,
    /// What the line held before. It is zero if the trace does not say.
    pub old: Line,
    /// The thread that made it.
    pub thread: u32,
}

impl Request {
    /// The number of the line in the address space.
    pub fn line(&self) -> u64 {
        self.address / Line::BYTES as u64
    }
}
