//! The wear that a page leveller's own moves cause, and how it differs between slots.

use super::{MOVE_SAMPLES, arrival::Arrival, pattern::Pattern};
use crate::lifetime::Study;
use crate::seed::{Purpose, stream};
use crate::{PAGE_LINES, reservoir::Reservoir};
use rand::{RngExt, seq::IndexedRandom};
use rand_xoshiro::SplitMix64;
use std::collections::VecDeque;

/// The moves that give a slot's own pattern.
const TICKS: usize = 192;

/// A page, and the time at which it moves.
type Moving = Option<(u32, u64)>;

/// A record of the pages that arrive in frames.
pub(super) struct PageMoves<'a> {
    study: &'a Study<'a>,
    /// By page, one bit for each line that is ever written.
    written: Vec<u64>,
    /// By frame: the page that last left it, and its lines' arrivals by [`Arrival::kind`].
    departed: Vec<Moving>,
    kinds: Vec<[u32; Arrival::KINDS]>,
    /// By frame, whether it has hosted more than two pages.
    varied: Vec<bool>,
    /// An even sample of the arrivals, as the three pages of an [`Arrival`].
    samples: Reservoir<[Moving; 3]>,
    /// The times of the latest moves, newest first.
    ticks: VecDeque<u64>,
    rng: SplitMix64,
}

/// An arrival in a slot flips `mean`, times a factor for its frame and one for its offset.
pub(super) struct MoveWear {
    pub mean: Pattern,
    pub by_frame: Vec<f64>,
    pub by_offset: Vec<f64>,
}

impl<'a> PageMoves<'a> {
    pub fn new(study: &'a Study, frames: u32, seed: u64) -> Self {
        let mut written = vec![0; frames as usize];
        for &place in study.lap.map.places() {
            written[place as usize / PAGE_LINES] |= 1 << (place as usize % PAGE_LINES);
        }
        Self {
            study,
            written,
            departed: vec![None; frames as usize],
            kinds: vec![[0; Arrival::KINDS]; frames as usize],
            varied: vec![false; frames as usize],
            samples: Reservoir::new(MOVE_SAMPLES),
            ticks: VecDeque::new(),
            rng: stream(seed, Purpose::MoveSamples, 0),
        }
    }

    /// The offsets at which one page's replacing another is an arrival of each kind.
    fn offsets(&self, arriving: Moving, leaving: Moving) -> [u64; Arrival::KINDS] {
        let [a, b] =
            [arriving, leaving].map(|page| page.map_or(0, |(page, _)| self.written[page as usize]));
        [!a & !b, a & !b, !a & b, a & b]
    }

    pub fn note(&mut self, frame: u32, arriving: u32, leaving: u32, time: u64) {
        self.varied[frame as usize] |=
            self.departed[frame as usize].is_some_and(|(page, _)| page != arriving);
        let (arriving, leaving) = (Some((arriving, time)), Some((leaving, time)));
        let offsets = self.offsets(arriving, leaving);
        self.kinds[frame as usize]
            .iter_mut()
            .zip(offsets)
            .for_each(|(count, lines)| *count += lines.count_ones());
        let sample =
            [arriving, leaving, std::mem::replace(&mut self.departed[frame as usize], leaving)];
        if self.ticks.front() != Some(&time) {
            self.ticks.push_front(time);
            self.ticks.truncate(TICKS);
        }
        self.samples.offer(&sample, &mut self.rng);
    }

    /// The pages that have arrived in a frame.
    pub fn arrivals(&self, frame: u32) -> u32 {
        self.kinds[frame as usize].iter().sum::<u32>() / PAGE_LINES as u32
    }

    /// The two pages that alternate in a frame, if it hosts no others. `resident` is there now.
    pub fn pair(&self, frame: u32, resident: u32) -> Option<[u32; 2]> {
        let (other, _) = self.departed[frame as usize].filter(|_| !self.varied[frame as usize])?;
        Some([resident, other])
    }

    /// The mean flips of a move in one slot that two pages alternate in. Lines that differ in the
    /// same cells at every swap wear those far more than the mean arrival does.
    pub fn alternating(&self, [a, b]: [u32; 2], offset: usize) -> Pattern {
        let arrival = |(age, &time): (usize, &u64)| {
            let [arriving, leaving] = if age % 2 == 0 { [a, b] } else { [b, a] };
            self.arrival([Some((arriving, time)), Some((leaving, time)), None], offset)
        };
        let arrivals: Vec<_> = self.ticks.iter().enumerate().rev().map(arrival).collect();
        self.study.profile.mean_move(&arrivals).0
    }

    fn arrival(&self, pages: [Moving; 3], offset: usize) -> Arrival {
        let lap = self.study.lap;
        let [arriving, leaving, earlier] = pages.map(|page| {
            let (page, time) = page?;
            Some((
                lap.map.id(page as usize * PAGE_LINES + offset)?,
                (time % lap.len) as f64 / lap.len as f64,
            ))
        });
        Arrival { arriving, leaving, earlier }
    }

    pub fn wear(&self) -> MoveWear {
        let mut rng = self.rng.clone();
        let any_line = |_| {
            Some(
                self.arrival(*self.samples.kept.choose(&mut rng)?, rng.random_range(0..PAGE_LINES)),
            )
        };
        let (mean, costs) = self
            .study
            .profile
            .mean_move(&(0..MOVE_SAMPLES).filter_map(any_line).collect::<Vec<_>>());
        let factor = |kinds: &[u32; Arrival::KINDS]| {
            let total: f64 =
                kinds.iter().zip(costs).map(|(&count, cost)| f64::from(count) * cost).sum();
            total / f64::from(kinds.iter().sum::<u32>().max(1))
        };
        let mut by_offset = [[0; Arrival::KINDS]; PAGE_LINES];
        for &[arriving, leaving, _] in &self.samples.kept {
            let offsets = self.offsets(arriving, leaving);
            for (offset, kinds) in by_offset.iter_mut().enumerate() {
                kinds
                    .iter_mut()
                    .zip(offsets)
                    .for_each(|(count, lines)| *count += (lines >> offset & 1) as u32);
            }
        }
        MoveWear {
            mean,
            by_frame: self.kinds.iter().map(factor).collect(),
            by_offset: by_offset.iter().map(factor).collect(),
        }
    }
}
