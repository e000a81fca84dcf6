//! A command in the list. Options from any source go through its one parser, so they have the
//! same names, defaults and checks.

use super::{Job, Parameter};
use crate::{Command, Error};
use clap::{Arg, ArgMatches};
use itertools::Itertools;
use serde_json::{Map, Value};

/// A command, without the types of its options and results.
#[derive(Debug)]
pub struct Entry {
    /// The words after `nonvol` on the command line.
    pub name: &'static str,
    /// What it does. The first paragraph is a summary.
    pub about: &'static str,
    add_arguments: fn(clap::Command) -> clap::Command,
    read: fn(&ArgMatches) -> Result<Box<dyn Job>, clap::Error>,
}

pub(super) const fn entry<C>(about: &'static str) -> Entry
where
    C: Command<Results: Send + Sync> + clap::Args + Send + 'static,
{
    let read = |matches: &_| Ok(Box::new(C::from_arg_matches(matches)?) as Box<dyn Job>);
    Entry { name: C::NAME, about, add_arguments: C::augment_args, read }
}

impl Entry {
    /// Its parser on the command line, named by its last word.
    pub(crate) fn parser(&self) -> clap::Command {
        let word = self.name.split_once(' ').map_or(self.name, |(_, word)| word);
        let parser = (self.add_arguments)(clap::Command::new(word));
        match self.about.split_once("\n\n") {
            Some((summary, _)) => parser.about(summary).long_about(self.about),
            None => parser.about(self.about).long_about(None),
        }
    }

    /// The job that its parser found.
    pub(crate) fn read(&self, matches: &ArgMatches) -> Result<Box<dyn Job>, Error> {
        (self.read)(matches).map_err(usage)
    }

    /// Its options.
    pub fn parameters(&self) -> Vec<Parameter> {
        self.parser().get_arguments().map(Parameter::of).collect()
    }

    /// Reads options by name. A single value serves for a list of one, and null for the default.
    pub fn job(&self, options: &Map<String, Value>) -> Result<Box<dyn Job>, Error> {
        // With a name for every argument, neither their order nor a leading `-` in a value matters.
        let name = |argument: Arg| match argument.is_positional() {
            true => {
                let id = clap::builder::Str::from(argument.get_id().clone());
                argument.long(id).index(None).last(false)
            }
            false => argument,
        };
        let parser = self.parser().no_binary_name(true).disable_help_flag(true);
        let parameters = parser.get_arguments().map(Parameter::of).collect_vec();
        let parser = parser.mut_args(|argument| name(argument).value_delimiter(None));
        let mut words = Vec::new();
        for (key, value) in options {
            words.extend(self.find(&parameters, key)?.words(value)?);
        }
        self.read(&parser.try_get_matches_from(words).map_err(usage)?)
    }

    /// The one of its `parameters` that a key names.
    pub(crate) fn find<'a>(
        &self,
        parameters: &'a [Parameter],
        key: &str,
    ) -> Result<&'a Parameter, Error> {
        parameters.iter().find(|parameter| parameter.answers_to(key)).ok_or_else(|| {
            let valid = match parameters {
                [] => "it takes none".into(),
                _ => format!("it takes {}", parameters.iter().map(|it| &it.name).join(", ")),
            };
            Error::Usage(format!("`{}` has no option `{key}`; {valid}", self.name))
        })
    }
}

/// The parser's complaint on one line, without its advice on typing a command.
fn usage(error: clap::Error) -> Error {
    let text = error.to_string();
    let complaint = text.lines().take_while(|line| !line.is_empty()).map(str::trim).join(" ");
    Error::Usage(complaint.trim_start_matches("error: ").into())
}
