//! The fast estimate of when the memory fails.
//!
//! A few laps give each line's flips in each cell ([`Profile`]). A slot's wear is then the sum of
//! its *stays*: the spells that it hosts a line. Stays that matter singly are taken one by one from
//! the real leveller, and the rest form a *crowd* with a mean and a variance. Early on everything
//! is a stay, so a memory that dies before its leveller acts is judged as such; late, everything
//! that moves is crowd. The cells' endurances are those that the exact run draws.

mod arrival;
mod crowd;
mod hosts;
mod judge;
mod masking;
mod outlook;
mod pacing;
mod page_moves;
mod pattern;
mod profile;
mod rehearsal;
mod swapping;
mod sweeping;

pub(super) use profile::Profile;

use super::{Design, Study};
use crate::{Error, levellers::Leveller};

/// The time by which a memory that still works is taken to last for ever.
const NEVER: f64 = 1e30;

/// The share of the mean endurance below which a stay's flips need not be taken singly. A slot
/// takes about a hundred such stays to fail, and their sum is close to normal.
const LIGHT: f64 = 0.003;

/// The moves that give the mean flips of a move.
const MOVE_SAMPLES: usize = 1 << 15;

/// The endurance over whose life the moves are reckoned in a memory that never wears.
const LONG: f64 = 1e8;

/// How a design's life goes. Time is counted in writes of the lap.
#[derive(Clone, Copy, Default)]
pub(super) struct Fate {
    /// The time of failure.
    pub time: Option<f64>,
    /// The lines that the leveller moves in a unit of time, and the cells that this programs.
    pub moves: f64,
    pub move_flips: f64,
}

/// The shortest life that rates can judge. In a shorter one, the order of the writes matters.
pub(super) fn shortest(study: &Study, design: &Design) -> Result<f64, Error> {
    let pace = match study.leveller(design)? {
        Leveller::Pages(swapper) => swapper.pace(),
        Leveller::Lines(_) => None,
    };
    let frames = study.layout(design)?.frames;
    let settling = pace.map_or(0.0, |pace| pacing::settling(pace, frames));
    Ok(f64::from(1 << 20).max(16.0 * study.lap.len as f64).max(settling))
}

pub(super) fn fate(study: &Study, design: &Design) -> Result<Fate, Error> {
    if design.endurance.is_infinite() {
        return Ok(Fate { time: None, ..fate(study, &Design { endurance: LONG, ..*design })? });
    }
    let layout = study.layout(design)?;
    match study.leveller(design)? {
        Leveller::Lines(sweep) => Ok(sweeping::failure(study, design, &*sweep, layout.lines())),
        Leveller::Pages(swapper) => match swapper.pace() {
            Some(pace) => Ok(pacing::failure(study, design, pace, layout.frames)),
            None => swapping::failure(study, design, swapper),
        },
    }
}
