use crate::bits::{Bits, Fields, fits_signed, load_flagged, sign_extend, store_flagged};
use crate::{Cells, Circuit, Hint, Line, Logic, Scheme, cells::low_bits, vectorised};

/// Base-delta-immediate compression (Pekhimenko and others, PACT 2012): each word is a small
/// difference from zero or from one base.
///
/// The stored form is a 4-bit code, a mask of the words that use the base, the base and the deltas.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bdi;

pub(super) const CODE: usize = 4;
const ZERO_LINE: u64 = 0;
const REPEATED: u64 = 1;

/// The bits in a word and in a delta, for the codes from 2 up.
#[inline(always)]
const fn sizes(code: u64) -> (usize, usize) {
    match code {
        2 => (64, 8),
        3 => (64, 16),
        4 => (64, 32),
        5 => (32, 8),
        6 => (32, 16),
        _ => (16, 8),
    }
}

/// The bits that follow a code.
#[inline(always)]
pub(super) fn payload_bits(code: u64) -> usize {
    let (size, delta) = sizes(code);
    match code {
        ZERO_LINE => 8,
        REPEATED => 64,
        _ => Line::BITS / size * (1 + delta) + size,
    }
}

#[inline(always)]
fn words(line: &Line, size: usize) -> impl Iterator<Item = u64> + Clone {
    (0..Line::BITS).step_by(size).map(move |at| line.0[at / 64] >> (at % 64) & low_bits(size))
}

/// The shortest form that fits a line.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    code: u64,
    base: u64,
}

impl Plan {
    #[inline(always)]
    pub fn of(line: &Line) -> Option<Self> {
        let base = line.0[0];
        if line.0.iter().fold(0, |any, word| any | (word ^ base)) == 0 {
            return Some(Self { code: if base == 0 { ZERO_LINE } else { REPEATED }, base });
        }
        Self::fitting::<2>(line)
            .or_else(|| Self::fitting::<5>(line))
            .or_else(|| Self::fitting::<3>(line))
            .or_else(|| Self::fitting::<6>(line))
            .or_else(|| Self::fitting::<7>(line))
            .or_else(|| Self::fitting::<4>(line))
    }

    #[inline(always)]
    fn fitting<const FORM: u64>(line: &Line) -> Option<Self> {
        let (size, delta) = sizes(FORM);
        let mut large = words(line, size).filter(|&word| !fits_signed(word, size, delta));
        let base = large.next().unwrap_or(0);
        let fits = large.all(|word| fits_signed(word.wrapping_sub(base), size, delta));
        fits.then_some(Self { code: FORM, base })
    }

    #[inline(always)]
    pub fn bits(&self) -> usize {
        CODE + payload_bits(self.code)
    }

    #[inline(always)]
    pub fn write(&self, line: &Line, bits: &mut Bits) {
        bits.push(self.code, CODE);
        if self.code <= REPEATED {
            return bits.push(self.base, payload_bits(self.code));
        }
        let (size, delta) = sizes(self.code);
        let uses_base = |word| u64::from(!fits_signed(word, size, delta));
        let mask =
            words(line, size).zip(0..).fold(0, |mask, (word, i)| mask | uses_base(word) << i);
        bits.push(mask, Line::BITS / size);
        bits.push(self.base, size);
        for word in words(line, size) {
            bits.push(word.wrapping_sub(uses_base(word) * self.base), delta);
        }
    }

    #[inline(always)]
    pub fn compress(&self, line: &Line) -> Bits {
        let mut bits = Bits::default();
        self.write(line, &mut bits);
        bits
    }
}

pub(crate) fn expand(mut fields: Fields) -> Line {
    let code = fields.take(CODE);
    if code <= REPEATED {
        return Line([fields.take(payload_bits(code)); 8]);
    }
    let (size, delta) = sizes(code);
    let (mask, base) = (fields.take(Line::BITS / size), fields.take(size));
    let mut line = Line::ZERO;
    for (i, at) in (0..Line::BITS).step_by(size).enumerate() {
        let word = sign_extend(fields.take(delta), delta).wrapping_add((mask >> i & 1) * base);
        line.0[at / 64] |= (word & low_bits(size)) << (at % 64);
    }
    line
}

impl Scheme for Bdi {
    fn spare_cells(&self) -> usize {
        1
    }

    fn encode(&self, line: &Line, _: Hint, cells: &mut Cells) {
        vectorised!(match Plan::of(line) {
            Some(plan) => store_flagged(Some(&plan.compress(line)), line, cells),
            None => store_flagged(None, line, cells),
        })
    }

    fn decode(&self, cells: &Cells) -> Line {
        load_flagged(cells, expand)
    }

    /// Six forms each find a base, subtract it from all words and test the deltas.
    fn logic(&self) -> Logic {
        let subtract = Circuit::add(64).times(8);
        let form = Circuit::all(64).times(8).then(Circuit::select(64, 8));
        let form = form.then(subtract).then(Circuit::all(512));
        let choose = Circuit::select(332, 8);
        Logic { encode: form.times(6).then(choose), decode: choose.then(subtract) }
    }
}
