//! `nonvol crossbar`: what an analog array does to a computation.

pub mod fit;
pub mod solve;
