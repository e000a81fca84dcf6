//! Which program each input is.

use crate::Error;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::path::Path;

/// Programs, or any other names, numbered in order of first appearance.
#[derive(Default)]
pub(super) struct Numbering {
    pub names: Vec<String>,
    numbers: FxHashMap<String, u32>,
}

impl Numbering {
    pub fn number(&mut self, name: &str) -> u32 {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            self.numbers.insert(name.into(), self.names.len() as u32);
            self.names.push(name.into());
            self.names.len() as u32 - 1
        })
    }
}

fn file_name(input: &str) -> &str {
    Path::new(input).file_name().and_then(|name| name.to_str()).unwrap_or(input)
}

fn stem(input: &str) -> &str {
    file_name(input).split('.').next().filter(|stem| !stem.is_empty()).unwrap_or(input)
}

/// Each input is a program of its own, unless one of the lists in `same` joins it to others.
pub(super) fn of_inputs(inputs: &[String], same: &[String]) -> Result<Vec<String>, Error> {
    let stems = inputs.iter().map(|input| stem(input)).counts();
    let name =
        |input: &String| if stems[stem(input)] > 1 { input.clone() } else { stem(input).into() };
    let mut programs: Vec<String> = inputs.iter().map(name).collect();
    for list in same {
        let mut joined = Vec::new();
        for name in list.split(',').map(str::trim) {
            let is_named = |input: &String| [input, file_name(input), stem(input)].contains(&name);
            let places = inputs.iter().positions(is_named).collect_vec();
            let inputs = inputs.iter().map(|input| stem(input)).join(", ");
            Error::unless(!places.is_empty(), "same", format!("among {inputs}; `{name}` is not"))?;
            joined.extend(places.into_iter().map(|at| programs[at].clone()));
        }
        let members = programs.iter_mut().filter(|program| joined.contains(program));
        let name = joined.iter().unique().join("+");
        members.for_each(|program| program.clone_from(&name));
    }
    Ok(programs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_stay_apart_until_they_are_joined() {
        let inputs = ["a/t.nvt", "b/t.nvt", "c/db.nvt.zst", "db-32k.nvt"].map(String::from);
        let of = |same: &[&str]| of_inputs(&inputs, &same.iter().map(|&s| s.into()).collect_vec());
        assert_eq!(of(&[]).unwrap(), ["a/t.nvt", "b/t.nvt", "db", "db-32k"]);
        let joined = of(&["db, db-32k.nvt", "b/t.nvt,db"]).unwrap();
        assert_eq!(joined, ["a/t.nvt", "b/t.nvt+db+db-32k", &joined[1], &joined[1]]);
        assert!(of(&["db,xz"]).is_err());
    }
}
