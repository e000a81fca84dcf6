//! A trace as columns of differences in an xz archive, which is a third of the size of its text in
//! one. Only the data of reads is lost.

use crate::Error;
use itertools::izip;
use nonvol_codec::Line;
use nonvol_trace::{Compression, Op, Reader, Request, Writer, record};
use prost::Message;
use rustc_hash::FxHashMap;
use std::{array, convert::identity, io};

const VERSION: u32 = 1;
const VALID: &str = "the built-in recordings are valid";

#[derive(Message)]
struct Columns {
    #[prost(uint32, tag = "1")]
    version: u32,
    /// For each request, twice the cycles since the last, plus 1 for a write.
    #[prost(sint64, repeated, tag = "2")]
    waits: Vec<i64>,
    /// Its distance in lines from the last request of its kind.
    #[prost(sint64, repeated, tag = "3")]
    strides: Vec<i64>,
    #[prost(uint32, repeated, tag = "4")]
    threads: Vec<u32>,
    /// For each write, its data.
    #[prost(bytes, tag = "5")]
    data: Vec<u8>,
    /// The bits in which its old data differs from what was last written there.
    #[prost(bytes, tag = "6")]
    surprises: Vec<u8>,
}

fn xor(a: Line, b: Line) -> Line {
    Line(array::from_fn(|i| a.0[i] ^ b.0[i]))
}

/// Packs a trace for building in. Its clock is made to start at 0.
pub fn pack(trace: &mut Reader) -> Result<Vec<u8>, Error> {
    let mut columns = Columns { version: VERSION, ..Default::default() };
    let (mut cycle, mut lines, mut image) = (None, [0; 2], FxHashMap::default());
    while let Some(requests) = trace.next_batch()? {
        for request in requests {
            let (is_write, now, line) =
                (request.op == Op::Write, request.cycle as i64, request.line() as i64);
            columns.waits.push(2 * (now - cycle.replace(now).unwrap_or(now)) + i64::from(is_write));
            columns.strides.push(line - std::mem::replace(&mut lines[usize::from(is_write)], line));
            columns.threads.push(request.thread);
            if is_write {
                let last = image.insert(line, request.data).unwrap_or_default();
                columns.data.extend(request.data.to_bytes());
                columns.surprises.extend(xor(request.old, last).to_bytes());
            }
        }
    }
    liblzma::encode_all(&columns.encode_to_vec()[..], 6)
        .map_err(Error::in_file(trace.name().as_ref()))
}

/// The trace as text in a zstd archive.
pub(super) fn unpack(packed: &[u8]) -> Vec<u8> {
    let columns = Columns::decode(&liblzma::decode_all(packed).expect(VALID)[..]).expect(VALID);
    assert_eq!(columns.version, VERSION, "{VALID}");
    let mut trace = Vec::new();
    record::save(&mut trace, Compression::Zstd, identity, |writer| write(&columns, writer))
        .expect(VALID);
    trace
}

fn write(columns: &Columns, writer: &mut Writer) -> io::Result<()> {
    let mut writes = izip!(columns.data.as_chunks().0, columns.surprises.as_chunks().0);
    let (mut cycle, mut lines, mut image) = (0, [0; 2], FxHashMap::default());
    for (wait, stride, &thread) in izip!(&columns.waits, &columns.strides, &columns.threads) {
        let line = &mut lines[(wait & 1) as usize];
        (cycle, *line) = (cycle + (wait >> 1), *line + stride);
        let address = *line as u64 * Line::BYTES as u64;
        let mut request = Request { cycle: cycle as u64, address, thread, ..Default::default() };
        if wait & 1 == 1 {
            let (data, surprise) = writes.next().expect(VALID);
            (request.op, request.data) = (Op::Write, Line::from_bytes(data));
            let last = image.insert(*line, request.data).unwrap_or_default();
            request.old = xor(Line::from_bytes(surprise), last);
        }
        writer.write(&request)?;
    }
    Ok(())
}
