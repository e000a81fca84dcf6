//! The writes that each page has had at any time, without playing the writes between.

use crate::{PAGE_LINES, address_map::AddressMap, controller::Store, spool::Spool};
use std::io;

/// The most counts in the table of checkpoints.
const COUNTS: u64 = 1 << 19;

/// The order in which a lap writes its pages. Written pages are numbered apart, by *rank*.
pub(super) struct PageIndex {
    /// The page of each rank, in rising order.
    pub written: Vec<u32>,
    /// The writes of each rank in a lap.
    pub per_lap: Vec<u64>,
    /// The rank of each write.
    sequence: Spool<u32>,
    /// The writes of each rank so far, after every `stride` writes.
    checkpoints: Vec<u64>,
    stride: u64,
}

impl PageIndex {
    pub fn new(stores: &Spool<Store>, map: &AddressMap) -> io::Result<Self> {
        let mut written: Vec<u32> =
            map.places().iter().map(|place| place / PAGE_LINES as u32).collect();
        written.sort_unstable();
        written.dedup();
        let mut rank_of = vec![0; map.pages()];
        (0..).zip(&written).for_each(|(rank, &page)| rank_of[page as usize] = rank);

        let stride = (stores.len() * written.len() as u64).div_ceil(COUNTS).max(16);
        let (mut sequence, mut checkpoints, mut per_lap) =
            (Spool::default(), Vec::new(), vec![0; written.len()]);
        let mut buffer = Vec::new();
        let mut pieces = stores.pieces(0..stores.len(), &mut buffer);
        while let Some(piece) = pieces.read()? {
            let ranks: Vec<u32> =
                piece.iter().map(|store| rank_of[map.page(store.line) as usize]).collect();
            for (time, &rank) in (sequence.len()..).zip(&ranks) {
                if time % stride == 0 {
                    checkpoints.extend_from_slice(&per_lap);
                }
                per_lap[rank as usize] += 1;
            }
            sequence.append(&ranks)?;
        }
        Ok(Self { written, per_lap, sequence, checkpoints, stride })
    }

    /// A page's rank, if it is ever written.
    pub fn rank(&self, page: u32) -> Option<usize> {
        self.written.binary_search(&page).ok()
    }
}

/// A position in time, which only moves forward.
pub(super) struct PageClock<'a> {
    index: &'a PageIndex,
    pub time: u64,
    /// The writes of each rank up to `time`.
    pub totals: Vec<u64>,
    buffer: Vec<u32>,
}

impl<'a> PageClock<'a> {
    pub fn new(index: &'a PageIndex) -> Self {
        Self { index, time: 0, totals: vec![0; index.written.len()], buffer: Vec::new() }
    }

    /// Jumps to the last checkpoint on the way, if there is one, and counts from there.
    pub fn advance(&mut self, time: u64) -> io::Result<()> {
        let index = self.index;
        let (laps, phase) = (time / index.sequence.len(), time % index.sequence.len());
        let mut to_count = time - self.time;
        if to_count > phase % index.stride {
            to_count = phase % index.stride;
            let checkpoint =
                &index.checkpoints[(phase / index.stride) as usize * self.totals.len()..];
            for ((total, per_lap), so_far) in
                self.totals.iter_mut().zip(&index.per_lap).zip(checkpoint)
            {
                *total = laps * per_lap + so_far;
            }
        }
        let mut pieces = index.sequence.pieces(phase - to_count..phase, &mut self.buffer);
        while let Some(ranks) = pieces.read()? {
            ranks.iter().for_each(|&rank| self.totals[rank as usize] += 1);
        }
        self.time = time;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use bytemuck::Zeroable;

    #[test]
    fn jumps_agree_with_counting_every_write() {
        let (mut map, mut stores) = (AddressMap::default(), Spool::default());
        let mut pages = Vec::new();
        for write in 0..1000u64 {
            let place = map.touch(write * write % 97 * 23).unwrap();
            stores.append(&[Store { line: map.write(place).0, ..Store::zeroed() }]).unwrap();
            pages.push(place / 64);
        }
        let index = PageIndex::new(&stores, &map).unwrap();
        let mut clock = PageClock::new(&index);
        for time in [0, 1, 5, 16, 17, 500, 999, 1000, 1003, 4000, 7777] {
            clock.advance(time).unwrap();
            let count = |page| {
                pages.iter().cycle().take(time as usize).filter(|&other| other == page).count()
                    as u64
            };
            assert_eq!(
                clock.totals,
                index.written.iter().map(count).collect::<Vec<_>>(),
                "at {time}"
            );
        }
    }
}
