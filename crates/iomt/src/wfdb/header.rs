//! The `.hea` file, as WFDB's header(5) defines it.

use super::{Signal, samples::Packing};
use std::str::FromStr;

pub(super) struct Header {
    pub rate: f64,
    /// The samples of each signal, if stated.
    pub length: Option<usize>,
    pub entries: Vec<Entry>,
}

/// A signal's line.
pub(super) struct Entry {
    pub file: String,
    pub packing: Packing,
    /// The bytes before the file's first sample.
    pub offset: usize,
    pub checksum: Option<i32>,
    /// The signal, still without samples.
    pub signal: Signal,
}

fn number<T: FromStr>(name: &str, field: &str) -> Result<T, String> {
    let shown: String = field.chars().take(24).collect();
    field.parse().map_err(|_| format!("`{shown}` is not a valid {name}"))
}

fn optional<T: FromStr>(name: &str, field: Option<&str>) -> Result<Option<T>, String> {
    field.map(|field| number(name, field)).transpose()
}

/// Cuts off the part of a field that follows `mark`.
fn suffix<'a>(field: &mut &'a str, mark: char) -> Option<&'a str> {
    let (head, tail) = field.split_once([mark, mark.to_ascii_uppercase()])?;
    *field = head;
    Some(tail)
}

/// `NAME[/SEGMENTS] SIGNALS [RATE[/COUNTER] [LENGTH …]]`, which gives the number of signals too.
fn record_line(line: &str) -> Result<(Header, usize), String> {
    let mut fields = line.split_whitespace();
    if fields.next().is_some_and(|name| name.contains('/')) {
        return Err("the record has several segments; name the header of one of them".into());
    }
    let signals = optional("number of signals", fields.next())?
        .ok_or("a WFDB header starts with a record's name and its number of signals")?;
    let rate = fields.next().and_then(|field| field.split('/').next());
    let rate = optional("sampling rate", rate)?.unwrap_or(250.0);
    if !(1.0..=1e6).contains(&rate) {
        return Err(format!("the sampling rate must be from 1 Hz to 1 MHz, and is {rate}"));
    }
    let length = optional("number of samples", fields.next())?.filter(|&length| length > 0);
    Ok((Header { rate, length, entries: Vec::new() }, signals))
}

/// `FILE FORMAT[xFRAME][:SKEW][+OFFSET] [GAIN[(BASELINE)][/UNITS] [BITS [ZERO [FIRST [CHECKSUM
/// [BLOCK [LABEL]]]]]]]`
fn signal_line(line: &str) -> Result<Entry, String> {
    let mut fields = line.split_whitespace();
    let (Some(file), Some(mut format)) = (fields.next(), fields.next()) else {
        return Err("a signal's line starts with its file and its format".into());
    };
    let offset = optional("byte offset", suffix(&mut format, '+'))?.unwrap_or(0);
    let skew = optional("skew", suffix(&mut format, ':'))?.unwrap_or(0);
    let frame = optional("number of samples in a frame", suffix(&mut format, 'x'))?.unwrap_or(1);
    if (skew, frame) != (0, 1) {
        return Err("signals that are skewed or have a rate of their own are not supported".into());
    }
    let packing = match number::<u32>("signal format", format)? {
        16 => Packing::Sixteen,
        212 => Packing::TwoTwelve,
        other => return Err(format!("format {other} is not supported; 16 and 212 are")),
    };
    let mut gain = fields.next().unwrap_or("0");
    suffix(&mut gain, '/');
    let baseline = suffix(&mut gain, '(').map(|rest| rest.trim_end_matches(')'));
    let (gain, baseline) = (number::<f64>("gain", gain)?, optional("baseline", baseline)?);
    if !gain.is_finite() {
        return Err(format!("`{gain}` is not a valid gain"));
    }
    let mut integer = |name| optional::<i32>(name, fields.next());
    let (_, zero) = (integer("resolution")?, integer("zero")?);
    let (_, checksum, _) = (integer("first value")?, integer("checksum")?, integer("block size")?);
    let signal = Signal {
        label: fields.collect::<Vec<_>>().join(" "),
        // A gain of zero means that it was not calibrated.
        gain: if gain == 0.0 { 200.0 } else { gain },
        baseline: baseline.or(zero).unwrap_or(0),
        invalid: packing.invalid(),
        samples: Vec::new(),
    };
    Ok(Entry { file: file.into(), packing, offset, checksum, signal })
}

/// An error has the number of its line.
pub(super) fn parse(text: &str) -> Result<Header, (usize, String)> {
    let lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim));
    let mut lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let (first, line) = lines.next().ok_or((1, "the header is empty".into()))?;
    let (mut header, signals) = record_line(line).map_err(|cause| (first, cause))?;
    for (number, line) in lines {
        header.entries.push(signal_line(line).map_err(|cause| (number, cause))?);
    }
    match header.entries.len() {
        described if described == signals => Ok(header),
        other => Err((first, format!("this line gives {signals} signals, but {other} follow"))),
    }
}
