//! Tells the settings in a sweep's rows from what was measured, whatever the command.

use crate::commands::Parameter;
use itertools::Itertools;
use nonvol_report::number;
use serde_json::{Map, Value};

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
        let keys = rows.iter().flat_map(Row::keys).unique().collect_vec();
        let holds =
            |key: &str, is: fn(&Value) -> bool| rows.iter().flat_map(|it| it.get(key)).any(is);
        let goal = |key: &String| GOALS.iter().position(|(goal, _)| goal == key);
        let is_setting = |key: &String| {
            let is_option = parameters.iter().any(|it| it.name == *key) && goal(key).is_none();
            grid.contains(key) || is_option || holds(key, Value::is_string)
        };
        // These differ between the seeds of one design. `traces` says again what `trace` does.
        let is_noise = |key: &String| {
            matches!(&**key, "point" | "output")
                || (key == "traces" && holds("trace", Value::is_string))
        };
        let (settings, rest): (Vec<_>, Vec<_>) =
            keys.into_iter().filter(|key| !is_noise(key)).cloned().partition(is_setting);
        let measures = rest.into_iter().filter(|key| holds(key, Value::is_number));
        let measures = measures.sorted_by_key(|key| goal(key).unwrap_or(usize::MAX)).collect();
        Self { grid, settings, measures }
    }

    /// Whether the rows have such a column.
    pub fn has(&self, column: &str) -> bool {
        self.settings.iter().chain(&self.measures).any(|known| known == column)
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
