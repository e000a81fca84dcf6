//! Turns the names in options into the things that they name.

use crate::Error;
use itertools::Itertools;
use nonvol_bandit::ABLATIONS;
use nonvol_codec::schemes;
use nonvol_device::{Device, Digital};
use nonvol_memory::{levellers, workload::Classes};
use nonvol_trace::Dialect;
use std::path::Path;

/// The items with these names, each once. Letter case does not matter, and `all` names every one.
pub(crate) fn choose<T: Copy>(
    kind: &str,
    names: &[String],
    all: &[T],
    name_of: fn(&T) -> &str,
) -> Result<Vec<T>, Error> {
    let mut chosen: Vec<&T> = Vec::new();
    for name in names {
        let is = |known: &str| known.eq_ignore_ascii_case(name.trim());
        let named: Vec<&T> = all.iter().filter(|item| is("all") || is(name_of(item))).collect();
        if named.is_empty() {
            let valid = all.iter().map(name_of).collect::<Vec<_>>().join(", ");
            return Err(Error::Usage(format!(
                "unknown {kind} `{name}`; the valid names are {valid} and all"
            )));
        }
        chosen.extend(named);
    }
    Ok(chosen.into_iter().unique_by(|item| name_of(item)).copied().collect())
}

/// A list, or one default if it is empty.
pub(crate) fn or<T: Clone>(list: &[T], default: impl Into<T>) -> Vec<T> {
    if list.is_empty() { vec![default.into()] } else { list.into() }
}

pub(crate) fn schemes(names: &[String]) -> Result<Vec<schemes::Named>, Error> {
    choose("scheme", names, schemes::ALL, |scheme| scheme.name)
}

pub(crate) fn levellers(names: &[String]) -> Result<Vec<levellers::Named>, Error> {
    choose("leveller", names, levellers::ALL, |leveller| leveller.name)
}

/// The sources of classes, which are the predicted ones by default.
pub(crate) fn classes(names: &[String]) -> Result<Vec<Classes>, Error> {
    choose("source of classes", &or(names, "predicted"), &Classes::ALL, |classes| classes.name())
}

/// The sources that need a result of their own. Without a use for classes, one result serves.
pub(crate) fn classes_if(used: bool, classes: &[Classes]) -> &[Classes] {
    if used { classes } else { &[Classes::Predicted] }
}

/// The recipes. An ablation runs only if it is named itself.
pub(crate) fn recipes(names: &[String]) -> Result<Vec<&'static str>, Error> {
    let mut recipes =
        choose("recipe", names, &nonvol_bandit::recipes().collect_vec(), |name| name)?;
    recipes.retain(|recipe| !ABLATIONS.contains(recipe) || includes(names, recipe));
    Ok(recipes)
}

/// Whether a list has this very name, and not only `all`.
pub(crate) fn includes(names: &[String], name: &str) -> bool {
    names.iter().any(|given| name.eq_ignore_ascii_case(given.trim()))
}

/// The names or paths of devices of one kind, with `all` spelt out.
pub(crate) fn device_names<D: Device>(names: &[String], default: &str) -> Vec<String> {
    let spelt = |name: String| match name.trim() {
        name if name.eq_ignore_ascii_case("all") => {
            D::BUILT_IN.iter().map(|&(name, _)| name.into()).collect()
        }
        name => vec![name.into()],
    };
    or(names, default).into_iter().flat_map(spelt).collect()
}

/// The files that a list of devices may name.
pub(crate) fn device_files(names: &[String]) -> impl Iterator<Item = &Path> {
    names.iter().map(|name| Path::new(name.trim()))
}

/// Built-in devices or files. The default is PCM.
pub(crate) fn any_devices(names: &[String]) -> Result<Vec<Digital>, Error> {
    device_names::<Digital>(names, "pcm").iter().map(|name| Ok(Digital::load(name)?)).collect()
}

/// The same, for a command that knows only cells of one bit. `all` names only those.
pub(crate) fn devices(names: &[String]) -> Result<Vec<Digital>, Error> {
    let mut devices = Vec::new();
    for name in or(names, "pcm").chunks(1) {
        let is_meant = |it: &Digital| it.levels().is_none() || !includes(name, "all");
        devices.extend(any_devices(name)?.into_iter().filter(is_meant).map(one_bit));
    }
    devices.into_iter().collect()
}

/// Refuses a device whose cells hold two bits.
pub(crate) fn one_bit(device: Digital) -> Result<Digital, Error> {
    let name = &device.name;
    let cause = format!("a cell of `{name}` holds two bits, and only `replay` models such cells");
    if device.levels().is_none() { Ok(device) } else { Err(Error::Usage(cause)) }
}

pub(crate) fn dialect(name: &str) -> Result<Dialect, Error> {
    let known = Dialect::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(name.trim()));
    let valid = Dialect::ALL.map(Dialect::name).join(", ");
    known.ok_or_else(|| Error::Usage(format!("unknown format `{name}`; the formats are {valid}")))
}

/// The help text of `--format`.
pub(crate) fn format_help() -> String {
    let valid = Dialect::ALL.map(Dialect::name).join(", ");
    format!("Trace format: {valid} [default: recognised by content]")
}

/// A help text that ends with the names to choose from.
pub(crate) fn help<T>(text: &str, all: &[T], name_of: fn(&T) -> &str) -> String {
    format!("{text}: {} or all", all.iter().map(name_of).collect::<Vec<_>>().join(", "))
}
