//! Reading in parts gives what reading row by row does.

use nonvol_table::{Error, Gathering, Row, Table};

#[derive(Debug, Default, PartialEq)]
struct Rows(Vec<(u64, String, Option<f64>)>);

impl Gathering for Rows {
    type Error = Error;

    fn take(&mut self, row: Row) -> Result<(), Error> {
        self.0.push((row.line(), row.text(0).into(), row.number(1)?));
        Ok(())
    }

    fn fork(&self) -> Self {
        Self::default()
    }

    fn join(&mut self, later: Self) -> bool {
        let agrees = later.0.len().is_multiple_of(2);
        self.0.extend(later.0.into_iter().filter(|_| agrees));
        agrees
    }
}

/// The rows or the error, if both ways agree on them.
fn read(text: &[u8]) -> Result<usize, String> {
    let [whole, in_parts] = [false, true].map(|in_parts| {
        let (mut table, mut rows) = (Table::new("t", text, &["name"])?, Rows::default());
        if in_parts {
            return table.gather(&mut rows).map(|()| rows);
        }
        while let Some(row) = table.next_row()? {
            rows.take(row)?;
        }
        Ok(rows)
    });
    let [whole, in_parts] = [whole, in_parts].map(|it| it.map_err(|error| error.to_string()));
    assert!(whole == in_parts, "{:?} {:?}", whole.err(), in_parts.err());
    whole.map(|rows| rows.0.len())
}

fn table(rows: usize, line_end: &str) -> String {
    let names = ["plain", "\"two\nlines\"", "5\" disk", "\"a \"\"b\"\";\n\"\"c\"", "\nlate"];
    let rows = (0..rows).map(|row| format!("{};{row},5\n", names[row * row % 11 % 5]));
    ("\u{feff}Title\n\nname;size\n".to_owned() + &rows.collect::<String>()).replace('\n', line_end)
}

#[test]
fn quoted_cells_and_line_numbers_are_kept() {
    for (rows, line_end) in [(0, "\n"), (900_000, "\n"), (90_000, "\r\n"), (90_000, "\r")] {
        assert_eq!(read(table(rows, line_end).trim_end().as_bytes()), Ok(rows));
    }
}

#[test]
fn the_first_error_is_told_at_its_row() {
    let (start, rows) = (table(70_000, "\n"), "b;1\n".repeat(700_000));
    let line = start.lines().count() + 1;
    for (bad, rest, fault) in [
        (&b"a;x\n"[..], &*(rows.clone() + "a;y\n"), "`x` is not a number"),
        (b"a\n", "", "the header has 2 cells"),
        (b"\xe9;1\n", "", "not UTF-8"),
        (b"\"a;1\n", "b;1\n", "a quote is left open"),
        (b"\"a;1\n", &rows, "a row holds at most 1 MiB"),
    ] {
        let error = read(&[start.as_bytes(), bad, rest.as_bytes()].concat()).unwrap_err();
        assert!(error.starts_with(&format!("t, row {line}")) && error.contains(fault), "{error}");
    }
}
