//! WFDB records. Lines of `%%` part the header, the samples and any annotations.
#![no_main]

use std::fs;

const LINES: &[&str] =
    &["iomt run: names=hrv wfdb=r", "iomt run: names=sqrs wfdb=r", "iomt run: names=apdet wfdb=r"];
const MARK: &[u8] = b"\n%%\n";

fn cut(bytes: &[u8]) -> (&[u8], &[u8]) {
    let at = bytes.windows(MARK.len()).position(|window| window == MARK);
    at.map_or((bytes, &[]), |at| (&bytes[..at], &bytes[at + MARK.len()..]))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    nonvol_fuzz::prepare();
    let Some((pick, record)) = input.split_at_checked(1) else { return };
    let (header, rest) = cut(record);
    let (samples, annotations) = cut(rest);
    // A header names files, which must not lie outside our folder.
    let is_outside = |word: &str| word.starts_with('/') || word.contains("..");
    if String::from_utf8_lossy(header).split_whitespace().any(is_outside) {
        return;
    }
    fs::write("r.hea", header).and(fs::write("r.dat", samples)).unwrap();
    match annotations {
        [] => drop(fs::remove_file("r.atr")),
        _ => fs::write("r.atr", annotations).unwrap(),
    }
    nonvol_fuzz::one_of(LINES, pick);
});
