use crate::bits::chunks;
use crate::{Cells, Circuit, Hint, Line, Logic, Scheme, cells::low_bits, vectorised};

/// Flip-N-Write (Cho and Lee, MICRO 2009): each word of `N` bits has a flag that means "inverted".
///
/// `N` is 8, 16, 32 or 64.
#[derive(Clone, Copy, Debug, Default)]
pub struct FlipNWrite<const N: usize>;

/// Stores up to 64 bits as words of `n`, each plain or inverted, and gives the cells and flags.
///
/// A word is inverted when that flips fewer cells, its flag included. A short last word is judged
/// by its own length.
#[inline(always)]
pub(super) fn choose(value: u64, len: usize, n: usize, stored: u64, flags: u64) -> (u64, u64) {
    let (mut cells, mut chosen) = (value, 0);
    for (word, (at, width)) in chunks(len, n).enumerate() {
        let differing = ((value ^ stored) >> at & low_bits(width)).count_ones();
        let invert = u64::from(2 * u64::from(differing) + (flags >> word & 1) > width as u64);
        cells ^= (invert * low_bits(width)) << at;
        chosen |= invert << word;
    }
    (cells, chosen)
}

/// Undoes [`choose`].
#[inline(always)]
pub(super) fn restore(cells: u64, len: usize, n: usize, flags: u64) -> u64 {
    let words = chunks(len, n).enumerate();
    words.fold(cells, |value, (word, (at, width))| {
        value ^ ((flags >> word & 1) * low_bits(width)) << at
    })
}

impl<const N: usize> Scheme for FlipNWrite<N> {
    fn spare_cells(&self) -> usize {
        const { assert!(N >= 8 && 64usize.is_multiple_of(N)) };
        Line::BITS / N
    }

    fn encode(&self, line: &Line, _: Hint, cells: &mut Cells) {
        vectorised!({
            let mut flags = 0;
            for i in 0..8 {
                let first = i * 64 / N;
                let (word, chosen) = choose(line.0[i], 64, N, cells.0[i], cells.0[8] >> first);
                cells.0[i] = word;
                flags |= chosen << first;
            }
            cells.put(Line::BITS, Line::BITS / N, flags);
        })
    }

    fn decode(&self, cells: &Cells) -> Line {
        Line(core::array::from_fn(|i| restore(cells.0[i], 64, N, cells.0[8] >> (i * 64 / N))))
    }

    /// Each word counts its differing bits, and is inverted or not.
    fn logic(&self) -> Logic {
        let choose = Circuit::xor(N as u32).then(Circuit::count(N as u32));
        let invert = Circuit::xor(512);
        Logic { encode: choose.times(512 / N as u32).then(invert), decode: invert }
    }
}
