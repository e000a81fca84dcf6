//! A column of times: plain numbers, or dates in any usual spelling.

use crate::{Error, Row, Step};
use jiff::civil::{Date, DateTime, Weekday};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{Offset, TimeZone};
use rustc_hash::FxHashMap;
use std::str::FromStr;

/// Spellings that can be read in one way only. Dots follow the day wherever they are used.
#[rustfmt::skip]
const DATES: [&str; 25] = [
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y",
    "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %y", "%d. %B %Y", "%d/%b/%Y",
    "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y",
    "%A, %B %d, %Y", "%A, %d %B %Y", "%a, %d %b %Y",
    "%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y", "%G-W%V",
];
/// Spellings with the day first, each with its twin that has the month first.
const TWINS: [[&str; 2]; 4] = [
    ["%d/%m/%Y", "%m/%d/%Y"],
    ["%d/%m/%y", "%m/%d/%y"],
    ["%d-%m-%Y", "%m-%d-%Y"],
    ["%d-%m-%y", "%m-%d-%y"],
];
const HOURS: [&str; 5] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%I %p"];
const OFFSETS: [&str; 3] = ["%:z", "%z", "%:::z"];
/// How many spellings are remembered. Most logs repeat a few dates.
const REMEMBERED: usize = 4096;

pub(crate) const DAY: f64 = 86_400.0;
pub(crate) const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// How to read a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// As the first of February. Its name is `dmy`.
    DayFirst,
    /// As January the second. Its name is `mdy`.
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.trim().to_ascii_lowercase().as_str() {
            "dmy" => Ok(Self::DayFirst),
            "mdy" => Ok(Self::MonthFirst),
            _ => Err("expected dmy or mdy"),
        }
    }
}

/// The times that a [`Clock`] has read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Times {
    /// In the order of reading.
    pub values: Vec<f64>,
    /// Whether they are seconds since 1970 on the zone's wall clock, and not plain numbers.
    pub dated: bool,
}

/// Collects times. Whether the day or the month comes first may show only in a later row.
pub struct Clock {
    zone: TimeZone,
    order: Option<DateOrder>,
    times: Times,
    remembered: FxHashMap<Box<str>, [Option<f64>; 2]>,
    /// While the order is unknown, the first doubtful row, and what each time from there on gains
    /// if the month comes first.
    doubt: Option<(Error, Vec<i32>)>,
}

impl Clock {
    /// Times with an offset are moved to the named zone, or else to UTC. Others stay as written.
    pub fn new(order: Option<DateOrder>, zone: Option<&str>) -> Result<Self, String> {
        let zone = zone.map_or(Ok(TimeZone::UTC), TimeZone::get).map_err(|e| e.to_string())?;
        let (times, remembered) = Default::default();
        Ok(Self { zone, order, times, remembered, doubt: None })
    }

    /// Reads one more time.
    #[inline]
    pub fn push(&mut self, row: Row, column: usize) -> Result<(), Error> {
        if self.times.values.is_empty() {
            self.times.dated = row.is_text(column);
        }
        let time = match self.times.dated {
            true => self.date(row, column)?,
            false => row.number(column)?.ok_or_else(|| row.error(column, "there is no time"))?,
        };
        self.times.values.push(time);
        Ok(())
    }

    /// A clock for later rows, which another thread can read meanwhile.
    pub fn fork(&self) -> Self {
        let (times, remembered) = Default::default();
        Self { zone: self.zone.clone(), order: self.order, times, remembered, doubt: None }
    }

    /// Takes the times of a fork, unless they depend on what either clock has learned since. Their
    /// rows must then be pushed here.
    pub fn append(&mut self, later: Self) -> bool {
        let agrees = (self.times.dated, self.order) == (later.times.dated, later.order)
            && self.doubt.is_none()
            && later.doubt.is_none();
        if agrees {
            self.times.values.extend(later.times.values);
        }
        agrees
    }

    fn date(&mut self, row: Row, column: usize) -> Result<f64, Error> {
        let text = row.text(column);
        let failed = |cause: &str| row.refusal(column, cause);
        let readings = self.remembered.get(text).copied().unwrap_or_else(|| {
            let readings = self.readings(text);
            if self.remembered.len() < REMEMBERED {
                self.remembered.insert(text.into(), readings);
            }
            readings
        });
        match (self.order, readings) {
            (_, [None, None]) => {
                Err(failed("is not a date such as 2024-03-29 or 29/03/2024 17:05"))
            }
            (Some(order), _) => readings[order as usize].ok_or_else(|| {
                failed(["cannot have the day first", "cannot have the month first"][order as usize])
            }),
            (None, [Some(day_first), Some(month_first)]) => {
                if day_first != month_first && self.doubt.is_none() {
                    let cause = "is ambiguous, and no date shows whether the day or the month \
                                 comes first; give --dates dmy or --dates mdy";
                    self.doubt = Some((failed(cause), Vec::new()));
                }
                if let Some((_, gains)) = &mut self.doubt {
                    gains.push((month_first - day_first).round() as i32);
                }
                Ok(day_first)
            }
            (None, [Some(time), None]) => {
                (self.order, self.doubt) = (Some(DateOrder::DayFirst), None);
                Ok(time)
            }
            (None, [None, Some(time)]) => {
                self.order = Some(DateOrder::MonthFirst);
                let gains = self.doubt.take().into_iter().flat_map(|(_, gains)| gains).rev();
                let doubtful = self.times.values.iter_mut().rev().zip(gains);
                doubtful.for_each(|(time, gain)| *time += f64::from(gain));
                Ok(time)
            }
        }
    }

    /// The time if the day comes first, and if the month does.
    fn readings(&self, text: &str) -> [Option<f64>; 2] {
        let read = |format| self.read(format, text);
        let twins = || TWINS.iter().map(|twins| twins.map(read)).find(|it| *it != [None; 2]);
        let certain = DATES.into_iter().find_map(read).map(|time| [Some(time); 2]);
        certain.or_else(twins).unwrap_or_default()
    }

    fn read(&self, format: &str, text: &str) -> Option<f64> {
        let (mut date, rest) = prefix(format, text)?;
        // A week or a month stands for its first day.
        if date.iso_week().is_some() {
            date.set_weekday(Some(Weekday::Monday));
        } else if date.day().is_none() && rest.is_empty() {
            date.set_day(Some(1)).ok()?;
        }
        // `%Y` also takes the two digits that are meant for `%y`.
        let date = date.to_date().ok().filter(|date| date.year() >= 1000)?;
        if rest.is_empty() {
            return Some(seconds(date.into()));
        }
        let rest = rest.strip_prefix(['T', 't', ' ', ','])?.trim_start();
        let (hour, rest) = HOURS.iter().find_map(|format| prefix(format, rest))?;
        let written = date.to_datetime(hour.to_time().ok()?);
        let offset = match rest.trim_start() {
            "" => return Some(seconds(written)),
            "Z" | "z" | "UTC" | "GMT" => Offset::UTC,
            rest => OFFSETS.iter().find_map(|it| BrokenDownTime::parse(it, rest).ok()?.offset())?,
        };
        Some(seconds(self.zone.to_datetime(offset.to_timestamp(written).ok()?)))
    }

    /// All the times of the table `name`, which must have some, and of a kind that `step` can cut.
    ///
    /// Numbers that all read as 20240329 or 202403 do are dates. If the step is one of dates, or if
    /// there is none and dates are `likely`, so are Unix times in seconds or milliseconds, and the
    /// day numbers of spreadsheets.
    pub fn finish(self, name: &str, step: Option<Step>, likely: bool) -> Result<Times, Error> {
        let wanted = step.map(Step::is_dated);
        let times = self.decoded(wanted.unwrap_or(likely))?;
        let fault = match (times.dated, wanted) {
            _ if times.values.is_empty() => "there are no rows under the header",
            (true, Some(false)) => "for dates, --step needs a unit, as in 1d",
            (false, Some(true)) => "the times are plain numbers, so --step must be one too",
            _ => return Ok(times),
        };
        Err(Error(format!("{name}: {fault}")))
    }

    fn decoded(self, dates_wanted: bool) -> Result<Times, Error> {
        if let Some((error, _)) = self.doubt {
            return Err(error);
        }
        let Times { mut values, dated } = self.times;
        let unix = |seconds_since: f64| {
            let instant = jiff::Timestamp::from_millisecond((seconds_since * 1e3) as i64).ok();
            instant.filter(|_| seconds_since > 3e8).map(|at| seconds(self.zone.to_datetime(at)))
        };
        let codes: [&dyn Fn(f64) -> Option<f64>; 4] = [
            &compact_date,
            &|number| unix(number).filter(|_| number < 1e10),
            &|number| unix(number / 1e3),
            &|days| (2e4..8e4).contains(&days).then(|| ((days - 25_569.0) * DAY).round()),
        ];
        let tried = match (dated, dates_wanted) {
            (true, _) => &[][..],
            (false, false) => &codes[..1],
            (false, true) => &codes[..],
        };
        let code = tried.iter().find(|code| values.iter().all(|&number| code(number).is_some()));
        if let Some(code) = code {
            values.iter_mut().for_each(|value| *value = code(*value).unwrap_or(*value));
        }
        Ok(Times { values, dated: dated || code.is_some() })
    }
}

fn prefix<'t>(format: &str, text: &'t str) -> Option<(BrokenDownTime, &'t str)> {
    let (parts, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    Some((parts, text.get(length..)?))
}

fn seconds(time: DateTime) -> f64 {
    time.duration_since(EPOCH).as_secs_f64()
}

fn compact_date(number: f64) -> Option<f64> {
    let digits = if number < 1e6 { number * 100.0 + 1.0 } else { number };
    let digits = (number.fract() == 0.0 && (1.9e7..2.2e7).contains(&digits)).then_some(digits)?;
    let [year, month, day] = [digits / 1e4, digits / 1e2 % 1e2, digits % 1e2];
    Some(seconds(Date::new(year as i16, month as i8, day as i8).ok()?.into()))
}
