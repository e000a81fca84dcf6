//! The prefix codes that a message uses, and the numbering of their symbols.

use super::{narrow, segments, text, wide};
use core::ops::Range;

/// Codes for one kind of symbol, one code for each context in which it can stand.
#[derive(Clone, Copy)]
pub(super) struct Family {
    /// The name in a file of tables.
    pub name: &'static str,
    pub contexts: usize,
    pub symbols: usize,
    first_code: usize,
    first_entry: usize,
}

impl Family {
    const fn next(self, name: &'static str, contexts: usize, symbols: usize) -> Self {
        let (first_code, first_entry) = (self.first_code + self.contexts, self.entries().end);
        Self { name, contexts, symbols, first_code, first_entry }
    }

    /// Where its symbols lie among all, context by context.
    pub const fn entries(self) -> Range<usize> {
        self.first_entry..self.first_entry + self.contexts * self.symbols
    }

    #[inline(always)]
    pub const fn code(self, context: usize) -> Code {
        Code {
            number: self.first_code + context,
            first: self.first_entry + context * self.symbols,
            symbols: self.symbols,
        }
    }
}

/// One prefix code.
#[derive(Clone, Copy)]
pub(super) struct Code {
    pub number: usize,
    /// The entry of its first symbol, and its symbols.
    pub first: usize,
    pub symbols: usize,
}

const START: Family = Family { name: "", contexts: 0, symbols: 0, first_code: 0, first_entry: 0 };
pub(super) const VIEW: Family = START.next("view", 6, segments::VIEWS);
pub(super) const SPAN: Family = VIEW.next("span", 4 * segments::KINDS, 8);
pub(super) const STEP_64: Family = SPAN.next("step_64", wide::STEP_CONTEXTS, wide::STEPS);
pub(super) const STEP_32: Family = STEP_64.next("step_32", wide::STEP_CONTEXTS, wide::STEPS);
pub(super) const WIDTH_64: Family = STEP_32.next("width_64", wide::width_contexts(64), 64);
pub(super) const WIDTH_32: Family = WIDTH_64.next("width_32", wide::width_contexts(32), 32);
pub(super) const ZEROS: Family = WIDTH_32.next("zeros", 6, 62);
pub(super) const ENTRY: Family = ZEROS.next("entry", 5, 14);
pub(super) const SAMPLE_16: Family =
    ENTRY.next("sample_16", narrow::contexts(16), narrow::symbols(16));
pub(super) const SAMPLE_8: Family =
    SAMPLE_16.next("sample_8", narrow::contexts(8), narrow::symbols(8));
pub(super) const LETTER: Family = SAMPLE_8.next("letter", text::CONTEXTS, text::SYMBOLS);
pub(super) const COPY: Family = LETTER.next("copy", 2, text::LENGTHS);

/// Every family, in the order of their entries.
pub(super) const FAMILIES: [Family; 12] = [
    VIEW, SPAN, STEP_64, STEP_32, WIDTH_64, WIDTH_32, ZEROS, ENTRY, SAMPLE_16, SAMPLE_8, LETTER,
    COPY,
];
/// The symbols of all codes.
pub(super) const ENTRIES: usize = COPY.entries().end;
pub(super) const CODES: usize = COPY.first_code + COPY.contexts;

impl Code {
    pub fn entries(self) -> Range<usize> {
        self.first..self.first + self.symbols
    }
}

/// Every code in order, with its family.
pub(super) fn codes() -> impl Iterator<Item = (Family, Code)> + Clone {
    let codes =
        |family: Family| (0..family.contexts).map(move |context| (family, family.code(context)));
    FAMILIES.into_iter().flat_map(codes)
}
