//! NVMain's configs, and a short run under each.
#![no_main]

const LINES: &[&str] = &["replay: traces=trace.nvt scheme=dcw config=input"];

libfuzzer_sys::fuzz_target!(|input: &[u8]| nonvol_fuzz::one_of(LINES, input));
