//! `nonvol classify compare`: WHEAL's classifier beside its rivals, on traces or on tables.

mod column;
mod options;
mod programs;
mod results;
mod tables;
mod traces;

pub use options::Options;
pub use results::{ProgramRecord, Record, Results};

use crate::input::{self, Source};
use crate::{Command, Error, progress, recordings};
use itertools::Itertools;
use nonvol_classify::comparison::{MOST_FOLDS, Samples, Split};
use nonvol_report::number;
use options::Plan;
use std::fs::{self, File};
use std::io::{self, BufRead, Read};
use std::path::Path;

/// The most samples that are compared on. Any more give a uniform choice of this many.
const MOST_SAMPLES: usize = 200_000;
/// The epoch for the built-in recordings, which are too short for the usual one.
const SHORT_EPOCH: u32 = 500;

/// Samples, and the names that their numbers stand for.
struct Gathered {
    samples: Samples,
    inputs: Vec<String>,
    features: Vec<String>,
    classes: Vec<String>,
    programs: Vec<String>,
    epoch: Option<u32>,
    notes: Vec<String>,
}

/// Compares the classifiers on the inputs, or on the built-in recordings if there are none.
pub fn run(options: &Options) -> Result<Results, Error> {
    let paths = &options.inputs;
    if paths.is_empty() {
        let epoch = options.epoch.or(Some(SHORT_EPOCH));
        let sources = [&recordings::EVERYDAY[..], &recordings::MEDICAL].map(recordings::sources);
        return on_traces(&sources.concat(), &Options { epoch, ..options.clone() });
    }
    let sources = Source::all(paths)?;
    let place = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.into());
    if let Some(twice) = paths.iter().duplicates_by(|path| place(path)).next() {
        return Err(Error::Usage(format!("{} is named twice", twice.display())));
    }
    match paths.iter().partition::<Vec<_>, _>(|path| options.is_for_tables() || is_table(path)) {
        (tables, _) if tables.is_empty() => on_traces(&sources, options),
        (_, traces) if traces.is_empty() => {
            let names = sources.iter().map(|source| source.name()).collect();
            on_readers(names, options, &|at| match input::is_standard_input(&paths[at]) {
                true => Ok(Box::new(io::stdin())),
                false => Ok(Box::new(File::open(&paths[at]).map_err(Error::in_file(&paths[at]))?)),
            })
        }
        (tables, traces) => {
            let (table, trace) = (tables[0].display(), traces[0].display());
            Err(Error::Usage(format!("{table} is a table and {trace} is not; name one kind")))
        }
    }
}

/// Standard input has no name to go by, so it is a table if it starts with the usual label.
fn is_table(path: &Path) -> bool {
    let names_label = |head: &[u8]| String::from_utf8_lossy(head).to_lowercase().contains("class");
    match input::is_standard_input(path) {
        true => io::stdin().lock().fill_buf().is_ok_and(names_label),
        false => super::is_table(path),
    }
}

/// The same on traces from anywhere, in place of the options' inputs.
pub(crate) fn on_traces(sources: &[Source], options: &Options) -> Result<Results, Error> {
    let plan = options.plan()?;
    compare(traces::gather(sources, options)?, &plan)
}

/// The same on tables in memory, each a name and its text, in place of the options' inputs.
pub fn on_tables(tables: &[(&str, &str)], options: &Options) -> Result<Results, Error> {
    let names = tables.iter().map(|&(name, _)| name.into()).collect();
    on_readers(names, options, &|at| Ok(Box::new(tables[at].1.as_bytes())))
}

/// Opens the table at a place in the list of inputs.
type Open<'a> = dyn Fn(usize) -> Result<Box<dyn Read + 'a>, Error> + 'a;

fn on_readers(names: Vec<String>, options: &Options, open: &Open) -> Result<Results, Error> {
    let plan = options.plan()?;
    compare(tables::gather(names, options, open)?, &plan)
}

fn compare(gathered: Gathered, plan: &Plan) -> Result<Results, Error> {
    let Gathered { samples, inputs, features, classes, programs, epoch, mut notes } = gathered;
    let (search, all) = (plan.search, samples.outcomes.len());
    let samples = samples.thinned(MOST_SAMPLES, search.seed);
    if all > MOST_SAMPLES {
        notes.push(format!("The samples are a random choice from {}.", number::count(all as u64)));
    }

    let (mut models, mut left_out) = (plan.models.clone(), Vec::new());
    for model in models.extract_if(.., |model| model.tune.is_none() && samples.earlier.is_none()) {
        left_out.push(format!("{} is left out, since no row follows another in time.", model.name));
    }
    let folds = plan.splits.iter().map(|&split| (split, samples.folds(split, search.seed)));
    let (splits, empty): (Vec<_>, Vec<_>) = folds.partition(|(_, folds)| !folds.is_empty());
    left_out.extend(empty.iter().map(|(split, _)| match split {
        Split::Random => "The random split is left out, since no class has two samples.".into(),
        Split::Program => "The program split is left out, since it needs two programs.".into(),
    }));
    if models.is_empty() || splits.is_empty() {
        return Err(super::in_all(inputs, format!("nothing to compare. {}", left_out.join(" "))));
    }
    notes.extend(left_out);
    if programs.len() > MOST_FOLDS && plan.splits.contains(&Split::Program) {
        notes.push(format!("The programs are held out in {MOST_FOLDS} sets."));
    }

    let fits = models.iter().filter(|model| model.tune.is_some()).count()
        * splits.iter().map(|(_, folds)| folds.len()).sum::<usize>();
    let bar = progress::bar("Comparing", Some((fits * search.budget) as u64));
    let mut results = Vec::new();
    for (split, folds) in splits {
        let scores = samples.compare(&models, &folds, search, &|| bar.inc(1));
        let record = |(model, score)| Record::new(model, split, score, &classes, &programs);
        results.extend(models.iter().zip(scores).map(record));
    }
    let (samples, budget) = (samples.outcomes.len(), search.budget);
    Ok(Results { inputs, samples, epoch, features, budget, notes, results })
}

impl Command for Options {
    const NAME: &str = "classify compare";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        input::files(&self.inputs, &None, self.device.as_slice())
    }
}
