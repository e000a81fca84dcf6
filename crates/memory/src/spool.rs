//! A list kept in a temporary file, so that memory does not grow with the length of a trace.

use bytemuck::Pod;
use positioned_io::ReadAt;
use std::io::{self, Write};
use std::{fs::File, marker::PhantomData, ops::Range};

/// The file has no name and only its owner may read it, since a trace holds a program's data.
pub(crate) struct Spool<T> {
    file: File,
    len: u64,
    items: PhantomData<T>,
}

impl<T: Pod> Spool<T> {
    pub fn new() -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile()?, len: 0, items: PhantomData })
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn append(&mut self, items: &[T]) -> io::Result<()> {
        self.len += items.len() as u64;
        self.file.write_all(bytemuck::cast_slice(items))
    }

    /// The items in a range, read through `buffer` a piece at a time.
    pub fn pieces<'a>(&'a self, range: Range<u64>, buffer: &'a mut Vec<T>) -> Pieces<'a, T> {
        Pieces { file: &self.file, range, buffer }
    }
}

pub(crate) struct Pieces<'a, T> {
    file: &'a File,
    range: Range<u64>,
    buffer: &'a mut Vec<T>,
}

impl<T: Pod> Pieces<'_, T> {
    const BYTES: usize = 128 << 10;

    pub fn read(&mut self) -> io::Result<Option<&[T]>> {
        nonvol_interrupt::check();
        let len =
            (self.range.end - self.range.start).min((Self::BYTES / size_of::<T>()) as u64) as usize;
        if len == 0 {
            return Ok(None);
        }
        if self.buffer.len() < len {
            self.buffer.resize(len, T::zeroed());
        }
        let piece = &mut self.buffer[..len];
        self.file.read_exact_at(
            self.range.start * size_of::<T>() as u64,
            bytemuck::cast_slice_mut(piece),
        )?;
        self.range.start += len as u64;
        Ok(Some(piece))
    }
}
