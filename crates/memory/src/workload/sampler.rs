//! Divides a trace into epochs, and takes a sample of each page that is written in one.

use super::features::{FEATURES, Moment, Page};
use super::{Forecast, residence::Residence, trend::Trend};
use crate::PAGE_LINES;
use nonvol_codec::{Line, vectorised};
use nonvol_device::{Digital, Picojoules};
use nonvol_trace::Request;
use serde::{Deserialize, Serialize};

/// How samples are taken. Energy is that of the bits that differ, whatever the scheme.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sampling {
    /// The writes in an epoch.
    pub epoch: u32,
    /// The energy of a bit that becomes 1.
    pub set_energy_pj: Picojoules,
    /// The energy of a bit that becomes 0.
    pub reset_energy_pj: Picojoules,
}

impl Sampling {
    /// The longest epoch. The controller holds one epoch's writes in memory.
    pub const MAX_EPOCH: u32 = 1_000_000;

    /// Epochs of this length, with a device's energies.
    pub fn new(epoch: u32, device: &Digital) -> Self {
        Self { epoch, set_energy_pj: device.set_energy_pj, reset_energy_pj: device.reset_energy_pj }
    }
}

/// One page at the end of an epoch in which it was written.
#[derive(Clone)]
pub(crate) struct Sample {
    pub page: u32,
    pub features: [f32; FEATURES.len()],
    /// Its energy in that epoch, and in the next.
    pub energy: f32,
    pub next_energy: f32,
    pub forecast: Forecast,
}

pub(crate) struct Sampler {
    sampling: Sampling,
    pages: Vec<Page>,
    /// The data of each written line, by id.
    image: Vec<Line>,
    /// The writes so far, and those of them in this epoch.
    time: u64,
    into_epoch: u32,
    epoch: u64,
    written: Vec<u32>,
    /// The last epoch's samples, which wait for their next energy.
    waiting: Vec<Sample>,
    residence: Residence,
    trend: Trend,
}

impl Sampler {
    /// The statistics kept for each page.
    pub const PAGE_BYTES: usize = size_of::<Page>() + size_of::<[u32; PAGE_LINES]>();

    pub fn new(sampling: Sampling) -> Self {
        let (pages, image, written, waiting, residence, trend) = Default::default();
        Self {
            sampling,
            pages,
            image,
            time: 0,
            into_epoch: 0,
            epoch: 0,
            written,
            waiting,
            residence,
            trend,
        }
    }

    /// A place's page and the line's bit in its masks. Pages and lines come in order of first use.
    #[inline(always)]
    fn touch(&mut self, place: u32) -> (&mut Page, u64) {
        let page = place as usize / PAGE_LINES;
        if page == self.pages.len() {
            self.pages.push(Page::new(self.time));
            self.residence.add_page();
        }
        self.pages[page].catch_up(self.epoch);
        (&mut self.pages[page], 1 << (place as usize % PAGE_LINES))
    }

    fn moment(&self) -> Moment {
        let late = self.into_epoch >= self.sampling.epoch - self.sampling.epoch / 4;
        Moment { time: self.time, late }
    }

    pub fn read(&mut self, place: u32) {
        let moment = self.moment();
        let (page, line) = self.touch(place);
        page.read(line, moment);
        self.residence.enter(place);
    }

    /// Notes a write to the line with this id, and says whether that ends the epoch.
    pub fn write(&mut self, place: u32, id: u32, request: &Request) -> bool {
        if id as usize == self.image.len() {
            self.image.push(request.old);
        }
        let (new, old) =
            (&request.data, std::mem::replace(&mut self.image[id as usize], request.data));
        let (sets, resets) = vectorised!((new.ones_beyond(&old), old.ones_beyond(new)));
        let energy = self.sampling.set_energy_pj * sets.into()
            + self.sampling.reset_energy_pj * resets.into();

        let moment = self.moment();
        let (page, line) = self.touch(place);
        let (was_read, was_idle) = (page.read_not_written & line != 0, page.is_idle());
        page.write(line, new, sets + resets, energy.0, moment);
        if was_idle {
            self.written.push(place / PAGE_LINES as u32);
        }
        if was_read {
            self.residence.leave(place);
        }
        self.time += 1;
        self.into_epoch += 1;
        self.into_epoch == self.sampling.epoch
    }

    /// Takes this epoch's samples, and gives those of the epoch before, which are now complete.
    pub fn end_epoch(&mut self) -> Vec<Sample> {
        let mut complete = std::mem::take(&mut self.waiting);
        for sample in &mut complete {
            let page = &mut self.pages[sample.page as usize];
            page.catch_up(self.epoch);
            sample.next_energy = page.energy();
        }
        self.trend.learn(&complete);

        let horizon = self.residence.end_epoch();
        let sample = |page: u32| {
            let record = &self.pages[page as usize];
            let cached = self.residence.count_within(page, record.read_not_written, horizon);
            let statistics = record.statistics(self.time, self.sampling.epoch, cached as f32);
            let (features, energy) = (self.trend.extend(statistics), record.energy());
            Sample { page, features, energy, next_energy: 0.0, forecast: Forecast::UNSEEN }
        };
        self.waiting = self.written.drain(..).map(sample).collect();
        (self.epoch, self.into_epoch) = (self.epoch + 1, 0);
        complete
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Page 0 is written in epochs 0 and 2, and page 1 fills the rest of each epoch of four writes.
    #[test]
    fn features_and_labels_of_a_worked_case() {
        let sampling = Sampling {
            epoch: 4,
            set_energy_pj: Picojoules(1.0),
            reset_energy_pj: Picojoules(10.0),
        };
        let mut sampler = Sampler::new(sampling);
        let mut epoch = |reads: &[u32], writes: [(u32, u64); 4]| {
            reads.iter().for_each(|&place| sampler.read(place));
            for (place, word) in writes {
                let data = Line(std::array::from_fn(|i| if i == 0 { word } else { 0 }));
                sampler.write(place, place / 64, &Request { data, ..Request::default() });
            }
            sampler.end_epoch()
        };
        assert!(epoch(&[0, 5], [(0, 0b111), (64, 1), (64, 1), (64, 1)]).is_empty());
        let first = epoch(&[], [(64, 3); 4]);
        assert_eq!(
            first.iter().map(|s| (s.page, s.energy, s.next_energy)).collect::<Vec<_>>(),
            [(0, 3.0, 0.0), (1, 1.0, 1.0)]
        );
        epoch(&[6], [(64, 3), (64, 3), (0, 0b110), (0, 0b1110)]);
        let third = epoch(&[], [(64, 3); 4]);

        // FPC takes 7 and then 11 bits for the one word, and 12 for the two runs of zeros.
        let expected = [2, 1, 1, 1, 15, 21, 11, 0, 3, 4, 1, 1, 0, 2, 1, 3, 3, 14, 1, 12];
        assert_eq!(third[1].features[..20], expected.map(|x| (x as f32).ln_1p()));
        // No line that was read came back in the third epoch, so none counts as cached.
        assert_eq!(third[1].features[20..25], [0.0, 0.0, 14.0 / 3.0, 3.5, 63.0].map(f32::ln_1p));
        assert_eq!(FEATURES[crate::workload::features::MEAN_ENERGY], "mean_energy");
    }
}
