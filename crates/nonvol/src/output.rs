//! Files that appear whole or not at all.

use crate::{Error, input::is_standard_input};
use same_file::Handle;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// Who may read a new file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// Whoever the umask allows.
    Usual,
    /// Only its owner, because it holds a program's data.
    Owner,
}

/// A file being written under a temporary name. It is deleted unless it is committed.
pub(crate) struct Output {
    file: File,
    /// A pipe or a device is written directly, and has none.
    temporary: Option<TempPath>,
    path: PathBuf,
}

impl Output {
    /// Starts a file, which must not be one of the command's `inputs`.
    pub fn create(
        path: &Path,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        access: Access,
    ) -> Result<Self, Error> {
        let failed = Error::in_file::<io::Error>(path);
        if is_standard_input(path) {
            return Err(Error::Usage("an output needs a file name; `-` is standard input".into()));
        }
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Ok(Self {
                file: File::create(path).map_err(failed)?,
                temporary: None,
                path: path.into(),
            });
        }
        let is_same =
            |file: &Path| file.is_file() && same_file::is_same_file(file, path).unwrap_or(false);
        let is_output = |input: &Path| match is_standard_input(input) {
            true => Handle::stdin()
                .is_ok_and(|input| Handle::from_path(path).is_ok_and(|output| input == output)),
            // Any file in a folder of inputs may be one, but for an earlier page.
            false if input.is_dir() && path.extension().is_none_or(|ending| ending != "html") => {
                fs::read_dir(input)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .any(|file| is_same(&file.path()))
            }
            false => is_same(input),
        };
        if inputs.into_iter().any(|input| is_output(input.as_ref())) {
            return Err(Error::Usage(format!(
                "{} is an input of this command, and would be overwritten",
                path.display()
            )));
        }

        // Through a link, the file that it points to is replaced.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(failed)?;
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            if access == Access::Owner { 0o600 } else { 0o666 },
        );
        let folder = path.parent().unwrap_or(&path);
        let temporary =
            tempfile::Builder::new().prefix(".nonvol-").make_in(folder, |path| options.open(path));
        let (file, temporary) = temporary.map_err(failed)?.into_parts();
        if let Some(existing) = existing.filter(|_| access == Access::Usual) {
            file.set_permissions(existing.permissions()).map_err(failed)?;
        }
        Ok(Self { file, temporary: Some(temporary), path })
    }

    /// Writes all of a text, and commits it.
    pub fn commit_text(mut self, text: &str) -> Result<(), Error> {
        self.write_all(text.as_bytes()).map_err(Error::in_file(&self.path))?;
        self.commit()
    }

    /// Gives the file its name.
    pub fn commit(self) -> Result<(), Error> {
        nonvol_interrupt::check();
        let Some(temporary) = self.temporary else { return Ok(()) };
        self.file
            .sync_all()
            .and_then(|()| Ok(temporary.persist(&self.path)?))
            .map_err(Error::in_file(&self.path))
    }
}

/// Whether two outputs would become one file. Neither need exist yet.
pub(crate) fn is_same_place(a: &Path, b: &Path) -> bool {
    let place = |path: &Path| {
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).ok()?;
        Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
    };
    place(a).is_some_and(|a| Some(a) == place(b))
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        nonvol_interrupt::check();
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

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
