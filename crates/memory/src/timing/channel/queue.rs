//! The requests that wait for a channel.

use crate::timing::{mapping::Location, rank::Command, timeline::Origin};

#[derive(Clone, Copy, Default)]
pub(in crate::timing) struct Request {
    pub entered: u64,
    pub row: u64,
    pub pulse: u64,
    pub subarray: u32,
    pub bank: u8,
    pub is_write: bool,
    pub origin: Origin,
}

impl Request {
    #[inline]
    pub fn new(at: Location, entered: u64, pulse: Option<u64>, origin: Origin) -> Self {
        let Location { row, subarray, bank, .. } = at;
        let (is_write, pulse) = (pulse.is_some(), pulse.unwrap_or(0));
        Self { entered, row, pulse, subarray, bank, is_write, origin }
    }

    pub(super) fn access(&self) -> Command {
        if self.is_write { Command::Write } else { Command::Read }
    }
}

#[derive(Clone)]
pub(super) struct Queue {
    /// Oldest first.
    pub requests: Vec<Request>,
    /// How many are for each bank.
    counts: Vec<u16>,
    /// One bit for each bank that has any.
    pub banks: u128,
}

impl Queue {
    pub fn new(banks: usize) -> Self {
        Self { requests: Vec::new(), counts: vec![0; banks], banks: 0 }
    }

    #[inline]
    pub fn push(&mut self, request: Request) {
        self.requests.push(request);
        self.counts[usize::from(request.bank)] += 1;
        self.banks |= 1 << request.bank;
    }

    #[inline]
    pub fn remove(&mut self, at: usize) -> Request {
        let request = self.requests[at];
        // A short queue seldom has anything to move up, and `Vec::remove` would make a call even so.
        if at + 1 < self.requests.len() {
            self.requests.copy_within(at + 1.., at);
        }
        self.requests.pop();
        let count = &mut self.counts[usize::from(request.bank)];
        *count -= 1;
        self.banks ^= u128::from(*count == 0) << request.bank;
        request
    }
}
