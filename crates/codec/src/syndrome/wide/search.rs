//! Finds a short step for each lane.

use super::{Choice, Context, GUESSES, KNOWN, WAYS};
use crate::syndrome::canvas::{Canvas, difference};
use crate::syndrome::sink::{Count, UNFIT};
use crate::syndrome::{codebook::Codebook, dictionary::BLURS, message::Knowledge};
use core::{hint::select_unpredictable, ops::Range};

/// The dictionary is asked only for a lane of more bits than this, as it seldom saves on others.
const SHORTEST_ENTRY: u32 = 10;

impl<const BYTES: usize> Context<BYTES> {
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
}

/// Fills in the `choices` for some words, and gives the bits that each word then takes.
#[inline(always)]
pub(in crate::syndrome) fn choose<const BYTES: usize>(
    Knowledge { book, dictionary, .. }: Knowledge,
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
