//! What a line's cells say: a plain line, or a header and the layers of a compressed one.

use super::codebook::{Codebook, EDITIONS};
use super::habits::Kinds;
use super::levels::{HEADER, PLAIN};
use super::{
    canvas::Canvas, dictionary::Dictionary, layer::Layer, reader::Reader, segments, sink::Writer,
};
use crate::bits::{Bits, chunks};
use crate::{Cells, Line};

/// The most layers in a message.
const LAYERS: usize = 8;
/// The bits that name an edition. Before the first layer they count from 1, and 0 means a zero line.
const EDITION: usize = (EDITIONS + 1).ilog2() as usize;

/// The learned tables that a message is read and written with.
pub(super) type Knowledge<'a> = (&'a Codebook, &'a Dictionary);

/// A place where a patch could start.
#[derive(Clone, Copy)]
pub(super) struct Joint {
    at: usize,
    /// The line and the edition of the layer before it.
    pub line: Line,
    edition: usize,
}

/// A message that cells hold.
pub(super) struct Stored {
    pub level: usize,
    pub bits: Cells,
    /// Its length, or `None` if no write can have made it. It must then not be built on, since a
    /// later edition or entry could change its meaning.
    pub len: Option<usize>,
    pub line: Line,
    /// The start of its last patch, and its end.
    pub joints: [Option<Joint>; 2],
}

impl Stored {
    /// Reads the `bits` of a layout with this `capacity`. `tally` is shown each symbol's entry.
    #[inline(always)]
    pub fn read(
        (book, dictionary): Knowledge,
        level: usize,
        bits: Cells,
        capacity: usize,
        tally: impl FnMut(usize),
    ) -> Self {
        let mut joints = [None; 2];
        if level == PLAIN {
            let line =
                Line(core::array::from_fn(|word| bits.0[word] >> 1 | bits.0[word + 1] << 63));
            return Self { level, bits, len: Some(capacity), line, joints };
        }
        let bytes = bytemuck::cast(bits.0.map(u64::to_le));
        let (mut reader, mut canvas) = (Reader::new(book, &bytes, tally), Canvas::new(&Line::ZERO));
        reader.refill().take(HEADER);
        if let Some(mut edition) = (reader.take(EDITION) as usize).checked_sub(1) {
            for layer in 1..=LAYERS {
                reader.use_edition(edition);
                segments::read(&mut reader, dictionary, layer > 1, &mut canvas);
                let end = Joint { at: reader.position, line: canvas.line(), edition };
                joints = [joints[1], (layer < LAYERS).then_some(end)];
                if reader.refill().take(1) == 0 || layer == LAYERS {
                    break;
                }
                if reader.take(1) == 1 {
                    edition = reader.take(EDITION) as usize;
                }
            }
        }
        let len = Some(reader.position).filter(|&len| !reader.premature && len <= capacity);
        Self {
            level,
            bits,
            len,
            line: canvas.line(),
            joints: if len.is_some() { joints } else { [None; 2] },
        }
    }

    /// Its first bits.
    #[inline(always)]
    pub fn start(&self, len: usize) -> Bits {
        let mut start = Bits::default();
        chunks(len, 64).for_each(|(at, width)| start.push(self.bits.get(at, width), width));
        start
    }

    /// The message up to a joint, and then a patch that makes `line`.
    #[inline(always)]
    pub fn patched(&self, knowledge: Knowledge, kinds: Kinds, joint: &Joint, line: &Line) -> Bits {
        let (mut writer, edition) =
            (Writer(knowledge.0, self.start(joint.at)), knowledge.0.edition);
        if *line != joint.line {
            match edition == joint.edition {
                true => writer.1.push(0b01, 2),
                false => writer.1.push(0b11 | (edition as u64) << 2, 2 + EDITION),
            }
            Layer::new(knowledge, kinds, Some(&joint.line), line).write(&mut writer);
        }
        writer.1.push(0, 1);
        writer.1
    }
}

/// The line as it is.
#[inline(always)]
pub(super) fn plain(line: &Line) -> Bits {
    let mut message = Bits::default();
    message.push(0, 1);
    line.0.iter().for_each(|&word| message.push(word, 64));
    message
}

/// The line in one layer, after room for the header.
#[inline(always)]
pub(super) fn compressed(knowledge: Knowledge, kinds: Kinds, line: &Line) -> Bits {
    let mut writer = Writer(knowledge.0, Bits::default());
    writer.1.push(0, HEADER);
    if line.is_zero() {
        writer.1.push(0, EDITION);
    } else {
        writer.1.push(knowledge.0.edition as u64 + 1, EDITION);
        Layer::new(knowledge, kinds, None, line).write(&mut writer);
        writer.1.push(0, 1);
    }
    writer.1
}
