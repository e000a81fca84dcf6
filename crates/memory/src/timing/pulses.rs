//! How long a write keeps its subarray busy.

use super::system::cycles;
use crate::array::Change;
use nonvol_codec::{Line, Scheme};
use nonvol_device::Digital;

pub(super) enum Pulses {
    Fixed(u64),
    /// Cells are programmed in rounds of `at_once`, and a round lasts as long as its slowest cell.
    /// Taking the slowest cells first is then the quickest order.
    Rounds {
        encode_ns: f64,
        at_once: u32,
        two_bits: bool,
        /// Each level and its time, slowest first.
        levels: Vec<(usize, f64)>,
    },
}

impl Pulses {
    pub fn of(device: &Digital, scheme: &dyn Scheme, has_data: bool) -> Self {
        let encode_ns = scheme.logic().encode.latency_ns();
        if device.refresh_interval_ns.is_some() {
            // The write goes to the row buffer, and the cells follow before the row closes.
            return Self::Fixed(cycles(encode_ns));
        }
        let (two_bits, one_bit) =
            (device.levels(), [device.reset_latency_ns, device.set_latency_ns]);
        let times = two_bits.map_or(one_bit.to_vec(), |levels| levels.map(|level| level.0).into());
        let mut levels: Vec<_> = times.iter().map(|time| time.0).enumerate().collect();
        levels.sort_by(|a, b| b.1.total_cmp(&a.1));
        let at_once = device.cells_at_once.map_or(u32::MAX, |limit| limit.get());
        if !has_data {
            // Any cell may be one of the slowest.
            let cells = (Line::BITS + scheme.spare_cells()) as u32 >> u32::from(two_bits.is_some());
            return Self::Fixed(cycles(
                encode_ns + f64::from(cells.div_ceil(at_once)) * levels[0].1,
            ));
        }
        Self::Rounds { encode_ns, at_once, two_bits: two_bits.is_some(), levels }
    }

    #[inline]
    pub fn cycles(&self, change: &Change) -> u64 {
        match self {
            Self::Fixed(cycles) => *cycles,
            Self::Rounds { encode_ns, at_once, two_bits, levels } => {
                let counts =
                    if *two_bits { change.levels } else { [change.resets, change.sets, 0, 0] };
                let (mut ns, mut cells, mut rounds) = (*encode_ns, 0, 0);
                for &(level, time) in levels {
                    cells += counts[level];
                    let needed = cells.div_ceil(*at_once);
                    ns += f64::from(needed - rounds) * time;
                    rounds = needed;
                }
                cycles(ns)
            }
        }
    }
}
