//! Cool-downs, floors and quotas, and the choice of one step's arms within them.

use crate::error::{Error, within};
use crate::policy::ranking::Place;
use itertools::Itertools;
use rand::{Rng, RngExt, seq::index};
use rayon::prelude::*;
use serde::Serialize;
use std::cmp::Reverse;

/// What a plan must keep to, besides its M plays.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    /// The steps for which an arm is barred after a play.
    pub cool_down: u32,
    /// Every arm is played at least once in any this many steps.
    pub every: Option<u32>,
    /// Every arm is played with at least this chance at each step. It goes with no other rule.
    pub chance_floor: f64,
    /// The plays of some groups at each step.
    pub quotas: Vec<Quota>,
}

/// The plays of one group at each step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quota {
    /// The group's name, in any letter case.
    pub group: String,
    /// At least this many.
    pub least: usize,
    /// At most this many.
    pub most: usize,
}

/// Why an arm is played.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reason {
    /// For its index.
    Index,
    /// So that no arm waits too long.
    Due,
    /// To fill its group's quota.
    Quota,
    /// By the lot of a chance floor.
    Chance,
}

/// What rules ask for and one step cannot give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Shortfall {
    /// The arms that are due and find no room.
    pub overdue: usize,
    /// The plays that quotas lack, as too few of their arms are free.
    pub below_quota: usize,
}

/// What the rules need to know of an arm.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Standing {
    /// The place of its group's quota. The place after the last is that of all other arms.
    pub quota: usize,
    /// The steps since its last play, which is 1 in the step after one.
    pub waited: u32,
    /// Whether there was such a play.
    pub served: bool,
}

/// Rules that have been checked against some arms.
#[derive(Clone, Debug)]
pub(crate) struct Budget {
    select: usize,
    rules: Rules,
    /// One for each quota, and one for all other arms.
    shares: Vec<Share>,
}

#[derive(Clone, Copy, Debug)]
struct Share {
    least: usize,
    most: usize,
    /// The plays at each step that the group's due arms can count on.
    reserved: usize,
}

impl Budget {
    /// Refuses rules that cannot be kept.
    pub fn new(rules: &Rules, select: usize, arms: &[Standing]) -> Result<Self, Error> {
        let Rules { cool_down, every, chance_floor, quotas } = rules;
        within("chance_floor", *chance_floor, 0.0..=(select as f64 / arms.len() as f64).min(1.0))?;
        if *chance_floor > 0.0
            && *rules != (Rules { chance_floor: *chance_floor, ..Rules::default() })
        {
            return Err(Error::invalid("chance_floor", "would not hold beside any other rule"));
        }
        if every.is_some_and(|every| every <= *cool_down) {
            return Err(Error::invalid(
                "every",
                format!("must be above the cool-down of {cool_down}"),
            ));
        }
        let mut sizes = vec![0; quotas.len() + 1];
        arms.iter().for_each(|arm| sizes[arm.quota] += 1);
        let due = |size: usize| every.map_or(0, |every| size.div_ceil(every as usize));
        let mut shares = Vec::new();
        for (&Quota { ref group, least, most }, &size) in quotas.iter().zip(&sizes) {
            let reserved = least.max(due(size));
            if reserved > most {
                let fault = format!("gives `{group}` {most} plays a step, and it needs {reserved}");
                return Err(Error::invalid("cap", fault));
            }
            shares.push(Share { least, most, reserved });
        }
        let reserved = shares.iter().fold(0, |sum, share| share.reserved.saturating_add(sum));
        let needed = reserved.saturating_add(due(sizes[quotas.len()]));
        if needed > select {
            return Err(Error::invalid(
                "select",
                format!("is {select}, and the rules need {needed} plays a step"),
            ));
        }
        shares.push(Share { least: 0, most: usize::MAX, reserved: select - reserved });
        Ok(Self { select, rules: rules.clone(), shares })
    }

    /// The arms to play, best first.
    pub fn choose(
        &self,
        indices: &[f64],
        arms: &[Standing],
        rng: &mut impl Rng,
    ) -> (Vec<(usize, Reason)>, Shortfall) {
        let mut ranked = indices.iter().copied().enumerate().map(Place::of).collect_vec();
        ranked.par_sort_unstable();
        let ranked = ranked.into_iter().map(Place::arm).collect_vec();
        let (reasons, taken) = (vec![None; arms.len()], vec![0; self.shares.len()]);
        let mut choice = Choice { budget: self, arms, reasons, taken, left: self.select };

        if rng.random::<f64>() * (self.select as f64) < self.rules.chance_floor * arms.len() as f64
        {
            let drawn = index::sample(rng, arms.len(), self.select.min(arms.len()));
            drawn.into_iter().for_each(|arm| choice.take(arm, Reason::Chance));
        }
        let longest_first = self.rules.every.map_or(Vec::new(), |every| {
            let longest_first =
                ranked.iter().copied().sorted_by_key(|&arm| Reverse(arms[arm].waited));
            let longest_first = longest_first.collect_vec();
            choice.take_due(&longest_first, every);
            longest_first
        });
        for &arm in &ranked {
            if choice.taken[arms[arm].quota] < self.shares[arms[arm].quota].least {
                choice.take(arm, Reason::Quota);
            }
        }
        let is_due = |arm: &&usize| Some(arms[**arm].waited) >= self.rules.every;
        longest_first.iter().take_while(is_due).for_each(|&arm| choice.take(arm, Reason::Due));
        ranked.iter().for_each(|&arm| choice.take(arm, Reason::Index));

        let Choice { reasons, taken, .. } = choice;
        let lacking =
            self.shares.iter().zip(taken).map(|(share, taken)| share.least.saturating_sub(taken));
        let shortfall = Shortfall {
            overdue: longest_first
                .iter()
                .take_while(is_due)
                .filter(|&&arm| reasons[arm].is_none())
                .count(),
            below_quota: lacking.sum(),
        };
        // An arm among the M best needs no rule to be there.
        let pick = |(rank, &arm): (usize, &usize)| match reasons[arm]? {
            Reason::Due | Reason::Quota if rank < self.select => Some((arm, Reason::Index)),
            reason => Some((arm, reason)),
        };
        (ranked.iter().enumerate().filter_map(pick).collect(), shortfall)
    }
}

/// One step's choice, as it is made.
struct Choice<'a> {
    budget: &'a Budget,
    arms: &'a [Standing],
    reasons: Vec<Option<Reason>>,
    /// For each share.
    taken: Vec<usize>,
    left: usize,
}

impl Choice<'_> {
    /// Plays an arm if it is free and there is room.
    fn take(&mut self, arm: usize, reason: Reason) {
        if self.left == 0 || self.reasons[arm].is_some() {
            return;
        }
        let Standing { quota, waited, served } = self.arms[arm];
        let is_cooling = served && waited <= self.budget.rules.cool_down;
        if !is_cooling && self.taken[quota] < self.budget.shares[quota].most {
            self.reasons[arm] = Some(reason);
            (self.taken[quota], self.left) = (self.taken[quota] + 1, self.left - 1);
        }
    }

    /// Plays the arms that later steps would have no room for. If d of a group's arms are due
    /// within h steps and it has m plays a step, then d − m·(h − 1) of them must be played now.
    fn take_due(&mut self, longest_first: &[usize], every: u32) {
        let shares = &self.budget.shares;
        let (mut due, mut needed) = (vec![0usize; shares.len()], vec![0; shares.len()]);
        for &arm in longest_first {
            let Standing { quota, waited, .. } = self.arms[arm];
            let later =
                shares[quota].reserved.saturating_mul(every.saturating_sub(waited) as usize);
            due[quota] += 1;
            needed[quota] =
                due[quota].saturating_sub(later).clamp(needed[quota], shares[quota].reserved);
        }
        for &arm in longest_first {
            if self.taken[self.arms[arm].quota] < needed[self.arms[arm].quota] {
                self.take(arm, Reason::Due);
            }
        }
    }
}
