//! The energy and latency of the recommender on RRAM, flash, a CPU and a GPU.
//!
//! The counts come from real runs of each recipe. Only their prices come from the device files,
//! and every price is listed with its basis.

use crate::{Cost, Error, Recovering, Run, Training, train};
use nonvol_device::{Analog, Device, Figure, Processor};
use serde::Serialize;

/// Every platform's costs, and the figures behind them.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// `paper` and `tuned` on `rram` and on `flash`, then `backprop` on the `cpu` and the `gpu`.
    pub platforms: Vec<Platform>,
    /// The prices.
    pub figures: Vec<Figure>,
}

/// One recipe on one kind of hardware, for the seed with the median reward.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Platform {
    /// The device's name.
    pub platform: String,
    /// The recipe's name.
    pub recipe: &'static str,
    /// What the result earns at the first M, so that a cheap failure does not look like a win.
    pub tdr: f64,
    /// The cost of training all arms. Beside a crossbar, the `cpu` does the digital part.
    pub training: Cost,
    /// The cost of one recommendation, which reads every arm once.
    pub inference: Cost,
}

impl Comparison {
    /// The costs of a recipe on a platform.
    pub fn of(&self, platform: &str, recipe: &str) -> Option<&Platform> {
        self.platforms.iter().find(|row| row.platform == platform && row.recipe == recipe)
    }

    fn price(&mut self, platform: &str, run: &Run, on: (&Analog, &Processor)) -> Result<(), Error> {
        self.platforms.push(Platform {
            platform: platform.into(),
            recipe: run.recipe,
            tdr: run.scores[0].tdr,
            training: Cost::new(&run.work, on.0, on.1),
            inference: Cost::new(&run.model.inference()?, on.0, on.1),
        });
        Ok(())
    }
}

/// Trains on every platform and prices the work. `training` gives all but the recipe and device.
pub fn compare(recovering: &Recovering, training: &Training) -> Result<Comparison, Error> {
    let median_run = |recipe: &str, device: &str| {
        let training =
            Training { recipe: recipe.into(), device: device.into(), ..training.clone() };
        let runs = train(recovering, &training)?;
        Ok::<_, Error>(Run::typical(&runs).expect("there is a run for each seed").clone())
    };
    let mut comparison = Comparison { platforms: Vec::new(), figures: Vec::new() };
    let host = Processor::load("cpu")?;
    for name in ["rram", "flash"] {
        let device = Analog::load(name)?;
        for recipe in ["paper", "tuned"] {
            comparison.price(name, &median_run(recipe, name)?, (&device, &host))?;
        }
        comparison.figures.extend(device.prices());
    }
    let (digital, unused) = (median_run("backprop", "rram")?, Analog::load("rram")?);
    for name in ["cpu", "gpu"] {
        let processor = Processor::load(name)?;
        comparison.price(name, &digital, (&unused, &processor))?;
        let figures = [
            ("mac_energy_pj", Some(processor.mac_energy_pj.0)),
            ("mac_latency_ns", Some(processor.mac_latency_ns.0)),
            ("launch_latency_ns", Some(processor.launch_latency_ns.0)),
        ];
        comparison.figures.extend(processor.sources.cite(name, &figures));
    }
    Ok(comparison)
}
