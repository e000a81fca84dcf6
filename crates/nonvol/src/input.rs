//! The traces and text files that commands read.

use crate::record::{self, Take};
use crate::{Error, names, progress, queue::side_by_side};
use indicatif::ProgressBar;
use nonvol_codec::{schemes::Settings, syndrome::Tables};
use nonvol_device::{check_length, read_text};
use nonvol_memory::workload::Model;
use nonvol_report::printable;
use nonvol_trace::{Dialect, Reader, record::Ending, record::Text};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::{fmt::Display, fs, fs::File};

/// The longest workload model, in MiB.
const LONGEST_MODEL: u64 = 16;

pub(crate) fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// Where a trace comes from.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    /// Without a dialect, the content tells it.
    File(&'a Path, Option<Dialect>),
    StandardInput(Option<Dialect>),
    BuiltIn(&'static str, &'static [u8]),
    /// A program that is recorded as it is read.
    Program(&'a Take),
}

impl<'a> Source<'a> {
    /// The sources at these paths. A missing file is reported before any work starts.
    pub fn all(paths: &'a [PathBuf]) -> Result<Vec<Self>, Error> {
        if paths.is_empty() {
            return Err(Error::Usage("name at least one trace".into()));
        }
        if paths.iter().filter(|path| is_standard_input(path)).count() > 1 {
            return Err(Error::Usage("standard input can be read only once".into()));
        }
        let source = |path: &'a PathBuf| match is_standard_input(path) {
            true => Ok(Self::StandardInput(None)),
            false => {
                fs::metadata(path).map(|_| Self::File(path, None)).map_err(Error::in_file(path))
            }
        };
        paths.iter().map(source).collect()
    }

    /// The source at one path, in the format of this name if there is one.
    pub fn one(path: &'a PathBuf, format: &Option<String>) -> Result<Self, Error> {
        Ok(Self::in_format(&Self::all(std::slice::from_ref(path))?, format)?[0])
    }

    /// The sources at these paths, and then the program if there is one.
    pub fn with_program(paths: &'a [PathBuf], take: Option<&'a Take>) -> Result<Vec<Self>, Error> {
        let Some(take) = take else { return Self::all(paths) };
        let traces = if paths.is_empty() { Vec::new() } else { Self::all(paths)? };
        Ok([traces, vec![Self::Program(take)]].concat())
    }

    /// The same sources, with the files in the format of this name if there is one.
    pub fn in_format(sources: &[Self], format: &Option<String>) -> Result<Vec<Self>, Error> {
        let dialect = format.as_deref().map(names::dialect).transpose()?;
        let told = |source: &Self| match *source {
            Self::File(path, _) => Self::File(path, dialect),
            Self::StandardInput(_) => Self::StandardInput(dialect),
            other => other,
        };
        Ok(sources.iter().map(told).collect())
    }

    /// The name in results.
    pub fn name(self) -> String {
        match self {
            Self::File(path, _) => path.display().to_string(),
            Self::StandardInput(_) => "-".into(),
            Self::BuiltIn(name, _) => name.into(),
            Self::Program(take) => take.program.name(),
        }
    }

    /// The name without its folders, which a model remembers.
    pub fn short_name(self) -> String {
        match self {
            Self::File(path, _) => path.file_name().unwrap_or_default().display().to_string(),
            _ => self.name(),
        }
    }

    fn bytes(self) -> Option<u64> {
        match self {
            Self::File(path, _) => length(path),
            Self::StandardInput(_) | Self::Program(_) => None,
            Self::BuiltIn(_, bytes) => Some(bytes.len() as u64),
        }
    }

    fn open(self, bar: &ProgressBar) -> Result<Reader, Error> {
        let (name, input, dialect): (_, Box<dyn Read + Send>, _) = match self {
            Self::File(path, dialect) => {
                (self.name(), Box::new(File::open(path).map_err(Error::in_file(path))?), dialect)
            }
            Self::StandardInput(dialect) => {
                ("standard input".into(), Box::new(io::stdin()), dialect)
            }
            Self::BuiltIn(_, bytes) => (self.name(), Box::new(bytes), None),
            Self::Program(take) => {
                // The terminal is the program's, so it gets no bar.
                let name = self.name();
                let text = Text::new(take.start()?, move |ending| warn(&name, ending));
                return Ok(Reader::new(self.name(), text)?);
            }
        };
        Ok(Reader::in_dialect(name, bar.wrap_read(input), dialect)?)
    }

    /// Does some work on this trace, under a bar that follows the bytes read.
    pub fn read<T>(
        self,
        task: &'static str,
        work: impl FnOnce(&mut Reader) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let bar = progress::bar(task, self.bytes());
        let result = self.open(&bar).and_then(|mut reader| work(&mut reader));
        bar.finish_and_clear();
        result
    }

    /// The same for several traces. Up to `at_once` are read at a time.
    pub fn read_all<T: Send>(
        sources: &[Self],
        task: &'static str,
        at_once: usize,
        work: impl Fn(Self, &mut Reader) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let bar = progress::bar(task, sources.iter().map(|source| source.bytes()).sum());
        let read = |&source: &Self| work(source, &mut source.open(&bar)?);
        let results = side_by_side(sources, at_once, read);
        bar.finish_and_clear();
        results
    }
}

/// Says so if a program's results are those of a run that went wrong.
fn warn(program: &str, Ending { exit_status, unfinished, .. }: Ending) {
    let failure = (exit_status != 0).then(|| format!("It ended with status {exit_status}."));
    for warning in failure.into_iter().chain(record::unfinished_warning(unfinished)) {
        let _ = writeln!(io::stderr(), "warning: {}: {warning}", printable(program));
    }
}

/// The files that a command on traces may read.
pub(crate) fn files<'a>(
    traces: &'a [PathBuf],
    model: &'a Option<PathBuf>,
    devices: &'a [String],
) -> Vec<&'a Path> {
    traces.iter().chain(model).map(PathBuf::as_path).chain(names::device_files(devices)).collect()
}

/// Opens a file, or standard input. It also gives what errors should call it.
pub(crate) fn open(path: &Path) -> Result<(&Path, Box<dyn Read>), Error> {
    Ok(match is_standard_input(path) {
        true => (Path::new("standard input"), Box::new(io::stdin())),
        false => (path, Box::new(File::open(path).map_err(Error::in_file(path))?)),
    })
}

/// The same, but a file of more than `most_mib` MiB is refused unread.
fn open_within(path: &Path, most_mib: u64) -> Result<(&Path, Box<dyn Read>), Error> {
    let known = length(path).filter(|_| !is_standard_input(path));
    check_length(known.unwrap_or(0), most_mib).map_err(Error::in_file(path))?;
    open(path)
}

/// The bytes of a plain file.
fn length(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().filter(|file| file.is_file()).map(|file| file.len())
}

/// All of a file of at most `most_mib` MiB, or of standard input, after its name.
pub(crate) fn contents(path: &Path, most_mib: u64) -> Result<(&Path, Vec<u8>), Error> {
    let ((name, input), mut bytes) = (open_within(path, most_mib)?, Vec::new());
    let read = input.take((most_mib << 20) + 1).read_to_end(&mut bytes);
    read.and_then(|read| check_length(read as u64, most_mib)).map_err(Error::in_file(name))?;
    Ok((name, bytes))
}

/// Parses a text file of at most `most_mib` MiB, or standard input. Any error names the file.
pub(crate) fn parse<T, E: Display>(
    path: &Path,
    most_mib: u64,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> Result<T, Error> {
    let (name, input) = open_within(path, most_mib)?;
    parse(&read_text(input, most_mib).map_err(Error::in_file(name))?).map_err(Error::in_file(name))
}

/// Reads a file, or standard input, under a bar that follows the bytes. `read` gets its name.
pub(crate) fn stream<T>(
    path: &Path,
    read: impl FnOnce(&str, &mut dyn Read) -> Result<T, Error>,
) -> Result<T, Error> {
    let (name, input) = open(path)?;
    let bar = progress::bar("Reading", length(path));
    read(&name.display().to_string(), &mut bar.wrap_read(input))
}

/// The workload model in a file, if one is named.
pub(crate) fn model(path: Option<&Path>) -> Result<Option<Model>, Error> {
    path.map(|path| parse(path, LONGEST_MODEL, Model::from_json)).transpose()
}

/// The settings of an adjustable scheme, with the tables in a file if one is named.
pub(crate) fn settings(tables: Option<&Path>) -> Result<Settings, Error> {
    let tables = tables.map(|path| parse(path, 1, str::parse::<Tables>)).transpose()?;
    // These few kilobytes are never freed, so that every combination can copy a reference to them.
    Ok(Settings { tables: tables.map(|tables| &*Box::leak(Box::new(tables))), spare_cells: None })
}
