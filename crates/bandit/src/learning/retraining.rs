//! How often a chip can be trained anew before wear spoils what it learns.
//!
//! A life may be millions of retrainings, so only some are simulated. Each stands for a stride of
//! them, and the cells then age by the writes that it made, times that stride. A worn cell takes
//! more writes and learns less, and the next simulated retraining shows both.

use crate::error::{Error, in_order, within};
use crate::network::{reader::Learned, write_policy::WritePolicy};
use crate::{Model, Run, Training, retrain, train};
use itertools::Itertools;
use nonvol_crossbar::Cells;
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use serde::Serialize;

/// The new chips whose middle gain is the yardstick.
const FRESH_CHIPS: usize = 9;
/// A stride is this share of the age so far, or of the age at which the first cell should stick.
const STRIDE: f64 = 1.0 / 64.0;
/// A life has ended once the bad retrainings since then outnumber the good ones by this many.
const LEAD: i64 = 12;
/// The most simulated retrainings of a life, with strides and without.
const MOST_SIMULATED: [usize; 2] = [1000, 1_000_000];

/// How a chip is worn out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ageing {
    /// A retraining is good if it keeps this share of a new chip's gain over random play.
    pub least_gain: f64,
    /// Whether to simulate every retraining, which only a low endurance allows.
    pub exact: bool,
}

impl Default for Ageing {
    fn default() -> Self {
        Self { least_gain: 0.9, exact: false }
    }
}

impl Ageing {
    /// Refuses a share that every retraining or none would keep.
    pub fn check(self) -> Result<(), Error> {
        within("least_gain", self.least_gain, 0.01..=0.99)
    }
}

/// One chip's life.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Life {
    /// The trainings that it survives. After those, most are bad.
    pub retrainings: u64,
    /// The share of them that were good.
    pub good_share: Option<f64>,
    /// Their mean gain over random play, as a share of the Whittle policy's.
    pub mean_gain_share: Option<f64>,
    /// The gain below which a retraining is bad, on the same scale.
    pub least_gain_share: f64,
    /// The cells that are stuck at the end of it.
    pub stuck_cells: usize,
    /// The retrainings that were simulated, which go on a little past the end.
    #[serde(skip)]
    pub samples: Vec<Retraining>,
}

/// A simulated retraining, which stands for all until the next one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Retraining {
    /// The trainings before it.
    pub age: u64,
    /// Its gain over random play, as a share of the Whittle policy's.
    pub gain_share: f64,
    /// The cells that were stuck before it.
    pub stuck_cells: usize,
}

/// The trainings after which a run's first cell would stick, if all wrote as it did. This ignores
/// that worn cells take more writes. `None` if no cell would, as far as writes are counted.
pub fn first_stuck_cell(run: &Run, training: &Training) -> Result<Option<u64>, Error> {
    let policy = WritePolicy::named(&training.write_policy)?;
    let lives = arrays(&run.model).flat_map(|cells| {
        let lives = cells.iter().flat_map(|side| &side.life).zip(pace(None, cells, policy));
        lives.filter(|&(&life, pace)| (1..u32::MAX).contains(&life) && pace > 0.0)
    });
    Ok(lives.map(|(&life, pace)| (f64::from(life) / pace) as u64).min())
}

/// Retrains the chips of some runs of a training until each fails, judging them at the first M.
/// `progress` is told of each simulated retraining.
///
/// There is no life to give if cells do not wear, if a new chip gains nothing over random play, or
/// if the reward outlasts the simulation.
pub fn wear_out(
    runs: &[Run],
    training: &Training,
    ageing: Ageing,
    progress: &(dyn Fn() + Sync),
) -> Result<Vec<Option<Life>>, Error> {
    ageing.check()?;
    let Some(first) = runs.first().filter(|run| run.model.cells() > 0) else {
        return Ok(vec![None; runs.len()]);
    };
    let select = training.select.iter().take(1).copied().collect();
    let once = Training { seeds: 1, checkpoints: 0, select, ..training.clone() };
    // Every seed and policy is held to the same new chips, so a policy pays for what it loses.
    let write_policy = Training::default().write_policy;
    let fresh = Training { seed: 0, seeds: FRESH_CHIPS, write_policy, ..once.clone() };
    let gains = train(first.model.problem(), &fresh)?.iter().map(gain).collect_vec();
    let usual = gains.into_iter().sorted_by(f64::total_cmp).nth(FRESH_CHIPS / 2).unwrap_or(0.0);

    let life = |run: &Run| match first_stuck_cell(run, training)?.filter(|_| usual > 0.0) {
        Some(expected) => {
            let expected = (!ageing.exact).then_some(expected);
            live(run, &once, expected, ageing.least_gain * usual, progress)
        }
        None => Ok(None),
    };
    in_order(runs.par_iter().map(life))
}

fn gain(run: &Run) -> f64 {
    run.scores[0].gain_share.unwrap_or(0.0)
}

/// One chip's life. With an `expected` age of its first stuck cell, it goes in strides.
fn live(
    run: &Run,
    training: &Training,
    expected: Option<u64>,
    least_gain_share: f64,
    progress: &(dyn Fn() + Sync),
) -> Result<Option<Life>, Error> {
    let policy = WritePolicy::named(&training.write_policy)?;
    let (mut rng, mut model) = (Xoshiro256PlusPlus::seed_from_u64(!run.seed), run.model.clone());
    let mut samples = vec![Retraining { age: 0, gain_share: gain(run), stuck_cells: 0 }];
    // Good retrainings less bad ones. The life ends where this peaks, whatever the stride, while the
    // first bad one would only measure how many chances luck has had.
    let (mut age, mut lead, mut peak) = (1, 0, (0, 0));
    while samples.len() < MOST_SIMULATED[usize::from(expected.is_none())] {
        lead += if samples[samples.len() - 1].gain_share < least_gain_share { -1 } else { 1 };
        peak = peak.max((lead, samples.len() * usize::from(lead > 0)));
        if lead <= peak.0 - LEAD {
            return Ok(Some(Life::new(samples, peak.1, least_gain_share)));
        }

        if policy.rotates {
            arrays_mut(&mut model).for_each(|cells| rotate(cells, &mut rng));
        }
        let stuck_cells = arrays(&model).flatten().map(Cells::stuck).sum();
        let stride =
            expected.map_or(1, |expected| (expected.max(age) as f64 * STRIDE) as u64).max(1);
        let training = Training { seed: rng.random(), ..training.clone() };
        let gain_share = match retrain(&model, &training, &|_| ()) {
            Ok(mut runs) => {
                let mut run = runs.remove(0);
                for (before, after) in arrays(&model).zip(arrays_mut(&mut run.model)) {
                    let pace = pace(Some(before), after, policy);
                    wear(after, pace.into_iter().map(|it| it * (stride - 1) as f64), &mut rng);
                }
                let gain_share = gain(&run);
                model = run.model;
                gain_share
            }
            Err(Error::Diverged { .. }) => 0.0,
            Err(error) => return Err(error),
        };
        samples.push(Retraining { age, gain_share, stuck_cells });
        age += stride;
        progress();
    }
    Ok(None)
}

impl Life {
    /// A life that ends before the sample `end`.
    fn new(samples: Vec<Retraining>, end: usize, least_gain_share: f64) -> Self {
        let Retraining { age: retrainings, stuck_cells, .. } = samples[end];
        let mean = |value: &dyn Fn(f64) -> f64| {
            let strides = samples[..=end].iter().tuple_windows();
            let parts = strides.map(|(it, next)| value(it.gain_share) * (next.age - it.age) as f64);
            (retrainings > 0).then(|| parts.sum::<f64>() / retrainings as f64)
        };
        Self {
            retrainings,
            good_share: mean(&|gain| f64::from(gain >= least_gain_share)),
            mean_gain_share: mean(&|gain| gain),
            least_gain_share,
            stuck_cells,
            samples,
        }
    }
}

fn arrays(model: &Model) -> impl Iterator<Item = &[Cells; 2]> {
    model.arms.iter().filter_map(Learned::cells)
}

fn arrays_mut(model: &mut Model) -> impl Iterator<Item = &mut [Cells; 2]> {
    model.arms.iter_mut().filter_map(|network| match network {
        Learned::Crossbar { cells, .. } | Learned::Population { cells, .. } => Some(&mut **cells),
        Learned::Digital { .. } => None,
    })
}

/// The writes that each cell gains in a retraining like the one from `before`, or from new.
fn pace(before: Option<&[Cells; 2]>, after: &[Cells; 2], policy: WritePolicy) -> Vec<f64> {
    let earlier = before.into_iter().flatten().flat_map(|side| &side.writes);
    let later = after.iter().flat_map(|side| &side.writes);
    let writes = later.zip(earlier.chain(std::iter::repeat(&0))).map(|(a, b)| f64::from(a - b));
    let writes = writes.collect_vec();
    match policy.rotates {
        // Over many retrainings each cell takes every place.
        true => vec![writes.iter().sum::<f64>() / writes.len() as f64; writes.len()],
        false => writes,
    }
}

/// Adds writes to each cell, but for the last of its life, which a real write makes.
fn wear(cells: &mut [Cells; 2], more: impl Iterator<Item = f64>, rng: &mut impl Rng) {
    let each = cells.iter_mut().flat_map(|side| side.writes.iter_mut().zip(&side.life));
    for ((writes, life), more) in each.zip(more) {
        let left = life.saturating_sub(*writes).saturating_sub(1);
        *writes += left.min((more + rng.random::<f64>()) as u32);
    }
}

/// Moves every weight some pairs along, and may swap the two cells of each pair.
fn rotate(cells: &mut [Cells; 2], rng: &mut impl Rng) {
    let by = rng.random_range(0..cells[0].writes.len());
    cells.rotate_left(rng.random_range(0..2));
    for Cells { conductance_us, writes, pulses, life } in cells {
        conductance_us.rotate_left(by);
        [writes, pulses, life].into_iter().for_each(|counts| counts.rotate_left(by));
    }
}
