//! NVMain's config files. A key that is left out takes NVMain's default.

mod energy;
mod keys;
mod unmodelled;

use super::mapping::{Field, Mapping, Organisation};
use super::system::{Closing, Gaps, Refresh, Scheduler, System, WriteQueue};
use energy::Prices;
use keys::Keys;
use nonvol_codec::Line;
use serde::Serialize;
use std::fmt;

/// The most requests in a queue, and the most subarrays in a bank.
const MOST: u32 = 4096;
/// The most subarrays in a memory.
const MOST_SUBARRAYS: usize = 1 << 18;
/// The most refreshes within the time of one command. Each is played while a request waits.
const MOST_REFRESHES: u64 = 4096;

/// The memory that a config describes.
#[derive(Clone, Debug)]
pub struct Config {
    pub(super) system: System,
    /// The cycles for which a write programs its cells.
    pub(super) pulse: u64,
    pub(super) cpu_hz: f64,
    pub(super) follows_clock: bool,
    pub(crate) prices: Prices,
    /// The keys that are not followed as they are written.
    pub notes: Vec<Note>,
}

/// A key that is not followed as it is written.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Note {
    /// The key.
    pub key: String,
    /// Its line, from 1, unless it is missing.
    pub line: Option<usize>,
    /// What becomes of it, as the rest of a sentence that starts with the key.
    pub text: String,
}

/// Why a config cannot be used.
#[derive(Debug, thiserror::Error)]
pub struct ConfigError {
    /// The line at fault, from 1, if one is.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
}

impl fmt::Display for ConfigError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.line.map_or(Ok(()), |line| write!(out, "line {line}: "))?;
        out.write_str(&self.cause)
    }
}

impl Config {
    /// Reads the text of a config.
    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        let mut all = Keys::new(text);
        let keys = &mut all;
        let mhz = keys.megahertz("CLK", 666.0)?;
        let (mapping, gaps) = (mapping(keys)?, gaps(keys, mhz)?);
        if !keys.any_read() {
            let cause = "this is not an NVMain config, which has lines such as `CLK 400`".into();
            return Err(ConfigError { line: None, cause });
        }
        unmodelled::check(keys)?;
        let (scheduler, queue, write_queue) = controller(keys)?;
        let closings =
            [("0", Closing::Never), ("1", Closing::WhenUnwanted), ("2", Closing::AtOnce)];
        let system = System {
            bus_hz: mhz * 1e6,
            mapping,
            gaps,
            scheduler,
            queue,
            write_queue,
            closing: keys.choice("ClosePage", Closing::WhenUnwanted, &closings)?,
            refresh: refresh(keys, &mapping, mhz)?.filter(|_| scheduler != Scheduler::Perfect),
            writes_open_rows: true,
        };
        if keys.count("ScheduleScheme", 2, 0..=2)? != 2 && mapping.count(Field::Rank) > 1 {
            keys.note("ScheduleScheme", "is not modelled: commands go bank by bank, as under 2");
        }
        let (bus, chip) =
            (keys.count("BusWidth", 64, 1..=MOST)?, keys.count("DeviceWidth", 8, 1..=MOST)?);
        if u64::from(bus * keys.count("RATE", 2, 1..=64)?) * gaps.burst != Line::BITS as u64 {
            keys.note(
                "BusWidth",
                "× RATE × tBURST is not 512 bits, but every request is one 64-byte line",
            );
        }
        let pulse = pulse(keys, mhz)?;
        check_waits(keys, &system)?;
        Ok(Self {
            system,
            pulse,
            cpu_hz: keys.megahertz("CPUFreq", 2000.0)? * 1e6,
            follows_clock: !keys.flag("IgnoreTraceCycle", false)?,
            prices: Prices::read(keys, &system, bus.div_ceil(chip), mapping.count(Field::Bank))?,
            notes: all.into_notes(),
        })
    }

    /// The bytes that addresses can reach.
    pub fn capacity(&self) -> u64 {
        (Line::BYTES as u64) << self.system.mapping.line_bits()
    }

    pub(crate) fn ranks(&self) -> usize {
        self.system.mapping.count(Field::Channel) * self.system.mapping.count(Field::Rank)
    }
}

fn mapping(keys: &mut Keys) -> Result<Mapping, ConfigError> {
    let mut count = |key, default, most| {
        let count = keys.count(key, default, 1..=most)?;
        if !count.is_power_of_two() {
            let used = 1u32 << count.ilog2();
            keys.note(
                key,
                format!("is not a power of two, so addresses reach only {used}, as in NVMain"),
            );
        }
        Ok(count)
    };
    let channels = count("CHANNELS", 2, Organisation::MAX_CHANNELS)?;
    let ranks = count("RANKS", 2, Organisation::MAX_BANKS)?;
    let banks = count("BANKS", 8, Organisation::MAX_BANKS)?;
    let (rows, columns) = (count("ROWS", 65536, 1 << 30)?, count("COLS", 32, 1 << 30)?);
    let height = count("MATHeight", 1 << rows.ilog2(), rows)?;
    let order = keys.text("AddressMappingScheme").unwrap_or("R:SA:RK:BK:CH:C").parse();
    let order = order.map_err(|cause| keys.refuse("AddressMappingScheme", cause))?;
    let counts = [rows / height, channels, ranks, banks, height, columns];
    let mapping = Mapping::new(order, counts, keys.count("RBSize", 32, 1..=1 << 30)?);

    let banks = mapping.count(Field::Rank) * mapping.count(Field::Bank);
    if banks > Organisation::MAX_BANKS as usize {
        return Err(
            keys.refuse("BANKS", format!("× RANKS must be at most {}", Organisation::MAX_BANKS))
        );
    }
    if banks * mapping.count(Field::Channel) * mapping.count(Field::Subarray) > MOST_SUBARRAYS {
        return Err(keys.refuse("MATHeight", format!("makes more than {MOST_SUBARRAYS} subarrays")));
    }
    if !(6..=44).contains(&mapping.line_bits()) {
        return Err(keys.refuse("ROWS", "and the other counts must make from 4 KiB to 1 PiB"));
    }
    Ok(mapping)
}

fn gaps(keys: &mut Keys, mhz: f64) -> Result<Gaps, ConfigError> {
    let off_chip = keys.cycles("OffChipLatency", 10, mhz)?;
    let buses = [("OffChipBus", off_chip), ("OnChipBus", 0)];
    let way_back = keys.choice("INTERCONNECT", off_chip, &buses)?;
    let activates = keys.count("RAW", 4, 1..=MOST)? as usize;
    let mut time = |key, default| keys.cycles(key, default, mhz);
    Ok(Gaps {
        rcd: time("tRCD", 9)?,
        rp: time("tRP", 9)?,
        ras: time("tRAS", 24)?,
        cas: time("tCAS", 10)?,
        cwd: time("tCWD", 7)?,
        burst: time("tBURST", 4)?,
        al: time("tAL", 0)?,
        ccd: time("tCCD", 4)?,
        rtp: time("tRTP", 5)?,
        wr: time("tWR", 10)?,
        wtr: time("tWTR", 5)?,
        rtrs: time("tRTRS", 1)?,
        ost: time("tOST", 1)?,
        rrd: time("tRRDR", 5)?,
        ppd: time("tPPD", 0)?,
        faw: time("tRAW", 20)?,
        activates,
        after_read: way_back,
        after_write: way_back,
    })
}

/// The scheduler, the size of the main queue, and the queue for writes.
fn controller(keys: &mut Keys) -> Result<(Scheduler, usize, Option<WriteQueue>), ConfigError> {
    let starvation = keys.count("StarvationThreshold", 4, 0..=u32::MAX)?;
    let mut count = |key, default, least| Ok(keys.count(key, default, least..=MOST)? as usize);
    let (shared, reads) = (count("QueueSize", 32, 1)?, count("ReadQueueSize", 32, 1)?);
    let size = count("WriteQueueSize", 8, 1)?;
    let (high, low) = (count("HighWaterMark", 8, 1)?.min(size), count("LowWaterMark", 0, 0)?);
    let writes = WriteQueue {
        size,
        high,
        low: if low > high { 0 } else { low.min(high - 1) },
        eager: false,
    };

    let first_ready = Scheduler::FrFcfs { starvation };
    let (plain, split) = ((first_ready, shared, None), (first_ready, reads, Some(writes)));
    if keys.text("MEM_CTL").is_none() {
        keys.note("MEM_CTL", "is not set, so the controller is FRFCFS");
    }
    let controllers = [
        ("FRFCFS", plain),
        ("FRFCFS-WQF", split),
        ("FRFCFS_WQF", split),
        ("FCFS", (Scheduler::Fcfs, shared, None)),
        ("PerfectMemory", (Scheduler::Perfect, shared, None)),
    ];
    keys.choice("MEM_CTL", plain, &controllers)
}

fn refresh(keys: &mut Keys, mapping: &Mapping, mhz: f64) -> Result<Option<Refresh>, ConfigError> {
    let (window, cycles) = (keys.cycles("tREFW", 42_666_667, mhz)?, keys.cycles("tRFC", 107, mhz)?);
    let rows = keys.count("ROWS", 65536, 1..=u32::MAX)?;
    let rounds = rows / keys.count("RefreshRows", 4, 1..=u32::MAX)?;
    let in_rank = mapping.count(Field::Bank);
    let banks = keys.count("BanksPerRefresh", in_rank.min(8) as u32, 0..=u32::MAX)? as usize;
    if !keys.flag("UseRefresh", true)? {
        return Ok(None);
    }
    if !banks.is_power_of_two() || banks > in_rank {
        return Err(keys.refuse("BanksPerRefresh", "must divide BANKS"));
    }
    let interval = window / u64::from(rounds.max(1));
    if interval < 2 * cycles.max((in_rank / banks * mapping.count(Field::Rank)) as u64) {
        let cause = format!(
            "asks for a refresh every {interval} cycles, which leaves too little time for requests"
        );
        return Err(keys.refuse("tREFW", cause));
    }
    Ok(Some(Refresh { interval, cycles, banks }))
}

fn check_waits(keys: &Keys, System { refresh, mapping, .. }: &System) -> Result<(), ConfigError> {
    let Some(refresh) = refresh else { return Ok(()) };
    let groups = mapping.count(Field::Rank) * mapping.count(Field::Bank) / refresh.banks;
    let longest = MOST_REFRESHES * refresh.interval / groups as u64;
    let cause =
        format!("lasts over {MOST_REFRESHES} refreshes; shorten it, or set `UseRefresh false`");
    let long = keys.times.iter().find(|&&(key, cycles)| cycles > longest && key != "tREFW");
    long.map_or(Ok(()), |(key, _)| Err(keys.refuse(key, cause)))
}

/// The write time. Where NVMain's would follow the data, it is that of the slowest level.
fn pulse(keys: &mut Keys, mhz: f64) -> Result<u64, ConfigError> {
    let uniform = keys.cycles("tWP", 0, mhz)?;
    let (reset, set) = (keys.cycles("tWP0", 40, mhz)?, keys.cycles("tWP1", 60, mhz)?);
    let modes = [("SRMS", (reset, set)), ("SSMR", (set, reset))];
    let (first, repeated) = keys.choice("ProgramMode", (reset, set), &modes)?;
    let mut repeats = 0;
    for (key, default) in [("nWP00", 0), ("nWP01", 7), ("nWP10", 5), ("nWP11", 1)] {
        repeats = repeats.max(keys.count(key, default, 0..=64)?);
    }
    let two_bits = keys.count("MLCLevels", 1, 1..=2)? == 2;
    if keys.flag("UniformWrites", true)? {
        return Ok(uniform);
    }
    let slowest = if two_bits { first + u64::from(repeats) * repeated } else { reset.max(set) };
    let text = format!(
        "is false, which is not modelled: every write takes the {slowest} cycles of the slowest level"
    );
    keys.note("UniformWrites", text);
    Ok(slowest)
}
