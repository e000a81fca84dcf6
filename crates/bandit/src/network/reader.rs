//! A trained network of any kind, as it is stored and as it is read.

use super::{
    chip::Chip,
    cost::Work,
    feedback::{Circuit, Network},
    perceptron::Perceptron,
};
use super::{
    population::{Code, INDEX, Ladder, Population, Reading},
    readout::Readout,
};
use crate::Error;
use crate::scenario::recovering::WAITS;
use nonvol_crossbar::{Cells, Crossbar};
use serde::{Deserialize, Serialize};

/// What one network has learned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) enum Learned {
    Crossbar {
        circuit: Circuit,
        readout: Readout,
        cells: Box<[Cells; 2]>,
    },
    Population {
        code: Code,
        ladder: Ladder,
        cells: Box<[Cells; 2]>,
    },
    Digital {
        parameters: Vec<f32>,
        #[serde(default = "one_raw_input")]
        scales: Vec<f64>,
    },
}

fn one_raw_input() -> Vec<f64> {
    vec![1.0]
}

impl Learned {
    pub fn cells(&self) -> Option<&[Cells; 2]> {
        match self {
            Self::Crossbar { cells, .. } | Self::Population { cells, .. } => Some(cells),
            Self::Digital { .. } => None,
        }
    }
}

/// A [`Learned`] network that is ready to be read.
pub(crate) enum Reader {
    Crossbar(Box<Network>, Readout),
    Population(Box<Population>, Ladder, Reading),
    /// With the number of reads so far.
    Digital(Box<Perceptron>, u64),
}

impl Reader {
    /// Checks a network that must take so many features.
    pub fn new(learned: &Learned, chip: &Chip, features: usize, seed: u64) -> Result<Self, Error> {
        Ok(match learned {
            Learned::Crossbar { circuit, readout, cells } => {
                readout.check()?;
                Self::Crossbar(Box::new(Network::restore(circuit, chip, cells, seed)?), *readout)
            }
            Learned::Population { code, ladder, cells } => {
                ladder.check()?;
                let network = Population::restore((code, features), chip, cells, seed)?;
                let reading = network.reading();
                Self::Population(Box::new(network), *ladder, reading)
            }
            Learned::Digital { parameters, scales } => {
                Self::Digital(Box::new(Perceptron::restore(parameters, scales, features)?), 0)
            }
        })
    }

    pub fn index(&mut self, features: &[f64]) -> f64 {
        match self {
            Self::Crossbar(network, readout) => {
                let wait = (features[0] as usize).clamp(1, WAITS);
                readout.index(network.read(wait - 1))
            }
            Self::Population(network, ladder, reading) => {
                network.read(features, reading);
                ladder.price(reading.outputs[INDEX])
            }
            Self::Digital(network, reads) => {
                *reads += 1;
                network.read(features).into()
            }
        }
    }

    pub fn crossbar(&self) -> Option<&Crossbar> {
        match self {
            Self::Crossbar(network, _) => Some(&network.crossbar),
            Self::Population(network, ..) => Some(&network.crossbar),
            Self::Digital(..) => None,
        }
    }

    /// The work of the reads so far.
    pub fn work(&self) -> Work {
        let (digital_macs, digital_passes) = match self {
            Self::Crossbar(..) => (0, 0),
            Self::Population(network, ..) => (network.encoding_macs(), 0),
            Self::Digital(network, reads) => (reads * network.parameters.len() as u64, *reads),
        };
        let array = self.crossbar().map(Crossbar::counts).unwrap_or_default();
        Work { array, digital_macs, digital_passes, ..Work::default() }
    }
}
