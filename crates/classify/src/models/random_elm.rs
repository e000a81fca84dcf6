//! The same machine with random search for its hidden layer, which shows what the whales add.

use super::{Named, Search, Tuned, woa_elm};
use crate::{Trial, whales::Pod};

pub const MODEL: Named = Named { name: "random-elm", most_rows: None, tune: Some(tune) };

/// Whales that never move are random points.
fn tune(trial: &Trial, search: Search) -> Tuned {
    woa_elm::with_pod(trial, search, |whales| Pod { whales, rounds: 0 })
}
