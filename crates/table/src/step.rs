//! Cuts time into steps.

use crate::clock::{DAY, EPOCH};
use jiff::{SignedDuration, Span, SpanRelativeTo, Unit};
use std::{fmt, str::FromStr};

/// The length of a step, written as `1d`, `10min`, `2w`, `1mo` or a plain number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// So much of a time that is a plain number.
    Number(f64),
    /// So many seconds. Days begin at midnight, and weeks on Monday.
    Seconds(f64),
    /// So many calendar months.
    Months(i32),
}

impl Step {
    /// A day.
    pub const DAY: Self = Self::Seconds(DAY);

    /// Whether it cuts dates, and not plain numbers.
    pub fn is_dated(self) -> bool {
        !matches!(self, Self::Number(_))
    }

    /// The number of the step that one of some [`Times`](crate::Times) falls in.
    #[inline]
    pub fn tick(self, time: f64) -> i64 {
        match self {
            // 0.3 / 0.1 falls just short of 3.
            Self::Number(length) => (time / length + 1e-6).floor() as i64,
            // 1970 began on a Thursday.
            Self::Seconds(length) => ((time + 3.0 * DAY) / length).floor() as i64,
            Self::Months(months) => {
                let date = EPOCH.saturating_add(SignedDuration::from_secs(time.floor() as i64));
                (i64::from(date.year()) * 12 + i64::from(date.month()) - 1) / i64::from(months)
            }
        }
    }
}

impl FromStr for Step {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let of_span = |span: Span| {
            let months = i32::from(span.get_years()) * 12 + span.get_months();
            let rest = span.years(0).months(0);
            match (months, rest.total((Unit::Second, SpanRelativeTo::days_are_24_hours())).ok()?) {
                (0, seconds @ 1e-6..) => Some(Self::Seconds(seconds)),
                (1.., 0.0) => Some(Self::Months(months)),
                _ => None,
            }
        };
        let step = match text.trim().parse() {
            Ok(length @ 1e-12..1e18) => Some(Self::Number(length)),
            _ => text.trim().to_ascii_lowercase().parse().ok().and_then(of_span),
        };
        step.ok_or("expected a length of time such as 1d, 10min, 2w or 1mo, or a number above 0")
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Number(length) => write!(out, "{length}"),
            Self::Months(months) => write!(out, "{months}mo"),
            Self::Seconds(length) => {
                let units = [(DAY, "d"), (3600.0, "h"), (60.0, "min")];
                let whole = units.into_iter().find(|(unit, _)| length % unit == 0.0);
                let (unit, name) = whole.unwrap_or((1.0, "s"));
                write!(out, "{}{name}", length / unit)
            }
        }
    }
}
