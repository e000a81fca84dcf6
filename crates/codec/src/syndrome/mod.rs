//! Our own scheme. It compresses a line, and spends the cells that this frees on choosing, among
//! all patterns that hold the same message, the one nearest to what is stored.
//!
//! A write goes through `layer` and `segments`, which compress by the views `wide`, `narrow`,
//! `packed` and `text`; `message` and `choice`, which weigh a new message against a patch on the
//! stored one; and `viterbi`, which searches the code that `trellis` and `layout` define. A
//! line stays `in_place` instead if `duel` has found that to suit the running program.
//!
//! ```
//! use nonvol_codec::{Cells, Hint, Line, Scheme, syndrome::Syndrome};
//!
//! let scheme = Syndrome::default();
//! let pointers = Line(core::array::from_fn(|i| 0x7ffd_5ea1_c3b0 + 48 * i as u64));
//! let mut cells = Cells::ZERO;
//! scheme.encode(&pointers, Hint::default(), &mut cells);
//!
//! assert_eq!(pointers.ones_beyond(&Line::ZERO), 219);
//! assert!(cells.distance(&Cells::ZERO) < 30);
//! assert_eq!(scheme.decode(&cells), pointers);
//! ```

mod alphabet;
mod branches;
mod bytes;
mod canvas;
mod choice;
mod codebook;
mod dictionary;
mod duel;
mod editor;
mod habits;
mod hardware;
mod huffman;
mod in_place;
mod layer;
mod layout;
mod levels;
mod message;
mod narrow;
mod networks;
mod packed;
mod paths;
mod reader;
mod segments;
mod sink;
mod tables;
mod text;
mod trellis;
mod viterbi;
mod wide;

pub use tables::{Census, Malformed, Tables};

use crate::{Cells, Hint, Line, Logic, Scheme, vectorised};
use bytes::Bytes;
use codebook::{Codebook, REVISION_BYTES};
use core::ops::RangeInclusive;
use dictionary::Dictionary;
use duel::Duel;
use editor::Editor;
use habits::{Habits, Kinds};
use in_place::Flags;
use layer::Layer;
use levels::{IN_PLACE, Levels, PLAIN};
use message::{Knowledge, Message, Stored};
use segments::Spans;

/// One line in this many is learned from, and half as many once the scheme has seen so many.
const SAMPLING: u64 = 4;
const SEASONED: u64 = 1 << 14;

/// The scheme, with all that it has learned of the running program.
#[derive(Clone)]
pub struct Syndrome {
    cells: usize,
    levels: Levels,
    book: Codebook,
    spans: Spans,
    dictionary: Dictionary,
    editor: Editor,
    habits: Habits,
    duel: Duel,
    flags: Flags,
    /// The lines other than zero that the program has written.
    observed: u64,
}

impl Default for Syndrome {
    fn default() -> Self {
        Self::new(&Tables::built_in(), Self::USUAL_SPARE_CELLS)
    }
}

impl Syndrome {
    /// The spare cells that a line has by default.
    pub const USUAL_SPARE_CELLS: usize = 32;
    /// The spare cells that a line can have.
    pub const SPARE_CELLS: RangeInclusive<usize> = 8..=512;

    /// The scheme before it has seen a line.
    ///
    /// # Panics
    ///
    /// If `spare_cells` is outside [`Self::SPARE_CELLS`].
    pub fn new(tables: &Tables, spare_cells: usize) -> Self {
        assert!(Self::SPARE_CELLS.contains(&spare_cells), "a line has 8 to 512 spare cells");
        let cells = Line::BITS + spare_cells;
        let (book, dictionary, editor) = (Codebook::new(tables), Dictionary::EMPTY, Editor::NEW);
        Self {
            cells,
            levels: Levels::new(cells),
            spans: Spans::new(&book),
            book,
            dictionary,
            editor,
            habits: Habits::NEW,
            duel: Duel::new(),
            flags: Flags::none(spare_cells),
            observed: 0,
        }
    }

    /// Adds the symbols in `cells` to a census, for training.
    pub fn count(&self, cells: &Cells, census: &mut Census) {
        self.read(cells, |entry| census.0[entry] += 1);
    }

    #[inline(always)]
    fn knowledge(&self) -> Knowledge<'_> {
        Knowledge {
            book: &self.book,
            spans: &self.spans,
            dictionary: &self.dictionary,
            kinds: self.habits.kinds,
        }
    }

    #[inline(always)]
    fn read(&self, cells: &Cells, tally: impl FnMut(usize)) -> Stored {
        let level = Levels::of(cells);
        if level == IN_PLACE {
            return Stored::in_place(self.flags.read(cells));
        }
        let (layout, mut bytes) = (&self.levels[level].layout, Bytes::ZERO);
        layout.read(cells, &mut bytes);
        Stored::read(self.knowledge(), level, &bytes, layout.capacity, tally)
    }

    /// The bits that cells hold, if they are read at this level.
    #[inline(always)]
    fn held(&self, level: usize, cells: &Cells) -> Cells {
        let mut bytes = Bytes::ZERO;
        self.levels[level].layout.read(cells, &mut bytes);
        bytes.bits()
    }

    /// The pattern nearest to `cells`, whose bits at this level are `held`, that holds a message.
    #[inline(always)]
    fn nearest<C: paths::Cost>(
        &self,
        level: usize,
        message: &Message,
        held: &Cells,
        cells: &Cells,
        stuck: &Cells,
    ) -> Cells {
        let change = held.xor(&message.bits);
        cells.xor(&viterbi::flips::<C>(&self.levels[level].layout, &change, message.len, stuck))
    }

    /// Stores a line, and in place only if there is a `credit` for that.
    #[inline(never)]
    fn store(&self, line: &Line, credit: Option<u32>, cells: &mut Cells) {
        vectorised!({
            let stored = self.read(cells, |_| ());
            if stored.line == *line && stored.len.is_some() {
                return;
            }
            let (placed, cost) = match credit {
                Some(credit) => choice::in_place(&self.flags, credit, &stored, cells, line),
                None => (*cells, u32::MAX),
            };
            if cost > 0
                && let offer = choice::choose(self.knowledge(), &self.levels, &stored, cells, line)
                && offer.cost < cost
            {
                let (level, message) = (offer.level, &offer.message);
                let held =
                    if level == stored.level { stored.bits } else { self.held(level, cells) };
                *cells = self.nearest::<u16>(level, message, &held, cells, &Cells::ZERO);
            } else {
                *cells = placed;
            }
        })
    }
}

impl Scheme for Syndrome {
    fn spare_cells(&self) -> usize {
        self.cells - Line::BITS
    }

    fn encode(&self, line: &Line, _: Hint, cells: &mut Cells) {
        self.store(line, self.flags.fixed.then_some(self.duel.credit), cells);
    }

    fn decode(&self, cells: &Cells) -> Line {
        vectorised!(self.read(cells, |_| ()).line)
    }

    /// Keeps the message if it can. Failing that it tries the next two levels, whose equations
    /// differ, and last the plain line, for which [`Self::unmasked`] answers.
    fn mask(&self, wanted: &Cells, stuck: &Cells, cells: &Cells) -> Cells {
        vectorised!({
            let stored = self.read(wanted, |_| ());
            let higher = (stored.level..PLAIN).take(if stored.len.is_some() { 3 } else { 0 });
            let mut best = (u32::MAX, *wanted);
            for level in higher.chain([PLAIN]) {
                let message = match stored.len.filter(|_| level != PLAIN) {
                    Some(len) => Message { bits: stored.bits, len }.labelled(level),
                    None => Message::plain(&stored.line),
                };
                let masked =
                    self.nearest::<u32>(level, &message, &self.held(level, cells), cells, stuck);
                let wrong = masked.xor(cells).within(stuck).distance(&Cells::ZERO);
                if wrong < best.0 {
                    best = (wrong, masked);
                }
                if wrong == 0 {
                    break;
                }
            }
            best.1
        })
    }

    fn unmasked(&self, stuck: &Cells) -> usize {
        vectorised!(self.levels[PLAIN].layout.dependent(stuck))
    }

    fn logic(&self) -> Logic {
        hardware::logic(self.cells)
    }

    fn observe(&mut self, line: &Line, _: u8) {
        if line.is_zero() {
            return;
        }
        self.observed += 1;
        let sampling = SAMPLING << u32::from(self.observed > SEASONED);
        // Steps of the golden ratio do not fall in step with any array of records.
        if self.observed.wrapping_mul(0x9e37_79b9_7f4a_7c15) < u64::MAX / sampling {
            vectorised!({
                let layer =
                    Layer::new(Knowledge { kinds: Kinds::ALL, ..self.knowledge() }, None, line);
                self.habits.learn(&layer);
                layer.write(&mut self.editor);
                self.dictionary.learn(line, &layer);
            })
        }
        if self.editor.review(&mut self.book, self.observed) {
            self.spans = Spans::new(&self.book);
        }
    }

    fn follow(&mut self, number: u32, line: &Line) {
        if let Some((slot, mut cells)) = self.duel.shadow(number) {
            self.store(line, None, &mut cells);
            self.duel.score(slot, line, cells, &mut self.flags);
        }
    }

    fn table_bytes(&self) -> usize {
        const BYTES: usize = Tables::BYTES + REVISION_BYTES + Dictionary::BYTES + Flags::BYTES;
        const { assert!(BYTES <= 16 << 10) };
        BYTES
    }
}
