//! Parses text of any dialect, a block of lines at a time.

use crate::cursor::{Cursor, quoted};
use crate::{Dialect, Request, dramsim3, nvmain, ramulator, reader::ClockWatch};

pub(crate) struct Parser {
    /// The lines parsed without fault.
    pub lines: u64,
    pub dialect: Option<Dialect>,
    pub nvmain: nvmain::Parser,
}

impl Parser {
    pub fn new(dialect: Option<Dialect>) -> Self {
        Self { lines: 0, dialect, nvmain: nvmain::Parser::default() }
    }

    /// Appends the requests in `text`. An error gives the fault in the line after `self.lines`.
    pub fn parse(
        &mut self,
        text: &[u8],
        requests: &mut Vec<Request>,
        clock: &mut ClockWatch,
    ) -> Result<(), String> {
        let mut cursor = Cursor(text);
        while !cursor.0.is_empty() {
            if !cursor.at_line_end() {
                if self.line(&mut cursor, requests, clock.latest)? {
                    clock.latest = 0;
                } else if let Some(request) = requests.last() {
                    clock.see(request.cycle, self.lines + 1);
                }
                if !cursor.at_line_end() {
                    return Err(format!(
                        "unexpected {} after the last field",
                        quoted(cursor.field())
                    ));
                }
            }
            cursor.skip_line();
            self.lines += 1;
        }
        Ok(())
    }

    /// Appends a line's requests, which follow one at cycle `latest`. Says if it is a header instead.
    #[inline(always)]
    fn line(
        &mut self,
        cursor: &mut Cursor,
        requests: &mut Vec<Request>,
        latest: u64,
    ) -> Result<bool, String> {
        let dialect = match self.dialect {
            Some(dialect) => dialect,
            None => *self.dialect.insert(Dialect::of(*cursor)?),
        };
        let mut push = |cycle, op, address| {
            requests.push(Request { cycle, op, address, ..Request::default() })
        };
        let parsed = match dialect {
            Dialect::Nvmain => return self.nvmain.line(cursor, requests),
            Dialect::Ramulator => ramulator::memory(cursor).map(|(op, at)| push(0, op, at)),
            Dialect::Ramulator2 => ramulator::load_store(cursor).map(|(op, at)| push(0, op, at)),
            Dialect::RamulatorCpu => ramulator::processor(cursor, latest, push),
            Dialect::Dramsim3 => dramsim3::line(cursor, push),
            Dialect::Gem5 => unreachable!("gem5's traces are not text"),
        };
        parsed
            .map(|()| false)
            .map_err(|cause| format!("{cause} (read as format {})", dialect.name()))
    }
}
