//! Writes `N` cells side by side. Each has its own pulses and draws, as if it were written alone.

use crate::noise::Noise;
use nonvol_device::{
    Analog, Programming, lanes,
    lanes::{exp, within},
};

/// Writes to be made.
pub(crate) struct Order<const N: usize> {
    /// The cells to write. What comes back for the others means nothing, except that they take no
    /// pulse and do not fail.
    pub wanted: [bool; N],
    pub conductance: [f32; N],
    pub target: [f32; N],
    /// The least and greatest conductance that each cell still reaches. They meet if it is stuck.
    pub low: [f32; N],
    pub high: [f32; N],
    /// Whether the reads that verify it are noisy.
    pub read_noise: bool,
    /// The array's writes so far, over which a fractional mean of pulses is spread.
    pub earlier_writes: u64,
}

/// How writes ended.
pub(crate) struct Write<const N: usize> {
    pub conductance: [f32; N],
    /// What the controller takes a cell to hold: its last reading, if it made one.
    pub believed: [f32; N],
    pub pulses: [u32; N],
    pub failed: [bool; N],
}

impl<const N: usize> Order<N> {
    /// The nearest that a cell can come to a conductance.
    #[inline(always)]
    fn reach(&self, lane: usize, conductance: f32) -> f32 {
        within(conductance, self.low[lane], self.high[lane])
    }

    /// Puts each cell as near to its target as it can come, without a pulse.
    #[inline(always)]
    pub fn exact(&self) -> Write<N> {
        let conductance = lanes!(l < N => self.reach(l, self.target[l]));
        Write { conductance, believed: self.target, pulses: [0; N], failed: [false; N] }
    }

    /// Moves the cells towards their targets.
    #[inline(always)]
    pub fn write(&self, device: &Analog, noise: &mut Noise) -> Write<N> {
        match device.programming {
            Programming::Gaussian { ref error, pulses } => {
                let aim = self.exact().conductance;
                let (spread, z) = (error.at_each(aim), noise.draws::<N>());
                let total = |writes: i64| (writes as f64 * f64::from(pulses) + 0.5) as i64;
                let mut writes = self.earlier_writes as i64;
                let mut so_far = total(writes);
                Write {
                    conductance: lanes!(l < N => {
                        let miss = if self.low[l] == self.high[l] { 0.0 } else { spread[l] * z[l] };
                        within(aim[l] + miss, 0.0, device.ceiling_us())
                    }),
                    believed: self.target,
                    pulses: lanes!(l < N => {
                        writes += i64::from(self.wanted[l]);
                        (total(writes) - std::mem::replace(&mut so_far, total(writes))) as u32
                    }),
                    failed: lanes!(l < N => {
                        self.wanted[l] & ((aim[l] - self.target[l]).abs() > device.tolerance_us)
                    }),
                }
            }
            Programming::WriteVerify {
                step_us,
                step_spread,
                set_levels,
                reset_levels,
                most_pulses,
            } => {
                // A ramp's level is positive while it sets and negative while it resets.
                let mut levels = [0f32; N];
                self.verify(
                    device,
                    most_pulses,
                    noise,
                    #[inline(always)]
                    |l, _, rising, z| {
                        let up = within(levels[l] + 1.0, 1.0, set_levels as f32);
                        let down = within(1.0 - levels[l], 1.0, reset_levels as f32);
                        levels[l] = if rising { up } else { -down };
                        step_us * levels[l] * exp(step_spread * z)
                    },
                )
            }
            Programming::IdenticalPulses { ref set, ref reset, most_pulses } => {
                self.verify(device, most_pulses, noise, |_, held, rising, z| {
                    if rising { set } else { reset }.at(held, z)
                })
            }
        }
    }

    /// Reads and pulses in turn, until every cell has read within tolerance or had its last pulse.
    /// `step` gives a pulse's effect from the lane, its conductance, whether that should rise, and
    /// a normal draw.
    #[inline(always)]
    fn verify(
        &self,
        device: &Analog,
        most_pulses: u32,
        noise: &mut Noise,
        mut step: impl FnMut(usize, f32, bool, f32) -> f32,
    ) -> Write<N> {
        let (mut conductance, mut believed) = (self.conductance, self.conductance);
        // These are 1 and 0 rather than booleans, so that all lanes are as wide.
        let (mut open, mut pulses) = (lanes!(l < N => u32::from(self.wanted[l])), [0u32; N]);
        let mut spread =
            if self.read_noise { device.read_noise.at_each(conductance) } else { [0.0; N] };
        let spread_varies = self.read_noise && device.read_noise.constant().is_none();
        for round in 0..=most_pulses {
            let z = if self.read_noise { noise.draws() } else { &[0.0; N] };
            let mut any = 0;
            for l in 0..N {
                let read = conductance[l] + spread[l] * z[l];
                believed[l] = if open[l] == 0 { believed[l] } else { read };
                open[l] &= u32::from((read - self.target[l]).abs() > device.tolerance_us);
                any |= open[l];
            }
            if any == 0 || round == most_pulses {
                break;
            }
            let z = noise.draws::<N>();
            for l in 0..N {
                if open[l] != 0 {
                    let change = step(l, conductance[l], believed[l] < self.target[l], z[l]);
                    conductance[l] = self.reach(l, conductance[l] + change);
                }
                pulses[l] = pulses[l].wrapping_add(open[l]);
            }
            if spread_varies {
                spread = device.read_noise.at_each(conductance);
            }
        }
        Write { conductance, believed, pulses, failed: lanes!(l < N => open[l] != 0) }
    }
}
