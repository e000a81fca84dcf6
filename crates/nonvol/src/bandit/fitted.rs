//! Opens a model from `bandit fit` with today's states, and says what its results are worth.

use super::reading;
use crate::{Error, input};
use itertools::Either;
use nonvol_bandit::{Evidence, Fit, Lagrangian, Roster};
use nonvol_report::number;
use std::path::Path;

/// The longest model, in MiB. The longest log that can be fitted makes a shorter one.
pub(super) const LONGEST_FIT: u64 = 16 << 10;

/// What no log can rule out.
pub(super) const BIAS: &str = "The estimates are biased if past choices rested on facts that the \
                               state leaves out.";

/// A file that may be a fit, or else is what `other` reads.
pub(super) fn fit_or<T>(
    path: &Path,
    other: fn(&str) -> Result<T, nonvol_bandit::Error>,
) -> Result<Either<Fit, T>, Error> {
    input::parse(path, LONGEST_FIT, |text| match Fit::parse_if_one(text)? {
        Some(fit) => Ok(Either::Left(fit)),
        None => other(text).map(Either::Right),
    })
}

/// The arms in a table of states, or without one all the fit's as the log left them.
pub(super) fn roster(
    fit: &Fit,
    states: Option<&Path>,
    columns: &[String],
    ahead: u32,
) -> Result<Roster, Error> {
    let columns = reading::columns(Roster::ROLES, columns)?;
    let Some(path) = states else { return Ok(Roster::of_log(fit, ahead)?) };
    input::stream(path, |name, table| Ok(Roster::read(fit, (name, table), &columns, ahead)?))
}

/// The states and actions that no arm's log has a move from.
pub(super) fn unseen(evidence: &[Evidence]) -> Vec<String> {
    let name = |it: &Evidence| format!("{} in state {}", action(it.action), it.state);
    evidence.iter().filter(|it| it.moves == 0).map(name).collect()
}

pub(super) fn action(action: u8) -> &'static str {
    if action == 0 { "rest" } else { "play" }
}

/// A warning about what is [`unseen`].
pub(super) fn guesses(unseen: &[String]) -> Option<String> {
    let (shown, more) = unseen.split_at(unseen.len().min(8));
    let more = if more.is_empty() { String::new() } else { format!(", and {} more", more.len()) };
    (!shown.is_empty()).then(|| format!("No data, so guessed: {}{more}.", shown.join(", ")))
}

/// Says that some arms were ranked without an index.
pub(super) fn fallback(Lagrangian { arms, price }: Lagrangian) -> String {
    format!(
        "Not indexable: {} of the arms. They have a Lagrangian ranking, at a price of {} a play.",
        number::count(arms as u64),
        number::brief(price)
    )
}
