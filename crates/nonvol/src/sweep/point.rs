//! One point of a sweep: what names its result, and how it runs.

use super::Plan;
use super::sources::{self, Seen};
use crate::commands::{self, Kind};
use crate::{Error, input::is_standard_input, threads};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// The version, and a digest of the source.
const BUILD: &str = env!("NONVOL_BUILD");
/// The folder of a sweep in which each point that writes files has a folder.
const FILES: &str = "files";

/// All that is needed to run a point, here or on a machine that has the same files.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Point {
    build: String,
    command: String,
    /// As the plan has them.
    options: Map<String, Value>,
    /// What is put before a path to make it relative to the plan, and to the sweep's folder. Each
    /// ends in `/./`, by which it is found again in results.
    prefixes: [String; 2],
    /// The options that name inputs, with absolute paths.
    inputs: Map<String, Value>,
    /// The options that name outputs, and those names.
    outputs: Vec<(String, String)>,
    /// Whether it runs a program of the user's, of which nobody can know what it reads.
    runs_program: bool,
    /// What it reads, with the digest of each file.
    sources: Vec<(Seen, String)>,
}

fn prefix(folder: &Path) -> Result<String, Error> {
    let prefix = folder.join(".").join("").into_os_string().into_string();
    prefix.map_err(|_| Error::in_file(folder)("the path of this folder is not valid Unicode"))
}

/// An option's value, with each path in it that the command would `read` put in the plan's folder.
fn placed(item: &str, kind: Kind, prefix: &str, read: &[&Path]) -> String {
    let in_folder = |name: &str| Path::new(prefix).join(name);
    let (name, is_read) = (item.trim(), read.contains(&Path::new(item.trim())));
    // Text such as a device, or a program's word, may be a file or a mere name.
    let is_file = in_folder(name).is_file() || (kind == Kind::Text && name.contains(['.', '/']));
    match kind {
        Kind::Path => in_folder(item).display().to_string(),
        _ if is_read && is_file => in_folder(name).display().to_string(),
        Kind::Text if item.contains(',') => {
            item.split(',').map(|part| placed(part, kind, prefix, read)).join(",")
        }
        _ => item.into(),
    }
}

impl Point {
    /// Every point of a plan. Each file is read once, however many of them use it.
    pub(super) fn all(plan: &Plan, output: &Path) -> Vec<Result<Self, Error>> {
        let drafts = (0..plan.points()).into_par_iter().map(|number| {
            nonvol_interrupt::check();
            let point = Self::new(plan, plan.options(number), output)?;
            Ok((point.files()?, point))
        });
        let drafts: Vec<Result<_, Error>> = drafts.collect();
        let files = drafts.iter().flatten().flat_map(|(files, _)| files).unique().cloned();
        let digest = |file: Seen| file.digest().ok().map(|digest| (file, digest));
        let digests = files.collect_vec().into_par_iter().filter_map(digest).collect();
        let finish = |draft: Result<(_, Self), Error>| {
            let (files, point) = draft?;
            Ok(Self { sources: with_digests(files, &digests)?, ..point })
        };
        drafts.into_iter().map(finish).collect()
    }

    fn new(plan: &Plan, options: Map<String, Value>, output: &Path) -> Result<Self, Error> {
        let prefixes = [prefix(&plan.folder)?, prefix(output)?];
        let job = plan.command.job(&options)?;
        let read = job.inputs();
        let (mut inputs, mut outputs, mut runs_program) = (Map::new(), Vec::new(), false);
        for parameter in &plan.parameters {
            let (name, kind) = (&parameter.name, parameter.kind);
            let is_text = matches!(kind, Kind::Path | Kind::Word | Kind::Text);
            let Some(value) = options.get(name).filter(|_| is_text) else { continue };
            let items = parameter.items(value)?;
            let is_read = |item: &str| read.contains(&Path::new(item));
            if let [file] = &items[..]
                && kind == Kind::Path
                && (name == "output" || !is_read(file))
            {
                let is_bare = Path::new(file).file_name().is_some_and(|name| name == &**file);
                let rule = "a name without a folder, since each point gets a folder of its own";
                Error::unless(is_bare, name, rule)?;
                outputs.push((name.clone(), file.clone()));
                continue;
            }
            if kind == Kind::Path && items.iter().any(|item| is_standard_input(item.as_ref())) {
                return Err(Error::Usage("a sweep cannot read standard input".into()));
            }
            runs_program |= kind == Kind::Word && !items.is_empty();
            let place = |item: &String| placed(item, kind, &prefixes[0], &read);
            let placed = items.iter().map(place).collect_vec();
            if placed != items {
                let value = if parameter.is_list { json!(placed) } else { json!(placed[0]) };
                inputs.insert(name.clone(), value);
            }
        }
        let (build, command, sources) = (BUILD.into(), plan.command.name.into(), Vec::new());
        Ok(Self { build, command, options, prefixes, inputs, outputs, runs_program, sources })
    }

    /// Everything that decides its result, with paths as the plan has them.
    pub(super) fn identity(&self) -> Map<String, Value> {
        let source = |(file, digest): &(Seen, String)| json!({"path": self.as_written(&file.path.to_string_lossy()), "blake3": digest});
        let parts = [
            ("build", json!(self.build)),
            ("command", json!(self.command)),
            ("options", json!(self.options)),
            ("inputs", self.sources.iter().map(source).collect()),
        ];
        parts.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }

    /// The digest of its identity.
    pub(super) fn key(&self) -> String {
        blake3::hash(Value::from(self.identity()).to_string().as_bytes()).to_hex()[..32].into()
    }

    pub(super) fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().map(|(file, _)| file.path.as_path())
    }

    /// The names of the files in its folder. None if no stored result can stand for it: if it runs
    /// a program, or should have written something and that is not there.
    pub(super) fn written(&self) -> Option<Vec<String>> {
        if self.outputs.is_empty() || self.runs_program {
            return (!self.runs_program).then(Vec::new);
        }
        let paths = sources::listing(&self.folder()).ok().filter(|paths| !paths.is_empty())?;
        Some(
            paths.iter().flat_map(|it| it.file_name()).map(|it| it.display().to_string()).collect(),
        )
    }

    /// Where it writes its outputs.
    fn folder(&self) -> PathBuf {
        Path::new(&self.prefixes[1]).join(FILES).join(self.key())
    }

    fn job(&self) -> Result<Box<dyn commands::Job>, Error> {
        let mut options = self.options.clone();
        options.extend(self.inputs.clone());
        for (option, name) in &self.outputs {
            options.insert(option.clone(), json!(self.folder().join(name)));
        }
        commands::named(&self.command)?.job(&options)
    }

    /// The files that it would read now. A program's own are left out, as it is never reused.
    fn files(&self) -> Result<Vec<Seen>, Error> {
        if self.runs_program { Ok(Vec::new()) } else { Seen::all(&self.job()?.sources()) }
    }

    /// Runs it on the current pool, and returns its JSON with paths as the plan has them.
    pub fn run(&self) -> Result<Value, Error> {
        let outcome = threads::caught(|| self.attempt()).map_err(Error::Input).flatten();
        let mut result =
            outcome.map_err(|error| Error::Input(self.as_written(&error.to_string())))?;
        self.restore_paths(&mut result);
        Ok(result)
    }

    fn attempt(&self) -> Result<Value, Error> {
        if self.build != BUILD {
            let cause = format!("the sweep runs nonvol {}, and this worker {BUILD}", self.build);
            return Err(Error::Input(cause));
        }
        self.check_sources()?;
        if !self.outputs.is_empty() {
            let folder = self.folder();
            std::fs::create_dir_all(&folder).map_err(Error::in_file(&folder))?;
        }
        let outcome = self.job()?.for_parsing().run(None)?;
        if let Some(status @ 1..) = outcome.exit_status() {
            return Err(Error::Input(format!("the program ended with status {status}")));
        }
        self.check_sources()?;
        Ok(outcome.value())
    }

    /// Refuses files that are not those of its key, or a result would be stored under a false name.
    fn check_sources(&self) -> Result<(), Error> {
        let now = with_digests(self.files()?, &self.sources.iter().cloned().collect())?;
        let content = |(file, digest): &(Seen, String)| (file.path.clone(), digest.clone());
        let both = self.sources.iter().chain(&now).map(content).counts();
        match both.into_iter().filter(|(_, count)| count % 2 == 1).min() {
            Some(((path, _), _)) => {
                Err(Error::in_file(&path)("this is not the file with which the sweep began"))
            }
            None => Ok(()),
        }
    }

    fn as_written(&self, text: &str) -> String {
        self.prefixes.iter().fold(text.into(), |text, prefix| text.replace(prefix, ""))
    }

    fn restore_paths(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.as_written(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.restore_paths(item)),
            Value::Object(fields) => fields.values_mut().for_each(|item| self.restore_paths(item)),
            _ => {}
        }
    }
}

/// Each file with its digest, which is taken afresh unless it is known.
fn with_digests(
    files: Vec<Seen>,
    known: &HashMap<Seen, String>,
) -> Result<Vec<(Seen, String)>, Error> {
    let digest = |file: &Seen| known.get(file).cloned().map_or_else(|| file.digest(), Ok);
    files.into_iter().unique().map(|file| digest(&file).map(|digest| (file, digest))).collect()
}
