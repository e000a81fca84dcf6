use super::{Dfpc, Fpc, fpc};
use crate::bits::{Bits, Fields};
use crate::{
    CLASSES, Cells, Circuit, Hint, Line, Logic, Scheme, patterns::PatternTable, vectorised,
};

/// WHEAL's dynamic workload compression (doi:10.32604/cmc.2022.019889).
///
/// One engine compresses with the fixed FPC patterns, and the other with a table learned for the
/// line's class. Compression shifts bits and often flips more cells than it saves, so the form
/// that flips fewest is stored, the plain one included.
#[derive(Clone, Debug, Default)]
pub struct Wheal {
    tables: [PatternTable; CLASSES],
}

/// Two spare cells give the form, and two the class whose table the last form uses.
const FORM: usize = Line::BITS;
const CLASS: usize = FORM + 2;
const PLAIN: u64 = 0;
const ZERO: u64 = 1;
const FIXED_PATTERNS: u64 = 2;
const CLASS_PATTERNS: u64 = 3;

/// The cells for a compressed form, if it fits.
#[inline(always)]
fn compressed(form: u64, bits: &Bits, mut cells: Cells) -> Option<Cells> {
    bits.saves_cells().then_some(())?;
    bits.overlay(&mut cells);
    cells.put(FORM, 2, form);
    Some(cells)
}

impl Scheme for Wheal {
    fn spare_cells(&self) -> usize {
        4
    }

    fn encode(&self, line: &Line, hint: Hint, cells: &mut Cells) {
        if line.is_zero() {
            return cells.put(FORM, 2, ZERO);
        }
        vectorised!({
            let stored = *cells;
            cells.set_data(line);
            cells.put(FORM, 2, PLAIN);
            let mut fewest = cells.distance(&stored);

            let mut with_class = stored;
            with_class.put(CLASS, 2, hint.class.into());
            let by_class = self.tables[usize::from(hint.class)].compress(line);
            let rivals = [
                compressed(FIXED_PATTERNS, &fpc::compress(line), stored),
                compressed(CLASS_PATTERNS, &by_class, with_class),
            ];
            for rival in rivals.iter().flatten() {
                let flips = rival.distance(&stored);
                if flips < fewest {
                    (*cells, fewest) = (*rival, flips);
                }
            }
        })
    }

    fn decode(&self, cells: &Cells) -> Line {
        match cells.get(FORM, 2) {
            PLAIN => cells.data(),
            ZERO => Line::ZERO,
            FIXED_PATTERNS => fpc::expand(Fields::new(cells)),
            _ => self.tables[cells.get(CLASS, 2) as usize].expand(Fields::new(cells)),
        }
    }

    fn observe(&mut self, line: &Line, class: u8) {
        vectorised!(self.tables[usize::from(class)].sample(line))
    }

    fn end_epoch(&mut self) {
        for table in &mut self.tables {
            table.grow();
        }
    }

    fn table_bytes(&self) -> usize {
        CLASSES * PatternTable::BYTES
    }

    /// FPC beside DFPC, then the flips of three forms are counted. The classifier is not in it.
    fn logic(&self) -> Logic {
        let (fixed, learned) = (Fpc.logic(), Dfpc::default().logic());
        let weigh = Circuit::xor(512).then(Circuit::count(512)).then(Circuit::add(10)).times(3);
        let choose = Circuit::select(512, 4);
        Logic {
            encode: fixed.encode.beside(learned.encode).then(weigh).then(choose),
            decode: fixed.decode.beside(learned.decode).then(choose),
        }
    }
}
