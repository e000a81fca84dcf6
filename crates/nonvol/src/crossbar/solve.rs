//! `nonvol crossbar solve`: the exact currents of an array whose wires have resistance.

use crate::{Command, Error, input, progress};
use nonvol_crossbar::Wired;
use nonvol_device::parse_json;
use nonvol_report::plot::{Axis, Mark, Series};
use nonvol_report::{Page, Plot, Report, Table, number};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use std::path::{Path, PathBuf};

/// The longest case, in MiB.
const LONGEST_CASE: u64 = 1024;
/// The most rows or columns of the page's map.
const MAP_SIDE: usize = 64;

/// The options of `nonvol crossbar solve`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Options {
    /// A JSON object with conductance_s as a list of rows, wire_ohm for each segment, and voltage_v
    /// for each row or a list of such vectors, or - for standard input
    #[arg(value_name = "CASE.json")]
    pub case: PathBuf,
}

/// One vector or several.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "it must be a list of numbers, or a list of such lists")]
pub enum Vectors {
    /// A list of numbers.
    One(Vec<f64>),
    /// A list of such lists.
    Many(Vec<Vec<f64>>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with conductance_s, wire_ohm and voltage_v")]
struct Case {
    conductance_s: Vec<Vec<f64>>,
    wire_ohm: f64,
    voltage_v: Vectors,
    /// A case may hold its answer.
    #[serde(default, rename = "current_a")]
    _answer: IgnoredAny,
}

/// The results of `nonvol crossbar solve`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The file, as it was named.
    pub case: String,
    /// The array's rows.
    pub rows: usize,
    /// Its columns.
    pub columns: usize,
    /// The resistance of one segment of wire.
    pub wire_ohm: f64,
    /// The current in each column, for each vector of voltages.
    pub current_a: Vectors,
    /// The currents again as rows.
    pub results: Vec<Record>,
    /// The share of their conductance that the cells lose, in square patches.
    #[serde(skip)]
    losses: Vec<Vec<Option<f64>>>,
}

/// One column's current for one vector.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Record {
    /// The vector, from 0.
    pub vector: usize,
    /// The column, from 0.
    pub column: usize,
    /// The current.
    pub current_a: f64,
    /// What it would be if the wires had no resistance.
    pub ideal_current_a: f64,
}

/// Solves the case.
pub fn run(options: &Options) -> Result<Results, Error> {
    input::parse(&options.case, LONGEST_CASE, |text| {
        let _spinner = progress::spinner("Solving");
        solve(options.case.display().to_string(), &parse_json(text)?)
    })
}

fn solve(name: String, case: &Case) -> Result<Results, Box<dyn std::error::Error>> {
    let (rows, wire_ohm) = (case.conductance_s.len(), case.wire_ohm);
    let columns = case.conductance_s.first().map_or(0, Vec::len);
    let cells = end_to_end("conductance_s", &case.conductance_s, columns, "columns")?;
    let ideal = Wired::new(&cells, columns, 0.0)?;
    let vectors = match &case.voltage_v {
        Vectors::One(vector) => std::slice::from_ref(vector),
        Vectors::Many(vectors) => vectors,
    };
    let voltages = end_to_end("voltage_v", vectors, rows, "rows")?;
    let wired = Wired::new(&cells, columns, wire_ohm)?;
    let currents = wired.currents(&voltages)?;

    let record = |(at, (&current_a, ideal_current_a))| Record {
        vector: at / columns,
        column: at % columns,
        current_a,
        ideal_current_a,
    };
    Ok(Results {
        case: name,
        rows,
        columns,
        wire_ohm,
        results: currents.iter().zip(ideal.currents(&voltages)?).enumerate().map(record).collect(),
        current_a: match case.voltage_v {
            Vectors::One(_) => Vectors::One(currents),
            Vectors::Many(_) => Vectors::Many(currents.chunks(columns).map(Vec::from).collect()),
        },
        losses: losses(&cells, wired.effective_s(), rows, columns),
    })
}

/// Joins lists that must each have one value for each of the array's `parts`.
fn end_to_end(
    key: &str,
    lists: &[Vec<f64>],
    count: usize,
    parts: &str,
) -> Result<Vec<f64>, String> {
    let Some(at) = lists.iter().position(|list| list.len() != count) else {
        return Ok(lists.concat());
    };
    let (place, found) =
        (if lists.len() > 1 { format!("[{at}]") } else { "".into() }, lists[at].len());
    Err(format!("`{key}{place}` has {found} values, and the array has {count} {parts}"))
}

/// The side of the map's patches, in cells.
fn patch(rows: usize, columns: usize) -> usize {
    rows.max(columns).div_ceil(MAP_SIDE)
}

fn losses(cells: &[f64], effective: &[f64], rows: usize, columns: usize) -> Vec<Vec<Option<f64>>> {
    let patch = patch(rows, columns);
    let mut sums = vec![vec![(0.0, 0.0); columns.div_ceil(patch)]; rows.div_ceil(patch)];
    for (at, (cell, effective)) in cells.iter().zip(effective).enumerate() {
        let (held, lost) = &mut sums[at / columns / patch][at % columns / patch];
        (*held, *lost) = (*held + cell, *lost + (cell - effective));
    }
    let share = |&(held, lost): &(f64, f64)| (held > 0.0).then(|| (lost / held).max(0.0));
    sums.iter().map(|row| row.iter().map(share).collect()).collect()
}

impl Command for Options {
    const NAME: &str = "crossbar solve";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        vec![&self.case]
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let Self { case, rows, columns, wire_ohm, results, .. } = self;
        let title = format!("{case}: {rows} × {columns} cells, {wire_ohm:?} Ω a segment");
        let row = |&Record { column, current_a, ideal_current_a, .. }: &Record| {
            let lost = (ideal_current_a != 0.0).then(|| 1.0 - current_a / ideal_current_a);
            let [current, ideal] =
                [current_a, ideal_current_a].map(|a| number::decimals(1e6 * a, 4));
            vec![column.to_string(), current, ideal, number::percent(lost.unwrap_or(f64::NAN))]
        };
        let header = ["column", "current (µA)", "with ideal wires", "lost"];
        let vectors = number::count((results.len() / columns) as u64);
        let others = (results.len() > *columns)
            .then(|| format!("This is the first of {vectors} vectors. --json and --csv give all."));
        vec![Table::new(title, &header, results[..*columns].iter().map(row)).notes(others)]
    }

    fn page(&self) -> Page {
        let series = |name, mark, colour, current: fn(&Record) -> f64| {
            let first = self.results[..self.columns].iter();
            Series::new(
                name,
                mark,
                colour,
                first.map(|row| (row.column as f64, 1e6 * current(row))),
            )
        };
        let currents = Plot::lines(
            "Currents",
            [Axis::whole("column"), Axis::linear("current (µA)")],
            vec![
                series("solved", Mark::Line, 0, |row| row.current_a),
                series("with ideal wires", Mark::Dashes, 1, |row| row.ideal_current_a),
            ],
        );
        let axes = ["column", "row"].map(|side| match patch(self.rows, self.columns) {
            1 => Axis::whole(side),
            patch => Axis::whole(&format!("group of {patch} {side}s")),
        });
        let scale = Axis::linear("lost").spelt(number::percent);
        let losses = Plot::heat("Conductance lost to the wires", axes, scale, self.losses.clone())
            .caption("Rows are driven from the left, and columns are read at the bottom. A weak cell that \
                 gains from sneak paths is shown as losing nothing.");
        Page::default().plots([currents, losses]).tables(self.tables())
    }
}
