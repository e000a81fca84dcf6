//! The results of `nonvol sweep`: the records of all points, as one table.

use super::designs::{Columns, Row, cell};
use super::{Plan, store::VERSION, trade_off::TradeOff};
use crate::Error;
use itertools::Itertools;
use nonvol_report::{Page, Report, Table, number};
use serde::Serialize;
use serde_json::Value;

/// The most rows in a table in a terminal, and on a page.
const TERMINAL_ROWS: usize = 40;
const PAGE_ROWS: usize = 1000;

/// The results of `nonvol sweep`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The version of this format.
    pub version: u32,
    /// The command that was swept.
    pub command: &'static str,
    /// The points in the grid.
    pub points: usize,
    /// Those whose results were already stored.
    pub reused: usize,
    /// Each record of each point, after the point's number and its values in the grid. Where a
    /// record has another value for such a key, the grid's is under `grid_` and the key.
    pub results: Vec<Row>,
    /// The points that gave no result.
    pub failures: Vec<Failure>,
    #[serde(skip)]
    columns: Columns,
    #[serde(skip)]
    trade_offs: Vec<TradeOff>,
}

/// A point that gave no result. The next run tries it again.
#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    /// Its number, from 0.
    pub point: usize,
    /// Its values in the grid.
    pub grid: Row,
    /// Why it failed.
    pub error: String,
}

/// A command's records, each followed by the single values that stand beside them.
fn records(result: &Value) -> Vec<Row> {
    let whole = result.as_object().cloned().unwrap_or_default();
    let Some(Value::Array(records)) = result.get("results") else { return vec![whole] };
    let beside: Row =
        whole.into_iter().filter(|(_, it)| !it.is_array() && !it.is_object()).collect();
    let with_rest = |record: &Row| {
        let rest = beside.iter().filter(|(key, _)| !record.contains_key(*key));
        record.iter().chain(rest).map(|(key, value)| (key.clone(), value.clone())).collect()
    };
    let rows: Vec<Row> = records.iter().filter_map(Value::as_object).map(with_rest).collect();
    if rows.is_empty() { vec![beside] } else { rows }
}

fn agree(a: &Value, b: &Value) -> bool {
    a == b || (a.is_f64() != b.is_f64() && a.as_f64().is_some_and(|a| Some(a) == b.as_f64()))
}

impl Results {
    pub(super) fn new<'a>(
        plan: &Plan,
        outcomes: impl Iterator<Item = &'a Result<Value, String>>,
        reused: usize,
    ) -> Self {
        let (mut found, mut failures) = (Vec::new(), Vec::new());
        for (point, outcome) in outcomes.enumerate() {
            let grid = plan.values(point);
            match outcome {
                Ok(result) => found.push((point, grid, records(result))),
                Err(error) => failures.push(Failure { point, grid, error: error.clone() }),
            }
        }
        let column = |(name, _): &(String, _)| {
            let differs = |(_, grid, records): &(_, Row, Vec<Row>)| {
                records.iter().filter_map(|it| it.get(name)).any(|it| !agree(it, &grid[name]))
            };
            if found.iter().any(differs) { format!("grid_{name}") } else { name.clone() }
        };
        let grid_columns = plan.grid.iter().map(column).collect_vec();
        let mut results = Vec::new();
        for (point, grid, records) in found {
            let values = grid_columns.iter().cloned().zip(grid.into_values());
            let head: Row = [("point".into(), point.into())].into_iter().chain(values).collect();
            results
                .extend(records.into_iter().map(|it| head.clone().into_iter().chain(it).collect()));
        }
        let columns = Columns::of(&results, grid_columns, &plan.parameters);
        let trade_offs = TradeOff::chosen(&plan.trade_offs, &columns, &results);
        let (command, points) = (plan.command.name, plan.points());
        Self { version: VERSION, command, points, reused, results, failures, columns, trade_offs }
    }

    /// Says how many points failed, and why the first did, if any did.
    pub fn shortfall(&self) -> Option<Error> {
        let Failure { point, error, .. } = self.failures.first()?;
        let (failed, points) = (self.failures.len(), self.points);
        Some(Error::Input(format!("{failed} of {points} points failed; point {point}: {error}")))
    }

    fn records_table(&self, most: usize) -> Table {
        let [points, reused] = [self.points, self.reused].map(|count| number::count(count as u64));
        let title = format!("{}: {points} points, {reused} of them stored before", self.command);
        let header = self.columns.shown(&self.results);
        let row = |row: &Row| header.iter().map(|&column| cell(row.get(column))).collect();
        let table = Table::new(title, &header, self.results.iter().take(most).map(row));
        table.notes(more(self.results.len(), most, "results.csv"))
    }

    /// One row for each cause, with the grid's values that all its points have.
    fn failures_table(&self, most: usize) -> Option<Table> {
        let names = self.failures.first()?.grid.keys().map(String::as_str).collect_vec();
        let by_cause = self.failures.iter().into_group_map_by(|failure| &failure.error);
        let row = |failures: &Vec<&Failure>| {
            let shared = |name: &&str| {
                cell(failures.iter().map(|it| &it.grid[*name]).all_equal_value().ok())
            };
            let count = number::count(failures.len() as u64);
            let cells = [count].into_iter().chain(names.iter().map(shared));
            cells.chain([failures[0].error.clone()]).collect()
        };
        let rows =
            by_cause.values().sorted_by_key(|failures| failures[0].point).take(most).map(row);
        let header = [&["points"], &names[..], &["error"]].concat();
        let table = Table::new("Failed points, which the next run tries again", &header, rows);
        Some(table.drop_empty().notes(more(by_cause.len(), most, "results.json")))
    }
}

fn more(rows: usize, most: usize, file: &str) -> Option<String> {
    (rows > most).then(|| format!("{file} has all {} rows.", number::count(rows as u64)))
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let first = self.trade_offs.iter().take(1);
        let fronts =
            first.flat_map(|it| it.views(&self.columns, &self.results)).flat_map(|it| it.1);
        let tables = [self.records_table(TERMINAL_ROWS)].into_iter().chain(fronts);
        tables.chain(self.failures_table(TERMINAL_ROWS)).collect()
    }

    fn page(&self) -> Page {
        let views = self.trade_offs.iter().flat_map(|it| it.views(&self.columns, &self.results));
        let (plots, fronts): (Vec<_>, Vec<_>) = views.unzip();
        let page = Page::default().tables(self.failures_table(PAGE_ROWS));
        let page = page.plots(plots.into_iter().flatten()).tables(fronts.into_iter().flatten());
        page.tables([self.records_table(PAGE_ROWS)])
    }
}
