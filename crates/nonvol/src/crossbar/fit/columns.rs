//! Decides what each column of a table holds, and in which unit.

use super::Options;
use super::heading::{Heading, Role};
use super::units::{self, TIME_UNITS, UNITS, Unit};
use crate::Error;
use itertools::Itertools;
use nonvol_crossbar::fit::Direction;
use nonvol_table::Table;
use rustc_hash::FxHashSet;

/// What tells one reading of a cell from the next.
#[derive(Clone, Copy)]
pub(super) enum Progress {
    /// One pulse lies between each row and the next.
    Rows,
    /// This column counts pulses.
    Pulses(usize),
    /// This column holds times, in a unit of so many seconds.
    Times(usize, f64),
    /// Each row is a cell, and each column of readings has a time.
    Columns,
}

/// A column of readings.
pub(super) struct Values {
    pub at: usize,
    pub unit: Unit,
    pub time_s: Option<f64>,
    pub direction: Option<Direction>,
}

pub(super) struct Columns {
    /// Rows that agree in all of these are of one cell.
    pub cell: Vec<usize>,
    pub progress: Progress,
    pub direction: Option<usize>,
    pub values: Vec<Values>,
}

impl Columns {
    /// The names by which a header is recognised.
    pub fn known(options: &Options) -> Vec<&str> {
        options.columns().chain(Role::NAMES.map(|(name, _)| name)).collect()
    }

    /// Columns without names, each of which is one cell's readings.
    pub fn numbered(file: &str, width: usize, options: &Options) -> Result<Self, Error> {
        let unit = options.unit_of(file, None)?;
        let values =
            (0..width).map(|at| Values { at, unit, time_s: None, direction: None }).collect();
        Ok(Self { cell: Vec::new(), progress: Progress::Rows, direction: None, values })
    }

    pub fn of(file: &str, table: &Table, options: &Options) -> Result<Self, Error> {
        let names = table.columns();
        let is_reading = |name: &&String| name.parse::<f64>().is_ok_and(|it| it.fract() != 0.0);
        let mut headings = names.iter().map(|name| Heading::new(name)).collect_vec();
        let chosen = |names: &[String]| names.iter().map(|name| table.require(name)).try_collect();
        // A column that an option names has no other role.
        let named = options.columns().filter_map(|name| table.column(name)).collect_vec();
        let find = |role, names: &[String]| -> Result<Vec<usize>, nonvol_table::Error> {
            let usual = headings.iter().positions(|it| it.role() == Some(role));
            match names {
                [] => Ok(usual.filter(|at| !named.contains(at)).collect()),
                _ => chosen(names),
            }
        };
        let cell = find(Role::Cell, &options.cell_column)?;
        let pulse = find(Role::Pulse, options.pulse_column.as_slice())?;
        let time = find(Role::Time, options.time_column.as_slice())?;
        let direction = find(Role::Direction, options.direction_column.as_slice())?;
        let taken = FxHashSet::from_iter([&cell[..], &pulse, &time, &direction].concat());
        let is_free = |&at: &usize| !names[at].is_empty() && !taken.contains(&at);
        let free = (0..names.len()).filter(is_free).collect_vec();

        let progress = match (pulse.first().filter(|_| options.time_column.is_none()), time.first())
        {
            (Some(&at), _) => Progress::Pulses(at),
            (None, Some(&at)) => {
                let place = format!("{file}, column `{}`", names[at]);
                Progress::Times(at, options.seconds_of(&place, headings[at].time_unit())?)
            }
            (None, None) => {
                // Beside a column of cells, a name that is a bare number is a time.
                for &at in free.iter().filter(|_| !cell.is_empty()) {
                    if let Some(time) = names[at].parse().ok().filter(|it: &f64| it.is_finite()) {
                        headings[at].time_s = Some(time * options.seconds_of(file, None)?);
                    }
                }
                let stamped = headings.iter().filter(|heading| heading.time_s.is_some());
                if stamped.count() > 1 { Progress::Columns } else { Progress::Rows }
            }
        };

        if let (Progress::Rows, Some(number)) = (progress, names.iter().find(is_reading)) {
            let fault = "stands in a row with words, which is neither a header nor readings";
            return Err(Error::Input(format!("{file}: {number} {fault}")));
        }

        let mut places = match options.value_column.as_slice() {
            [] => readings_among(free, &headings, progress).ok_or_else(|| {
                let some = names.iter().take(12).join(", ");
                Error::Input(format!(
                    "{file}: it is not clear which of the columns {some} hold the cells' readings; \
                     name them with --value-column"
                ))
            })?,
            names => chosen(names)?,
        };
        places
            .retain(|&at| !matches!(progress, Progress::Columns) || headings[at].time_s.is_some());
        let values = places.into_iter().unique().map(|at| {
            let (heading, place) = (&headings[at], format!("{file}, column `{}`", names[at]));
            let unit = options.unit_of(&place, heading.unit())?;
            match heading.quantity().filter(|&it| it != unit.quantity()) {
                Some(quantity) => {
                    Err(Error::Input(format!("{place}: --unit is not a unit of {quantity}")))
                }
                None => {
                    Ok(Values { at, unit, time_s: heading.time_s, direction: heading.direction() })
                }
            }
        });
        Ok(Self {
            cell,
            progress,
            direction: direction.first().copied(),
            values: values.try_collect()?,
        })
    }
}

/// The columns of readings: those with times, or the most direct of those named as a quantity, or
/// else the majority whose names are alike.
fn readings_among(
    free: Vec<usize>,
    headings: &[Heading],
    progress: Progress,
) -> Option<Vec<usize>> {
    let those = |test: &dyn Fn(&Heading) -> bool| {
        Some(free.iter().copied().filter(|&at| test(&headings[at])).collect_vec())
            .filter(|found| !found.is_empty())
    };
    if matches!(progress, Progress::Columns) {
        return those(&|heading| heading.time_s.is_some());
    }
    if let Some(best) = free.iter().filter_map(|&at| headings[at].sole_quantity()).min() {
        return those(&|heading| heading.sole_quantity() == Some(best)).map(|found| vec![found[0]]);
    }
    let found = those(&|heading| heading.unit().is_some()).or_else(|| those(&|_| true))?;
    let (count, alike) =
        (found.len(), found.into_iter().into_group_map_by(|&at| headings[at].stem()));
    alike.into_values().find(|group| 2 * group.len() > count)
}

impl Options {
    /// The names of all the columns that are given a role.
    fn columns(&self) -> impl Iterator<Item = &str> {
        let single = [&self.pulse_column, &self.time_column, &self.direction_column];
        let lists = self.cell_column.iter().chain(&self.value_column);
        lists.chain(single.into_iter().flatten()).map(String::as_str)
    }

    /// The unit of readings at a place, which may state one.
    pub(super) fn unit_of(&self, place: &str, stated: Option<Unit>) -> Result<Unit, Error> {
        let given = self.unit.as_deref().map(|name| (Unit::named(name), name));
        let unit = agreed(place, stated, given, "unit", UNITS)?;
        if matches!(unit, Unit::Amperes(_)) && self.read_volts.is_none() {
            return Err(Error::Input(format!("{place}: currents need --read-volts")));
        }
        Ok(unit)
    }

    fn seconds_of(&self, place: &str, stated: Option<f64>) -> Result<f64, Error> {
        let given = self.time_unit.as_deref().map(|name| (units::seconds(name), name));
        agreed(place, stated, given, "time-unit", TIME_UNITS)
    }
}

/// The unit that a file or an option states. It is never guessed, and neither overrules the other.
fn agreed<T: PartialEq>(
    place: &str,
    stated: Option<T>,
    given: Option<(Option<T>, &str)>,
    option: &str,
    valid: &str,
) -> Result<T, Error> {
    match (stated, given) {
        (_, Some((None, _))) => Err(Error::Usage(format!("--{option} must be {valid}"))),
        (Some(stated), Some((Some(given), name))) if stated != given => Err(Error::Input(format!(
            "{place}: the header states another unit than --{option} {name}"
        ))),
        (Some(unit), _) | (None, Some((Some(unit), _))) => Ok(unit),
        (None, None) => {
            Err(Error::Input(format!("{place}: no unit is stated; give --{option} as {valid}")))
        }
    }
}
