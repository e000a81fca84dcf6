//! WHEAL and the controllers that the paper sets it against, under each program.

use super::inputs::program;
use crate::classify::{sampling, train};
use crate::{Error, input::Source, lifetime, progress, queue::side_by_side, replay};
use itertools::{Itertools, iproduct};
use nonvol_classify::Training;
use nonvol_codec::Line;
use nonvol_memory::workload::{Examples, Model};
use serde::Serialize;

/// Each controller's name, scheme and leveller. WHEAL comes last.
pub(super) const CONTROLLERS: [(&str, &str, &str); 4] = [
    ("raw", "raw", "none"),
    ("baseline", "dcw", "none"),
    ("a-cache", "dcw", "a-cache"),
    ("wheal", "wheal", "wheal"),
];

/// The programs are held out of WHEAL's model in at most this many sets.
const MOST_MODELS: usize = 5;
/// A lifetime is the mean over this many chips, since it hangs on where their weakest cells lie.
pub(super) const CHIPS: u64 = 3;

/// One program under each controller.
#[derive(Clone, Debug, Serialize)]
pub struct Program {
    /// Its name.
    pub program: String,
    /// The writes in its trace.
    pub writes: u64,
    /// The programs that WHEAL's model was fitted to, of which it is never one.
    pub fitted_to: Vec<String>,
    /// One for each controller.
    pub controllers: Vec<Outcome>,
}

/// What `replay --timing` and `lifetime` find for one controller on PCM. What is missing is NaN.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    /// `raw`, `baseline`, `a-cache` or `wheal`.
    pub controller: &'static str,
    /// Its write scheme.
    pub scheme: &'static str,
    /// Its wear leveller.
    pub leveller: &'static str,
    /// The lines that the leveller moved in one run of the program.
    pub moves: u64,
    /// The cells programmed, spare ones and those of moves included, over the bits written.
    pub write_ratio: f64,
    /// All of the memory's energy in one run.
    pub energy_pj: f64,
    /// The mean time from a write's entry into its queue until its cells are programmed.
    pub mean_write_latency_ns: f64,
    /// How much later the program ends than on a memory that takes no time.
    pub added_delay_ns: f64,
    /// The program's writes up to the memory's failure, as the mean over the chips.
    pub writes_to_failure: f64,
}

/// What WHEAL's model can learn from each trace.
pub(super) fn examples(sources: &[Source], epoch: u32, seed: u64) -> Result<Vec<Examples>, Error> {
    let sampling = sampling(epoch, &train::Options::default().device)?;
    Source::read_all(sources, "Reading", usize::MAX, |source, trace| {
        let examples = Examples::gather(trace, program(source), sampling, seed)?;
        let cause = format!("it is shorter than two epochs of {epoch} writes; lower --epoch");
        (examples.count() > 0)
            .then_some(examples)
            .ok_or(Error::in_file(source.name().as_ref())(cause))
    })
}

/// Runs each program with a model that was fitted to others.
pub(super) fn run(
    sources: &[Source],
    mut examples: Vec<Examples>,
    seed: u64,
) -> Result<Vec<Program>, Error> {
    let (set, mut models) = (sources.len().div_ceil(MOST_MODELS), Vec::new());
    for (start, held_out) in (0..).step_by(set).zip(sources.chunks(set)) {
        let aside = examples.drain(start..start + held_out.len()).collect_vec();
        models.push(fit(&examples, seed).map_err(|cause| {
            let names = held_out.iter().map(|source| source.name()).join(", ");
            Error::Input(format!("without {names}, {cause}"))
        })?);
        examples.splice(start..start, aside);
    }
    drop(examples);

    let runs = iproduct!(0..sources.len(), CONTROLLERS).collect_vec();
    let run =
        |&(at, controller): &(usize, _)| measure(sources[at], controller, &models[at / set], seed);
    let measured = side_by_side(&runs, usize::MAX, run)?;
    let of_program = |(at, measured): (usize, &[(u64, Outcome)])| Program {
        program: program(sources[at]),
        writes: measured[0].0,
        fitted_to: models[at / set].trained_on.clone(),
        controllers: measured.iter().map(|(_, outcome)| outcome.clone()).collect(),
    };
    Ok(measured.chunks(CONTROLLERS.len()).enumerate().map(of_program).collect())
}

fn fit(examples: &[Examples], seed: u64) -> Result<Model, &'static str> {
    let _spinner = progress::spinner("Training");
    Ok(Examples::train(examples, &Training { seed, ..Training::default() }, &|| ())?.0)
}

/// The trace's writes, and the controller's outcome.
fn measure(
    source: Source,
    (controller, scheme, leveller): (&'static str, &'static str, &'static str),
    model: &Model,
    seed: u64,
) -> Result<(u64, Outcome), Error> {
    let replay = replay::Options {
        scheme: vec![scheme.into()],
        leveller: vec![leveller.into()],
        timing: true,
        seed,
        ..Default::default()
    };
    let lifetime = lifetime::Options {
        scheme: replay.scheme.clone(),
        leveller: replay.leveller.clone(),
        seed: (0..CHIPS).map(|chip| seed.wrapping_add(chip)).collect(),
        ..Default::default()
    };
    let run = replay::on(&[source], &replay, Some(model))?.results.remove(0);
    let chips = lifetime::on(&[source], &lifetime, Some(model))?.results;
    let lives = chips.iter().map(|chip| chip.writes_to_failure.unwrap_or(f64::NAN));
    let timed = run.timing.expect("timing was asked for");
    let outcome = Outcome {
        controller,
        scheme,
        leveller,
        moves: run.moves,
        write_ratio: run.bit_flips as f64 / (Line::BITS as f64 * run.writes as f64),
        energy_pj: run.energy_pj.0,
        mean_write_latency_ns: timed.mean_write_latency_ns.unwrap_or(f64::NAN),
        added_delay_ns: timed.added_delay_ns,
        writes_to_failure: lives.sum::<f64>() / CHIPS as f64,
    };
    Ok((run.writes, outcome))
}
