//! Numbers with a decimal point or a decimal comma, and with or without thousands marks.

/// What R, pandas, databases and spreadsheets write in place of a value.
const MISSING: [&str; 8] = ["", "nan", "na", "n/a", "#n/a", "null", "-", "?"];

/// A table's decimal mark.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mark {
    Point,
    Comma,
    /// No cell shows it, so 1.234 is taken as written and 1,234 is ambiguous.
    LikelyPoint,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Fault {
    Text,
    Infinite,
    Ambiguous,
}

impl Mark {
    /// The mark of a number that can be read in only one way.
    pub fn shown_by(text: &str) -> Option<Self> {
        match (read(text, '.', ','), read(text, ',', '.')) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }
}

#[inline]
pub(crate) fn parse(text: &str, mark: Option<Mark>) -> Result<Option<f64>, Fault> {
    match text.parse::<f64>() {
        Ok(number)
            if number.is_finite()
                && (matches!(mark, Some(Mark::Point | Mark::LikelyPoint))
                    || !text.contains('.')) =>
        {
            Ok(Some(number))
        }
        _ => parse_marked(text, mark),
    }
}

fn parse_marked(text: &str, mark: Option<Mark>) -> Result<Option<f64>, Fault> {
    if MISSING.iter().any(|word| word.eq_ignore_ascii_case(text)) {
        return Ok(None);
    }
    let number = match (read(text, '.', ','), read(text, ',', '.'), mark) {
        (None, None, _) => return Err(Fault::Text),
        (Some(point), Some(comma), _) if point == comma => point,
        (Some(number), None, _) | (Some(number), _, Some(Mark::Point)) => number,
        (None, Some(number), _) | (_, Some(number), Some(Mark::Comma)) => number,
        _ => return Err(Fault::Ambiguous),
    };
    if number.is_finite() { Ok(Some(number)) } else { Err(Fault::Infinite) }
}

fn read(text: &str, decimal: char, thousands: char) -> Option<f64> {
    let is_mark = |c| [thousands, ' ', '\u{a0}', '\u{202f}', '\''].contains(&c);
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let mut groups = whole.trim_start_matches(['-', '+', '−']).split(is_mark);
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let first = groups.next()?;
    let may_lead = (1..=3).contains(&first.len()) && !first.starts_with('0') && is_digits(first);
    if fraction.contains(is_mark) || !groups.all(|g| may_lead && g.len() == 3 && is_digits(g)) {
        return None;
    }
    let (mut plain, mut len) = ([0; 64], 0);
    for c in text.chars().filter(|&c| !is_mark(c)) {
        *plain.get_mut(len)? = match c {
            '−' => b'-',
            _ if c == decimal => b'.',
            _ => c.try_into().ok()?,
        };
        len += 1;
    }
    str::from_utf8(&plain[..len]).ok()?.parse().ok()
}
