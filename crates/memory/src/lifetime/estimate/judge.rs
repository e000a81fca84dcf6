//! Decides when one slot fails.

use super::hosts::{Stay, Traffic};
use super::masking::{self, Hastening};
use super::pattern::{Pattern, Peak};
use super::{LIGHT, outlook::Outlook};
use crate::lifetime::endurance::{Endurance, RARITIES, rarity};
use crate::rotation;
use crate::seed::{Purpose, stream};
use nonvol_codec::vectorised;
use rand::{RngExt, distr::Open01};
use std::{cell::OnceCell, ops::Range};

/// With this many weak cells beyond its spares, a slot is quicker to judge by its real wear.
const MOST_SUSPECTS: usize = 48;

/// One slot, and what is known of its host.
pub(super) struct Slot<'a> {
    number: u32,
    host: u32,
    offset: usize,
    stays: &'a [Stay],
    traffic: Traffic,
    ceiling: f64,
    own_arrival: OnceCell<Option<Pattern>>,
}

impl<'a> Slot<'a> {
    /// No cell of the host takes more than `ceiling` from its stays, at any time still in question.
    #[inline(always)]
    pub fn new(
        outlook: &Outlook,
        host: u32,
        offset: usize,
        stays: &'a [Stay],
        ceiling: f64,
    ) -> Self {
        let number = host * outlook.crowds.len() as u32 + offset as u32;
        let traffic = outlook.hosts.traffic(host, offset);
        Self { number, host, offset, stays, traffic, ceiling, own_arrival: OnceCell::new() }
    }
}

/// A slot's wear from all but its stays, at one time.
struct Background {
    time: f64,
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

/// What one thread's verdicts work in.
pub(super) struct Room {
    wear: Pattern,
    piece: Pattern,
    /// The wear, and then that of any turn counter.
    flips: Vec<f32>,
    /// The most that retries make of those before a slot can fail.
    hastened: Vec<f32>,
    worn: Vec<usize>,
}

/// Decides whether slots have failed.
pub(super) struct Judge<'a> {
    outlook: &'a Outlook<'a>,
    endurance: Endurance,
    hastening: Hastening,
    /// The most luck that a slot can have, by the rarity of its draw.
    luck_ceilings: [f64; RARITIES],
    arrival_peak: Peak,
    /// An arrival that flips every cell.
    worst_arrival: Pattern,
    /// The least wear that kills each of a slot's cells, weakest first.
    floors: Vec<f64>,
}

impl<'a> Judge<'a> {
    pub fn new(outlook: &'a Outlook<'a>) -> Self {
        let study = outlook.study;
        let masking = study.profile.masking.as_ref();
        let design = masking.map_or(*outlook.design, |_| masking::blurred(outlook.design));
        let (endurance, hastening) = (study.endurance(&design), Hastening::under(masking));
        let floors = endurance.floors().scan(hastening, |it, flips| Some(it.pass(flips)));
        Self {
            outlook,
            floors: floors.take(256).collect(),
            endurance,
            hastening,
            luck_ceilings: std::array::from_fn(|k| {
                -distrs::Normal::ppf(0.5f64.powi(k as i32), 0.0, 1.0)
            }),
            arrival_peak: outlook.arrival.peak(study.rotate),
            worst_arrival: study.profile.blank().filled(1.0),
        }
    }

    pub fn room(&self) -> Room {
        let blank = self.outlook.study.profile.blank();
        let (flips, hastened, worn) = Default::default();
        Room { wear: blank.clone(), piece: blank, flips, hastened, worn }
    }

    /// When a slot fails, if that is clearly within `span`. One that seems to fail earlier has
    /// drawn luck that it is known not to have had, and counting it would bias the estimate low.
    #[inline(always)]
    pub fn failure(&self, slot: &Slot, span: Range<f64>, room: &mut Room) -> Option<f64> {
        const PRECISION: f64 = 1.0 + 1e-6;
        let (mut alive, mut dead) = (span.start.max(0.5), span.end / PRECISION);
        (self.has_failed(slot, dead, room) && !self.has_failed(slot, span.start, room))
            .then_some(())?;
        while dead > alive * PRECISION {
            let middle = (alive * dead).sqrt();
            *if self.has_failed(slot, middle, room) { &mut dead } else { &mut alive } = middle;
        }
        Some(dead)
    }

    /// A rough bound on the slot's hottest cell clears nearly all slots in a few nanoseconds.
    #[inline(always)]
    pub fn has_failed(&self, slot: &Slot, time: f64, room: &mut Room) -> bool {
        let background = self.background(slot, time);
        let counter = if self.outlook.study.rotate {
            background.writes / rotation::PERIOD as f64
        } else {
            0.0
        };
        let bound = self.bound(slot, &background, self.luck_ceilings[rarity(background.luck)]);
        bound.max(counter) + slot.ceiling >= self.endurance.floor(slot.number)
            && self.examine(slot, &background, room)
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
    fn examine(&self, slot: &Slot, background: &Background, room: &mut Room) -> bool {
        let Outlook { study, design, hosts, arrival, .. } = self.outlook;
        let score = distrs::Normal::ppf(background.luck, 0.0, 1.0);
        let (mut bound, mut writes) = (self.bound(slot, background, score), background.writes);
        for (_, line, laps) in self.outlook.lines(slot, background.time) {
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
                Some((cell.checked_sub(room.wear.flips().len())?, endurance))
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
        let is_fatal =
            |worn: &[usize]| worn.len() > spares && masking::is_fatal(study, design, worn, writes);
        let goes_by_count = masking.is_none() || tolerance.is_some();

        // The cells that would be worn if each had the most that any can.
        let (cells, mut hastening) = (|| self.endurance.weakest_first(slot.number), self.hastening);
        let mut suspects = cells().take_while(|it| hastening.pass(it.1) <= bound).map(|it| it.0);
        let is_suspect = if goes_by_count {
            suspects.nth(spares).is_some()
        } else {
            room.worn.clear();
            room.worn.extend(suspects.take(spares + MOST_SUSPECTS));
            room.worn.len() == spares + MOST_SUSPECTS || is_fatal(&room.worn)
        };

        let mut fails_with = |arrival: &Pattern| {
            let most = vectorised!({
                self.add_up(slot, background, score, arrival, room);
                room.wear.max().max(counter(0) as f32)
            });
            let counters = (0..rotation::COUNTER_CELLS).filter(|_| study.rotate);
            room.wear.flips().clone_into(&mut room.flips);
            room.flips.extend(counters.map(|cell| counter(cell) as f32));
            if masking.is_none() {
                return self.endurance.is_exceeded(slot.number, &room.flips, spares);
            }
            let mut worn = self.hastening.worn(cells(), &room.flips, most);
            if goes_by_count {
                return worn.nth(spares).is_some();
            }
            // Where the counter wears far faster than the data, every cell is weaker than `most`.
            let pace = self.hastening.pace_after(spares);
            room.hastened.clear();
            room.hastened.extend(room.flips.iter().map(|flips| flips * pace));
            self.endurance.is_exceeded(slot.number, &room.hastened, spares)
                && is_fatal(&Vec::from_iter(worn))
        };
        let own = || hosts.own_arrival(slot.host, slot.offset);
        // A slot's own arrival takes hundreds of encodings, which the worst one mostly saves.
        is_suspect
            && match background.own_moves {
                true => {
                    fails_with(&self.worst_arrival)
                        && slot.own_arrival.get_or_init(own).as_ref().is_some_and(fails_with)
                }
                false => fails_with(arrival),
            }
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
        let own_moves = slot.traffic.alternates && moves > 3.0 * LIGHT * design.endurance;
        let arrivals = if own_moves { moves } else { moves * slot.traffic.severity };
        Background {
            time,
            crowd_time,
            spread,
            luck,
            skew: (crowd.skew / spread.max(1.0)).min(3.0),
            arrivals,
            own_moves,
            writes: crowd.writes * crowd_time + moves,
        }
    }

    /// Sets the room's wear to the flips of each cell.
    #[inline(always)]
    fn add_up(
        &self,
        slot: &Slot,
        background: &Background,
        score: f64,
        arrival: &Pattern,
        room: &mut Room,
    ) {
        let (outlook, Room { wear, piece, .. }) = (self.outlook, room);
        let (study, time) = (outlook.study, background.time);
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
        let sources = crowd.mean.flips().iter().zip(crowd.deviation.flips()).zip(arrival.flips());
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
            wear.add(piece);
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
