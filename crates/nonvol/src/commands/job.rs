//! The options and the results of any command, each behind one type.

use crate::{Command, Error};
use nonvol_report::{Format, Page, Report, Table};
use serde_json::Value;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A command with its options.
pub trait Job: Send {
    /// As [`Command::inputs`].
    fn inputs(&self) -> Vec<&Path>;

    /// As [`Command::sources`].
    fn sources(&self) -> Vec<PathBuf>;

    /// As [`Command::for_parsing`].
    fn for_parsing(self: Box<Self>) -> Box<dyn Job>;

    /// As [`Command::run_with_page`].
    fn run(self: Box<Self>, page: Option<&Path>) -> Result<Box<dyn Outcome>, Error>;
}

/// The results of a job.
pub trait Outcome: Send + Sync {
    /// As [`Report::tables`].
    fn tables(&self) -> Vec<Table>;

    /// As [`Report::page`].
    fn page(&self) -> Page;

    /// As [`Report::write`].
    fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()>;

    /// As [`Command::exit_status`].
    fn exit_status(&self) -> Option<u8>;

    /// As [`Command::shortfall`].
    fn shortfall(&self) -> Option<Error>;
}

impl dyn Outcome {
    /// What the command line prints in a format.
    pub fn text(&self, format: Format) -> String {
        let mut text = Vec::new();
        self.write(format, &mut text).expect("results are valid JSON, and memory takes any write");
        String::from_utf8(text).expect("every format is text")
    }

    /// The object that `--json` prints.
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.text(Format::Json)).expect("it was just written as JSON")
    }
}

impl<C: Command<Results: Send + Sync> + Send + 'static> Job for C {
    fn inputs(&self) -> Vec<&Path> {
        Command::inputs(self)
    }

    fn sources(&self) -> Vec<PathBuf> {
        Command::sources(self)
    }

    fn for_parsing(self: Box<Self>) -> Box<dyn Job> {
        Box::new(Command::for_parsing(*self))
    }

    fn run(self: Box<Self>, page: Option<&Path>) -> Result<Box<dyn Outcome>, Error> {
        Ok(Box::new(ResultsOf::<C>(self.run_with_page(page)?)))
    }
}

struct ResultsOf<C: Command>(C::Results);

impl<C: Command<Results: Send + Sync>> Outcome for ResultsOf<C> {
    fn tables(&self) -> Vec<Table> {
        self.0.tables()
    }

    fn page(&self) -> Page {
        self.0.page()
    }

    fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        self.0.write(format, out)
    }

    fn exit_status(&self) -> Option<u8> {
        C::exit_status(&self.0)
    }

    fn shortfall(&self) -> Option<Error> {
        C::shortfall(&self.0)
    }
}
