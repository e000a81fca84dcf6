//! A list that moves to a temporary file once it is long, so that memory does not grow with the
//! length of a trace.

use bytemuck::Pod;
use positioned_io::ReadAt;
use std::io::{self, Write};
use std::{borrow::Cow, fs::File, ops::Range};

/// The most that a list keeps in memory, and the most that is read at a time.
const HELD_BYTES: usize = 2 << 20;
const PIECE_BYTES: usize = 128 << 10;

/// The file has no name and only its owner may read it, since a trace holds a program's data.
pub(crate) struct Spool<T> {
    /// The items, until there is a file.
    held: Vec<T>,
    file: Option<File>,
    len: u64,
}

impl<T> Default for Spool<T> {
    fn default() -> Self {
        Self { held: Vec::new(), file: None, len: 0 }
    }
}

impl<T: Pod> Spool<T> {
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn append(&mut self, items: &[T]) -> io::Result<()> {
        self.len += items.len() as u64;
        if self.file.is_none() && size_of_val(&*self.held) + size_of_val(items) > HELD_BYTES {
            let held = std::mem::take(&mut self.held);
            self.file.insert(tempfile::tempfile()?).write_all(bytemuck::cast_slice(&held))?;
        }
        match &mut self.file {
            Some(file) => file.write_all(bytemuck::cast_slice(items))?,
            None => self.held.extend_from_slice(items),
        }
        Ok(())
    }

    /// The items in a range, a piece at a time. Those in a file are read through `buffer`.
    pub fn pieces<'a>(&'a self, range: Range<u64>, buffer: &'a mut Vec<T>) -> Pieces<'a, T> {
        Pieces { spool: self, range, buffer }
    }

    /// The items in a range, all at once.
    pub fn all(&self, range: Range<u64>) -> io::Result<Cow<'_, [T]>> {
        if self.file.is_none() {
            return Ok(self.held[range.start as usize..range.end as usize].into());
        }
        let (mut items, mut buffer) = (Vec::new(), Vec::new());
        let mut pieces = self.pieces(range, &mut buffer);
        while let Some(piece) = pieces.read()? {
            items.extend_from_slice(piece);
        }
        Ok(items.into())
    }
}

pub(crate) struct Pieces<'a, T> {
    spool: &'a Spool<T>,
    range: Range<u64>,
    buffer: &'a mut Vec<T>,
}

impl<T: Pod> Pieces<'_, T> {
    pub fn read(&mut self) -> io::Result<Option<&[T]>> {
        nonvol_interrupt::check();
        let Range { start, end } = self.range;
        let len = (end - start).min((PIECE_BYTES / size_of::<T>()) as u64) as usize;
        if len == 0 {
            return Ok(None);
        }
        self.range.start += len as u64;
        let Some(file) = &self.spool.file else {
            return Ok(Some(&self.spool.held[start as usize..][..len]));
        };
        if self.buffer.len() < len {
            self.buffer.resize(len, T::zeroed());
        }
        let piece = &mut self.buffer[..len];
        file.read_exact_at(start * size_of::<T>() as u64, bytemuck::cast_slice_mut(piece))?;
        Ok(Some(piece))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_read_back_before_and_after_the_move_to_a_file() {
        let mut spool = Spool::default();
        for end in (1..=4).map(|part| part * 100_000u64) {
            spool.append(&Vec::from_iter(spool.len()..end)).unwrap();
            assert_eq!(spool.file.is_some(), end > 262_144);
            assert!(spool.all(7..end).unwrap().iter().copied().eq(7..end));
        }
    }
}
