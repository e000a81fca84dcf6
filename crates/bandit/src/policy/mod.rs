//! Rules that choose the arms to play.

mod baseline;
mod myopic;
mod optimal;
mod random;
pub(crate) mod ranking;
mod round_robin;
mod ruled;
mod whittle;

pub use ranking::Tabled;
pub use ruled::Ruled;

use crate::{Error, Problem, Simulation};

/// A rule that chooses M arms at each step.
pub trait Policy {
    /// Adds the arms to play to `played`, which is empty. Step 0 begins an episode.
    fn choose(&mut self, step: usize, states: &[usize], played: &mut Vec<usize>);

    /// Whether the same step and states can lead to different choices.
    fn is_noisy(&self) -> bool {
        false
    }

    /// The mean total discounted reward, if it is known without sampling.
    fn exact_tdr(&self) -> Option<f64> {
        None
    }

    /// Whether it may play fewer than M arms, as rules can leave too few free.
    fn may_play_fewer(&self) -> bool {
        false
    }

    /// A policy of its own for one episode, so that episodes can run on all cores.
    fn fork(&self, _episode: usize) -> Forked<'_> {
        None
    }
}

/// A policy for another thread, if there can be one.
pub type Forked<'a> = Option<Box<dyn Policy + Send + 'a>>;

type Built<'a> = Result<Box<dyn Policy + 'a>, Error>;
type Build = for<'a> fn(&'a Problem, &Simulation) -> Built<'a>;

pub(crate) const POLICIES: &[(&str, Build)] = &[
    ("random", random::build),
    ("round-robin", round_robin::build),
    ("myopic", myopic::build),
    ("whittle", whittle::build),
    ("optimal", optimal::build),
];

/// The names of the built-in policies.
pub fn policies() -> impl Iterator<Item = &'static str> {
    POLICIES.iter().map(|(name, _)| *name)
}
