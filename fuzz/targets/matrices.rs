//! Matrices as text, `.npy` and `.safetensors`.
#![no_main]

const LINES: &[&str] = &[
    "crossbar mvm: weights=weights.csv inputs=input device=ideal no_causes",
    "crossbar mvm: weights=input inputs=input device=ideal no_causes transpose",
    "crossbar mvm: weights=input inputs=weights.csv device=ideal no_causes tensor=outputs",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| nonvol_fuzz::one_of(LINES, input));
