//! Lanes of 16 or 8 bits, such as samples, coefficients and pixels.
//!
//! One guess serves all lanes. A symbol gives the width of a lane's distance from it, or a run of
//! lanes that equal it.

use super::alphabet::{self, Code};
use super::canvas::{Canvas, Guess, difference, offset, width};
use super::{reader::Reader, sink::Sink};
use core::ops::Range;

/// The first takes lanes as unsigned, so that no distance needs a sign.
pub(super) const GUESSES: [Guess; 9] = [
    Guess::ZERO,
    Guess::ZERO,
    Guess::OLD,
    Guess::back(1),
    Guess::back(2),
    Guess::back(3),
    Guess::back(4),
    Guess::trend(1),
    Guess::trend(2),
];
/// The longest run with a symbol. One more symbol means a run to the end.
const RUN: usize = 12;

pub(super) const fn symbols(bits: usize) -> usize {
    bits + RUN + 1
}

/// The lanes in a row of a block of transform coefficients.
const ROW: usize = 8;

/// The recent widths, the start and runs, for lanes guessed as zero or otherwise. Small signed
/// numbers of 16 bits are mostly coefficients, whose place in their row tells more.
pub(super) const fn contexts(bits: usize) -> usize {
    2 * (bits + 3) + if bits == 16 { 2 * ROW } else { 0 }
}

/// What the lanes so far tell of the next.
struct Context<const BYTES: usize> {
    guess: usize,
    /// A running mean of the widths, times 4.
    level: usize,
    next: usize,
}

impl<const BYTES: usize> Context<BYTES> {
    const BITS: usize = 8 * BYTES;

    #[inline(always)]
    fn new(guess: usize) -> Self {
        Self { guess, level: 0, next: 0 }
    }

    #[inline(always)]
    fn code(&self, at: usize) -> Code {
        let family = if BYTES == 2 { alphabet::SAMPLE_16 } else { alphabet::SAMPLE_8 };
        family.code(match BYTES == 2 && self.guess == 1 && (1..=4).contains(&self.next) {
            true => 2 * (Self::BITS + 3 + at % ROW) + usize::from(self.next > 2),
            false => 2 * self.next + usize::from(self.guess > 1),
        })
    }

    #[inline(always)]
    fn pass(&mut self, symbol: usize) {
        let width = if symbol < Self::BITS { symbol + 1 } else { 0 };
        self.level = if self.next == 0 { 4 * width } else { self.level / 2 + 2 * width };
        self.next = match width {
            0 => 1 + usize::from(self.level > 4),
            _ => 2 + (self.level + 2) / 4,
        };
    }
}

/// A lane's sign and distance under a guess.
#[inline(always)]
fn residue<const BYTES: usize>([old, new]: &[Canvas; 2], guess: usize, at: usize) -> (bool, u64) {
    let value = new.get::<BYTES>(at, 0);
    match guess {
        0 => (false, value),
        _ => difference::<BYTES>(value, GUESSES[guess].of::<BYTES>(new, at, old)),
    }
}

/// The guess that leaves the fewest literal bits, and about their number. All lanes are worked on
/// side by side, as the top bits of 16, and a width is found by comparing with each power of two.
#[inline(always)]
pub(super) fn choose<const BYTES: usize, const LANES: usize>(
    [old, new]: &[Canvas; 2],
) -> (usize, u32) {
    let (mut lanes, mut before) = ([0u16; 8 + 64], [0u16; LANES]);
    for at in 0..LANES {
        lanes[8 + at] = (new.get::<BYTES>(at, 0) as u16) << (16 - 8 * BYTES);
        before[at] = (old.get::<BYTES>(at, 0) as u16) << (16 - 8 * BYTES);
    }
    let mut best = u32::MAX;
    for (number, Guess { back, weights, .. }) in (0..).zip(GUESSES) {
        let shifted = |back: u8| &lanes[8 - usize::from(back)..][..LANES];
        let (near, far) = (if back == 0 { &before } else { shifted(back) }, shifted(2 * back));
        let mut bits = 0u16;
        for at in 0..LANES {
            let guess = near[at]
                .wrapping_mul(weights[0] as u16)
                .wrapping_add(far[at].wrapping_mul(weights[1] as u16));
            let difference = lanes[8 + at].wrapping_sub(guess);
            let distance =
                if number == 0 { difference } else { (difference as i16).unsigned_abs() };
            bits = bits.wrapping_add(u16::from(distance > 0) << u16::from(number > 0));
            for bit in 16 - 8 * BYTES..16 {
                bits = bits.wrapping_add((distance >= 1 << bit).into());
            }
        }
        best = best.min(u32::from(bits) << 4 | number);
    }
    (best as usize % 16, best >> 4)
}

#[inline(always)]
pub(super) fn write<const BYTES: usize>(
    lines: &[Canvas; 2],
    guess: usize,
    words: Range<usize>,
    sink: &mut impl Sink,
) {
    let mut context = Context::<BYTES>::new(guess);
    let (mut at, end) = (words.start * 8 / BYTES, words.end * 8 / BYTES);
    while at < end {
        let (below, distance) = residue::<BYTES>(lines, guess, at);
        let (symbol, lanes) = if distance == 0 {
            let run = (at..end).take_while(|&at| residue::<BYTES>(lines, guess, at).1 == 0).count();
            let coded = if at + run == end { 0 } else { run.min(RUN) };
            (8 * BYTES + coded, if coded == 0 { run } else { coded })
        } else {
            (width(distance) - 1, 1)
        };
        sink.symbol(context.code(at), symbol);
        if distance > 0 {
            let signed = usize::from(guess > 0);
            sink.literal(distance << signed | u64::from(below), symbol + signed);
        }
        sink.covered(at * BYTES..(at + lanes) * BYTES);
        context.pass(symbol);
        at += lanes;
    }
}

#[inline(always)]
pub(super) fn read<const BYTES: usize>(
    reader: &mut Reader<impl FnMut(usize)>,
    guess: usize,
    words: Range<usize>,
    canvas: &mut Canvas,
) {
    let (mut context, signed) = (Context::<BYTES>::new(guess), usize::from(guess > 0));
    let (mut at, end, guess) = (words.start * 8 / BYTES, words.end * 8 / BYTES, GUESSES[guess]);
    while at < end {
        let symbol = reader.refill().symbol(context.code(at));
        context.pass(symbol);
        if let Some(run) = symbol.checked_sub(8 * BYTES) {
            let until = if run == 0 { end } else { end.min(at + run) };
            (at..until)
                .for_each(|at| canvas.set::<BYTES>(at, guess.of::<BYTES>(canvas, at, canvas)));
            at = until;
        } else {
            let bits = reader.take(symbol + signed);
            let (below, distance) = (bits & signed as u64 == 1, 1 << symbol | bits >> signed);
            canvas.set::<BYTES>(at, offset(guess.of::<BYTES>(canvas, at, canvas), below, distance));
            at += 1;
        }
    }
}
