//! An output of CSV rows.

use super::{Access, Output};
use crate::Error;
use std::{io, path::Path};

/// A CSV file being written. A failed write is reported when it is committed.
pub(crate) struct CsvOutput {
    writer: nonvol_report::CsvWriter<Output>,
    outcome: io::Result<()>,
}

impl CsvOutput {
    pub fn create(
        path: &Path,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        header: &[&str],
    ) -> Result<Self, Error> {
        let writer =
            nonvol_report::CsvWriter::from_writer(Output::create(path, inputs, Access::Usual)?);
        let mut output = Self { writer, outcome: Ok(()) };
        output.push(header);
        Ok(output)
    }

    /// Adds a row, which is a tuple with one value for each heading.
    pub fn push(&mut self, row: impl serde::Serialize) {
        if self.outcome.is_ok() {
            self.outcome = self.writer.serialize(row).map_err(io::Error::from);
        }
    }

    pub fn commit(self) -> Result<(), Error> {
        let path = self.writer.get_ref().path.clone();
        let flushed = self
            .outcome
            .and_then(|()| self.writer.into_inner().map_err(|error| error.into_error()));
        flushed.map_err(Error::in_file(&path))?.commit()
    }
}
