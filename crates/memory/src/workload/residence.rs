//! How long lines stay in the cache, which tells which of them are yet to be written back.
//!
//! Each read pushes a line out of the cache, so a stay is counted in reads.

use crate::PAGE_LINES;

#[derive(Default)]
pub(super) struct Residence {
    reads: u32,
    /// The count of reads when each line was last read, page by page.
    arrivals: Vec<[u32; PAGE_LINES]>,
    /// The stays that ended in this epoch, and the sum of their bits as `f32`s.
    stays: u64,
    bits: u64,
}

impl Residence {
    pub fn add_page(&mut self) {
        self.arrivals.push([0; PAGE_LINES]);
    }

    fn arrival(&mut self, place: u32) -> &mut u32 {
        &mut self.arrivals.as_flattened_mut()[place as usize]
    }

    pub fn enter(&mut self, place: u32) {
        self.reads = self.reads.wrapping_add(1);
        *self.arrival(place) = self.reads;
    }

    pub fn leave(&mut self, place: u32) {
        let stay = self.reads.wrapping_sub(*self.arrival(place));
        self.stays += 1;
        self.bits += u64::from((stay as f32 + 1.0).to_bits());
    }

    /// One and a half usual stays. A float's bits rise as its logarithm does, so their mean gives
    /// the geometric mean to within 6 %.
    pub fn end_epoch(&mut self) -> u32 {
        let usual = f32::from_bits((self.bits / self.stays.max(1)) as u32);
        (self.stays, self.bits) = (0, 0);
        (1.5 * usual) as u32
    }

    /// How many of these lines of a page were read less than `horizon` reads ago.
    pub fn count_within(&self, page: u32, lines: u64, horizon: u32) -> u32 {
        let arrivals = self.arrivals[page as usize].iter().enumerate();
        let is_recent = |arrival| self.reads.wrapping_sub(arrival) < horizon;
        let recent = arrivals.fold(0, |mask, (line, &at)| mask | u64::from(is_recent(at)) << line);
        (lines & recent).count_ones()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stays of 3 and 15 reads give a horizon of 1.5 × √(4 × 16).
    #[test]
    fn lines_count_until_half_a_stay_after_the_usual_one() {
        let mut residence = Residence { reads: u32::MAX - 5, ..Residence::default() };
        residence.add_page();
        (0..20).for_each(|line| residence.enter(line));
        [16, 4].into_iter().for_each(|line| residence.leave(line));
        assert_eq!((residence.end_epoch(), residence.end_epoch()), (12, 0));
        assert_eq!(residence.count_within(0, 0xfffff & !(1 << 16), 12), 11);
    }
}
