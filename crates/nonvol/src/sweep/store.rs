//! The folder of a sweep, with one file for each finished point.

use super::Point;
use crate::Error;
use crate::output::{Access, Output};
use serde_json::{Map, Value, json};
use std::fs;
use std::path::{Path, PathBuf};

/// The version of a point's file, and of the collected results.
pub(super) const VERSION: u32 = 1;
const POINTS: &str = "points";

pub(super) struct Store {
    folder: PathBuf,
}

impl Store {
    /// Makes the folder if it is not there.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let made =
            fs::create_dir_all(folder.join(POINTS)).and_then(|()| std::path::absolute(folder));
        Ok(Self { folder: made.map_err(Error::in_file(folder))? })
    }

    /// Its absolute path.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn path(&self, point: &Point) -> PathBuf {
        self.folder.join(POINTS).join(point.key() + ".json")
    }

    /// The result of a point, if it is there and whole, and so are the files that it wrote.
    pub fn get(&self, point: &Point) -> Option<Value> {
        nonvol_interrupt::check();
        let text = fs::read(self.path(point)).ok()?;
        let mut stored: Map<String, Value> = serde_json::from_slice(&text).ok()?;
        let is_usable =
            stored.get("version")? == VERSION && *stored.get("files")? == json!(point.written()?);
        stored.remove("result").filter(|result| is_usable && result.is_object())
    }

    /// Stores a result with all that decided it, so that the file can be read alone.
    pub fn put(&self, point: &Point, result: &Value) -> Result<(), Error> {
        let mut stored = Map::from_iter([("version".into(), VERSION.into())]);
        stored.extend(point.identity());
        stored.insert("files".into(), json!(point.written()));
        stored.insert("result".into(), result.clone());
        let file = Output::create(&self.path(point), point.inputs(), Access::Usual)?;
        file.commit_text(&format!("{}\n", Value::from(stored)))
    }
}
