//! One run of a program, kept so that it can be repeated.

use super::page_clock::PageIndex;
use crate::controller::{Classified, Controller, Store, Watch};
use crate::workload::{Class, Classes, Forecast, Model};
use crate::{Error, address_map::AddressMap, spool::Spool};
use nonvol_trace::Reader;
use std::{io, ops::Range};

/// A trace's writes, then one write to each written line that restores its old data, as a fresh
/// run of the program would.
///
/// The classifier starts afresh in each run, so every lap has the same epochs and classes.
pub struct Lap {
    pub(super) name: String,
    pub(super) has_data: bool,
    /// The trace's writes.
    pub writes: u64,
    /// The trace's reads.
    pub reads: u64,
    /// The processor cycles that the trace spans.
    pub cycles: u64,
    /// The bytes of the classifier's model and page statistics, or 0 without one.
    pub classifier_bytes: u64,
    /// All writes of a lap. Time is counted in these.
    pub(super) len: u64,
    pub(super) map: AddressMap,
    pub(super) stores: Spool<Store>,
    /// The writes to each line in a lap, by id.
    pub(super) line_writes: Vec<u64>,
    pub(super) pages: PageIndex,
    /// When each epoch ends, and where the classes predicted then lie in `classified`.
    epochs: Vec<(u64, Range<u64>)>,
    classified: Spool<Classified>,
}

impl Lap {
    /// Reads a trace. A scheme or leveller that uses classes needs a `model`.
    pub fn record(trace: &mut Reader, model: Option<&Model>) -> Result<Self, Error> {
        let (name, has_data) = (trace.name().to_owned(), trace.format().has_data);
        let watch = model.filter(|_| has_data).map_or(Watch::Pages, Watch::Classes);
        let mut controller = Controller::new(watch, 0);
        let (mut stores, mut classified) = (Spool::default(), Spool::default());
        let (mut restores, mut line_writes, mut epochs) = (Vec::new(), Vec::new(), Vec::new());
        controller.run(trace, |batch| {
            let (old, new): (Vec<Store>, Vec<Store>) =
                batch.stores.iter().partition(|store| store.role == Store::PRELOAD);
            restores.extend(old.iter().map(|&store| Store {
                role: Store::RESTORE,
                forecast: Forecast::UNSEEN,
                ..store
            }));
            line_writes.resize(restores.len(), 1);
            new.iter().for_each(|store| line_writes[store.line as usize] += 1);
            stores.append(&new)?;
            if !batch.samples.is_empty() {
                let first = classified.len();
                classified.append(&Classified::all(batch.samples))?;
                epochs.push((batch.start, first..classified.len()));
            }
            Ok(())
        })?;
        let writes = stores.len();
        if writes == 0 {
            return Err(Error::unsuitable(&name, "the trace has no writes, so it wears nothing"));
        }
        stores.append(&restores)?;
        Ok(Self {
            name,
            has_data,
            writes,
            reads: controller.reads,
            cycles: trace.summary().cycles(),
            classifier_bytes: controller.classifier_bytes(),
            len: stores.len(),
            pages: PageIndex::new(&stores, &controller.map)?,
            map: controller.map,
            stores,
            line_writes,
            epochs,
            classified,
        })
    }

    /// The lines that the program writes. A [`Study`](super::Study) takes up to 1 KB for each.
    pub fn lines(&self) -> usize {
        self.line_writes.len()
    }

    /// `what` names the scheme or leveller that needs them.
    pub(super) fn require_classes(&self, what: &str) -> Result<(), Error> {
        match (self.has_data, self.epochs.is_empty()) {
            (false, _) => Err(Error::no_data(&self.name, what)),
            (_, true) => Err(Error::unsuitable(
                &self.name,
                format!("{what} needs a lap recorded with a model"),
            )),
            _ => Ok(()),
        }
    }

    /// Visits each written line's old data.
    pub(super) fn each_initial(&self, mut visit: impl FnMut(&Store)) -> io::Result<()> {
        let mut buffer = Vec::new();
        let mut pieces = self.stores.pieces(self.writes..self.len, &mut buffer);
        while let Some(piece) = pieces.read()? {
            piece.iter().for_each(&mut visit);
        }
        Ok(())
    }

    /// The epochs of the current lap that have ended by `time`.
    fn epochs_ended(&self, time: u64) -> usize {
        self.epochs.partition_point(|&(end, _)| end <= time % self.len)
    }

    /// The first end of an epoch after `time`.
    pub(super) fn next_epoch_end(&self, time: u64) -> u64 {
        let next = self.epochs.get(self.epochs_ended(time));
        time - time % self.len + next.map_or(self.len + self.epochs[0].0, |&(end, _)| end)
    }

    /// The pages classified at the latest end of an epoch, with their classes.
    pub(super) fn forecast(&self, time: u64, classes: Classes) -> io::Result<Vec<(u32, Class)>> {
        let latest = self.epochs[..self.epochs_ended(time)].last().or(self.epochs.last());
        let pages = self.classified.all(latest.map_or(0..0, |(_, range)| range.clone()))?;
        Ok(Classified::classes(&pages, classes))
    }
}
