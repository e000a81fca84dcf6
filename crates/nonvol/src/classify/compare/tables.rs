//! Samples from tables: a row of numbers, with its class and its program.

use super::programs::{self, Numbering};
use super::{Gathered, Open, Options, column::Column};
use crate::{Error, classify::in_all, progress};
use itertools::Itertools;
use nonvol_classify::comparison::{Cut, Samples};
use nonvol_classify::{MAX_CLASSES, MAX_FEATURES};
use nonvol_memory::workload::Class;
use nonvol_report::number;
use nonvol_table::{Row, Table};

/// The most cells in all tables together.
const MOST_CELLS: usize = 100_000_000;
/// A table with these columns is from `nonvol profile`. Its classes are cut from the last one.
const PROFILE: [&str; 3] = ["program", "time_s", "energy_j"];

/// The rows of the tables read so far.
#[derive(Default)]
struct Rows {
    columns: Vec<Column>,
    classes: Numbering,
    labels: Vec<u8>,
    programs: Numbering,
    groups: Vec<u32>,
    /// What profiles add, if every table is one.
    intervals: Option<Vec<Interval>>,
}

struct Interval {
    energy: f32,
    /// The row before it in its run.
    earlier: Option<usize>,
}

pub(super) fn gather(
    inputs: Vec<String>,
    options: &Options,
    open: &Open,
) -> Result<Gathered, Error> {
    if options.epoch.is_some() || options.device.is_some() {
        return Err(Error::Usage("--epoch and --device need traces".into()));
    }
    let (label, group) = (options.label.as_deref().unwrap_or("class"), options.group.as_deref());
    let known = [label, group.unwrap_or("program")];
    let (mut rows, _spinner) = (Rows::default(), progress::spinner("Reading"));
    rows.intervals = Some(Vec::new());
    for (at, program) in programs::of_inputs(&inputs, &options.same)?.iter().enumerate() {
        let name = if inputs[at] == "-" { "standard input" } else { &inputs[at] };
        let table = Table::new(name, open(at)?, &known)?;
        let label = table.require(label).map_err(|error| {
            Error::Input(format!("{error}. --label names the column that holds the classes"))
        })?;
        let group = group.map(|name| table.require(name)).transpose()?.or(table.column("program"));
        // A table of programs to be told apart has no programs to hold out.
        let group = group.filter(|&group| group != label);
        if group.is_some() && !options.same.is_empty() {
            return Err(Error::in_file(name.as_ref())("--same needs tables with no group column"));
        }
        let is_profile = PROFILE.iter().all(|name| table.column(name).is_some());
        let mut unused = vec![Some(label), group, table.column(PROFILE[2]).filter(|_| is_profile)];
        for name in &options.exclude {
            unused.push(if at == 0 { Some(table.require(name)?) } else { table.column(name) });
        }
        let places = rows.match_columns(&table, &unused, at == 0, name)?;
        rows.intervals = rows.intervals.filter(|_| is_profile);
        rows.read(table, &places, label, group.ok_or(program.as_str()))?;
    }
    rows.finish(inputs, options.label.is_none())
}

impl Rows {
    /// The place in a table of each column. The first table says which there are.
    fn match_columns(
        &mut self,
        table: &Table,
        unused: &[Option<usize>],
        is_first: bool,
        name: &str,
    ) -> Result<Vec<usize>, Error> {
        let named = table.columns().iter().enumerate().filter(|(_, name)| !name.is_empty());
        let mut used = named.filter(|&(at, _)| !unused.contains(&Some(at)));
        if is_first {
            let (places, columns) = used.map(|(at, name)| (at, Column::new(name))).unzip();
            self.columns = columns;
            return Ok(places);
        }
        let places: Vec<_> = self.columns.iter().map(|c| table.require(&c.name)).try_collect()?;
        match used.find(|(at, _)| !places.contains(at)) {
            Some((_, extra)) => {
                Err(Error::Input(format!("{name}: the first table has no column `{extra}`")))
            }
            None => Ok(places),
        }
    }

    /// `group` is a column, or else the name of the whole table's program.
    fn read(
        &mut self,
        mut table: Table,
        places: &[usize],
        label: usize,
        group: Result<usize, &str>,
    ) -> Result<(), Error> {
        let [_, time, energy] = PROFILE.map(|name| table.column(name));
        let mut latest = rustc_hash::FxHashMap::default();
        while let Some(row) = table.next_row()? {
            if (self.labels.len() + 1) * (places.len() + 2) > MOST_CELLS {
                return Err(row.error(label, "the tables hold more than 100 million cells").into());
            }
            let program = group.map_or_else(Ok, |column| filled(row, column))?;
            let (program, class) = (self.programs.number(program), self.class(row, label)?);
            if let (Some(intervals), Some(time), Some(energy)) = (&mut self.intervals, time, energy)
            {
                // Where the time steps back, another run of the program starts.
                let now = (row.number(time)?, self.labels.len());
                let earlier = latest.insert(program, now).filter(|b| b.0 < now.0).map(|b| b.1);
                let energy = row.number(energy)?.ok_or_else(|| row.error(energy, "it is empty"))?;
                intervals.push(Interval { energy: energy as f32, earlier });
            }
            self.labels.push(class);
            self.groups.push(program);
            self.columns
                .iter_mut()
                .zip(places)
                .try_for_each(|(column, &at)| column.push(row, at))?;
        }
        Ok(())
    }

    fn class(&mut self, row: Row, label: usize) -> Result<u8, nonvol_table::Error> {
        let (name, known) = (filled(row, label)?, self.classes.names.len());
        let number = self.classes.number(name) as usize;
        let mut others = self.classes.names[..known].iter().filter(|_| number == known);
        if let Some(other) = others.find(|other| other.to_lowercase() == name.to_lowercase()) {
            return Err(row.error(label, format!("`{name}` is also spelt `{other}`")));
        }
        match number {
            ..MAX_CLASSES => Ok(number as u8),
            _ => Err(row.error(label, format!("there are more than {MAX_CLASSES} classes"))),
        }
    }

    /// A profile's own classes were cut from all of its rows, test rows included. With `cut_anew`,
    /// each fold cuts them from its training rows.
    fn finish(self, inputs: Vec<String>, cut_anew: bool) -> Result<Gathered, Error> {
        let (mut features, mut others) = (Vec::new(), Vec::new());
        // The order of the columns must not sway a random choice or a tie.
        for column in self.columns.iter().sorted_by_key(|column| column.name.to_lowercase()) {
            match column.is_feature().map_err(Error::Input)? {
                true => features.push(column),
                false => others.push(&column.name),
            }
        }
        let classes: Vec<&String> =
            self.classes.names.iter().sorted_by(|a, b| order(a, b)).collect();
        let fault = match (&classes[..], features.len()) {
            ([], _) => Some("there are no rows under the header".into()),
            ([only], _) => Some(format!("every row is of the class `{only}`, and two are needed")),
            (_, 0) => Some("no column of numbers is left as a feature".into()),
            (_, 1..=MAX_FEATURES) => None,
            (_, count) => {
                Some(format!("there are {count} features, and at most {MAX_FEATURES} fit"))
            }
        };
        if let Some(fault) = fault {
            return Err(in_all(inputs, fault));
        }

        let mut notes = Vec::new();
        if !others.is_empty() {
            notes.push(format!("These columns are not numbers: {}.", others.iter().join(", ")));
        }
        if let missing @ 1.. = features.iter().map(|column| column.missing() as u64).sum() {
            let missing = number::count(missing);
            notes.push(format!("Cells with no value ({missing}) get the training rows' mean."));
        }
        let rank = |name| classes.iter().take_while(|&&class| class != name).count() as f32;
        let ranks: Vec<f32> = self.classes.names.iter().map(rank).collect();
        let (outcomes, classes, cut): (Vec<f32>, Vec<String>, Option<Cut>) = match &self.intervals {
            Some(intervals) if cut_anew => {
                notes.push("The classes are cut from the training rows' energy_j.".into());
                let classes = Class::ALL.map(|class| class.name().into()).into();
                (intervals.iter().map(|row| row.energy).collect(), classes, Some(Class::limits))
            }
            _ => {
                let sizes = self.labels.iter().counts();
                let lone = (0..).zip(&self.classes.names).filter(|(at, _)| sizes[at] == 1);
                notes.extend(lone.map(|(_, name)| format!("The class `{name}` has only one row.")));
                let outcomes = self.labels.iter().map(|&at| ranks[usize::from(at)]).collect();
                (outcomes, classes.into_iter().cloned().collect(), None)
            }
        };
        let before = |interval: &Interval| interval.earlier.map_or(0.0, |row| outcomes[row]);
        let row = |row: usize| features.iter().map(move |column| column.values[row]);
        Ok(Gathered {
            samples: Samples {
                width: features.len(),
                rows: (0..outcomes.len()).flat_map(row).collect(),
                programs: self.groups,
                earlier: self.intervals.map(|rows| rows.iter().map(before).collect()),
                outcomes,
                classes: classes.len(),
                cut,
            },
            inputs,
            features: features.iter().map(|column| column.name.clone()).collect(),
            classes,
            programs: self.programs.names,
            epoch: None,
            notes,
        })
    }
}

fn filled<'t>(row: Row<'t, '_>, column: usize) -> Result<&'t str, nonvol_table::Error> {
    Some(row.text(column))
        .filter(|text| !text.is_empty())
        .ok_or_else(|| row.error(column, "it is empty"))
}

/// Workload classes come in their own order, then numbers by size, and then the rest by alphabet.
fn order(a: &str, b: &str) -> std::cmp::Ordering {
    let workload = |name: &str| {
        let name = name.to_lowercase().replace([' ', '_'], "-");
        Class::ALL.iter().take_while(|class| class.name() != name).count()
    };
    let size = |name: &str| name.parse().unwrap_or(f64::INFINITY);
    workload(a).cmp(&workload(b)).then(size(a).total_cmp(&size(b))).then(a.cmp(b))
}
