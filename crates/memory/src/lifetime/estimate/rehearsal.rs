//! Plays a few laps with every line in a slot of its own, and counts the flips of each cell.

use super::masking::Retries;
use crate::lifetime::{Lap, stuck, tally::Tally};
use crate::seed::{Purpose, stream};
use crate::{array::CellArray, controller::Store, replay::Contender, rotation};
use nonvol_codec::{Cells, Hint, Line, vectorised};
use rand::RngExt;
use std::io;

/// The writes that are played before any is counted, so that learned tables have settled.
const SETTLING: u64 = 20_000;
/// About the most writes that are counted.
const MEASURED: u64 = 4_500_000;
/// The same for a scheme that masks, whose search takes many times longer.
const MEASURED_MASKING: u64 = 130_000;
/// About the most bytes that snapshots of the cells take.
const SNAPSHOT_BYTES: usize = 8 << 20;

#[derive(Clone, Copy)]
pub(super) struct Plan {
    contender: Contender,
    pub rotate: bool,
    pub masks: bool,
    settling_laps: u64,
    /// The laps that are counted.
    pub laps: u64,
    snapshots: u64,
    pub shards: usize,
}

/// What was counted for some of the lines.
pub(super) struct Shard {
    pub array: CellArray,
    writes: Vec<u64>,
    pub flips: Vec<Tally>,
    /// With rotation, the cells that a turn flips in each line, packed.
    pub turn_flips: Vec<u64>,
    /// The packed cells at even steps through a lap.
    pub snapshots: Vec<Vec<u64>>,
    /// The cells programmed to 1, and all that were programmed.
    pub programmed: [u64; 2],
    pub retries: Retries,
}

impl Plan {
    pub fn new(lap: &Lap, contender: Contender, rotate: bool) -> Self {
        let (scheme, lines) = (contender.build(), lap.lines());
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
        Self {
            contender,
            rotate,
            masks,
            settling_laps: if spare_cells == 0 { 0 } else { SETTLING.div_ceil(lap.len) },
            laps: if spare_cells == 0 { 1 } else { 1 << affordable.ilog2() },
            snapshots: (SNAPSHOT_BYTES / (lines * (Line::BITS + spare_cells) / 8)).clamp(2, 128)
                as u64,
            shards: rayon::current_num_threads().min(8),
        }
    }

    /// Plays the lines of one shard.
    pub fn play(&self, lap: &Lap, number: usize) -> io::Result<Shard> {
        let own = |store: &Store| {
            (store.line as usize % self.shards == number).then(|| store.line as usize / self.shards)
        };
        let slots = lap.lines().div_ceil(self.shards);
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
                        match own(store) {
                            // A restore wipes out all before it, so a slow scheme only learns.
                            Some(slot) if self.masks && round < self.settling_laps => {
                                if round + 1 == self.settling_laps {
                                    self.scramble(&mut shard.array, slot, store, round, 1);
                                }
                            }
                            Some(slot) => self.write(&mut shard, slot, store, round, lap.len),
                            None => {}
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

    /// Sets a line's free cells at random before its restore, if `which` is 0, or after it.
    ///
    /// Laps come in pairs with opposite noise. A free cell then flips in exactly one of the two,
    /// and a line that is seldom written gets a steady rate from few laps.
    #[inline(always)]
    fn scramble(&self, array: &mut CellArray, slot: usize, store: &Store, round: u64, which: u64) {
        if store.role == Store::RESTORE {
            // The noise after a restore belongs to the next lap.
            let lap = round + which + self.settling_laps % 2;
            let mut rng = stream(lap / 2 * 2 + which, Purpose::FreeCells, store.line.into());
            let opposite = (lap % 2).wrapping_neg();
            array.scramble(slot, || {
                Cells(rng.random::<[u64; Cells::WORDS]>().map(|noise| noise ^ opposite))
            });
        }
    }

    #[inline(always)]
    fn write(&self, shard: &mut Shard, slot: usize, store: &Store, round: u64, lap_len: u64) {
        let hint = Hint {
            writes: shard.writes[slot],
            class: store.forecast.class(self.contender.classes) as u8,
        };
        let (cells, words) = (shard.array.cells(), shard.array.words());
        self.scramble(&mut shard.array, slot, store, round, 0);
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
        self.scramble(&mut shard.array, slot, store, round, 1);
        if round >= self.settling_laps {
            shard.programmed[0] += u64::from(change.sets);
            shard.programmed[1] += u64::from(change.sets + change.resets);
            shard.flips[slot].add(&mut change.programmed.0[..words]);
        }
    }
}
