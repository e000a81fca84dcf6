//! The `.atr` file, in the MIT format of WFDB's annot(5).

use super::Beat;

const NORMAL: u16 = 1;
const SKIP: u16 = 59;
const TEXT: u16 = 63;

fn take<'a>(bytes: &mut &'a [u8], count: usize) -> Result<&'a [u8], String> {
    bytes.split_off(..count).ok_or_else(|| "the file is cut off before its end mark".into())
}

fn word(bytes: &mut &[u8]) -> Result<u16, String> {
    take(bytes, 2).map(|pair| u16::from_le_bytes([pair[0], pair[1]]))
}

/// The annotations that are beats. Each word is a 6-bit code above a 10-bit step in time.
pub(super) fn beats(mut bytes: &[u8], mut rate: f64) -> Result<Vec<Beat>, String> {
    let (mut beats, mut sample) = (Vec::<Beat>::new(), 0i64);
    loop {
        let word_here = word(&mut bytes)?;
        let (code, step) = (word_here >> 10, word_here & 0x3ff);
        match code {
            0 if step == 0 => return Ok(beats),
            SKIP => {
                let (high, low) = (word(&mut bytes)?, word(&mut bytes)?);
                sample += i64::from(high as i16) << 16 | i64::from(low);
            }
            // These set attributes of the annotation before.
            60..TEXT => {}
            TEXT => {
                let text = take(&mut bytes, usize::from(step).next_multiple_of(2))?;
                // Annotations may be timed by a finer clock than the samples.
                if let Some(own) = text.strip_prefix(b"## time resolution: ") {
                    let own = String::from_utf8_lossy(own).trim_matches(['\0', ' ']).parse().ok();
                    rate =
                        own.filter(|&own| own >= 1.0).ok_or("its time resolution is not valid")?;
                }
            }
            _ => sample += i64::from(step),
        }
        if matches!(code, 1..=13 | 25 | 30 | 34 | 35 | 38 | 41) {
            let (time, last) = (sample as f64 / rate, beats.last().map(|beat| beat.time));
            if time < last.unwrap_or(0.0) {
                return Err(format!("the beat at sample {sample} is out of order"));
            }
            // A beat may be marked once for each lead.
            if Some(time) != last {
                beats.push(Beat { time, is_normal: code == NORMAL });
            }
        }
    }
}
