//! What the name of a column says about it.

use super::units::{self, Quantity, Unit};
use nonvol_crossbar::fit::Direction;
use regex_lite::Regex;
use std::sync::LazyLock;

/// A number that stands apart or after a `t`, and the word after it.
static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)(?:^|[^0-9a-z.]|t)(\d+(?:\.\d+)?(?:e[-+]?\d+)?)( ?)([a-zµμ]+)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Words that add nothing to a role, as in `pulse number`.
const FILLERS: [&str; 8] = ["number", "num", "no", "id", "index", "count", "elapsed", "read"];

/// What a column that holds no readings is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It tells one cell's readings, or one run's, from another's.
    Cell,
    Pulse,
    Time,
    Direction,
}

impl Role {
    pub const NAMES: [(&str, Self); 17] = [
        ("cell", Self::Cell),
        ("device", Self::Cell),
        ("address", Self::Cell),
        ("id", Self::Cell),
        ("ramp", Self::Cell),
        ("run", Self::Cell),
        ("cycle", Self::Cell),
        ("pulse", Self::Pulse),
        ("pulses", Self::Pulse),
        ("step", Self::Pulse),
        ("time", Self::Time),
        ("t", Self::Time),
        ("delay", Self::Time),
        ("elapsed", Self::Time),
        ("direction", Self::Direction),
        ("polarity", Self::Direction),
        ("operation", Self::Direction),
    ];
}

pub(super) struct Heading {
    /// The time that it names, in seconds.
    pub time_s: Option<f64>,
    /// Its other words, in lower case.
    words: Vec<String>,
    has_brackets: bool,
}

impl Heading {
    pub fn new(name: &str) -> Self {
        let stamp = STAMP.captures_iter(name).find_map(|found| {
            // `cell 1 uS` names no time.
            let is_siemens = !found[2].is_empty() && found[3].ends_with('S') && found[3].len() < 4;
            let size = units::seconds(&found[3]).filter(|_| !is_siemens)?;
            Some((found[1].parse::<f64>().ok()? * size, found.get(1)?.start()..found.get(3)?.end()))
        });
        let mut rest = name.to_string();
        let time_s = stamp.map(|(time_s, place)| {
            rest.replace_range(place, " ");
            time_s
        });
        let words = rest.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let has_brackets = name.contains(['(', '[', '/']);
        Self { time_s, words: words.map(str::to_lowercase).collect(), has_brackets }
    }

    /// Its first word, if the others are only fillers and units.
    fn sole_word(&self) -> Option<&str> {
        let is_unit = |word: &str| Unit::named(word).is_some() || units::seconds(word).is_some();
        let is_telling = |word: &&String| !FILLERS.contains(&word.as_str()) && !is_unit(word);
        let mut telling = self.words.iter().filter(is_telling);
        let word = telling.next().or(self.words.first())?;
        (telling.next().is_none() && self.time_s.is_none()).then_some(word)
    }

    pub fn role(&self) -> Option<Role> {
        let word = self.sole_word()?;
        // `s` and `ms` alone may be siemens.
        let word = if word.len() > 2 && units::seconds(word).is_some() { "time" } else { word };
        let (_, role) = Role::NAMES.into_iter().find(|(name, _)| *name == word)?;
        // `cell a` is one cell's readings, and `step (uS)` is no count.
        (role == Role::Time || !self.words.iter().any(|it| Unit::named(it).is_some()))
            .then_some(role)
    }

    /// The quantity that it names and says no more about, as `G (µS)` does.
    pub fn sole_quantity(&self) -> Option<Quantity> {
        Quantity::named(self.sole_word()?)
    }

    pub fn quantity(&self) -> Option<Quantity> {
        let spelt_out = self.words.iter().filter(|word| word.len() > 1);
        spelt_out.chain(self.words.first()).find_map(|word| Quantity::named(word))
    }

    /// The unit of readings that it states. A lone letter counts only where a unit is expected.
    pub fn unit(&self) -> Option<Unit> {
        let is_expected = self.has_brackets || self.quantity().is_some();
        let words = self.words.iter().rev().filter(|word| word.len() > 1 || is_expected);
        let mut units = words.filter_map(|word| Unit::named(word));
        units.find(|unit| self.quantity().is_none_or(|named| named == unit.quantity()))
    }

    /// The seconds in the unit of time that it states.
    pub fn time_unit(&self) -> Option<f64> {
        self.words.iter().find_map(|word| units::seconds(word))
    }

    pub fn direction(&self) -> Option<Direction> {
        self.words.iter().find_map(|word| direction(word.trim_end_matches(char::is_numeric)))
    }

    /// What it has in common with the names of its like: `ramp` for `Ramp 12`.
    pub fn stem(&self) -> String {
        let words = self.words.iter().filter(|word| word.len() > 1);
        let stems = words.map(|word| word.trim_end_matches(char::is_numeric));
        stems.filter(|stem| direction(stem).is_none()).collect()
    }
}

/// The direction of this name.
pub(super) fn direction(word: &str) -> Option<Direction> {
    let is_among = |names: [&str; 5]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
    if is_among(["set", "up", "potentiation", "ltp", "+"]) {
        return Some(Direction::Set);
    }
    is_among(["reset", "down", "depression", "ltd", "-"]).then_some(Direction::Reset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_and_times_are_told_apart() {
        for (name, unit, time_s) in [
            ("conductance_ms", Some(Unit::Siemens(1e-3)), None),
            ("G [S]", Some(Unit::Siemens(1.0)), None),
            ("G (ΜS)", Some(Unit::Siemens(1e-6)), None),
            ("R/MΩ at 2 h", Some(Unit::Ohms(1e6)), Some(7200.0)),
            ("G_US_AT_0.01S", Some(Unit::Siemens(1e-6)), Some(0.01)),
            ("I (nA), t=1e3ms", Some(Unit::Amperes(1e-9)), Some(1.0)),
            ("cell 1 uS", Some(Unit::Siemens(1e-6)), None),
            ("conductance of cell A", None, None),
            ("cell_a", None, None),
            ("10 s", None, Some(10.0)),
            ("rmp1", None, None),
        ] {
            let heading = Heading::new(name);
            assert_eq!((heading.unit(), heading.time_s), (unit, time_s), "{name}");
            assert!(heading.role().is_none(), "{name}");
        }
    }
}
