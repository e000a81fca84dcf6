//! A fit's estimates, each beside the rows that it rests on.

use super::{Estimator, Fit, prior::by_situation};
use crate::Action;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

/// What all arms together show of one state and action.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Evidence {
    /// The state's name.
    pub state: String,
    /// 0 for a rest, and 1 for a play.
    pub action: u8,
    /// The moves that were seen from here. With none, the estimate is a guess.
    pub moves: u64,
    /// The arms that made any of them.
    pub arms: usize,
    /// The number of an arm's own moves that the prior weighs as much as: κ, over the kinds of arm.
    pub prior_strength: f64,
    /// The mean share of an arm's estimate that comes from its own moves here.
    pub own_share: f64,
    /// The mean reward of an arm with no rows.
    pub reward: f64,
    /// Its likeliest next state, or for events its likeliest result.
    pub likeliest: String,
    /// The chance of that.
    pub chance: f64,
}

/// One arm's chance of one move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate<'a> {
    /// The arm's name.
    pub arm: &'a str,
    /// The state's name.
    pub state: &'a str,
    /// What is done there.
    pub action: Action,
    /// What that pays on average.
    pub reward: f64,
    /// The next state, or for events the result.
    pub next: &'a str,
    /// Its chance.
    pub chance: f64,
    /// How often the arm made this move.
    pub seen: u32,
    /// How often it made any move from this state with this action.
    pub out_of: u32,
}

impl Fit {
    /// A record for each state and action that is estimated.
    pub fn evidence(&self) -> Vec<Evidence> {
        let mut estimator = Estimator::new(self, 1.0);
        estimator.arm(self.arms(), None);
        let record = |situation| {
            let (state, action) = self.shape.situation(situation);
            let (chances, reward) = estimator.in_situation(situation);
            let likeliest = chances.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0);
            let strengths =
                self.prior.kinds.iter().map(|it| it.share * it.strengths[situation].ln());
            Evidence {
                state,
                action: action as u8,
                moves: 0,
                arms: 0,
                prior_strength: strengths.sum::<f64>().exp(),
                own_share: 0.0,
                reward,
                likeliest: self.shape.outcome_name(likeliest),
                chance: chances[likeliest],
            }
        };
        let mut records = (0..self.shape.situations()).map(record).collect_vec();
        // For each situation, its moves, its arms and the sum of their own shares.
        let sums = self.tally.counts.par_iter().fold_chunks_with(
            1 << 14,
            vec![(0, 0, 0.0); records.len()],
            |mut sums, arm| {
                for (at, moves, _) in by_situation(arm, self.shape.outcomes()) {
                    let own_share =
                        f64::from(moves) / (f64::from(moves) + records[at].prior_strength);
                    sums[at] =
                        (sums[at].0 + u64::from(moves), sums[at].1 + 1, sums[at].2 + own_share);
                }
                sums
            },
        );
        for sums in Vec::from_par_iter(sums) {
            for (record, (moves, arms, own_shares)) in records.iter_mut().zip(sums) {
                (record.moves, record.arms) = (record.moves + moves, record.arms + arms);
                record.own_share += own_shares / self.arms() as f64;
            }
        }
        records
    }

    /// Visits every arm's chance of every move.
    pub fn estimates(&self, mut visit: impl FnMut(Estimate)) {
        let (shape, outcomes, mut estimator) =
            (&self.shape, self.shape.outcomes(), Estimator::new(self, 1.0));
        let situations = (0..shape.situations()).map(|it| shape.situation(it)).collect_vec();
        let nexts = (0..outcomes).map(|outcome| shape.outcome_name(outcome)).collect_vec();
        for (at, arm) in self.arms.iter().enumerate() {
            estimator.arm(at, None);
            let mut counts = vec![0; shape.situations() * outcomes];
            self.tally
                .counts
                .get(at)
                .iter()
                .for_each(|&(cell, count)| counts[cell as usize] = count);
            for (situation, counts) in counts.chunks(outcomes).enumerate() {
                let (ref state, action) = situations[situation];
                let (chances, reward) = estimator.in_situation(situation);
                let out_of = counts.iter().fold(0, |sum, n| n.saturating_add(sum));
                for (next, &chance, &seen) in itertools::izip!(&nexts, chances, counts) {
                    visit(Estimate { arm, state, action, reward, next, chance, seen, out_of });
                }
            }
        }
    }
}
