//! An option as plans and Python know it.

use crate::{Bytes, Error, Hertz};
use clap::{Arg, ArgAction};
use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;
use std::any::TypeId;
use std::num::NonZero;
use std::{ffi::OsString, path::PathBuf};

/// What an option takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// True or false.
    Flag,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// A file or a folder.
    Path,
    /// A word of a program's command line.
    Word,
    /// A number, which may have a unit.
    Quantity,
    /// A name or other text. That of a device may also be a path.
    Text,
}

/// One option of a command.
#[derive(Clone, Debug, Serialize)]
pub struct Parameter {
    /// Its name, with `_` between the words.
    pub name: String,
    /// Other spellings of it.
    pub aliases: Vec<String>,
    /// What it takes.
    pub kind: Kind,
    /// Whether it takes a list of those.
    pub is_list: bool,
    /// Whether the items of that list are `key=value`, so that a map serves too.
    pub takes_pairs: bool,
    /// Whether the command needs it.
    pub is_required: bool,
    /// Whether it has no name on the command line.
    pub is_positional: bool,
    /// Its help, which gives its default.
    pub help: String,
    #[serde(skip)]
    long: String,
    #[serde(skip)]
    delimiter: Option<char>,
}

fn kind(argument: &Arg) -> Kind {
    macro_rules! is {
        ($($type:ty),+) => {
            $(argument.get_value_parser().type_id() == TypeId::of::<$type>())||+
        };
    }
    match () {
        _ if !argument.get_action().takes_values() => Kind::Flag,
        _ if is!(u8, u16, u32, u64, usize, i32, i64, NonZero<u32>, NonZero<usize>) => Kind::Integer,
        _ if is!(f32, f64) => Kind::Number,
        _ if is!(PathBuf) => Kind::Path,
        _ if is!(OsString) => Kind::Word,
        _ if is!(Bytes, Hertz) => Kind::Quantity,
        _ => Kind::Text,
    }
}

impl Parameter {
    pub(super) fn of(argument: &Arg) -> Self {
        let long = argument.get_long().unwrap_or(argument.get_id().as_str());
        let aliases = argument.get_all_aliases().unwrap_or_default();
        let mut help = argument.get_help().map(ToString::to_string).unwrap_or_default();
        let names = argument.get_possible_values();
        if !names.is_empty() {
            help += &format!(": {}", names.iter().map(|value| value.get_name()).join(", "));
        }
        if let [default] = argument.get_default_values() {
            help += &format!(" [default: {}]", default.display());
        }
        Self {
            name: long.replace('-', "_"),
            aliases: aliases.iter().map(|alias| alias.replace('-', "_")).collect(),
            kind: kind(argument),
            is_list: matches!(argument.get_action(), ArgAction::Append),
            takes_pairs: argument
                .get_value_names()
                .into_iter()
                .flatten()
                .any(|it| it.contains('=')),
            is_required: argument.is_required_set(),
            is_positional: argument.is_positional(),
            help,
            long: long.into(),
            delimiter: argument.get_value_delimiter(),
        }
    }

    pub(super) fn answers_to(&self, key: &str) -> bool {
        let key = key.replace('-', "_");
        self.name == key || self.aliases.contains(&key)
    }

    /// A value as it would be typed.
    pub(super) fn words(&self, value: &Value) -> Result<Vec<String>, Error> {
        let long = &self.long;
        match (self.kind, value) {
            (Kind::Flag, Value::Null | Value::Bool(false)) => Ok(Vec::new()),
            (Kind::Flag, Value::Bool(true)) => Ok(vec![format!("--{long}")]),
            (Kind::Flag, _) => Err(self.refusal(value, "true or false")),
            _ => Ok(self.items(value)?.iter().map(|item| format!("--{long}={item}")).collect()),
        }
    }

    /// The text of each item in a value. A single text is split at commas as on the command line,
    /// but one in a list stays whole. A map gives `key=value` for each of its keys.
    pub(crate) fn items(&self, value: &Value) -> Result<Vec<String>, Error> {
        let text = |item: &Value| match item {
            Value::String(text) => Ok(text.clone()),
            // Rust writes no exponent, so 1e6 can be a count.
            Value::Number(number) => Ok(match number.as_f64().filter(|_| number.is_f64()) {
                Some(number) => number.to_string(),
                None => number.to_string(),
            }),
            _ if self.is_list => Err(self.refusal(value, "a list of texts or numbers")),
            _ => Err(self.refusal(value, "one text or number")),
        };
        match (value, self.delimiter) {
            (Value::Null, _) => Ok(Vec::new()),
            (Value::String(text), Some(comma)) => Ok(text.split(comma).map(Into::into).collect()),
            (Value::Array(items), _) if self.is_list => items.iter().map(text).collect(),
            (Value::Object(pairs), _) if self.takes_pairs => {
                pairs.iter().map(|(key, item)| Ok(format!("{key}={}", text(item)?))).collect()
            }
            _ => Ok(vec![text(value)?]),
        }
    }

    fn refusal(&self, value: &Value, what: &str) -> Error {
        Error::Usage(format!("`{}` takes {what}, and not {value}", self.name))
    }
}
