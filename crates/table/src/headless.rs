//! Tables of numbers that have no header.

use crate::layout::Layout;
use crate::number::{self, Fault, Mark};
use crate::{Error, Row, Table};
use std::io::Read;

impl<'a> Table<'a> {
    /// Starts a table without a header, whose rows may differ in length. Any title is among them.
    ///
    /// ```
    /// let mut table = nonvol_table::Table::headless("g.csv", "1,5;2,5\n3\n".as_bytes())?;
    /// let row = table.next_row()?.unwrap();
    /// assert_eq!((row.width(), row.number(1)?), (2, Some(2.5)));
    /// assert_eq!(table.next_row()?.unwrap().width(), 1);
    /// # Ok::<(), nonvol_table::Error>(())
    /// ```
    pub fn headless(name: &str, input: impl Read + 'a) -> Result<Self, Error> {
        Self::open(name, input, None)
    }
}

impl Row<'_, '_> {
    /// The number of cells, up to the last that is not empty.
    pub fn width(self) -> usize {
        (1..=self.0.records.cells().len()).rfind(|&end| !self.text(end - 1).is_empty()).unwrap_or(0)
    }
}

impl Layout {
    /// The same layout, with the row that showed it taken as data.
    pub(crate) fn without_header(self) -> Self {
        Self { header_row: 0, columns: Vec::new(), ..self }
    }
}

/// The length of a row that holds no words, or else zero. The right separator gives the longest.
pub(crate) fn numbers(cells: &[String]) -> usize {
    let is_text = |cell: &String| number::parse(cell, Some(Mark::Point)) == Err(Fault::Text);
    if cells.iter().any(is_text) { 0 } else { cells.len() }
}
