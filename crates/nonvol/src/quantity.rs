//! Option values that carry a unit.

use serde::Deserialize;
use std::str::FromStr;

/// A value in a TOML file or from Python, which may be a bare number.
#[derive(Deserialize)]
#[serde(untagged)]
enum Written {
    Number(f64),
    Text(String),
}

impl Written {
    fn parse<T: FromStr>(self) -> Result<T, T::Err> {
        match self {
            Self::Number(number) => number.to_string().parse(),
            Self::Text(text) => text.parse(),
        }
    }
}

/// A size such as `512KiB`. As is usual for memory, `512KB` and `512K` mean the same.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Written")]
pub struct Bytes(pub u64);

impl FromStr for Bytes {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // The library overflows when it rounds twenty digits.
        let is_short = text.bytes().filter(u8::is_ascii_digit).count() < 20;
        let bytes = is_short.then(|| parse_size::Config::new().with_binary().parse_size(text));
        bytes.and_then(Result::ok).map(Self).ok_or("expected a size such as 512KiB or 16MiB")
    }
}

impl TryFrom<Written> for Bytes {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        written.parse()
    }
}

/// A frequency such as `2GHz`, `48MHz` or `2e9`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Written")]
pub struct Hertz(pub f64);

impl FromStr for Hertz {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_lowercase();
        let number = text.trim_end_matches(char::is_alphabetic);
        let value: f64 = number.trim().parse().unwrap_or(f64::NAN);
        let unit = match &text[number.len()..] {
            // No processor runs this slowly, and other tools mean MHz or GHz by such a number.
            "" if value < 1e4 => return Err("give the unit, as in 2GHz or 2000MHz"),
            "" | "hz" => 1.0,
            "k" | "khz" => 1e3,
            "m" | "mhz" => 1e6,
            "g" | "ghz" => 1e9,
            _ => f64::NAN,
        };
        let hertz = Some(value * unit).filter(|hertz| *hertz > 0.0 && hertz.is_finite());
        hertz.map(Self).ok_or("expected a frequency such as 2GHz or 48MHz")
    }
}

impl TryFrom<Written> for Hertz {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        written.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_read_as_people_write_them() {
        for text in ["2GHz", "2 ghz", "2000MHz", "2G", "2e9", "2000000000Hz"] {
            assert_eq!(text.parse(), Ok(Hertz(2e9)), "{text}");
        }
        for text in ["2", "2000", "-1GHz", "2GB", "fast", "inf", ""] {
            assert!(text.parse::<Hertz>().is_err(), "{text}");
        }
        for text in ["184467440737095516155", "1.84467440737095516155GiB", "16 pages", ""] {
            assert!(text.parse::<Bytes>().is_err(), "{text}");
        }
        for json in ["\"16MiB\"", "\"16 MB\"", "\"16m\"", "16777216"] {
            assert_eq!(serde_json::from_str::<Bytes>(json).unwrap(), Bytes(16 << 20), "{json}");
        }
    }
}
