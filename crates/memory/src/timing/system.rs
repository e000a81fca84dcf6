//! The rules that a timeline follows, whether a device or an NVMain config gives them.

use super::mapping::{Mapping, Organisation};
use nonvol_codec::Scheme;
use nonvol_device::Digital;

/// The clock of DDR3-800, the bus of every device.
const BUS_HZ: f64 = 400e6;

/// Times in bus cycles, under their JEDEC names without the `t`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Gaps {
    /// Activate to access, precharge to activate, and activate to precharge.
    pub rcd: u64,
    pub rp: u64,
    pub ras: u64,
    /// A read or write command to its data, the data itself, and the additive latency.
    pub cas: u64,
    pub cwd: u64,
    pub burst: u64,
    pub al: u64,
    /// Access to access, read to precharge, and a write's end to a precharge and to a read.
    pub ccd: u64,
    pub rtp: u64,
    pub wr: u64,
    pub wtr: u64,
    /// The bus's change between ranks, for reads and for writes.
    pub rtrs: u64,
    pub ost: u64,
    /// Activate to activate and precharge to precharge in a rank.
    pub rrd: u64,
    pub ppd: u64,
    /// The window in which a rank takes at most `activates`.
    pub faw: u64,
    pub activates: usize,
    /// The way back to the controller after a read and after a write.
    pub after_read: u64,
    pub after_write: u64,
}

/// Which waiting request a channel takes next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scheduler {
    /// The oldest, and one to an open bank before one to a closed bank.
    Fcfs,
    /// First ready, first come, first served: row hits go first, up to this many in a row.
    FrFcfs { starvation: u32 },
    /// Every request takes one cycle.
    Perfect,
}

/// A queue for writes alone. Once it holds `high`, only writes are served until `low` are left.
#[derive(Clone, Copy, Debug)]
pub(super) struct WriteQueue {
    pub size: usize,
    pub high: usize,
    pub low: usize,
    /// Whether writes also go whenever no read waits. Otherwise they are parked until the queue
    /// drains, and it admits none while it does.
    pub eager: bool,
}

/// When a row closes without a conflict.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Closing {
    Never,
    WhenUnwanted,
    AtOnce,
}

/// Groups of `banks` take turns, and each is blocked for `cycles` once in every `interval`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Refresh {
    pub interval: u64,
    pub cycles: u64,
    pub banks: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct System {
    pub bus_hz: f64,
    pub mapping: Mapping,
    pub gaps: Gaps,
    pub scheduler: Scheduler,
    /// The size of the queue for reads, which takes writes too unless they have their own.
    pub queue: usize,
    pub write_queue: Option<WriteQueue>,
    pub closing: Closing,
    pub refresh: Option<Refresh>,
    /// Whether a write needs its row in the row buffer, to compare with or to restore.
    pub writes_open_rows: bool,
}

/// The bus cycles that cover a time. They fit 32 bits, which is ten seconds.
pub(super) fn cycles(ns: f64) -> u64 {
    u64::from((ns * (BUS_HZ / 1e9) - 1e-6).ceil() as u32)
}

impl System {
    /// A device's cells behind a DDR3-800D interface, whose figures are those in Ramulator.
    pub fn of(device: &Digital, organisation: &Organisation, scheme: &dyn Scheme) -> Self {
        let refresh = device.refresh_interval_ns.zip(device.refresh_latency_ns);
        let refresh = refresh.map(|(interval, latency)| Refresh {
            interval: cycles(interval.0),
            cycles: cycles(latency.0),
            banks: organisation.banks as usize,
        });
        // Sensing empties volatile cells, so their row is restored before another can open.
        let write = cycles(device.set_latency_ns.0.max(device.reset_latency_ns.0));
        let restore = if refresh.is_some() { write } else { 0 };
        let rcd = cycles(device.read_latency_ns.0);
        let gaps = Gaps {
            rcd,
            rp: restore,
            ras: rcd + restore,
            wr: restore,
            cas: 5,
            cwd: 5,
            burst: 4,
            ccd: 4,
            rtp: 4,
            wtr: 4,
            rtrs: 2,
            rrd: 4,
            faw: 16,
            activates: 4,
            after_read: cycles(scheme.logic().decode.latency_ns()),
            ..Gaps::default()
        };
        Self {
            bus_hz: BUS_HZ,
            mapping: organisation.mapping(),
            gaps,
            scheduler: Scheduler::FrFcfs { starvation: 4 },
            queue: 32,
            write_queue: Some(WriteQueue { size: 32, high: 32, low: 16, eager: true }),
            closing: Closing::Never,
            refresh,
            writes_open_rows: refresh.is_some() || scheme.compares(),
        }
    }
}
