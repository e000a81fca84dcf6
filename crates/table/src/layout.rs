//! Finds the separator, the header and the decimal mark from the start of a table.

use crate::number::Mark;
use crate::records::{Records, content};
use rustc_hash::FxHashSet;

/// The rows among which the header is looked for.
const HEADER_ROWS: usize = 100;

pub(crate) const NO_HEADER: &str = "there is no header row of UTF-8 or UTF-16 text";

pub(crate) struct Layout {
    pub separator: u8,
    pub line_end: u8,
    pub header_row: u64,
    pub columns: Vec<String>,
    /// How many of the columns the caller knows.
    pub known: usize,
    /// How to read a number such as 1,234, if the table shows that.
    pub mark: Option<Mark>,
    /// A sheet's rows stop at their last value.
    pub is_sheet: bool,
}

pub(crate) fn is_named(column: &str, name: &str) -> bool {
    !column.is_empty() && column.to_lowercase() == name.trim().to_lowercase()
}

impl Layout {
    pub fn of_text(head: &[u8], known: Option<&[&str]>) -> Option<Self> {
        let line_end = if head.contains(&b'\n') { b'\n' } else { b'\r' };
        let layouts = b",\t;|".iter().filter_map(|&at| Self::find(head, at, line_end, known));
        // NumPy parts bare numbers by spaces.
        let spaced = known.is_none().then(|| Self::find(head, b' ', line_end, None)).flatten();
        let best = layouts.chain(spaced.filter(|it| it.known > 1)).rev().max_by_key(Self::merit)?;
        let mut layout = if known.is_some() { best } else { best.without_header() };

        let mut records = Records::new(head, layout.separator, line_end);
        let (mut points, mut commas) = (false, false);
        // The head may end in the middle of a number, so a row counts once another follows it.
        let mut last = (false, false);
        while records.advance() == Ok(true) {
            (points, commas) = (points || last.0, commas || last.1);
            let cells = records.cells().iter().filter(|_| records.row() > layout.header_row);
            let marks = cells.filter_map(|cell| Mark::shown_by(content(cell)));
            last = marks.fold((false, false), |(points, commas), mark| {
                (points || mark == Mark::Point, commas || mark == Mark::Comma)
            });
        }
        if head.len() < crate::LONGEST_ROW {
            (points, commas) = (points || last.0, commas || last.1);
        }
        layout.mark = match (points, commas) {
            (true, false) => Some(Mark::Point),
            (false, true) => Some(Mark::Comma),
            (false, false) if layout.separator != b';' => Some(Mark::LikelyPoint),
            _ => None,
        };
        Some(layout)
    }

    pub fn of_sheet(text: &[u8], known: Option<&[&str]>) -> Option<Self> {
        let layout = Self::find(text, b',', b'\n', known)?;
        let layout = if known.is_some() { layout } else { layout.without_header() };
        Some(Self { is_sheet: true, mark: Some(Mark::LikelyPoint), ..layout })
    }

    /// The header has most known names, and then most names. The first such row wins.
    fn merit(&self) -> (usize, usize) {
        (self.known, self.columns.iter().filter(|name| !name.is_empty()).count())
    }

    fn find(head: &[u8], separator: u8, line_end: u8, known: Option<&[&str]>) -> Option<Self> {
        let mut records = Records::new(head, separator, line_end);
        let known: Option<Vec<_>> =
            known.map(|known| known.iter().map(|name| name.trim().to_lowercase()).collect());
        let rows = std::iter::from_fn(|| {
            records.advance().ok().filter(|&more| more)?;
            let mut columns: Vec<String> =
                records.cells().iter().map(|cell| content(cell).into()).collect();
            columns
                .truncate(columns.iter().rposition(|name| !name.is_empty()).map_or(0, |i| i + 1));
            let named = known.as_ref().map(|known| {
                let names: FxHashSet<_> = columns.iter().map(|name| name.to_lowercase()).collect();
                known.iter().filter(|name| !name.is_empty() && names.contains(*name)).count()
            });
            let known = named.unwrap_or_else(|| crate::headless::numbers(&columns));
            let (header_row, mark, is_sheet) = (records.row(), None, false);
            Some(Self { separator, line_end, header_row, columns, known, mark, is_sheet })
        });
        let rows = rows.filter(|row| !row.columns.is_empty()).take(HEADER_ROWS);
        rows.reduce(|best, row| if row.merit() > best.merit() { row } else { best })
    }
}
