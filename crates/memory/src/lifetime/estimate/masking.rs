//! What the estimate needs for a scheme that masks stuck cells: the wear that retries add, and
//! which sets of worn cells are too many.

use crate::array::CellArray;
use crate::lifetime::stuck::{Stuck, set_of};
use crate::lifetime::{Design, MAX_ECP, Study};
use crate::rotation::{self, PERIOD, TURNS};
use crate::seed::{Purpose, stream};
use nonvol_codec::Cells;
use rand::{RngExt, seq::IndexedRandom, seq::index};
use rand_xoshiro::SplitMix64;
use std::{cmp::Reverse, collections::BinaryHeap, sync::OnceLock};

/// The writes that are tried again with stuck cells, and how many such cells each has.
const RETRY_SAMPLES: u64 = 4096;
const RETRY_CELLS: usize = 6;
/// A retry flips cells near the stuck one, and it is cells close together that wear a line out. So
/// its flips count this many times. The factor was fitted to exact runs.
const CROWDING: f64 = 4.5;
/// The share of a slot's writes in which its risk grows e-fold at the end. The turns before that
/// saw too few worn cells to matter.
const LATEST: f64 = 0.02;
/// The fatal sets that stand for all of one size.
const PARTICLES: usize = 400;

/// The flips of some writes, and those that stuck cells would add.
#[derive(Default)]
pub(super) struct Retries {
    flips: u64,
    added: u64,
}

impl Retries {
    /// Shows it a write that has just `programmed` cells. It takes a few among the lap's `writes`.
    pub fn sample(
        &mut self,
        array: &CellArray,
        slot: usize,
        programmed: &Cells,
        mut rng: SplitMix64,
        writes: u64,
    ) {
        if rng.random_range(0..writes) < RETRY_SAMPLES {
            let wanted = array.load(slot);
            let before = wanted.xor(programmed);
            let cells = index::sample(&mut rng, array.cells(), RETRY_CELLS).into_vec();
            self.flips += u64::from(wanted.distance(&before));
            Stuck::new(&cells, array, &before).settle(&*array.scheme, wanted, |flips| {
                self.added += u64::from(flips.distance(&Cells::ZERO));
            });
        }
    }
}

pub(super) struct Masking {
    /// The share by which each stuck cell hastens the death of the next.
    growth: f64,
    /// By ECP entries and then by the number of worn cells.
    risks: [OnceLock<Vec<Risk>>; MAX_ECP + 1],
}

/// The chance that cells chosen at random are too many, under one turn and under any.
#[derive(Clone, Copy, Default, Debug)]
struct Risk {
    one_turn: f64,
    any_turn: f64,
}

/// Maps the wear at which each cell dies, in rising order, to the wear that the slot would have had
/// by then without retries.
#[derive(Clone, Copy)]
pub(super) struct Hastening {
    growth: f64,
    /// The wear at the latest death, with retries and without.
    last: f64,
    plain: f64,
    /// How much faster the wear has grown since.
    pace: f64,
}

impl Hastening {
    /// Without masking, it changes nothing.
    pub fn under(masking: Option<&Masking>) -> Self {
        Self { growth: masking.map_or(0.0, |it| it.growth), last: 0.0, plain: 0.0, pace: 1.0 }
    }

    #[inline(always)]
    fn at(&self, wear: f64) -> f64 {
        self.plain + (wear - self.last) / self.pace
    }

    /// How much faster wear grows after this many more deaths.
    pub fn pace_after(&self, deaths: usize) -> f32 {
        (self.pace + self.growth * deaths as f64) as f32
    }

    /// Maps the next death.
    #[inline(always)]
    pub fn pass(&mut self, wear: f64) -> f64 {
        (self.plain, self.last, self.pace) = (self.at(wear), wear, self.pace + self.growth);
        self.plain
    }

    /// The cells that are worn once each would have had these `flips` without retries, in the order
    /// of their deaths. None has more than `most`.
    pub fn worn(
        mut self,
        mut weakest_first: impl Iterator<Item = (usize, f64)>,
        flips: &[f32],
        most: f32,
    ) -> impl Iterator<Item = usize> {
        // Deaths are in shares of the flips. No cell still to be drawn dies before `safe`.
        let (mut drawn, mut safe) = (BinaryHeap::<Reverse<(u32, u32)>>::with_capacity(64), 0.0f32);
        std::iter::from_fn(move || {
            loop {
                let next = drawn.peek().map_or(f32::INFINITY, |it| f32::from_bits(it.0.0));
                if self.at(next.min(safe).into()) > 1.0 {
                    return None;
                }
                if next <= safe {
                    self.pass(next.into());
                    return drawn.pop().map(|Reverse((_, cell))| cell as usize);
                }
                safe = weakest_first.next().map_or(f32::INFINITY, |(cell, endurance)| {
                    drawn.push(Reverse(((endurance as f32 / flips[cell]).to_bits(), cell as u32)));
                    endurance as f32 / most
                });
            }
        })
    }
}

/// The design whose cells die as evenly worn ones do under a scheme that flips cells at random.
///
/// A cell that is due n flips then gets n ± √n, and the weak ones die at about 0.45 of the mean
/// endurance. That adds 1/n to the variance of the logarithm, which matters only in short lives.
pub(super) fn blurred(design: &Design) -> Design {
    let noise = 1.0 / (0.45 * design.endurance);
    let variation = (design.variation.powi(2).ln_1p() + noise).exp_m1().sqrt();
    Design { endurance: design.endurance * (noise / 2.0).exp(), variation, ..*design }
}

/// Whether these worn cells are too many under one of a slot's latest turns.
pub(super) fn is_fatal(study: &Study, design: &Design, worn: &[usize], writes: f64) -> bool {
    let array = study.profile.array();
    let (stuck, writes) = (Stuck::new(worn, array, &Cells::ZERO), writes as u64);
    let (first, turns) =
        if study.rotate { (rotation::turn(writes), latest_turns(writes as f64)) } else { (0, 1.0) };
    (first..)
        .take(turns.round() as usize)
        .any(|turn| stuck.exceeds(array, turn % TURNS as u8, design.ecp))
}

fn latest_turns(writes: f64) -> f64 {
    (1.0 + LATEST * writes / PERIOD as f64).min(TURNS as f64)
}

impl Masking {
    pub fn new<'a>(retries: impl Iterator<Item = &'a Retries>) -> Self {
        let (flips, added) =
            retries.fold((0, 0), |(flips, added), more| (flips + more.flips, added + more.added));
        let growth = CROWDING * added as f64 / flips.max(1) as f64 / RETRY_CELLS as f64;
        Self { growth, risks: [const { OnceLock::new() }; _] }
    }

    /// The worn cells that a slot survives, if rotation has spread its wear so that any cell is as
    /// likely to be among them as another. It is drawn for the slot, since to try each of its turns
    /// would take a thousand times as long.
    pub fn tolerance(
        &self,
        study: &Study,
        design: &Design,
        slot: u32,
        writes: f64,
    ) -> Option<usize> {
        (study.rotate && writes >= (PERIOD * TURNS) as f64).then(|| {
            let risks =
                self.risks[design.ecp].get_or_init(|| risks(study.profile.array(), design.ecp));
            let luck: f64 = stream(design.seed, Purpose::Tolerance, slot.into()).random();
            let turns = latest_turns(writes);
            risks.partition_point(|risk| risk.any_turn.min(turns * risk.one_turn) <= luck) - 1
        })
    }
}

/// The risk for each number of worn cells, up to one that is so often fatal that no more are
/// allowed.
///
/// The first line to fail is one in a million, too rare to find by trial. But a fatal set stays so
/// when it grows. So the fatal sets of one size are those of the next, less a cell, that are still
/// fatal, and their share is the ratio of the two risks (multilevel splitting).
fn risks(array: &CellArray, ecp: usize) -> Vec<Risk> {
    let mut rng = stream(0, Purpose::Tolerance, u64::MAX);
    let is_fatal = |cells: &[usize], turn| {
        array.scheme.unmasked(&array.unturned(set_of(cells.iter().copied()), turn)) > ecp
    };
    let any = |rng: &mut SplitMix64, size| index::sample(rng, array.cells(), size).into_vec();
    let is_often_fatal =
        |&size: &usize| (0..64).filter(|_| is_fatal(&any(&mut rng, size), 0)).count() >= 4;
    let top = (ecp + 1..array.cells()).step_by(4).find(is_often_fatal).unwrap_or(array.cells());

    let mut risks = vec![Risk::default(); top + 2];
    risks[top + 1] = Risk { one_turn: 1.0, any_turn: 1.0 };
    let (mut larger, mut spread) = (Vec::<Vec<usize>>::new(), 1.0);
    for size in (ecp + 1..=top).rev() {
        let (mut fatal, mut trials) = (Vec::new(), 0);
        while fatal.len() < PARTICLES && trials < 50 * PARTICLES {
            // Each larger set takes its turn, so that few are lost by chance.
            let cells = match larger.get(trials % larger.len().max(1)).cloned() {
                Some(mut cells) => {
                    cells.swap_remove(rng.random_range(0..cells.len()));
                    cells
                }
                None => any(&mut rng, size),
            };
            trials += 1;
            fatal.extend(is_fatal(&cells, 0).then_some(cells));
        }
        if fatal.is_empty() {
            break;
        }
        if (top - size) % 8 == 0 {
            // A set that is fatal under n turns would be counted n times.
            let turns = |set: &Vec<_>| (0..TURNS as u8).filter(|&turn| is_fatal(set, turn)).count();
            let some = fatal.sample(&mut rng, 16).map(|set| TURNS as f64 / turns(set) as f64);
            spread = some.sum::<f64>() / fatal.len().min(16) as f64;
        }
        let above = risks[size + 1];
        let one_turn = above.one_turn * fatal.len() as f64 / trials as f64;
        let any_turn = (one_turn * spread).min(above.any_turn);
        (risks[size], larger) = (Risk { one_turn, any_turn }, fatal);
    }
    risks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lifetime::endurance::Endurance;

    #[test]
    fn deaths_drawn_on_demand_are_those_of_sorting_all_cells() {
        let (endurance, mut all_worn) = (Endurance::new(1e6, 0.25, 570, 1), 0);
        for slot in 0..200u16 {
            let mut rng = stream(0, Purpose::Luck, slot.into());
            let most = 2e5 + 3e3 * f32::from(slot);
            let flips: Vec<f32> = (0..570).map(|_| most * rng.random_range(0.7..1.0)).collect();
            let fresh = Hastening { growth: 0.02 * f64::from(slot % 4), ..Hastening::under(None) };
            let death = |(cell, limit): (usize, f64)| (limit as f32 / flips[cell], cell);
            let mut deaths: Vec<_> = endurance.weakest_first(slot.into()).map(death).collect();
            deaths.sort_by_key(|&(at, cell)| (at.to_bits(), cell));
            let mut hastening = fresh;
            let expected = deaths.iter().take_while(|it| hastening.pass(it.0.into()) <= 1.0);
            let worn: Vec<_> =
                fresh.worn(endurance.weakest_first(slot.into()), &flips, most).collect();
            assert_eq!(worn, expected.map(|it| it.1).collect::<Vec<_>>());
            all_worn += worn.len();
        }
        assert!(all_worn > 1000, "{all_worn}");
    }
}
