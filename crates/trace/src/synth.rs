//! Made-up traces, whose wear and timing are known in advance.

use crate::{Op, Request};
use nonvol_codec::Line;
use rand::{RngExt, SeedableRng};
use rand_distr::Zipf;
use rand_xoshiro::Xoshiro256PlusPlus;

/// Which lines are used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    /// Any line, with equal chance.
    Uniform,
    /// The line of rank k, with a chance in proportion to k^−exponent. Ranks are scattered over the
    /// lines, so that hot lines do not share a page.
    Zipf {
        /// Zero or more.
        exponent: f64,
    },
    /// Each line in turn, again and again.
    Stream,
    /// The first line alone.
    Hammer,
}

/// A made-up program.
#[derive(Clone, Copy, Debug)]
pub struct Synth {
    /// Which lines are used.
    pub pattern: Pattern,
    /// The lines to choose from, from 1 to 2^32.
    pub lines: u64,
    /// The share of the requests that write. They are evenly spread among the reads.
    pub write_share: f64,
    /// The cycles from one request to the next.
    pub gap: u64,
    /// The seed of the addresses and of the data, which is random.
    pub seed: u64,
}

/// A prime above any number of lines, so that multiplying by it permutes them.
const SCATTER: u128 = 0x9e37_79b9_7f4a_7c55;

impl Synth {
    /// The requests, without end.
    ///
    /// # Panics
    ///
    /// If there are no lines, or Zipf's exponent is negative.
    pub fn requests(self) -> impl Iterator<Item = Request> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let exponent = if let Pattern::Zipf { exponent } = self.pattern { exponent } else { 0.0 };
        let ranks = Zipf::new(self.lines as f64, exponent).expect("the figures are in range");
        // Reads and writes each stream through all lines.
        let mut made = [0, 0];
        (0u64..).map(move |number| {
            let is_write = (made[1] as f64 + 0.5) < (number + 1) as f64 * self.write_share;
            let line = match self.pattern {
                Pattern::Uniform => rng.random_range(0..self.lines),
                Pattern::Zipf { .. } => {
                    (rng.sample::<f64, _>(ranks) as u128 * SCATTER % u128::from(self.lines)) as u64
                }
                Pattern::Stream => made[usize::from(is_write)] % self.lines,
                Pattern::Hammer => 0,
            };
            made[usize::from(is_write)] += 1;
            Request {
                cycle: number.saturating_mul(self.gap),
                op: if is_write { Op::Write } else { Op::Read },
                address: line * Line::BYTES as u64,
                data: if is_write { Line(rng.random()) } else { Line::ZERO },
                ..Request::default()
            }
        })
    }
}
