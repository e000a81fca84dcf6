//! `nonvol lifetime`: how long the memory lasts under a program that runs again and again.

mod line_up;
mod options;
mod recommendation;
mod results;

pub use options::Options;
pub use recommendation::Recommendation;
pub use results::{Record, Results};

use crate::{Command, Error, input::Source, progress, queue::side_by_side, wear_map::WearMap};
use itertools::Itertools;
use nonvol_memory::lifetime::{Design, Lap, Life, Study};
use nonvol_memory::workload::Model;
use options::Point;
use std::{cell::Cell, path::Path};

/// The units of the progress bar in one result.
const STEPS: u64 = 1000;
/// The most written lines of all studies that go on at once, which take about 100 MiB.
const LINES_AT_ONCE: usize = 140_000;
/// The most capacity of all designs that go on at once, which takes about 3 GiB.
const CAPACITY_AT_ONCE: u64 = 128 << 30;

/// Finds the lifetime of each combination on each trace.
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
    let (points, named_model) = (options.points()?, options.controller.model()?);
    let uses_classes = points.iter().any(Point::uses_classes);
    let model = uses_classes.then(|| Model::or_built_in(model.or(named_model.as_ref())));
    let (mut results, mut recommendations, mut wear_maps) = (Vec::new(), Vec::new(), Vec::new());
    for source in Source::in_format(sources, &options.format)? {
        let lap = source.read("Reading", |trace| Ok(Lap::record(trace, model)?))?;
        let mut wear = options.wear_map.then(|| WearMap::new(&source.name()));
        let lives = points.iter().zip(lives(&lap, &points, options.exact, wear.as_mut())?);
        results.extend(
            lives.map(|(point, life)| Record::new(source.name(), options, &lap, point, life)),
        );
        wear_maps.extend(wear);
        if options.scheme.is_empty() && options.setups()?.len() > 1 {
            let records = &results[results.len() - points.len()..];
            recommendations.extend(Recommendation::all(records, &options.spare_cells));
        }
    }
    let is_bare = options.controller.capacity.is_none()
        && options.cpu_freq.is_none()
        && options.write_rate.is_none()
        && options.duty == 1.0;
    Ok(Results { results, recommendations, wear_maps, is_bare, left_out: options.left_out()? })
}

/// The life at each point. `wear` gets a row for each study.
fn lives(
    lap: &Lap,
    points: &[Point],
    exact: bool,
    mut wear: Option<&mut WearMap>,
) -> Result<Vec<Life>, Error> {
    let bar = progress::bar("Wearing out", Some(STEPS * points.len() as u64));
    let life = |study: &Study, design: &Design| {
        let shown = Cell::new(0);
        let show = |done: f64| {
            let steps = (done.min(1.0) * STEPS as f64) as u64;
            if steps > shown.get() {
                bar.inc(steps - shown.replace(steps));
            }
        };
        let life = if exact { study.exact(design, &show) } else { study.estimate(design) };
        show(1.0);
        life
    };
    let studies = (0..points.len()).into_group_map_by(|&at| points[at].study());
    let studies = studies.into_values().sorted().collect_vec();
    let designs_at_once =
        (CAPACITY_AT_ONCE / points[0].design.capacity.unwrap_or(1).max(1)) as usize;
    let studies_at_once =
        (LINES_AT_ONCE / lap.lines()).min(designs_at_once).min(studies.len()).max(1);
    let maps_wear = wear.is_some();
    let found = side_by_side(&studies, studies_at_once, |places| {
        bar.tick();
        let study = Study::new(lap, points[places[0]].contender, points[places[0]].rotate)?;
        let at_point = |&at: &usize| Ok((at, life(&study, &points[at].design)?));
        let lives = side_by_side(places, designs_at_once / studies_at_once, at_point)?;
        Ok((lives, maps_wear.then(|| WearMap::row(study.line_flips()))))
    })?;

    let mut all = Vec::new();
    for (lives, row) in found {
        if let Some((wear, row)) = wear.as_mut().zip(row) {
            wear.add(points[lives[0].0].study_name(), row);
        }
        all.extend(lives);
    }
    Ok(all.into_iter().sorted_by_key(|&(at, _)| at).map(|(_, life)| life).collect())
}

impl Command for Options {
    const NAME: &str = "lifetime";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        let files = self.controller.files(&self.traces, &self.device);
        files.into_iter().chain(self.recorder.files()).collect()
    }

    fn for_parsing(mut self) -> Self {
        self.recorder.output_aside = true;
        self
    }

    fn for_page(self) -> Self {
        Self { wear_map: true, ..self }
    }
}
