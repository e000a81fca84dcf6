//! `nonvol crossbar`: what an analog array does to a computation.

pub mod fit;
mod matrix;
pub mod mvm;
pub mod solve;
