//! Writes one cell.

use crate::noise::Noise;
use nonvol_device::{Analog, Programming};

/// A write to be made.
#[derive(Clone, Copy)]
pub(crate) struct Order {
    pub conductance: f32,
    pub target: f32,
    /// The least and greatest conductance that the cell still reaches. They meet if it is stuck.
    pub window: (f32, f32),
    /// Whether the reads that verify it are noisy.
    pub read_noise: bool,
    /// The array's writes so far, over which a fractional mean of pulses is spread.
    pub earlier_writes: u64,
}

/// How a write ended.
pub(crate) struct Write {
    pub conductance: f32,
    /// What the controller takes the cell to hold: its last reading, if it made one.
    pub believed: f32,
    pub pulses: u32,
    pub failed: bool,
}

impl Order {
    /// The nearest that the cell can come to a conductance.
    #[inline(always)]
    pub fn reach(&self, conductance: f32) -> f32 {
        conductance.clamp(self.window.0, self.window.1)
    }

    /// Moves the cell towards its target.
    #[inline(always)]
    pub fn write(self, device: &Analog, noise: &mut Noise) -> Write {
        match device.programming {
            Programming::Gaussian { ref error, pulses } => {
                let (aim, stuck) = (self.reach(self.target), self.window.0 == self.window.1);
                let miss = if stuck { 0.0 } else { error.at(aim) * noise.draw() };
                let total = |writes: u64| (writes as f64 * f64::from(pulses) + 0.5) as u64;
                Write {
                    conductance: (aim + miss).clamp(0.0, device.ceiling_us()),
                    believed: self.target,
                    pulses: (total(self.earlier_writes + 1) - total(self.earlier_writes)) as u32,
                    failed: (aim - self.target).abs() > device.tolerance_us,
                }
            }
            Programming::WriteVerify {
                step_us,
                step_spread,
                set_levels,
                reset_levels,
                most_pulses,
            } => {
                // The ramp's level is positive while setting and negative while resetting.
                let mut level = 0;
                self.verify(device, most_pulses, noise, |_, rising, z| {
                    level = if rising {
                        (level + 1).clamp(1, set_levels as i32)
                    } else {
                        (level - 1).clamp(-(reset_levels as i32), -1)
                    };
                    step_us * level as f32 * (step_spread * z).exp()
                })
            }
            Programming::IdenticalPulses { ref set, ref reset, most_pulses } => {
                self.verify(device, most_pulses, noise, |held, rising, z| {
                    if rising { set } else { reset }.at(held, z)
                })
            }
        }
    }

    /// Reads and pulses in turn. `step` gives a pulse's effect from the conductance, whether it
    /// should rise, and a normal draw.
    #[inline(always)]
    fn verify(
        self,
        device: &Analog,
        most_pulses: u32,
        noise: &mut Noise,
        mut step: impl FnMut(f32, bool, f32) -> f32,
    ) -> Write {
        let (mut conductance, mut pulses) = (self.conductance, 0);
        loop {
            let mut believed = conductance;
            if self.read_noise {
                believed += device.read_noise.at(conductance) * noise.draw();
            }
            let failed = (believed - self.target).abs() > device.tolerance_us;
            if !failed || pulses == most_pulses {
                return Write { conductance, believed, pulses, failed };
            }
            // No pulse moves a stuck cell, so only noise could end its write early.
            if self.window.0 == self.window.1 && !self.read_noise {
                return Write { conductance, believed, pulses: most_pulses, failed };
            }
            let change = step(conductance, believed < self.target, noise.draw());
            conductance = self.reach(conductance + change);
            pulses += 1;
        }
    }
}
