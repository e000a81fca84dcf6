//! Where in a memory the flips fall, coarsely enough for a page.

use nonvol_report::{Plot, number, plot::Axis};

/// The most groups of lines.
const COLUMNS: usize = 96;
/// The most addresses that are marked.
const MARKS: usize = 4;

/// The wear of one trace, with a row for each way to store it.
#[derive(Clone, Debug, Default)]
pub(crate) struct WearMap {
    trace: String,
    names: Vec<String>,
    rows: Vec<Row>,
}

/// The written lines in groups, by address.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    /// The flips of the worst line in each group, and its first address.
    worst: Vec<Option<f64>>,
    starts: Vec<u64>,
    lines: usize,
}

impl WearMap {
    pub fn new(trace: &str) -> Self {
        Self { trace: trace.into(), ..Self::default() }
    }

    /// The row for the address and flips of each written line.
    pub fn row(lines: impl IntoIterator<Item = (u64, f64)>) -> Row {
        let mut lines = Vec::from_iter(lines);
        lines.sort_unstable_by_key(|&(address, _)| address);
        let groups = lines.chunks(lines.len().div_ceil(COLUMNS).max(1));
        let worst = |group: &[(u64, f64)]| group.iter().map(|line| line.1).reduce(f64::max);
        let starts = groups.clone().map(|group| group[0].0).collect();
        Row { worst: groups.map(worst).collect(), starts, lines: lines.len() }
    }

    /// Adds a row, unless there is one of its name. All rows have the same lines.
    pub fn add(&mut self, name: String, row: Row) {
        if !self.names.contains(&name) {
            self.names.push(name);
            self.rows.push(row);
        }
    }

    /// The heat map of a trace, if it has one. `unit` says what its numbers count.
    pub fn plot_of(maps: &[Self], trace: &str, unit: &str) -> Option<Plot> {
        maps.iter().find(|map| map.trace == trace)?.plot(unit)
    }

    fn plot(&self, unit: &str) -> Option<Plot> {
        let Row { starts, lines, .. } = self.rows.first()?;
        let addresses = starts.iter().map(|address| format!("{address:#x}")).enumerate();
        let marks = addresses.step_by(starts.len().div_ceil(MARKS).max(1));
        let axes = [
            Axis::marked("written lines, by address", marks),
            Axis::marked("", self.names.iter().cloned().enumerate()),
        ];
        let caption = format!(
            "{} lines are written. Each column shows the most worn of {} of them, before any \
             levelling. Grey is no wear.",
            number::count(*lines as u64),
            number::count(lines.div_ceil(COLUMNS) as u64),
        );
        let rows = self.rows.iter().map(|row| row.worst.clone()).collect();
        let colours = Axis::log(unit).spelt(number::brief);
        Some(Plot::heat(format!("{}: wear", self.trace), axes, colours, rows).caption(caption))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_hot_line_survives_binning_in_its_place() {
        let flips = |line: u64| if line == 5000 { 900.0 } else { 1.0 };
        let row = WearMap::row((0..9600).rev().map(|line| (64 * line, flips(line))));
        assert_eq!((row.worst.len(), row.starts[50]), (COLUMNS, 64 * 5000));
        assert_eq!(row.worst[49..52], [Some(1.0), Some(900.0), Some(1.0)]);
    }
}
