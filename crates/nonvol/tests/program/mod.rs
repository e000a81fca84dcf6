//! Runs the built program as a user would, in a folder of its own.
#![allow(dead_code, reason = "each test file uses its own part of this module")]

use serde_json::Value;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder that holds two recordings, as `gcc.nvt.xz` and `sqlite.nvt.xz`.
    pub fn with_recordings() -> Self {
        let folder = Self::new();
        folder.write("gcc.nvt.xz", include_bytes!("../recorded/gcc.nvt.xz"));
        folder.write("sqlite.nvt.xz", include_bytes!("../recorded/sqlite.nvt.xz"));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names of its files, in order.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Arguments are split at spaces, and `< FILE` at the end gives standard input.
    pub fn run(&self, line: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nonvol"));
        let (arguments, input) =
            line.split_once(" < ").map_or((line, None), |(head, file)| (head, Some(file)));
        if let Some(file) = input {
            command.stdin(fs::File::open(self.path(file)).unwrap());
        }
        command.args(arguments.split_whitespace()).current_dir(&self.0).output().unwrap()
    }

    /// The output of a command that succeeds with nothing on standard error.
    pub fn text(&self, line: &str) -> String {
        let output = self.run(line);
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{line}");
        assert!(output.status.success(), "{line}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("--json {line}"))).unwrap()
    }

    /// One number from each of the `results`.
    pub fn numbers(&self, line: &str, key: &str) -> Vec<f64> {
        let results = self.json(line)["results"].take();
        results.as_array().unwrap().iter().map(|record| record[key].as_f64().unwrap()).collect()
    }

    /// Checks that a command fails with this status and message, prints nothing and leaves no file.
    pub fn refuses(&self, line: &str, status: i32, message: &str) {
        let (files, output) = (self.files(), self.run(line));
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(error.contains(message), "{line}: {error}");
        assert_eq!(
            (output.status.code(), output.stdout.len()),
            (Some(status), 0),
            "{line}: {error}"
        );
        assert_eq!(self.files(), files, "{line}");
    }
}
