//! The files on which a point's result depends, known by their content.

use crate::Error;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

/// Bytes that are hashed between two looks for an interrupt.
const STRETCH: u64 = 16 << 20;

/// A file as it was when it was seen. While that holds within one run, it is not read again.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub(super) struct Seen {
    pub path: PathBuf,
    bytes: u64,
    modified: Option<Duration>,
}

impl Seen {
    /// The files at these paths, with those directly in any folder, which is as far as commands look.
    /// A missing one is left to the command, since its name may be that of something built in.
    pub fn all(paths: &[PathBuf]) -> Result<Vec<Self>, Error> {
        let mut files = Vec::new();
        for path in paths {
            match fs::metadata(path) {
                Ok(found) if found.is_file() => files.extend(Self::file(path.clone())),
                // A plan's paths are absolute by now, so this is a name that a folder happens to have.
                Ok(_) if path.is_relative() => {}
                Ok(found) if found.is_dir() => {
                    let entries = listing(path).map_err(Error::in_file(path))?;
                    files.extend(entries.into_iter().filter_map(Self::file));
                }
                Ok(_) => return Err(Error::in_file(path)("a sweep reads only files and folders")),
                Err(_) => {}
            }
        }
        Ok(files)
    }

    fn file(path: PathBuf) -> Option<Self> {
        let found = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
        let modified = found.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Some(Self { path, bytes: found.len(), modified })
    }

    /// The BLAKE3 digest of its content.
    pub fn digest(&self) -> Result<String, Error> {
        digest(&self.path).map_err(Error::in_file(&self.path))
    }
}

/// What a folder holds, in order. Commands pass over hidden files, and unfinished ones are hidden.
pub(super) fn listing(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries: Vec<_> = fs::read_dir(folder)?.try_collect()?;
    let shown = entries.iter().filter(|it| !it.file_name().as_encoded_bytes().starts_with(b"."));
    Ok(shown.map(fs::DirEntry::path).sorted().collect())
}

fn digest(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher) =
        (BufReader::with_capacity(1 << 16, File::open(path)?), blake3::Hasher::new());
    while io::copy(&mut file.by_ref().take(STRETCH), &mut hasher)? > 0 {
        nonvol_interrupt::check();
    }
    Ok(hasher.finalize().to_string())
}
