//! What the programs run on.

use crate::wfdb::{Beat, Record, Signal};
use crate::{Error, programs::sqrs, synthesis};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use std::borrow::Cow;

pub(crate) type Random = Xoshiro256PlusPlus;

/// The length of a generated ECG, in seconds.
pub(crate) const HALF_HOUR: f64 = 1800.0;

/// A record, or the seed of generated signals.
#[derive(Clone, Copy, Debug, Default)]
pub struct Input<'a> {
    /// The record, for programs that have a use for one.
    pub record: Option<&'a Record>,
    /// The seed of whatever is generated.
    pub seed: u64,
}

impl<'a> Input<'a> {
    pub(crate) fn random(self) -> Random {
        Random::seed_from_u64(self.seed)
    }

    /// The record, or a generated one with half an hour of ECG.
    pub(crate) fn record_or_ecg(self) -> Cow<'a, Record> {
        self.record.map_or_else(|| Cow::Owned(synthesis::ecg(&mut self.random())), Cow::Borrowed)
    }

    /// The record's beats, or generated ones whose mean interval is `pace` at each time.
    pub(crate) fn beats(self, seconds: f64, pace: fn(f64) -> f64) -> Result<Vec<Beat>, Error> {
        let Some(record) = self.record else {
            return Ok(synthesis::beats(seconds, pace, &mut self.random()));
        };
        let found = |ecg| {
            let times = sqrs::detect(&Signal::bridged(ecg), record.rate);
            times.into_iter().map(|time| Beat { time, is_normal: true }).collect()
        };
        let beats = record.beats.clone().map_or_else(|| record.ecg().map(found), Ok)?;
        match beats.len() {
            0..3 => Err(self.unsuitable("the record has fewer than three beats")),
            _ => Ok(beats),
        }
    }

    /// The bytes of the record's signal files.
    pub(crate) fn file(self) -> Result<Cow<'a, [u8]>, Error> {
        match self.record_or_ecg() {
            record if record.bytes.is_empty() => Err(self.unsuitable("the record has no signals")),
            Cow::Borrowed(record) => Ok(Cow::Borrowed(&record.bytes)),
            Cow::Owned(record) => Ok(Cow::Owned(record.bytes)),
        }
    }

    pub(crate) fn unsuitable(self, cause: &str) -> Error {
        Error::new(
            self.record.map_or("the generated input".as_ref(), |record| &record.header),
            cause,
        )
    }
}
