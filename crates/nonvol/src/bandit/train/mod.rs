//! `nonvol bandit train`: learns each arm's index from its episodes, and scores the result.

mod options;
mod results;
mod wear;

pub use options::Options;
pub use results::{Record, Results, Saved};
pub use wear::{Wear, WearOptions};

use super::cohort::Cohort;
use crate::output::{Access, Output};
use crate::{Command, Error, names, progress};
use nonvol_bandit::{Error as Fault, Run, Scenario, train_with};
use std::path::Path;

/// Trains each combination. If any run diverges there is no result, and no model is saved.
pub fn run(options: &Options) -> Result<Results, Error> {
    let (source, trained) = options.problem.source(options.model.as_deref())?;
    Error::unless(
        trained.is_none(),
        "model",
        "from `bandit fit`, and this one is trained already",
    )?;
    let scenario = options.problem.scenario(source, &Scenario::default())?;
    let points = options.points(&scenario)?;
    let mut survival = wear::Survival::new(&options.wear)?;
    let create = |path| Output::create(path, options.inputs(), Access::Usual);
    let output = options.output.as_deref().map(create).transpose()?;

    let bar = progress::bar("Training", Some(0));
    for point in &points {
        bar.inc_length(point.training.total_episodes(&scenario)?);
    }
    let (mut results, mut cohorts) = (Vec::new(), Vec::new());
    for point in &points {
        let runs = train_with(&scenario, &point.training, &|episodes| bar.inc(episodes));
        let runs = runs.map_err(|fault| match fault {
            Fault::Diverged { .. } => {
                let unsaved = if output.is_some() { ". No model was saved" } else { "" };
                Error::Input(format!("{}: {fault}{unsaved}", point.name))
            }
            _ => fault.into(),
        })?;
        let chips = runs.iter().zip(survival.add(point, &runs)?);
        results.extend(chips.flat_map(|(run, wear)| Record::all(point, run, wear)));
        cohorts.push(Cohort { name: point.name.clone(), runs });
    }

    let by_reward = |a: &&Run, b: &&Run| b.scores[0].tdr.total_cmp(&a.scores[0].tdr);
    let best = cohorts.iter().flat_map(|cohort| &cohort.runs).min_by(by_reward);
    let mut model = None;
    if let (Some(output), Some(path), Some(best)) = (output, &options.output, best) {
        output.commit_text(&best.model.to_json())?;
        model = Some(Saved { output: path.display().to_string(), seed: best.seed });
    }
    Ok(Results {
        steps: options.problem.steps(&scenario),
        problem: scenario,
        model,
        results,
        cohorts,
        survival,
    })
}

impl Command for Options {
    const NAME: &str = "bandit train";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        let arms = self.problem.inputs().chain(self.model.as_deref());
        names::device_files(&self.device).chain(arms).collect()
    }

    fn output(&self) -> Option<&Path> {
        self.output.as_deref()
    }

    fn for_page(self) -> Self {
        Self { curves: true, ..self }
    }
}
