//! WHEAL's endurance-aware allocator: pages predicted Heavy or Very Heavy move to the least worn
//! frames, and Normal pages take the worn ones.

use super::{Frames, Layout, Leveller, Swapper, Timer};
use crate::{PAGE_LINES, workload::Class};
use std::cmp::Reverse;

/// The writes that a swap makes.
const COST: u64 = 2 * PAGE_LINES as u64;

struct Allocator {
    timer: Timer,
    /// By page, and all false between ticks.
    above_normal: Vec<bool>,
}

pub(super) fn new(layout: Layout) -> Result<Leveller, &'static str> {
    let timer = layout.interval.map_or(Timer::Epochs, Timer::Every);
    Ok(Leveller::Pages(Box::new(Allocator {
        timer,
        above_normal: vec![false; layout.frames as usize],
    })))
}

impl Swapper for Allocator {
    fn timer(&self) -> Timer {
        self.timer
    }

    /// A page is expected to get as many writes again as it has had in its frame. Moving it saves
    /// the worn frame those writes, but no more than the lead that it has over the fresh one. The
    /// move happens only if that saving exceeds its cost.
    fn choose(&mut self, frames: &mut Frames, forecast: &[(u32, Class)]) -> Vec<(u32, u32)> {
        let heavy = forecast.iter().filter(|&&(_, class)| class >= Class::Heavy);
        let mut heavy: Vec<_> = heavy
            .map(|&(page, class)| (class, frames.frame_of(page)))
            .filter(|&(_, frame)| frames.stay_wear(frame) > COST)
            .collect();
        heavy.sort_unstable_by_key(|&(class, frame)| (Reverse((class, frames.wear(frame))), frame));

        forecast
            .iter()
            .for_each(|&(page, class)| self.above_normal[page as usize] = class > Class::Normal);
        let fresh = frames.least_worn(heavy.len(), |_, page| !self.above_normal[page as usize]);
        forecast.iter().for_each(|&(page, _)| self.above_normal[page as usize] = false);

        let mut fresh = fresh.into_iter().peekable();
        let swap = |(_, worn)| {
            let fresh = fresh.next_if(|&fresh| frames.wear(worn) > frames.wear(fresh) + COST)?;
            Some((worn, fresh))
        };
        heavy.into_iter().filter_map(swap).collect()
    }

    /// The mapping, the writes in the frame's life and in this stay, and the class.
    fn bytes_per_frame(&self) -> u64 {
        4 + 8 + 4 + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn swaps(writes: [u64; 5], forecast: &[(u32, Class)]) -> Vec<(u32, u32)> {
        let mut frames = Frames::new(5);
        frames.note((0..).zip(writes));
        Allocator { timer: Timer::Epochs, above_normal: vec![false; 5] }
            .choose(&mut frames, forecast)
    }

    #[test]
    fn the_heaviest_page_gets_the_least_worn_frame_of_a_normal_page() {
        let forecast =
            [(0, Class::Heavy), (1, Class::VeryHeavy), (2, Class::Medium), (3, Class::Normal)];
        assert_eq!(swaps([900, 500, 1, 20, 10], &forecast), [(1, 4), (0, 3)]);
    }

    #[test]
    fn a_move_must_save_more_than_it_costs() {
        let forecast = [(0, Class::VeryHeavy)];
        assert_eq!(swaps([128, 0, 0, 0, 0], &forecast), []);
        assert_eq!(swaps([628, 500, 500, 500, 500], &forecast), []);
        assert_eq!(swaps([629, 500, 500, 500, 500], &forecast), [(0, 1)]);
    }
}
