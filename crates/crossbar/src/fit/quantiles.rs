//! The effect of one pulse, from a table of its distribution at each conductance.

use super::knots::Knots;
use super::scoring::{Evidence, Law, Squares, some_of};
use super::{Comparison, Direction, Overlay, StepQuantiles, Subject, Window};
use distrs::Normal;
use itertools::Itertools;
use nonvol_device::Step;

/// The cumulative probabilities that a device keeps.
const KEPT: [f32; 9] = [0.005, 0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975, 0.995];
/// The evenly spaced probabilities at which it is scored.
const SCORED: u8 = 100;

/// One conductance of a table, with its rank.
type Column<'a> = (usize, &'a StepQuantiles);

impl StepQuantiles {
    /// The change at a cumulative probability, by a straight line between the nearest two.
    pub(super) fn change(&self, probability: f64) -> f64 {
        let next = self.to_us.partition_point(|point| point.0 <= probability);
        let [(p, below), (q, above)] =
            [next.saturating_sub(1), next.min(self.to_us.len() - 1)].map(|at| self.to_us[at]);
        let share = if p < q { (probability - p) / (q - p) } else { 0.0 };
        below + share * (above - below) - self.from_us
    }
}

/// The response to the pulses of a table, unless it has nothing within the window.
pub(super) fn fit(
    table: &[StepQuantiles],
    direction: Direction,
    window: &Window,
    evidence: &mut Evidence,
) -> Option<Step> {
    let inside = table.iter().filter(|column| window.contains(&column.from_us));
    let columns =
        inside.sorted_by(|a, b| a.from_us.total_cmp(&b.from_us)).enumerate().collect_vec();
    if columns.is_empty() {
        return None;
    }
    let (knots, quantities) = (2 + columns.len() / 3, [format!("{direction} step quantiles")]);
    let step: Step = evidence.fit(&columns, window, knots, quantities, "conductances");

    let overlays = [0.1, 0.5, 0.9].map(|probability| {
        let points =
            some_of(&columns, 50).map(|(_, it)| (it.from_us, both(&step, it, probability)));
        Overlay::new(probability, points)
    });
    let subject = Subject::Steps(direction);
    evidence.comparisons.push(Comparison { subject, overlays: overlays.into() });
    Some(step)
}

/// A measured change and the fitted one.
fn both(step: &Step, column: &StepQuantiles, probability: f64) -> [f64; 2] {
    let z = Normal::ppf(probability, 0.0, 1.0) as f32;
    [column.change(probability), step.at(column.from_us as f32, z).into()]
}

impl Law<Column<'_>, 1> for Step {
    fn group(column: &Column) -> usize {
        column.0
    }

    fn fit(columns: &[Column], window: &Window, knots: usize) -> Self {
        let knots = Knots::over(columns.iter().map(|(_, column)| column.from_us), window, knots);
        let curve = |probability: f32| {
            let points = columns.iter().map(|(_, it)| (it.from_us, it.change(probability.into())));
            knots.curve(knots.fit(points))
        };
        Self::Quantiles { probabilities: KEPT.into(), changes: KEPT.map(curve).into() }
    }

    fn add_errors(&self, columns: &[Column], _: &Window, errors: &mut [Squares; 1]) {
        for ((_, column), at) in columns.iter().cartesian_product(0..SCORED) {
            let [measured, fitted] = both(self, column, (f64::from(at) + 0.5) / f64::from(SCORED));
            errors[0].add(measured - fitted, 1.0);
        }
    }
}
