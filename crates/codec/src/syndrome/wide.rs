//! Lanes of 64 or 32 bits, such as pointers, integers and floating-point numbers.
//!
//! Each lane is one *step*: a reference, and whether the lane equals it, lies above or lies below.
//! A distance follows as its width and its bits. A *round* distance leaves out its low zeros.

use super::alphabet::{self, Code};
use super::canvas::{Canvas, Guess, difference, offset, width};
use super::dictionary::Dictionary;
use super::{codebook::Codebook, reader::Reader, sink::Sink};
use core::ops::Range;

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

/// The classes of references whose distances have codes of their own.
const REACH: [u8; KNOWN + 1] = [0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2];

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
    /// The width of the last distance from zero, and of the last from anything else.
    widths: [usize; 2],
    zeros: usize,
}

impl<const BYTES: usize> Context<BYTES> {
    /// The fewest low zeros of a round distance, which is that of an aligned pointer.
    const ROUND: usize = BYTES.ilog2() as usize;

    #[inline(always)]
    fn new(patch: bool) -> Self {
        Self { step: KINDS * KINDS + usize::from(patch), kind: 0, widths: [0; 2], zeros: 0 }
    }

    #[inline(always)]
    fn step(&self) -> Code {
        if BYTES == 8 { alphabet::STEP_64 } else { alphabet::STEP_32 }.code(self.step)
    }

    #[inline(always)]
    fn width(&self, reference: usize) -> Code {
        let last = self.widths[usize::from(reference > 0)].div_ceil(4);
        // Few distances have from 29 to 44 bits, so those share a context.
        let last = if last > 8 { (last - 3).clamp(8, 11) } else { last };
        let family = if BYTES == 8 { alphabet::WIDTH_64 } else { alphabet::WIDTH_32 };
        family.code(3 * last + usize::from(REACH[reference]))
    }

    #[inline(always)]
    fn zeros(&self, width: usize) -> Code {
        let context = if width > 24 {
            2 + usize::from(self.zeros > 12)
        } else {
            usize::from(self.zeros > Self::ROUND)
        };
        alphabet::ZEROS.code(if BYTES == 8 { context } else { 4 + usize::from(width > 16) })
    }

    #[inline(always)]
    fn entry(way: usize) -> Code {
        alphabet::ENTRY.code(2 * usize::from(BYTES == 8) + usize::from(way > 0))
    }

    #[inline(always)]
    fn pass(&mut self, reference: usize, distance: u64) {
        let kind = usize::from(KIND[reference][usize::from(distance > 0)]);
        (self.step, self.kind) = (self.kind * KINDS + kind, kind);
        if distance > 0 {
            self.widths[usize::from(reference > 0)] = width(distance);
            self.zeros = distance.trailing_zeros() as usize;
        }
    }

    #[inline(always)]
    fn put(&self, Choice { step, entry, distance }: Choice, sink: &mut impl Sink) {
        let (reference, way) = (usize::from(step) / WAYS, usize::from(step) % WAYS);
        sink.symbol(self.step(), step.into());
        if reference == KNOWN {
            sink.number(Self::entry(way), usize::from(entry) + 1);
        }
        if way > 0 {
            let width = width(distance);
            sink.symbol(self.width(reference), width - 1);
            let mut low = 0;
            if way > 2 {
                low = distance.trailing_zeros() as usize + 1;
                sink.symbol(self.zeros(width), low - 1 - Self::ROUND);
            }
            sink.literal(distance.unbounded_shr(low as u32), (width - 1).saturating_sub(low));
        }
    }
}

/// Counts bits.
struct Count<'a>(&'a Codebook, u32);

impl Sink for Count<'_> {
    #[inline(always)]
    fn symbol(&mut self, code: Code, symbol: usize) {
        self.1 += self.0.cost(code, symbol);
    }

    #[inline(always)]
    fn literal(&mut self, _: u64, width: usize) {
        self.1 += width as u32;
    }
}

/// The shortest step for each lane of `new`, and the bits that each word then takes.
#[inline(always)]
pub(super) fn choose<const BYTES: usize>(
    (book, dictionary): (&Codebook, &Dictionary),
    [old, new]: [&Canvas; 2],
    patch: bool,
    words: Range<usize>,
) -> ([Choice; 16], [u32; 8]) {
    let (mut choices, mut by_word) = ([Choice::default(); 16], [0; 8]);
    let mut context = Context::<BYTES>::new(patch);
    for at in words.start * 8 / BYTES..words.end * 8 / BYTES {
        let value = new.get::<BYTES>(at, 0);
        let mut best = (u32::MAX, Choice::default());
        let mut consider = |reference: usize, entry: u16, guess: u64| {
            let (below, distance) = difference::<BYTES>(value, guess);
            let round = distance.trailing_zeros() as usize >= Context::<BYTES>::ROUND;
            let way =
                if distance == 0 { 0 } else { 1 + usize::from(below) + 2 * usize::from(round) };
            let choice = Choice { step: (reference * WAYS + way) as u8, entry, distance };
            let mut count = Count(book, 0);
            context.put(choice, &mut count);
            if count.1 < best.0 {
                best = (count.1, choice);
            }
        };
        consider(0, 0, 0);
        if value != 0 {
            for (reference, guess) in GUESSES.iter().enumerate().skip(1) {
                consider(reference, 0, guess.of::<BYTES>(new, at, old));
            }
            for (entry, word) in dictionary.words_near(value) {
                consider(KNOWN, entry, word);
            }
        }
        by_word[at * BYTES / 8 % 8] += best.0;
        choices[at % 16] = best.1;
        context.pass(usize::from(best.1.step) / WAYS, best.1.distance);
    }
    (choices, by_word)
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
        context.pass(usize::from(choice.step) / WAYS, choice.distance);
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
        let step = reader.symbol(context.step());
        let (reference, way) = (step / WAYS, step % WAYS);
        let guess = match GUESSES.get(reference) {
            Some(guess) => guess.of::<BYTES>(canvas, at, canvas),
            None => {
                let word = dictionary.word(reader.number(Context::<BYTES>::entry(way)) - 1);
                reader.premature |= word.is_none();
                word.unwrap_or(0)
            }
        };
        let mut distance = 0;
        if way > 0 {
            let top = reader.symbol(context.width(reference));
            let (mut low, mut lowest) = (0, 0);
            if way > 2 {
                low = reader.symbol(context.zeros(top + 1)) + Context::<BYTES>::ROUND + 1;
                lowest = 1 << (low - 1).min(top);
            }
            distance = 1 << top | reader.take_long(top.saturating_sub(low)) << (low % 64) | lowest;
        }
        canvas.set::<BYTES>(at, offset(guess, way % 2 == 0, distance));
        context.pass(reference, distance);
    }
}
