//! Totals over a stream of requests.

use crate::{Op, Request};

/// The totals of the requests seen so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    /// The read requests.
    pub reads: u64,
    /// The write requests.
    pub writes: u64,
    /// The packets of a gem5 trace that neither read nor write memory, such as responses.
    pub skipped: u64,
    /// The cycles of the runs before this one.
    earlier_runs: u64,
    /// The first and the latest cycle of this run.
    run: Option<(u64, u64)>,
}

impl Summary {
    pub(crate) fn add(&mut self, request: &Request) {
        self.reads += u64::from(request.op == Op::Read);
        self.writes += u64::from(request.op == Op::Write);
        let now = request.cycle;
        self.run = match self.run {
            Some((first, latest)) if now > first => Some((first, latest.max(now))),
            _ => {
                self.earlier_runs = self.cycles();
                Some((now, now))
            }
        };
    }

    /// The cycles from the first request to the latest. A clock that falls back to where it began
    /// starts a new run, as in traces joined end to end, and the runs add up.
    pub fn cycles(&self) -> u64 {
        self.earlier_runs.saturating_add(self.run.map_or(0, |(first, latest)| latest - first))
    }
}
