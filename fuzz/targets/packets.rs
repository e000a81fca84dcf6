//! gem5's packets, and the records that the Valgrind tool sends.
#![no_main]

#[allow(dead_code, reason = "only the decoder is fuzzed")]
#[path = "../../crates/trace/src/record/wire.rs"]
mod wire;

use nonvol_trace::record::{Event, Region};
use nonvol_trace::{Op, Reader, Request};
use std::io::Cursor;

libfuzzer_sys::fuzz_target!(|input: &[u8]| match input {
    [b'a', packets @ ..] => {
        nonvol_fuzz::prepare();
        if let Ok(mut reader) = Reader::new("input", Cursor::new([b"gem5", packets].concat())) {
            while let Ok(Some(_)) = reader.next_batch() {}
        }
    }
    [b'b', records @ ..] => {
        // It makes no difference where a read of the pipe ends.
        let decode = |cut: usize| {
            let (mut decoder, mut requests) = (wire::Decoder::default(), Vec::new());
            let mut take = |event: Event| requests.push(event.request);
            let left = decoder.decode(&records[..cut], &mut take).len();
            decoder.decode(&records[cut - left..], take);
            requests
        };
        assert_eq!(decode(0), decode(records.len() / 2));
    }
    _ => {}
});
