use super::{Bdi, Fpc};
use crate::bits::{load_flagged, store_flagged};
use crate::{Cells, Circuit, Hint, Line, Logic, Scheme, patterns::PatternTable, vectorised};

/// Dynamic frequent pattern compression (Guo, Hua and Zuo, DATE 2018), in a lossless form: it
/// samples the first writes, then adds four patterns for good.
#[derive(Clone, Debug, Default)]
pub struct Dfpc {
    table: PatternTable,
    sampled: u32,
}

impl Dfpc {
    /// The writes that are sampled. The authors sample five million, more than most traces hold.
    pub const SAMPLE: u32 = 10_000;
}

impl Scheme for Dfpc {
    fn spare_cells(&self) -> usize {
        1
    }

    fn encode(&self, line: &Line, _: Hint, cells: &mut Cells) {
        vectorised!(store_flagged(Some(&self.table.compress(line)), line, cells))
    }

    fn decode(&self, cells: &Cells) -> Line {
        load_flagged(cells, |fields| self.table.expand(fields))
    }

    fn observe(&mut self, line: &Line, _: u8) {
        if self.sampled < Self::SAMPLE {
            vectorised!(self.table.sample(line));
            self.sampled += 1;
            while self.sampled == Self::SAMPLE && self.table.grow() {}
        }
    }

    fn table_bytes(&self) -> usize {
        PatternTable::BYTES
    }

    /// FPC's circuit with masks from a table, beside BDI's.
    fn logic(&self) -> Logic {
        let (words, line, choose) = (Fpc.logic(), Bdi.logic(), Circuit::select(512, 2));
        let gather = Circuit::shift(32, 8).times(16);
        Logic {
            encode: words.encode.then(gather).beside(line.encode).then(choose),
            decode: words.decode.then(gather).beside(line.decode).then(choose),
        }
    }
}
