//! The distribution of latencies, in memory that does not grow with their number.

/// Each doubling has 2^7 bins, so latencies are exact below 256 cycles and within 0.4 % above.
const FINE: u32 = 7;

/// The latencies of some requests.
#[derive(Clone, Debug, Default)]
pub struct Latencies {
    cycle_ns: f64,
    bins: Vec<u64>,
    total: u128,
    longest: u64,
}

impl Latencies {
    pub(super) fn new(cycle_ns: f64) -> Self {
        Self { cycle_ns, ..Self::default() }
    }

    #[inline]
    pub(super) fn add(&mut self, cycles: u64) {
        let dropped = (cycles | 1 << FINE).ilog2() - FINE;
        let bin = ((dropped as usize) << FINE) + (cycles >> dropped) as usize;
        if self.bins.len() <= bin {
            self.bins.resize(bin + 1, 0);
        }
        self.bins[bin] += 1;
        self.total += u128::from(cycles);
        self.longest = self.longest.max(cycles);
    }

    /// These and the other latencies of the same timeline, together.
    pub fn with(&self, other: &Self) -> Self {
        let count = |of: &Self, bin| of.bins.get(bin).copied().unwrap_or(0);
        let bins = 0..self.bins.len().max(other.bins.len());
        Self {
            cycle_ns: self.cycle_ns,
            bins: bins.map(|bin| count(self, bin) + count(other, bin)).collect(),
            total: self.total + other.total,
            longest: self.longest.max(other.longest),
        }
    }

    /// The number of requests.
    pub fn count(&self) -> u64 {
        self.bins.iter().sum()
    }

    /// The exact mean, unless there are no requests.
    pub fn mean_ns(&self) -> Option<f64> {
        (!self.bins.is_empty()).then(|| self.total as f64 / self.count() as f64 * self.cycle_ns)
    }

    /// The least latency that this share of the requests do not exceed. A share of 1 is exact.
    pub fn quantile_ns(&self, share: f64) -> Option<f64> {
        let mut left = (share * self.count() as f64).ceil() as u64;
        let bin = self.bins.iter().position(|&count| {
            left = left.saturating_sub(count);
            count > 0 && left == 0
        })?;
        let dropped = (bin >> FINE).saturating_sub(1);
        let middle = (((bin - (dropped << FINE)) as u64) << dropped) + (1 << dropped >> 1);
        let cycles = if share < 1.0 { middle.min(self.longest) } else { self.longest };
        Some(cycles as f64 * self.cycle_ns)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_agree_with_a_sorted_list() {
        let sorted: Vec<u64> = (0..2000u64).map(|i| i + i.pow(4) / 100_000).collect();
        let mut halves = [Latencies::new(1.0), Latencies::new(1.0)];
        sorted.iter().for_each(|&cycles| halves[usize::from(cycles > 900)].add(cycles));
        let all = halves[0].with(&halves[1]);
        for (at, &exact) in sorted.iter().enumerate() {
            let found = all.quantile_ns((at as f64 + 0.5) / 2000.0).unwrap();
            let slack = if exact < 256 { 0.0 } else { exact as f64 / 256.0 };
            assert!((found - exact as f64).abs() <= slack, "{found} for {exact}");
        }
        assert_eq!(all.quantile_ns(1.0), Some(sorted[1999] as f64));
        assert_eq!(all.mean_ns(), Some(sorted.iter().sum::<u64>() as f64 / 2000.0));
        assert_eq!(Latencies::new(1.0).quantile_ns(0.5), None);
    }
}
