//! Every command, in one list for the command line, sweeps and Python.
//!
//! ```
//! let options = serde_json::json!({"policy": "whittle", "select": [1, 2]});
//! let job = nonvol::commands::named("bandit simulate")?.job(options.as_object().unwrap())?;
//! assert_eq!(job.run(None)?.value()["results"][1]["select"], 2);
//! # Ok::<(), nonvol::Error>(())
//! ```

mod by_name;
mod entry;
mod job;
mod parameter;

pub(crate) use by_name::find;
pub use by_name::options;
pub use entry::Entry;
pub use job::{Job, Outcome};
pub use parameter::{Kind, Parameter};

use crate::Error;
use entry::entry;
use itertools::Itertools;

/// The commands, in the order of the help. A blank line ends the summary in a description.
#[rustfmt::skip]
pub const ALL: &[Entry] = &[
    entry::<crate::demo::Options>("See WHEAL beside its rivals on recordings of real programs, and the recommender"),
    entry::<crate::record::Options>("Record the writes of any Linux program as a trace"),
    entry::<crate::replay::Options>("Find the flips, energy and latency of write schemes on traces"),
    entry::<crate::lifetime::Options>("Find how long the memory lasts under a program\n\nWith no scheme or leveller named, this compares WHEAL with a baseline and its rivals."),
    entry::<crate::profile::Options>("Sample a program's process counters, and label each interval by its energy"),
    entry::<crate::iomt::list::Options>("List the programs"),
    entry::<crate::iomt::run::Options>("Run programs on generated signals or a WFDB record, and check their output"),
    entry::<crate::iomt::record::Options>("Record each program's work as a trace"),
    entry::<crate::iomt::profile::Options>("Sample each program's process counters, and label all intervals on one scale"),
    entry::<crate::classify::compare::Options>("Compare classifiers on traces, or on tables of features"),
    entry::<crate::classify::train::Options>("Fit a model to traces"),
    entry::<crate::classify::predict::Options>("Predict each page's class in each epoch, and score the predictions"),
    entry::<crate::syndrome::Options>("Fit its starting codes to traces"),
    entry::<crate::trace::info::Options>("Count a trace's requests, lines and pages"),
    entry::<crate::trace::convert::Options>("Rewrite a trace in another version or compression, or cut it"),
    entry::<crate::trace::synth::Options>("Make a uniform, Zipf, streaming or hammering trace with random data"),
    entry::<crate::bandit::index::Options>("Find an arm's exact Whittle indices, or show that it has none"),
    entry::<crate::bandit::fit::Options>("Estimate arms from a log"),
    entry::<crate::bandit::plan::Options>("Rank fitted arms, and list the ones to play today"),
    entry::<crate::bandit::simulate::Options>("Compare policies with the best possible reward, on built-in arms or your own"),
    entry::<crate::bandit::replay::Options>("Replay a log of cars at charging spots through the deadline problem"),
    entry::<crate::bandit::train::Options>("Learn each arm's index on a simulated crossbar\n\ntuned assumes that a play resets the arm. paper does not beat round-robin in its usual 250 episodes."),
    entry::<crate::crossbar::mvm::Options>("Multiply vectors by a matrix on analog arrays, and find the error, energy and wear"),
    entry::<crate::crossbar::solve::Options>("Find the exact currents of an array whose wires have resistance"),
    entry::<crate::sweep::Options>("Run any command over a grid of options, and show the trade-offs\n\nEach finished point is stored at once, so the same command goes on after a kill."),
    entry::<crate::crossbar::fit::Options>("Turn measured pulses or retention into a device file"),
    entry::<crate::reproduce::Options>("Test a paper's claims against the simulation"),
];

/// The first words of the commands that have two, and what those have in common.
pub(crate) const GROUPS: &[(&str, &str)] = &[
    ("iomt", "Run, record or profile the medical benchmark programs"),
    ("classify", "Compare classifiers, or train and apply WHEAL's"),
    ("syndrome", "Train the tables of the write scheme syndrome"),
    ("trace", "Look at a trace, convert it or make one up"),
    (
        "bandit",
        "Choose M of N arms: plan from a log, compare policies, or learn indices on crossbars",
    ),
    ("crossbar", "Multiply on analog arrays, solve their wires, or fit a device to measurements"),
];

/// The command of this name. Its words may be joined by spaces, `_` or `-`, in any letter case.
pub fn named(name: &str) -> Result<&'static Entry, Error> {
    let words = name.split([' ', '_', '-']).filter(|word| !word.is_empty()).join(" ");
    ALL.iter().find(|entry| entry.name.eq_ignore_ascii_case(&words)).ok_or_else(|| {
        let valid = ALL.iter().map(|entry| entry.name).join(", ");
        Error::Usage(format!("unknown command `{name}`; the commands are {valid}"))
    })
}
