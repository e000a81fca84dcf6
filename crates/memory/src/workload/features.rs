//! One page's statistics, and the features that they give at the end of an epoch.

use nonvol_codec::{Line, schemes::Fpc};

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

/// The features that come from the page alone. The trend adds the others.
pub(super) const STATISTICS: usize = 25;
/// The place of `mean_energy`.
pub(super) const MEAN_ENERGY: usize = 23;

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
pub(super) struct Page {
    /// The epoch that `now` describes. A page catches up when it is next touched.
    epoch: u64,
    now: Activity,
    earlier_energy: [f32; 2],
    first_touch: u64,
    last_read: u64,
    last_write: u64,
    /// A line that was read is in the cache, and may come back dirty.
    pub read_not_written: u64,
    ever_written: u64,
    total_writes: u64,
    total_reads: u64,
    total_energy: f64,
}

/// When a request comes: the writes so far, and whether that is late in the epoch.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub time: u64,
    pub late: bool,
}

impl Page {
    pub fn new(first_touch: u64) -> Self {
        Self { first_touch, ..Self::default() }
    }

    /// Whether it has had no write in its epoch.
    pub fn is_idle(&self) -> bool {
        self.now.writes == 0
    }

    /// Its energy in its epoch.
    pub fn energy(&self) -> f32 {
        self.now.energy
    }

    /// Notes a read of the line with this bit in the masks.
    #[inline(always)]
    pub fn read(&mut self, line: u64, Moment { time, late }: Moment) {
        self.now.reads = self.now.reads.saturating_add(1);
        self.now.late_reads = self.now.late_reads.saturating_add(late.into());
        self.now.read |= line;
        self.read_not_written |= line;
        self.last_read = time;
        self.total_reads += 1;
    }

    /// The same for a write.
    #[inline(always)]
    pub fn write(&mut self, line: u64, data: &Line, flips: u32, energy: f64, moment: Moment) {
        let Moment { time, late } = moment;
        self.now.writes += 1;
        self.now.flips += flips;
        self.now.zero_words += data.words32().iter().filter(|&&word| word == 0).count() as u32;
        self.now.compressed_bits += Fpc::bits(data) as u32;
        self.now.energy += energy as f32;
        self.now.late_energy += if late { energy as f32 } else { 0.0 };
        self.now.written |= line;
        self.read_not_written &= !line;
        self.ever_written |= line;
        self.last_write = time;
        self.total_writes += 1;
        self.total_energy += energy;
    }

    #[inline(always)]
    pub fn catch_up(&mut self, epoch: u64) {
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
    pub fn statistics(&self, time: u64, epoch: u32, cached: f32) -> [f32; STATISTICS] {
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
