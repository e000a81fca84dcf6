//! Runs a page leveller over repeated laps. Unless it counts flips, the estimate follows it as the
//! exact run does, so they make the same swaps.

use super::{Design, Lap, Study, page_clock::PageClock};
use crate::levellers::{Frames, Swapper, Timer};
use crate::{Error, workload::Classes};
use rustc_hash::FxHashMap;
use std::io;

pub(super) struct Paging<'a> {
    lap: &'a Lap,
    pub swapper: Box<dyn Swapper>,
    classes: Option<Classes>,
    pub frames: Frames,
    /// It stands at the latest tick.
    pub clock: PageClock<'a>,
    totals_before: Vec<u64>,
    /// If the leveller counts flips, those of each page since the latest tick.
    flips: Option<FxHashMap<u32, u64>>,
}

impl<'a> Paging<'a> {
    pub fn new(
        study: &Study<'a>,
        design: &Design,
        swapper: Box<dyn Swapper>,
    ) -> Result<Self, Error> {
        Ok(Self {
            lap: study.lap,
            flips: swapper.pace().map(|_| FxHashMap::default()),
            swapper,
            classes: design.leveller.uses_classes.then_some(study.contender.classes),
            frames: Frames::new(study.layout(design)?.frames),
            clock: PageClock::new(&study.lap.pages),
            totals_before: Vec::new(),
        })
    }

    /// Notes the flips of one of the lap's writes.
    pub fn count(&mut self, line: u32, flips: u32) {
        if let Some(by_page) = &mut self.flips {
            let page = self.lap.map.page(line);
            self.swapper.count_write(page);
            *by_page.entry(page).or_default() += u64::from(flips);
        }
    }

    /// The time of the next tick, if one comes.
    pub fn next_tick(&self) -> Option<u64> {
        match self.swapper.timer() {
            Timer::Off => None,
            Timer::Every(interval) => self.clock.time.checked_add(interval),
            Timer::Epochs => Some(self.lap.next_epoch_end(self.clock.time)),
        }
    }

    /// Goes to the tick at `time`, and shows `swapped` the frames and key of each swap once made.
    pub fn tick(
        &mut self,
        time: u64,
        mut swapped: impl FnMut(&Self, [u32; 2], u8),
    ) -> io::Result<()> {
        if let Some(flips) = &mut self.flips {
            self.clock.time = time;
            self.frames.note(flips.drain().filter(|&(_, flips)| flips > 0));
        } else {
            self.note_writes(time)?;
        }
        let forecast = self.classes.map(|classes| self.lap.forecast(time, classes)).transpose()?;
        for (a, b) in self.swapper.choose(&mut self.frames, &forecast.unwrap_or_default()) {
            let key = self.swapper.key();
            self.frames.swap(a, b, key);
            swapped(self, [a, b], key);
        }
        Ok(())
    }

    fn note_writes(&mut self, time: u64) -> io::Result<()> {
        self.totals_before.clone_from(&self.clock.totals);
        self.clock.advance(time)?;
        let writes =
            self.clock.totals.iter().zip(&self.totals_before).map(|(now, before)| now - before);
        self.frames.note(
            self.lap.pages.written.iter().copied().zip(writes).filter(|&(_, writes)| writes > 0),
        );
        Ok(())
    }
}
