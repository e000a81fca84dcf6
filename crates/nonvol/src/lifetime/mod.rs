//! `nonvol lifetime`: how long the memory lasts under a program that runs again and again.

mod line_up;
mod options;
mod recommendation;
mod results;

pub use options::Options;
pub use recommendation::Recommendation;
pub use results::{Record, Results};

use crate::input::{self, Source};
use crate::{Command, Error, progress, wear_map::WearMap};
use nonvol_memory::lifetime::{Design, Lap, Study};
use nonvol_memory::workload::Model;
use options::Point;
use rayon::prelude::*;
use std::{cell::Cell, path::Path};

/// The units of the progress bar in one result.
const STEPS: u64 = 1000;

/// Finds the lifetime of each combination on each trace.
pub fn run(options: &Options) -> Result<Results, Error> {
    on(&Source::with_program(&options.traces, &options.recorder)?, options)
}

pub(crate) fn on(sources: &[Source], options: &Options) -> Result<Results, Error> {
    let points = options.points()?;
    let model = input::model(options.model.as_deref())?;
    let model = points.iter().any(Point::uses_classes).then(|| Model::or_built_in(model.as_ref()));
    let (mut results, mut recommendations, mut wear_maps) = (Vec::new(), Vec::new(), Vec::new());
    for source in Source::in_format(sources, &options.format)? {
        let lap = source.read("Reading", |trace| Ok(Lap::record(trace, model)?))?;
        let bar = progress::bar("Wearing out", Some(STEPS * points.len() as u64));
        let mut wear = options.wear_map.then(|| WearMap::new(&source.name()));
        for points in points.chunk_by(Point::shares_study) {
            bar.tick();
            let study = Study::new(&lap, points[0].contender, points[0].rotate)?;
            if let Some(wear) = &mut wear {
                wear.add(points[0].study_name(), study.line_flips());
            }
            let life = |design: &Design| {
                let shown = Cell::new(0);
                let show = |done: f64| {
                    let steps = (done.min(1.0) * STEPS as f64) as u64;
                    if steps > shown.get() {
                        bar.inc(steps - shown.replace(steps));
                    }
                };
                let life =
                    if options.exact { study.exact(design, &show) } else { study.estimate(design) };
                show(1.0);
                life
            };
            // One design to a thread at a time, because each holds tens of megabytes.
            for points in points.chunks(if options.exact {
                points.len()
            } else {
                rayon::current_num_threads()
            }) {
                let lives: Vec<_> =
                    points.par_iter().with_max_len(1).map(|point| life(&point.design)).collect();
                for (point, life) in points.iter().zip(lives) {
                    results.push(Record::new(source.name(), options, &lap, point, life?));
                }
            }
        }
        wear_maps.extend(wear);
        if options.scheme.is_empty() && options.setups()?.len() > 1 {
            let records = &results[results.len() - points.len()..];
            recommendations.extend(Recommendation::all(records, &options.spare_cells));
        }
    }
    Ok(Results { results, recommendations, wear_maps, left_out: options.left_out()? })
}

impl Command for Options {
    const NAME: &str = "lifetime";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        let files = input::files(&self.traces, &self.model, &self.device);
        files.into_iter().chain(self.tables.as_deref()).chain(self.recorder.files()).collect()
    }

    fn for_parsing(mut self) -> Self {
        self.recorder.output_aside = true;
        self
    }

    fn for_page(self) -> Self {
        Self { wear_map: true, ..self }
    }
}
