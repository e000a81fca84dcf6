//! The places that wear, and what comes to them.

use super::pattern::Pattern;

/// A spell that a *guest* spends in a *host*. These are a line and a slot, or a page and a frame.
#[derive(Clone, Copy)]
pub(super) struct Stay {
    pub host: u32,
    /// The line's place, or the page.
    pub guest: u32,
    pub from: f32,
    pub until: f32,
    /// The laps' worth of writes that the guest gets.
    pub laps: f32,
}

impl Stay {
    #[inline(always)]
    pub fn laps_by(&self, time: f64) -> f64 {
        let (from, until) = (f64::from(self.from), f64::from(self.until));
        f64::from(self.laps)
            * if time >= until { 1.0 } else { ((time - from) / (until - from)).max(0.0) }
    }
}

/// What a slot takes besides its host's stays.
#[derive(Clone, Copy)]
pub(super) struct Traffic {
    /// The share of the time that it is open to the crowd.
    pub openness: f64,
    /// The guests that arrive in a unit of time.
    pub arrivals: f64,
    /// The flips of one of them, over those of the mean arrival.
    pub severity: f64,
    /// Whether it has an [arrival of its own](Hosts::own_arrival).
    pub alternates: bool,
}

/// The slots or the frames of a memory.
pub(super) trait Hosts: Sync {
    fn count(&self) -> u32;

    fn traffic(&self, host: u32, offset: usize) -> Traffic;

    /// No cell of the host has taken more than this from a stay by `time`.
    fn ceiling(&self, _stay: &Stay, _time: f64) -> f64 {
        f64::INFINITY
    }

    /// The mean flips of a move in a slot that two lines alternate in.
    fn own_arrival(&self, _host: u32, _offset: usize) -> Option<Pattern> {
        None
    }
}

/// Slots that each get this many mean arrivals in a unit of time.
pub(super) struct Slots {
    pub count: u32,
    pub arrivals: f64,
}

impl Hosts for Slots {
    fn count(&self) -> u32 {
        self.count
    }

    fn traffic(&self, _: u32, _: usize) -> Traffic {
        Traffic { openness: 1.0, arrivals: self.arrivals, severity: 1.0, alternates: false }
    }
}
