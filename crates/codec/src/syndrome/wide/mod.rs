//! Lanes of 64 or 32 bits, such as pointers, integers and floating-point numbers.
//!
//! Each lane is one *step*: a reference, and whether the lane equals it, lies above or lies below.
//! A distance follows as its width and its bits. A *round* distance leaves out its low zeros.

mod search;

pub(super) use search::choose;

use super::alphabet::{self, Code};
use super::canvas::{Canvas, Guess, offset, width};
use super::{dictionary::Dictionary, reader::Reader, sink::Sink};
use core::{hint::select_unpredictable, ops::Range};

const GUESSES: [Guess; 12] = [
    Guess::ZERO,
    Guess::OLD,
    Guess::back(1),
    Guess::trend(1),
    Guess::back(1).negated(),
    Guess::back(2),
    Guess::trend(2),
    Guess::back(3),
    Guess::back(4),
    Guess::back(6),
    Guess::ONE,
    Guess::ONE.negated(),
];
/// The reference after the guesses is an entry of the dictionary.
const KNOWN: usize = GUESSES.len();
/// Equal, above, below, and those two by a round distance.
const WAYS: usize = 5;
pub(super) const STEPS: usize = (KNOWN + 1) * WAYS;

/// What a step says of those after it: the kinds of a lane that equals its reference, and of one
/// that does not, by reference.
const KIND: [[u8; 2]; KNOWN + 1] = [
    [0, 2],
    [0, 2],
    [1, 3],
    [1, 3],
    [1, 3],
    [1, 4],
    [1, 4],
    [1, 4],
    [1, 4],
    [1, 4],
    [1, 3],
    [1, 3],
    [5, 5],
];
const KINDS: usize = 6;
/// The kinds of the last two steps, and the first step of a layer or of a patch.
pub(super) const STEP_CONTEXTS: usize = KINDS * KINDS + 2;

/// What a step's symbol says.
#[derive(Clone, Copy)]
#[repr(align(4))]
struct Step {
    reference: u8,
    way: u8,
    kind: u8,
    /// Distances from zero, from other guesses and from entries have codes of their own.
    reach: u8,
}

impl Step {
    /// From a table, since the next symbol waits for it.
    #[inline(always)]
    fn of(symbol: usize) -> &'static Self {
        static ALL: [Step; STEPS.next_power_of_two()] = {
            let (mut all, mut symbol) = ([Step { reference: 0, way: 0, kind: 0, reach: 0 }; _], 0);
            while symbol < STEPS {
                let (reference, way) = (symbol / WAYS, (symbol % WAYS) as u8);
                let kind = KIND[reference][(way > 0) as usize];
                let reach = (reference > 0) as u8 + (reference == KNOWN) as u8;
                all[symbol] = Step { reference: reference as u8, way, kind, reach };
                symbol += 1;
            }
            all
        };
        &ALL[symbol % ALL.len()]
    }
}

pub(super) const fn width_contexts(bits: usize) -> usize {
    if bits == 64 { 3 * 12 } else { 3 * 9 }
}

/// A lane's step, and the dictionary's entry if it names one.
#[derive(Clone, Copy, Default)]
pub(super) struct Choice {
    step: u8,
    entry: u16,
    distance: u64,
}

/// What the lanes so far tell of the next.
#[derive(Clone, Copy)]
struct Context<const BYTES: usize> {
    step: usize,
    kind: usize,
    /// The class of width of the last distance from zero, and of the last from anything else.
    zero_width: usize,
    other_width: usize,
    zeros: usize,
}

impl<const BYTES: usize> Context<BYTES> {
    /// The fewest low zeros of a round distance, which is that of an aligned pointer.
    const ROUND: usize = BYTES.ilog2() as usize;
    /// The low zeros of a wider distance than this have codes of their own.
    const SHORT: usize = if BYTES == 8 { 24 } else { 16 };

    #[inline(always)]
    fn new(patch: bool) -> Self {
        Self {
            step: KINDS * KINDS + usize::from(patch),
            kind: 0,
            zero_width: 0,
            other_width: 0,
            zeros: 0,
        }
    }

    #[inline(always)]
    fn step(&self) -> Code {
        if BYTES == 8 { alphabet::STEP_64 } else { alphabet::STEP_32 }.code(self.step)
    }

    #[inline(always)]
    fn width(&self, reach: u8) -> Code {
        let last = if reach > 0 { self.other_width } else { self.zero_width };
        let family = if BYTES == 8 { alphabet::WIDTH_64 } else { alphabet::WIDTH_32 };
        family.code(3 * last + usize::from(reach))
    }

    #[inline(always)]
    fn zeros(&self, long: bool) -> Code {
        let context = if long {
            2 + usize::from(self.zeros > 12)
        } else {
            usize::from(self.zeros > Self::ROUND)
        };
        alphabet::ZEROS.code(if BYTES == 8 { context } else { 4 + usize::from(long) })
    }

    #[inline(always)]
    fn entry(way: u8) -> Code {
        alphabet::ENTRY.code(2 * usize::from(BYTES == 8) + usize::from(way > 0))
    }

    /// Takes in a lane's step.
    #[inline(always)]
    fn pass(&mut self, kind: u8) {
        let kind = usize::from(kind);
        (self.step, self.kind) = (self.kind * KINDS + kind, kind);
    }

    /// Takes in the width of a lane's distance, and its low zeros if it is round.
    #[inline(always)]
    fn note(&mut self, reach: u8, width: usize, zeros: usize) {
        // Few distances have from 29 to 44 bits, so those share a context.
        const CLASSES: [u8; 16] = [1, 2, 3, 4, 5, 6, 7, 8, 8, 8, 8, 9, 10, 11, 11, 11];
        let class = usize::from(CLASSES[(width - 1) / 4 % 16]);
        self.zero_width = if reach > 0 { self.zero_width } else { class };
        self.other_width = if reach > 0 { class } else { self.other_width };
        self.zeros = zeros;
    }

    #[inline(always)]
    fn follow(&mut self, Choice { step, distance, .. }: Choice) {
        let &Step { way, kind, reach, .. } = Step::of(step.into());
        if way > 0 {
            self.note(
                reach,
                width(distance),
                if way > 2 { distance.trailing_zeros() as usize } else { 0 },
            );
        }
        self.pass(kind);
    }

    #[inline(always)]
    fn put(&self, Choice { step, entry, distance }: Choice, sink: &mut impl Sink) {
        let &Step { reference, way, reach, .. } = Step::of(step.into());
        sink.symbol(self.step(), step.into());
        if usize::from(reference) == KNOWN {
            sink.number(Self::entry(way), usize::from(entry) + 1);
        }
        if way > 0 {
            let width = width(distance);
            sink.symbol(self.width(reach), width - 1);
            let mut low = 0;
            if way > 2 {
                low = distance.trailing_zeros() as usize + 1;
                sink.symbol(self.zeros(width > Self::SHORT), low - 1 - Self::ROUND);
            }
            sink.literal(distance.unbounded_shr(low as u32), (width - 1).saturating_sub(low));
        }
    }
}

#[inline(always)]
pub(super) fn write<const BYTES: usize>(
    choices: &[Choice; 16],
    patch: bool,
    words: Range<usize>,
    sink: &mut impl Sink,
) {
    let mut context = Context::<BYTES>::new(patch);
    for &choice in &choices[words.start * 8 / BYTES..words.end * 8 / BYTES] {
        context.put(choice, sink);
        context.follow(choice);
    }
}

#[inline(always)]
pub(super) fn read<const BYTES: usize>(
    reader: &mut Reader<impl FnMut(usize)>,
    dictionary: &Dictionary,
    patch: bool,
    words: Range<usize>,
    canvas: &mut Canvas,
) {
    let mut context = Context::<BYTES>::new(patch);
    for at in words.start * 8 / BYTES..words.end * 8 / BYTES {
        let [zero, other, known] = [0, 1, 2].map(|reach| reader.fetch(context.width(reach)));
        let step = reader.refill().symbol(context.step());
        let widths = select_unpredictable(
            step < WAYS,
            zero,
            select_unpredictable(step < KNOWN * WAYS, other, known),
        );
        let &Step { reference, way, kind, reach } = Step::of(step);
        let guess = match GUESSES.get(usize::from(reference)) {
            Some(guess) => guess.of::<BYTES>(canvas, at, canvas),
            None => {
                let word = dictionary.word(reader.number(Context::<BYTES>::entry(way)) - 1);
                reader.refill();
                reader.premature |= word.is_none();
                word.unwrap_or(0)
            }
        };
        let mut distance = 0;
        if way > 0 {
            let (top, mut zeros) = (reader.symbol_in(widths), 0);
            let mut literal = top;
            if way > 2 {
                let [short, long] = [false, true].map(|long| reader.fetch(context.zeros(long)));
                let code = select_unpredictable(top < Context::<BYTES>::SHORT, short, long);
                zeros = (reader.symbol_in(code) + Context::<BYTES>::ROUND).min(top);
                literal = (top - zeros).saturating_sub(1);
            }
            let bits =
                if BYTES == 4 { reader.refill().take(literal) } else { reader.take_long(literal) };
            distance = 1 << top | if way > 2 { (2 * bits + 1) << zeros } else { bits };
            context.note(reach, top + 1, zeros);
        }
        canvas.set::<BYTES>(at, offset(guess, way % 2 == 0, distance));
        context.pass(kind);
    }
}
