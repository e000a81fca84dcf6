//! Each arm's mean reward in each situation, shrunk towards that of all arms.
//!
//! A reward lies z standard deviations from the mean of its situation, and z is the sum of three
//! normal parts: one that the arm has everywhere, one that it has in this situation, and noise.
//! Their variances add up to 1, and come from moments, as in Bühlmann and Straub's credibility.

use super::runs::Runs;
use crate::error::{Error, within};
use crate::{Matrices, arm::LARGEST_REWARD};
use itertools::izip;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

/// A situation, the number of its rewards, and their sum.
type Payment = (u32, u32, f64);

/// The least variance of a part, which keeps weights finite when rewards are exact.
const LEAST_VARIANCE: f64 = 1e-12;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rewards {
    /// For each situation, over all arms.
    means: Vec<f64>,
    deviations: Vec<f64>,
    /// Those of the arm, of the arm in the situation, and of the noise.
    variances: [f64; 3],
    /// What a move to each state pays besides. It is usually empty.
    on_arrival: Vec<f64>,
}

/// The number, the sum and the sum of the squares of some rewards.
#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, reward: f64) {
        self.merge(Self { count: 1.0, sum: reward, squares: reward * reward });
    }

    pub fn merge(&mut self, Self { count, sum, squares }: Self) {
        *self = Self {
            count: self.count + count,
            sum: self.sum + sum,
            squares: self.squares + squares,
        };
    }

    fn mean(self) -> Option<f64> {
        (self.count > 0.0).then(|| self.sum / self.count)
    }

    /// It is zero if rounding could explain it.
    fn deviation(self) -> f64 {
        let variance = self.squares / self.count - (self.sum / self.count).powi(2);
        if variance > 1e-11 * self.squares / self.count { variance.sqrt() } else { 0.0 }
    }
}

impl Rewards {
    /// Rewards that depend on nothing but the state.
    pub(super) fn by_state(rewards: Vec<f64>) -> Self {
        let (means, deviations) = (rewards.repeat(2), vec![0.0; 2 * rewards.len()]);
        Self { means, deviations, variances: [0.0, 0.0, 1.0], on_arrival: Vec::new() }
    }

    /// `moments` has the rewards in each situation, and then those on the way to each state.
    pub(super) fn estimate(payments: &Runs<Payment>, moments: &[Moments]) -> Self {
        let (situations, arrivals) = moments.split_at(moments.len() / 3 * 2);
        let deviations = situations.iter().map(|it| it.deviation()).collect();
        let mut rewards =
            Self { means: means(situations), deviations, ..Self::by_state(Vec::new()) };
        // Where the next state tells the reward, the estimates of the moves say all that is known.
        let repeats: f64 = arrivals.iter().map(|it| (it.count - 1.0).max(0.0)).sum();
        let is_told = repeats >= 10.0 && arrivals.iter().all(|it| it.deviation() == 0.0);
        if is_told && !rewards.are_alike() {
            let on_arrival = arrivals.iter().map(|it| it.mean().unwrap_or(0.0)).collect();
            return Self { on_arrival, ..Self::by_state(vec![0.0; arrivals.len()]) };
        }

        // Sums of z², less what the arms' own means explain, and of z·z across an arm's situations.
        let (mut unexplained, mut freedom, mut products, mut pairs) = (0.0, 0.0, 0.0, 0.0);
        for arm in payments.iter() {
            let (mut counts, mut sums) = (0.0, 0.0);
            for (_, count, z) in rewards.standardised(arm) {
                (unexplained, freedom) =
                    (unexplained + count * (1.0 - z * z), freedom + count - 1.0);
                (products, pairs) = (products + count * z * sums, pairs + count * counts);
                (counts, sums) = (counts + count, sums + count * z);
            }
        }
        let of_arm = (products / pairs.max(1.0)).clamp(0.0, 1.0);
        let noise =
            if freedom > 0.0 { (unexplained / freedom).clamp(0.0, 1.0) } else { 1.0 - of_arm };
        let of_arm = of_arm.min(1.0 - noise);
        rewards.variances = [of_arm, (1.0 - noise - of_arm).max(0.0), noise];
        rewards
    }

    /// What each state pays, over both actions and all arms.
    pub(super) fn of_states(&self) -> Vec<f64> {
        let (rest, play) = self.means.split_at(self.means.len() / 2);
        let on_arrival = self.on_arrival.iter().chain(std::iter::repeat(&0.0));
        izip!(rest, play, on_arrival)
            .map(|(rest, play, more)| rest.midpoint(*play) + more)
            .collect()
    }

    /// Whether every arm pays the same.
    pub(super) fn are_alike(&self) -> bool {
        self.deviations.iter().all(|&deviation| deviation == 0.0)
    }

    /// The situation, the count and the mean z of each payment that could have differed.
    fn standardised(&self, arm: &[Payment]) -> impl Iterator<Item = (usize, f64, f64)> {
        let varied = arm.iter().filter(|payment| self.deviations[payment.0 as usize] > 0.0);
        varied.map(|&(situation, count, sum)| {
            let (at, count) = (situation as usize, f64::from(count));
            (at, count, (sum / count - self.means[at]) / self.deviations[at])
        })
    }

    /// Gives an arm that has its moves its rewards: their posterior means, or with `rng` a draw.
    pub(super) fn fill(
        &self,
        arm: &[Payment],
        mut rng: Option<&mut impl Rng>,
        Matrices { moves, rewards, .. }: &mut Matrices,
    ) {
        let [of_arm, of_cell, noise] = self.variances.map(|variance| variance.max(LEAST_VARIANCE));
        let mut around = |mean: f64, variance: f64| match &mut rng {
            Some(rng) => mean + variance.sqrt() * rng.sample::<f64, _>(StandardNormal),
            None => mean,
        };
        let weight = |count: f64| 1.0 / (of_cell + noise / count);
        let (mut precision, mut sum) = (1.0 / of_arm, 0.0);
        for (_, count, z) in self.standardised(arm) {
            (precision, sum) = (precision + weight(count), sum + weight(count) * z);
        }
        let level = around(sum / precision, 1.0 / precision);
        let mut seen = self.standardised(arm).peekable();
        let all = izip!(0.., rewards.iter_mut().flatten(), &self.means, &self.deviations);
        for (situation, reward, mean, deviation) in all {
            let seen = seen.next_if(|it| it.0 == situation);
            let (trust, z) = seen.map_or((0.0, 0.0), |(_, count, z)| (of_cell * weight(count), z));
            let z = around(level + trust * (z - level), of_cell * (1.0 - trust).max(0.0));
            *reward = (mean + deviation * z).clamp(-LARGEST_REWARD, LARGEST_REWARD);
        }
        if !self.on_arrival.is_empty() {
            let rows = moves.iter().flat_map(|moves| moves.chunks(self.on_arrival.len()));
            for (reward, row) in rewards.iter_mut().flatten().zip(rows) {
                *reward +=
                    izip!(row, &self.on_arrival).map(|(chance, pay)| chance * pay).sum::<f64>();
            }
        }
    }

    pub(super) fn check(&self, situations: usize) -> Result<(), Error> {
        for (key, values, least) in
            [("means", &self.means, -4.0), ("deviations", &self.deviations, 0.0)]
        {
            within(format_args!("the length of {key}"), values.len(), situations..=situations)?;
            let range = least * LARGEST_REWARD..=4.0 * LARGEST_REWARD;
            values.iter().try_for_each(|&value| within(key, value, range.clone()))?;
        }
        let largest = -2.0 * LARGEST_REWARD..=2.0 * LARGEST_REWARD;
        self.on_arrival.iter().try_for_each(|&pay| within("on_arrival", pay, largest.clone()))?;
        self.variances.iter().try_for_each(|&variance| within("variances", variance, 0.0..=1.0))
    }
}

/// The mean reward in each situation. Where there is none, it is that of the other action plus what
/// this action adds in other states. An action that never has a reward pays nothing.
fn means(situations: &[Moments]) -> Vec<f64> {
    let (rest, play) = situations.split_at(situations.len() / 2);
    let of_action = |own: &[Moments], other: &[Moments]| -> Vec<f64> {
        let both = own.iter().zip(other).map(|(own, other)| (own.mean(), other.mean()));
        let [mut usual, mut added] = [Moments::default(); 2];
        for (own, other) in both.clone() {
            own.inspect(|&own| usual.add(own));
            own.zip(other).inspect(|(own, other)| added.add(own - other));
        }
        let guess = |other: Option<f64>| {
            usual
                .mean()
                .map_or(0.0, |usual| other.map_or(usual, |it| it + added.mean().unwrap_or(0.0)))
        };
        both.map(|(own, other)| own.unwrap_or_else(|| guess(other))).collect()
    };
    [of_action(rest, play), of_action(play, rest)].concat()
}
