//! What each arm was seen to do.

use super::{Shape, Usage, log::Log, rewards::Moments, runs::Runs};
use crate::{Error, arm::LARGEST_REWARD, error::in_order};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// The arms in one thread's part. Sums depend on this, and not on the number of threads.
const PART: usize = 4096;

/// A situation is where an arm is and what is done with it, and an outcome is what follows. A cell
/// is the two together, numbered as situation × outcomes + outcome.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Tally {
    /// For each arm, its cells and how often it was in each.
    pub counts: Runs<(u32, u32)>,
    /// For each arm, its situations with the number and the sum of their rewards. It is empty if
    /// all arms pay alike.
    pub payments: Runs<(u32, u32, f64)>,
    /// For each arm, its last state and the steps from its last play to the step after the log.
    pub latest: Vec<(u16, Option<u32>)>,
}

/// One arm's rows, as they are counted.
#[derive(Default)]
pub(super) struct History {
    pub cells: Vec<u32>,
    /// Situations with their rewards.
    pub rewards: Vec<(u32, f64)>,
    pub state: usize,
    /// The step of the last play.
    pub played: Option<i64>,
    /// Over all arms so far.
    pub totals: Totals,
}

/// Sums over arms.
#[derive(Clone, Default)]
pub(super) struct Totals {
    pub usage: Usage,
    /// The rewards in each situation, and after those the rewards on the way to each state.
    pub rewards: Vec<Moments>,
}

impl Totals {
    fn add(&mut self, Self { usage, rewards }: Self) {
        let Usage { rows, moves, gaps, repeats, unpaid } = &mut self.usage;
        *unpaid += usage.unpaid;
        (*rows, *moves) = (*rows + usage.rows, *moves + usage.moves);
        (*gaps, *repeats) = (*gaps + usage.gaps, *repeats + usage.repeats);
        self.rewards.iter_mut().zip(rewards).for_each(|(all, more)| all.merge(more));
    }
}

impl Tally {
    /// Counts what `follow` makes of each arm's steps and rows. It has room for so many `moments`.
    pub fn of(
        log: &Log,
        moments: usize,
        follow: impl Fn(usize, &[(i64, usize)], &mut History) -> Result<(), Error> + Sync,
    ) -> Result<(Self, Totals), Error> {
        let none = Totals { rewards: vec![Moments::default(); moments], ..Totals::default() };
        let count = |&first: &usize| {
            nonvol_interrupt::check();
            let (mut tally, mut ticks) = (Self::default(), Vec::new());
            let mut history = History { totals: none.clone(), ..History::default() };
            for arm in first..log.arms().min(first + PART) {
                log.ticks(arm, &mut ticks)?;
                follow(arm, &ticks, &mut history)?;
                history.totals.usage.rows += ticks.len();
                history.totals.usage.moves += history.cells.len();
                tally.push(&mut history, log.end);
            }
            Ok::<_, Error>((tally, history.totals))
        };
        let (mut tally, mut totals) = (Self::default(), none.clone());
        // A few parts at a time, so that the tally is never held twice.
        for firsts in (0..log.arms()).step_by(PART).collect_vec().chunks(64) {
            for (part, more) in in_order(firsts.par_iter().map(count))? {
                tally.counts.append(part.counts);
                tally.payments.append(part.payments);
                tally.latest.extend(part.latest);
                totals.add(more);
            }
        }
        Ok((tally, totals))
    }

    fn push(&mut self, history: &mut History, end: i64) {
        history.cells.sort_unstable();
        let counts = history.cells.drain(..).dedup_with_count();
        self.counts.push(counts.map(|(count, cell)| (cell, count as u32)));
        history.rewards.sort_by_key(|&(situation, _)| situation);
        let sum =
            |run: &[(u32, f64)]| (run[0].0, run.len() as u32, run.iter().map(|it| it.1).sum());
        self.payments.push(history.rewards.chunk_by(|a, b| a.0 == b.0).map(sum));
        history.rewards.clear();
        let waited = |played: i64| end.abs_diff(played).min(u64::from(u32::MAX - 1)) as u32 + 1;
        self.latest.push((history.state as u16, history.played.take().map(waited)));
    }

    pub fn check(&self, arms: usize, shape: &Shape) -> Result<(), Error> {
        let is_payment = |&(_, count, sum): &(u32, u32, f64)| {
            count > 0 && (sum / f64::from(count)).abs() <= 2.0 * LARGEST_REWARD
        };
        let is_latest =
            |&(state, waited): &(u16, _)| usize::from(state) < shape.states() && waited != Some(0);
        let is_sound = (self.counts.len(), self.latest.len()) == (arms, arms)
            && self.counts.is_sound(shape.situations() * shape.outcomes(), |it| it.0)
            && self.payments.is_sound(shape.situations(), |it| it.0)
            && self.payments.items.iter().all(is_payment)
            && self.latest.iter().all(is_latest);
        is_sound.ok_or_else(|| Error::invalid("tally", "does not fit the arms"))
    }
}
