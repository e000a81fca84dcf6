//! The networks that hold learned indices, the chips that they lie on, and what their work costs.

pub(crate) mod accumulators;
pub(crate) mod activity_difference;
pub(crate) mod chip;
pub(crate) mod cost;
pub(crate) mod feedback;
pub(crate) mod perceptron;
pub(crate) mod population;
pub(crate) mod reader;
pub(crate) mod readout;
pub(crate) mod write_policy;
