//! Matrices as tables, which may have a title, a header and a column of labels.

use super::{Fault, MOST_VALUES, Matrix, narrow, size};
use crate::Error;
use itertools::Itertools;
use nonvol_table::{Row, Table};
use std::io::{Read, Write};
use std::ops::Range;

/// The last row before the numbers.
#[derive(Clone, Copy)]
struct Header {
    width: usize,
    /// Whether its first cell is empty or `index`, as pandas and R have it above the rows' labels.
    has_corner: bool,
}

/// What the header and the first row of numbers show of the rest.
struct Body {
    /// The cells of each row that hold numbers.
    cells: Range<usize>,
    /// The error if the first cell holds words by mistake, which a number below it shows.
    if_no_labels: Option<nonvol_table::Error>,
    /// The error if the first row is the column numbers that pandas writes, which is likely when
    /// no other row has a whole number.
    if_numbered: Option<nonvol_table::Error>,
}

impl Header {
    fn of(row: Row) -> Option<Self> {
        let is_corner = |word: &&str| word.eq_ignore_ascii_case(row.text(0));
        let (width, has_corner) = (row.width(), ["", "index", "id", "row"].iter().any(is_corner));
        let has_words = (0..width).all(|at| row.is_text(at) || row.text(at).is_empty());
        (has_words || (has_corner && counts_up(row, 1))).then_some(Self { width, has_corner })
    }
}

impl Body {
    fn new(first: Row, header: Option<Header>) -> Self {
        let has_corner = header.is_some_and(|header| header.has_corner);
        let has_labels = header.is_some() && !has_corner && first.is_text(0);
        let width = first.width().max(header.map_or(0, |header| header.width));
        let advice = "this row may be column numbers; delete it, or write its 0 as 0.0";
        Self {
            cells: usize::from(has_corner || has_labels)..width,
            if_no_labels: first.number(0).err().filter(|_| has_labels),
            if_numbered: (width > 2 && counts_up(first, 0)).then(|| first.error(0, advice)),
        }
    }

    /// Settles those doubts, as far as a later row does.
    fn compare(&mut self, row: Row) -> Result<(), nonvol_table::Error> {
        self.if_numbered
            .take_if(|_| self.cells.clone().any(|at| row.text(at).parse::<i64>().is_ok()));
        self.if_no_labels.take_if(|_| !row.is_text(0)).map_or(Ok(()), Err)
    }

    fn read(&self, row: Row, values: &mut Vec<f32>) -> Result<(), nonvol_table::Error> {
        if row.width() > self.cells.end {
            let fault = format!("the first row of numbers ends at column {}", self.cells.end);
            return Err(row.error(row.width() - 1, fault));
        }
        if values.len() + self.cells.len() > MOST_VALUES {
            return Err(row.error(0, format!("a matrix holds at most {MOST_VALUES} numbers")));
        }
        for at in self.cells.clone() {
            let number = row.number(at)?.ok_or_else(|| match row.text(at) {
                "" => "a number is missing".into(),
                text => format!("`{text}` is not a finite number"),
            });
            values.push(number.and_then(narrow).map_err(|fault| row.error(at, fault))?);
        }
        Ok(())
    }
}

pub(super) fn read(name: &str, input: impl Read) -> Result<Matrix, Error> {
    let (mut table, mut values, mut header) = (Table::headless(name, input)?, Vec::new(), None);
    let mut body = loop {
        let Some(row) = table.next_row()? else {
            let fault = "no row holds numbers parted by commas, semicolons, tabs or spaces";
            return Err(Error::Input(format!("{name}: {fault}")));
        };
        if let Some(later) = Header::of(row) {
            header = Some(later);
            continue;
        }
        let body = Body::new(row, header);
        body.read(row, &mut values)?;
        break body;
    };
    let mut rows = 1;
    while let Some(row) = table.next_row()? {
        body.compare(row)?;
        body.read(row, &mut values)?;
        rows += 1;
    }
    // One row alone is no header, and does not show that its first cell is a label.
    if let Some(doubt) = if rows > 1 { body.if_numbered } else { body.if_no_labels } {
        return Err(doubt.into());
    }
    let shape = vec![rows, body.cells.len()];
    size(&shape).map_err(Error::in_file(name.as_ref()))?;
    Ok(Matrix { name: name.into(), shape, values })
}

/// Whether the cells from `first` on read 0, 1, 2 and so on.
fn counts_up(row: Row, first: usize) -> bool {
    (first..row.width()).all(|at| row.text(at) == (at - first).to_string())
}

pub(super) fn write(out: &mut dyn Write, shape: &[usize], values: &[f32]) -> Result<(), Fault> {
    for row in values.chunks(shape[shape.len() - 1]) {
        writeln!(out, "{:?}", row.iter().format(","))?;
    }
    Ok(())
}
