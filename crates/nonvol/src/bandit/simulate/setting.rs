//! The arms that a simulation's options name.

use super::Options;
use crate::Error;
use crate::bandit::{fitted::unseen, problem::Source};
use nonvol_bandit::{Model, Problem, Roster, Scenario, Simulation};

/// The steps of single arms that a policy takes by default, if that makes four episodes or more.
const USUAL_WORK: usize = 200_000_000;

pub(super) struct Setting {
    pub problem: Problem,
    /// A fit has none, as it may be too large for one.
    pub scenario: Option<Scenario>,
    pub roster: Option<Roster>,
    pub trained: Option<Model>,
    /// The states and actions that a fit has no data for.
    pub unseen: Vec<String>,
}

impl Setting {
    pub fn of(Options { problem: options, model, .. }: &Options) -> Result<Self, Error> {
        let (source, trained) = options.source(model.as_deref())?;
        if let (Source::Fitted(fit), None) = (&source, &trained) {
            let (roster, discount) = options.roster(fit)?;
            let problem = roster.problem(fit, discount)?;
            let (roster, unseen) = (Some(roster), unseen(&fit.evidence()));
            return Ok(Self { problem, scenario: None, roster, trained, unseen });
        }
        let trained_for = trained.as_ref().map(Model::problem);
        let scenario = options.scenario(source, trained_for.unwrap_or(&Scenario::default()))?;
        if trained_for.is_some_and(|trained_for| *trained_for != scenario) {
            let cause =
                "the model was trained for other arms; leave out the options that describe them";
            return Err(Error::Input(cause.into()));
        }
        Ok(Self {
            problem: scenario.problem()?,
            scenario: Some(scenario),
            roster: None,
            trained,
            unseen: Vec::new(),
        })
    }

    /// The checked simulation at one M.
    pub fn simulation(&self, select: usize, options: &Options) -> Result<Simulation, Error> {
        let given = Scenario::Given(Default::default());
        let scenario = self.scenario.as_ref().unwrap_or(&given);
        let steps = options.problem.steps(scenario);
        let affordable = USUAL_WORK / self.problem.members().len() / steps.max(1);
        let episodes = options.episodes.unwrap_or(affordable.clamp(4, scenario.usual_episodes()));
        let simulation = Simulation { select, steps, episodes, seed: options.seed };
        simulation.check(&self.problem)?;
        self.trained.iter().try_for_each(|model| model.check(&simulation))?;
        Ok(simulation)
    }
}
