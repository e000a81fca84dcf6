//! Runs a command on a fuzzer's input. A refusal is a right answer, and a panic is not.

use nonvol_report::Format;
use serde_json::{Map, Value};
use std::path::Path;
use std::sync::Once;
use std::{env, fs, process};

/// The files that commands need beside the one that is fuzzed.
const FIXED: [(&str, &[u8]); 6] = [
    ("trace.nvt", include_bytes!("../seeds/traces/nvmain.nvt")),
    ("log.csv", include_bytes!("../seeds/tables/states.csv")),
    ("today.csv", include_bytes!("../seeds/tables/today.csv")),
    ("weights.csv", b"1,-2\n0.5,3\n"),
    ("states.json", include_bytes!("../../crates/nonvol/tests/stored/fit_of_states.json")),
    ("events.json", include_bytes!("../../crates/nonvol/tests/stored/fit_of_events.json")),
];

/// Holds the process to one thread, and moves it to a folder of its own.
pub fn prepare() {
    static PREPARED: Once = Once::new();
    PREPARED.call_once(|| {
        let folder = env::temp_dir().join(format!("nonvol-fuzz-{}", process::id()));
        fs::create_dir_all(&folder).and_then(|()| env::set_current_dir(folder)).unwrap();
        FIXED.iter().for_each(|(name, content)| fs::write(name, content).unwrap());
        rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    });
}

/// Runs the line that the input's first byte picks, from `a` on.
///
/// A line is a command, a colon, and options as `name=value` or a flag's name. The rest of the
/// input is in the file `input`, and is also the value of an option that ends with its `=`.
pub fn one_of(lines: &[&str], input: &[u8]) {
    let Some((pick, content)) = input.split_first() else { return };
    let Some(line) = lines.get(usize::from(pick.wrapping_sub(b'a'))) else { return };
    prepare();
    fs::write("input", content).unwrap();
    let (command, options) = line.split_once(':').unwrap();
    let option = |word: &str| match word.split_once('=') {
        None => (word.into(), true.into()),
        Some((name, "")) => (name.into(), String::from_utf8_lossy(content).into()),
        Some((name, value)) => (name.into(), value.into()),
    };
    let options: Map<String, Value> = options.split_whitespace().map(option).collect();
    let job = match nonvol::commands::named(command).unwrap().job(&options) {
        Ok(job) => job,
        Err(error) => return assert!(line.ends_with('='), "{line}: {error}"),
    };
    // Pages are slow to draw, so only some inputs get one.
    let page = content.len().is_multiple_of(16).then_some(Path::new("page.html"));
    match job.run(page) {
        Ok(outcome) => drop([Format::Tables, Format::Csv].map(|format| outcome.text(format))),
        Err(error) if env::var_os("SHOW_REFUSALS").is_some() => eprintln!("{line}: {error}"),
        Err(_) => {}
    }
}
