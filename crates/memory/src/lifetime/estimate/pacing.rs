//! The estimate under a leveller that moves pages by a quota of flips.
//!
//! Such a leveller gives every frame the same flips, and every line a random slot at each move. So
//! its stays follow from the pages' rates alone, and it need not be run.

use super::hosts::{Slots, Stay};
use super::{Fate, LIGHT, MOVE_SAMPLES, NEVER, arrival::Arrival, crowd::Crowd, outlook::Outlook};
use crate::lifetime::{Design, Study};
use crate::seed::{Purpose, stream};
use crate::{PAGE_LINES, levellers::Pace};
use rand::{RngExt, distr::weighted::WeightedIndex};
use std::cmp::Reverse;

const LINES: u32 = PAGE_LINES as u32;
/// The stays in the first search, and the most in any. Lighter lines that do not fit join the crowd.
const FIRST_STAYS: f64 = 65_536.0;
const MOST_STAYS: f64 = 1_000_000.0;
const MOST_STAYS_IN_A_SLOT: f64 = 8.0;
/// How far the failure may lie from the time at which the quota was reckoned.
const REACH: f64 = 1.5;

/// The time in which each frame can have a few stays, or as much as is worth simulating. Until
/// then a slot's wear depends on classes, which this estimate leaves out.
pub(super) fn settling(pace: Pace, frames: u32) -> f64 {
    (8.0 * (pace.quota)(0.0).writes * f64::from(frames)).min(1e7)
}

pub(super) fn failure(study: &Study, design: &Design, pace: Pace, frames: u32) -> Fate {
    let pacing = Pacing::new(study, design, pace, frames);
    if pacing.mean_rate == 0.0 {
        return Fate::default();
    }
    // If wear evens out, the memory fails at about 0.4 of the endurance. Where single stays
    // matter, it may fail long before, so near horizons are searched first.
    let cells = (study.profile.blank().flips().len() * PAGE_LINES) as f64;
    let even = 0.4 * design.endurance * cells / pacing.mean_rate;
    let heavy_stays: f64 = pacing.heavy_lines(even).iter().map(|&(_, stay)| even / stay).sum();
    let (mut survived, mut guess, mut refinements) =
        (0.0, even * FIRST_STAYS / heavy_stays.max(FIRST_STAYS), 0);
    loop {
        let (fate, horizon) = pacing.search(survived, guess);
        match fate.time {
            None if horizon < NEVER => (survived, guess) = (horizon, 4.0 * guess),
            Some(time) if !(1.0 / REACH..REACH).contains(&(time / guess)) && refinements < 2 => {
                (guess, refinements) = (time, refinements + 1)
            }
            _ => return fate,
        }
    }
}

struct Pacing<'a> {
    study: &'a Study<'a>,
    design: &'a Design,
    pace: Pace,
    frames: u32,
    /// By page.
    rates: Vec<Rate>,
    /// The flips of the mean frame in a unit of time.
    mean_rate: f64,
}

/// What a page gets in a unit of time.
#[derive(Clone, Copy, Default)]
struct Rate {
    flips: f64,
    writes: f64,
}

impl<'a> Pacing<'a> {
    fn new(study: &'a Study, design: &'a Design, pace: Pace, frames: u32) -> Self {
        let (lap, mut rates) = (study.lap, vec![Rate::default(); study.lap.map.pages()]);
        for (line, &writes) in (0..).zip(&lap.line_writes) {
            let (rate, flips) =
                (&mut rates[lap.map.page(line) as usize], study.profile.line_flips(line));
            rate.flips += flips / lap.len as f64;
            rate.writes += writes as f64 / lap.len as f64;
        }
        // A page that flips nothing is never due.
        rates.iter_mut().filter(|rate| rate.flips == 0.0).for_each(|rate| rate.writes = 0.0);
        let mean_rate = rates.iter().map(|rate| rate.flips).sum::<f64>() / f64::from(frames);
        Self { study, design, pace, frames, rates, mean_rate }
    }

    /// How soon a page that arrives at `time` has had its quota, against a mean page's flips. Below
    /// 1, it is pushed out before, since each frame takes a new page in the time of a mean one.
    fn load(&self, rate: Rate, time: f64) -> f64 {
        let quota = (self.pace.quota)(self.mean_rate * time);
        rate.flips.max(rate.writes * quota.flips / quota.writes) / self.mean_rate
    }

    /// How long a page stays if it arrives at `time`.
    fn stay(&self, rate: Rate, time: f64) -> f64 {
        let interval = self.pace.interval as f64;
        let mean = (self.pace.quota)(self.mean_rate * time).flips / self.mean_rate;
        (mean / self.load(rate, time).max(1.0) / interval).ceil() * interval
    }

    /// The mean of a function over the time up to `end`. Samples lie closer early on, where the
    /// quota changes most.
    fn mean(end: f64, of: impl Fn(f64) -> f64) -> f64 {
        let roots = (0..16).map(|step| (f64::from(step) + 0.5) / 16.0);
        roots.map(|root| of(end * root * root) * root / 8.0).sum()
    }

    /// By page, the swaps that it sets off in a unit of time. Where pages are alike, each swap
    /// moves two that were nearly due.
    fn swaps(&self, end: f64) -> Vec<f64> {
        let swaps = |rate, time| {
            let load = self.load(rate, time);
            load.min(1.0) * (load / 2.0).min(1.0) / self.stay(rate, time)
        };
        self.rates.iter().map(|&rate| Self::mean(end, |time| swaps(rate, time))).collect()
    }

    /// By page, the mean length of its stays.
    fn stays(&self, end: f64) -> Vec<f64> {
        self.rates.iter().map(|&rate| Self::mean(end, |at| self.stay(rate, at))).collect()
    }

    /// The most flips of a line's cell in a stay of this length.
    fn lump(&self, line: u32, stay: f64) -> f64 {
        let lap = self.study.lap;
        let laps = stay / lap.len as f64;
        self.study.profile.peaks[line as usize]
            .bound(laps, laps * lap.line_writes[line as usize] as f64)
    }

    /// The lines whose stays matter singly, heaviest first, each with the length of its stays.
    fn heavy_lines(&self, end: f64) -> Vec<(u32, f64)> {
        let (lap, stays) = (self.study.lap, self.stays(end));
        let mut lines: Vec<_> = (0..lap.line_writes.len() as u32)
            .map(|line| (line, stays[lap.map.page(line) as usize]))
            .filter(|&(line, stay)| self.lump(line, stay) >= 5.0 * LIGHT * self.design.endurance)
            .collect();
        lines.sort_by_cached_key(|&(line, stay)| Reverse(self.lump(line, stay).to_bits()));
        lines
    }

    /// Each stay of some lines that starts before the horizon. Pages that set off their own swaps
    /// take the frames in turn, of which `swaps` go by in a unit of time. The others land anywhere.
    fn follow(&self, lines: &[u32], horizon: f64, swaps: f64) -> Vec<Stay> {
        let (lap, seed) = (self.study.lap, self.design.seed);
        let mut places: Vec<_> =
            lines.iter().map(|&line| lap.map.places()[line as usize]).collect();
        places.sort_unstable();
        let mut visits = Vec::new();
        for places in places.chunk_by(|a, b| a / LINES == b / LINES) {
            let page = places[0] / LINES;
            let mut rng = stream(seed, Purpose::Keys, page.into());
            let (mut from, mut slot) = (0.0, page * LINES);
            while from < horizon {
                let until = from + self.stay(self.rates[page as usize], from);
                visits.push((from, until, slot, places));
                (from, slot) = (until, rng.random_range(0..self.frames * LINES));
            }
        }
        visits.sort_by(|a, b| a.0.total_cmp(&b.0));

        let (mut stays, mut turn) = (Vec::new(), 0);
        for (from, until, mut slot, places) in visits {
            if from > 0.0 && self.load(self.rates[(places[0] / LINES) as usize], from) >= 1.0 {
                turn = (turn + 1).max(lap.map.pages() as u64 + (swaps * from) as u64);
                slot = (turn % u64::from(self.frames)) as u32 * LINES + slot % LINES;
            }
            let laps = ((until - from) / lap.len as f64) as f32;
            stays.extend(places.iter().map(|&guest| Stay {
                host: slot ^ (guest % LINES),
                guest,
                from: from as f32,
                until: until as f32,
                laps,
            }));
        }
        stays
    }

    /// Moves of lines, between a page that sets off a swap and any other.
    fn arrivals(&self, swaps: &[f64]) -> Vec<Arrival> {
        let Ok(movers) = WeightedIndex::new(swaps) else { return Vec::new() };
        let mut rng = stream(self.design.seed, Purpose::MoveSamples, 0);
        let arrival = |number: usize| {
            let mut pages = [rng.sample(&movers), rng.random_range(0..self.frames) as usize];
            pages.rotate_left(number % 2);
            let phase = rng.random();
            let [arriving, leaving] = pages.map(|page| {
                let place = page * PAGE_LINES + rng.random_range(0..PAGE_LINES);
                Some((self.study.lap.map.id(place)?, phase))
            });
            Arrival { arriving, leaving, earlier: None }
        };
        (0..MOVE_SAMPLES).map(arrival).collect()
    }

    /// The first failure between `survived` and a horizon near `guess`, and that horizon. There is
    /// none if no line is followed.
    fn search(&self, survived: f64, guess: f64) -> (Fate, f64) {
        let (study, lap, slots) = (self.study, self.study.lap, self.frames * LINES);
        let mut budget = MOST_STAYS.min(MOST_STAYS_IN_A_SLOT * f64::from(slots));
        let affordable = |(line, stay): (u32, f64)| {
            budget -= REACH * guess / stay + 1.0;
            (budget > 0.0).then_some(line)
        };
        let mut followed: Vec<_> =
            self.heavy_lines(guess).into_iter().map_while(affordable).collect();
        followed.sort_unstable();
        let horizon = if followed.is_empty() { NEVER } else { REACH * guess };

        let (stays, len) = (self.stays(guess), lap.len as f64);
        let members = (0..lap.line_writes.len() as u32)
            .filter(|line| followed.binary_search(line).is_err())
            .map(|line| (line, stays[lap.map.page(line) as usize]));
        let lumps = members.clone().map(|(line, stay)| (self.lump(line, stay), 1.0 / stay));
        let crowd = Crowd::levelled(
            study,
            members.map(|(line, stay)| (line, stay / len.powi(2))),
            slots.into(),
            Some(Self::mean(guess, |at| self.stay(Rate::default(), at)) / len.powi(2)),
        );

        let by_page = self.swaps(guess);
        let swaps: f64 = by_page.iter().sum();
        let arrivals = 2.0 * swaps / f64::from(self.frames);
        let mut outlook = Outlook {
            study,
            design: self.design,
            hosts: &Slots { count: slots, arrivals },
            stays: self.follow(&followed, horizon, swaps),
            crowds: vec![crowd.skewed_by(lumps, slots.into())],
            crowd_from: 0.0,
            crowd_cycle: f64::INFINITY,
            arrival: study.profile.mean_move(&self.arrivals(&by_page)).0,
        };
        let mut fate = outlook.fate(survived..horizon, arrivals * f64::from(slots));
        if followed.is_empty() {
            fate.time = fate.time.map(|time| self.rested(outlook, time));
        }
        (fate, horizon)
    }

    /// The failure if frames rest, given the one if they do not. It is put off until as many frames
    /// have raised an alarm as can rest.
    fn rested(&self, outlook: Outlook, unrested: f64) -> f64 {
        /// The frames that stand for all.
        const SAMPLE: u32 = 512;
        let Some(ecp) = self.design.ecp.checked_sub(1) else { return unrested };
        // A frame wears on from the death of a cell until it rests, so at a low endurance one of
        // the first few frames dies on the way. Masking hides a dead cell for far longer.
        let delay = if self.study.profile.masking.is_some() { 25_000.0 } else { 250.0 };
        let idle = self.frames - self.rates.iter().filter(|rate| rate.flips > 0.0).count() as u32;
        let resting =
            f64::from(self.pace.most_resting.min(idle)).min(self.design.endurance / delay);
        let sample = self.frames.min(SAMPLE);
        let allowed = (resting * f64::from(sample) / f64::from(self.frames)) as usize;
        if allowed == 0 {
            return unrested;
        }
        let alarms = Outlook { design: &Design { ecp, ..*self.design }, ..outlook };
        alarms.failure_of_frames(sample, allowed, unrested..2.0 * unrested)
    }
}
