//! `nonvol reproduce`: a paper's claims, each beside what the simulation measures.

mod claim;
pub mod recommender;
pub mod wheal;

pub use claim::{Claim, Rule, Verdict};

use crate::{Command, Error, names};
use itertools::chain;
use nonvol_report::{Page, Report, Table};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const PAPERS: [&str; 2] = ["recommender", "wheal"];

/// The options of `nonvol reproduce`.
#[derive(Clone, Debug, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The paper
    #[arg(help = names::help("The paper", &PAPERS, |name| name) + " [default: all]")]
    pub paper: Option<String>,
    /// Seed of every random choice, and of the first run
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
    /// For wheal: traces of two programs or more, tables from `nonvol profile`, or folders of them
    /// [default: the built-in medical recordings and counters]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Record and profile the medical programs afresh, which needs Valgrind
    #[arg(long, help_heading = "WHEAL")]
    pub fresh: bool,
    /// Writes in an epoch [default: 10000, or 1000 for the short built-in recordings]
    #[arg(long, value_name = "WRITES", help_heading = "WHEAL")]
    pub epoch: Option<u32>,
    /// Runs of each recipe on four contents; the larger experiments take fewer
    #[arg(long, value_name = "K", default_value_t = Self::default().seeds)]
    #[arg(help_heading = "Recommender")]
    pub seeds: usize,
    /// Train every network for this many episodes, in place of the paper's
    #[arg(long, value_name = "N", help_heading = "Recommender")]
    pub episodes: Option<usize>,
    /// The `nonvol` binary that runs the medical programs, if the calling program is not it.
    #[arg(skip)]
    pub nonvol: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        let (paper, seed, inputs, fresh, epoch, episodes, nonvol) = Default::default();
        Self { paper, seed, inputs, fresh, epoch, seeds: 32, episodes, nonvol }
    }
}

/// The results of `nonvol reproduce`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// One for each claim.
    pub results: Vec<Claim>,
    /// The experiments behind the recommender paper's claims, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recommender: Option<recommender::Experiments>,
    /// The same for the WHEAL paper.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wheal: Option<wheal::Experiments>,
}

/// Runs the experiments, and judges each claim by its rule.
pub fn run(options: &Options) -> Result<Results, Error> {
    let named = names::or(options.paper.as_slice(), "all");
    let papers = names::choose("paper", &named, &PAPERS, |name| name)?;
    Error::unless((1..=256).contains(&options.seeds), "seeds", "from 1 to 256")?;
    let [has_recommender, has_wheal] = PAPERS.map(|paper| papers.contains(&paper));
    if !has_wheal && (options.fresh || options.epoch.is_some() || !options.inputs.is_empty()) {
        return Err(Error::Usage("inputs, --fresh and --epoch are for the paper wheal".into()));
    }
    let is_trained_as_usual =
        options.seeds == Options::default().seeds && options.episodes.is_none();
    if !has_recommender && !is_trained_as_usual {
        return Err(Error::Usage("--seeds and --episodes are for the paper recommender".into()));
    }
    // WHEAL goes first, so that a fault in its inputs is found at once.
    let wheal = has_wheal.then(|| wheal::Experiments::run(options)).transpose()?;
    let recommender =
        has_recommender.then(|| recommender::Experiments::run(options)).transpose()?;
    let results = chain!(
        recommender.iter().flat_map(recommender::Experiments::claims),
        wheal.iter().flat_map(wheal::Experiments::claims)
    );
    Ok(Results { results: results.collect(), recommender, wheal })
}

impl Command for Options {
    const NAME: &str = "reproduce";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        self.inputs.iter().map(PathBuf::as_path).collect()
    }

    fn sources(&self) -> Vec<PathBuf> {
        self.inputs.iter().flat_map(|path| wheal::inputs::files(path).unwrap_or_default()).collect()
    }
}

impl Results {
    fn verdicts(&self) -> impl Iterator<Item = Table> {
        let recommender = self.recommender.iter().map(|it| {
            claim::table("The recommender paper's claims", &it.claims()).notes(recommender::CAVEATS)
        });
        recommender.chain(self.wheal.iter().flat_map(wheal::Experiments::verdicts))
    }
}

impl Report for Results {
    /// The verdicts come last, where a terminal leaves them in view.
    fn tables(&self) -> Vec<Table> {
        let recommender = self.recommender.iter().flat_map(recommender::Experiments::tables);
        let wheal = self.wheal.iter().flat_map(wheal::Experiments::tables);
        chain!(recommender, wheal, self.verdicts()).collect()
    }

    fn page(&self) -> Page {
        let recommender = self.recommender.iter().map(recommender::Experiments::page);
        let pages = recommender.chain(self.wheal.iter().map(wheal::Experiments::page));
        pages.fold(Page::default().tables(self.verdicts()), Page::then)
    }
}
