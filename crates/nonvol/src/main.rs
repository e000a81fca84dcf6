//! The command line. It fills a command's options, runs it and prints its results.

use clap::{Parser, Subcommand};
use nonvol::{
    Error, bandit, classify, demo, iomt, lifetime, profile, record, replay, reproduce, syndrome,
    trace,
};
use nonvol_report::{Format, Report, printable};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// A simulator and toolkit for non-volatile memory
#[derive(Parser)]
#[command(name = "nonvol", version, max_term_width = 100, after_help = "Start with: nonvol demo")]
struct Cli {
    #[command(subcommand)]
    command: Command,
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
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    /// See WHEAL beside its rivals on recordings of real programs, and the recommender
    Demo(demo::Options),
    /// Record the writes of any Linux program as a trace
    Record(record::Options),
    /// Find the flips, energy and latency of write schemes on traces
    Replay(Box<replay::Options>),
    /// Find how long the memory lasts under a program
    ///
    /// With no scheme or leveller named, this compares WHEAL with a baseline and its rivals.
    Lifetime(lifetime::Options),
    /// Sample a program's process counters, and label each interval by its energy
    Profile(profile::Options),
    /// Run, record or profile the medical benchmark programs
    #[command(subcommand)]
    Iomt(Iomt),
    /// Compare classifiers, or train and apply WHEAL's
    #[command(subcommand)]
    Classify(Classify),
    /// Train the tables of the write scheme syndrome
    #[command(subcommand)]
    Syndrome(Syndrome),
    /// Look at a trace, convert it or make one up
    #[command(subcommand)]
    Trace(Trace),
    /// Choose M of N arms: exact indices, policies, and indices learned on crossbars
    #[command(subcommand)]
    Bandit(Bandit),
    /// Test a paper's claims against the simulation
    Reproduce(reproduce::Options),
}

#[derive(Subcommand)]
enum Bandit {
    /// Find an arm's exact Whittle indices, or show that it has none
    Index(bandit::index::Options),
    /// Compare policies or a trained model with the best possible reward
    Simulate(bandit::simulate::Options),
    /// Learn each arm's index on a simulated crossbar
    ///
    /// tuned assumes that a play resets the arm. paper does not beat round-robin in its usual
    /// 250 episodes.
    Train(bandit::train::Options),
}

#[derive(Subcommand)]
enum Classify {
    /// Compare classifiers on traces, or on tables of features
    Compare(classify::compare::Options),
    /// Fit a model to traces
    Train(classify::train::Options),
    /// Predict each page's class in each epoch, and score the predictions
    Predict(classify::predict::Options),
}

#[derive(Subcommand)]
enum Iomt {
    /// List the programs
    List(iomt::list::Options),
    /// Run programs on generated signals or a WFDB record, and check their output
    Run(iomt::run::Options),
    /// Record each program's work as a trace
    Record(iomt::record::Options),
    /// Sample each program's process counters, and label all intervals on one scale
    Profile(iomt::profile::Options),
}

#[derive(Subcommand)]
enum Syndrome {
    /// Fit its starting codes to traces
    Train(syndrome::Options),
}

#[derive(Subcommand)]
enum Trace {
    /// Count a trace's requests, lines and pages
    Info(trace::info::Options),
    /// Rewrite a trace in another version or compression, or cut it
    Convert(trace::convert::Options),
    /// Make a uniform, Zipf, streaming or hammering trace with random data
    Synth(trace::synth::Options),
}

/// Runs a command and prints its results. Returns the exit status.
fn show<C: nonvol::Command>(
    options: C,
    (format, page): (Format, Option<&Path>),
) -> Result<u8, Error> {
    let options = if format == Format::Tables { options } else { options.for_parsing() };
    let report = options.run_with_page(page)?;
    let status = C::exit_status(&report);
    let out: &mut dyn Write = match (status, format) {
        (Some(_), Format::Tables) => &mut io::stderr(),
        _ => &mut io::stdout(),
    };
    match report.write(format, out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Input(format!("standard output: {error}")))
        }
        _ => Ok(status.unwrap_or(0)),
    }
}

fn run(cli: Cli) -> Result<u8, Error> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cli.threads.map_or(0, usize::from));
    pool.use_current_thread().build_global().map_err(|error| Error::Input(error.to_string()))?;
    let format = match (cli.json, cli.csv) {
        (true, _) => Format::Json,
        (_, true) => Format::Csv,
        _ => Format::Tables,
    };
    let how = (format, cli.report.as_deref());
    match cli.command {
        Command::Demo(options) => show(options, how),
        Command::Record(options) => show(options, how),
        Command::Replay(options) => show(*options, how),
        Command::Lifetime(options) => show(options, how),
        Command::Classify(Classify::Compare(options)) => show(options, how),
        Command::Classify(Classify::Train(options)) => show(options, how),
        Command::Classify(Classify::Predict(options)) => show(options, how),
        Command::Profile(options) => show(options, how),
        Command::Iomt(Iomt::List(options)) => show(options, how),
        Command::Iomt(Iomt::Run(options)) => show(options, how),
        Command::Iomt(Iomt::Record(options)) => show(options, how),
        Command::Iomt(Iomt::Profile(options)) => show(options, how),
        Command::Trace(Trace::Info(options)) => show(options, how),
        Command::Trace(Trace::Convert(options)) => show(options, how),
        Command::Trace(Trace::Synth(options)) => show(options, how),
        Command::Bandit(Bandit::Index(options)) => show(options, how),
        Command::Bandit(Bandit::Simulate(options)) => show(options, how),
        Command::Bandit(Bandit::Train(options)) => show(options, how),
        Command::Syndrome(Syndrome::Train(options)) => show(options, how),
        Command::Reproduce(options) => show(options, how),
    }
}

fn main() -> ExitCode {
    let error = match run(Cli::parse()) {
        Ok(status) => return status.into(),
        Err(error) => error,
    };
    // With standard error closed, the status is all that can be said.
    let _ = writeln!(io::stderr(), "error: {}", printable(&error.to_string()));
    ExitCode::from(error.status())
}
