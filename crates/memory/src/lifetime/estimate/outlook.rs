//! The wear of every slot as a function of time, and the first time that one fails.

use super::hosts::{Hosts, Stay};
use super::judge::{Judge, Slot};
use super::{Fate, crowd::Crowd, pattern::Pattern};
use crate::PAGE_LINES;
use crate::lifetime::{Design, Study};
use rayon::prelude::*;
use std::ops::Range;

/// A wave of hosts is searched in this many parts at any thread count, which keeps the result the
/// same.
const PARTS: u32 = 32;

pub(super) struct Outlook<'a> {
    pub study: &'a Study<'a>,
    pub design: &'a Design,
    pub hosts: &'a dyn Hosts,
    pub stays: Vec<Stay>,
    /// One for each slot of a host.
    pub crowds: Vec<Crowd>,
    /// When the crowds start, and the time in which they even out exactly.
    pub crowd_from: f64,
    pub crowd_cycle: f64,
    /// The flips of the mean arrival.
    pub arrival: Pattern,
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
        let (judge, frame) = (Judge::new(self), |slot: &u32| slot / PAGE_LINES as u32);
        let (mut early, mut late) = (span.start, span.end);
        let (mut open, mut failed) = (Vec::from_iter(0..frames * PAGE_LINES as u32), 0);
        while late > early * 1.001 {
            // Most frames fail soon after the first, and slots that have not cost least to judge.
            let time = (early * 1.08).min((early * late).sqrt());
            let is_dead = |room: &mut _, &number: &u32| {
                nonvol_interrupt::check();
                let slot = Slot::new(self, number, 0, &[], 0.0);
                judge.has_failed(&slot, time, room).then_some(number)
            };
            let dead: Vec<u32> =
                open.par_iter().map_init(|| judge.room(), is_dead).flatten_iter().collect();
            let mut lost: Vec<u32> = dead.iter().map(frame).collect();
            lost.dedup();
            if failed + lost.len() > allowed {
                (late, open) = (time, dead);
            } else {
                (early, failed) = (time, failed + lost.len());
                open.retain(|slot| lost.binary_search(&frame(slot)).is_err());
            }
        }
        early
    }

    /// A slot is quick to clear only against a near horizon. So the search starts at the heaviest
    /// stay, and goes on in growing waves, each of which knows the first failure in those before.
    fn failure(&self, span: Range<f64>) -> Option<f64> {
        let (judge, count) = (Judge::new(self), self.hosts.count());
        let weight = |stay: &&Stay| self.hosts.ceiling(stay, span.end).to_bits();
        let heaviest = self.stays.iter().max_by_key(weight).map_or(0, |stay| stay.host);
        let mut first = self.search(&judge, heaviest..heaviest + 1, span.clone());
        let (mut start, mut size) = (0, 1);
        while start < count {
            let span = span.start..first.unwrap_or(span.end);
            let parts = (0..PARTS).into_par_iter().with_max_len(1).filter_map(|part| {
                let from = start + part * size;
                (from < count)
                    .then(|| self.search(&judge, from..count.min(from + size), span.clone()))?
            });
            first = parts.min_by(f64::total_cmp).or(first);
            start += PARTS * size;
            size = (4 * size).min(count.saturating_sub(start).div_ceil(PARTS));
        }
        first
    }

    /// The first failure among some hosts.
    fn search(&self, judge: &Judge, hosts: Range<u32>, span: Range<f64>) -> Option<f64> {
        let mut rest = &self.stays[self.stays.partition_point(|stay| stay.host < hosts.start)..];
        let (mut room, mut first) = (judge.room(), None);
        for host in hosts {
            nonvol_interrupt::check();
            let stays;
            (stays, rest) = rest.split_at(rest.iter().take_while(|stay| stay.host == host).count());
            let ceiling = |stay| self.hosts.ceiling(stay, first.unwrap_or(span.end));
            let ceiling = stays.iter().map(ceiling).sum();
            for offset in 0..self.crowds.len() {
                let slot = Slot::new(self, host, offset, stays, ceiling);
                let span = span.start..first.unwrap_or(span.end);
                first = judge.failure(&slot, span, &mut room).or(first);
            }
        }
        first
    }
}
