//! What the program did to each line, whatever the scheme.

use super::Replay;
use crate::controller::Store;
use nonvol_codec::Line;

/// What all schemes share of one store.
#[derive(Clone, Copy)]
pub(super) struct Position {
    /// The writes that the line has had.
    pub line_writes: u64,
    /// The number of this write in the trace, from 1.
    pub write: u64,
}

#[derive(Default)]
pub(super) struct Ledger {
    pub writes: u64,
    line_writes: Vec<u64>,
    /// For each store of the latest batch.
    pub positions: Vec<Position>,
    /// With `wear`, the writes of each line after the warm-up.
    pub counted: Vec<u64>,
    /// With `verify`, the data of each line.
    pub image: Vec<Line>,
}

impl Ledger {
    pub fn enter(&mut self, replay: &Replay, stores: &[Store], lines: usize) {
        self.line_writes.resize(lines, 0);
        self.counted.resize(if replay.wear { lines } else { 0 }, 0);
        self.image.resize(if replay.verify { lines } else { 0 }, Line::ZERO);
        self.positions.clear();
        for store in stores {
            let (line, is_write) = (store.line as usize, store.role != Store::PRELOAD);
            self.writes += u64::from(is_write);
            self.positions
                .push(Position { line_writes: self.line_writes[line], write: self.writes });
            self.line_writes[line] += u64::from(is_write);
            if let Some(counted) = self.counted.get_mut(line) {
                *counted += u64::from(is_write && self.writes > replay.warmup);
            }
            if let Some(data) = self.image.get_mut(line) {
                *data = store.data;
            }
        }
    }
}
