//! Reads PhysioNet's WFDB records: a header, signals in format 16 or 212, and beat annotations.

mod annotations;
mod header;
mod samples;

use crate::Error;
use header::{Entry, Header};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// The longest header, in MiB.
const LONGEST_HEADER: u64 = 1;
/// The most that a record's signal files, or its annotations, may hold.
const MOST_BYTES: u64 = 1 << 30;
/// The longest record, in days.
const MOST_DAYS: f64 = 31.0;

/// An annotated heartbeat.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Beat {
    /// When it came, in seconds.
    pub time: f64,
    /// Whether it is marked as normal.
    pub is_normal: bool,
}

/// One channel of a record.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signal {
    /// Its description, such as `MLII` or `ABP`.
    pub label: String,
    /// The converter's steps in one physical unit.
    pub gain: f64,
    /// The sample that means zero.
    pub baseline: i32,
    /// The sample that means that none was taken.
    pub invalid: i16,
    /// The converter's output.
    pub samples: Vec<i16>,
}

impl Signal {
    /// The physical value of a sample.
    pub fn value_of(&self, sample: f64) -> f64 {
        (sample - f64::from(self.baseline)) / self.gain
    }

    /// The samples, with the last valid one held across each gap.
    pub fn bridged(&self) -> Vec<i16> {
        let mut held = *self.samples.iter().find(|&&sample| sample != self.invalid).unwrap_or(&0);
        let hold = |&sample| {
            held = if sample == self.invalid { held } else { sample };
            held
        };
        self.samples.iter().map(hold).collect()
    }

    fn is_one_of(&self, labels: &[&str]) -> bool {
        let mut words = self.label.split(|letter: char| !letter.is_ascii_alphabetic());
        words.any(|word| labels.iter().any(|label| label.eq_ignore_ascii_case(word)))
    }
}

/// A record in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The path of its header.
    pub header: PathBuf,
    /// Samples per second.
    pub rate: f64,
    /// Its signals, whose checksums held.
    pub signals: Vec<Signal>,
    /// The beats in its `.atr` file in order, if it has one.
    pub beats: Option<Vec<Beat>>,
    /// Its signal files, end to end.
    pub bytes: Vec<u8>,
}

const PRESSURES: [&str; 3] = ["ABP", "ART", "BP"];
const OTHERS: [&str; 9] = ["PAP", "CVP", "ICP", "RESP", "PLETH", "PPG", "SpO", "EEG", "EMG"];

impl Record {
    /// Reads the record that `path` names, with or without an ending such as `.hea` or `.dat`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let header = header_path(path);
        let Header { rate, length, entries } = read_header(&header)?;
        let groups: Vec<_> = entries.chunk_by(|a, b| a.file == b.file).collect();
        let file_of = |group: &[Entry]| header.with_file_name(&group[0].file);
        groups.iter().try_fold(0, |before, group| size_after(before, &file_of(group)))?;

        let (mut signals, mut bytes) = (Vec::new(), Vec::new());
        for group in groups {
            let file = file_of(group);
            let content = read(&file)?;
            let decoded = samples::decode(&content, group, length);
            signals.extend(decoded.map_err(|cause| Error::new(&file, cause))?);
            bytes.extend(content);
        }
        let notes = header.with_extension("atr");
        let beats = notes.exists().then(|| {
            annotations::beats(&read(&notes)?, rate).map_err(|cause| Error::new(&notes, cause))
        });
        let beats = beats.transpose()?;

        let ends = signals.iter().map(|signal| signal.samples.len() as f64 / rate);
        let mut ends = ends.chain(beats.iter().flatten().map(|beat| beat.time));
        if ends.any(|seconds| seconds > MOST_DAYS * 86_400.0) {
            return Err(Error::new(&header, format!("the record lasts over {MOST_DAYS} days")));
        }
        Ok(Self { header, rate, signals, beats, bytes })
    }

    /// The files that [`Self::open`] would read, with that of the annotations even if there are none.
    pub fn files(path: &Path) -> Vec<PathBuf> {
        let header = header_path(path);
        let entries = read_header(&header).map(|header| header.entries).unwrap_or_default();
        let signals = entries.iter().map(|entry| header.with_file_name(&entry.file));
        [header.clone(), header.with_extension("atr")].into_iter().chain(signals).collect()
    }

    /// The first signal whose label does not say that it is something other than an ECG.
    pub fn ecg(&self) -> Result<&Signal, Error> {
        let is_ecg = |signal: &&Signal| !signal.is_one_of(&PRESSURES) && !signal.is_one_of(&OTHERS);
        let ecg = self.signals.iter().find(is_ecg);
        ecg.ok_or_else(|| Error::new(&self.header, "the record has no ECG signal"))
    }

    /// The first signal that is labelled as arterial pressure.
    pub fn pressure(&self) -> Option<&Signal> {
        self.signals.iter().find(|signal| signal.is_one_of(&PRESSURES))
    }
}

fn header_path(record: &Path) -> PathBuf {
    let ends_in = |ending| record.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending));
    if ends_in("hea") {
        record.into()
    } else if ends_in("dat") || ends_in("atr") {
        record.with_extension("hea")
    } else {
        let mut name = record.as_os_str().to_owned();
        name.push(".hea");
        name.into()
    }
}

fn read_header(path: &Path) -> Result<Header, Error> {
    let text = File::open(path).and_then(|file| nonvol_device::read_text(file, LONGEST_HEADER));
    header::parse(&text.map_err(|cause| Error::new(path, cause))?)
        .map_err(|(line, cause)| Error { place: format!("{}:{line}", path.display()), cause })
}

/// The bytes of a plain file and of those `before` it, which must not be too many.
fn size_after(before: u64, path: &Path) -> Result<u64, Error> {
    let found = fs::metadata(path).map_err(|cause| Error::new(path, cause))?;
    let fault = match before + found.len() {
        _ if !found.is_file() => "this is not a plain file".into(),
        size @ ..=MOST_BYTES => return Ok(size),
        _ => format!("a record may hold at most {} GiB", MOST_BYTES >> 30),
    };
    Err(Error::new(path, fault))
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    size_after(0, path)?;
    fs::read(path).map_err(|cause| Error::new(path, cause))
}
