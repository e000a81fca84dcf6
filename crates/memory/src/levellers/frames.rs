//! The table of frames that page levellers decide from.

use crate::PAGE_LINES;
use std::{cmp::Reverse, collections::BinaryHeap};

/// Which page each frame holds, and its wear. The cells' endurance is not in it.
///
/// Wear is counted in writes, or in flips for a leveller with a [`Pace`](super::Pace).
/// There are as many pages as frames. Those that the trace never touches hold zeros.
pub struct Frames {
    page_in: Vec<u32>,
    frame_of: Vec<u32>,
    /// By page. A line lies at its offset XOR this.
    keys: Vec<u8>,
    wear: Vec<u64>,
    /// Each frame's wear just after its page arrived.
    wear_at_arrival: Vec<u64>,
    recent: Vec<(u32, u64)>,
    /// Every frame once, with a count that it had. Counts only grow, so stale ones are too low.
    by_wear: BinaryHeap<Reverse<(u64, u32)>>,
}

impl Frames {
    pub(crate) fn new(frames: u32) -> Self {
        Self {
            page_in: (0..frames).collect(),
            frame_of: (0..frames).collect(),
            keys: vec![0; frames as usize],
            wear: vec![0; frames as usize],
            wear_at_arrival: vec![0; frames as usize],
            recent: Vec::new(),
            by_wear: (0..frames).map(|frame| Reverse((0, frame))).collect(),
        }
    }

    /// The number of frames.
    pub fn count(&self) -> u32 {
        self.page_in.len() as u32
    }

    /// The page that a frame holds.
    pub fn page_in(&self, frame: u32) -> u32 {
        self.page_in[frame as usize]
    }

    /// The frame that holds a page.
    pub fn frame_of(&self, page: u32) -> u32 {
        self.frame_of[page as usize]
    }

    /// The slot that holds the line of a place.
    pub fn slot(&self, place: u32) -> u32 {
        let (page, offset) = (place / PAGE_LINES as u32, place % PAGE_LINES as u32);
        self.frame_of(page) * PAGE_LINES as u32 + (offset ^ u32::from(self.keys[page as usize]))
    }

    /// The wear that a frame has ever had. Each line that a move writes counts as 1.
    pub fn wear(&self, frame: u32) -> u64 {
        self.wear[frame as usize]
    }

    /// The wear that a frame has had since its page arrived.
    pub fn stay_wear(&self, frame: u32) -> u64 {
        self.wear(frame) - self.wear_at_arrival[frame as usize]
    }

    /// The frames that the program wrote since the last tick, each with its wear.
    pub fn recent(&self) -> &[(u32, u64)] {
        &self.recent
    }

    /// Up to `count` frames that are `eligible` with their page, least worn first. Ties go to the
    /// lowest.
    pub fn least_worn(&mut self, count: usize, eligible: impl Fn(u32, u32) -> bool) -> Vec<u32> {
        let (mut found, mut taken) = (Vec::new(), Vec::new());
        while found.len() < count
            && let Some(mut top) = self.by_wear.peek_mut()
        {
            let Reverse((wear, frame)) = *top;
            if wear < self.wear[frame as usize] {
                *top = Reverse((self.wear[frame as usize], frame));
                continue;
            }
            taken.push(std::collections::binary_heap::PeekMut::pop(top));
            if eligible(frame, self.page_in[frame as usize]) {
                found.push(frame);
            }
        }
        self.by_wear.extend(taken);
        found
    }

    /// Enters the wear of each page since the last tick.
    pub(crate) fn note(&mut self, page_wear: impl Iterator<Item = (u32, u64)>) {
        self.recent.clear();
        for (page, wear) in page_wear {
            let frame = self.frame_of[page as usize];
            self.wear[frame as usize] += wear;
            self.recent.push((frame, wear));
        }
    }

    /// Exchanges the pages of two frames, which writes every line of both. Each line's offset is
    /// XORed with `key`. A frame may swap with itself.
    pub(crate) fn swap(&mut self, a: u32, b: u32, key: u8) {
        self.page_in.swap(a as usize, b as usize);
        for frame in [a as usize, b as usize].into_iter().take(1 + usize::from(a != b)) {
            self.keys[self.page_in[frame] as usize] ^= key;
            self.frame_of[self.page_in[frame] as usize] = frame as u32;
            self.wear[frame] += PAGE_LINES as u64;
            self.wear_at_arrival[frame] = self.wear[frame];
        }
    }
}
