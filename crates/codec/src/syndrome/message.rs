//! What a line's cells say: a plain line, or a header and the layers of a compressed one.

use super::codebook::{Codebook, EDITIONS};
use super::levels::{HEADER, IN_PLACE, Levels, PLAIN};
use super::{
    bytes::Bytes,
    canvas::Canvas,
    dictionary::Dictionary,
    layer::Layer,
    reader::Reader,
    segments,
    sink::{Sink, Writer},
};
use super::{habits::Kinds, segments::Spans};
use crate::{Cells, Line};

/// The most layers in a message.
const LAYERS: usize = 8;
/// The bits that name an edition. Before the first layer they count from 1, and 0 means a zero line.
const EDITION: usize = (EDITIONS + 1).ilog2() as usize;

/// What has been learned, and a message is read and written with.
#[derive(Clone, Copy)]
pub(super) struct Knowledge<'a> {
    pub book: &'a Codebook,
    pub spans: &'a Spans,
    pub dictionary: &'a Dictionary,
    /// The views that a write prices.
    pub kinds: Kinds,
}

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
    /// Its length, or `None` if it must not be built on. A later edition or entry could change the
    /// meaning of one that no write has made.
    pub len: Option<usize>,
    pub line: Line,
    /// The start of its last patch, and its end.
    pub joints: [Option<Joint>; 2],
}

impl Stored {
    /// Reads the `bytes` of a layout with this `capacity`. `tally` is shown each symbol's entry.
    #[inline(always)]
    pub fn read(
        Knowledge { book, dictionary, .. }: Knowledge,
        level: usize,
        bytes: &Bytes,
        capacity: usize,
        tally: impl FnMut(usize),
    ) -> Self {
        let mut joints = [None; 2];
        if level == PLAIN {
            let line = Line(core::array::from_fn(|word| {
                bytes.get(8 * word) >> 1 | bytes.get(8 * word + 8) << 63
            }));
            return Self { level, bits: bytes.bits(), len: Some(capacity), line, joints };
        }
        let (mut reader, mut canvas) = (Reader::new(book, bytes, tally), Canvas::new(&Line::ZERO));
        reader.refill().take(HEADER);
        if let Some(mut edition) = (reader.take(EDITION) as usize).checked_sub(1) {
            for layer in 1..=LAYERS {
                reader.use_edition(edition);
                segments::read(&mut reader, dictionary, layer > 1, &mut canvas);
                let end = Joint { at: reader.position(), line: canvas.line(), edition };
                joints = [joints[1], (layer < LAYERS).then_some(end)];
                if reader.refill().take(1) == 0 || layer == LAYERS {
                    break;
                }
                if reader.take(1) == 1 {
                    edition = reader.take(EDITION) as usize;
                }
            }
        }
        let len = Some(reader.position()).filter(|&len| !reader.premature && len <= capacity);
        Self {
            level,
            bits: bytes.bits(),
            len,
            line: canvas.line(),
            joints: if len.is_some() { joints } else { [None; 2] },
        }
    }

    /// A line in place, which has no message to build on.
    #[inline(always)]
    pub fn in_place(line: Line) -> Self {
        Self { level: IN_PLACE, bits: Cells::ZERO, len: None, line, joints: [None; 2] }
    }

    /// The message up to a joint, and then a patch that makes `line`.
    #[inline(always)]
    pub fn patched(&self, knowledge: Knowledge, joint: &Joint, line: &Line) -> Message {
        let (mut writer, edition) =
            (Writer::after(knowledge.book, &self.bits, joint.at), knowledge.book.edition);
        if *line != joint.line {
            match edition == joint.edition {
                true => writer.literal(0b01, 2),
                false => writer.literal(0b11 | (edition as u64) << 2, 2 + EDITION),
            }
            Layer::new(knowledge, Some(&joint.line), line).write(&mut writer);
        }
        writer.literal(0, 1);
        writer.message()
    }
}

/// A message that is to be stored. Bits past its length mean nothing.
#[derive(Clone, Copy)]
pub(super) struct Message {
    pub bits: Cells,
    pub len: usize,
}

impl Message {
    /// The line as it is, after a 0.
    #[inline(always)]
    pub fn plain(line: &Line) -> Self {
        let mut bits = Cells::ZERO;
        for (at, word) in line.0.into_iter().enumerate() {
            (bits.0[at], bits.0[at + 1]) = (bits.0[at] | word << 1, word >> 63);
        }
        Self { bits, len: 1 + Line::BITS }
    }

    /// The line in one layer, after room for the header.
    #[inline(always)]
    pub fn compressed(knowledge: Knowledge, line: &Line) -> Self {
        let mut writer = Writer::after(knowledge.book, &Cells::ZERO, HEADER);
        if line.is_zero() {
            writer.literal(0, EDITION);
        } else {
            writer.literal(knowledge.book.edition as u64 + 1, EDITION);
            Layer::new(knowledge, None, line).write(&mut writer);
            writer.literal(0, 1);
        }
        writer.message()
    }

    /// It, saying that it has this level. A plain one has no header.
    #[inline(always)]
    pub fn labelled(mut self, level: usize) -> Self {
        if level != PLAIN {
            self.bits.put(0, HEADER, Levels::header(level));
        }
        self
    }
}
