//! What a scheme's encoder and decoder would cost in hardware, from a count of their gates.
//!
//! A circuit is built from the parts below, in two-input NAND gates. The figures are estimates for
//! a 45 nm process and not the result of synthesis. Their use is to price all schemes by one rule.
//!
//! ```
//! use nonvol_codec::Circuit;
//!
//! // Sixteen words each count the bits in which they differ from the stored ones.
//! let distances = Circuit::xor(32).then(Circuit::count(32)).times(16);
//! assert_eq!((distances.gates, distances.depth), (6656, 23));
//! assert!((distances.latency_ns() - 0.575).abs() < 1e-12);
//! ```

/// The logic on a line's way to its cells, and back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Logic {
    /// From the line and the stored cells to the new cells. It leaves out the last comparison of
    /// old and new cells, which belongs to the write drivers.
    pub encode: Circuit,
    /// From the cells to the line.
    pub decode: Circuit,
}

/// A block of logic, which by default is a bare wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Circuit {
    /// The gates that one use passes through. A gate that is used twice counts twice.
    pub gates: u32,
    /// The gates on its longest path.
    pub depth: u32,
}

/// The levels of a binary tree with this many leaves.
const fn levels(leaves: u32) -> u32 {
    leaves.next_power_of_two().ilog2()
}

impl Circuit {
    /// The delay of one gate and its wire. It is assumed: a little over a fan-out-of-four delay.
    pub const GATE_NS: f64 = 0.025;
    /// The mean energy of one gate in one use. A 32-bit addition takes 0.1 pJ at 45 nm (Horowitz,
    /// ISSCC 2014), and has 288 gates here.
    pub const GATE_PJ: f64 = 0.1 / 288.0;

    /// The time of one use.
    pub const fn latency_ns(self) -> f64 {
        self.depth as f64 * Self::GATE_NS
    }

    /// The energy of one use.
    pub const fn energy_pj(self) -> f64 {
        self.gates as f64 * Self::GATE_PJ
    }

    /// This circuit, feeding `next`.
    pub const fn then(self, next: Self) -> Self {
        Self { gates: self.gates + next.gates, depth: self.depth + next.depth }
    }

    /// This circuit, working at the same time as `other`.
    pub const fn beside(self, other: Self) -> Self {
        let depth = if self.depth > other.depth { self.depth } else { other.depth };
        Self { gates: self.gates + other.gates, depth }
    }

    /// Copies that work at the same time.
    pub const fn times(self, copies: u32) -> Self {
        Self { gates: self.gates * copies, depth: self.depth }
    }

    /// Uses that follow one another.
    pub const fn repeated(self, rounds: u32) -> Self {
        Self { gates: self.gates * rounds, depth: self.depth * rounds }
    }

    /// The XOR of two words.
    pub const fn xor(bits: u32) -> Self {
        Self { gates: 4 * bits, depth: 3 }
    }

    /// The XOR of all bits of a word.
    pub const fn parity(bits: u32) -> Self {
        Self { gates: 4 * bits.saturating_sub(1), depth: 3 * levels(bits) }
    }

    /// The AND or the OR of all bits of a word.
    pub const fn all(bits: u32) -> Self {
        Self { gates: bits, depth: levels(bits) }
    }

    /// The ones in a word, by a tree of full adders.
    pub const fn count(bits: u32) -> Self {
        Self { gates: 9 * bits, depth: 4 * levels(bits) }
    }

    /// The sum, difference or order of two words.
    pub const fn add(bits: u32) -> Self {
        Self { gates: 9 * bits, depth: 4 + 2 * levels(bits) }
    }

    /// One word of several, by a tree of multiplexers. A row of a table is found in the same way.
    pub const fn select(bits: u32, choices: u32) -> Self {
        Self { gates: 3 * bits * choices.saturating_sub(1), depth: 2 * levels(choices) }
    }

    /// A word moved to one of several places, by a barrel shifter.
    pub const fn shift(bits: u32, places: u32) -> Self {
        Self { gates: 3 * bits * levels(places), depth: 2 * levels(places) }
    }

    /// Fields of varying length joined into a line, or split from it once their lengths are known.
    /// Each level of a tree adds the lengths of two halves and shifts one of them.
    pub const fn pack(fields: u32) -> Self {
        Self::add(9).times(fields / 2).then(Self::shift(256, 256)).repeated(levels(fields))
    }
}
