//! The energies in a config.

use super::{ConfigError, keys::Keys};
use crate::timing::system::System;

/// In picojoules, for a whole rank.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Prices {
    pub activation: f64,
    pub read: f64,
    pub write: f64,
    /// Of one cell.
    pub set: f64,
    pub reset: f64,
    /// What a write saves for each bit that it leaves alone.
    pub unchanged: f64,
    /// Of one bank.
    pub refresh: f64,
    /// Of one nanosecond with a row open, and with none.
    pub open: f64,
    pub closed: f64,
}

impl Prices {
    /// `chips` make a rank, and each has `banks`.
    pub(super) fn read(
        keys: &mut Keys,
        system: &System,
        chips: u32,
        banks: usize,
    ) -> Result<Self, ConfigError> {
        let cycle_ns = 1e9 / system.bus_hz;
        let mut picojoules = |key, default| Ok::<_, ConfigError>(1e3 * keys.amount(key, default)?);
        let mut given = Self {
            activation: picojoules("Erd", 3.405401)?,
            read: picojoules("Eopenrd", 1.08108)?,
            write: picojoules("Ewr", 1.02375)?,
            set: picojoules("Eset", 0.101581)?,
            reset: picojoules("Ereset", 0.054331)?,
            unchanged: picojoules("Ewrpb", 1.02375 / 512.0)?,
            refresh: picojoules("Eref", 38.558533)?,
            open: picojoules("Eactstdby", 0.09009)? / cycle_ns,
            closed: picojoules("Eprestdby", 0.083333)? / cycle_ns,
        };
        if keys.flag("WriteAllBits", true)? {
            given.unchanged = 0.0;
        }

        // Milliamperes at a voltage are picojoules in a nanosecond.
        let volts = keys.amount("Voltage", 1.5)? * f64::from(chips);
        let mut power = |key, default| Ok::<_, ConfigError>(volts * keys.amount(key, default)?);
        let (open, closed) = (power("EIDD3N", 40.0)?, power("EIDD2N", 37.0)?);
        let beyond =
            |power: f64, standby: f64, cycles| (power - standby) * cycles as f64 * cycle_ns;
        let (gaps, cycling) = (&system.gaps, power("EIDD0", 85.0)?);
        let refresh_cycles = system.refresh.map_or(0, |refresh| refresh.cycles);
        let from_currents = Self {
            activation: beyond(cycling, open, gaps.ras) + beyond(cycling, closed, gaps.rp),
            read: beyond(power("EIDD4R", 160.0)?, open, gaps.burst),
            write: beyond(power("EIDD4W", 165.0)?, open, gaps.burst),
            refresh: beyond(power("EIDD5B", 200.0)?, open, refresh_cycles) / banks as f64,
            open,
            closed,
            ..Self::default()
        };
        keys.choice("EnergyModel", from_currents, &[("current", from_currents), ("energy", given)])
    }
}
