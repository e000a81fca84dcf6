//! Hot/cold swapping (after Zhou and others, ISCA 2009), on 4 KiB pages: the frame written most in
//! an interval swaps with the one written least in its life.

use super::{Frames, Layout, Leveller, Swapper, Timer};
use crate::workload::Class;
use std::cmp::Reverse;

struct HotCold {
    interval: u64,
}

pub(super) fn new(layout: Layout) -> Result<Leveller, &'static str> {
    Ok(Leveller::Pages(Box::new(HotCold { interval: layout.interval.unwrap_or(10_000) })))
}

impl Swapper for HotCold {
    fn timer(&self) -> Timer {
        Timer::Every(self.interval)
    }

    fn choose(&mut self, frames: &mut Frames, _: &[(u32, Class)]) -> Vec<(u32, u32)> {
        let hottest =
            frames.recent().iter().max_by_key(|&&(frame, writes)| (writes, Reverse(frame)));
        let Some(&(hot, _)) = hottest else { return Vec::new() };
        let hot_page = frames.page_in(hot);
        frames
            .least_worn(1, |_, page| page != hot_page)
            .into_iter()
            .map(|cold| (hot, cold))
            .collect()
    }

    /// The mapping, and the writes in the frame's life and in this interval.
    fn bytes_per_frame(&self) -> u64 {
        4 + 8 + 4
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_hot_page_wears_four_frames_evenly() {
        let (mut frames, mut leveller) = (Frames::new(4), HotCold { interval: 1000 });
        for _ in 0..4 {
            frames.note([(0, 1000)].into_iter());
            leveller.choose(&mut frames, &[]).into_iter().for_each(|(a, b)| frames.swap(a, b, 0));
        }
        assert_eq!([0, 1, 2, 3].map(|frame| frames.wear(frame)), [1128; 4]);
    }
}
