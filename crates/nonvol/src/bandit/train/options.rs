//! The options of `nonvol bandit train`, and the combinations that they ask for.

use crate::{Error, bandit::Problem, names};
use itertools::{Itertools, iproduct};
use nonvol_bandit::{Scenario, Training, suits, uses_crossbar, usual_recipe};
use nonvol_crossbar::Converter;
use nonvol_device::{Analog, Device};
use serde::Deserialize;
use std::path::PathBuf;

/// The most networks in all, since each is kept until the end.
const MOST_NETWORKS: usize = 20_000;
/// The points on a page's learning curve, after the first.
const CHECKPOINTS: usize = 25;

/// The options of `nonvol bandit train`. Lists are crossed, and an empty one means its default.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The problem.
    #[command(flatten)]
    #[serde(flatten)]
    pub problem: Problem,
    /// A model from `bandit fit`, whose arms are learned
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// Recipes: paper, tuned, general, backprop or all that suit the problem, and the ablation
    /// literal [default: tuned for recovering arms with exact rewards, else general]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub recipe: Vec<String>,
    /// Episodes of training for each arm [default: the recipe's, for this problem]
    #[arg(long, value_name = "N")]
    pub episodes: Option<usize>,
    /// Runs of each recipe, whose seeds count up from --seed [default: 1]
    #[arg(long, value_name = "K")]
    pub seeds: Option<usize>,
    /// Seed of the first run
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
    /// Analog devices: rram, rram-relaxing, pcm, flash, ideal, all or TOML files [default: rram]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub device: Vec<String>,
    /// Noise of each column in each cycle, in steps of a 5-bit input [default: 0.35]
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_negative_numbers = true)]
    pub noise: Vec<f64>,
    /// Precision of the inputs to the array [default: the device's]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub input_bits: Vec<u32>,
    /// Train a software model of the array, and program the cells only at the end
    #[arg(long)]
    pub ex_situ: bool,
    /// Give all arms one network, which takes their features as input. It is fitted to a few arms
    /// and scored on the others
    #[arg(long)]
    pub shared: bool,
    /// Save the run that earns most at the first M, for `bandit simulate --model`
    #[arg(short, long, value_name = "MODEL")]
    pub output: Option<PathBuf>,
    /// How cells are written, and whether to wear them out.
    #[command(flatten)]
    #[serde(flatten)]
    pub wear: super::WearOptions,
    /// Whether to score the networks along the way, for the curves on a page.
    #[arg(skip)]
    #[serde(skip)]
    pub curves: bool,
}

/// One combination.
pub(super) struct Point {
    /// The recipe, and whatever else the lists vary.
    pub name: String,
    pub training: Training,
    /// The device's name, noise and input bits, for a recipe that uses them.
    pub chip: Option<(String, f64, u32)>,
}

impl Options {
    pub(super) fn points(&self, scenario: &Scenario) -> Result<Vec<Point>, Error> {
        let usual = Training::default();
        let checkpoints = CHECKPOINTS.min(MOST_NETWORKS / scenario.arms().max(1));
        let base = Training {
            episodes: self.episodes,
            seed: self.seed,
            seeds: self.seeds.unwrap_or(usual.seeds),
            ex_situ: self.ex_situ,
            shared: self.shared,
            select: self.problem.selects(),
            steps: self.problem.steps,
            checkpoints: if self.curves { checkpoints } else { 0 },
            ..usual.clone()
        };
        let paths = names::device_names::<Analog>(&self.device, &usual.device);
        let devices: Vec<Analog> = paths.iter().map(|path| Analog::load(path)).try_collect()?;
        let noises = names::or(&self.noise, Training::USUAL_NOISE);
        let bits = names::or(&self.input_bits.iter().copied().map(Some).collect_vec(), None);
        let policies = self.wear.policies()?;

        let asked = names::or(&self.recipe, usual_recipe(scenario, self.shared));
        let mut recipes = names::recipes(&asked)?;
        recipes.retain(|it| suits(it, scenario, self.shared) || names::includes(&asked, it));

        let mut points = Vec::new();
        for recipe in recipes {
            let analog = uses_crossbar(recipe);
            for ((path, device), &noise, &input_bits, &policy) in
                iproduct!(paths.iter().zip(&devices), &noises, &bits, &policies)
            {
                let used_bits = input_bits.or(device.input_bits).unwrap_or(Converter::FINEST);
                let varied = [
                    (paths.len() > 1).then(|| device.name.clone()),
                    (noises.len() > 1).then(|| format!("noise {noise}")),
                    (bits.len() > 1).then(|| format!("{used_bits}-bit")),
                    (policies.len() > 1).then(|| policy.into()),
                ];
                let varied = varied.into_iter().flatten().filter(|_| analog);
                let (recipe, path) = (recipe.to_owned(), path.clone());
                let name = [recipe.clone()].into_iter().chain(varied).join(", ");
                let training = Training {
                    recipe,
                    device: path,
                    noise: noise as f32,
                    input_bits,
                    write_policy: policy.into(),
                    ..base.clone()
                };
                let learners = training.learners(scenario)?;
                let chip = analog.then(|| (device.name.clone(), noise, used_bits));
                points.push(Point { name, training, chip });
                if points.len() * base.seeds * learners > MOST_NETWORKS {
                    let limit = format!("{MOST_NETWORKS} arms × seeds × combinations");
                    return Err(Error::Usage(format!("training is limited to {limit}")));
                }
                if !analog {
                    break;
                }
            }
        }
        if self.output.is_some() && points.len() > 1 {
            let cause = "--output saves one model, so give each list one value";
            return Err(Error::Usage(cause.into()));
        }
        Ok(points)
    }
}
