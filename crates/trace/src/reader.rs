//! Streams the requests of a trace.

use crate::blocks::{BLOCK, Block, Blocks, Next};
use crate::{Compression, Dialect, Format, Request, Summary, Version, gem5::Packets, text::Parser};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::{self, Cursor, Read};

/// Why a trace could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{file}:{line}: {cause}")]
pub struct Error {
    /// The trace's name.
    pub file: String,
    /// The line at fault, from 1. In gem5's format it is the packet.
    pub line: u64,
    /// What is wrong there.
    pub cause: String,
}

/// The first place at which a trace's clock runs backwards.
#[derive(Default)]
pub(crate) struct ClockWatch {
    pub latest: u64,
    /// The line, its time, and the time before it.
    fault: Option<(u64, u64, u64)>,
}

impl ClockWatch {
    #[inline(always)]
    pub fn see(&mut self, time: u64, line: u64) {
        if time < self.latest {
            self.fault.get_or_insert((line, time, self.latest));
        }
        self.latest = time;
    }
}

enum Decoder {
    Text { blocks: Blocks, block: Block, parser: Parser },
    Packets(Packets),
}

/// A trace being read.
pub struct Reader {
    name: String,
    compression: Compression,
    decoder: Decoder,
    clock: ClockWatch,
    /// The requests of the current block, and whether the caller has had them.
    requests: Vec<Request>,
    delivered: bool,
    /// Whether a fault has ended the trace.
    failed: bool,
    summary: Summary,
}

impl Reader {
    /// Starts to read a trace, and learns its format. Messages call the trace `name`.
    pub fn new(name: impl Into<String>, input: impl Read + Send + 'static) -> Result<Self, Error> {
        Self::in_dialect(name, input, None)
    }

    /// The same, for a trace whose dialect may be known.
    pub fn in_dialect(
        name: impl Into<String>,
        input: impl Read + Send + 'static,
        dialect: Option<Dialect>,
    ) -> Result<Self, Error> {
        let name = name.into();
        let at_start = |cause| Error { file: name.clone(), line: 1, cause };
        let (compression, mut bytes) =
            Compression::open(Box::new(input)).map_err(|error| at_start(error.to_string()))?;
        let unreadable = |error| at_start(failure(compression, &error));
        let mut magic = Vec::new();
        bytes.by_ref().take(4).read_to_end(&mut magic).map_err(unreadable)?;
        let decoder = match (&magic[..], dialect) {
            (b"gem5", None | Some(Dialect::Gem5)) => {
                Decoder::Packets(Packets::new(bytes, compression))
            }
            (_, Some(Dialect::Gem5)) => {
                return Err(at_start("a gem5 trace starts with the bytes `gem5`".into()));
            }
            _ => {
                let whole = Cursor::new(magic).chain(bytes);
                let text = DecodeReaderBytesBuilder::new()
                    .utf8_passthru(true)
                    .strip_bom(true)
                    .build(whole);
                let blocks = Blocks::new(Box::new(text)).map_err(unreadable)?;
                Decoder::Text { blocks, block: Block::default(), parser: Parser::new(dialect) }
            }
        };
        let mut reader = Self {
            name,
            compression,
            decoder,
            clock: ClockWatch::default(),
            requests: Vec::new(),
            delivered: false,
            failed: false,
            summary: Summary::default(),
        };
        reader.refill()?;
        match reader.nvmain_format() {
            None if reader.requests.is_empty() => {
                Err(reader.fault("the trace holds no requests".into()))
            }
            _ => Ok(reader),
        }
    }

    /// The name given to [`Reader::new`].
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The simulator whose format the trace has.
    pub fn dialect(&self) -> Dialect {
        match &self.decoder {
            Decoder::Text { parser, .. } => parser.dialect.unwrap_or(Dialect::Nvmain),
            Decoder::Packets(_) => Dialect::Gem5,
        }
    }

    /// What the requests hold. Those of other simulators are like NVMain's without data.
    pub fn format(&self) -> Format {
        self.nvmain_format().unwrap_or(Format { version: Version::One, has_data: false })
    }

    /// The name of the format in results.
    pub fn format_name(&self) -> &'static str {
        self.nvmain_format().map_or(self.dialect().name(), Format::name)
    }

    fn nvmain_format(&self) -> Option<Format> {
        match &self.decoder {
            Decoder::Text { parser, .. } => parser.nvmain.format(),
            Decoder::Packets(_) => None,
        }
    }

    /// Refuses a trace whose clock has run backwards so far. A header starts a new clock.
    pub fn check_clock(&self) -> Result<(), Error> {
        let Some((line, time, before)) = self.clock.fault else { return Ok(()) };
        let cause = format!(
            "the clock runs backwards, from {before} to {time}, so the trace cannot be timed"
        );
        Err(Error { file: self.name.clone(), line, cause })
    }

    /// The archive around the text.
    pub fn compression(&self) -> Compression {
        self.compression
    }

    /// The totals of the requests read so far.
    pub fn summary(&self) -> Summary {
        self.summary
    }

    /// The next requests, of which there is at least one, or `None` at the end of the trace.
    pub fn next_batch(&mut self) -> Result<Option<&[Request]>, Error> {
        if std::mem::replace(&mut self.delivered, true) {
            self.refill()?;
        }
        Ok(Some(&self.requests[..]).filter(|requests| !requests.is_empty()))
    }

    fn refill(&mut self) -> Result<(), Error> {
        self.requests.clear();
        if !self.failed
            && let Err(cause) = self.decode()
        {
            // Nothing of a faulty block is given out, and the trace ends here.
            self.requests.clear();
            self.failed = true;
            return Err(self.fault(cause));
        }
        self.requests.iter().for_each(|request| self.summary.add(request));
        Ok(())
    }

    fn decode(&mut self) -> Result<(), String> {
        match &mut self.decoder {
            Decoder::Packets(packets) => {
                packets.read(&mut self.requests, &mut self.clock, &mut self.summary.skipped)
            }
            Decoder::Text { blocks, block, parser } => {
                while self.requests.is_empty() {
                    nonvol_interrupt::check();
                    match &block.next {
                        Next::More => blocks.advance(block),
                        Next::End => break,
                        Next::LongLine => {
                            return Err(format!("the line is longer than {} KiB", BLOCK >> 10));
                        }
                        Next::Failure(error) => return Err(failure(self.compression, error)),
                    }
                    parser.parse(block.text(), &mut self.requests, &mut self.clock)?;
                }
                Ok(())
            }
        }
    }

    fn fault(&self, cause: String) -> Error {
        let whole = match &self.decoder {
            Decoder::Text { parser, .. } => parser.lines,
            Decoder::Packets(packets) => packets.count,
        };
        Error { file: self.name.clone(), line: whole + 1, cause }
    }
}

/// Why the bytes of a trace could not be read.
pub(crate) fn failure(compression: Compression, error: &io::Error) -> String {
    // Both libraries say so in words alone.
    let is_greedy = error.to_string().contains("memory");
    let fault =
        if is_greedy { "has too large a window; unpack it first" } else { "is cut off or damaged" };
    match compression {
        Compression::None => error.to_string(),
        archive => format!("the {} archive {fault}: {error}", archive.name()),
    }
}
