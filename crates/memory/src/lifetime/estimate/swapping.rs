//! The estimate under a leveller that swaps pages.
//!
//! The leveller itself runs for as long as a fixed budget allows, and each stay up to then is known.
//! If the memory outlives that, pages that have stopped finding new frames keep to the ones that
//! they use, and the others roam all frames as a crowd.

use super::hosts::{Hosts, Stay, Traffic};
use super::page_moves::{MoveWear, PageMoves};
use super::pattern::{Pattern, Peak};
use super::{Fate, LIGHT, NEVER, crowd::Crowd, outlook::Outlook};
use crate::levellers::{Frames, Swapper};
use crate::lifetime::{Design, Study, paging::Paging};
use crate::{Error, PAGE_LINES};
use rayon::prelude::*;

/// The budget, in three measures. Work is one unit for each page that a tick looks at.
const MOST_STAYS: usize = 500_000;
const MOST_ARRIVALS_IN_A_FRAME: u32 = 1024;
const MOST_WORK: u64 = 400_000_000;
const TICK_WORK: u64 = 500;
const SWAP_WORK: u64 = 100;

pub(super) fn failure(
    study: &Study,
    design: &Design,
    swapper: Box<dyn Swapper>,
) -> Result<Fate, Error> {
    let mut paging = Paging::new(study, design, swapper)?;
    let mut history = History::new(study, design, paging.frames.count());
    // A short life needs only a short history, so each estimate sets how far to run next.
    let mut goal = 64.0 * study.lap.len as f64;
    loop {
        while let Some(time) =
            history.next_tick(&paging).filter(|_| (paging.clock.time as f64) < goal)
        {
            nonvol_interrupt::check();
            history.work += TICK_WORK + study.lap.pages.written.len() as u64;
            paging.tick(time, |paging, frames, _| history.note(paging, frames))?;
        }
        let fate = history.fate(&paging);
        match fate.time {
            Some(time)
                if time > paging.clock.time as f64 && history.next_tick(&paging).is_some() =>
            {
                goal = 2.0 * time
            }
            _ => return Ok(fate),
        }
    }
}

/// What the leveller has done so far.
struct History<'a> {
    study: &'a Study<'a>,
    design: &'a Design,
    /// The finished stays of written pages.
    stays: Vec<Stay>,
    /// By rank: the time at which the page came to its frame, and its writes by then.
    arrived: Vec<(u64, u64)>,
    /// The most pages that have arrived in one frame.
    most_arrivals: u32,
    moves: PageMoves<'a>,
    work: u64,
}

impl<'a> History<'a> {
    fn new(study: &'a Study, design: &'a Design, frames: u32) -> Self {
        Self {
            study,
            design,
            stays: Vec::new(),
            arrived: vec![(0, 0); study.lap.pages.written.len()],
            most_arrivals: 0,
            moves: PageMoves::new(study, frames, design.seed),
            work: 0,
        }
    }

    /// The leveller's next tick, if the budget allows it.
    fn next_tick(&self, paging: &Paging) -> Option<u64> {
        let affordable = self.stays.len() < MOST_STAYS
            && self.most_arrivals < MOST_ARRIVALS_IN_A_FRAME
            && self.work < MOST_WORK;
        paging.next_tick().filter(|_| affordable)
    }

    /// A page's stay in `host`, from its arrival until now.
    fn stay(&self, paging: &Paging, rank: usize, host: u32) -> Stay {
        let (pages, (from, writes_before)) = (&self.study.lap.pages, self.arrived[rank]);
        let laps = (paging.clock.totals[rank] - writes_before) as f64 / pages.per_lap[rank] as f64;
        Stay {
            host,
            guest: pages.written[rank],
            from: from as f32,
            until: paging.clock.time as f32,
            laps: laps as f32,
        }
    }

    /// Enters a swap that has just been made.
    fn note(&mut self, paging: &Paging, frames: [u32; 2]) {
        let pages = frames.map(|frame| paging.frames.page_in(frame));
        for (page, left) in pages.into_iter().zip(frames.into_iter().rev()) {
            self.moves.note(left, paging.frames.page_in(left), page, paging.clock.time);
            if let Some(rank) = self.study.lap.pages.rank(page) {
                self.stays.push(self.stay(paging, rank, left));
                self.arrived[rank] = (paging.clock.time, paging.clock.totals[rank]);
            }
            self.most_arrivals = self.most_arrivals.max(self.moves.arrivals(left));
        }
        self.work += SWAP_WORK;
    }

    fn fate(&self, paging: &Paging) -> Fate {
        let (study, lap, now) = (self.study, self.study.lap, paging.clock.time as f64);
        let current = (0..)
            .zip(&lap.pages.written)
            .map(|(rank, &page)| self.stay(paging, rank, paging.frames.frame_of(page)));
        let mut stays: Vec<Stay> = self.stays.iter().copied().chain(current).collect();
        stays.sort_unstable_by_key(|stay| {
            (stay.guest, stay.host, stay.from.to_bits(), stay.until.to_bits())
        });
        let future = Future::of(&stays, now, paging.frames.count(), lap.len as f64);
        // Stays that cannot add up to a light one in their frame would only slow the search.
        let page_peaks = study.profile.page_peaks(lap);
        stays.retain(|stay| {
            let (laps, rivals) =
                (f64::from(stay.laps), f64::from(self.moves.arrivals(stay.host) + 1));
            page_peaks[stay.guest as usize].bound(laps, laps) * rivals
                > LIGHT * self.design.endurance
        });
        stays.extend(&future.stays);

        let open_frames = future.openness.iter().sum::<f64>().max(1.0);
        let crowd = |offset| {
            let line = |&(page, lumpiness): &(u32, f64)| {
                Some((lap.map.id(page as usize * PAGE_LINES + offset)?, lumpiness))
            };
            Crowd::of(study, future.roaming.iter().filter_map(line), open_frames)
        };
        let (MoveWear { mean, by_frame, by_offset }, frames) = (self.moves.wear(), &paging.frames);
        let traffic = |frame: u32| Traffic {
            openness: future.openness[frame as usize],
            arrivals: f64::from(self.moves.arrivals(frame)) / now.max(1.0),
            severity: by_frame[frame as usize],
            alternates: self.moves.pair(frame, frames.page_in(frame)).is_some(),
        };
        let mut outlook = Outlook {
            study,
            design: self.design,
            hosts: &Paged { frames, moves: &self.moves, traffic, by_offset, page_peaks },
            stays,
            crowds: (0..PAGE_LINES).into_par_iter().map(crowd).collect(),
            crowd_from: now,
            crowd_cycle: f64::INFINITY,
            arrival: mean,
        };
        let arrivals = (0..frames.count()).map(|frame| f64::from(self.moves.arrivals(frame)));
        outlook.fate(0.0..NEVER, arrivals.sum::<f64>() * PAGE_LINES as f64 / now.max(1.0))
    }
}

/// Frames, whose guests are pages.
struct Paged<'a, T> {
    frames: &'a Frames,
    moves: &'a PageMoves<'a>,
    /// Gives a frame's traffic, whose severity is then multiplied by that of the offset.
    traffic: T,
    by_offset: Vec<f64>,
    /// By page, bounds on the flips of any of its cells in a lap.
    page_peaks: Vec<Peak>,
}

impl<T: Fn(u32) -> Traffic + Sync> Hosts for Paged<'_, T> {
    fn count(&self) -> u32 {
        self.frames.count()
    }

    fn traffic(&self, frame: u32, offset: usize) -> Traffic {
        let traffic = (self.traffic)(frame);
        Traffic { severity: traffic.severity * self.by_offset[offset], ..traffic }
    }

    fn ceiling(&self, stay: &Stay, time: f64) -> f64 {
        let laps = stay.laps_by(time);
        self.page_peaks[stay.guest as usize].bound(laps, laps)
    }

    fn own_arrival(&self, frame: u32, offset: usize) -> Option<Pattern> {
        Some(self.moves.alternating(self.moves.pair(frame, self.frames.page_in(frame))?, offset))
    }
}

/// How the pages go on after the history ends.
struct Future {
    /// Endless stays of the pages that keep to their frames.
    stays: Vec<Stay>,
    /// The other pages, each with its lumpiness as [`Crowd::of`] takes it.
    roaming: Vec<(u32, f64)>,
    /// By frame, the share of the time that is left to those.
    openness: Vec<f64>,
}

impl Future {
    /// `history` is sorted by page, frame and time.
    fn of(history: &[Stay], now: f64, frames: u32, lap_len: f64) -> Self {
        let mut future =
            Self { stays: Vec::new(), roaming: Vec::new(), openness: vec![1.0; frames as usize] };
        let half = now / 2.0;
        let late_laps = |stays: &[Stay]| {
            stays.iter().map(|stay| f64::from(stay.laps) - stay.laps_by(half)).sum::<f64>()
        };
        for page in history.chunk_by(|a, b| a.guest == b.guest) {
            let visits = page.chunk_by(|a, b| a.host == b.host);
            let finds_new_frames = visits.clone().any(|visit| f64::from(visit[0].from) > half);
            if finds_new_frames || visits.clone().count() > (frames as usize / 2).max(1) {
                let laps =
                    visits.map(|visit| visit.iter().map(|stay| f64::from(stay.laps)).sum::<f64>());
                let (sum, squares) = laps
                    .fold((0.0, 0.0), |(sum, squares), laps| (sum + laps, squares + laps * laps));
                future.roaming.push((
                    page[0].guest,
                    (squares - sum * sum / f64::from(frames)).max(0.0) / now,
                ));
                continue;
            }
            let total = late_laps(page);
            for visit in visits {
                // A page that has had no writes yet has had only one frame.
                let share = if total > 0.0 { late_laps(visit) / total } else { 1.0 };
                let laps = (share * (NEVER - now) / lap_len) as f32;
                future.stays.push(Stay { from: now as f32, until: NEVER as f32, laps, ..visit[0] });
                let openness = &mut future.openness[visit[0].host as usize];
                *openness = (*openness - share).max(0.0);
            }
        }
        future
    }
}
