//! The fields of a line of text.

use crate::Op;

/// The text that is left.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a>(pub &'a [u8]);

/// The value of each byte as a digit, or 255.
const DIGIT: [u8; 256] = {
    let mut table = [u8::MAX; 256];
    let mut byte = 0;
    while byte < 256 {
        if let Some(digit) = (byte as u8 as char).to_digit(16) {
            table[byte] = digit as u8;
        }
        byte += 1;
    }
    table
};

#[inline(always)]
pub(crate) fn ends_field(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b'#' | b';')
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn skip_blanks(&mut self) {
        while let [b' ' | b'\t', rest @ ..] = self.0 {
            self.0 = rest;
        }
    }

    #[inline(always)]
    pub fn skip_hex_prefix(&mut self) {
        self.skip_blanks();
        if let [b'0', b'x' | b'X', rest @ ..] = self.0 {
            self.0 = rest;
        }
    }

    /// Whether only blanks or a comment are left on this line.
    #[inline(always)]
    pub fn at_line_end(&mut self) -> bool {
        self.skip_blanks();
        matches!(self.0, [] | [b'\n' | b'\r' | b'#' | b';', ..] | [b'/', b'/', ..])
    }

    #[inline(always)]
    pub fn skip_line(&mut self) {
        let len = self.0.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
        self.0 = match &self.0[len.unwrap_or(self.0.len())..] {
            [b'\r', b'\n', rest @ ..] | [_, rest @ ..] | rest => rest,
        };
    }

    #[inline(always)]
    pub fn field(&mut self) -> &'a [u8] {
        self.skip_blanks();
        let field;
        (field, self.0) =
            self.0.split_at(self.0.iter().position(ends_field).unwrap_or(self.0.len()));
        field
    }

    /// The number that starts here. The error is the field that is not one.
    #[inline(always)]
    pub fn number<const RADIX: u8>(&mut self) -> Result<u64, &'a [u8]> {
        let (mut value, mut rest) = (0u64, self.0);
        while let [byte, after @ ..] = rest
            && DIGIT[usize::from(*byte)] < RADIX
        {
            let digit = DIGIT[usize::from(*byte)];
            (value, rest) = (value.wrapping_mul(RADIX.into()).wrapping_add(digit.into()), after);
        }
        let digits = &self.0[..self.0.len() - rest.len()];
        let overflow = digits.len() > 16
            && u64::from_str_radix(&String::from_utf8_lossy(digits), RADIX.into()).is_err();
        if overflow || digits.is_empty() || !rest.first().is_none_or(ends_field) {
            return Err(if self.0.first().is_none_or(ends_field) { &[] } else { self.field() });
        }
        self.0 = rest;
        Ok(value)
    }

    #[inline(always)]
    pub fn hexadecimal_address(&mut self) -> Result<u64, String> {
        self.skip_hex_prefix();
        self.number::<16>().map_err(|field| bad_number("address", "hexadecimal", field))
    }

    #[inline(always)]
    pub fn decimal(&mut self, name: &str) -> Result<u64, String> {
        self.skip_blanks();
        self.number::<10>().map_err(|field| bad_number(name, "decimal", field))
    }

    /// An address that is decimal, or hexadecimal after `0x`.
    #[inline(always)]
    pub fn address(&mut self) -> Result<u64, String> {
        self.skip_blanks();
        match self.0 {
            [b'0', b'x' | b'X', ..] => self.hexadecimal_address(),
            _ => self.decimal("address"),
        }
    }

    #[inline(always)]
    pub fn operation(&mut self) -> Result<Op, String> {
        match self.field() {
            b"R" | b"r" => Ok(Op::Read),
            b"W" | b"w" => Ok(Op::Write),
            b"" => Err("the line ends before its operation".into()),
            other => Err(format!("unknown operation {}; it must be R or W", quoted(other))),
        }
    }
}

#[cold]
fn bad_number(name: &str, kind: &str, field: &[u8]) -> String {
    match field {
        b"" => format!("the {name} is missing"),
        _ => format!("the {name} {} is not a {kind} number of 64 bits", quoted(field)),
    }
}

/// The start of a field, safe to print.
pub(crate) fn quoted(field: &[u8]) -> String {
    let (start, rest) = field.split_at(field.len().min(24));
    format!("`{}{}`", start.escape_ascii(), if rest.is_empty() { "" } else { "…" })
}
