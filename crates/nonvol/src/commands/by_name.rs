//! Options in a map. They go through the command line's parser, and so have its names, defaults
//! and checks.

use super::Parameter;
use crate::Error;
use clap::{Arg, ArgMatches};
use itertools::Itertools;
use serde_json::{Map, Value};

/// Reads a group of options as [`Entry::job`](super::Entry::job) does. Errors call it `owner`.
pub fn options<T: clap::Args>(owner: &str, options: &Map<String, Value>) -> Result<T, Error> {
    let parser = T::augment_args(clap::Command::new("options"));
    T::from_arg_matches(&matches(owner, parser, options)?).map_err(usage)
}

pub(super) fn matches(
    owner: &str,
    parser: clap::Command,
    options: &Map<String, Value>,
) -> Result<ArgMatches, Error> {
    let parameters = parser.get_arguments().map(Parameter::of).collect_vec();
    let mut words = Vec::new();
    for (key, value) in options {
        words.extend(find(owner, &parameters, key)?.words(value)?);
    }
    // With a name for every argument, neither their order nor a leading `-` in a value matters.
    let named = |argument: Arg| match argument.is_positional() {
        true => {
            let id = clap::builder::Str::from(argument.get_id().clone());
            argument.long(id).index(None).last(false)
        }
        false => argument,
    };
    let parser = parser.mut_args(|argument| named(argument).value_delimiter(None));
    parser.no_binary_name(true).disable_help_flag(true).try_get_matches_from(words).map_err(usage)
}

/// The parameter that a key names.
pub(crate) fn find<'a>(
    owner: &str,
    parameters: &'a [Parameter],
    key: &str,
) -> Result<&'a Parameter, Error> {
    parameters.iter().find(|parameter| parameter.answers_to(key)).ok_or_else(|| {
        let valid = parameters.iter().map(|parameter| &parameter.name).join(", ");
        let valid = if valid.is_empty() { "none" } else { &valid };
        Error::Usage(format!("`{owner}` has no option `{key}`; it takes {valid}"))
    })
}

/// The parser's complaint on one line, without its advice on typing a command.
pub(super) fn usage(error: clap::Error) -> Error {
    let text = error.to_string();
    let complaint = text.lines().take_while(|line| !line.is_empty()).map(str::trim).join(" ");
    Error::Usage(complaint.trim_start_matches("error: ").into())
}
