//! Ways to learn an arm's index from its episodes.

mod backprop;
mod general;
mod paper;
mod reinforce;
mod survey;
mod tuned;

use super::environment::Environment;
use crate::Scenario;
use crate::error::{Error, by_name};
use crate::network::{chip::Chip, cost::Work, reader::Learned};
use nonvol_crossbar::Cells;

pub(crate) const RECIPES: &[(&str, Recipe)] = &[
    ("paper", paper::RECIPE),
    ("tuned", tuned::RECIPE),
    ("general", general::RECIPE),
    ("backprop", backprop::RECIPE),
    ("literal", paper::LITERAL_RECIPE),
];

/// The recipe that can teach a shared network.
pub(crate) const SHAREABLE: &str = "general";

/// The recipes that are kept only to show a failure. `literal` is `paper` as its text reads.
pub const ABLATIONS: [&str; 1] = ["literal"];

/// The names of the recipes, with the [`ABLATIONS`].
pub fn recipes() -> impl Iterator<Item = &'static str> {
    RECIPES.iter().map(|(name, _)| *name)
}

/// Whether this is the name of a recipe whose result depends on the device, its noise and its bits.
pub fn uses_crossbar(recipe: &str) -> bool {
    by_name("recipe", recipe, RECIPES).is_ok_and(|(_, recipe)| recipe.analog)
}

/// Whether this is the name of a recipe that can learn the scenario, in a shared network if asked.
pub fn suits(recipe: &str, scenario: &Scenario, shared: bool) -> bool {
    by_name("recipe", recipe, RECIPES).is_ok_and(|(name, recipe)| {
        (recipe.needs)(scenario).is_none() && (!shared || *name == SHAREABLE)
    })
}

/// The recipe to use if none is named: `tuned`, which is much the cheaper, wherever it suits.
pub fn usual_recipe(scenario: &Scenario, shared: bool) -> &'static str {
    if suits("tuned", scenario, shared) { "tuned" } else { "general" }
}

/// What the recipes of the 1-16-32-1 crossbar need and a scenario lacks.
fn needs_exact_waits(scenario: &Scenario) -> Option<&'static str> {
    match scenario {
        Scenario::Recovering(it) => it.clicks.then_some("exact rewards, not clicks"),
        _ => Some("recovering arms"),
    }
}

/// A step size that falls as 1/t between its two ends, as `progress` goes from 0 to 1.
pub(crate) fn falling([first, last]: [f32; 2], progress: f32) -> f32 {
    first / (1.0 + (first / last - 1.0) * progress)
}

type Started = Result<Box<dyn Learner>, Error>;

pub(crate) struct Recipe {
    /// Whether the network lies on a crossbar.
    pub analog: bool,
    /// The episodes to train for, unless the user says otherwise.
    pub episodes: fn(&Scenario) -> usize,
    /// The episodes in a batch.
    pub batch: usize,
    /// What it needs that a scenario lacks, if anything.
    pub needs: fn(&Scenario) -> Option<&'static str>,
    pub start: fn(&Setup, &Environment) -> Started,
}

/// What a learner starts from. It says nothing about the arm.
#[derive(Clone)]
pub(crate) struct Setup {
    pub chip: Chip,
    pub ex_situ: bool,
    /// The cells to use again, in place of new ones.
    pub worn: Option<[Cells; 2]>,
    /// The episodes that the training will last.
    pub episodes: usize,
    pub array_seed: u64,
    pub learner_seed: u64,
}

/// One arm's network and the digital state that trains it.
pub(crate) trait Learner {
    /// Plays one batch of episodes and learns from them.
    fn learn(&mut self, environment: &mut Environment, episodes: usize) -> Result<(), Diverged>;

    /// The network as it would be deployed now, and the work that it has taken.
    fn deploy(&self) -> Result<(Learned, Work), Error>;
}

/// What has become of a network that can learn no more.
pub(crate) struct Diverged(pub &'static str);

impl Diverged {
    pub const OVERFLOW: Self = Self("an update overflowed; try smaller rewards, or `general`");
}
