//! The ranks of a channel: when each command may go, and what it holds up.

use super::mapping::Field;
use super::system::{Gaps, System};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Command {
    #[default]
    Precharge,
    Activate,
    Read,
    Write,
}

use Command::*;

/// The first cycle at which each command may go.
#[derive(Clone, Copy, Default)]
struct Earliest([u64; 4]);

impl Earliest {
    #[inline]
    fn hold(&mut self, command: Command, until: u64) {
        self.0[command as usize] = self.0[command as usize].max(until);
    }
}

#[derive(Clone)]
struct Rank {
    earliest: Earliest,
    /// When each of the latest activates leaves the window, as a ring that starts at `oldest`.
    window: Vec<u64>,
    oldest: usize,
    open_rows: u32,
    open_since: u64,
}

pub(super) struct Ranks {
    gaps: Gaps,
    ranks: Vec<Rank>,
    subarrays: Vec<Earliest>,
    /// A subarray's number, shifted by this, is its rank's.
    shift: u32,
    pub activations: u64,
    open_cycles: u64,
}

impl Ranks {
    pub fn new(system: &System) -> Self {
        let (mapping, window) = (&system.mapping, vec![0; system.gaps.activates]);
        let shift = mapping.width(Field::Bank) + mapping.width(Field::Subarray);
        let rank =
            Rank { earliest: Earliest::default(), window, oldest: 0, open_rows: 0, open_since: 0 };
        Self {
            gaps: system.gaps,
            ranks: vec![rank; mapping.count(Field::Rank)],
            subarrays: vec![Earliest::default(); mapping.count(Field::Rank) << shift],
            shift,
            activations: 0,
            open_cycles: 0,
        }
    }

    #[inline]
    pub fn earliest(&self, command: Command, subarray: usize) -> u64 {
        let rank = &self.ranks[subarray >> self.shift];
        rank.earliest.0[command as usize].max(self.subarrays[subarray].0[command as usize])
    }

    #[inline]
    pub fn precharge(&mut self, subarray: usize, now: u64) {
        self.ranks[subarray >> self.shift].earliest.hold(Precharge, now + self.gaps.ppd);
        self.close(subarray, now);
    }

    /// Closes a row for a refresh, as soon as it may.
    pub fn precharge_soon(&mut self, subarray: usize, now: u64) {
        self.close(subarray, now.max(self.subarrays[subarray].0[Precharge as usize]))
    }

    /// Closes a row after the access that has just gone. As in NVMain, that does not wait for tRAS.
    pub fn auto_precharge(&mut self, subarray: usize, now: u64, is_write: bool) {
        let recovered = self.subarrays[subarray].0[Activate as usize];
        self.close(subarray, if is_write { recovered } else { now + self.gaps.al + self.gaps.rtp })
    }

    #[inline]
    fn close(&mut self, subarray: usize, at: u64) {
        let (rank, end) = (&mut self.ranks[subarray >> self.shift], at + self.gaps.rp.max(1));
        rank.open_rows -= 1;
        if rank.open_rows == 0 {
            self.open_cycles += at.saturating_sub(rank.open_since);
            rank.open_since = rank.open_since.max(at);
        }
        self.subarrays[subarray].hold(Activate, end);
    }

    #[inline]
    pub fn activate(&mut self, subarray: usize, now: u64) {
        let (gaps, rank) = (&self.gaps, &mut self.ranks[subarray >> self.shift]);
        rank.window[rank.oldest] = now + gaps.faw;
        rank.oldest = if rank.oldest + 1 == rank.window.len() { 0 } else { rank.oldest + 1 };
        rank.earliest.hold(Activate, rank.window[rank.oldest].max(now + gaps.rrd));
        if rank.open_rows == 0 {
            rank.open_since = rank.open_since.max(now);
        }
        rank.open_rows += 1;
        self.activations += 1;

        let (own, sensed) = (&mut self.subarrays[subarray], now + gaps.rcd.saturating_sub(gaps.al));
        own.hold(Precharge, now + gaps.rcd.max(gaps.ras));
        own.hold(Read, sensed);
        own.hold(Write, sensed);
    }

    /// Gives when the data reaches the controller.
    #[inline]
    pub fn read(&mut self, subarray: usize, now: u64) -> u64 {
        let gaps = &self.gaps;
        let sent = now + gaps.cas + gaps.burst;
        for (number, rank) in self.ranks.iter_mut().enumerate() {
            let is_own = number == subarray >> self.shift;
            let gap = if is_own { gaps.burst.max(gaps.ccd) } else { gaps.burst + gaps.rtrs };
            rank.earliest.hold(Read, now + gap);
            rank.earliest.hold(Write, (sent + gaps.rtrs).saturating_sub(gaps.cwd));
        }
        let drained = (now + gaps.al + gaps.burst + gaps.rtp).saturating_sub(gaps.ccd);
        self.subarrays[subarray].hold(Precharge, drained);
        sent + gaps.after_read
    }

    /// Gives when the controller learns that the cells, which take `pulse` cycles, are programmed.
    #[inline]
    pub fn write(&mut self, subarray: usize, now: u64, pulse: u64) -> u64 {
        let gaps = &self.gaps;
        let (received, slot) = (now + gaps.cwd + gaps.burst, gaps.burst.max(gaps.ccd));
        for (number, rank) in self.ranks.iter_mut().enumerate() {
            let (read, write) = match number == subarray >> self.shift {
                true => (received + gaps.wtr, now + slot),
                false => {
                    ((received + gaps.rtrs).saturating_sub(gaps.cas), now + gaps.burst + gaps.ost)
                }
            };
            rank.earliest.hold(Read, read);
            rank.earliest.hold(Write, write);
        }
        let (own, recovered) =
            (&mut self.subarrays[subarray], received + gaps.al + pulse + gaps.wr);
        own.hold(Precharge, recovered);
        own.hold(Activate, recovered);
        own.hold(Read, received + pulse + gaps.wtr);
        own.hold(Write, now + slot + pulse);
        now + gaps.cwd + slot + pulse + gaps.after_write
    }

    /// Keeps a closed subarray closed until `until`.
    pub fn block(&mut self, subarray: usize, until: u64) {
        self.subarrays[subarray].hold(Activate, until);
    }

    /// The cycles up to `end` for which ranks had a row open, summed over the ranks.
    pub fn open_cycles(&self, end: u64) -> u64 {
        let open = self.ranks.iter().filter(|rank| rank.open_rows > 0);
        open.fold(self.open_cycles, |sum, rank| {
            sum.saturating_add(end.saturating_sub(rank.open_since))
        })
    }
}
