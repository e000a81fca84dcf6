//! NVMain's text format: `CYCLE R|W ADDRESS DATA [OLDDATA] THREAD`.

use crate::cursor::{Cursor, ends_field, quoted};
use crate::{Op, Request};
use core::fmt::NumBuffer;
use nonvol_codec::Line;

const DIGITS: usize = 2 * Line::BYTES;
/// A field longer than this is data, not a thread.
const THREAD_DIGITS: usize = 10;

/// A version of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// Requests carry DATA.
    Zero,
    /// The file starts with `NVMV1`, and OLDDATA follows DATA.
    One,
}

/// What the requests of a trace hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The version.
    pub version: Version,
    /// NVMain leaves the data fields empty when it does not simulate data.
    pub has_data: bool,
}

impl Format {
    /// The name in results.
    pub fn name(self) -> &'static str {
        match self.version {
            Version::Zero => "nvmain-v0",
            Version::One => "nvmain-v1",
        }
    }

    pub(crate) fn header(self) -> &'static [u8] {
        // NVMain takes any first line as the header, so a version 0 file needs one too, or NVMain
        // loses its first request.
        match self.version {
            Version::Zero => b"NVMV0\n",
            Version::One => b"NVMV1\n",
        }
    }

    pub(crate) fn print(self, request: &Request, out: &mut Vec<u8>) {
        out.extend_from_slice(request.cycle.format_into(&mut NumBuffer::new()).as_bytes());
        out.extend_from_slice(if request.op == Op::Write { b" W 0x" } else { b" R 0x" });
        let mut address = const_hex::Buffer::<8>::new();
        let leading_zeros = (request.address | 1).leading_zeros() as usize / 4;
        out.extend_from_slice(
            &address.format(&request.address.to_be_bytes()).as_bytes()[leading_zeros..],
        );
        out.push(b' ');
        let fields = usize::from(self.has_data) * (1 + usize::from(self.version == Version::One));
        for line in &[request.data, request.old][..fields] {
            out.extend_from_slice(
                const_hex::Buffer::<64>::new().format(&line.to_bytes()).as_bytes(),
            );
            out.push(b' ');
        }
        out.extend_from_slice(request.thread.format_into(&mut NumBuffer::new()).as_bytes());
        out.push(b'\n');
    }
}

/// Parses a trace a line at a time. The header and the first request fix the format.
#[derive(Default)]
pub(crate) struct Parser {
    version: Option<Version>,
    has_data: Option<bool>,
}

impl Parser {
    /// The format, once a header or a request has been seen.
    pub fn format(&self) -> Option<Format> {
        Some(Format { version: self.version?, has_data: self.has_data.unwrap_or(true) })
    }

    /// Appends the request on a line, and says whether the line is a header instead.
    #[inline(always)]
    pub fn line(
        &mut self,
        cursor: &mut Cursor,
        requests: &mut Vec<Request>,
    ) -> Result<bool, String> {
        if !cursor.0[0].is_ascii_digit() {
            return self.header(cursor.field()).map(|()| true);
        }
        // Filling it in place saves two copies of its data.
        let at = requests.len();
        requests.push(Request::default());
        self.request(cursor, &mut requests[at]).map(|()| false)
    }

    /// A header may come again, as it does in traces joined end to end.
    fn header(&mut self, field: &[u8]) -> Result<(), String> {
        let version = match &field.to_ascii_uppercase()[..] {
            b"NVMV0" => Version::Zero,
            b"NVMV1" => Version::One,
            [b'N', b'V', b'M', b'V', ..] => {
                return Err(format!(
                    "unknown version {}; nonvol reads NVMV0 and NVMV1",
                    quoted(field)
                ));
            }
            _ => return Err(bad_cycle(field)),
        };
        if *self.version.get_or_insert(version) != version {
            return Err(format!("the version changes to {} within the trace", quoted(field)));
        }
        Ok(())
    }

    #[inline(always)]
    fn request(&mut self, cursor: &mut Cursor, request: &mut Request) -> Result<(), String> {
        request.cycle = cursor.number::<10>().map_err(bad_cycle)?;
        request.op = cursor.operation()?;
        request.address = cursor.hexadecimal_address()?;

        if *self.has_data.get_or_insert_with(|| cursor.data_follows()) {
            cursor.data("DATA", &mut request.data)?;
        }
        let implied = || if cursor.data_follows() { Version::One } else { Version::Zero };
        if *self.version.get_or_insert_with(implied) == Version::One && self.has_data == Some(true)
        {
            cursor.data("OLDDATA", &mut request.old)?;
        }
        request.thread = cursor.thread()?;
        Ok(())
    }
}

impl Cursor<'_> {
    /// Whether the next field is data, whole or not. A thread is short, decimal and last.
    fn data_follows(mut self) -> bool {
        if self.at_line_end() {
            return false;
        }
        let field = self.field();
        field.len() > THREAD_DIGITS || !field.iter().all(u8::is_ascii_digit) || !self.at_line_end()
    }

    /// The length is known, so the digits are decoded as vectors with no search for their end.
    #[inline(always)]
    fn data(&mut self, name: &str, line: &mut Line) -> Result<(), String> {
        self.skip_hex_prefix();

        if let Some((digits, rest)) = self.0.split_at_checked(DIGITS)
            && rest.first().is_none_or(ends_field)
            && const_hex::decode_to_slice(digits, bytemuck::bytes_of_mut(line)).is_ok()
        {
            self.0 = rest;
            line.0.iter_mut().for_each(|word| *word = u64::from_le(*word));
            return Ok(());
        }
        Err(bad_data(name, self.field()))
    }

    #[inline(always)]
    fn thread(&mut self) -> Result<u32, String> {
        if self.at_line_end() {
            return Ok(0);
        }
        let mut start = *self;
        let thread = self.number::<10>().ok().and_then(|thread| thread.try_into().ok());
        thread
            .filter(|_| start.0.len() - self.0.len() <= THREAD_DIGITS)
            .ok_or_else(|| bad_thread(start.field()))
    }
}

#[cold]
fn bad_thread(field: &[u8]) -> String {
    match field.len() {
        DIGITS.. => "the line has more data fields than the trace's start gives".into(),
        _ => format!("the thread {} is not a decimal number of 32 bits", quoted(field)),
    }
}

#[cold]
fn bad_cycle(field: &[u8]) -> String {
    let form = "an NVMain trace has lines of the form `CYCLE R|W ADDRESS DATA [OLDDATA] THREAD`";
    format!("{} is not a decimal cycle of 64 bits; {form}", quoted(field))
}

#[cold]
fn bad_data(name: &str, field: &[u8]) -> String {
    match field.iter().position(|byte| !byte.is_ascii_hexdigit()) {
        Some(at) => {
            format!("{name} holds {}, which is not a hexadecimal digit", quoted(&field[at..=at]))
        }
        None if field.is_empty() => format!("{name} is missing"),
        None => format!("{name} must have {DIGITS} hexadecimal digits, and has {}", field.len()),
    }
}
