//! When each request completes, in a memory of channels, ranks, banks and row buffers.
//!
//! A [`Timing`] goes into a [`Replay`](crate::replay::Replay), which then gives each scheme and
//! device a timeline of its own. Time is counted in cycles of the memory's bus, and jumps from one
//! event to the next.
//!
//! ```
//! use nonvol_codec::schemes;
//! use nonvol_device::{Device, Digital};
//! use nonvol_memory::replay::{Contender, Replay};
//! use nonvol_memory::timing::Timing;
//!
//! let text = std::io::Cursor::new("1 R 0x40\n");
//! let mut trace = nonvol_trace::Reader::new("example", text)?;
//! let timing = Timing { devices: vec![Digital::load("pcm")?], ..Timing::default() };
//! let replay = Replay { timing: Some(&timing), ..Replay::default() };
//! let outcome = replay.run(&mut trace, &[Contender::new(schemes::named("raw").unwrap())])?;
//! // One cycle to be picked, 55 ns to sense the row, and nine cycles on the bus.
//! assert_eq!(outcome.costs[0].timed[0].reads.mean_ns(), Some(80.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod channel;
mod config;
mod latency;
mod mapping;
mod pulses;
mod rank;
mod system;
mod timeline;

pub use config::{Config, ConfigError, Note};
pub use latency::Latencies;
pub use mapping::{Field, Order, Organisation};
pub(crate) use timeline::{Origin, Timeline};

use nonvol_device::Digital;

/// The memory and processor that a replay is timed on.
#[derive(Clone, Debug, Default)]
pub struct Timing {
    /// The devices, each of which gets a timeline. A `config` takes their place.
    pub devices: Vec<Digital>,
    /// How the devices are organised.
    pub organisation: Organisation,
    /// An NVMain config, whose rules and fixed write time then hold.
    pub config: Option<Config>,
    /// The frequency of the trace's cycles, in place of what its format or the config implies.
    pub cpu_hz: Option<f64>,
    /// The unfinished reads at which the program waits, and all its later requests with it. At 0 it
    /// keeps the trace's pace as far as the queues allow. The default is 1, or 0 under a config.
    pub reads_in_flight: Option<usize>,
}

/// What one timeline measured. A leveller's requests take time, but only the program's are counted.
#[derive(Clone, Debug, Default)]
pub struct Timed {
    /// From a read's entry into its queue until its data arrives.
    pub reads: Latencies,
    /// From a write's entry into its queue until its cells are programmed.
    pub writes: Latencies,
    /// The requests that found their row open.
    pub row_hits: u64,
    /// From the first request until the last completes.
    pub duration_ns: f64,
    /// The same span in the trace, which is the program's time on a memory that takes none.
    pub program_ns: f64,
    /// How far behind the trace the program is at its end.
    pub added_delay_ns: f64,
    /// The rows opened, those for a leveller included.
    pub activations: u64,
    /// The refreshes, counted once for each bank.
    pub refreshes: u64,
    /// The time for which ranks had a row open, summed over the ranks.
    pub open_ns: f64,
}
