//! A log with the state of each arm at each step, and what was done with it.

use super::shape::MOST_STATES;
use super::tally::{History, Tally};
use super::{Fitting, Labels, Shape, Usage, log::Log, rewards::Rewards, rows::Cells};
use crate::{Action, Error, arm::LARGEST_REWARD, error::within};
use itertools::Itertools;
use nonvol_table::{Row, Table};

pub(super) fn read(table: Table, fitting: Fitting) -> Result<(Log, Shape, Tally, Usage), Error> {
    let Fitting { columns, rewards: given, states: listed, .. } = &fitting;
    let hint = |error| match columns.find(&table, "action") {
        Ok(None) => Error::Content(format!("{error}, or use --events for a log of plays alone")),
        _ => Error::from(error),
    };
    let [state, action, ..] =
        columns.require_all(&table, ["state", "action", "arm", "time"]).map_err(hint)?;
    let reward = if given.is_empty() { columns.find_surely(&table, "reward")? } else { None };
    let (labels, given) = priced(given)?;
    let labels = if given.is_empty() { Labels::of(listed) } else { labels };
    within("the number of states", labels.names.len(), 0..=MOST_STATES)?;
    let is_closed = !labels.names.is_empty();

    let (log, cells) = Log::read(table, fitting, (false, labels), |row, cells| {
        let state = read_state(row, state, &mut cells.labels, is_closed)?;
        cells.steps.push((state as u16, read_action(row, action)?));
        cells.rewards.extend(reward.map(|column| read_reward(row, column)).transpose()?);
        Ok(true)
    })?;

    let Cells { labels, steps, rewards } = cells;
    let (count, order) = (labels.names.len(), labels.in_order());
    let ranks = (0..count).sorted_by_key(|&rank| order[rank]).collect_vec();
    let has_rewards = reward.is_some();
    let reward = |row: usize| rewards.get(row).copied().filter(|reward| !reward.is_nan());
    let follow = |arm, ticks: &[(i64, usize)], history: &mut History| {
        let (History { cells, rewards, state, played, totals }, mut before) = (history, None);
        for &(tick, row) in ticks {
            let (label, action) = steps[row];
            *state = ranks[usize::from(label)];
            match before {
                Some((last, earlier, _)) if last == tick => {
                    return Err(log.duplicate(arm, [earlier, row], ""));
                }
                Some((last, earlier, Some(situation))) if last == tick - 1 => {
                    cells.push((situation * count + *state) as u32);
                    reward(earlier).inspect(|&paid| totals.rewards[2 * count + *state].add(paid));
                }
                Some(_) => totals.usage.gaps += 1,
                None => {}
            }
            let situation = action.map(|action| action as usize * count + *state);
            if let Some((situation, paid)) = situation.zip(reward(row)) {
                rewards.push((situation as u32, paid));
                totals.rewards[situation].add(paid);
            } else {
                totals.usage.unpaid += usize::from(has_rewards && action == Some(Action::Play));
            }
            *played = (action == Some(Action::Play)).then_some(tick).or(*played);
            before = Some((tick, row, situation));
        }
        Ok(())
    };
    let (mut tally, totals) = Tally::of(&log, 3 * count, follow)?;

    let names = order.iter().map(|&label| labels.names[label].clone()).collect_vec();
    let rewards = if !given.is_empty() {
        Rewards::by_state(order.iter().map(|&label| given[label]).collect())
    } else if !tally.payments.items.is_empty() {
        Rewards::estimate(&tally.payments, &totals.rewards)
    } else if names.iter().all(|name| name == "0" || name == "1") {
        Rewards::by_state(names.iter().map(|name| f64::from(name == "1")).collect())
    } else {
        return Err(log.fault(format!(
            "it has no rewards. Name their column with --columns reward=HEADING, or give \
             --rewards STATE=NUMBER,… for each of {}",
            labels.list()
        )));
    };
    if rewards.are_alike() {
        tally.payments = Default::default();
    }
    Ok((log, Shape::States { names, rewards }, tally, totals.usage))
}

/// The names that `--rewards` gives, and what each pays.
pub(super) fn priced(rewards: &[(String, f64)]) -> Result<(Labels, Vec<f64>), Error> {
    let labels = Labels::of(rewards.iter().map(|(name, _)| name));
    if labels.names.len() < rewards.len() || rewards.len() > MOST_STATES {
        let fault = format!("must have each name once, and at most {MOST_STATES} names");
        return Err(Error::invalid("rewards", fault));
    }
    let check = |&(_, reward): &(String, f64)| {
        within("rewards", reward, -LARGEST_REWARD..=LARGEST_REWARD).map(|()| reward)
    };
    Ok((labels, rewards.iter().map(check).try_collect()?))
}

#[inline]
fn read_state(row: Row, column: usize, labels: &mut Labels, closed: bool) -> Result<usize, Error> {
    if closed {
        return read_known(row, column, labels, "state");
    }
    let known = labels.names.len();
    let label = labels.any(row, column);
    if label == known && matches!(row.number(column), Ok(None)) {
        return Err(row.error(column, "there is no state; leave out rows that have none").into());
    }
    if label == MOST_STATES {
        let fault = format!("is one state more than {MOST_STATES}; group the values into bands");
        return Err(row.refusal(column, fault).into());
    }
    Ok(label)
}

#[inline]
pub(super) fn read_known(
    row: Row,
    column: usize,
    labels: &mut Labels,
    kind: &str,
) -> Result<usize, Error> {
    labels.known(row, column).ok_or_else(|| {
        row.refusal(
            column,
            format!("is an unknown {kind}; those that were named are {}", labels.list()),
        )
        .into()
    })
}

/// An empty cell is a state that was seen before any choice.
#[inline]
pub(super) fn read_action(row: Row, column: usize) -> Result<Option<Action>, Error> {
    let is_one_of =
        |words: [&str; 2]| words.iter().any(|it| it.eq_ignore_ascii_case(row.text(column)));
    Ok(match row.truth(column) {
        Some(plays) => Some(Action::play_if(plays)),
        None if is_one_of(["play", "active"]) => Some(Action::Play),
        None if is_one_of(["rest", "passive"]) => Some(Action::Rest),
        None if matches!(row.number(column), Ok(None)) => None,
        None => {
            let fault = "is no action; write 1, yes, true or play, and 0, no, false or rest";
            return Err(row.refusal(column, fault).into());
        }
    })
}

/// A number, or yes or no. An empty cell gives NaN.
#[inline]
pub(super) fn read_reward(row: Row, column: usize) -> Result<f64, Error> {
    match row.number(column) {
        Ok(Some(reward)) if reward.abs() > LARGEST_REWARD => {
            Err(row.refusal(column, "is beyond ±1e100").into())
        }
        Ok(reward) => Ok(reward.unwrap_or(f64::NAN)),
        Err(error) => Ok(row.truth(column).map(f64::from).ok_or(error)?),
    }
}
