//! How a budget of spare cells is split between coding, rotation and correction.

use super::{MAX_ECP, ecp_cells};
use crate::rotation::COUNTER_CELLS;
use nonvol_codec::schemes::{Named, Syndrome};

/// The spare cells of a line, by what they are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    /// The scheme's own cells.
    pub coding: usize,
    /// Whether six count the turns of rotation.
    pub rotate: bool,
    /// The ECP entries.
    pub ecp: usize,
}

impl Split {
    /// The fewest spare cells that a scheme works with.
    pub fn least(scheme: Named) -> usize {
        match scheme.adjusted {
            Some(_) => *Syndrome::SPARE_CELLS.start(),
            None => (scheme.new)().spare_cells(),
        }
    }

    /// The best use of a budget, unless the scheme alone needs more. Rotation comes first. A scheme
    /// of a fixed size then gets as much ECP as fits. An adjustable one gets ECP from a share of
    /// the budget, and all cells that are left.
    pub fn of(scheme: Named, budget: usize) -> Option<Self> {
        let least = Self::least(scheme);
        let rotate = budget.checked_sub(least)? >= COUNTER_CELLS;
        let left = budget - usize::from(rotate) * COUNTER_CELLS;
        let entries = |cells: usize| (cells.saturating_sub(1) / 10).min(MAX_ECP);
        if scheme.adjusted.is_none() {
            return Some(Self { coding: least, rotate, ecp: entries(left - least) });
        }
        let most = *Syndrome::SPARE_CELLS.end();
        let ecp =
            entries((left - least).min(masked_ecp_cells(budget)).max(left.saturating_sub(most)));
        Some(Self { coding: most.min(left - ecp_cells(ecp)), rotate, ecp })
    }
}

/// The cells of a budget that are worth giving to ECP beside masking, as measured.
fn masked_ecp_cells(budget: usize) -> usize {
    10 + budget / 4
}
