//! `nonvol trace`: looks at traces, rewrites them and makes them up.

pub mod convert;
pub mod info;
pub mod synth;
