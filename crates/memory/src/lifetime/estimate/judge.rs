//! Decides when one slot fails.

use super::outlook::{Outlook, Stay, Traffic};
use super::pattern::{Pattern, Peak};
use super::{LIGHT, masking};
use crate::lifetime::endurance::{Endurance, RARITIES, rarity};
use crate::rotation;
use crate::seed::{Purpose, stream};
use nonvol_codec::vectorised;
use rand::{RngExt, distr::Open01};
use std::ops::Range;

/// One slot, and what is known of its host.
pub(super) struct Slot<'a> {
    pub number: u32,
    pub offset: usize,
    pub stays: &'a [Stay],
    pub traffic: Traffic,
    /// No cell of the host takes more than this from its stays, at any time still in question.
    pub ceiling: f64,
}

/// A slot's wear from all but its stays, at one time.
struct Background {
    crowd_time: f64,
    /// The crowd's deviation counts `spread` times the standard score of the slot's `luck`.
    spread: f64,
    luck: f64,
    skew: f64,
    /// The number of mean arrivals that wear as much as its own.
    arrivals: f64,
    /// Whether they matter enough to use the slot's own pattern in place of the mean.
    own_moves: bool,
    writes: f64,
}

impl Background {
    /// The deviations above the mean at a normal score, by the Cornish-Fisher expansion.
    #[inline(always)]
    fn deviations(&self, score: f64) -> f64 {
        score + self.skew / 6.0 * (score.max(1.0).powi(2) - 1.0)
    }
}

/// Decides whether slots have failed, with room to work in.
pub(super) struct Judge<'a> {
    outlook: &'a Outlook<'a>,
    endurance: Endurance,
    /// The most luck that a slot can have, by the rarity of its draw.
    luck_ceilings: [f64; RARITIES],
    arrival_peak: Peak,
    /// Under masking, the least wear that kills each of a slot's cells, weakest first.
    floors: Vec<f64>,
    wear: Pattern,
    piece: Pattern,
}

impl<'a> Judge<'a> {
    pub fn new(outlook: &'a Outlook<'a>) -> Self {
        let study = outlook.study;
        let masking = study.profile.masking.as_ref();
        let design = masking.map_or(*outlook.design, |_| masking::blurred(outlook.design));
        let endurance = study.endurance(&design);
        let floors = endurance.floors().take(if masking.is_some() { 256 } else { 0 });
        Self {
            outlook,
            floors: floors.map(masking::hastening(masking)).collect(),
            endurance,
            luck_ceilings: std::array::from_fn(|k| {
                -distrs::Normal::ppf(0.5f64.powi(k as i32), 0.0, 1.0)
            }),
            arrival_peak: outlook.arrival.peak(study.rotate),
            wear: study.profile.blank(),
            piece: study.profile.blank(),
        }
    }

    /// When a slot fails, if that is clearly within `span`. One that seems to fail earlier has
    /// drawn luck that it is known not to have had, and counting it would bias the estimate low.
    #[inline(always)]
    pub fn failure(&mut self, slot: &Slot, span: Range<f64>) -> Option<f64> {
        const PRECISION: f64 = 1.0 + 1e-6;
        let (mut alive, mut dead) = (span.start.max(0.5), span.end / PRECISION);
        (self.has_failed(slot, dead) && !self.has_failed(slot, span.start)).then_some(())?;
        while dead > alive * PRECISION {
            let middle = (alive * dead).sqrt();
            *if self.has_failed(slot, middle) { &mut dead } else { &mut alive } = middle;
        }
        Some(dead)
    }

    /// A rough bound on the slot's hottest cell clears nearly all slots in a few nanoseconds.
    #[inline(always)]
    pub fn has_failed(&mut self, slot: &Slot, time: f64) -> bool {
        let background = self.background(slot, time);
        let counter = if self.outlook.study.rotate {
            background.writes / rotation::PERIOD as f64
        } else {
            0.0
        };
        let bound = self.bound(slot, &background, self.luck_ceilings[rarity(background.luck)]);
        bound.max(counter) + slot.ceiling >= self.endurance.floor(slot.number)
            && self.examine(slot, &background, time)
    }

    /// The most that a cell takes from the background, if the slot's luck has this standard score.
    #[inline(always)]
    fn bound(&self, slot: &Slot, background: &Background, score: f64) -> f64 {
        let crowd = &self.outlook.crowds[slot.offset];
        crowd.mean_peak.bound(background.crowd_time, background.writes)
            + crowd
                .deviation_peak
                .bound(background.spread * background.deviations(score).max(0.0), background.writes)
            + if background.own_moves {
                background.arrivals
            } else {
                self.arrival_peak.bound(background.arrivals, background.writes)
            }
    }

    /// A closer bound, from the slot's own lines, and then the wear of each cell.
    fn examine(&mut self, slot: &Slot, background: &Background, time: f64) -> bool {
        let Outlook { study, design, .. } = self.outlook;
        let score = distrs::Normal::ppf(background.luck, 0.0, 1.0);
        let (mut bound, mut writes) = (self.bound(slot, background, score), background.writes);
        for (_, line, laps) in self.outlook.lines(slot, time) {
            let line_writes = laps * study.lap.line_writes[line as usize] as f64;
            bound += study.profile.peaks[line as usize].bound(laps, line_writes);
            writes += line_writes;
        }
        let counter = |cell| if study.rotate { rotation::counter_flips(cell, writes) } else { 0.0 };
        let bound = bound.max(counter(0));
        let masking = study.profile.masking.as_ref();
        // No scheme masks the turn counter, so a worn cell there is not like the others.
        let has_worn_counter = || {
            let weak =
                self.endurance.weakest_first(slot.number).take_while(|it| it.1 <= counter(0));
            let mut counters = weak.filter_map(|(cell, endurance)| {
                Some((cell.checked_sub(self.wear.flips().len())?, endurance))
            });
            counters.any(|(cell, endurance)| counter(cell) >= endurance)
        };
        let tolerance = masking
            .filter(|_| counter(0) < self.endurance.floor(slot.number) || !has_worn_counter())
            .and_then(|masking| masking.tolerance(study, design, slot.number, writes));
        let spares = tolerance.unwrap_or(design.ecp);
        if self.floors.get(spares).is_some_and(|&floor| bound < floor) {
            return false;
        }
        let mut hasten = masking::hastening(masking);
        let endurances = self.endurance.weakest_first(slot.number).map(|(_, flips)| hasten(flips));
        if endurances.take_while(|&flips| flips <= bound).nth(spares).is_none() {
            return false;
        }
        vectorised!(self.add_up(slot, background, score, time));
        let counters = (0..rotation::COUNTER_CELLS).filter(|_| study.rotate);
        let flips =
            [self.wear.flips(), &counters.map(|cell| counter(cell) as f32).collect::<Vec<_>>()]
                .concat();
        let Some(masking) = masking else {
            return self.endurance.is_exceeded(slot.number, &flips, spares);
        };
        let worn = masking.worn(self.endurance.weakest_first(slot.number), &flips);
        worn.len() > spares
            && (tolerance.is_some() || masking::is_fatal(study, design, &worn, writes))
    }

    #[inline(always)]
    fn background(&self, slot: &Slot, time: f64) -> Background {
        let Outlook { design, crowd_from, crowd_cycle, .. } = self.outlook;
        let crowd = &self.outlook.crowds[slot.offset];
        let crowd_time = (time - crowd_from).max(0.0) * slot.traffic.openness;
        // Within a cycle no line comes twice, so the variance rises and then falls to zero.
        let into_cycle = if crowd_time < *crowd_cycle {
            crowd_time
        } else {
            (crowd_time / crowd_cycle).fract() * crowd_cycle
        };
        let spread = (into_cycle * (1.0 - into_cycle / crowd_cycle)).sqrt();
        let luck = stream(design.seed, Purpose::Luck, slot.number.into()).sample(Open01);
        let moves = time * slot.traffic.arrivals;
        let own_moves = slot.traffic.pair.is_some() && moves > 3.0 * LIGHT * design.endurance;
        let severity = slot.traffic.severity * self.outlook.offset_severity[slot.offset];
        let arrivals = if own_moves { moves } else { moves * severity };
        Background {
            crowd_time,
            spread,
            luck,
            skew: (crowd.skew / spread.max(1.0)).min(3.0),
            arrivals,
            own_moves,
            writes: crowd.writes * crowd_time + moves,
        }
    }

    /// Sets `self.wear` to the flips of each cell.
    #[inline(always)]
    fn add_up(&mut self, slot: &Slot, background: &Background, score: f64, time: f64) {
        let Self { outlook, wear, piece, .. } = self;
        let study = outlook.study;
        wear.clear();
        let mut stay_writes = 0.0;
        for (stay, line, laps) in outlook.lines(slot, time) {
            if study.rotate {
                let writes = laps * study.lap.line_writes[line as usize] as f64;
                piece.clear();
                study.profile.add_line(piece, study.lap, line, laps as f32);
                wear.add_turning(
                    piece,
                    stay_writes + background.writes * f64::from(stay.from) / time,
                    writes,
                );
                stay_writes += writes;
            } else {
                study.profile.add_line(wear, study.lap, line, laps as f32);
            }
        }
        let crowd = &outlook.crowds[slot.offset];
        let pair = slot.traffic.pair.filter(|_| background.own_moves);
        let own =
            pair.zip(outlook.page_moves).map(|(pair, moves)| moves.alternating(pair, slot.offset));
        let sources = crowd
            .mean
            .flips()
            .iter()
            .zip(crowd.deviation.flips())
            .zip(own.as_ref().unwrap_or(&outlook.arrival).flips());
        let [crowd_time, luck, arrivals] = [
            background.crowd_time,
            background.spread * background.deviations(score),
            background.arrivals,
        ]
        .map(|x| x as f32);
        for (flips, ((mean, deviation), arrival)) in piece.flips_mut().iter_mut().zip(sources) {
            *flips = (mean * crowd_time + deviation * luck).max(0.0) + arrival * arrivals;
        }
        if study.rotate {
            wear.add_turning(piece, 0.0, stay_writes + background.writes);
        } else {
            wear.flips_mut().iter_mut().zip(piece.flips()).for_each(|(wear, more)| *wear += more);
        }
    }
}

impl Outlook<'_> {
    /// The written lines that a slot has hosted by `time`, each with its stay and its laps so far.
    #[inline(always)]
    fn lines<'s>(
        &'s self,
        slot: &'s Slot,
        time: f64,
    ) -> impl Iterator<Item = (&'s Stay, u32, f64)> {
        slot.stays.iter().take_while(move |stay| f64::from(stay.from) < time).filter_map(
            move |stay| {
                let line =
                    self.study.lap.map.id(stay.guest as usize * self.crowds.len() + slot.offset)?;
                Some((stay, line, stay.laps_by(time)))
            },
        )
    }
}
