//! The simulators whose traces can be read, and how to tell them apart.

use crate::cursor::Cursor;

/// A simulator's trace format. Only NVMain's carries data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `CYCLE R|W ADDRESS DATA [OLDDATA] THREAD`.
    Nvmain,
    /// Ramulator 1's memory traces: `ADDRESS R|W`.
    Ramulator,
    /// The processor traces of Ramulator 1 and 2: `N READ [WRITEBACK]`, or `N ADDRESS R|W`.
    RamulatorCpu,
    /// Ramulator 2's memory traces: `LD|ST ADDRESS`.
    Ramulator2,
    /// `ADDRESS OPERATION CYCLE`.
    Dramsim3,
    /// The protobuf messages of gem5's packet probe.
    Gem5,
}

/// What a request's cycle counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// The cycles of a processor, or its instructions.
    Processor,
    /// The cycles of the memory's bus. A trace without times has all requests in cycle 0.
    Memory,
    /// Cycles at [`Clock::USUAL_HZ`], into which the trace's own seconds were turned.
    Usual,
}

impl Clock {
    /// The frequency of a processor that nothing else is known of.
    pub const USUAL_HZ: f64 = 2e9;
}

impl Dialect {
    /// Every dialect.
    pub const ALL: [Self; 6] = [
        Self::Nvmain,
        Self::Ramulator,
        Self::RamulatorCpu,
        Self::Ramulator2,
        Self::Dramsim3,
        Self::Gem5,
    ];

    /// The name in commands and results.
    pub fn name(self) -> &'static str {
        ["nvmain", "ramulator", "ramulator-cpu", "ramulator2", "dramsim3", "gem5"][self as usize]
    }

    /// What its cycles count.
    pub fn clock(self) -> Clock {
        match self {
            Self::Nvmain | Self::RamulatorCpu => Clock::Processor,
            Self::Ramulator | Self::Ramulator2 | Self::Dramsim3 => Clock::Memory,
            Self::Gem5 => Clock::Usual,
        }
    }

    /// The dialect of the first line that only one can have. Text that fits none counts as NVMain's,
    /// whose parser then names the fault.
    pub(crate) fn of(mut text: Cursor) -> Result<Self, String> {
        let is_decimal = |field: &[u8]| field.iter().all(u8::is_ascii_digit);
        let is_number = |field: &[u8]| {
            let digits = field.strip_prefix(b"0X").unwrap_or(field);
            digits.iter().all(u8::is_ascii_hexdigit)
        };
        let is_address = |field: &[u8]| is_decimal(field) || field.starts_with(b"0X");
        while !text.0.is_empty() {
            let next = || (!text.at_line_end()).then(|| text.field().to_ascii_uppercase());
            let fields: Vec<Vec<u8>> = std::iter::from_fn(next).take(4).collect();
            text.skip_line();
            return Ok(match fields.iter().map(Vec::as_slice).collect::<Vec<_>>()[..] {
                [] => continue,
                [first, b"R" | b"W", last] if is_decimal(first) && is_decimal(last) => continue,
                [b"LD" | b"ST", _] => Self::Ramulator2,
                [b"R" | b"W", place] if place.contains(&b',') => {
                    return Err("this form of Ramulator 2 holds a device's coordinates and no \
                                addresses; nonvol reads its `LD|ST ADDRESS` form"
                        .into());
                }
                [address, b"R" | b"W"] if is_number(address) => Self::Ramulator,
                [address] if address.starts_with(b"0X") => Self::Ramulator,
                [count, address] | [count, address, _]
                    if is_decimal(count) && is_address(address) =>
                {
                    Self::RamulatorCpu
                }
                [address, _, cycle] if is_number(address) && is_decimal(cycle) => Self::Dramsim3,
                _ => Self::Nvmain,
            });
        }
        Err("the lines may be NVMain's `CYCLE R|W ADDRESS` or DRAMsim3's `ADDRESS R|W CYCLE`; \
             choose with `--format nvmain` or `--format dramsim3`"
            .into())
    }
}
