//! The archives that a trace may be wrapped in.

use liblzma::stream::{CONCATENATED, Stream};
use std::io::{self, BufReader, Cursor, Read, Write};
use std::path::Path;

/// The most memory that an xz archive may ask for. One from `xz -9` takes 65 MiB. Zstandard's own
/// limit is 128 MiB.
const XZ_MEMORY: u64 = 512 << 20;

/// How a trace's text is compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// Plain text.
    None,
    /// Zstandard.
    Zstd,
    /// gzip.
    Gzip,
    /// xz.
    Xz,
}

pub(crate) type Input = Box<dyn Read + Send>;

impl Compression {
    /// The compression that a file's name asks for.
    pub fn of_name(path: &Path) -> Self {
        match path.extension().map(|ending| ending.to_ascii_lowercase()) {
            Some(ending) if ending == "zst" || ending == "zstd" => Self::Zstd,
            Some(ending) if ending == "gz" => Self::Gzip,
            Some(ending) if ending == "xz" => Self::Xz,
            _ => Self::None,
        }
    }

    /// The name in results and messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Zstd => "zstd",
            Self::Gzip => "gzip",
            Self::Xz => "xz",
        }
    }

    /// Recognises an archive by its first bytes, and reads all of its members in turn.
    pub(crate) fn open(mut input: Input) -> io::Result<(Self, Input)> {
        let mut magic = Vec::new();
        input.by_ref().take(4).read_to_end(&mut magic)?;
        let whole = Cursor::new(magic.clone()).chain(input);
        let buffered = |input| BufReader::with_capacity(1 << 17, input);
        Ok(match magic[..] {
            // The second pattern is a skippable frame, with which pzstd starts.
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
                (Self::Zstd, Box::new(zstd::Decoder::with_buffer(buffered(whole))?))
            }
            [0x1f, 0x8b, ..] => {
                (Self::Gzip, Box::new(flate2::bufread::MultiGzDecoder::new(buffered(whole))))
            }
            [0xfd, b'7', b'z', b'X'] => {
                let stream = Stream::new_stream_decoder(XZ_MEMORY, CONCATENATED)?;
                (
                    Self::Xz,
                    Box::new(liblzma::bufread::XzDecoder::new_stream(buffered(whole), stream)),
                )
            }
            _ => (Self::None, Box::new(whole)),
        })
    }

    pub(crate) fn create<'a>(self, out: &'a mut dyn Write) -> io::Result<Box<dyn Archive + 'a>> {
        Ok(match self {
            Self::None => Box::new(out),
            Self::Zstd => {
                let mut encoder = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Box::new(encoder)
            }
            Self::Gzip => Box::new(flate2::write::GzEncoder::new(out, Default::default())),
            Self::Xz => Box::new(liblzma::write::XzEncoder::new(out, 3)),
        })
    }
}

/// An archive being written. Dropping one would end it too, but would hide a failed last write.
pub(crate) trait Archive: Write {
    fn end(self: Box<Self>) -> io::Result<()>;
}

impl Archive for &mut dyn Write {
    fn end(self: Box<Self>) -> io::Result<()> {
        (*self).flush()
    }
}

impl<W: Write> Archive for zstd::Encoder<'_, W> {
    fn end(self: Box<Self>) -> io::Result<()> {
        self.finish()?.flush()
    }
}

impl<W: Write> Archive for flate2::write::GzEncoder<W> {
    fn end(self: Box<Self>) -> io::Result<()> {
        self.finish()?.flush()
    }
}

impl<W: Write> Archive for liblzma::write::XzEncoder<W> {
    fn end(self: Box<Self>) -> io::Result<()> {
        self.finish()?.flush()
    }
}
