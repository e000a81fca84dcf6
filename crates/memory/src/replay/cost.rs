//! What an entrant did to its cells, and the energy of that.

use crate::array::Change;
use crate::timing::{Config, Timed};
use nonvol_codec::{Line, Logic};
use nonvol_device::{Digital, Picojoules};

/// What one entrant did to its cells. A leveller's moves are in every count.
#[derive(Clone, Debug, Default)]
pub struct Cost {
    /// The cells in a line beyond 512.
    pub spare_cells: usize,
    /// The bytes of the scheme's learned tables.
    pub table_bytes: usize,
    /// The bytes of the leveller's state.
    pub leveller_bytes: u64,
    /// The scheme's encoder and decoder.
    pub logic: Logic,
    /// The cells programmed to 1.
    pub sets: u64,
    /// The cells programmed to 0.
    pub resets: u64,
    /// With [`Replay::levels`](super::Replay::levels), the cells of two neighbouring bits that would
    /// be programmed to 00, 01, 10 and 11.
    pub levels: [u64; 4],
    /// The lines sensed for reads.
    pub lines_read: u64,
    /// The lines written.
    pub lines_written: u64,
    /// Whether each of those was sensed first, to find which cells differ.
    pub compares: bool,
    /// The lines that the leveller moved. Each is one read and one write.
    pub moves: u64,
    /// The cells that those moves programmed.
    pub move_flips: u64,
    /// With [`Replay::wear`](super::Replay::wear), the program's flips in each written line.
    pub line_flips: Vec<u64>,
    /// With timing, one for each device, or one for the config.
    pub timed: Vec<Timed>,
}

/// Where the energy goes. The last three need timing, and are zero without it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Energies {
    /// Sensing lines for reads.
    pub read: Picojoules,
    /// Sensing lines before writes.
    pub compare: Picojoules,
    /// Programming cells.
    pub write: Picojoules,
    /// Encoding and decoding.
    pub logic: Picojoules,
    /// Staying ready for requests.
    pub background: Picojoules,
    /// Refreshing volatile cells.
    pub refresh: Picojoules,
}

impl Energies {
    /// The sum.
    pub fn total(&self) -> Picojoules {
        self.read + self.compare + self.write + self.logic + self.background + self.refresh
    }

    /// The energy of a power in mW for each GiB, which is pJ in each nanosecond.
    pub fn of_power(mw_per_gib: Option<f64>, capacity: u64, ns: f64) -> Picojoules {
        Picojoules(mw_per_gib.unwrap_or(0.0) * capacity as f64 / f64::from(1 << 30) * ns)
    }
}

impl Cost {
    #[inline(always)]
    pub(super) fn add(&mut self, change: &Change) {
        self.sets += u64::from(change.sets);
        self.resets += u64::from(change.resets);
        self.levels = std::array::from_fn(|i| self.levels[i] + u64::from(change.levels[i]));
    }

    /// Adds what the same entrant did to other lines.
    pub(super) fn join(&mut self, other: &Self) {
        (self.sets, self.resets) = (self.sets + other.sets, self.resets + other.resets);
        let own = self.levels.iter_mut().chain(&mut self.line_flips);
        own.zip(other.levels.iter().chain(&other.line_flips)).for_each(|(own, more)| *own += more);
    }

    /// The cells programmed, at one bit to a cell.
    pub fn flips(&self) -> u64 {
        self.sets + self.resets
    }

    /// The energy of a device's cells.
    pub fn energies(&self, device: &Digital) -> Energies {
        let bits = (Line::BITS + self.spare_cells) as u64;
        let (cells, write) = match device.levels() {
            None => (bits, device.write_energy(self.sets, self.resets)),
            Some(levels) => {
                let each = levels.iter().zip(self.levels).map(|(level, cells)| level.1 * cells);
                (bits.div_ceil(2), each.fold(Picojoules(0.0), |sum, energy| sum + energy))
            }
        };
        let sensing = |lines| device.read_energy_pj * (lines * cells);
        let compare = sensing(if self.compares { self.lines_written } else { 0 });
        Energies { read: sensing(self.lines_read), compare, write, ..Energies::default() }
    }

    /// The energy of a memory of `capacity` bytes, over a timeline.
    pub fn timed_energies(&self, device: &Digital, timed: &Timed, capacity: u64) -> Energies {
        let over_time = |power| Energies::of_power(power, capacity, timed.duration_ns);
        Energies {
            logic: self.logic_energy(),
            background: over_time(device.background_mw_per_gib),
            refresh: over_time(device.refresh_mw_per_gib),
            ..self.energies(device)
        }
    }

    /// The same at a config's prices. Opening a row counts as reading, and serves to compare too.
    pub fn configured_energies(&self, config: &Config, timed: &Timed) -> Energies {
        let (prices, writes) = (&config.prices, self.lines_written as f64);
        let unchanged = (writes * Line::BITS as f64 - self.flips() as f64).max(0.0);
        let cells = prices.set * self.sets as f64 + prices.reset * self.resets as f64;
        let closed_ns = (config.ranks() as f64 * timed.duration_ns - timed.open_ns).max(0.0);
        Energies {
            read: Picojoules(prices.activation) * timed.activations
                + Picojoules(prices.read) * self.lines_read,
            compare: Picojoules(0.0),
            write: Picojoules(prices.write * writes - prices.unchanged * unchanged + cells),
            logic: self.logic_energy(),
            background: Picojoules(prices.open * timed.open_ns + prices.closed * closed_ns),
            refresh: Picojoules(prices.refresh) * timed.refreshes,
        }
    }

    fn logic_energy(&self) -> Picojoules {
        Picojoules(self.logic.encode.energy_pj()) * self.lines_written
            + Picojoules(self.logic.decode.energy_pj()) * self.lines_read
    }
}
