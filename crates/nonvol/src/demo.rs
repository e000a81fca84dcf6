//! `nonvol demo`: WHEAL beside its rivals, on recordings built into the program, and the recommender.

use crate::bandit::{plots, train};
use crate::{Command, Error, lifetime, recordings, replay};
use itertools::chain;
use nonvol_report::{Page, Report, Table, number};
use serde::{Deserialize, Serialize};
use std::path::Path;

const SCHEMES: [&str; 9] =
    ["raw", "dcw", "fnw16", "cafo", "fpc", "dfpc", "selec", "wheal", "syndrome"];
const MEDICAL_SCHEMES: [&str; 7] = ["dcw", "fnw16", "cafo", "fpc", "selec", "wheal", "syndrome"];

/// The options of `nonvol demo`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Seed of the cells' endurance and of the recommender's training
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
    /// Whether to gather what only the plots on a page need.
    #[arg(skip)]
    #[serde(skip)]
    pub plots: bool,
}

/// The results of the commands that the demo runs.
#[derive(Clone, Debug)]
pub struct Results {
    /// Flips and energy.
    pub replay: replay::Results,
    /// The same for the medical programs.
    pub medical: replay::Results,
    /// Lifetimes.
    pub lifetime: lifetime::Results,
    /// What the recommender learns.
    pub recommender: train::Results,
}

/// Replays each recording and finds its lifetimes, then trains the recommender.
pub fn run(options: &Options) -> Result<Results, Error> {
    let scheme = SCHEMES.map(String::from).into();
    let (everyday, medical) = rayon::join(
        || recordings::sources(&recordings::EVERYDAY),
        || recordings::sources(&recordings::MEDICAL),
    );
    Ok(Results {
        medical: replay::on(
            &medical,
            &replay::Options {
                scheme: MEDICAL_SCHEMES.map(String::from).into(),
                ..Default::default()
            },
            None,
        )?,
        replay: replay::on(
            &everyday,
            &replay::Options { scheme, wear_map: options.plots, ..Default::default() },
            None,
        )?,
        lifetime: lifetime::on(
            &everyday,
            &lifetime::Options {
                seed: vec![options.seed],
                wear_map: options.plots,
                ..Default::default()
            },
            None,
        )?,
        recommender: train::run(&train::Options {
            recipe: ["paper", "tuned", "backprop"].map(String::from).into(),
            seeds: Some(5),
            seed: options.seed,
            curves: options.plots,
            ..Default::default()
        })?,
    })
}

impl Command for Options {
    const NAME: &str = "demo";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        Vec::new()
    }

    fn for_page(self) -> Self {
        Self { plots: true, ..self }
    }
}

/// One list of `results`, in which each record names its `command`.
impl Serialize for Results {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(tag = "command", rename_all = "kebab-case")]
        enum Record<'a> {
            Replay(&'a replay::Record),
            Lifetime(&'a lifetime::Record),
            BanditTrain(&'a train::Record),
        }
        let replays = chain!(&self.replay.results, &self.medical.results).map(Record::Replay);
        let lifetimes = self.lifetime.results.iter().map(Record::Lifetime);
        let trainings = self.recommender.results.iter().map(Record::BanditTrain);
        let records: Vec<_> = replays.chain(lifetimes).chain(trainings).collect();
        serializer.collect_map([("results", records)])
    }
}

impl Results {
    /// A row for each medical program. The first scheme of each is DCW.
    fn medical_flips(&self) -> Table {
        let programs = self.medical.results.chunk_by(|a, b| a.trace == b.trace);
        let row = |records: &[replay::Record]| {
            let (dcw, flips) = (&records[0], records[0].bit_flips as f64);
            let shares = records[1..]
                .iter()
                .map(|other| number::decimals(other.bit_flips as f64 / flips, 3));
            let per_write = number::brief(flips / dcw.writes as f64);
            chain!([dcw.trace.clone(), number::count(dcw.writes), per_write], shares).collect()
        };
        let header = [&["program", "writes", "dcw per write"], &MEDICAL_SCHEMES[1..]].concat();
        Table::new("Medical programs: flips vs dcw", &header, programs.map(row)).notes([
            "These cuts end before WHEAL's first epoch does. `nonvol iomt record` makes whole ones.",
        ])
    }

    /// What stands before the flips, the lifetimes and the recommender, and after them.
    fn headings(&self) -> [Table; 4] {
        let flips = Table::text("FLIPS AND ENERGY").notes([
            "These are recorded write-backs of real programs. A write scheme spends spare cells",
            "in each 512-bit line to flip fewer cells. raw programs all, and dcw those that differ.",
        ]);
        let lifetime = Table::text("LIFETIME").notes([
            "Each recording repeats at 2 GHz, until a line can no longer be stored.",
            "A leveller moves data to spread the wear. ECP-6 replaces six worn cells in each line.",
            "syndrome and adaptive are ours. syndrome writes around worn cells, and needs less ECP.",
        ]);
        let recommender = Table::text("RECOMMENDER").notes([
            "Each of four contents learns on its own noisy RRAM crossbar when it is worth showing.",
            "paper is the published method, tuned is ours, and backprop is the digital baseline.",
            "`nonvol reproduce recommender` tests the paper's claims.",
        ]);
        let next = Table::text("Now record your own program, or bring a trace in NVMain's format:")
            .notes([
                "nonvol record -o YOUR-TRACE.nvt -- YOUR-PROGRAM",
                "nonvol replay YOUR-TRACE.nvt",
                "nonvol lifetime YOUR-TRACE.nvt",
            ]);
        [flips, lifetime.notes(self.lifetime.caveats()), recommender, next]
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let [flips, lifetime, recommender, next] = self.headings();
        let memory = chain!(
            [flips],
            self.replay.tables(),
            [self.medical_flips(), lifetime],
            self.lifetime.by_trace(),
            self.lifetime.advice()
        );
        memory.chain([recommender, self.recommender.rewards(), next]).collect()
    }

    fn page(&self) -> Page {
        let [flips, lifetime, recommender, next] = self.headings();
        let tuned = self.recommender.cohorts.iter().filter(|cohort| cohort.name == "tuned");
        Page::default()
            .tables([flips])
            .then(self.replay.page())
            .tables([self.medical_flips(), lifetime])
            .then(self.lifetime.page_by_trace())
            .tables(self.lifetime.advice())
            .tables([recommender, self.recommender.rewards()])
            .plots(self.recommender.overview().chain(tuned.flat_map(plots::typical_run)))
            .tables([next])
    }
}
