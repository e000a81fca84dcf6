//! The recommender's problem: contents whose appeal recovers while they are not shown.

use super::family::{Family, plain_methods};
use super::{chain, in_turn, not_a_chance, numbers};
use crate::arm::LARGEST_REWARD;
use crate::error::{Error, by_name, within};
use crate::{Action, Problem};
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// The longest wait that an arm tells apart. A wait of z steps is state z − 1.
pub(crate) const WAITS: usize = 20;

/// A play after a wait of z steps pays θ0·(1 − e^(−θ1·z)). The text form is `θ0:θ1`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Theta(pub f64, pub f64);

impl FromStr for Theta {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        numbers("theta", text, "10:0.2").map(|[height, rate]| Self(height, rate))
    }
}

/// Where arms start, and where a play sends them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Convention {
    /// Arms start at z = 1 and a play returns them there, as the paper states.
    #[default]
    Standard,
    /// Arms start at z = 20 and a play sends them to z = 2. This is a guess at the setting of the
    /// paper's rewards, which no policy reaches under its stated rules.
    PaperFit,
}

impl Convention {
    /// Both conventions.
    pub const ALL: [Self; 2] = [Self::Standard, Self::PaperFit];

    /// The name in options and results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::PaperFit => "paper-fit",
        }
    }
}

impl FromStr for Convention {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let names = Self::ALL.map(|convention| (convention.name(), convention));
        Ok(by_name("convention", name, &names)?.1)
    }
}

/// Recovering arms. The default is the paper's four contents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recovering {
    /// The number of arms, N.
    pub arms: usize,
    /// The classes of arm. The arms take them in turn.
    pub theta: Vec<Theta>,
    /// The weight of each step's reward against the one before.
    pub discount: f64,
    /// Where arms start, and where a play sends them.
    pub convention: Convention,
    /// Whether a learner sees each reward as a click, a draw of 0 or 1 with that mean. No θ0 may
    /// then be above 1.
    pub clicks: bool,
}

impl Default for Recovering {
    fn default() -> Self {
        let theta = vec![Theta(10.0, 0.2), Theta(8.5, 0.4), Theta(7.0, 0.6), Theta(5.5, 0.8)];
        Self { arms: 4, theta, discount: 0.99, convention: Convention::Standard, clicks: false }
    }
}

impl Recovering {
    /// The paper's four contents with a tenth of their rewards, as the chances of a click.
    pub fn with_clicks() -> Self {
        let mut recovering = Self { clicks: true, ..Self::default() };
        recovering.theta.iter_mut().for_each(|theta| theta.0 /= 10.0);
        recovering
    }

    /// Checks the options and builds the arms.
    pub fn problem(&self) -> Result<Problem, Error> {
        Family::problem(self)
    }
}

impl Family for Recovering {
    plain_methods!("recovering", WAITS);

    fn label(&self) -> String {
        format!("{}{}", self.convention.name(), if self.clicks { ", clicks" } else { "" })
    }

    /// The length of an episode in the paper: 20 steps for up to four arms, and 100 for more.
    fn usual_steps(&self) -> usize {
        if self.arms <= 4 { 20 } else { 100 }
    }

    fn usual_episodes(&self) -> usize {
        16
    }

    fn training_steps(&self) -> usize {
        20
    }

    fn clicks(&self) -> bool {
        self.clicks
    }

    fn best_click_chance(&self) -> Option<f64> {
        self.clicks.then(|| self.theta.iter().map(|theta| theta.0).fold(0.0, f64::max))
    }

    fn problem(&self) -> Result<Problem, Error> {
        for (class, &Theta(height, rate)) in self.theta.iter().enumerate() {
            within(format_args!("theta[{class}][0]"), height, 0.0..=LARGEST_REWARD)?;
            within(format_args!("theta[{class}][1]"), rate, 0.0..=f64::MAX)?;
            if self.clicks && height > 1.0 {
                return Err(not_a_chance(height));
            }
        }
        let (start, after_play) = match self.convention {
            Convention::Standard => (0, 0),
            Convention::PaperFit => (WAITS - 1, 1),
        };
        in_turn(self, ("theta", &self.theta), start, |&Theta(height, rate)| {
            chain(self.discount, WAITS, |state, action| match action {
                Action::Rest => (0.0, vec![((state + 1).min(WAITS - 1), 1.0)]),
                Action::Play => {
                    (height * -(-rate * (state + 1) as f64).exp_m1(), vec![(after_play, 1.0)])
                }
            })
        })
    }

    fn arm_features(&self, class: usize) -> Vec<f64> {
        vec![self.theta[class].0, self.theta[class].1]
    }

    fn set_arm_features(&mut self, rows: &[Vec<f64>]) {
        (self.arms, self.theta) = (rows.len(), rows.iter().map(|x| Theta(x[0], x[1])).collect());
    }

    fn state_features(&self, _: usize) -> Vec<Vec<f64>> {
        (1..=WAITS).map(|wait| vec![wait as f64]).collect()
    }
}
