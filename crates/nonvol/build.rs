//! Names the source that is being built, so that a sweep never takes another build's results for
//! its own. The binary and the Python package get the same name from the same source.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::{fs, io, path::Path};

/// What decides results in each crate.
const PARTS: [&str; 6] = ["Cargo.toml", "src", "devices", "tables", "models", "demo"];

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| hash(path, hasher))
}

fn main() -> io::Result<()> {
    let (root, mut hasher) = (Path::new("../.."), DefaultHasher::new());
    let workspace = fs::read_to_string(root.join("Cargo.toml")).unwrap_or_default();
    let libraries = workspace.split('"').filter(|text| text.starts_with("crates/"));
    let libraries = libraries.filter(|&text| text != "crates/python").map(|text| root.join(text));
    let crates = libraries.chain([".".into()]);
    let parts = crates.flat_map(|folder| PARTS.map(|part| folder.join(part)));
    for path in parts.chain([root.join("Cargo.lock")]).filter(|path| path.exists()) {
        println!("cargo::rerun-if-changed={}", path.display());
        hash(&path, &mut hasher)?;
    }
    println!(
        "cargo::rustc-env=NONVOL_BUILD={}+{:016x}",
        env!("CARGO_PKG_VERSION"),
        hasher.finish()
    );
    Ok(())
}
