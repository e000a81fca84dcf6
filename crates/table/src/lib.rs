//! Reads the tables that users bring: CSV with any usual separator, TSV and xlsx.
//!
//! Text is streamed, and a row allocates nothing. The caller names columns that it knows, by which
//! the header is found under any title. A cell stays text until it is asked for as a number.
//! [`Table::gather`] reads a long table on all cores.
//!
//! ```
//! use nonvol_table::Table;
//!
//! let text = "Ward 3\r\n\r\nArm;Reward\r\n007;1,5\r\n";
//! let mut table = Table::new("log.csv", text.as_bytes(), &["arm", "reward"])?;
//! let (arm, reward) = (table.require("arm")?, table.require("reward")?);
//! while let Some(row) = table.next_row()? {
//!     assert_eq!((row.text(arm), row.number(reward)?), ("007", Some(1.5)));
//! }
//! # Ok::<(), nonvol_table::Error>(())
//! ```

mod clock;
mod columns;
mod headless;
mod layout;
mod number;
mod parts;
mod records;
mod step;
mod workbook;

pub use clock::{Clock, DateOrder, Times};
pub use columns::Columns;
pub use parts::Gathering;
pub use step::Step;

use encoding_rs_io::DecodeReaderBytesBuilder;
use layout::Layout;
use number::Fault;
use records::Records;
use rustc_hash::FxHashSet;
use std::fmt::Display;
use std::io::{Cursor, Read};
use std::sync::Arc;

/// The longest row, in bytes. The header must also end within this many.
const LONGEST_ROW: usize = 1 << 20;

/// What is wrong with a table, and where.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// A table being read. Its rows are numbered as an editor or a spreadsheet shows them.
pub struct Table<'a> {
    name: String,
    layout: Arc<Layout>,
    records: Records<Box<dyn Read + 'a>>,
}

impl<'a> Table<'a> {
    /// Reads as far as the header, which is the row that has most of the `known` column names.
    pub fn new(name: &str, input: impl Read + 'a, known: &[&str]) -> Result<Self, Error> {
        Self::open(name, input, Some(known))
    }

    fn open(name: &str, input: impl Read + 'a, known: Option<&[&str]>) -> Result<Self, Error> {
        let failed = |cause: &dyn Display| Error(format!("{name}: {cause}"));
        let mut input = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(input);
        let mut head = Vec::new();
        input.by_ref().take(LONGEST_ROW as u64).read_to_end(&mut head).map_err(|e| failed(&e))?;
        let (layout, text): (_, Box<dyn Read>) = if workbook::is_one(&head) {
            let (layout, text) =
                workbook::sheet(head.as_slice().chain(input), known).map_err(|e| failed(&e))?;
            (layout, Box::new(Cursor::new(text)))
        } else {
            let layout = Layout::of_text(&head, known).ok_or_else(|| failed(&layout::NO_HEADER))?;
            (layout, Box::new(Cursor::new(head).chain(input)))
        };

        let records = Records::new(text, layout.separator, layout.line_end);
        let mut table = Self { name: name.into(), layout: layout.into(), records };
        while table.records.row() < table.layout.header_row && table.advance()? {}
        let mut seen = FxHashSet::default();
        match table.columns().iter().find(|it| !it.is_empty() && !seen.insert(it.to_lowercase())) {
            Some(name) => Err(table.at_row(format!("two columns are named `{name}`"))),
            None => Ok(table),
        }
    }

    /// The name that it was opened with.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The names in the header, as they are written. A column may have an empty one.
    pub fn columns(&self) -> &[String] {
        &self.layout.columns
    }

    /// The place of the column with this name, in any letter case.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns().iter().position(|column| layout::is_named(column, name))
    }

    /// The same for a column that must be there. The error lists those that are.
    pub fn require(&self, name: &str) -> Result<usize, Error> {
        self.column(name).ok_or_else(|| {
            let some: Vec<_> = self.columns().iter().take(40).map(|name| brief(name)).collect();
            let (file, row, some) = (&self.name, self.layout.header_row, some.join(", "));
            Error(format!("{file}: no column is named `{name}`; row {row} has {some}"))
        })
    }

    /// The next row that is not empty.
    #[inline]
    pub fn next_row(&mut self) -> Result<Option<Row<'_, 'a>>, Error> {
        while self.advance()? {
            nonvol_interrupt::check();
            let (cells, width) = (self.records.cells(), self.columns().len());
            let is_empty_from =
                |first| cells.iter().skip(first).all(|cell| records::content(cell).is_empty());
            if is_empty_from(0) {
                continue;
            }
            let is_short = cells.len() < width && !self.layout.is_sheet;
            if is_short || (0 < width && width < cells.len() && !is_empty_from(width)) {
                let count = cells.len();
                return Err(self.at_row(format!("the header has {width} cells, and this {count}")));
            }
            return Ok(Some(Row(self)));
        }
        Ok(None)
    }

    #[inline]
    fn advance(&mut self) -> Result<bool, Error> {
        self.records.advance().map_err(|cause| self.at_row(cause))
    }

    fn at_row(&self, cause: impl Display) -> Error {
        Error(format!("{}, row {}: {cause}", self.name, self.records.row()))
    }
}

/// The row that a table has come to.
#[derive(Clone, Copy)]
pub struct Row<'t, 'a>(&'t Table<'a>);

impl<'t> Row<'t, '_> {
    /// A cell's text, without the spaces around it or a `'` that keeps it from being a formula.
    #[inline]
    pub fn text(self, column: usize) -> &'t str {
        self.0.records.cells().get(column).map_or("", records::content)
    }

    /// A cell's number, which is finite, or `None` if it is empty or says that it has no value.
    #[inline]
    pub fn number(self, column: usize) -> Result<Option<f64>, Error> {
        number::parse(self.text(column), self.0.layout.mark).map_err(|fault| {
            let cause = match fault {
                Fault::Text => "is not a number",
                Fault::Infinite => "is not finite",
                Fault::Ambiguous => {
                    "may have a decimal mark or a thousands mark; save the table with \
                     decimal points, commas between its cells and no thousands marks"
                }
            };
            self.refusal(column, cause)
        })
    }

    /// Whether a cell holds words, as opposed to nothing or to any kind of number.
    pub fn is_text(self, column: usize) -> bool {
        number::parse(self.text(column), self.0.layout.mark) == Err(Fault::Text)
    }

    /// A cell that says yes or no, as 1 or 0, true or false, or the like.
    #[inline]
    pub fn truth(self, column: usize) -> Option<bool> {
        let words = [["0", "false", "no", "n", "f"], ["1", "true", "yes", "y", "t"]];
        let text = self.text(column);
        let says = |word: &&str| word.eq_ignore_ascii_case(text);
        let numbered =
            || [0.0, 1.0].iter().position(|&it| Some(it) == self.number(column).ok().flatten());
        words.iter().position(|words| words.iter().any(says)).or_else(numbered).map(|at| at == 1)
    }

    /// Its number, as an editor or a spreadsheet shows it.
    #[inline]
    pub fn line(self) -> u64 {
        self.0.records.row()
    }

    /// An error that quotes a cell, and then says what is wrong with it.
    pub fn refusal(self, column: usize, fault: impl Display) -> Error {
        self.error(column, format!("`{}` {fault}", brief(self.text(column))))
    }

    /// An error that blames a cell.
    pub fn error(self, column: usize, cause: impl Display) -> Error {
        let Table { name, records, layout } = self.0;
        let column = layout.columns.get(column).map_or((column + 1).to_string(), |it| brief(it));
        Error(format!("{name}, row {}, column `{column}`: {cause}", records.row()))
    }
}

/// As much of a text as a message has room for.
fn brief(text: &str) -> String {
    text.char_indices().nth(40).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}
