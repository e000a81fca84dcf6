//! Signal files, as WFDB's signal(5) defines them.

use super::{Signal, header::Entry};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Packing {
    /// Format 16: little-endian 16-bit samples.
    Sixteen,
    /// Format 212: two 12-bit samples in three bytes, of which the middle one holds their tops.
    TwoTwelve,
}

impl Packing {
    /// The lowest value marks a gap.
    pub fn invalid(self) -> i16 {
        i16::MIN >> (16 - self.bits())
    }

    fn bits(self) -> usize {
        match self {
            Self::Sixteen => 16,
            Self::TwoTwelve => 12,
        }
    }

    fn sample(self, bytes: &[u8], index: usize) -> i16 {
        let at = &bytes[index * self.bits() / 8..];
        match self {
            Self::Sixteen => i16::from_le_bytes([at[0], at[1]]),
            Self::TwoTwelve if index.is_multiple_of(2) => {
                i16::from_le_bytes([at[0], at[1]]) << 4 >> 4
            }
            Self::TwoTwelve => i16::from_le_bytes([at[1], (at[0] as i8 >> 4) as u8]),
        }
    }
}

/// The interleaved signals of one file.
pub(super) fn decode(
    file: &[u8],
    entries: &[Entry],
    length: Option<usize>,
) -> Result<Vec<Signal>, String> {
    let Entry { packing, offset, .. } = entries[0];
    if entries.iter().any(|entry| entry.packing != packing) {
        return Err("the header gives this file more than one format".into());
    }
    let bytes = file.get(offset..).unwrap_or_default();
    let held = bytes.len() * 8 / packing.bits() / entries.len();
    let frames = length.unwrap_or(held.max(1));
    if held < frames {
        return Err(format!(
            "the file is cut off: it holds {held} of each signal's {frames} samples"
        ));
    }
    let signal = |(column, entry): (usize, &Entry)| {
        let sample = |frame| packing.sample(bytes, frame * entries.len() + column);
        let samples: Vec<i16> = (0..frames).map(sample).collect();
        let sum = samples.iter().fold(0i16, |sum, &sample| sum.wrapping_add(sample));
        // Without a length, a checksum is only a placeholder.
        match entry.checksum.filter(|&stated| length.is_some() && stated as i16 != sum) {
            None => Ok(Signal { samples, ..entry.signal.clone() }),
            Some(stated) => Err(format!(
                "signal {column} has the checksum {sum}, and the header says {stated}; \
                 one of the files is damaged"
            )),
        }
    };
    entries.iter().enumerate().map(signal).collect()
}
