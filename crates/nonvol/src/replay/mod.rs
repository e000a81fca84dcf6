//! `nonvol replay`: the flips, energy and time of each scheme and leveller, from one pass.

mod options;
mod record;
mod results;
mod timing;

pub use options::Options;
pub use record::{Record, Timed};
pub use results::Results;

use crate::input::{self, Source};
use crate::{Command, Error, output::CsvOutput, wear_map::WearMap};
use nonvol_memory::replay::{Contender, Entrant, Outcome, Replay};
use nonvol_report::inert;
use record::Setting;
pub(crate) use results::with_classes;
use std::path::Path;

/// Replays each trace once.
pub fn run(options: &Options) -> Result<Results, Error> {
    on(&Source::with_program(&options.traces, &options.recorder)?, options)
}

pub(crate) fn on(sources: &[Source], options: &Options) -> Result<Results, Error> {
    let sources = Source::in_format(sources, &options.format)?;
    let devices = options.devices()?;
    let (entrants, timing) = (options.entrants("all")?, options.memory(&devices)?);
    // A trace without data can still be timed and levelled, which needs no scheme to be named.
    let has_use = timing.is_some() || !options.leveller.is_empty();
    let without_data = options.entrants(if has_use { "raw" } else { "all" })?;
    let model = input::model(options.model.as_deref())?;
    let wear = options.wear.as_deref().map(|path| WearFile::create(path, options));
    let mut wear = wear.transpose()?;

    let &Options { warmup, rotate, verify, interval, seed, .. } = options;
    let replay = Replay {
        warmup,
        rotate,
        verify,
        wear: wear.is_some() || options.wear_map,
        model: model.as_ref(),
        levels: devices.iter().any(|device| device.levels().is_some()),
        capacity: options.capacity.map(|bytes| bytes.0),
        interval,
        seed,
        timing: timing.as_ref(),
    };
    let outcomes = Source::read_all(&sources, "Replaying", |_, trace| {
        let entrants = if trace.format().has_data { &entrants } else { &without_data };
        Ok((entrants, replay.run(trace, entrants)?))
    })?;

    let config = timing.as_ref().and_then(|timing| timing.config.as_ref());
    let setting = Setting { options, devices: &devices, config };
    let (mut results, mut wear_maps) = (Vec::new(), Vec::new());
    for (source, (entrants, outcome)) in sources.iter().zip(&outcomes) {
        let trace = source.name();
        results.extend(setting.records(&trace, entrants, outcome));
        wear_maps.extend(options.wear_map.then(|| wear_map(&trace, entrants, outcome)));
        wear.iter_mut().for_each(|wear| wear.add(&trace, entrants, outcome));
    }
    wear.map(|wear| wear.file.commit()).transpose()?;
    let config_notes = config.map(|config| config.notes.clone()).unwrap_or_default();
    Ok(Results { results, config_notes, notes: setting.notes(), wear_maps })
}

impl Command for Options {
    const NAME: &str = "replay";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        let mut files = input::files(&self.traces, &self.model, &self.device);
        files.extend(self.config.iter().chain(&self.tables).map(|path| path.as_path()));
        files
    }

    fn output(&self) -> Option<&Path> {
        self.wear.as_deref()
    }

    fn for_page(self) -> Self {
        Self { wear_map: true, ..self }
    }
}

/// The writes and flips of each line. The last column is there only if levellers are named.
struct WearFile {
    file: CsvOutput,
    columns: usize,
}

impl WearFile {
    fn create(path: &Path, options: &Options) -> Result<Self, Error> {
        let header = ["trace", "scheme", "classes", "address", "writes", "bit_flips", "leveller"];
        let columns = header.len() - usize::from(options.leveller.is_empty());
        Ok(Self { file: CsvOutput::create(path, options.inputs(), &header[..columns])?, columns })
    }

    fn add(&mut self, trace: &str, entrants: &[Entrant], outcome: &Outcome) {
        let mut by_address: Vec<usize> = (0..outcome.lines.len()).collect();
        by_address.sort_unstable_by_key(|&line| outcome.lines[line]);
        for (entrant, cost) in entrants.iter().zip(&outcome.costs) {
            let (scheme, classes, leveller) = record::names(entrant);
            for &line in &by_address {
                let ((address, writes), flips) = (outcome.lines[line], cost.line_flips[line]);
                let row = (inert(trace), scheme, classes, format!("{address:#x}"), writes, flips);
                self.file.push((row, &[leveller][..self.columns - 6]));
            }
        }
    }
}

fn wear_map(trace: &str, entrants: &[Entrant], outcome: &Outcome) -> WearMap {
    let mut map = WearMap::new(trace);
    for (Entrant { contender, .. }, cost) in entrants.iter().zip(&outcome.costs) {
        let lines = outcome.lines.iter().zip(&cost.line_flips);
        let name = with_classes(contender.scheme.name, classes_of(contender));
        map.add(name, lines.map(|(&(address, _), &flips)| (address, flips as f64)));
    }
    map
}

pub(crate) fn classes_of(contender: &Contender) -> Option<&'static str> {
    contender.scheme.uses_classes.then(|| contender.classes.name())
}
