use super::{Bdi, FlipMin, FlipNWrite, bdi, flip_n_write, flipmin, fpc};
use crate::bits::{Bits, Fields, chunks};
use crate::{Cells, Circuit, Hint, Line, Logic, Scheme, vectorised};

/// Selective compression and encoding (Feng and others, IEEE TCAD 2020): compress with 64-bit FPC
/// or BDI, then spend the freed cells on the strongest encoder that fits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selec;

/// The spare cells start with the 16 flags of a line that is not compressed.
const IS_COMPRESSED: usize = Line::BITS + 16;
const IS_BDI: usize = IS_COMPRESSED + 1;
const FPC_HEADER: usize = 8 * fpc::PREFIX;

/// How a compressed line lies in the cells: its header plain, then its payload encoded.
#[derive(Clone, Copy)]
struct Layout {
    header: usize,
    payload: usize,
}

#[derive(Clone, Copy)]
enum Encoder {
    FlipMin,
    /// Words of this many bits, whose flags follow the payload.
    FlipNWrite(usize),
}

impl Layout {
    /// The header alone tells the layout, so a reader finds the one that the writer used.
    #[inline(always)]
    fn of(is_bdi: bool, cells: &Cells) -> Self {
        let mut fields = Fields::new(cells);
        if is_bdi {
            return Self { header: bdi::CODE, payload: bdi::payload_bits(fields.take(bdi::CODE)) };
        }
        let payload = (0..8).map(|_| fpc::payload_bits(fields.take(fpc::PREFIX), 64)).sum();
        Self { header: FPC_HEADER, payload }
    }

    #[inline(always)]
    fn encoder(self) -> Option<Encoder> {
        let room = Line::BITS.checked_sub(self.header + self.payload)?;
        if room >= self.payload {
            return Some(Encoder::FlipMin);
        }
        [2, 4, 8, 16, 32].into_iter().find(|n| self.payload <= room * n).map(Encoder::FlipNWrite)
    }

    /// Where the flags lie for `len` bits of the payload from bit `at`, and how many they are.
    #[inline(always)]
    fn flags(self, at: usize, len: usize, n: usize) -> (usize, usize) {
        (self.header + self.payload + (at >> n.ilog2()), (len + n - 1) >> n.ilog2())
    }

    #[inline(always)]
    fn store(self, encoder: Encoder, packed: &Cells, writes: u64, cells: &mut Cells) {
        cells.put(0, self.header, packed.0[0]);
        match encoder {
            Encoder::FlipMin => {
                for (at, len) in chunks(self.payload, 32) {
                    let (value, place) = (packed.get(self.header + at, len), self.header + 2 * at);
                    let nearest = flipmin::nearest(value as u32, cells.get(place, 2 * len), writes);
                    cells.put(place, 2 * len, nearest);
                }
            }
            Encoder::FlipNWrite(n) => {
                for (at, len) in chunks(self.payload, 64) {
                    let (place, (first, count)) = (self.header + at, self.flags(at, len, n));
                    let (stored, flags) = (cells.get(place, len), cells.get(first, count));
                    let (stored, flags) =
                        flip_n_write::choose(packed.get(place, len), len, n, stored, flags);
                    cells.put(place, len, stored);
                    cells.put(first, count, flags);
                }
            }
        }
    }

    fn load(self, encoder: Encoder, cells: &Cells) -> Bits {
        let mut bits = Bits::default();
        bits.push(cells.0[0], self.header);
        match encoder {
            Encoder::FlipMin => {
                for (at, len) in chunks(self.payload, 32) {
                    bits.push(flipmin::held(cells.get(self.header + 2 * at, 2 * len)).into(), len);
                }
            }
            Encoder::FlipNWrite(n) => {
                for (at, len) in chunks(self.payload, 64) {
                    let (first, count) = self.flags(at, len, n);
                    let (stored, flags) =
                        (cells.get(self.header + at, len), cells.get(first, count));
                    bits.push(flip_n_write::restore(stored, len, n, flags), len);
                }
            }
        }
        bits
    }
}

/// FPC on 64-bit words, with the eight prefixes first.
#[inline(always)]
fn compress_wide(line: &Line) -> Bits {
    let (mut bits, mut payloads) = (Bits::default(), Bits::default());
    for word in line.0 {
        let (prefix, payload) = fpc::pattern(word, 64);
        bits.push(prefix, fpc::PREFIX);
        payloads.push(payload, fpc::payload_bits(prefix, 64));
    }
    bits.append(&payloads);
    bits
}

fn expand_wide(mut fields: Fields) -> Line {
    let prefixes = [(); 8].map(|()| fields.take(fpc::PREFIX));
    Line(prefixes.map(|prefix| fpc::word(prefix, fields.take(fpc::payload_bits(prefix, 64)), 64)))
}

impl Scheme for Selec {
    fn spare_cells(&self) -> usize {
        16 + 2
    }

    fn encode(&self, line: &Line, hint: Hint, cells: &mut Cells) {
        vectorised!({
            let mut bits = compress_wide(line);
            let shorter = bdi::Plan::of(line).filter(|plan| plan.bits() < bits.len);
            if let Some(plan) = shorter {
                bits = plan.compress(line);
            }
            let layout = Layout::of(shorter.is_some(), &bits.packed);
            let encoder = layout.encoder();
            cells.put(IS_COMPRESSED, 1, encoder.is_some().into());
            if let Some(encoder) = encoder {
                cells.put(IS_BDI, 1, shorter.is_some().into());
                layout.store(encoder, &bits.packed, hint.writes, cells);
            } else {
                FlipNWrite::<32>.encode(line, hint, cells);
            }
        })
    }

    fn decode(&self, cells: &Cells) -> Line {
        let is_bdi = cells.get(IS_BDI, 1) == 1;
        let layout = Layout::of(is_bdi, cells);
        let Some(encoder) = layout.encoder().filter(|_| cells.get(IS_COMPRESSED, 1) == 1) else {
            return FlipNWrite::<32>.decode(cells);
        };
        let bits = layout.load(encoder, cells);
        let expand = if is_bdi { bdi::expand } else { expand_wide };
        expand(Fields::new(&bits.packed))
    }

    /// Two compressors side by side, then FlipMin on up to half a line beside five widths of
    /// Flip-N-Write. The prefixes come first, so decoding need not walk them.
    fn logic(&self) -> Logic {
        let (bdi, flipmin, fnw) = (Bdi.logic(), FlipMin.logic(), FlipNWrite::<32>.logic());
        let half = |whole: Circuit| Circuit { gates: whole.gates / 2, ..whole };
        let (patterns, fields) = (Circuit::select(64, 8).times(8), Circuit::pack(8));
        let (compressor, encoder) = (Circuit::select(512, 2), Circuit::select(512, 6));
        let compress = Circuit::all(64).times(8 * 7).then(patterns).then(fields).beside(bdi.encode);
        let encode = half(flipmin.encode).beside(fnw.encode.times(5)).then(encoder);
        let decode = half(flipmin.decode).beside(fnw.decode.times(5)).then(encoder);
        Logic {
            encode: compress.then(compressor).then(encode),
            decode: decode.then(fields.then(patterns).beside(bdi.decode)).then(compressor),
        }
    }
}
