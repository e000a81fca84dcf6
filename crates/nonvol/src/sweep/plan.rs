//! The plan of a sweep, and the points of its grid.

use super::trade_off::TradeOff;
use crate::commands::{self, Entry, Parameter};
use crate::{Command, Error, input};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use toml::Spanned;

/// The version of the plan's format.
const VERSION: u32 = 1;
/// The longest plan, in MiB.
const LONGEST: u64 = 16;
const MOST_POINTS: usize = 100_000;

type Section = BTreeMap<Spanned<String>, toml::Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: Option<u32>,
    command: Spanned<String>,
    #[serde(default)]
    options: Section,
    #[serde(default)]
    grid: Section,
    #[serde(default)]
    plot: Vec<TradeOff>,
}

/// The whole numbers from one to another, both included.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Range {
    from: i64,
    to: i64,
    step: Option<std::num::NonZeroUsize>,
}

/// A command, the options that all points share, and those that vary.
pub struct Plan {
    pub(super) file: Option<PathBuf>,
    /// The absolute folder to which its paths are relative.
    pub(super) folder: PathBuf,
    pub(super) command: &'static Entry,
    pub(super) parameters: Vec<Parameter>,
    shared: Map<String, Value>,
    /// Each varying option with its values. The last varies fastest.
    pub(super) grid: Vec<(String, Vec<Value>)>,
    pub(super) trade_offs: Vec<TradeOff>,
}

/// A fault, and the offset in the plan's text at which it lies.
type Fault = (usize, String);

fn fault_at<T, E: Display>(place: &Spanned<T>) -> impl Fn(E) -> Fault {
    move |cause| (place.span().start, cause.to_string())
}

impl Plan {
    /// Reads a TOML file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = input::parse(path, LONGEST, |text| Ok::<_, Error>(text.to_owned()))?;
        let folder = std::path::absolute(path).map_err(Error::in_file(path))?.with_file_name("");
        let plan = Self::parse(&text, folder).map_err(|(offset, cause)| {
            let line = text[..offset].matches('\n').count() + 1;
            Error::Input(format!("{}:{line}: {cause}", path.display()))
        })?;
        Ok(Self { file: Some(path.into()), ..plan })
    }

    /// Takes a map with the keys of a file. Its paths are relative to the current folder.
    pub fn from_map(map: &Map<String, Value>) -> Result<Self, Error> {
        let invalid = |cause: &dyn Display| Error::Usage(format!("the plan: {cause}"));
        let text = toml::to_string(map).map_err(|cause| invalid(&cause))?;
        let folder = std::env::current_dir().map_err(Error::in_file(".".as_ref()))?;
        Self::parse(&text, folder).map_err(|(_, cause)| invalid(&cause))
    }

    fn parse(text: &str, folder: PathBuf) -> Result<Self, Fault> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<Spanned<u32>>,
        }
        let invalid = |error: toml::de::Error| {
            (error.span().map_or(0, |span| span.start), error.message().to_owned())
        };
        let Versioned { version } = toml::from_str(text).map_err(invalid)?;
        if let Some(version) = version.filter(|version| *version.get_ref() != VERSION) {
            let cause = format!("this is a version {version} plan, and nonvol reads {VERSION}");
            return Err(fault_at(&version)(cause));
        }
        let file: File = toml::from_str(text).map_err(invalid)?;
        let command = commands::named(file.command.get_ref()).map_err(fault_at(&file.command))?;
        if command.name == super::Options::NAME {
            return Err(fault_at(&file.command)("a sweep cannot run sweeps"));
        }

        let parameters = command.parameters();
        let (mut shared, mut grid, mut named, mut points) = (Map::new(), Vec::new(), Vec::new(), 1);
        let sections = [(file.options, false), (file.grid, true)];
        let entries = sections.into_iter().flat_map(|(section, varies)| {
            section.into_iter().map(move |(key, value)| (key, value, varies))
        });
        for (key, value, varies) in entries.sorted_by_key(|(key, ..)| key.span().start) {
            let name = &commands::find(command.name, &parameters, key.get_ref())
                .map_err(fault_at(&key))?
                .name;
            if named.contains(&name) {
                return Err(fault_at(&key)(format!("`{name}` is given twice")));
            }
            named.push(name);
            if !varies {
                shared.insert(name.clone(), json(value));
                continue;
            }
            let values = axis(value).map_err(fault_at(&key))?;
            points *= values.len();
            if points == 0 {
                return Err(fault_at(&key)(format!("`{name}` has no values")));
            } else if points > MOST_POINTS {
                let cause = format!("with `{name}` the grid has more than {MOST_POINTS} points");
                return Err(fault_at(&key)(cause));
            }
            grid.push((name.clone(), values));
        }
        Ok(Self { file: None, folder, command, parameters, shared, grid, trade_offs: file.plot })
    }

    pub(super) fn points(&self) -> usize {
        self.grid.iter().map(|(_, values)| values.len()).product()
    }

    /// The grid's values at the point of this number.
    pub(super) fn values(&self, number: usize) -> Map<String, Value> {
        let mut stride = self.points();
        let value = |(name, values): &(String, Vec<Value>)| {
            stride /= values.len();
            (name.clone(), values[number / stride % values.len()].clone())
        };
        self.grid.iter().map(value).collect()
    }

    /// All options of the point of this number, in order of name.
    pub(super) fn options(&self, number: usize) -> Map<String, Value> {
        let mut options = self.shared.clone();
        options.extend(self.values(number));
        options.sort_keys();
        options
    }
}

/// The values of an option in the grid, each once.
fn axis(value: toml::Value) -> Result<Vec<Value>, String> {
    match value {
        toml::Value::Array(values) => Ok(values.into_iter().map(json).unique().collect()),
        toml::Value::Table(range) => {
            let range =
                range.try_into().map_err(|error: toml::de::Error| error.message().to_owned());
            let Range { from, to, step } = range?;
            let numbers = (from..=to).step_by(step.map_or(1, usize::from));
            Ok(numbers.take(MOST_POINTS + 1).map(Value::from).collect())
        }
        value => Ok(vec![json(value)]),
    }
}

/// JSON has no dates and no infinity, so those become the text that one would type.
fn json(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) if number.is_finite() => number.into(),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Array(items) => items.into_iter().map(json).collect(),
        toml::Value::Table(table) => table.into_iter().map(|(key, it)| (key, json(it))).collect(),
        toml::Value::Float(_) | toml::Value::Datetime(_) => value.to_string().into(),
    }
}
