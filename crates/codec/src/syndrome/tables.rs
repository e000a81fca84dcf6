//! The codes that the scheme starts with, their file, and their training.

use super::alphabet::{ENTRIES, codes};
use super::huffman::{self, LONGEST};
use core::fmt;

/// The first line of a file, before its version.
const TITLE: &str = "nonvol syndrome tables, version ";
/// The version of the file format. It also fixes the meaning of every symbol.
const VERSION: &str = "1";

/// The length of each symbol in each prefix code, as learned from other programs.
///
/// Its file is text: a title, then a line for each code, with the name of its family and one
/// hexadecimal digit for each symbol. Empty lines and lines that start with `#` are skipped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tables(pub(super) [u8; ENTRIES]);

/// Why a text does not hold [`Tables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed {
    /// The line at fault, from 1.
    pub line: usize,
    /// What is wrong with it.
    pub cause: &'static str,
}

impl fmt::Display for Malformed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.cause)
    }
}

impl core::error::Error for Malformed {}

impl Tables {
    /// The bytes that they take in a controller.
    pub const BYTES: usize = ENTRIES.div_ceil(2);

    /// The tables that ship with nonvol.
    pub fn built_in() -> Self {
        include_str!("../../tables/syndrome.txt").parse().expect("a test opens these tables")
    }

    /// The codes that suit some programs, each given by the symbols that it used and its flips.
    ///
    /// A program's symbols are weighed against its flips, so that each program counts alike. With no
    /// program, all symbols of a code are about as long.
    pub fn fit(programs: &[(Census, u64)]) -> Self {
        /// A context is taken to have seen this share of its family's symbols too, so that one
        /// that training seldom met still gets a sensible code.
        const BORROWED: f64 = 0.002;
        /// This share of each code is spread evenly, for programs unlike any in training.
        const EVEN: f64 = 0.06;
        let mut weights = [0.0; ENTRIES];
        for (Census(counts), flips) in programs {
            let scale = 1e9 / (*flips).max(1) as f64;
            weights
                .iter_mut()
                .zip(counts)
                .for_each(|(weight, &count)| *weight += scale * count as f64);
        }
        let mut lengths = [0; ENTRIES];
        for (family, code) in codes() {
            let mixed = |symbol: usize| {
                let overall = weights[family.entries()][symbol..].iter().step_by(code.symbols);
                weights[code.first + symbol] + BORROWED * overall.sum::<f64>()
            };
            let even = EVEN * (0..code.symbols).map(mixed).sum::<f64>() / code.symbols as f64;
            let fitted = huffman::lengths(code.symbols, |symbol| (mixed(symbol) + even) as u64);
            lengths[code.entries()].copy_from_slice(&fitted[..code.symbols]);
        }
        Self(lengths)
    }
}

/// How often each symbol was used. [`Syndrome::count`](super::Syndrome::count) adds to it.
#[derive(Clone, Debug)]
pub struct Census(pub(super) [u64; ENTRIES]);

impl Default for Census {
    fn default() -> Self {
        Self([0; ENTRIES])
    }
}

impl core::str::FromStr for Tables {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let lines = (1..).zip(text.lines().map(str::trim));
        let mut lines = lines.filter(|(_, text)| !text.is_empty() && !text.starts_with('#'));
        let (line, title) = lines.next().unwrap_or((1, ""));
        let fault = |line, cause| Err(Malformed { line, cause });
        match title.strip_prefix(TITLE) {
            None => return fault(line, "these are not tables from `nonvol syndrome train`"),
            Some(VERSION) => {}
            Some(_) => return fault(line, "this nonvol reads only version 1 of the tables"),
        }
        let mut lengths = [0; ENTRIES];
        for (family, code) in codes() {
            let Some((line, row)) = lines.next() else {
                return fault(text.lines().count(), "the tables end too early");
            };
            let Some(digits) = row.strip_prefix(family.name).map(str::trim_start) else {
                return fault(line, "the code of another family belongs here");
            };
            let (lengths, mut share) = (&mut lengths[code.entries()], 0);
            for (length, digit) in lengths.iter_mut().zip(digits.chars()) {
                *length = digit.to_digit(16).unwrap_or(0) as u8;
                share += 1u32 << (LONGEST - usize::from(*length));
            }
            if digits.len() != code.symbols || share != 1 << LONGEST {
                return fault(line, "these are not the lengths of a complete prefix code");
            }
        }
        lines
            .next()
            .map_or(Ok(Self(lengths)), |(line, _)| fault(line, "this follows the last code"))
    }
}

/// The text of their file.
impl fmt::Display for Tables {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{TITLE}{VERSION}")?;
        for (family, code) in codes() {
            write!(out, "{} ", family.name)?;
            self.0[code.entries()].iter().try_for_each(|length| write!(out, "{length:x}"))?;
            writeln!(out)?;
        }
        Ok(())
    }
}
