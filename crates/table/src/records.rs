//! Splits text into rows of cells, and knows which line it is on.

use crate::LONGEST_ROW;
use csv::{ErrorKind, ReaderBuilder, StringRecord, Terminator};
use std::io::{self, Chain, Read};

const BUFFER: usize = 1 << 16;

/// A cell without the spaces around it, or the `'` that keeps it from being a formula.
#[inline]
pub(crate) fn content(cell: &str) -> &str {
    let bytes = cell.as_bytes();
    if matches!((bytes.first(), bytes.last()), (Some(b'('..=b'~'), Some(b'('..=b'~'))) {
        return cell;
    }
    let cell = cell.trim();
    let is_formula = |rest: &&str| rest.starts_with(['=', '+', '-', '@', '\t', '\r']);
    cell.strip_prefix('\'').filter(is_formula).unwrap_or(cell)
}

/// Text in which every row ends with a line feed.
struct Lines<R> {
    text: Chain<R, &'static [u8]>,
    line_end: u8,
    /// The bytes fetched for the current row.
    fetched: usize,
    longest_row: usize,
    /// The latest bytes fetched, and the number of all so far.
    latest: (Vec<u8>, u64),
    ended: bool,
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.fetched > self.longest_row {
            return Err(io::Error::other("a row holds at most 1 MiB; is a quote left open?"));
        }
        let count = self.text.read(buffer)?;
        if self.line_end != b'\n' {
            let ends = buffer[..count].iter_mut().filter(|byte| **byte == self.line_end);
            ends.for_each(|end| *end = b'\n');
        }
        self.latest.1 += count as u64;
        buffer[..count].clone_into(&mut self.latest.0);
        (self.fetched, self.ended) = (self.fetched + count, count == 0);
        Ok(count)
    }
}

pub(crate) struct Records<R> {
    reader: csv::Reader<Lines<R>>,
    cells: StringRecord,
    row: u64,
    /// The lines before the text.
    before: u64,
}

impl<R: Read> Records<R> {
    pub fn new(text: R, separator: u8, line_end: u8) -> Self {
        let (text, longest_row, latest) = (text.chain(&b"\n"[..]), LONGEST_ROW, Default::default());
        let lines = Lines { text, line_end, fetched: 0, longest_row, latest, ended: false };
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator)
            .terminator(Terminator::Any(b'\n'))
            .buffer_capacity(BUFFER)
            .from_reader(lines);
        Self { reader, cells: StringRecord::new(), row: 0, before: 0 }
    }

    /// The same, for text that follows so many lines.
    pub fn after(self, lines: u64) -> Self {
        Self { before: lines, ..self }
    }

    /// The text after this row, with line feeds, and the number of lines before it.
    pub fn into_rest(self) -> (impl Read, u64) {
        let (position, mut lines) = (self.reader.position().clone(), self.reader.into_inner());
        // The reader fetches more only once it has used all that it has.
        let (mut latest, fetched) = std::mem::take(&mut lines.latest);
        let unread = latest.split_off(latest.len() - (fetched - position.byte()) as usize);
        lines.longest_row = usize::MAX;
        (io::Cursor::new(unread).chain(lines), self.before + position.line() - 1)
    }

    /// Moves to the next row, if there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, String> {
        self.reader.get_mut().fetched = 0;
        let (start, outcome) =
            (self.reader.position().line(), self.reader.read_record(&mut self.cells));
        self.row = self.reader.position().line() - 1;
        let cause = match outcome {
            // Only an open quote carries a row past the last line feed.
            Ok(true) if self.reader.get_ref().ended => "a quote is left open".into(),
            Ok(more) => return Ok(more),
            Err(error) if matches!(error.kind(), ErrorKind::Utf8 { .. }) => {
                return Err("this is not UTF-8 text; save the table as CSV UTF-8".into());
            }
            Err(error) => error.to_string(),
        };
        self.row = start;
        Err(cause)
    }

    #[inline]
    pub fn cells(&self) -> &StringRecord {
        &self.cells
    }

    /// The line that the row ends on, from 1.
    pub fn row(&self) -> u64 {
        self.before + self.row
    }
}
