//! Trained networks, as a file and as a policy.

use crate::error::{Error, at_most};
use crate::network::{
    chip::Chip,
    cost::Work,
    reader::{Learned, Reader},
};
use crate::policy::ranking::Ranking;
use crate::{Member, Outcome, Problem, Scenario, Simulation, json, simulate_with};
use nonvol_crossbar::{CellMap, Cells};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

/// The version of the model file format.
const VERSION: u32 = 1;
/// The reads that are averaged to show a noisy index.
const READS: usize = 16;

/// A network for each arm or one for all, with the problem that it was trained on and the chip that
/// holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    version: u32,
    recipe: String,
    problem: Scenario,
    chip: Chip,
    #[serde(default)]
    shared: bool,
    pub(crate) arms: Vec<Learned>,
}

/// A model's networks with their inputs, ready to be read.
struct Readers<'a> {
    members: &'a [Member],
    networks: Vec<Reader>,
    /// By class and state. A shared network takes the arm's features after the state's.
    inputs: Vec<Vec<Vec<f64>>>,
}

impl Readers<'_> {
    fn index(&mut self, arm: usize, state: usize) -> f64 {
        let network = arm.min(self.networks.len() - 1);
        self.networks[network].index(&self.inputs[self.members[arm].class][state])
    }
}

impl Model {
    /// A model that has yet to be given its networks.
    pub(crate) fn new(recipe: &str, problem: &Scenario, chip: &Chip, shared: bool) -> Self {
        let (recipe, problem, chip) = (recipe.into(), problem.clone(), chip.clone());
        Self { version: VERSION, recipe, problem, chip, shared, arms: Vec::new() }
    }

    /// Reads and checks a model's JSON text.
    pub fn parse(text: &str) -> Result<Self, Error> {
        json::Header::of(text)?.check_version(VERSION)?;
        let model: Self = json::parse(text)?;
        model.readers(&model.problem.problem()?, 0)?;
        Ok(model)
    }

    /// The text that [`Self::parse`] reads.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a model's keys are all text")
    }

    /// The name of the recipe that trained it.
    pub fn recipe(&self) -> &str {
        &self.recipe
    }

    /// The problem that it was trained on.
    pub fn problem(&self) -> &Scenario {
        &self.problem
    }

    /// Whether all arms share one network.
    pub fn is_shared(&self) -> bool {
        self.shared
    }

    /// The cells that its networks lie on.
    pub fn cells(&self) -> usize {
        let sides = self.arms.iter().filter_map(Learned::cells).flatten();
        sides.map(|side| side.conductance_us.len()).sum()
    }

    pub(crate) fn cells_of(&self, network: usize) -> Option<&[Cells; 2]> {
        self.arms.get(network)?.cells()
    }

    /// Plays the arms with the highest indices, reading each afresh, with noise, at every step. An
    /// arm that has left, as a finished client does, comes last without being read.
    pub fn simulate(&self, simulation: &Simulation) -> Result<Outcome, Error> {
        self.simulate_on(&self.problem.problem()?, simulation, simulation.seed)
    }

    /// Refuses a simulation that would read the networks too often.
    pub fn check(&self, simulation: &Simulation) -> Result<(), Error> {
        let reads = [self.problem.arms(), simulation.steps, simulation.episodes];
        at_most("simulating a model", &reads, 100_000_000, "arms × steps × episodes")
    }

    /// As [`Self::simulate`], with a seed of its own for the noise.
    pub(crate) fn simulate_on(
        &self,
        problem: &Problem,
        simulation: &Simulation,
        seed: u64,
    ) -> Result<Outcome, Error> {
        self.check(simulation)?;
        let mut readers = self.readers(problem, seed)?;
        let index = |arm, state| {
            if self.problem.has_left(state) { f64::MIN } else { readers.index(arm, state) }
        };
        let is_noisy = self.cells() > 0 && self.chip.noise > 0.0;
        simulate_with(problem, &mut Ranking::new(simulation.select, is_noisy, index), simulation)
    }

    /// The learned index of each arm in each state, as the mean of 16 reads. It is 0 once the arm
    /// has left.
    pub fn indices(&self, seed: u64) -> Result<Vec<Vec<f64>>, Error> {
        self.indices_on(&self.problem.problem()?, seed)
    }

    pub(crate) fn indices_on(&self, problem: &Problem, seed: u64) -> Result<Vec<Vec<f64>>, Error> {
        let mut readers = self.readers(problem, seed)?;
        let row = |arm| {
            let mean = |state| {
                let reads = (0..READS).filter(|_| !self.problem.has_left(state));
                reads.fold(0.0, |sum, _| sum + readers.index(arm, state)) / READS as f64
            };
            (0..problem.arm(arm).states()).map(mean).collect()
        };
        Ok((0..self.problem.arms()).map(row).collect())
    }

    /// The conductances and wear of an arm's crossbar, if there is such an arm and it has one.
    pub fn cell_map(&self, arm: usize) -> Option<CellMap> {
        let problem = self.problem.problem().ok()?;
        let class = problem.members().get(arm)?.class;
        let learned = self.arms.get(if self.shared { 0 } else { arm })?;
        let reader = Reader::new(learned, &self.chip, self.inputs(class)[0].len(), 0).ok()?;
        Some(reader.crossbar()?.map())
    }

    /// The work of one recommendation, which reads every arm once.
    pub(crate) fn inference(&self) -> Result<Vec<Work>, Error> {
        let problem = self.problem.problem()?;
        let mut readers = self.readers(&problem, 0)?;
        for arm in 0..self.problem.arms() {
            readers.index(arm, 0);
        }
        Ok(readers.networks.iter().map(Reader::work).collect())
    }

    /// The input for each state of a class.
    fn inputs(&self, class: usize) -> Vec<Vec<f64>> {
        let mut inputs = self.problem.state_features(class);
        if self.shared {
            let arm = self.problem.arm_features(class);
            inputs.iter_mut().for_each(|input| input.extend(&arm));
        }
        inputs
    }

    /// Every read goes through here, so even a model that serde built directly is checked.
    fn readers<'a>(&self, problem: &'a Problem, seed: u64) -> Result<Readers<'a>, Error> {
        let (found, arms) = (self.arms.len(), self.problem.arms());
        if found != if self.shared { 1 } else { arms } {
            let sharing = if self.shared { " that share one" } else { "" };
            let fault = format!("has {found} networks for {arms} arms{sharing}");
            return Err(Error::invalid("arms", fault));
        }
        let inputs: Vec<_> = (0..problem.classes().len()).map(|class| self.inputs(class)).collect();
        let mut seeds = Xoshiro256PlusPlus::seed_from_u64(seed);
        let reader = |(arm, learned)| {
            Reader::new(learned, &self.chip, inputs[0][0].len(), seeds.next_u64()).map_err(
                |error| {
                    Error::invalid(
                        format!("arms[{arm}]"),
                        format!("is not a usable network: {error}"),
                    )
                },
            )
        };
        let networks = self.arms.iter().enumerate().map(reader).collect::<Result<_, _>>()?;
        Ok(Readers { members: problem.members(), networks, inputs })
    }
}
