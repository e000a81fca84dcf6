//! `nonvol bandit`: which M of N arms to play, solved exactly or learned on crossbars.

pub(crate) mod cohort;
pub mod fit;
mod fitted;
pub mod index;
pub mod plan;
pub(crate) mod plots;
mod problem;
mod reading;
pub mod replay;
mod rules;
pub mod simulate;
pub mod train;

pub use problem::Problem;
pub use reading::Dates;
pub use rules::Rules;

/// The longest arm or model file, in MiB.
const LONGEST_FILE: u64 = 1024;
