//! A perceptron with three hidden layers.

use super::{Named, Search, Tuned, mlp};
use crate::Trial;

pub const MODEL: Named = Named { name: "deep-mlp", most_rows: None, tune: Some(tune) };

fn tune(trial: &Trial, search: Search) -> Tuned {
    mlp::with_layers(trial, search, 3, 64)
}
