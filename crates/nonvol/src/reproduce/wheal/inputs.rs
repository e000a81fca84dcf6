//! The traces and tables that the claims are tested on.

use crate::classify::{is_table, sampling, train};
use crate::input::{Source, is_standard_input};
use crate::reproduce::Options;
use crate::{Error, iomt, profile::Sampling, recordings};
use itertools::Itertools;
use std::path::{Path, PathBuf};
use std::{env, fs};
use tempfile::TempDir;

/// The shortest built-in recordings then have four epochs.
const SHORT_EPOCH: u32 = 1000;

/// Where either list is empty, the built-in data takes its place.
pub(super) struct Inputs {
    pub traces: Vec<PathBuf>,
    pub tables: Vec<PathBuf>,
    /// Holds what was recorded afresh.
    _folder: Option<TempDir>,
}

impl Inputs {
    pub fn new(options: &Options) -> Result<Self, Error> {
        Error::unless(!options.fresh || options.inputs.is_empty(), "fresh", "given no inputs")?;
        // Recording takes a while, so a bad epoch is refused before it.
        options
            .epoch
            .map(|epoch| sampling(epoch, &train::Options::default().device))
            .transpose()?;
        let folder = options.fresh.then(|| record(options)).transpose()?;
        let named = options.inputs.iter().map(PathBuf::as_path);
        let paths = named.chain(folder.as_ref().map(TempDir::path));
        let files: Vec<PathBuf> = paths.map(files).flatten_ok().try_collect()?;
        let (tables, traces) = files.into_iter().partition(|path| is_table(path));
        Ok(Self { traces, tables, _folder: folder })
    }

    /// One trace for each program.
    pub fn sources(&self) -> Result<Vec<Source<'_>>, Error> {
        let sources = match self.traces.len() {
            0 => return Ok(recordings::sources(&recordings::MEDICAL)),
            1 => Err("name traces of two programs or more, so that one can be held out".into()),
            _ => Ok(Source::all(&self.traces)?),
        };
        let sources = sources.map_err(Error::Usage)?;
        match sources.iter().map(|&source| program(source)).duplicates().next() {
            Some(name) => Err(Error::Usage(format!(
                "two traces are called {name}; each must be of a program of its own"
            ))),
            None => Ok(sources),
        }
    }

    pub fn usual_epoch(&self) -> u32 {
        if self.traces.is_empty() { SHORT_EPOCH } else { train::Options::default().epoch }
    }
}

/// The name of a trace's file, up to `.nvt`.
pub(super) fn program(source: Source) -> String {
    let name = source.short_name();
    name.split_once(".nvt").map_or(&*name, |(program, _)| program).into()
}

/// The file itself, or a folder's traces and tables in order of name.
pub(crate) fn files(path: &Path) -> Result<Vec<PathBuf>, Error> {
    let failed = Error::in_file::<std::io::Error>(path);
    let kind =
        (!is_standard_input(path)).then(|| fs::metadata(path)).transpose().map_err(failed)?;
    match kind {
        Some(kind) if kind.is_file() => Ok(vec![path.into()]),
        Some(kind) if kind.is_dir() => {
            let entries = fs::read_dir(path).map_err(failed)?.map_ok(|entry| entry.path());
            let mut files: Vec<PathBuf> = entries.try_collect().map_err(failed)?;
            files.retain(|file| {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                !name.starts_with('.') && (name.contains(".nvt") || is_table(file))
            });
            files.sort();
            let none = "it holds no trace named NAME.nvt or NAME.nvt.zst, and no table";
            if files.is_empty() { Err(Error::in_file(path)(none)) } else { Ok(files) }
        }
        _ => Err(Error::in_file(path)("name a file or a folder, since each is read several times")),
    }
}

/// A folder with a whole recording of each medical program, and their counters.
fn record(options: &Options) -> Result<TempDir, Error> {
    let folder = TempDir::new().map_err(Error::in_file(&env::temp_dir()))?;
    let (work, nonvol) = (iomt::Work { seed: options.seed, ..Default::default() }, &options.nonvol);
    iomt::record::run(&iomt::record::Options {
        output: folder.path().into(),
        work: work.clone(),
        nonvol: nonvol.clone(),
        ..Default::default()
    })?;
    iomt::profile::run(&iomt::profile::Options {
        sampling: Sampling {
            output: Some(folder.path().join("counters.csv")),
            ..Default::default()
        },
        work,
        nonvol: nonvol.clone(),
        ..Default::default()
    })?;
    Ok(folder)
}
