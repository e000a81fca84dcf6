//! What all commands have in common, which is enough to give each a page.

use crate::Error;
use crate::output::{Access, Output};
use nonvol_report::Report;
use std::path::{Path, PathBuf};

/// The options of a command.
pub trait Command: Sized {
    /// The words after `nonvol` on the command line.
    const NAME: &str;
    /// What it finds.
    type Results: Report;

    /// Does the work.
    fn run(&self) -> Result<Self::Results, Error>;

    /// The files and folders that its options name, and that it may read.
    fn inputs(&self) -> Vec<&Path>;

    /// The files that it may read, with those that its inputs name or hold. No page replaces one.
    fn sources(&self) -> Vec<PathBuf> {
        self.inputs().into_iter().map(PathBuf::from).collect()
    }

    /// The file that it writes, if any.
    fn output(&self) -> Option<&Path> {
        None
    }

    /// The same options, asking also for whatever only plots need.
    fn for_page(self) -> Self {
        self
    }

    /// The same options, for when standard output must hold nothing but the results.
    fn for_parsing(self) -> Self {
        self
    }

    /// The status of the program in whose place the command stands, if it does. Standard output is
    /// then that program's, and tables go to standard error.
    fn exit_status(_: &Self::Results) -> Option<u8> {
        None
    }

    /// The error that follows the results, if a part of the work failed.
    fn shortfall(_: &Self::Results) -> Option<Error> {
        None
    }

    /// Does the work, and writes its page if given a path. A bad path is refused before the work.
    fn run_with_page(self, page: Option<&Path>) -> Result<Self::Results, Error> {
        let Some(path) = page else { return self.run() };
        let page = Output::create(path, self.sources(), Access::Usual)?;
        let results = self.for_page().run()?;
        page.commit_text(&html::<Self>(&results))?;
        Ok(results)
    }
}

/// The page of a command's results.
pub(crate) fn html<C: Command>(results: &C::Results) -> String {
    results.page().html(&format!("nonvol {}", C::NAME))
}
