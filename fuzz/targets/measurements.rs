//! The measurements of `crossbar fit`.
#![no_main]

const LINES: &[&str] = &[
    "crossbar fit: data=input output=cell.toml base=ideal",
    "crossbar fit: data=input output=cell.toml base=ideal unit=uS time_unit=s",
    "crossbar fit: data=input output=cell.toml base=pcm unit=normalised time_unit=h",
    "crossbar fit: data=input output=cell.toml base=ideal read_volts=0.2 range_us=1,50",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| nonvol_fuzz::one_of(LINES, input));
