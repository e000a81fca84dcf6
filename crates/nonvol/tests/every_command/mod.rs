//! A small run of every command, on files whose names and contents are as awkward as can be.
#![allow(dead_code, reason = "each test file uses its own part of this module")]

use crate::program::Folder;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// What `$` stands for in the lines and the files below.
pub const NAME: &str = "=<script>\"'&";

/// A command's line, the files that it reads, and those that it writes. Each is a list of words.
#[rustfmt::skip]
const RUNS: &[[&str; 3]] = &[
    ["record -o out.nvt --limit 99 -- cat $.txt", "$.txt", "out.nvt"],
    ["replay $.nvt --scheme dcw,raw --device $.toml,pcm --wear out.csv", "$.nvt $.toml", "out.csv"],
    ["replay $.nvt --scheme wheal,syndrome --config $.txt --model model --tables tables", "$.txt model tables", ""],
    ["replay --scheme dcw --limit 99 --wear out.csv -- cat $.txt", "", "out.csv"],
    ["lifetime $.nvt --scheme dcw,raw --device $.toml,pcm", "$.nvt $.toml", ""],
    ["profile -o out.csv --name $ -- cat $.txt", "$.txt", "out.csv"],
    ["iomt list", "", ""],
    ["iomt run aes --wfdb $", "$.hea r.dat", ""],
    ["iomt record aes --wfdb $ --limit 99 -o out", "$.hea r.dat", "out/aes.nvt.zst"],
    ["iomt profile aes --wfdb $ --duration 0.05 --interval 0.01 -o out.csv", "", "out.csv"],
    ["classify compare $-features.csv --model bayes", "$-features.csv", ""],
    ["classify train $.nvt --epoch 20 --hidden 4 --rounds 1 --device $.toml -o out", "$.nvt $.toml", "out"],
    ["classify predict $.nvt --model model -o out.csv", "$.nvt model", "out.csv"],
    ["syndrome train $.nvt -o out", "$.nvt", "out"],
    ["trace info $.nvt", "$.nvt", ""],
    ["trace convert $.nvt out.nvt.gz", "$.nvt", "out.nvt.gz"],
    ["trace synth zipf --requests 9 -o out.nvt", "", "out.nvt"],
    ["bandit index $-arm.json", "$-arm.json", ""],
    ["bandit fit $-log.csv -o out --estimates out.csv", "$-log.csv", "out out.csv"],
    ["bandit plan $-fit.json $-log-today.csv --select 2 --draws 2 --quota $=1", "$-fit.json $-log-today.csv", ""],
    ["bandit simulate --problem $-fit.json --states $-log-today.csv --policy whittle", "$-fit.json $-log-today.csv", ""],
    ["bandit replay $-cars.csv --select 1 --policy myopic", "$-cars.csv", ""],
    ["bandit train --arms 2 --episodes 1 --device $-analog.toml -o out", "$-analog.toml", "out"],
    ["bandit train --arms 2 --episodes 1 --device $-analog.toml,rram", "", ""],
    ["crossbar mvm $.csv x.csv --device $-analog.toml -o out.csv", "$.csv x.csv $-analog.toml", "out.csv"],
    ["crossbar mvm $.csv x.csv --device pcm,rram -o y.npy", "", "y.pcm.npy y.rram.npy"],
    ["crossbar solve $-case.json", "$-case.json", ""],
    ["crossbar fit $-pulses.csv --base $-analog.toml -o out", "$-pulses.csv $-analog.toml", "out"],
    ["sweep $-plan.toml -o out", "$-plan.toml $.nvt $.toml", "out/results.json out/results.csv out/report.html"],
];

/// These take too long to be run to their end.
const LONG_RUNS: &[[&str; 3]] = &[["demo", "", ""], ["reproduce wheal traces", "traces/a.nvt", ""]];

pub struct Run {
    pub line: String,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
}

impl Run {
    /// Its line with `--report`, which must come before any program.
    pub fn with_page(&self, page: &str) -> String {
        format!("--report {page} {}", self.line)
    }
}

fn runs(table: &'static [[&str; 3]]) -> impl Iterator<Item = Run> {
    let words = |list: &str| list.split_whitespace().map(|it| it.replace('$', NAME)).collect();
    let can_record = nonvol_trace::record::prepare().is_ok();
    let table = table.iter().filter(move |[line, ..]| can_record || !line.contains("--limit"));
    table.map(move |[line, inputs, outputs]| Run {
        line: line.replace('$', NAME),
        inputs: words(inputs),
        outputs: words(outputs),
    })
}

/// The runs that end at once. Without Valgrind, those that record are left out.
pub fn short_runs() -> impl Iterator<Item = Run> {
    for command in nonvol::commands::ALL {
        let mut lines = RUNS.iter().chain(LONG_RUNS);
        assert!(lines.any(|[line, ..]| line.starts_with(command.name)), "add {}", command.name);
    }
    runs(RUNS)
}

pub fn all_runs() -> impl Iterator<Item = Run> {
    short_runs().chain(runs(LONG_RUNS))
}

/// A folder with the inputs of all runs.
pub fn folder() -> Folder {
    let folder = Folder::new();
    let (file, toml) = (|name: &str| name.replace('$', NAME), toml::Value::from(NAME).to_string());
    let cell = |suffix: u32| format!("\"{}{suffix}\"", NAME.replace('"', "\"\""));
    let rows = |count, row: &dyn Fn(u32) -> String| (0..count).map(row).collect::<String>();
    let renamed = |device: &str, name| {
        device.replace(&format!("name = \"{name}\""), &format!("name = {toml}"))
    };

    let write =
        |i: u32| format!("{i} W {:#x} {} 0\n", i * i % 23 * 2048, format!("{i:02x}").repeat(64));
    let logged = |i: u32| format!("{},{i},{},{},{}\n", cell(i / 9), cell(i * i % 3), i % 2, i % 4);
    let sample = |i: u32| format!("{},{},{i},{}\n", cell(i % 2), cell(i / 10), cell(i));
    let pulse = |i: u32| format!("{},{},{}\n", cell(i / 9), i % 9, 5 + i % 9 * 3 + i / 9);
    let group = format!("\"{}\"", NAME.replace('"', "\"\""));
    let plan = format!(
        "command = 'replay'\n[options]\ntraces = {}\n[grid]\ndevice = [{}, 'pcm']\nscheme = ['dcw', 'fnw8']",
        toml::Value::from(file("$.nvt")),
        toml::Value::from(file("$.toml")),
    );
    let workload = include_str!("../stored/workload.json").replace("\"epoch\":500", "\"epoch\":20");
    for (name, text) in [
        ("$.nvt", rows(200, &write)),
        ("$.txt", format!("CLK 400\n{} 1\n", NAME.trim_start_matches('='))),
        ("$.toml", renamed(include_str!("../../../device/devices/digital/pcm.toml"), "pcm")),
        (
            "$-analog.toml",
            renamed(include_str!("../../../device/devices/analog/rram.toml"), "rram"),
        ),
        ("$.hea", format!("r 1 250\nr.dat 16 200 12 0 0 0 0 {NAME}")),
        ("r.dat", "samples!".repeat(999)),
        ("model", workload),
        ("tables", include_str!("../stored/syndrome.txt").into()),
        ("$-features.csv", format!("class,program,{},{}\n{}", cell(0), cell(1), rows(20, &sample))),
        ("$-arm.json", include_str!("../../../bandit/tests/reference/two_state.json").into()),
        ("$-log.csv", format!("arm,time,state,action,reward\n{}", rows(27, &logged))),
        (
            "$-log-today.csv",
            "arm,state,group\n".to_owned()
                + &rows(3, &|i| format!("{},{},{group}\n", cell(i), cell(0))),
        ),
        (
            "$-cars.csv",
            format!("station,arrival,departure,energy\n{},2024-03-01,2024-03-02,5", cell(0)),
        ),
        ("$.csv", "1,-2\n0.5,3\n".into()),
        ("x.csv", "1,2\n3,4\n".into()),
        ("$-case.json", r#"{"conductance_s": [[1e-4]], "wire_ohm": 1, "voltage_v": [1]}"#.into()),
        ("$-pulses.csv", format!("cell,pulse,conductance_us\n{}", rows(18, &pulse))),
        ("$-plan.toml", plan),
    ] {
        folder.write(&file(name), text);
    }
    fs::create_dir(folder.path("traces")).unwrap();
    folder.write("traces/a.nvt", write(1));
    folder.text(&file("bandit fit $-log.csv -o $-fit.json"));
    folder
}

/// Every file in and below a folder, hidden or not, with its content.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = |path: PathBuf| match path.is_dir() {
        true => contents(&path),
        false => BTreeMap::from([(path.clone(), fs::read(path).unwrap())]),
    };
    paths.flat_map(files).collect()
}
