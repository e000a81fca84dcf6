//! Rules that choose the arms to play.

mod earliest_deadline;
mod myopic;
mod optimal;
mod random;
pub(crate) mod ranking;
mod round_robin;
mod ruled;
mod size_aware;
mod whittle;

pub use ranking::Tabled;
pub use ruled::Ruled;

use crate::{Error, Problem, Simulation, error::by_name};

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

/// Each policy's name, and the one problem that it is for, unless it suits all.
const POLICIES: &[(&str, Build, Option<&str>)] = &[
    ("random", random::build, None),
    ("round-robin", round_robin::build, None),
    ("myopic", myopic::build, None),
    ("whittle", whittle::build, None),
    ("optimal", optimal::build, None),
    ("earliest-deadline", earliest_deadline::build, Some("deadline")),
    ("size-aware", size_aware::build, Some("wireless")),
];

/// The names of the built-in policies that suit every problem.
pub fn policies() -> impl Iterator<Item = &'static str> {
    suiting(None).map(|(name, _)| name)
}

/// The names of the other policies, each with that of its problem.
pub fn rules_of_thumb() -> impl Iterator<Item = (&'static str, &'static str)> {
    POLICIES.iter().filter_map(|&(name, _, problem)| Some((name, problem?)))
}

fn suiting(problem: Option<&str>) -> impl Iterator<Item = (&'static str, Build)> {
    POLICIES.iter().filter(move |it| it.2.is_none() || it.2 == problem).map(|it| (it.0, it.1))
}

impl Problem {
    /// The names of the built-in policies that suit these arms.
    pub fn policies(&self) -> impl Iterator<Item = &'static str> {
        suiting(self.family).map(|(name, _)| name)
    }

    pub(crate) fn policy(&self, name: &str, simulation: &Simulation) -> Built<'_> {
        let (_, build) = *by_name("policy", name, &Vec::from_iter(suiting(self.family)))?;
        simulation.check(self)?;
        build(self, simulation)
    }
}
