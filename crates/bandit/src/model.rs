//! Trained networks, as a file and as a policy.

use crate::error::{Error, at_most};
use crate::network::{Chip, Circuit, Network};
use crate::perceptron::{PARAMETERS, Perceptron};
use crate::{Outcome, Problem, Scenario, Simulation, json, simulate_with};
use crate::{cost::Work, policy::ranking::Ranking, readout::Readout, scenario::recovering::WAITS};
use nonvol_crossbar::{CellMap, Cells};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

/// The version of the model file format.
const VERSION: u32 = 1;
/// The reads that are averaged to show a noisy index.
const READS: usize = 16;

/// What one arm has learned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) enum Learned {
    Crossbar { circuit: Circuit, readout: Readout, cells: Box<[Cells; 2]> },
    Digital { parameters: Vec<f32> },
}

/// A [`Learned`] network that is ready to be read.
enum Reader {
    Crossbar(Box<Network>, Readout),
    Digital(Box<Perceptron>),
}

impl Reader {
    fn new(learned: &Learned, chip: &Chip, seed: u64) -> Result<Self, Error> {
        Ok(match learned {
            Learned::Crossbar { circuit, readout, cells } => {
                readout.check()?;
                Self::Crossbar(Box::new(Network::restore(circuit, chip, cells, seed)?), *readout)
            }
            Learned::Digital { parameters } => {
                Self::Digital(Box::new(Perceptron::restore(parameters)?))
            }
        })
    }

    fn index(&mut self, state: usize) -> f64 {
        match self {
            Self::Crossbar(network, readout) => readout.index(network.read(state)),
            Self::Digital(network) => network.read(state).into(),
        }
    }
}

/// A network for each arm, with the problem that it was trained on and the chip that holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    version: u32,
    recipe: String,
    problem: Scenario,
    chip: Chip,
    arms: Vec<Learned>,
}

impl Model {
    pub(crate) fn new(recipe: &str, problem: &Scenario, chip: &Chip, arms: Vec<Learned>) -> Self {
        let (recipe, problem, chip) = (recipe.into(), problem.clone(), chip.clone());
        Self { version: VERSION, recipe, problem, chip, arms }
    }

    /// Reads and checks a model's JSON text.
    pub fn parse(text: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        // Read alone, so that a later format's keys are not reported as misspelt.
        let version = json::parse::<Header>(text)?.version;
        if version != VERSION {
            let fault = format!("is {version}, and nonvol reads models of version {VERSION}");
            return Err(Error::invalid("version", fault));
        }
        let model: Self = json::parse(text)?;
        model.problem.problem()?;
        model.readers(0)?;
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

    /// Plays the arms with the highest indices, reading each afresh, with noise, at every step.
    pub fn simulate(&self, simulation: &Simulation) -> Result<Outcome, Error> {
        self.simulate_on(&self.problem.problem()?, simulation)
    }

    pub(crate) fn simulate_on(
        &self,
        problem: &Problem,
        simulation: &Simulation,
    ) -> Result<Outcome, Error> {
        let reads = [self.arms.len(), simulation.steps, simulation.episodes];
        at_most("simulating a model", &reads, 100_000_000, "arms × steps × episodes")?;
        let mut readers = self.readers(simulation.seed)?;
        let analog = readers.iter().any(|reader| matches!(reader, Reader::Crossbar(..)));
        let index = |arm: usize, state| readers[arm].index(state);
        let mut policy = Ranking::new(simulation.select, analog && self.chip.noise > 0.0, index);
        simulate_with(problem, &mut policy, simulation)
    }

    /// The learned index of each arm in each state, as the mean of 16 reads.
    pub fn indices(&self, seed: u64) -> Result<Vec<Vec<f64>>, Error> {
        let row = |mut reader: Reader| {
            let mean = |state| (0..READS).map(|_| reader.index(state)).sum::<f64>() / READS as f64;
            (0..WAITS).map(mean).collect()
        };
        Ok(self.readers(seed)?.into_iter().map(row).collect())
    }

    /// The conductances and wear of an arm's crossbar, if there is such an arm and it has one.
    pub fn cell_map(&self, arm: usize) -> Option<CellMap> {
        match Reader::new(self.arms.get(arm)?, &self.chip, 0).ok()? {
            Reader::Crossbar(network, _) => Some(network.crossbar.map()),
            Reader::Digital(_) => None,
        }
    }

    /// The work of one recommendation, which reads every arm once.
    pub(crate) fn inference(&self) -> Result<Vec<Work>, Error> {
        let work = |mut reader: Reader| {
            reader.index(0);
            match reader {
                Reader::Crossbar(network, _) => {
                    Work { array: network.crossbar.counts(), ..Work::default() }
                }
                Reader::Digital(_) => {
                    Work { digital_macs: PARAMETERS as u64, digital_passes: 1, ..Work::default() }
                }
            }
        };
        Ok(self.readers(0)?.into_iter().map(work).collect())
    }

    /// Every use goes through here, so even a model that serde built directly is checked.
    fn readers(&self, seed: u64) -> Result<Vec<Reader>, Error> {
        if self.arms.len() != self.problem.arms() {
            let (networks, arms) = (self.arms.len(), self.problem.arms());
            return Err(Error::invalid("arms", format!("has {networks} networks for {arms} arms")));
        }
        let mut seeds = Xoshiro256PlusPlus::seed_from_u64(seed);
        let reader = |(arm, learned)| {
            Reader::new(learned, &self.chip, seeds.next_u64()).map_err(|error| {
                Error::invalid(format!("arms[{arm}]"), format!("is not a usable network: {error}"))
            })
        };
        self.arms.iter().enumerate().map(reader).collect()
    }
}
