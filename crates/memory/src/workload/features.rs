//! Page statistics, and the features that they give at the end of each epoch.

use super::{Forecast, residence::Residence, trend::Trend};
use crate::PAGE_LINES;
use nonvol_codec::{Line, schemes::Fpc, vectorised};
use nonvol_device::{Digital, Picojoules};
use nonvol_trace::Request;
use serde::{Deserialize, Serialize};

/// The names of a page's features. They use only requests already seen, and each but `trend_chance`
/// is given as ln(1 + x). Times are in writes, and "late" is the epoch's last quarter.
pub const FEATURES: [&str; STATISTICS + 2] = [
    "writes",
    "reads",
    "lines_written",
    "flips_per_write",
    "zero_words_per_write",
    "compressed_bits_per_write",
    "energy",
    "energy_one_epoch_ago",
    "energy_two_epochs_ago",
    "since_read",
    "since_write",
    "late_energy",
    "late_reads",
    "lines_read_not_written",
    "lines_newly_read_not_written",
    "total_writes",
    "total_reads",
    "total_energy",
    "total_lines_written",
    "age",
    "lines_cached",
    "energy_cached",
    "total_energy_per_write",
    "mean_energy",
    "lines_never_written",
    "trend_chance",
    "trend_energy",
];

/// The features that come from the page alone. The [`Trend`] adds the others.
pub(super) const STATISTICS: usize = 25;
/// The place of `mean_energy`.
pub(super) const MEAN_ENERGY: usize = 23;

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

/// What a page did in the current epoch.
#[derive(Clone, Copy, Default)]
struct Activity {
    writes: u32,
    reads: u32,
    late_reads: u32,
    flips: u32,
    zero_words: u32,
    compressed_bits: u32,
    energy: f32,
    late_energy: f32,
    /// One bit for each line.
    written: u64,
    read: u64,
}

#[derive(Clone, Copy, Default)]
struct Page {
    /// The epoch that `now` describes. A page catches up when it is next touched.
    epoch: u64,
    now: Activity,
    earlier_energy: [f32; 2],
    first_touch: u64,
    last_read: u64,
    last_write: u64,
    /// A line that was read is in the cache, and may come back dirty.
    read_not_written: u64,
    ever_written: u64,
    total_writes: u64,
    total_reads: u64,
    total_energy: f64,
}

impl Page {
    #[inline(always)]
    fn catch_up(&mut self, epoch: u64) {
        if self.epoch != epoch {
            self.earlier_energy = match epoch - self.epoch {
                1 => [self.now.energy, self.earlier_energy[0]],
                2 => [0.0, self.now.energy],
                _ => [0.0; 2],
            };
            (self.epoch, self.now) = (epoch, Activity::default());
        }
    }

    /// `cached` is the number of lines that are likely to be in the cache still.
    fn statistics(&self, time: u64, epoch: u32, cached: f32) -> [f32; STATISTICS] {
        let now = &self.now;
        let per_write = |total: u32| total as f32 / now.writes as f32;
        let lines = |mask: u64| mask.count_ones() as f32;
        let (age, total_energy) = ((time - self.first_touch) as f32, self.total_energy as f32);
        let energy_per_write = total_energy / self.total_writes as f32;
        let dirty_share = self.total_writes as f32 / (self.total_reads as f32 - cached).max(1.0);
        [
            now.writes as f32,
            now.reads as f32,
            lines(now.written),
            per_write(now.flips),
            per_write(now.zero_words),
            per_write(now.compressed_bits),
            now.energy,
            self.earlier_energy[0],
            self.earlier_energy[1],
            (time - self.last_read) as f32,
            (time - self.last_write) as f32,
            now.late_energy,
            now.late_reads as f32,
            lines(self.read_not_written),
            lines(self.read_not_written & now.read),
            self.total_writes as f32,
            self.total_reads as f32,
            total_energy,
            lines(self.ever_written),
            age,
            cached,
            cached * dirty_share.min(1.0) * energy_per_write,
            energy_per_write,
            total_energy / (age / epoch as f32 + 1.0),
            lines(!self.ever_written),
        ]
        .map(f32::ln_1p)
    }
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
            self.pages.push(Page { first_touch: self.time, ..Page::default() });
            self.residence.add_page();
        }
        self.pages[page].catch_up(self.epoch);
        (&mut self.pages[page], 1 << (place as usize % PAGE_LINES))
    }

    fn is_late(&self) -> bool {
        self.into_epoch >= self.sampling.epoch - self.sampling.epoch / 4
    }

    pub fn read(&mut self, place: u32) {
        let (time, late) = (self.time, self.is_late());
        let (page, line) = self.touch(place);
        page.now.reads = page.now.reads.saturating_add(1);
        page.now.late_reads = page.now.late_reads.saturating_add(late.into());
        page.now.read |= line;
        page.read_not_written |= line;
        page.last_read = time;
        page.total_reads += 1;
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

        let (time, late) = (self.time, self.is_late());
        let (page, line) = self.touch(place);
        page.now.writes += 1;
        page.now.flips += sets + resets;
        page.now.zero_words += new.words32().iter().filter(|&&word| word == 0).count() as u32;
        page.now.compressed_bits += Fpc::bits(new) as u32;
        page.now.energy += energy.0 as f32;
        page.now.late_energy += if late { energy.0 as f32 } else { 0.0 };
        page.now.written |= line;
        let was_read = page.read_not_written & line != 0;
        page.read_not_written &= !line;
        page.ever_written |= line;
        page.last_write = time;
        page.total_writes += 1;
        page.total_energy += energy.0;
        if page.now.writes == 1 {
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
            sample.next_energy = page.now.energy;
        }
        self.trend.learn(&complete);

        let horizon = self.residence.end_epoch();
        let sample = |page: u32| {
            let record = &self.pages[page as usize];
            let cached = self.residence.count_within(page, record.read_not_written, horizon);
            let statistics = record.statistics(self.time, self.sampling.epoch, cached as f32);
            let (features, energy) = (self.trend.extend(statistics), record.now.energy);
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
        assert_eq!(FEATURES[MEAN_ENERGY], "mean_energy");
    }
}
