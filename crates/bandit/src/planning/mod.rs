//! Today's list: which of a fit's arms to play, within the user's rules.

mod ranker;
mod roster;
pub(crate) mod rules;
mod stability;

pub use roster::Roster;

use crate::arm::matrices::check_discount;
use crate::error::{Error, at_most, within};
use crate::fit::Estimator;
use crate::{Fit, Lagrangian, Rules};
use itertools::Itertools;
use ranker::Ranker;
use rayon::prelude::*;
use rules::{Reason, Shortfall};
use serde::Serialize;

/// The most points that describe the indices of all arms.
const CURVE: usize = 400;

/// How a plan is made.
#[derive(Clone, Debug, PartialEq)]
pub struct Planning {
    /// The arms to play, M.
    pub select: usize,
    /// The weight of each step's reward against the one before. At 1, the average reward counts.
    pub discount: f64,
    /// What the plan must keep to.
    pub rules: Rules,
    /// The draws from the posterior that test the plan. By default there are up to 100, or none if
    /// 20 would take more than a few seconds.
    pub draws: Option<usize>,
    /// The seed of those draws, and of a chance floor.
    pub seed: u64,
}

impl Planning {
    /// A discount of 0.99, and no rules.
    pub fn new(select: usize) -> Self {
        Self { select, discount: 0.99, rules: Rules::default(), draws: None, seed: 0 }
    }
}

/// The arms to play today.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Plan {
    /// Best first. There are fewer than M if fewer are eligible and free.
    #[serde(rename = "results")]
    pub picks: Vec<Pick>,
    /// The eligible arms.
    pub arms: usize,
    /// Those of them that the fit has not seen.
    pub new_arms: usize,
    /// The fall-back, if any of them is not indexable.
    pub lagrangian: Option<Lagrangian>,
    /// The sum of the M highest indices, less that of the plan's.
    pub index_given_up: f64,
    /// What the rules ask for and cannot have today.
    #[serde(flatten)]
    pub shortfall: Shortfall,
    /// The draws from the posterior that tested it.
    pub draws: usize,
    /// Ranks from 1, spread over all eligible arms, with their indices.
    #[serde(skip)]
    pub curve: Vec<(usize, f64)>,
}

/// One arm to play.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pick {
    /// Its name, as it was written.
    pub arm: String,
    /// Its Whittle index in today's state, or the Lagrangian stand-in.
    pub index: f64,
    /// Today's state.
    pub state: String,
    /// Its group, if the arms have any.
    pub group: Option<String>,
    /// Why it is in the plan.
    pub reason: Reason,
    /// Whether it has a Whittle index.
    pub indexable: bool,
    /// The moves of this arm that the fit saw. A new arm has none.
    pub evidence: u64,
    /// The share of draws in which it is in the plan.
    pub stability: Option<f64>,
    /// One draw of its index in twenty is below this.
    pub index_low: Option<f64>,
    /// One in twenty is above this.
    pub index_high: Option<f64>,
}

/// Ranks the arms of a roster.
pub fn plan(fit: &Fit, roster: &Roster, planning: &Planning) -> Result<Plan, Error> {
    let (Planning { select, discount, rules, .. }, arms) = (planning, roster.entries.len());
    check_discount(*discount)?;
    within("select", *select, 1..=roster.listed)?;
    let draws = planning.draws.unwrap_or_else(|| stability::usual_draws(arms, fit.states()));
    let work = [arms, fit.states().pow(3), draws.saturating_add(1)];
    at_most("a plan", &work, 10_000_000_000_000, "arms × states³ × draws")?;
    at_most("a plan", &[arms, draws], 200_000_000, "arms × draws")?;
    let (budget, standings) = roster.under(rules, *select, u32::MAX)?;
    let ranker = Ranker { fit, roster, budget, standings };

    let estimator = Estimator::new(fit, *discount);
    let mut indices = vec![f64::NAN; arms];
    ranker.fill(&estimator, None, None, &mut indices)?;
    let indexable = indices.iter().map(|index| !index.is_nan()).collect_vec();
    let lagrangian = match indexable.iter().filter(|indexable| !**indexable).count() {
        0 => None,
        arms => Some(Lagrangian { arms, price: ranker.price(&estimator, *select)? }),
    };
    if let Some(Lagrangian { price, .. }) = lagrangian {
        ranker.fill(&estimator, Some(price), None, &mut indices)?;
    }
    let (chosen, shortfall) = ranker.choose(&indices, planning.seed);

    let pick = |&(at, reason): &(usize, Reason)| {
        let entry = roster.entries[at];
        Pick {
            arm: roster.name(fit, entry.arm).into(),
            index: indices[at],
            state: roster.state_name(fit, entry),
            group: roster.groups.names.get(entry.group as usize).cloned(),
            reason,
            indexable: indexable[at],
            evidence: fit.moves_seen(entry.arm),
            stability: None,
            index_low: None,
            index_high: None,
        }
    };
    let mut picks = chosen.iter().map(pick).collect_vec();
    let mut sorted = indices.clone();
    sorted.par_sort_unstable_by(|a, b| b.total_cmp(a));
    let best = &sorted[..arms.min(*select)];
    let price = lagrangian.map(|it| it.price).or(best.last().copied()).unwrap_or(0.0);
    let places = chosen.iter().map(|&(at, _)| at).collect_vec();
    ranker.test(&estimator, (draws, planning.seed, price), (&indices, &places), &mut picks)?;
    let planned: f64 = picks.iter().map(|pick| pick.index).sum();
    Ok(Plan {
        index_given_up: best.iter().sum::<f64>() - planned,
        picks,
        arms,
        new_arms: roster.entries.iter().filter(|entry| entry.arm >= fit.arms()).count(),
        lagrangian,
        shortfall,
        draws,
        curve: (1..).zip(sorted).step_by(arms.div_ceil(CURVE).max(1)).collect(),
    })
}
