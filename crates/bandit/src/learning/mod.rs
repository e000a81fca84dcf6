//! Learns indices from sampled episodes. A recipe trains one arm's network, a course runs it for
//! every arm and seed, and the networks together are a model, which is scored.

pub(crate) mod comparison;
mod course;
mod environment;
pub(crate) mod model;
pub(crate) mod recipe;
pub(crate) mod retraining;
pub(crate) mod scoring;
mod shared;
pub(crate) mod training;
