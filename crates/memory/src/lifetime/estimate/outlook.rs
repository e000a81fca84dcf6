//! The wear of every slot as a function of time, and the first time that one fails.

use super::judge::{Judge, Slot};
use super::page_moves::PageMoves;
use super::pattern::{Pattern, Peak};
use super::{Fate, crowd::Crowd};
use crate::PAGE_LINES;
use crate::lifetime::{Design, Study};
use rayon::{iter::Either, prelude::*};
use std::ops::Range;

/// The hosts are searched in this many parts at any thread count, which keeps the result the same.
const PARTS: u32 = 8;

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

/// What a host takes besides its stays.
#[derive(Clone, Copy)]
pub(super) struct Traffic {
    /// The share of the time that it is open to the crowd.
    pub openness: f64,
    /// The guests that arrive in a unit of time.
    pub arrivals: f64,
    /// The flips of one of them, over those of the mean arrival.
    pub severity: f64,
    /// The two pages that alternate in it, if it hosts no others.
    pub pair: Option<[u32; 2]>,
}

pub(super) struct Outlook<'a> {
    pub study: &'a Study<'a>,
    pub design: &'a Design,
    pub hosts: u32,
    pub stays: Vec<Stay>,
    /// One for each slot of a host.
    pub crowds: Vec<Crowd>,
    /// When the crowds start, and the time in which they even out exactly.
    pub crowd_from: f64,
    pub crowd_cycle: f64,
    pub traffic: &'a (dyn Fn(u32) -> Traffic + Sync),
    /// The flips of the mean arrival, and the factor on them for each slot of a host.
    pub arrival: Pattern,
    pub offset_severity: &'a [f64],
    /// Where guests are pages, the record of their moves.
    pub page_moves: Option<&'a PageMoves<'a>>,
    /// Where guests are pages, bounds on the flips of any of a page's cells in a lap. One sum then
    /// serves all slots of a frame.
    pub page_peaks: &'a [Peak],
}

impl Outlook<'_> {
    /// The first failure in a span of time, before which the memory is known to have worked.
    /// `moves` lines arrive in a unit of time.
    pub fn fate(&mut self, span: Range<f64>, moves: f64) -> Fate {
        self.stays.par_sort_unstable_by_key(|stay| {
            (stay.host, stay.from.to_bits(), stay.guest, stay.until.to_bits())
        });
        Fate { time: self.failure(span), moves, move_flips: moves * self.arrival.sum() }
    }

    /// The time in a span by which a slot has failed in more than `allowed` of the first `frames`
    /// frames. Hosts must be slots, and have no stays.
    pub fn failure_of_frames(&self, frames: u32, allowed: usize, span: Range<f64>) -> f64 {
        let has_failed = |judge: &mut Judge, frame: u32, time| {
            (frame * PAGE_LINES as u32..).take(PAGE_LINES).any(|number| {
                let traffic = (self.traffic)(number);
                judge.has_failed(
                    &Slot { number, offset: 0, stays: &[], traffic, ceiling: 0.0 },
                    time,
                )
            })
        };
        let (mut early, mut late) = (span.start, span.end);
        let (mut open, mut failed) = (Vec::from_iter(0..frames), 0);
        while late > early * 1.001 {
            // Most frames fail soon after the first, and those that have not cost least to judge.
            let time = (early * 1.04).min((early * late).sqrt());
            let (dead, alive): (Vec<_>, Vec<_>) = open
                .par_iter()
                .inspect(|_| nonvol_interrupt::check())
                .map_init(
                    || Judge::new(self),
                    |judge, &frame| (has_failed(judge, frame, time), frame),
                )
                .partition_map(
                    |(dead, frame)| if dead { Either::Left(frame) } else { Either::Right(frame) },
                );
            if failed + dead.len() > allowed {
                (late, open) = (time, dead);
            } else {
                (early, open, failed) = (time, alive, failed + dead.len());
            }
        }
        early
    }

    fn failure(&self, span: Range<f64>) -> Option<f64> {
        let horizon = span.end;
        let part_size = self.hosts.div_ceil(PARTS);
        let search = |part: u32| {
            let hosts = part * part_size..self.hosts.min((part + 1) * part_size);
            let mut rest =
                &self.stays[self.stays.partition_point(|stay| stay.host < hosts.start)..];
            let mut judge = Judge::new(self);
            let mut first = None;
            for host in hosts {
                nonvol_interrupt::check();
                let stays;
                (stays, rest) =
                    rest.split_at(rest.iter().take_while(|stay| stay.host == host).count());
                let bound = |stay: &Stay| {
                    let laps = stay.laps_by(first.unwrap_or(horizon));
                    self.page_peaks
                        .get(stay.guest as usize)
                        .map_or(f64::INFINITY, |peak| peak.bound(laps, laps))
                };
                let (ceiling, traffic) = (stays.iter().map(bound).sum(), (self.traffic)(host));
                for offset in 0..self.crowds.len() {
                    let slot = Slot {
                        number: host * self.crowds.len() as u32 + offset as u32,
                        offset,
                        stays,
                        traffic,
                        ceiling,
                    };
                    first = judge.failure(&slot, span.start..first.unwrap_or(horizon)).or(first);
                }
            }
            first
        };
        (0..PARTS).into_par_iter().filter_map(search).min_by(f64::total_cmp)
    }
}
