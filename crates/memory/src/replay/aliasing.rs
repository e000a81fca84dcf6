//! The lines that come to share a place when a config drops their high address bits.

use crate::{PAGE_BYTES, PAGE_LINES, address_map::AddressMap, controller::Access};
use rustc_hash::FxHashMap;

/// For each page, one bit for each line that is read or written.
#[derive(Default)]
pub(super) struct Touched(Vec<u64>);

impl Touched {
    pub fn enter(&mut self, accesses: &[Access], map: &AddressMap) {
        self.0.resize(map.pages(), 0);
        for place in accesses.iter().map(|access| access.place as usize) {
            self.0[place / PAGE_LINES] |= 1 << (place % PAGE_LINES);
        }
    }

    /// The lines whose address, modulo `capacity`, is also that of another.
    pub fn aliased(&self, map: &AddressMap, capacity: u64) -> u64 {
        let frame = |page: u32| map.address(page * PAGE_LINES as u32) % capacity / PAGE_BYTES;
        let pages = (0..).zip(&self.0).map(|(page, &lines)| (frame(page), lines));
        let mut taken = FxHashMap::<u64, (u64, u64)>::default();
        for (frame, lines) in pages.clone() {
            let (once, twice) = taken.entry(frame).or_default();
            (*once, *twice) = (*once | lines, *twice | *once & lines);
        }
        pages.map(|(frame, lines)| u64::from((lines & taken[&frame].1).count_ones())).sum()
    }
}
