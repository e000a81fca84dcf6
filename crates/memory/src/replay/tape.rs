//! A trace's batches on spools, to be played once all of it has been seen.

use crate::controller::{Access, Batch, Classified, Store};
use crate::{Error, spool::Spool};
use std::io;

pub(super) enum Track<'a> {
    /// An epoch has ended, and more stores follow.
    Forecasts(&'a [Classified]),
    /// Stores, and with timing the requests that made them.
    Requests(&'a [Store], &'a [Access]),
}

#[derive(Default)]
pub(super) struct Tape {
    classified: Spool<Classified>,
    stores: Spool<Store>,
    accesses: Spool<Access>,
    /// The lengths of those three after each batch that has stores.
    marks: Spool<[u64; 3]>,
}

impl Tape {
    pub fn record(&mut self, batch: &Batch) -> io::Result<()> {
        self.accesses.append(batch.accesses)?;
        if batch.stores.is_empty() {
            return Ok(());
        }
        self.classified.append(&Classified::all(batch.samples))?;
        self.stores.append(batch.stores)?;
        self.marks.append(&[self.lengths()])
    }

    fn lengths(&self) -> [u64; 3] {
        [self.classified.len(), self.stores.len(), self.accesses.len()]
    }

    pub fn play(mut self, mut sink: impl FnMut(Track) -> Result<(), Error>) -> Result<(), Error> {
        // The reads after the last write.
        self.marks.append(&[self.lengths()])?;
        let (mut from, mut mark_buffer, mut buffer) = ([0; 3], Vec::new(), Vec::new());
        let mut marks = self.marks.pieces(0..self.marks.len(), &mut mark_buffer);
        while let Some(marks) = marks.read()? {
            for &to in marks {
                if from[0] < to[0] {
                    sink(Track::Forecasts(&self.classified.all(from[0]..to[0])?))?;
                }
                let mut stores = &self.stores.all(from[1]..to[1])?[..];
                let mut accesses = self.accesses.pieces(from[2]..to[2], &mut buffer);
                while let Some(accesses) = accesses.read()? {
                    let made;
                    (made, stores) =
                        stores.split_at(accesses.iter().map(|it| it.stores as usize).sum());
                    sink(Track::Requests(made, accesses))?;
                }
                sink(Track::Requests(stores, &[]))?;
                from = to;
            }
        }
        Ok(())
    }
}
