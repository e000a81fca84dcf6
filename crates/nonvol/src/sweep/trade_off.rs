//! One quantity against another over a sweep's designs, and the designs that no other beats.

use super::designs::{Columns, GOALS, Row, cell, grouped, is_seed};
use crate::bandit::cohort::quartiles;
use itertools::Itertools;
use nonvol_report::plot::{Axis, Mark, Series};
use nonvol_report::{Plot, Table, number};
use serde::Deserialize;
use serde_json::Value;

/// What a design pays, and what it gets.
const USUAL: &[(&str, &[&str])] = &[
    ("spare_cells", &["years", "writes_to_failure", "bit_flips"]),
    ("energy_pj", &["years", "writes_to_failure", "mean_latency_ns", "tdr", "relative_error"]),
    ("predict_ns", &["balanced_accuracy"]),
];
/// What a designer is given and cannot choose, so that designs compete only where these agree.
const CONDITIONS: &[&str] = &["trace", "arms", "select", "steps", "split"];
const MOST_PLOTS: usize = 12;
const MOST_DOTS: usize = 2000;
const MOST_FRONT_ROWS: usize = 40;
/// The colours that a plot has, of which the front takes the last.
const COLOURS: usize = 8;
/// The ratio of the largest value to the least above which an axis is logarithmic.
const WIDE: f64 = 30.0;

/// A `[[plot]]` of a plan.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TradeOff {
    x: String,
    y: String,
    /// The column that gives the colours.
    colour: Option<String>,
    /// The columns for each of whose values there is a plot.
    each: Option<Vec<String>>,
    /// Those of `x` and `y` of which more is better.
    #[serde(alias = "maximize")]
    maximise: Option<Vec<String>>,
}

/// The rows that differ only in their seed, as the median of x and y.
struct Design<'a> {
    row: &'a Row,
    at: (f64, f64),
}

fn median(rows: &[&Row], column: &str) -> Option<f64> {
    let values = rows.iter().filter_map(|row| row.get(column)?.as_f64());
    Some(quartiles(values)[1]).filter(|median| !median.is_nan())
}

/// The places of the points that no other beats, if less is better in both. Of equal points the
/// first stands for all.
fn pareto_front(points: &[(f64, f64)]) -> Vec<usize> {
    let order =
        |&a: &usize, &b: &usize| points[a].partial_cmp(&points[b]).expect("JSON has no NaN");
    let mut front: Vec<usize> = Vec::new();
    for at in (0..points.len()).sorted_by(order) {
        if front.last().is_none_or(|&last| points[at].1 < points[last].1) {
            front.push(at);
        }
    }
    front
}

fn axis(column: &str, mut values: impl Iterator<Item = f64> + Clone) -> Axis {
    match values.clone().minmax().into_option().unwrap_or_default() {
        (least, most) if least > 0.0 && most > WIDE * least => Axis::log(column),
        _ if values.all(|value| value.fract() == 0.0) => Axis::whole(column),
        _ => Axis::linear(column),
    }
}

impl TradeOff {
    /// The plan's, or else the usual ones that the rows allow, and the first measure against each
    /// number in the grid.
    pub fn chosen(planned: &[Self], columns: &Columns, rows: &[Row]) -> Vec<Self> {
        if !planned.is_empty() {
            return planned.into();
        }
        let varies =
            |column: &str| !rows.iter().flat_map(|it| it.get(column)?.as_f64()).all_equal();
        let usual = USUAL.iter().filter(|(x, _)| varies(x));
        let usual = usual.filter_map(|&(x, ys)| Some((x, *ys.iter().find(|y| varies(y))?)));
        let first = columns.measures.iter().find(|measure| varies(measure));
        let numbers = columns.grid.iter().filter(|column| !is_seed(column) && varies(column));
        let effects = numbers.filter_map(|x| Some((x.as_str(), first?.as_str())));
        let new = |(x, y): (&str, &str)| Self { x: x.into(), y: y.into(), ..Self::default() };
        usual.chain(effects).unique().map(new).collect()
    }

    /// A plot for each set of conditions, with the table of its front if it has one.
    pub fn views(&self, columns: &Columns, rows: &[Row]) -> Vec<(Option<Plot>, Option<Table>)> {
        let named = [&self.x, &self.y].into_iter().chain(&self.colour);
        let mut named = named.chain(self.each.iter().chain(&self.maximise).flatten());
        if let Some(unknown) = named.find(|column| !columns.all.contains(column)) {
            let valid = columns.all.join(", ");
            let table = Table::text(format!("No plot: there is no column `{unknown}`"));
            return vec![(None, Some(table.notes([format!("The columns are {valid}.")])))];
        }
        let each = match &self.each {
            Some(each) => each.iter().map(String::as_str).collect(),
            None => {
                // A device brings its own endurance, but one in the grid is a condition.
                let endurance = columns.grid.iter().filter(|column| *column == "endurance");
                let given = CONDITIONS.iter().copied().chain(endurance.map(String::as_str));
                let varying = columns.varying(rows.iter());
                given.filter(|column| varying.contains(column) && *column != self.x).collect_vec()
            }
        };
        let view = |rows: &Vec<&Row>| {
            let conditions = each.iter().map(|&it| format!(", {it} {}", cell(rows[0].get(it))));
            self.view(
                format!("{} against {}{}", self.y, self.x, conditions.format("")),
                columns,
                rows,
            )
        };
        let groups = grouped(rows, &each);
        let left_out = (groups.len() > MOST_PLOTS).then(|| {
            let Self { x, y, .. } = self;
            let title = format!("{y} against {x}: {MOST_PLOTS} of {} are shown", groups.len());
            (None, Some(Table::text(title)))
        });
        groups.iter().take(MOST_PLOTS).map(view).chain(left_out).collect()
    }

    fn view(
        &self,
        title: String,
        columns: &Columns,
        rows: &[&Row],
    ) -> (Option<Plot>, Option<Table>) {
        let Self { x, y, .. } = self;
        let mut settings = columns.varying(rows.iter().copied());
        settings.retain(|column| !is_seed(column) || column == x);
        let groups = grouped(rows.iter().copied(), &settings);
        let designs = groups.iter().filter_map(|rows| {
            Some(Design { row: rows[0], at: (median(rows, x)?, median(rows, y)?) })
        });
        let designs = designs.collect_vec();
        let is_text = |column: &&str| rows[0].get(*column).is_some_and(Value::is_string);
        let others = || settings.iter().copied().filter(|column| column != x);
        let colour = self.colour.as_deref().or(others().find(is_text)).or(others().next());

        let shown = designs.iter().step_by(designs.len().div_ceil(MOST_DOTS).max(1));
        let name = |design: &Design| colour.map(|it| format!("{it} {}", cell(design.row.get(it))));
        let names = shown.clone().map(name).unique().collect_vec();
        let is_curve = settings.contains(&x.as_str()) && others().all(|it| Some(it) == colour);
        let dots = names.iter().enumerate().map(|(at, own)| {
            let points = shown.clone().filter(|it| name(it) == *own).map(|it| it.at);
            let points = points.sorted_by(|a, b| a.0.total_cmp(&b.0));
            let key = own.clone().filter(|_| names.len() < 3 * COLOURS).unwrap_or_default();
            Series::new(
                key,
                if is_curve { Mark::Line } else { Mark::Dots },
                at % (COLOURS - 1),
                points,
            )
        });

        // Against a mere setting, such as the noise, neither end is better.
        let has_front =
            !settings.contains(&x.as_str()) || x == "spare_cells" || self.maximise.is_some();
        let front = if has_front { self.front(&designs) } else { Vec::new() };
        let steps = front.iter().tuple_windows().flat_map(|(a, b)| [a.at, (b.at.0, a.at.1)]);
        let steps = steps.chain(front.last().map(|last| last.at));
        let line = (front.len() > 1)
            .then(|| Series::new("Pareto front", Mark::Dashes, COLOURS - 1, steps));
        let axes =
            [axis(x, designs.iter().map(|it| it.at.0)), axis(y, designs.iter().map(|it| it.at.1))];
        let plot = Plot::lines(&title, axes, line.into_iter().chain(dots).collect());
        let caption = groups.iter().find(|rows| rows.len() > 1).map(|rows| {
            match columns.varying(rows.iter().copied()).is_empty() {
                true => "Each design is the median of its records.",
                false => "Each design is the median over its seeds.",
            }
        });

        let labels = others().filter(|column| column != y).collect_vec();
        let row = |design: &&Design| {
            let cells = labels.iter().map(|&column| cell(design.row.get(column)));
            cells.chain([design.at.0, design.at.1].map(number::plain)).collect()
        };
        let header = [&labels[..], &[x, y]].concat();
        let listed = front.iter().step_by(front.len().div_ceil(MOST_FRONT_ROWS).max(1));
        let table = Table::new(format!("Pareto front of {title}"), &header, listed.map(row));
        let thinned =
            (front.len() > MOST_FRONT_ROWS).then(|| format!("It has {} in all.", front.len()));
        let table = table.drop_empty().notes(caption).notes(thinned);
        (Some(plot.caption(caption.unwrap_or_default())), (!front.is_empty()).then_some(table))
    }

    fn front<'a>(&self, designs: &'a [Design<'a>]) -> Vec<&'a Design<'a>> {
        let sign = |column: &String| {
            let by_default = || GOALS.contains(&(column, true));
            let is_gain = self.maximise.as_ref().map_or_else(by_default, |it| it.contains(column));
            if is_gain { -1.0 } else { 1.0 }
        };
        let (x, y) = (sign(&self.x), sign(&self.y));
        let costs = designs.iter().map(|it| (x * it.at.0, y * it.at.1)).collect_vec();
        pareto_front(&costs).into_iter().map(|at| &designs[at]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_front_is_what_brute_force_finds() {
        for seed in 1..200_u64 {
            let number = |at: u64| ((seed * 7919 + at).pow(2) % 1009 % 9) as f64;
            let points =
                (0..seed % 25).map(|at| (number(2 * at), number(2 * at + 1))).collect_vec();
            let is_beaten = |at: usize| {
                let (x, y) = points[at];
                let beats = |(other, &it): (usize, &(f64, f64))| {
                    it.0 <= x && it.1 <= y && (it != (x, y) || other < at)
                };
                points.iter().enumerate().any(beats)
            };
            let expected = (0..points.len()).filter(|&at| !is_beaten(at)).collect_vec();
            assert_eq!(pareto_front(&points).into_iter().sorted().collect_vec(), expected);
        }
    }
}
