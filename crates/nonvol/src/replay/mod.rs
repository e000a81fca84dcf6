//! `nonvol replay`: the flips, energy and time of each scheme and leveller, from one pass.

mod options;
mod record;
mod results;
mod timing;

pub use options::Options;
pub use record::{Record, Timed};
pub use results::Results;

use crate::{Command, Error, input::Source, output::CsvOutput, wear_map::WearMap};
use nonvol_memory::replay::{Contender, Entrant, Outcome, Replay};
use nonvol_memory::workload::Model;
use nonvol_report::inert;
use record::Setting;
pub(crate) use results::with_classes;
use std::path::Path;

const FEW_ENTRANTS: usize = 4;

/// Replays each trace once.
pub fn run(options: &Options) -> Result<Results, Error> {
    let take = options.recorder.take(options.capture)?;
    on(&Source::with_program(&options.traces, take.as_ref())?, options, None)
}

/// The same on any sources. A `model` takes the place of the options'.
pub(crate) fn on(
    sources: &[Source],
    options: &Options,
    model: Option<&Model>,
) -> Result<Results, Error> {
    let sources = Source::in_format(sources, &options.format)?;
    let devices = options.devices()?;
    let (entrants, timing) = (options.entrants("all")?, options.memory(&devices)?);
    // A trace without data can still be timed and levelled, which needs no scheme to be named.
    let has_use = timing.is_some() || !options.leveller.is_empty();
    let without_data = options.entrants(if has_use { "raw" } else { "all" })?;
    let named_model = options.controller.model()?;
    let wear = options.wear.as_deref().map(|path| WearFile::create(path, options));
    let mut wear = wear.transpose()?;

    let &Options { warmup, rotate, verify, seed, ref controller, .. } = options;
    let replay = Replay {
        warmup,
        rotate,
        verify,
        wear: wear.is_some() || options.wear_map,
        model: model.or(named_model.as_ref()),
        levels: devices.iter().any(|device| device.levels().is_some()),
        capacity: controller.capacity(),
        interval: controller.interval,
        seed,
        timing: timing.as_ref(),
    };
    // Many entrants keep two threads busy, and take too much memory for a trace on each.
    let at_once = rayon::current_num_threads() / if entrants.len() > FEW_ENTRANTS { 2 } else { 1 };
    let outcomes = Source::read_all(&sources, "Replaying", at_once, |_, trace| {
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
        let files = self.controller.files(&self.traces, &self.device);
        files.into_iter().chain(self.config.as_deref()).chain(self.recorder.files()).collect()
    }

    fn output(&self) -> Option<&Path> {
        self.wear.as_deref()
    }

    fn for_parsing(mut self) -> Self {
        self.recorder.output_aside = true;
        self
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
        map.add(name, WearMap::row(lines.map(|(&(address, _), &flips)| (address, flips as f64))));
    }
    map
}

pub(crate) fn classes_of(contender: &Contender) -> Option<&'static str> {
    contender.scheme.uses_classes.then(|| contender.classes.name())
}
