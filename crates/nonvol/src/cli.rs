//! The command line. It fills a command's options, runs it and prints its results.

use crate::commands::{self, GROUPS};
use crate::{Error, threads};
use clap::error::{ContextKind, ContextValue, ErrorKind as Misuse};
use clap::{Arg, ArgMatches, CommandFactory, FromArgMatches, Parser, value_parser};
use clap_complete::Shell;
use itertools::Itertools;
use nonvol_report::{Format, printable};
use std::error::Error as _;
use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::num::{ParseFloatError, ParseIntError};
use std::path::PathBuf;
use std::sync::OnceLock;

const COMPLETIONS: &str = "completions";

/// The words that start the command line in a new process. A program that is not the `nonvol`
/// binary sets them before it records or profiles the medical programs.
pub static LAUNCHER: OnceLock<Vec<OsString>> = OnceLock::new();

/// A simulator and toolkit for non-volatile memory
#[derive(Parser)]
#[command(name = "nonvol", bin_name = "nonvol", version, max_term_width = 100)]
#[command(after_help = "Start with: nonvol demo")]
struct Common {
    /// Print one JSON object
    #[arg(long, global = true, help_heading = "Common options")]
    json: bool,
    /// Print rows of CSV
    #[arg(long, global = true, conflicts_with = "json", help_heading = "Common options")]
    csv: bool,
    /// Also write the results as one HTML page, with plots
    #[arg(long, global = true, value_name = "FILE.html", help_heading = "Common options")]
    report: Option<PathBuf>,
    /// Threads to use; results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "Common options")]
    #[arg(value_parser = value_parser!(u16).range(1..=threads::MOST.into()))]
    threads: Option<u16>,
}

fn parser() -> clap::Command {
    let menu =
        |parser: clap::Command| parser.subcommand_required(true).arg_required_else_help(true);
    let first_word = |entry: &commands::Entry| entry.name.split(' ').next();
    let by_word = commands::ALL.iter().map(first_word).unique().map(|word| {
        let members = commands::ALL.iter().filter(|entry| first_word(entry) == word);
        let mut parsers = members.map(commands::Entry::parser);
        match GROUPS.iter().find(|(group, _)| Some(*group) == word) {
            Some(&(group, about)) => {
                menu(clap::Command::new(group)).about(about).subcommands(parsers)
            }
            None => parsers.next().expect("the word is that of a command"),
        }
    });
    let shell = Arg::new("SHELL").required(true).ignore_case(true);
    let completions = clap::Command::new(COMPLETIONS)
        .about("Print the script that completes commands and options in a shell")
        .after_help("For bash, put this in ~/.bashrc: source <(nonvol completions bash)")
        .arg(shell.value_parser(value_parser!(Shell)));
    menu(Common::command()).subcommands(by_word).subcommand(completions)
}

/// Adds advice on two common slips: a unit after a plain number, and a program without `--`.
fn with_tip(mut error: clap::Error, words: &[OsString]) -> clap::Error {
    let parser = parser();
    let command = words.iter().skip(1).find_map(|word| parser.find_subcommand(word));
    let takes_program = command.is_some_and(|it| it.get_positionals().any(Arg::is_last_set));
    let is_misspelt = error.get(ContextKind::SuggestedArg).is_some();
    let tip = match error.source() {
        Some(cause) if cause.is::<ParseFloatError>() => "write a plain number, such as 0.01 or 1e6",
        Some(cause) if cause.is::<ParseIntError>() => "write a whole number, such as 1000000",
        _ if error.kind() == Misuse::UnknownArgument && takes_program && !is_misspelt => {
            "a program and its arguments come last, after --, as in -- gzip -k notes.txt"
        }
        _ => return error,
    };
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    error
}

/// A closed pipe is no error: its reader has seen enough.
fn printed(outcome: io::Result<()>) -> Result<(), Error> {
    match outcome {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Input(format!("standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Runs a command and prints its results. Returns the exit status.
fn run(common: Common, mut matches: &ArgMatches) -> Result<u8, Error> {
    let mut words = Vec::new();
    while let Some((word, below)) = matches.subcommand() {
        words.push(word);
        matches = below;
    }
    if words == [COMPLETIONS] {
        let (shell, mut script) = (matches.get_one::<Shell>("SHELL"), Vec::new());
        let shell = *shell.expect("it is required");
        clap_complete::generate(shell, &mut parser(), "nonvol", &mut script);
        return printed(io::stdout().write_all(&script)).map(|()| 0);
    }

    let pool = rayon::ThreadPoolBuilder::new().num_threads(common.threads.map_or(0, usize::from));
    pool.use_current_thread().build_global().map_err(threads::unstarted)?;
    let format = match (common.json, common.csv) {
        (true, _) => Format::Json,
        (_, true) => Format::Csv,
        _ => Format::Tables,
    };
    let job = commands::named(&words.join(" "))?.read(matches)?;
    let job = if format == Format::Tables { job } else { job.for_parsing() };
    let outcome = job.run(common.report.as_deref())?;
    let status = outcome.exit_status();
    let out: &mut dyn Write = match (status, format) {
        (Some(_), Format::Tables) => &mut io::stderr(),
        _ => &mut io::stdout(),
    };
    printed(outcome.write(format, out).and_then(|()| out.flush()))?;
    outcome.shortfall().map_or(Ok(status.unwrap_or(0)), Err)
}

/// Does what a command line says, whose first word is the program's name. Returns the exit status.
///
/// It sets up `rayon`'s global pool, so a process can call it once.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let words = Vec::from_iter(words);
    let parsed = parser().try_get_matches_from(&words).map_err(|error| with_tip(error, &words));
    let parsed = parsed.and_then(|matches| Ok((Common::from_arg_matches(&matches)?, matches)));
    // With standard error closed, the status is all that can be said.
    match parsed.map(|(common, matches)| run(common, &matches)) {
        Ok(Ok(status)) => status,
        Ok(Err(error)) => {
            let _ = writeln!(io::stderr(), "error: {}", printable(&error.to_string()));
            error.status()
        }
        Err(help_or_error) => {
            let _ = help_or_error.print();
            help_or_error.exit_code() as u8
        }
    }
}
