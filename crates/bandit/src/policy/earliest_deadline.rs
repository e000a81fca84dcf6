//! Charges the cars that leave first, among those in need.

use super::{Built, ranking};
use crate::{Deadline, Problem, Simulation};

pub(super) fn build<'a>(problem: &'a Problem, simulation: &Simulation) -> Built<'a> {
    let urgency = |(stay, need)| if need > 0 { 1.0 / stay as f64 } else { 0.0 };
    ranking::by_table(problem, simulation, vec![Deadline::cars().map(urgency).collect()])
}
