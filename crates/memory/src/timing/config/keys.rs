//! The `KEY VALUE` lines of a config, and which of them have been read.

use super::{ConfigError, Note};
use std::ops::RangeInclusive;

struct Entry<'a> {
    line: usize,
    key: &'a str,
    value: &'a str,
    is_read: bool,
}

pub(super) struct Keys<'a> {
    /// The last of each key, in the order of their lines.
    entries: Vec<Entry<'a>>,
    /// Every key that was asked for, to tell misspellings by.
    known: Vec<&'static str>,
    notes: Vec<Note>,
    /// Every time that was asked for, in cycles.
    pub times: Vec<(&'static str, u64)>,
}

/// The longest time in cycles, so that sums of them cannot overflow.
const LONGEST: f64 = u32::MAX as f64;

impl<'a> Keys<'a> {
    pub fn new(text: &'a str) -> Self {
        let (mut entries, mut notes) = (Vec::new(), Vec::new());
        let lines = text.lines().flat_map(|line| line.split('\r'));
        for (line, text) in (1..).zip(lines) {
            let text = text.split([';', '#']).next().unwrap_or_default();
            let is_gap = |c: char| c.is_whitespace() || c == '=';
            let mut words = text.split(is_gap).filter(|word| !word.is_empty());
            let Some(key) = words.next() else { continue };
            let (value, unit) = (words.next().unwrap_or_default(), words.next());
            // A unit may stand apart from its number.
            let value = match unit.filter(|unit| unit_ns(unit).is_some()) {
                Some(_) => text.trim_start_matches(is_gap)[key.len()..].trim_matches(is_gap),
                None => value,
            };
            if text.contains('=') || value.contains(char::is_whitespace) {
                let text = format!("is read as {value}, where NVMain misreads this spelling");
                notes.push(Note { key: key.into(), line: Some(line), text });
            }
            entries.push(Entry { line, key, value, is_read: false });
        }
        let mut seen = rustc_hash::FxHashSet::default();
        entries.reverse();
        entries.retain(|entry| seen.insert(entry.key) || entry.key == "AddHook");
        entries.reverse();
        Self { entries, known: Vec::new(), notes, times: Vec::new() }
    }

    pub fn any_read(&self) -> bool {
        self.entries.iter().any(|entry| entry.is_read)
    }

    fn entry(&self, key: &str) -> Option<&Entry<'a>> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    /// The first key that starts in this way.
    pub fn starting(&self, start: &str) -> Option<&'a str> {
        self.entries.iter().map(|entry| entry.key).find(|key| key.starts_with(start))
    }

    pub fn text(&mut self, key: &'static str) -> Option<&'a str> {
        self.known.push(key);
        let entries = self.entries.iter_mut().filter(|entry| entry.key == key);
        entries.fold(None, |_, entry| {
            entry.is_read = true;
            Some(entry.value)
        })
    }

    pub fn refuse(&self, key: &str, cause: impl std::fmt::Display) -> ConfigError {
        ConfigError {
            line: self.entry(key).map(|entry| entry.line),
            cause: format!("`{key}` {cause}"),
        }
    }

    pub fn note(&mut self, key: &str, text: impl Into<String>) {
        let line = self.entry(key).map(|entry| entry.line);
        self.notes.push(Note { key: key.into(), line, text: text.into() });
    }

    fn parsed<T>(
        &mut self,
        key: &'static str,
        default: T,
        kind: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<T, ConfigError> {
        let Some(text) = self.text(key) else { return Ok(default) };
        parse(text).ok_or_else(|| self.refuse(key, format!("must be {kind}, and is `{text:.40}`")))
    }

    pub fn count(
        &mut self,
        key: &'static str,
        default: u32,
        range: RangeInclusive<u32>,
    ) -> Result<u32, ConfigError> {
        let kind = format!("a whole number from {} to {}", range.start(), range.end());
        self.parsed(key, default, &kind, |text| text.parse().ok().filter(|n| range.contains(n)))
    }

    pub fn amount(&mut self, key: &'static str, default: f64) -> Result<f64, ConfigError> {
        let parse = |text: &str| text.parse().ok().filter(|amount| (0.0..1e12).contains(amount));
        self.parsed(key, default, "a number, zero or more", parse)
    }

    pub fn megahertz(&mut self, key: &'static str, default: f64) -> Result<f64, ConfigError> {
        let parse = |text: &str| text.parse().ok().filter(|mhz| (1.0..=1e6).contains(mhz));
        self.parsed(key, default, "a frequency from 1 to 1000000, in MHz", parse)
    }

    /// A time in cycles of a clock of `mhz`. One with a unit rounds up.
    pub fn cycles(
        &mut self,
        key: &'static str,
        default: u64,
        mhz: f64,
    ) -> Result<u64, ConfigError> {
        let kind = "a time of under 2^32 cycles, or in ns, us or ms";
        let cycles = self.parsed(key, default, kind, |text| {
            let number = text.trim_end_matches(char::is_alphabetic);
            let unit = &text[number.len()..];
            let scale = if unit.is_empty() { 1.0 } else { unit_ns(unit)? * mhz / 1e3 };
            let cycles = number.trim().parse::<f64>().ok()? * scale;
            (0.0..=LONGEST).contains(&cycles).then_some((cycles - 1e-9).ceil() as u64)
        })?;
        self.times.push((key, cycles));
        Ok(cycles)
    }

    pub fn choice<T: Copy>(
        &mut self,
        key: &'static str,
        default: T,
        choices: &[(&str, T)],
    ) -> Result<T, ConfigError> {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        self.parsed(key, default, &format!("one of {}", names.join(", ")), |text| {
            Some(choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text))?.1)
        })
    }

    pub fn flag(&mut self, key: &'static str, default: bool) -> Result<bool, ConfigError> {
        self.choice(key, default, &[("true", true), ("false", false)])
    }

    /// The notes so far, and one for each key that nothing has read.
    pub fn into_notes(mut self) -> Vec<Note> {
        for Entry { key, line, .. } in self.entries.iter().filter(|entry| !entry.is_read) {
            let text = match self.known.iter().find(|known| known.eq_ignore_ascii_case(key)) {
                Some(meant) => format!("is ignored, as in NVMain, whose key is spelt `{meant}`"),
                None => "is ignored, as it is not a key that NVMain reads".into(),
            };
            self.notes.push(Note { key: format!("{key:.40}"), line: Some(*line), text });
        }
        self.notes.sort_by_key(|note| note.line);
        self.notes
    }
}

fn unit_ns(unit: &str) -> Option<f64> {
    let units = [("ns", 1.0), ("us", 1e3), ("ms", 1e6)];
    Some(units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit))?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_with_a_unit_is_found_after_any_key() {
        for (line, key) in [("tRCD = 5 ns", "tRCD"), ("=é 5 ns", "é"), (" = tRP=5 ns ;", "tRP")] {
            assert_eq!(Keys::new(line).text(key), Some("5 ns"), "{line}");
        }
    }
}
