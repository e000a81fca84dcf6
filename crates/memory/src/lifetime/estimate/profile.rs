//! Where a scheme's flips fall, measured over a few laps with every line in a slot of its own.

use super::masking::{Masking, Retries};
use super::pattern::{Pattern, Peak};
use crate::array::{CellArray, unpack};
use crate::lifetime::{Lap, stuck, tally::Tally};
use crate::seed::{Purpose, stream};
use crate::{controller::Store, replay::Contender, rotation};
use nonvol_codec::{Cells, Hint, Line, Scheme, vectorised};
use rand::RngExt;
use rayon::prelude::*;
use std::io;

/// The writes that are played before any is counted, so that learned tables have settled.
const SETTLING: u64 = 20_000;
/// About the most writes that are counted.
const MEASURED: u64 = 4_500_000;
/// The same for a scheme that masks, whose search takes many times longer.
const MEASURED_MASKING: u64 = 130_000;
/// About the most bytes that snapshots of the cells take.
const SNAPSHOT_BYTES: usize = 8 << 20;

pub(in crate::lifetime) struct Profile {
    /// Line i is in shard i mod their number. Lines are independent, so any number gives the same.
    shards: Vec<Shard>,
    plan: Plan,
    /// The flips of each line in a lap, by id.
    pub(super) peaks: Vec<Peak>,
    totals: Vec<f64>,
    /// What stuck cells do, if the scheme masks them.
    pub(super) masking: Option<Masking>,
}

/// A line's move into a slot. Each line is given by its id and by how far the lap has come when it
/// moves, from 0 to 1. `None` is a line that is never written.
pub(super) struct Arrival {
    pub arriving: Option<(u32, f64)>,
    pub leaving: Option<(u32, f64)>,
    /// The line that `leaving` replaced.
    pub earlier: Option<(u32, f64)>,
}

impl Arrival {
    pub const KINDS: usize = 4;

    /// 1 if the arriving line is ever written, and 2 more if the leaving one is.
    pub fn kind(&self) -> usize {
        usize::from(self.arriving.is_some()) + 2 * usize::from(self.leaving.is_some())
    }
}

#[derive(Clone, Copy)]
struct Plan {
    contender: Contender,
    rotate: bool,
    masks: bool,
    settling_laps: u64,
    laps: u64,
    snapshots: u64,
    shards: usize,
}

struct Shard {
    array: CellArray,
    writes: Vec<u64>,
    flips: Vec<Tally>,
    /// With rotation, the cells that a turn flips in each line, packed.
    turn_flips: Vec<u64>,
    /// The packed cells at even steps through a lap.
    snapshots: Vec<Vec<u64>>,
    /// The cells programmed to 1, and all that were programmed.
    programmed: [u64; 2],
    retries: Retries,
}

impl Profile {
    pub fn measure(lap: &Lap, contender: Contender, rotate: bool) -> io::Result<Self> {
        let (scheme, lines) = (contender.build(), lap.line_writes.len());
        let (spare_cells, masks) = (scheme.spare_cells(), stuck::masks(&*scheme));
        // Without spare cells all laps are alike. With them, eight laps take FlipMin through each of
        // its pairs. Noise in single cells biases the estimate low, unless rotation averages it out.
        let wanted = if lap.len < 4096 {
            64
        } else if rotate {
            8
        } else {
            16
        };
        let affordable =
            (if masks { MEASURED_MASKING } else { MEASURED } / lap.len).clamp(2, wanted);
        let plan = Plan {
            contender,
            rotate,
            masks,
            settling_laps: if spare_cells == 0 { 0 } else { SETTLING.div_ceil(lap.len) },
            laps: if spare_cells == 0 { 1 } else { 1 << affordable.ilog2() },
            snapshots: (SNAPSHOT_BYTES / (lines * (Line::BITS + spare_cells) / 8)).clamp(2, 128)
                as u64,
            shards: rayon::current_num_threads().min(8),
        };
        let shards = (0..plan.shards).into_par_iter().map(|shard| plan.play(lap, shard));
        let shards: Vec<Shard> = shards.collect::<io::Result<_>>()?;
        let masking = masks.then(|| Masking::new(shards.iter().map(|shard| &shard.retries)));
        let mut profile = Self { shards, plan, peaks: Vec::new(), totals: Vec::new(), masking };
        let peak = |pattern: &mut Pattern, line| {
            vectorised!({
                pattern.clear();
                profile.add_line(pattern, lap, line, 1.0);
                (pattern.peak(rotate), pattern.sum())
            })
        };
        (profile.peaks, profile.totals) =
            (0..lines as u32).into_par_iter().map_init(|| profile.blank(), peak).unzip();
        Ok(profile)
    }

    /// The scheme, with all that it has learned.
    pub fn scheme(&self) -> &dyn Scheme {
        &*self.shards[0].array.scheme
    }

    /// An array under that scheme, without rotation.
    pub(super) fn array(&self) -> &CellArray {
        &self.shards[0].array
    }

    pub(super) fn blank(&self) -> Pattern {
        Pattern::zero(self.shards[0].array.cells())
    }

    #[inline(always)]
    fn locate(&self, line: u32) -> (&Shard, usize) {
        let shards = self.shards.len() as u32;
        (&self.shards[(line % shards) as usize], (line / shards) as usize)
    }

    /// Adds the flips that a line makes in `laps` laps.
    #[inline(always)]
    pub(super) fn add_line(&self, pattern: &mut Pattern, lap: &Lap, line: u32, laps: f32) {
        let (shard, slot) = self.locate(line);
        let words = shard.array.words();
        let mut weight = laps / self.plan.laps as f32;
        for plane in shard.flips[slot].planes(words) {
            pattern.add_mask(plane, weight);
            weight *= 2.0;
        }
        if self.plan.rotate && self.scheme().compares() {
            let turns = laps * lap.line_writes[line as usize] as f32 / rotation::PERIOD as f32;
            pattern.add_mask(&shard.turn_flips[slot * words..][..words], turns);
        }
    }

    /// All flips that a line makes in a lap.
    pub fn line_flips(&self, line: u32) -> f64 {
        self.totals[line as usize]
    }

    /// The cells that are programmed to 1 and to 0 in a lap, with `more` besides the lines' own.
    pub fn sets_and_resets(&self, more: f64) -> [f64; 2] {
        let [sets, all] =
            [0, 1].map(|at| self.shards.iter().map(|shard| shard.programmed[at]).sum::<u64>());
        let (share, flips) = (sets as f64 / all.max(1) as f64, self.totals.iter().sum::<f64>());
        [share, 1.0 - share].map(|share| share * (flips + more))
    }

    /// By page, bounds on the flips of any of its cells in a lap, with those of turn counters.
    pub(super) fn page_peaks(&self, lap: &Lap) -> Vec<Peak> {
        let mut peaks = vec![Peak::default(); lap.map.pages()];
        for (line, (peak, &writes)) in (0..).zip(self.peaks.iter().zip(&lap.line_writes)) {
            let counter =
                if self.plan.rotate { writes as f32 / rotation::PERIOD as f32 } else { 0.0 };
            let page = &mut peaks[lap.map.page(line) as usize];
            *page = Peak {
                any: page.any.max(peak.any).max(counter),
                even: page.even.max(peak.even).max(counter),
            };
        }
        peaks
    }

    /// The mean flips of these moves, and how many times that a move of each kind makes.
    pub(super) fn mean_move(&self, samples: &[Arrival]) -> (Pattern, [f64; Arrival::KINDS]) {
        let (mut mean, scheme) = (self.blank(), self.scheme());
        if !scheme.compares() {
            mean.flips_mut().fill(1.0);
            return (mean, [1.0; Arrival::KINDS]);
        }
        let stored = |(line, phase): (u32, f64)| {
            let (shard, slot) = self.locate(line);
            let (snapshot, words) = (
                &shard.snapshots[(phase * self.plan.snapshots as f64) as usize],
                shard.array.words(),
            );
            unpack(&snapshot[slot * words..][..words])
        };
        // A zero line may leave in the cells what an earlier line put there. Where that line is not
        // known, the last sample's serves.
        let (mut cells, mut kinds) = (Cells::ZERO, [[0.0; 2]; Arrival::KINDS]);
        for (writes, sample @ &Arrival { arriving, leaving, earlier }) in (0..).zip(samples) {
            let hint = Hint { writes, class: 0 };
            cells = leaving.or(earlier).map_or(cells, stored);
            if leaving.is_none() {
                scheme.encode(&Line::ZERO, hint, &mut cells);
            }
            let before = cells;
            scheme.encode(
                &arriving.map_or(Line::ZERO, |line| scheme.decode(&stored(line))),
                hint,
                &mut cells,
            );
            let flipped: [u64; Cells::WORDS] = std::array::from_fn(|i| before.0[i] ^ cells.0[i]);
            vectorised!(mean.add_mask(&flipped, 1.0 / samples.len() as f32));
            let [moves, flips] = &mut kinds[sample.kind()];
            (*moves, *flips) = (*moves + 1.0, *flips + f64::from(cells.distance(&before)));
        }
        let overall = kinds.iter().map(|[_, flips]| flips).sum::<f64>() / samples.len() as f64;
        (mean, kinds.map(|[moves, flips]| if flips > 0.0 { flips / moves / overall } else { 0.0 }))
    }
}

impl Plan {
    fn play(&self, lap: &Lap, number: usize) -> io::Result<Shard> {
        let own = |store: &Store| {
            (store.line as usize % self.shards == number).then(|| store.line as usize / self.shards)
        };
        let slots = lap.line_writes.len().div_ceil(self.shards);
        let array = CellArray::new(self.contender.build(), false);
        let turn_flips = vec![0; if self.rotate { slots * array.words() } else { 0 }];
        let mut shard = Shard {
            array,
            writes: vec![0; slots],
            flips: vec![Tally::default(); slots],
            turn_flips,
            snapshots: Vec::new(),
            programmed: [0; 2],
            retries: Retries::default(),
        };
        lap.each_initial(|store| {
            if let Some(slot) = own(store) {
                shard.array.write(slot, &store.data, Hint::default());
            }
        })?;

        let (mut buffer, last) = (Vec::new(), self.settling_laps + self.laps - 1);
        for round in 0..=last {
            // The last lap is cut at the middle of each of `snapshots` equal parts.
            let cuts = if round == last { self.snapshots } else { 0 };
            let mut start = 0;
            for end in (0..cuts).map(|part| (2 * part + 1) * lap.len / (2 * cuts)).chain([lap.len])
            {
                let mut pieces =
                    lap.stores.pieces(std::mem::replace(&mut start, end)..end, &mut buffer);
                while let Some(piece) = pieces.read()? {
                    vectorised!(for store in piece {
                        // A restore wipes out all that came before it, so a slow scheme only learns.
                        let skips = self.masks
                            && round < self.settling_laps
                            && store.role != Store::RESTORE;
                        if let Some(slot) = own(store).filter(|_| !skips) {
                            self.write(&mut shard, slot, store, round, lap.len);
                        }
                        store.teach(&mut *shard.array.scheme, self.contender.classes);
                    });
                }
                if end < lap.len {
                    let mut snapshot = Vec::with_capacity(slots * shard.array.words());
                    (0..slots)
                        .for_each(|slot| snapshot.extend_from_slice(shard.array.packed(slot)));
                    shard.snapshots.push(snapshot);
                }
            }
        }
        Ok(shard)
    }

    #[inline(always)]
    fn write(&self, shard: &mut Shard, slot: usize, store: &Store, round: u64, lap_len: u64) {
        // Laps come in pairs with opposite noise. A free cell then flips in exactly one of the
        // two, and a line that is seldom written gets a steady rate from few laps.
        let scramble = |array: &mut CellArray, which: u64| {
            if store.role == Store::RESTORE {
                // The noise after a restore belongs to the next lap.
                let lap = round + which + self.settling_laps % 2;
                let mut rng = stream(lap / 2 * 2 + which, Purpose::FreeCells, store.line.into());
                let opposite = (lap % 2).wrapping_neg();
                array.scramble(slot, || {
                    Cells(rng.random::<[u64; Cells::WORDS]>().map(|noise| noise ^ opposite))
                });
            }
        };
        let hint = Hint {
            writes: shard.writes[slot],
            class: store.forecast.class(self.contender.classes) as u8,
        };
        let (cells, words) = (shard.array.cells(), shard.array.words());
        scramble(&mut shard.array, 0);
        shard.writes[slot] += 1;
        // One write of each line, chosen evenly among them, is also tried as the first of a turn.
        if self.rotate
            && stream(hint.writes, Purpose::MoveSamples, store.line.into())
                .random_range(0..=hint.writes)
                == 0
        {
            let turned = shard.array.load(slot).rotated(cells, cells - rotation::shift(1, cells));
            let mut after = turned;
            shard.array.scheme.encode(&store.data, hint, &mut after);
            (0..words).for_each(|i| shard.turn_flips[slot * words + i] = turned.0[i] ^ after.0[i]);
        }
        let mut change = shard.array.write(slot, &store.data, hint);
        if self.masks && round == self.settling_laps {
            let rng = stream(hint.writes, Purpose::StuckCells, store.line.into());
            shard.retries.sample(&shard.array, slot, &change.programmed, rng, lap_len);
        }
        scramble(&mut shard.array, 1);
        if round >= self.settling_laps {
            shard.programmed[0] += u64::from(change.sets);
            shard.programmed[1] += u64::from(change.sets + change.resets);
            shard.flips[slot].add(&mut change.programmed.0[..words]);
        }
    }
}
