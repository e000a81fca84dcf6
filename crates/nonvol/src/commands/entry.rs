//! A command in the list.

use super::{Job, Parameter, by_name};
use crate::{Command, Error};
use clap::ArgMatches;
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
        (self.read)(matches).map_err(by_name::usage)
    }

    /// Its options.
    pub fn parameters(&self) -> Vec<Parameter> {
        self.parser().get_arguments().map(Parameter::of).collect()
    }

    /// Reads options by name. A single value serves for a list of one, and null for the default.
    pub fn job(&self, options: &Map<String, Value>) -> Result<Box<dyn Job>, Error> {
        self.read(&by_name::matches(self.name, self.parser(), options)?)
    }
}
