//! What to rank arms by: the Whittle index, or a Lagrangian stand-in for an arm that has none.
//!
//! The stand-in needs a price, which is the subsidy at which arms that each do what is best for
//! themselves make M plays a step on average. It is that price plus the gain of a play over a rest
//! at that price. So like an index, it passes the price exactly where the arm should play.

use super::subsidy::Subsidised;
use crate::error::in_order;
use crate::{Arm, Error, Problem};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use serde::Serialize;

/// The price rests on at most this many classes, and this many of their states cubed.
const SAMPLE: (usize, usize) = (2000, 100_000_000);

/// A number for each class and state. Higher ones are played first.
#[derive(Clone, Debug, PartialEq)]
pub struct Priorities {
    /// A row for each class.
    pub table: Vec<Vec<f64>>,
    /// The fall-back, if any class is not indexable.
    pub lagrangian: Option<Lagrangian>,
}

/// How arms that are not indexable were ranked.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Lagrangian {
    /// How many such arms there are.
    pub arms: usize,
    /// The subsidy at which their gains were found.
    pub price: f64,
}

/// The priorities of a problem's arms, when `select` of them are played at each step.
pub fn priorities(problem: &Problem, select: usize) -> Result<Priorities, Error> {
    let (classes, mut table) = (problem.classes(), problem.exact_indices()?.to_vec());
    if table.iter().all(|row| !row.is_empty()) {
        return Ok(Priorities { table, lagrangian: None });
    }
    let arms = problem.members().iter().filter(|member| table[member.class].is_empty()).count();
    let (census, states) = (problem.census(), classes.iter().map(Arm::states).max().unwrap_or(1));
    let sample: Vec<_> = sample(classes.len(), states).map(|at| census[at].clone()).collect();
    let price = price(&sample, select as f64 / problem.members().len() as f64)?;
    let missing = table.par_iter_mut().zip(classes).filter(|(row, _)| row.is_empty());
    missing.try_for_each(|(row, arm)| stand_in(arm, price).map(|found| *row = found))?;
    Ok(Priorities { table, lagrangian: Some(Lagrangian { arms, price }) })
}

/// The classes that are enough to find the price.
pub(crate) fn sample(classes: usize, states: usize) -> impl Iterator<Item = usize> {
    spread(classes, classes.div_ceil((SAMPLE.1 / states.pow(3)).clamp(8, SAMPLE.0)))
}

/// One of every `stride` places. Which one varies, since arms often take a few kinds in turn.
pub(crate) fn spread(places: usize, stride: usize) -> impl Iterator<Item = usize> {
    let (stride, mut rng) = (stride.max(1), Xoshiro256PlusPlus::seed_from_u64(0));
    (0..places)
        .step_by(stride)
        .map(move |first| rng.random_range(first..places.min(first + stride)))
}

/// The subsidy at which this `share` of all steps are plays. Each class comes with the number of
/// its arms that start in each state.
pub(crate) fn price(census: &[(&Arm, Vec<f64>)], share: f64) -> Result<f64, Error> {
    let arms: f64 = census.iter().flat_map(|(_, starts)| starts).sum();
    let mut alone: Vec<_> = census.iter().map(|(arm, _)| Subsidised::new(arm)).collect();
    let mut is_enough = |subsidy: f64| {
        let rests = alone.par_iter_mut().zip(census).map(|(arm, (_, at))| arm.rests(subsidy, at));
        let rests: f64 = in_order(rests)?.iter().sum();
        Ok::<_, Error>(rests > arms * (1.0 - share).max(1e-9))
    };
    let scale = census.iter().map(|(arm, _)| arm.reward_scale()).fold(0.0, f64::max);
    // Steps that double from zero keep clear of extreme subsidies, at which arms may split.
    let falls = is_enough(0.0)?;
    let (mut near, mut far) = (0.0, if falls { -scale / 8.0 } else { scale / 8.0 });
    while is_enough(far)? == falls && far.abs() < 1e12 * scale {
        (near, far) = (far, 2.0 * far);
    }
    for _ in 0..20 {
        let middle = near.midpoint(far);
        *(if is_enough(middle)? == falls { &mut near } else { &mut far }) = middle;
    }
    Ok(near.midpoint(far))
}

/// The stand-in for the index of each state.
pub(crate) fn stand_in(arm: &Arm, price: f64) -> Result<Vec<f64>, Error> {
    Ok(Subsidised::new(arm).gains_of_play(price)?.into_iter().map(|gain| price + gain).collect())
}
