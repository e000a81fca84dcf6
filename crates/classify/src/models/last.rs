//! The baseline, which predicts that a subject keeps its class.

use super::Named;

pub const MODEL: Named = Named { name: "last", most_rows: None, tune: None };
