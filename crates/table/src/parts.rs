//! Reads a long table on all cores.
//!
//! The text is cut into parts at the ends of rows, and each part is read by a fork of the reader.
//! A part whose fork fails, or learns what bears on later rows, is read again in its turn. So the
//! result and the first error are those of reading row by row.

use crate::{Error, LONGEST_ROW, Row, Table, layout::Layout, records::Records};
use memchr::{memchr_iter, memrchr};
use rayon::prelude::*;
use std::{io::Read, mem, sync::Arc};

/// The bytes that are fetched for a part.
const PART: usize = 1 << 19;
/// The parts that are handed out at once, for each thread.
const ROUND: usize = 8;

/// What is made of a table's rows.
pub trait Gathering: Send + Sized {
    /// What is wrong with a row.
    type Error: From<Error>;

    /// Takes the next row.
    fn take(&mut self, row: Row) -> Result<(), Self::Error>;

    /// Does what is best done for many rows at once. It follows each part, and each join.
    fn settle(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }

    /// One that has no rows, and knows what this does about how to read them.
    fn fork(&self) -> Self;

    /// Takes the rows of a fork that come next, or returns `false` to be given them one by one.
    fn join(&mut self, later: Self) -> bool;
}

/// Whole rows, and the number of lines before them.
struct Part(Vec<u8>, u64);

struct Parts<R> {
    text: R,
    separator: u8,
    /// The start of the next part.
    next: Part,
}

impl Table<'_> {
    /// Gives the remaining rows to `all` and its forks.
    pub fn gather<G: Gathering>(self, all: &mut G) -> Result<(), G::Error> {
        let Self { name, layout, records } = self;
        let (text, lines) = records.into_rest();
        let mut parts = Parts { text, separator: layout.separator, next: Part(Vec::new(), lines) };
        let mut fetch = |count| {
            let parts = std::iter::from_fn(|| parts.next().transpose()).take(count);
            parts.collect::<Result<Vec<_>, _>>().map_err(|cause| Error(format!("{name}: {cause}")))
        };
        let read = |part: &Part, into: &mut G| part.read(&name, &layout, into);

        // The first part teaches nearly all that forks need to know.
        fetch(1)?.iter().try_for_each(|part| read(part, all))?;
        let round = ROUND * rayon::current_num_threads().min(32);
        let (mut coming, mut done) = (fetch(round)?, Vec::<(Part, Option<G>)>::new());
        while !(coming.is_empty() && done.is_empty()) {
            let forks = Vec::from_iter(coming.into_iter().map(|part| (part, all.fork())));
            let earlier = mem::take(&mut done);
            coming = rayon::in_place_scope(|scope| {
                scope.spawn(|_| {
                    done.par_extend(forks.into_par_iter().with_max_len(1).map(|(part, mut it)| {
                        let is_read = read(&part, &mut it).is_ok();
                        (part, is_read.then_some(it))
                    }));
                });
                for (part, fork) in earlier {
                    let is_joined = fork.is_some_and(|fork| all.join(fork));
                    if is_joined { all.settle() } else { read(&part, all) }?;
                }
                Ok::<_, G::Error>(fetch(round)?)
            })?;
        }
        Ok(())
    }
}

impl Part {
    fn read<G: Gathering>(
        &self,
        name: &str,
        layout: &Arc<Layout>,
        into: &mut G,
    ) -> Result<(), G::Error> {
        let text: Box<dyn Read> = Box::new(&self.0[..]);
        let records = Records::new(text, layout.separator, b'\n').after(self.1);
        let mut table = Table { name: name.into(), layout: layout.clone(), records };
        while let Some(row) = table.next_row()? {
            into.take(row)?;
        }
        into.settle()
    }
}

impl<R: Read> Parts<R> {
    fn next(&mut self) -> std::io::Result<Option<Part>> {
        let (mut text, lines) = (mem::take(&mut self.next.0), self.next.1);
        let end = loop {
            text.reserve(PART);
            let is_last = self.text.by_ref().take(PART as u64).read_to_end(&mut text)? < PART;
            match last_row_end(&text, self.separator) {
                Some(end) if !is_last => break end,
                // A row that is too long is refused when its part is read.
                _ if is_last || text.len() > 2 * LONGEST_ROW => break text.len(),
                _ => {}
            }
        };
        let rest = text.split_off(end);
        self.next = Part(rest, lines + memchr_iter(b'\n', &text).count() as u64);
        Ok((!text.is_empty()).then_some(Part(text, lines)))
    }
}

/// The place after the last line feed that is in no quoted cell. The text begins a row.
fn last_row_end(text: &[u8], separator: u8) -> Option<usize> {
    let (mut quotes, mut unquoted, mut end) = (memchr_iter(b'"', text), 0, None);
    let last_in = |from, to| memrchr(b'\n', &text[from..to]).map(|at| from + at + 1);
    while let Some(quote) = quotes.next() {
        // A quote opens a cell at its start, or doubles the one before. Any other is plain text.
        if quote == unquoted || [separator, b'\n'].contains(&text[quote - 1]) {
            end = last_in(unquoted, quote).or(end);
            let Some(closing) = quotes.next() else { return end };
            unquoted = closing + 1;
        }
    }
    last_in(unquoted, text.len()).or(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_end_where_the_reader_ends_them() {
        for code in 0..4usize.pow(7) {
            let text = Vec::from_iter((0..7).map(|at| b"a,\"\n"[code >> (2 * at) & 3]));
            // A row ends there if a further row is then read as one of its own.
            let is_end = |&end: &usize| {
                let text = [&text[..end], b"x"].concat();
                let (mut records, mut last) = (Records::new(&text[..], b',', b'\n'), None);
                while records.advance() == Ok(true) {
                    last = Some(records.cells().clone());
                }
                last.is_some_and(|cells| cells == ["x"][..])
            };
            let end = (1..=7).filter(|&end| text[end - 1] == b'\n').rfind(is_end);
            assert_eq!(last_row_end(&text, b','), end, "{}", text.escape_ascii());
        }
    }
}
