//! Our own leveller, which works from flips, failures seen and the predicted class.
//!
//! - A page moves on once it has had a quota of flips or of writes in its frame. It takes one of the
//!   frames with the fewest flips, and its lines change places, so that a hot line finds a new slot.
//! - Among those frames, it takes the one whose page is predicted to be written least.
//! - A frame in which a write needed the last ECP entry of a line *rests*: it gets a page that has
//!   never been written, and keeps it for as long as that stays so.

use super::{Frames, Layout, Leveller, Pace, Quota, Swapper, Timer};
use crate::seed::{Purpose, stream};
use crate::{PAGE_LINES, workload::Class};
use nonvol_codec::Line;
use rand::RngExt;
use rand_xoshiro::SplitMix64;
use std::cmp::Reverse;

/// The frames that are looked at beyond those needed, which gives the class a choice.
const CHOICE: usize = 4;

struct Adaptive {
    interval: u64,
    most_resting: u32,
    /// The flips of all of the program's writes.
    flips: u64,
    keys: SplitMix64,
    /// By page: its class, which is Normal between ticks, and whether it has ever flipped a cell.
    classes: Vec<Class>,
    written: Vec<bool>,
    /// By page, its writes in this stay.
    stay_writes: Vec<u32>,
    /// Every page below this is written, or lies in a resting frame.
    next_idle: u32,
    /// By frame, and their number.
    resting: Vec<bool>,
    rests: u32,
    /// The resting frames that may hold a written page.
    disturbed: Vec<u32>,
}

pub(super) fn new(layout: Layout) -> Result<Leveller, &'static str> {
    let frames = layout.frames as usize;
    Ok(Leveller::Pages(Box::new(Adaptive {
        interval: layout.interval.unwrap_or(250),
        most_resting: layout.frames / 4,
        flips: 0,
        keys: stream(layout.seed, Purpose::Keys, 0),
        classes: vec![Class::Normal; frames],
        written: vec![false; frames],
        stay_writes: vec![0; frames],
        next_idle: 0,
        resting: vec![false; frames],
        rests: 0,
        disturbed: Vec::new(),
    })))
}

/// Moves cost a share of the life that falls as 1 / quota, and uneven stays one that rises as
/// quota / age. Their sum is least where the quota grows as the root of the age. It starts at two
/// flips for each cell of a frame, which is several times what a swap flips.
///
/// A page with a counter in it makes few flips, and all in the same cells. But no cell flips twice
/// in a write, so the quota of writes bounds what one stay does to a cell.
fn quota(age: f64) -> Quota {
    Quota {
        flips: (2 * PAGE_LINES * Line::BITS) as f64 + 8.0 * age.sqrt(),
        writes: 2048.0 + age.sqrt() / 8.0,
    }
}

impl Adaptive {
    /// Gives each disturbed frame an idle page. Once none is left, the frame works on.
    fn rest(&mut self, frames: &Frames) -> Vec<(u32, u32)> {
        let mut swaps = Vec::new();
        self.disturbed.sort_unstable();
        self.disturbed.dedup();
        for frame in self.disturbed.drain(..) {
            if !self.written[frames.page_in(frame) as usize] {
                continue;
            }
            let idle = (self.next_idle..frames.count()).find(|&page| {
                !self.written[page as usize] && !self.resting[frames.frame_of(page) as usize]
            });
            self.next_idle = idle.map_or(frames.count(), |page| page + 1);
            self.resting[frame as usize] = idle.is_some();
            swaps.extend(idle.map(|page| (frame, frames.frame_of(page))));
        }
        swaps
    }

    /// Finds a new frame for each page that has had its quota. If there is none, the page's lines
    /// still change places.
    fn level(&mut self, frames: &mut Frames, forecast: &[(u32, Class)]) -> Vec<(u32, u32)> {
        let quota = quota(self.flips as f64 / f64::from(frames.count()));
        let is_due = |&frame: &u32| {
            frames.stay_wear(frame) as f64 >= quota.flips
                || f64::from(self.stay_writes[frames.page_in(frame) as usize]) >= quota.writes
        };
        let recent = frames.recent().iter().map(|&(frame, _)| frame);
        let mut due: Vec<_> = recent.filter(is_due).collect();
        if due.is_empty() {
            return Vec::new();
        }
        due.sort_unstable();
        let is_open =
            |frame, _| !self.resting[frame as usize] && due.binary_search(&frame).is_err();
        let mut fresh = frames.least_worn(due.len() + CHOICE, is_open);
        let Some(&least) = fresh.first() else { return due.iter().map(|&it| (it, it)).collect() };
        let lag = |frame| (frames.wear(frame) - frames.wear(least)) / quota.flips as u64;

        forecast.iter().for_each(|&(page, class)| self.classes[page as usize] = class);
        fresh.sort_by_key(|&frame| (lag(frame), self.classes[frames.page_in(frame) as usize]));
        forecast.iter().for_each(|&(page, _)| self.classes[page as usize] = Class::Normal);

        due.sort_by_key(|&frame| Reverse(frames.wear(frame)));
        let mut fresh = fresh.into_iter();
        due.into_iter().map(|frame| (frame, fresh.next().unwrap_or(frame))).collect()
    }
}

impl Swapper for Adaptive {
    fn timer(&self) -> Timer {
        Timer::Every(self.interval)
    }

    fn choose(&mut self, frames: &mut Frames, forecast: &[(u32, Class)]) -> Vec<(u32, u32)> {
        for &(frame, flips) in frames.recent() {
            self.flips += flips;
            self.written[frames.page_in(frame) as usize] = true;
            self.disturbed.extend(self.resting[frame as usize].then_some(frame));
        }
        let mut swaps = self.rest(frames);
        if swaps.is_empty() {
            swaps = self.level(frames, forecast);
        }
        for frame in swaps.iter().flat_map(|&(a, b)| [a, b]) {
            self.stay_writes[frames.page_in(frame) as usize] = 0;
        }
        swaps
    }

    fn count_write(&mut self, page: u32) {
        self.stay_writes[page as usize] = self.stay_writes[page as usize].saturating_add(1);
    }

    fn pace(&self) -> Option<Pace> {
        Some(Pace { interval: self.interval, quota, most_resting: self.most_resting })
    }

    fn key(&mut self) -> u8 {
        self.keys.random_range(0..PAGE_LINES as u8)
    }

    fn alarm(&mut self, frame: u32) {
        let has_room =
            self.rests < self.most_resting && (self.next_idle as usize) < self.written.len();
        if has_room && !std::mem::replace(&mut self.resting[frame as usize], true) {
            self.rests += 1;
            self.disturbed.push(frame);
        }
    }

    /// The mapping both ways, the flips in the frame's life and in this stay, the writes in this
    /// stay, the key, and a byte for the class and the two flags.
    fn bytes_per_frame(&self) -> u64 {
        2 * 4 + 8 + 4 + 4 + 1 + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn memory(frames: u32) -> (Frames, Box<dyn Swapper>) {
        let Ok(Leveller::Pages(swapper)) = new(Layout { frames, interval: None, seed: 0 }) else {
            panic!()
        };
        (Frames::new(frames), swapper)
    }

    /// One tick, before which some pages made these flips. It gives the swaps.
    fn tick(
        (frames, swapper): &mut (Frames, Box<dyn Swapper>),
        flips: &[(u32, u64)],
        forecast: &[(u32, Class)],
    ) -> Vec<(u32, u32)> {
        frames.note(flips.iter().copied());
        let swaps = swapper.choose(frames, forecast);
        swaps.iter().for_each(|&(a, b)| frames.swap(a, b, swapper.key()));
        swaps
    }

    #[test]
    fn a_page_moves_after_its_quota_to_a_fresh_frame_with_a_quiet_page() {
        let mut memory = memory(4);
        assert_eq!(tick(&mut memory, &[(0, 60_000), (1, 5)], &[]), []);
        assert_eq!(tick(&mut memory, &[(0, 10_000)], &[(2, Class::Heavy)]), [(0, 3)]);
    }

    #[test]
    fn a_page_that_flips_few_cells_moves_after_its_quota_of_writes() {
        let mut memory = memory(2);
        for (writes, swaps) in [(2000, 0), (100, 1), (2000, 0)] {
            (0..writes).for_each(|_| memory.1.count_write(0));
            assert_eq!(tick(&mut memory, &[(0, writes)], &[]).len(), swaps);
        }
    }

    #[test]
    fn a_hot_line_visits_every_slot() {
        for frames in [1, 4] {
            let (mut memory, mut visits) = (memory(frames), vec![0; frames as usize * PAGE_LINES]);
            for _ in 0..100 * visits.len() {
                tick(&mut memory, &[(0, 1 << 20)], &[]);
                visits[memory.0.slot(7) as usize] += 1;
            }
            assert!(visits.iter().all(|visits| (60..140).contains(visits)), "{visits:?}");
        }
    }

    #[test]
    fn a_frame_rests_under_an_idle_page_for_as_long_as_one_is_left() {
        let mut memory = memory(4);
        memory.1.alarm(0);
        assert_eq!(tick(&mut memory, &[(0, 1), (1, 1)], &[]), [(0, 2)]);
        for _ in 0..20 {
            assert_eq!(tick(&mut memory, &[(0, 1 << 20)], &[]).len(), 1);
            assert_eq!(memory.0.page_in(0), 2);
        }
        tick(&mut memory, &[(2, 1)], &[]);
        assert_eq!(memory.0.page_in(0), 3);
        assert_eq!(tick(&mut memory, &[(3, 1)], &[]), []);
        assert_eq!(tick(&mut memory, &[(0, 1 << 20)], &[])[0].1, 0);
    }
}
