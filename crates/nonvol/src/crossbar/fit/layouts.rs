//! Reads a file of measurements in any of its layouts.

use super::columns::{Columns, Progress, Values};
use super::units::Unit;
use super::{Options, heading};
use crate::Error;
use itertools::Itertools;
use nonvol_crossbar::fit::{Direction, Measurements, PulseReading, StepQuantiles};
use nonvol_table::{Row, Table};
use rustc_hash::FxHashMap;
use serde::Serialize;

/// The rows within which the numbers of a table without a header must start.
const TITLE_ROWS: usize = 100;
/// The fewest probabilities by which a table of quantiles is recognised.
const FEWEST_QUANTILES: usize = 5;
/// The largest pulse number, and the largest time in seconds, so that sums of them stay finite.
const LATEST: f64 = 1e15;

/// What a file was read as.
#[derive(Clone, Debug, Serialize)]
pub struct Dataset {
    /// The file, as it was named.
    pub file: String,
    /// `pulses`, `quantiles` or `retention`.
    pub kind: &'static str,
    /// Its cells or ramps, or the conductances of a table of quantiles.
    pub series: usize,
    /// Its readings or quantiles.
    pub readings: usize,
    /// Whether they are on an arbitrary scale.
    #[serde(skip)]
    pub(super) is_normalised: bool,
}

enum Layout {
    /// Columns under a header, which may have these names.
    Named(Vec<String>),
    /// Columns of numbers without a header, so many of them.
    Numbered(usize),
    /// Conductances, then probabilities, then a row of changes for each probability.
    Quantiles,
}

/// Adds the measurements in a file.
pub(super) fn read(
    file: &str,
    bytes: &[u8],
    options: &Options,
    data: &mut Measurements,
) -> Result<Dataset, Error> {
    let (layout, titles) = survey(file, bytes)?;
    let numbers = || {
        let mut table = Table::headless(file, bytes)?;
        (0..titles).try_for_each(|_| table.next_row().map(drop)).map(|()| table)
    };
    let (table, columns) = match layout {
        Layout::Quantiles => return read_quantiles(file, numbers()?, options, data),
        Layout::Numbered(width) if width > 1 && starts_with_counts(numbers()?)? => {
            let cure = "add a header such as `pulse,conductance_us` or `time_s,conductance_us`";
            return Err(Error::Input(format!("{file}: column 1 seems to count; {cure}")));
        }
        Layout::Numbered(width) => (numbers()?, Columns::numbered(file, width, options)?),
        Layout::Named(names) => {
            let known = Columns::known(options).into_iter().chain(names.iter().map(String::as_str));
            let table = Table::new(file, bytes, &known.collect_vec())?;
            let columns = Columns::of(file, &table, options)?;
            (table, columns)
        }
    };
    read_cells(file, table, &columns, options, data)
}

/// Tells the layout from the first rows of numbers, and counts the rows above them.
fn survey(file: &str, bytes: &[u8]) -> Result<(Layout, usize), Error> {
    let (mut table, mut above) = (Table::headless(file, bytes)?, Vec::new());
    for titles in 0..TITLE_ROWS {
        let Some(row) = table.next_row()? else { break };
        let width = row.width();
        let cells = (0..width).map(|at| row.text(at).to_string()).collect_vec();
        // pandas names columns 0, 1 and so on.
        let names = cells.iter().skip_while(|cell| cell.is_empty()).cloned().collect_vec();
        let is_count = width > 1 && (0..).zip(names).all(|(at, name)| name == format!("{at}"));
        if (0..width).any(|at| row.is_text(at)) || (is_count && above.is_empty()) {
            above.push(cells);
            continue;
        }
        let second = table.next_row()?.and_then(|row| all_numbers(row).ok()).unwrap_or_default();
        let are_probabilities = second.len() >= FEWEST_QUANTILES
            && second.is_sorted()
            && (second[0], second[second.len() - 1]) == (0.0, 1.0);
        above.retain(|cells| cells.len() >= width);
        let layout = match () {
            _ if are_probabilities => Layout::Quantiles,
            _ if above.is_empty() => Layout::Numbered(width),
            _ => Layout::Named(above.into_iter().filter(|it| it.len() == width).concat()),
        };
        return Ok((layout, titles));
    }
    Ok((Layout::Named(Vec::new()), 0))
}

/// Whether the first column holds rising whole numbers, which would be taken for a cell's readings.
fn starts_with_counts(mut table: Table) -> Result<bool, Error> {
    let mut last = f64::NEG_INFINITY;
    while let Some(row) = table.next_row()? {
        match row.number(0)? {
            Some(count) if count > last && count.fract() == 0.0 => last = count,
            _ => return Ok(false),
        }
    }
    Ok(true)
}

fn required(row: Row, at: usize) -> Result<f64, nonvol_table::Error> {
    row.number(at)?.ok_or_else(|| row.error(at, "a number is missing"))
}

fn all_numbers(row: Row) -> Result<Vec<f64>, nonvol_table::Error> {
    (0..row.width()).map(|at| required(row, at)).collect()
}

fn read_quantiles(
    file: &str,
    mut table: Table,
    options: &Options,
    data: &mut Measurements,
) -> Result<Dataset, Error> {
    let (unit, volts) = (options.unit_of(file, None)?, options.read_volts.unwrap_or(1.0));
    if matches!(unit, Unit::Ohms(_)) {
        return Err(Error::Input(format!("{file}: a table of quantiles cannot be in ohms")));
    }
    let us =
        |row: Row, at, reading| unit.microsiemens(reading, volts).map_err(|it| row.error(at, it));
    let row = table.next_row()?.expect("the survey saw two rows");
    let column =
        |at| Ok(StepQuantiles { from_us: us(row, at, required(row, at)?)?, to_us: vec![] });
    let mut columns: Vec<_> = (0..row.width()).map(column).collect::<Result<_, Error>>()?;
    let probabilities = all_numbers(table.next_row()?.expect("the survey saw two rows"))?;

    let (width, mut rows) = (columns.len(), 0);
    while let Some(row) = table.next_row()? {
        if row.width() > width {
            return Err(row.error(width, format!("there are only {width} conductances")).into());
        }
        for (at, StepQuantiles { from_us, to_us }) in columns.iter_mut().enumerate() {
            let after = *from_us + us(row, at, required(row, at)?)?;
            to_us.extend(probabilities.get(rows).map(|&probability| (probability, after)));
        }
        rows += 1;
    }
    if rows != probabilities.len() {
        let needed = probabilities.len();
        let fault = format!("there are {needed} probabilities, and {rows} rows of changes");
        return Err(Error::Input(format!("{file}: {fault}")));
    }
    data.add_steps(columns);
    let (kind, is_normalised) = ("quantiles", unit == Unit::Normalised);
    Ok(Dataset { file: file.into(), kind, series: width, readings: width * rows, is_normalised })
}

/// The direction in a cell of a table: a word, or the sign of a number such as a voltage.
fn direction(row: Row, at: usize) -> Result<Option<Direction>, nonvol_table::Error> {
    match heading::direction(row.text(at)) {
        None if row.text(at).eq_ignore_ascii_case("read") => Ok(None),
        None if row.is_text(at) => {
            Err(row.error(at, "a direction is set, reset or a signed number"))
        }
        None => Ok(row.number(at)?.filter(|&sign| sign != 0.0).map(Direction::of)),
        named => Ok(named),
    }
}

fn read_cells(
    file: &str,
    mut table: Table,
    columns: &Columns,
    options: &Options,
    data: &mut Measurements,
) -> Result<Dataset, Error> {
    let (is_wide, volts) = (matches!(columns.progress, Progress::Columns), options.read_volts);
    let per_cell = if is_wide { 1 } else { columns.values.len() };
    // Each cell's first series, and its rows so far. In retention data `pulse` holds the time.
    let mut cells = FxHashMap::<Vec<String>, (usize, f64)>::default();
    let (mut series, mut key) =
        (Vec::<Vec<PulseReading>>::new(), vec![String::new(); columns.cell.len()]);
    while let Some(row) = table.next_row()? {
        key.iter_mut().zip(&columns.cell).for_each(|(part, &at)| row.text(at).clone_into(part));
        if is_wide || !cells.contains_key(&key) {
            cells.insert(key.clone(), (series.len(), 0.0));
            series.resize(series.len() + per_cell, Vec::new());
        }
        let (first, rows) = cells.get_mut(&key).expect("it was just added");
        *rows += 1.0;
        let place = match columns.progress {
            Progress::Rows | Progress::Columns => *rows,
            Progress::Pulses(at) => required(row, at)?,
            Progress::Times(at, seconds) => required(row, at)? * seconds,
        };
        let pulsed = columns.direction.map(|at| direction(row, at)).transpose()?.flatten();
        for (offset, &Values { at, unit, time_s, direction }) in columns.values.iter().enumerate() {
            let Some(reading) = row.number(at)? else { continue };
            let us = unit.microsiemens(reading, volts.unwrap_or(1.0));
            let pulse = time_s.filter(|_| is_wide).unwrap_or(place);
            if !(-LATEST..=LATEST).contains(&pulse) {
                let fault = format!("its pulse number or its time in seconds is past ±{LATEST:e}");
                return Err(row.error(at, fault).into());
            }
            series[*first + offset % per_cell].push(PulseReading {
                pulse,
                conductance_us: us.map_err(|fault| row.error(at, fault))?,
                direction: pulsed.or(direction),
            });
        }
    }

    series.retain(|readings| readings.len() > 1);
    if series.is_empty() {
        let counter = columns.cell.last().filter(|_| matches!(columns.progress, Progress::Rows));
        let advice = counter.filter(|_| cells.len() > 1).map(|&at| {
            let name = &table.columns()[at];
            format!(
                ", since `{name}` is taken to tell cells or runs apart; if it counts pulses, give \
                 --pulse-column {name}"
            )
        });
        let advice = advice.unwrap_or_default();
        return Err(Error::Input(format!("{file}: no cell has two readings{advice}")));
    }
    let is_retention = is_wide || matches!(columns.progress, Progress::Times(..));
    let dataset = Dataset {
        file: file.into(),
        kind: if is_retention { "retention" } else { "pulses" },
        series: series.len(),
        readings: series.iter().map(Vec::len).sum(),
        is_normalised: columns.values.iter().any(|column| column.unit == Unit::Normalised),
    };
    for readings in series {
        match is_retention {
            true => data.add_retention(
                readings.iter().map(|it| (it.pulse, it.conductance_us)).collect_vec(),
            ),
            false => data.add_pulses(readings),
        }
        .map_err(|fault| {
            Error::Input(format!("{file}: {fault}; --cell-column tells cells apart"))
        })?;
    }
    Ok(dataset)
}
