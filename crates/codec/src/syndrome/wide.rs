//! Lanes of 64 or 32 bits, such as pointers, integers and floating-point numbers.
//!
//! Each lane is one *step*: a reference, and whether the lane equals it, lies above or lies below.
//! A distance follows as its width and its bits. A *round* distance leaves out its low zeros.

use super::alphabet::{self, Code};
use super::canvas::{Canvas, Guess, difference, offset, width};
use super::dictionary::{BLURS, Dictionary};
use super::{
    codebook::Codebook,
    message::Knowledge,
    reader::Reader,
    sink::{Count, Sink, UNFIT},
};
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
/// The dictionary is asked only for a lane of more bits than this, as it seldom saves on others.
const SHORTEST_ENTRY: u32 = 10;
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
    /// The class of width of the last distance from zero, and of the last from anything else.
    zero_width: usize,
    other_width: usize,
    zeros: usize,
}

impl<const BYTES: usize> Context<BYTES> {
    /// The fewest low zeros of a round distance, which is that of an aligned pointer.
    const ROUND: usize = BYTES.ilog2() as usize;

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
    fn width(&self, reference: usize) -> Code {
        let last = if reference > 0 { self.other_width } else { self.zero_width };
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

    /// Takes in a lane's step.
    #[inline(always)]
    fn pass(&mut self, reference: usize, way: usize) {
        let kind = usize::from(KIND[reference][usize::from(way > 0)]);
        (self.step, self.kind) = (self.kind * KINDS + kind, kind);
    }

    /// Takes in the width of a lane's distance, and its low zeros if it is round.
    #[inline(always)]
    fn note(&mut self, reference: usize, width: usize, zeros: usize) {
        // Few distances have from 29 to 44 bits, so those share a context.
        const CLASSES: [u8; 16] = [1, 2, 3, 4, 5, 6, 7, 8, 8, 8, 8, 9, 10, 11, 11, 11];
        let class = usize::from(CLASSES[(width - 1) / 4 % 16]);
        *if reference > 0 { &mut self.other_width } else { &mut self.zero_width } = class;
        self.zeros = zeros;
    }

    #[inline(always)]
    fn follow(&mut self, Choice { step, distance, .. }: Choice) {
        let (reference, way) = (usize::from(step) / WAYS, usize::from(step) % WAYS);
        if way > 0 {
            self.note(
                reference,
                width(distance),
                if way > 2 { distance.trailing_zeros() as usize } else { 0 },
            );
        }
        self.pass(reference, way);
    }

    /// The guess that is about the cheapest for a lane, found without a branch. The distance is
    /// taken to be round if the lane itself is.
    #[inline(always)]
    fn best_guess(&self, book: &Codebook, [old, new]: &[Canvas; 2], at: usize) -> usize {
        let value = new.get::<BYTES>(at, 0);
        let above = if value.trailing_zeros() as usize >= Self::ROUND { 3 } else { 1 };
        let steps = book.costs(self.step());
        let widths = [book.costs(self.width(0)), book.costs(self.width(1))];
        let mut cheapest = u32::MAX;
        // Spelt out, so that each guess is a constant.
        macro_rules! each {
            ($($reference:literal)*) => {$(
                let guess = GUESSES[$reference].of::<BYTES>(new, at, old);
                let (below, distance) = difference::<BYTES>(value, guess);
                let (top, ways) = ((distance | 1).ilog2(), &steps[$reference * WAYS..][..WAYS]);
                let width = widths[usize::from($reference > 0)][top as usize];
                let apart = u32::from(ways[above + usize::from(below)] + width) + top;
                let bits = select_unpredictable(distance == 0, ways[0].into(), apart);
                cheapest = cheapest.min(bits << 4 | $reference);
            )*};
        }
        each!(0 1 2 3 4 5 6 7 8 9 10 11);
        cheapest as usize % 16
    }

    /// The bits of a lane under a guess, and its step.
    #[inline(always)]
    fn price(
        &self,
        book: &Codebook,
        reference: usize,
        entry: u16,
        value: u64,
        guess: u64,
    ) -> (u32, Choice) {
        let ((below, distance), mut count) = (difference::<BYTES>(value, guess), Count(book, 0));
        let round = distance.trailing_zeros() as usize >= Self::ROUND;
        let way = usize::from(distance > 0) * (1 + usize::from(below) + 2 * usize::from(round));
        let choice = Choice { step: (reference * WAYS + way) as u8, entry, distance };
        self.put(choice, &mut count);
        (count.1, choice)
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

/// Finds a short step for each lane of `new`, and gives the bits that each word then takes.
#[inline(always)]
pub(super) fn choose<const BYTES: usize>(
    (book, dictionary): Knowledge,
    lines: &[Canvas; 2],
    patch: bool,
    words: Range<usize>,
    choices: &mut [Choice; 16],
) -> [u32; 8] {
    let ([old, new], mut by_word) = (lines, [UNFIT; 8]);
    by_word[words.clone()].fill(0);
    let mut context = Context::<BYTES>::new(patch);
    for at in words.start * 8 / BYTES..words.end * 8 / BYTES {
        let value = new.get::<BYTES>(at, 0);
        let reference = if value == 0 { 0 } else { context.best_guess(book, lines, at) };
        let mut best =
            context.price(book, reference, 0, value, GUESSES[reference].of::<BYTES>(new, at, old));
        if best.0 > SHORTEST_ENTRY {
            for blur in BLURS {
                if let Some((entry, word)) = dictionary.word_like(value, blur) {
                    let known = context.price(book, KNOWN, entry, value, word);
                    best = if known.0 < best.0 { known } else { best };
                    if word == value {
                        break;
                    }
                }
            }
        }
        by_word[at * BYTES / 8 % 8] += best.0;
        choices[at % 16] = best.1;
        context.follow(best.1);
    }
    by_word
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
        let step = reader.refill().symbol(context.step());
        let (reference, way) = (step / WAYS, step % WAYS);
        let guess = match GUESSES.get(reference) {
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
            let (top, mut zeros) = (reader.symbol(context.width(reference)), 0);
            let mut literal = top;
            if way > 2 {
                zeros = (reader.symbol(context.zeros(top + 1)) + Context::<BYTES>::ROUND).min(top);
                literal = (top - zeros).saturating_sub(1);
            }
            let bits =
                if BYTES == 4 { reader.refill().take(literal) } else { reader.take_long(literal) };
            distance = 1 << top | if way > 2 { (2 * bits + 1) << zeros } else { bits };
            context.note(reference, top + 1, zeros);
        }
        canvas.set::<BYTES>(at, offset(guess, way % 2 == 0, distance));
        context.pass(reference, way);
    }
}
