//! `nonvol bandit fit`: estimates arms from a log.

use super::{Dates, fitted, reading};
use crate::output::{self, Access, CsvOutput, Output};
use crate::{Command, Error, input};
use nonvol_bandit::{Estimate, Events, Evidence, Fitting, Usage};
use nonvol_report::plot::{Axis, Bar};
use nonvol_report::{Page, Plot, Report, Table, inert, number};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The most states and actions that a table or a plot shows.
const SHOWN: usize = 60;

/// The options of `nonvol bandit fit`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// CSV, TSV or xlsx with the columns arm, time, state, action and perhaps reward, or - for
    /// standard input
    #[arg(value_name = "LOG")]
    pub log: PathBuf,
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    pub output: PathBuf,
    /// Columns that have other headings, as in arm=patient,time=date
    #[arg(long, value_name = "ROLE=HEADING,…", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// What each state pays, in place of a column of rewards; with --events, what each result pays
    /// [default: the states 0 and 1 pay 0 and 1]
    #[arg(long, value_name = "NAME=NUMBER,…", value_delimiter = ',', allow_hyphen_values = true)]
    pub rewards: Vec<String>,
    /// The states that the log may have, so that a misspelt one is an error; --rewards does this too
    #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with_all = ["rewards", "events"])]
    pub states: Vec<String>,
    /// The length of a step, such as 1d, 10min, 1w, 1mo or a plain number [default: the least gap
    /// between an arm's rows; with --events, 1d or 1]
    #[arg(long, value_name = "LENGTH")]
    pub step: Option<String>,
    /// How times are read.
    #[command(flatten)]
    #[serde(flatten)]
    pub dates: Dates,
    /// Also save every arm's chances, with the counts behind them
    #[arg(long, value_name = "FILE.csv")]
    pub estimates: Option<PathBuf>,
    /// The log has only plays, in the columns arm, time and result. A state is then the time since
    /// the last play, with the last result
    #[arg(long, help_heading = "Events")]
    pub events: bool,
    /// What an arm's events in one step count as: first, last, sum or mean [default: mean]
    #[arg(long, value_name = "HOW", help_heading = "Events")]
    pub repeats: Option<String>,
    /// The longest wait to tell apart [default: 2, 4, 8, 16 or 32, to cover nine waits in ten]
    #[arg(long, value_name = "STEPS", help_heading = "Events")]
    pub longest_wait: Option<usize>,
    /// The result is a condition that pays at every step, such as knowing a fact, and a play only
    /// reveals it. Otherwise only plays pay, as with clicks
    #[arg(long, help_heading = "Events")]
    pub lasting: bool,
}

/// The results of `nonvol bandit fit`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The log, as it was named.
    pub log: String,
    /// The model.
    pub output: String,
    /// The number of arms.
    pub arms: usize,
    /// What became of the rows.
    #[serde(flatten)]
    pub usage: Usage,
    /// The number of states.
    pub states: usize,
    /// The length of a step.
    pub step: String,
    /// Whether the log was of events.
    pub events: bool,
    /// The kinds of arm that the prior tells apart.
    pub kinds: usize,
    /// One for each state and action that is estimated.
    pub results: Vec<Evidence>,
    /// Those of them that have no data.
    pub unseen: Vec<String>,
    /// What no log can rule out.
    pub caveat: &'static str,
}

/// Fits the arms, and saves them.
pub fn run(options: &Options) -> Result<Results, Error> {
    let Options { longest_wait, lasting, .. } = *options;
    let repeats = options.repeats.as_deref().map(str::parse).transpose()?;
    if !options.events && (repeats.is_some() || longest_wait.is_some() || lasting) {
        return Err(Error::Usage("--repeats, --longest-wait and --lasting need --events".into()));
    }
    let fitting = Fitting {
        columns: reading::columns(Fitting::ROLES, &options.columns)?,
        clock: options.dates.clock()?,
        step: reading::step(options.step.as_deref())?,
        rewards: reading::pairs("rewards", &options.rewards)?,
        states: options.states.clone(),
        events: options.events.then_some(Events { repeats, longest_wait, lasting }),
    };
    let is_apart = |path: &PathBuf| !output::is_same_place(path, &options.output);
    Error::unless(
        options.estimates.as_ref().is_none_or(is_apart),
        "estimates",
        "another file than the model",
    )?;
    let mut output = Output::create(&options.output, options.inputs(), Access::Usual)?;
    let header = ["arm", "state", "action", "reward", "next", "chance", "seen", "out_of"];
    let create = |path| CsvOutput::create(path, options.inputs(), &header);
    let estimates = options.estimates.as_deref().map(create).transpose()?;

    let (fit, usage) =
        input::stream(&options.log, |name, log| Ok(nonvol_bandit::fit(name, log, fitting)?))?;
    fit.write(&mut output).map_err(Error::in_file(&options.output))?;
    if let Some(mut estimates) = estimates {
        fit.estimates(|Estimate { arm, state, action, reward, next, chance, seen, out_of }| {
            estimates.push((
                inert(arm),
                inert(state),
                action as u8,
                reward,
                inert(next),
                chance,
                seen,
                out_of,
            ));
        });
        estimates.commit()?;
    }
    output.commit()?;
    let results = fit.evidence();
    Ok(Results {
        log: options.log.display().to_string(),
        output: options.output.display().to_string(),
        arms: fit.arms(),
        usage,
        states: fit.states(),
        step: fit.step().into(),
        events: options.events,
        kinds: fit.kinds(),
        unseen: fitted::unseen(&results),
        results,
        caveat: fitted::BIAS,
    })
}

impl Command for Options {
    const NAME: &str = "bandit fit";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        vec![&self.log]
    }

    fn output(&self) -> Option<&Path> {
        Some(&self.output)
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let Self { log, output, states, step, kinds, .. } = self;
        let Usage { rows, moves, gaps, repeats, unpaid } = self.usage;
        let count = |count: usize| number::count(count as u64);
        let row = |it: &Evidence| {
            vec![
                it.state.clone(),
                fitted::action(it.action).into(),
                number::count(it.moves),
                count(it.arms),
                number::percent(it.own_share),
                number::brief(it.reward),
                it.likeliest.clone(),
                number::percent(it.chance),
            ]
        };
        let next = if self.events { "likeliest result" } else { "likeliest next" };
        let header = ["state", "action", "moves", "arms", "own share", "reward", next, "chance"];
        let title =
            format!("{log}: {} arms with {states} states, in steps of {step}", count(self.arms));
        let notes = [
            (self.results.len() > SHOWN).then(|| format!("These are the first {SHOWN} rows; --csv gives all.")),
            self.events.then(|| "A state is the steps since a play, after that play's result. Each arm also has a level of its own.".into()),
            Some("The own share of an arm's estimate comes from its moves there, and the rest from like arms.".into()),
            (*kinds > 1).then(|| format!("The arms are pooled as {kinds} kinds.")),
            Some(format!("{} rows gave {} moves.", count(rows), count(moves))),
            (gaps > 0).then(|| format!("Pairs of rows with a gap between them or no action: {}.", count(gaps))),
            (repeats > 0).then(|| format!("Events in the same step as an earlier one: {}; see --repeats.", count(repeats))),
            (unpaid > 0).then(|| format!("Plays with an empty reward, which is not taken for 0: {}.", count(unpaid))),
            fitted::guesses(&self.unseen),
            Some(self.caveat.into()),
            Some(format!("Saved as {output}.")),
        ];
        vec![
            Table::new(title, &header, self.results.iter().take(SHOWN).map(row))
                .notes(notes.into_iter().flatten()),
        ]
    }

    fn page(&self) -> Page {
        let bar = |it: &Evidence| Bar {
            name: format!("{}, {}", it.state, fitted::action(it.action)),
            parts: vec![it.moves as f64],
            text: number::count(it.moves),
        };
        let bars = self.results.iter().take(SHOWN).map(bar).collect();
        let evidence =
            Plot::bars("Evidence by state and action", Axis::whole("moves seen"), &[], bars);
        Page::default().tables(self.tables()).plots([evidence])
    }
}
