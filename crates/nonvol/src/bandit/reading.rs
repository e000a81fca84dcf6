//! The options that say how a log is read.

use crate::Error;
use nonvol_table::{Clock, Columns, Step};
use serde::Deserialize;

/// How a log's times are read.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default)]
pub struct Dates {
    /// dmy or mdy, if no row shows which comes first in a date such as 01/02/2024
    #[arg(long, value_name = "ORDER")]
    pub dates: Option<String>,
    /// The time zone, such as Europe/Paris, in whose days to count times that have an offset
    /// [default: UTC]
    #[arg(long, value_name = "NAME")]
    pub zone: Option<String>,
}

impl Dates {
    pub(super) fn clock(&self) -> Result<Clock, Error> {
        let order = self.dates.as_deref().map(str::parse).transpose().map_err(usage("dates"))?;
        Clock::new(order, self.zone.as_deref()).map_err(usage("zone"))
    }
}

pub(super) fn step(text: Option<&str>) -> Result<Option<Step>, Error> {
    text.map(str::parse).transpose().map_err(usage("step"))
}

pub(super) fn columns(roles: &[&'static str], renames: &[String]) -> Result<Columns, Error> {
    Columns::new(roles, renames).map_err(|fault| Error::Usage(format!("--columns {fault}")))
}

/// Reads a list of `NAME=NUMBER`.
pub(super) fn pairs<T: std::str::FromStr>(
    option: &str,
    list: &[String],
) -> Result<Vec<(String, T)>, Error> {
    let pair = |text: &String| {
        let pair = text
            .rsplit_once('=')
            .and_then(|(name, it)| Some((name.into(), it.trim().parse().ok()?)));
        pair.ok_or_else(|| Error::Usage(format!("--{option} has `{text}`, and needs NAME=NUMBER")))
    };
    list.iter().map(pair).collect()
}

fn usage<E: std::fmt::Display>(option: &str) -> impl Fn(E) -> Error {
    move |cause| Error::Usage(format!("--{option}: {cause}"))
}
