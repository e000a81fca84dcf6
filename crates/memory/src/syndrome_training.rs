//! Trains the tables of the scheme `syndrome` on traces.
//!
//! Which symbols a line is written with depends on the codes, and the codes on the symbols. So each
//! round stores the programs' lines under the last round's codes, and fits new ones to what it sees.

use crate::controller::{Controller, Store, Watch};
use crate::{Error, spool::Spool};
use nonvol_codec::syndrome::{Census, Syndrome, Tables};
use nonvol_codec::{Cells, Hint, Scheme};
use nonvol_trace::Reader;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::io;

/// The rounds, after which the flips fall by less than 1 % a round.
pub const ROUNDS: usize = 5;
/// About the most writes of one program that a round stores. They are all those to some lines.
const SAMPLED: u64 = 16_000;

/// One program's writes.
pub struct Program {
    stores: Spool<Store>,
    /// The writes in its trace.
    pub writes: u64,
    lines: u64,
}

/// What a round saw of one program.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// The writes that it stored.
    pub writes: u64,
    /// Their flips.
    pub flips: u64,
}

impl Program {
    /// Reads a trace, which must have data and a write.
    pub fn read(trace: &mut Reader) -> Result<Self, Error> {
        let name = trace.name().to_owned();
        if !trace.format().has_data {
            return Err(Error::no_data(&name, "training"));
        }
        let (mut stores, mut lines) = (Spool::default(), 0);
        Controller::new(Watch::Writes, 0).run(trace, |batch| {
            lines = batch.map.places().len() as u64;
            Ok(stores.append(batch.stores)?)
        })?;
        match stores.len() - lines {
            0 => Err(Error::unsuitable(&name, "the trace has no writes to learn from")),
            writes => Ok(Self { stores, writes, lines }),
        }
    }

    fn play(&self, tables: &Tables) -> io::Result<(Census, Sample)> {
        let mut scheme = Box::new(Syndrome::new(tables, Syndrome::USUAL_SPARE_CELLS));
        let (mut census, mut sample) = (Census::default(), Sample { writes: 0, flips: 0 });
        // An odd stride does not fall in step with arrays of records.
        let stride = self.writes.div_ceil(SAMPLED).min(self.lines.div_ceil(256)) | 1;
        let (mut stored, mut buffer) = (FxHashMap::default(), Vec::new());
        let mut pieces = self.stores.pieces(0..self.stores.len(), &mut buffer);
        while let Some(piece) = pieces.read()? {
            for store in piece {
                let is_write = store.role != Store::PRELOAD;
                if u64::from(store.line) % stride == 0 {
                    let cells = stored.entry(store.line).or_insert(Cells::ZERO);
                    let before = *cells;
                    scheme.encode(&store.data, Hint::default(), cells);
                    sample.writes += u64::from(is_write);
                    if is_write && *cells != before {
                        sample.flips += u64::from(cells.distance(&before));
                        scheme.count(cells, &mut census);
                    }
                }
                if is_write {
                    scheme.observe(&store.data, 0);
                    scheme.follow(store.line, &store.data);
                }
            }
        }
        Ok((census, sample))
    }

    /// The flips of a sample of its writes under some tables.
    pub fn score(&self, tables: &Tables) -> Result<Sample, Error> {
        Ok(self.play(tables)?.1)
    }
}

/// The tables that suit these programs, from a start that knows none. `progress` is called after
/// each program of each round.
pub fn train(programs: &[Program], progress: &(dyn Fn() + Sync)) -> Result<Tables, Error> {
    let mut tables = Tables::fit(&[]);
    for _ in 0..ROUNDS {
        let seen = programs.par_iter().map(|program| {
            program
                .play(&tables)
                .map(|(census, sample)| (census, sample.flips))
                .inspect(|_| progress())
        });
        tables = Tables::fit(&seen.collect::<io::Result<Vec<_>>>()?);
    }
    Ok(tables)
}
