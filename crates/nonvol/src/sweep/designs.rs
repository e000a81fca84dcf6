//! Tells the settings in a sweep's rows from what was measured, whatever the command.

use crate::commands::Parameter;
use itertools::Itertools;
use nonvol_report::number;
use serde_json::{Map, Value};
use std::collections::HashMap;

/// One record of one point.
pub(super) type Row = Map<String, Value>;

/// What a study is usually after, the most telling first, and whether more of it is better.
pub(super) const GOALS: &[(&str, bool)] = &[
    ("years", true),
    ("writes_to_failure", true),
    ("tdr", true),
    ("balanced_accuracy", true),
    ("accuracy", true),
    ("relative_error", false),
    ("bit_flips", false),
    ("mean_latency_ns", false),
    ("index_rmse", false),
    ("spare_cells", false),
    ("energy_pj", false),
];
/// The most measures in a table.
const MOST_MEASURES: usize = 6;

/// The columns of the rows, by what they hold.
#[derive(Clone, Debug)]
pub(super) struct Columns {
    pub all: Vec<String>,
    /// Those of the grid.
    pub grid: Vec<String>,
    /// Those that tell one design from another: the grid's, other options, and names.
    pub settings: Vec<String>,
    /// The other numbers, with the goals first.
    pub measures: Vec<String>,
}

pub(super) fn is_seed(column: &str) -> bool {
    matches!(column, "seed" | "grid_seed")
}

impl Columns {
    pub fn of(rows: &[Row], grid: Vec<String>, parameters: &[Parameter]) -> Self {
        let keys = rows.iter().flat_map(Row::keys).unique().cloned().collect_vec();
        let holds =
            |key: &str, is: fn(&Value) -> bool| rows.iter().flat_map(|it| it.get(key)).any(is);
        let goal = |key: &String| GOALS.iter().position(|(goal, _)| goal == key);
        let is_option = |key: &String| parameters.iter().any(|it| it.name == *key);
        let is_setting = |key: &String| match &**key {
            "trace" => true,
            "traces" => !holds("trace", Value::is_string),
            // Its folder differs even between the seeds of one design.
            "output" => false,
            _ => grid.contains(key) || (is_option(key) && goal(key).is_none()),
        };
        let (mut settings, rest): (Vec<_>, Vec<_>) = keys.iter().cloned().partition(is_setting);
        // Other text is a finding, unless a point's records cannot be told apart without it.
        let kinds = |columns: &[String]| {
            let columns = columns.iter().map(String::as_str).chain(["point"]).collect_vec();
            grouped(rows, &columns).len()
        };
        for text in rest.iter().filter(|key| holds(key, Value::is_string)) {
            let with = [&settings[..], std::slice::from_ref(text)].concat();
            if kinds(&with) > kinds(&settings) {
                settings = with;
            }
        }
        // A device's name says as much as the path of its file in the grid.
        for named in settings.clone() {
            let given = format!("grid_{named}");
            if grouped(rows, &[&named]).len() == grouped(rows, &[&named, &given]).len() {
                settings.retain(|setting| *setting != given);
            }
        }
        let measures =
            rest.into_iter().filter(|key| key != "point" && holds(key, Value::is_number));
        let measures = measures.sorted_by_key(|key| goal(key).unwrap_or(usize::MAX)).collect();
        Self { all: keys, grid, settings, measures }
    }

    /// The settings in which these rows differ.
    pub fn varying<'a>(&self, rows: impl Iterator<Item = &'a Row> + Clone) -> Vec<&str> {
        let varies = |column: &&str| !rows.clone().map(|row| row.get(*column)).all_equal();
        self.settings.iter().map(String::as_str).filter(varies).collect()
    }

    /// The columns of a table for people: the goals if there are any, else the first measures.
    pub fn shown(&self, rows: &[Row]) -> Vec<&str> {
        let measures = self.measures.iter().map(String::as_str);
        let goals = measures.clone().filter(|it| GOALS.iter().any(|(goal, _)| goal == it)).count();
        let count = if goals > 0 { goals } else { MOST_MEASURES };
        let columns = ["point"].into_iter().chain(self.varying(rows.iter()));
        columns.chain(measures.take(count)).collect()
    }
}

/// Rows in groups that agree in these columns, in order of first appearance.
pub(super) fn grouped<'a>(
    rows: impl IntoIterator<Item = &'a Row>,
    columns: &[&str],
) -> Vec<Vec<&'a Row>> {
    let (mut groups, mut places) = (Vec::<Vec<_>>::new(), HashMap::new());
    for row in rows {
        let key = columns.iter().map(|&column| row.get(column)).collect_vec();
        let place = *places.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(row);
    }
    groups
}

/// A value as people read it.
pub(super) fn cell(value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => text.clone(),
        Some(Value::Number(it)) => match it.as_u64() {
            Some(count) => number::count(count),
            None => it.as_f64().map(number::plain).unwrap_or_default(),
        },
        Some(Value::Array(items)) => items.iter().map(|item| cell(Some(item))).join(", "),
        Some(other) => other.to_string(),
    }
}
