//! The text dialects, recognised or named, and the archives around them.
#![no_main]

use nonvol_trace::{Compression, Dialect, Error, Format, Reader, Request, Writer};
use std::io::Cursor;

fn read(bytes: &[u8], dialect: Option<Dialect>) -> Result<(Format, Vec<Request>), Error> {
    let mut reader = Reader::in_dialect("input", Cursor::new(bytes.to_vec()), dialect)?;
    let mut requests = Vec::new();
    // An archive may hold far more than there is time for.
    while requests.len() < 10_000
        && let Some(batch) = reader.next_batch()?
    {
        requests.extend(batch);
    }
    Ok((reader.format(), requests))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    nonvol_fuzz::prepare();
    let Some((pick, content)) = input.split_first() else { return };
    let dialect = Dialect::ALL.get(usize::from(pick.wrapping_sub(b'a'))).copied();
    let Ok((format, requests)) = read(content, dialect) else { return };

    // Whatever is read can be written, and then reads the same.
    let mut text = Vec::new();
    let mut writer = Writer::new(&mut text, format, Compression::None).unwrap();
    requests.iter().for_each(|request| writer.write(request).unwrap());
    writer.finish().unwrap();
    let again = read(&text, None).unwrap().1;
    assert!(requests.starts_with(&again) && again.len() >= requests.len().min(10_000));
});
