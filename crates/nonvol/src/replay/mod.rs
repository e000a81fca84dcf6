//! `nonvol replay`: the flips and energy of each write scheme, from one pass over a trace.

mod results;

pub use results::{Record, Results};

use crate::input::{self, Source};
use crate::record::Recorder;
use crate::{Command, Error, names, output::CsvOutput, wear_map::WearMap};
use nonvol_codec::schemes;
use nonvol_memory::replay::{Contender, Outcome, Replay};
use nonvol_report::inert;
use results::record;
pub(crate) use results::with_classes;
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// The options of `nonvol replay`. An empty list means its default.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// NVMain traces, plain or compressed, or - for standard input
    #[arg(required_unless_present = "program", value_name = "TRACE")]
    pub traces: Vec<PathBuf>,
    /// Write schemes
    #[arg(long, value_name = "LIST", value_delimiter = ',',
        help = names::help("Write schemes", schemes::ALL, |scheme| scheme.name) + " [default: all]")]
    pub scheme: Vec<String>,
    /// Devices: pcm, stt-ram, reram, dram, all or TOML files [default: pcm]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub device: Vec<String>,
    /// Store this many writes at the start without counting them
    #[arg(long, value_name = "WRITES", default_value_t)]
    pub warmup: u64,
    /// Rotate each line within its cells every 256 writes
    #[arg(long)]
    pub rotate: bool,
    /// Decode each line from its cells after each write, and all lines again at the end
    #[arg(long)]
    pub verify: bool,
    /// Write the writes and flips of each line to a CSV file
    #[arg(long, value_name = "FILE")]
    pub wear: Option<PathBuf>,
    /// Where WHEAL gets its classes: predicted, or the ablations single and oracle [default: predicted]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub classes: Vec<String>,
    /// A model from `classify train`, in place of the built-in one
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// Whether to keep the wear of each line, for the heat map on a page.
    #[arg(skip)]
    #[serde(skip)]
    pub wear_map: bool,
    /// A program to record, in place of a trace or beside them.
    #[command(flatten)]
    #[serde(flatten)]
    pub recorder: Recorder,
}

/// Replays each trace once.
pub fn run(options: &Options) -> Result<Results, Error> {
    on(&Source::with_program(&options.traces, &options.recorder)?, options)
}

pub(crate) fn on(sources: &[Source], options: &Options) -> Result<Results, Error> {
    let (devices, classes) = (names::devices(&options.device)?, names::classes(&options.classes)?);
    let mut contenders = Vec::new();
    for scheme in names::schemes(&names::or(&options.scheme, "all"))? {
        let classes = names::classes_if(scheme.uses_classes, &classes);
        contenders.extend(classes.iter().map(|&classes| Contender { scheme, classes }));
    }
    let model = input::model(options.model.as_deref())?;
    let inputs = options.inputs();
    let header = ["trace", "scheme", "classes", "address", "writes", "bit_flips"];
    let mut wear =
        options.wear.as_deref().map(|path| CsvOutput::create(path, inputs, &header)).transpose()?;

    let &Options { warmup, rotate, verify, .. } = options;
    let keeps_wear = wear.is_some() || options.wear_map;
    let replay = Replay { warmup, rotate, verify, wear: keeps_wear, model: model.as_ref() };
    let outcomes =
        Source::read_all(sources, "Replaying", |_, trace| Ok(replay.run(trace, &contenders)?))?;

    let (mut results, mut wear_maps) = (Vec::new(), Vec::new());
    for (source, outcome) in sources.iter().zip(&outcomes) {
        let (trace, costs) = (source.name(), contenders.iter().zip(&outcome.costs));
        for device in &devices {
            results.extend(
                costs.clone().map(|(contender, cost)| {
                    record(&trace, contender, device, outcome, cost, verify)
                }),
            );
        }
        wear_maps.extend(options.wear_map.then(|| wear_map(&trace, &contenders, outcome)));
        if let Some(wear) = &mut wear {
            let mut by_address: Vec<usize> = (0..outcome.lines.len()).collect();
            by_address.sort_unstable_by_key(|&line| outcome.lines[line]);
            for ((contender, cost), &line) in
                costs.flat_map(|pair| std::iter::repeat(pair).zip(&by_address))
            {
                let ((address, writes), flips) = (outcome.lines[line], cost.line_flips[line]);
                wear.push((
                    inert(&trace),
                    contender.scheme.name,
                    classes_of(contender),
                    format!("{address:#x}"),
                    writes,
                    flips,
                ));
            }
        }
    }
    wear.map(CsvOutput::commit).transpose()?;
    Ok(Results { results, wear_maps })
}

impl Command for Options {
    const NAME: &str = "replay";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        let files = input::files(&self.traces, &self.model, &self.device);
        files.into_iter().chain(self.recorder.files()).collect()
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

fn wear_map(trace: &str, contenders: &[Contender], outcome: &Outcome) -> WearMap {
    let mut map = WearMap::new(trace);
    for (contender, cost) in contenders.iter().zip(&outcome.costs) {
        let lines = outcome.lines.iter().zip(&cost.line_flips);
        let name = with_classes(contender.scheme.name, classes_of(contender));
        map.add(name, lines.map(|(&(address, _), &flips)| (address, flips as f64)));
    }
    map
}

pub(crate) fn classes_of(contender: &Contender) -> Option<&'static str> {
    contender.scheme.uses_classes.then(|| contender.classes.name())
}
