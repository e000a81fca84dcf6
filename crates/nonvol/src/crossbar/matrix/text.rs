//! Matrices as tables, which may have a title, a header and a column of labels.

use super::{Fault, MOST_VALUES, Matrix, narrow};
use crate::Error;
use itertools::Itertools;
use nonvol_table::{Row, Table};
use std::io::{Read, Write};

pub(super) fn read(name: &str, input: impl Read) -> Result<Matrix, Error> {
    let mut table = Table::headless(name, input)?;
    let (mut values, mut rows) = (Vec::new(), 0);
    // The cells of each row that hold numbers, and what the header has shown of them.
    let (mut cells, mut has_header, mut has_corner) = (0..0, false, false);
    // What to say if the first row turns out to be the column numbers that pandas writes.
    let mut doubt = None;
    while let Some(row) = table.next_row()? {
        if rows == 0 {
            let has_words = (0..row.width()).all(|at| row.is_text(at) || row.text(at).is_empty());
            if has_words || (row.text(0).is_empty() && counts_up(row, 1)) {
                (has_header, has_corner) = (true, row.text(0).is_empty());
                continue;
            }
            cells = usize::from(has_corner || (has_header && row.is_text(0)))..row.width();
            let advice = "this row may be column numbers; delete it, or write its 0 as 0.0";
            doubt = (cells.len() > 2 && counts_up(row, 0)).then(|| row.error(0, advice));
        } else if cells.clone().any(|at| row.text(at).parse::<i64>().is_ok()) {
            doubt = None;
        }
        if row.width() > cells.end {
            let fault = format!("the first row of numbers ends at column {}", cells.end);
            return Err(row.error(row.width() - 1, fault).into());
        }
        for at in cells.clone() {
            let missing = || row.error(at, format!("`{}` is not a finite number", row.text(at)));
            let absent = || row.error(at, "a number is missing");
            let number = row.number(at)?;
            let number =
                number.ok_or_else(|| if row.text(at).is_empty() { absent() } else { missing() })?;
            values.push(narrow(number).map_err(|fault| row.error(at, fault))?);
        }
        if values.len() > MOST_VALUES {
            return Err(row
                .error(0, format!("a matrix holds at most {MOST_VALUES} numbers"))
                .into());
        }
        rows += 1;
    }
    if let Some(doubt) = doubt.filter(|_| rows > 1) {
        return Err(doubt.into());
    }
    if values.is_empty() {
        let fault = "no row holds numbers parted by commas, semicolons or tabs";
        return Err(Error::Input(format!("{name}: {fault}")));
    }
    Ok(Matrix { name: name.into(), shape: vec![rows, cells.len()], values })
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
