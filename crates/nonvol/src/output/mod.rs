//! Files that appear whole or not at all, and never in place of an input or of each other.

mod draft;
mod rows;

pub(crate) use rows::CsvOutput;

use crate::{Error, input::is_standard_input};
use draft::Draft;
use same_file::Handle;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Who may read a new file.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    /// Whoever the umask allows, or could read the file that it replaces.
    Usual,
    /// Only its owner, because it holds a program's data.
    Owner,
}

/// A file being written. It is lost unless it is committed.
pub(crate) struct Output {
    sink: Sink,
    path: PathBuf,
}

enum Sink {
    Draft(Draft),
    /// A pipe or a device, which is written directly.
    Stream(File),
}

impl Output {
    /// Starts a file, which must be none of the command's `inputs` and no other unfinished output.
    pub fn create(
        path: &Path,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        access: Access,
    ) -> Result<Self, Error> {
        let failed = Error::in_file::<io::Error>(path);
        let refusal = |fault| Error::Usage(format!("{} {fault}", path.display()));
        if is_standard_input(path) {
            return Err(Error::Usage("an output needs a file name; `-` is standard input".into()));
        }
        let is_stream = fs::metadata(path).is_ok_and(|existing| !existing.is_file());
        // The system refuses a name that can only be a folder's.
        let sink = if is_stream || path.to_string_lossy().ends_with(std::path::is_separator) {
            Sink::Stream(File::create(path).map_err(failed)?)
        } else if is_among(path, inputs) {
            return Err(refusal("is an input of this command, and would be overwritten"));
        } else {
            let draft = Draft::new(path, access).map_err(failed)?;
            Sink::Draft(draft.ok_or_else(|| refusal("is named as two outputs"))?)
        };
        Ok(Self { sink, path: path.into() })
    }

    /// Writes all of a text, and commits it.
    pub fn commit_text(mut self, text: &str) -> Result<(), Error> {
        self.write_all(text.as_bytes()).map_err(Error::in_file(&self.path))?;
        self.commit()
    }

    /// Gives the file its name.
    pub fn commit(self) -> Result<(), Error> {
        nonvol_interrupt::check();
        let Sink::Draft(draft) = self.sink else { return Ok(()) };
        draft.publish().map_err(Error::in_file(&self.path))
    }
}

/// Whether a file is one of the inputs, by whatever link or spelling.
fn is_among(path: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> bool {
    let Ok(output) = Handle::from_path(path) else { return false };
    // To open a named pipe would wait for its writer.
    let handle = |input: &Path| match is_standard_input(input) {
        true => Handle::stdin().ok(),
        false => input.is_file().then(|| Handle::from_path(input).ok())?,
    };
    inputs.into_iter().filter_map(|input| handle(input.as_ref())).any(|input| input == output)
}

/// Whether two outputs would become one file. Neither need exist yet.
pub(crate) fn is_same_place(a: &Path, b: &Path) -> bool {
    draft::place(a).is_ok_and(|a| draft::place(b).is_ok_and(|b| a == b))
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        nonvol_interrupt::check();
        let (Sink::Draft(Draft { file, .. }) | Sink::Stream(file)) = &mut self.sink;
        file.write(bytes)
    }

    /// Nothing is buffered.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
