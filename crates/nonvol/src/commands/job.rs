//! The options and the results of any command, each behind one type.

use crate::output::{Access, Output};
use crate::{Command, Error, command};
use nonvol_report::{Format, Report, Table};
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

    /// Writes its page, which lacks the plots that need [`Command::for_page`].
    fn write_page(&self, path: &Path) -> Result<(), Error>;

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
        let files = Command::sources(&*self).into_iter().chain(self.output().map(PathBuf::from));
        let files = files.filter_map(|path| std::path::absolute(path).ok()).collect();
        Ok(Box::new(ResultsOf::<C> { files, results: self.run_with_page(page)? }))
    }
}

struct ResultsOf<C: Command> {
    results: C::Results,
    /// What the command read and wrote, which no page may replace.
    files: Vec<PathBuf>,
}

impl<C: Command<Results: Send + Sync>> Outcome for ResultsOf<C> {
    fn tables(&self) -> Vec<Table> {
        self.results.tables()
    }

    fn write_page(&self, path: &Path) -> Result<(), Error> {
        let page = Output::create(path, &self.files, Access::Usual)?;
        page.commit_text(&command::html::<C>(&self.results))
    }

    fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        self.results.write(format, out)
    }

    fn exit_status(&self) -> Option<u8> {
        C::exit_status(&self.results)
    }

    fn shortfall(&self) -> Option<Error> {
        C::shortfall(&self.results)
    }
}
