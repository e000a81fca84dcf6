//! `nonvol sweep`, as a user runs it.

mod program;

use nonvol::sweep::{Plan, Sweep};
use program::Folder;
use serde_json::{Value, json};
use std::process::{Command, Stdio};
use std::{fs, thread, time::Duration};

const SWEEP: &str = "sweep study/plan.toml -o out";

/// A folder whose `study` holds a plan, two small traces and a device.
fn study(plan: &str) -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("study")).unwrap();
    for (name, pattern) in [("a", "zipf"), ("b", "uniform")] {
        folder.text(&format!(
            "trace synth {pattern} --requests 400 --footprint 8K -o study/{name}.nvt"
        ));
    }
    folder.write("study/cell.toml", include_str!("../../device/devices/digital/pcm.toml"));
    folder.write("study/plan.toml", plan);
    folder
}

fn column(sweep: &Value, key: &str) -> Vec<Value> {
    sweep["results"].as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

fn stored(folder: &Folder, output: &str) -> Vec<std::path::PathBuf> {
    let entries = fs::read_dir(folder.path(output).join("points")).into_iter().flatten();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|ending| ending == "json")).collect()
}

const REPLAYS: &str = r#"command = "replay"
options = { device = "cell.toml" }
[grid]
traces = ["a.nvt", "b.nvt"]
scheme = ["dcw", "FNW32"]
"#;

#[test]
fn rows_are_those_of_the_command_with_the_grids_values() {
    let folder = study(REPLAYS);
    let sweep = folder.json(SWEEP);
    let alone = folder.json("replay study/a.nvt study/b.nvt --scheme dcw,fnw32");
    assert_eq!(column(&sweep, "bit_flips"), column(&alone, "bit_flips"));
    assert_eq!(column(&sweep, "trace"), ["a.nvt", "a.nvt", "b.nvt", "b.nvt"]);
    assert_eq!(column(&sweep, "scheme")[..2], ["dcw", "fnw32"]);
    assert_eq!(column(&sweep, "grid_scheme")[..2], ["dcw", "FNW32"]);
    assert!(!folder.read("out/report.html").contains("grid_scheme"));
    assert_eq!(serde_json::from_str::<Value>(&folder.read("out/results.json")).unwrap(), sweep);
    assert_eq!(folder.read("out/results.csv"), folder.text(&format!("{SWEEP} --csv")));
    assert!(
        folder.read("out/report.html").contains("Pareto front of bit_flips against spare_cells")
    );
}

#[test]
fn a_plan_chooses_its_trade_off_and_a_design_is_the_median_of_its_seeds() {
    let plan = "command = 'bandit train'\n[grid]\nepisodes = [1, 30]\nseed = [0, 1, 2]\n\
                [[plot]]\nx = 'env_steps'\ny = 'tdr'";
    let folder = study(plan);
    let mut rewards = folder.numbers(SWEEP, "tdr").split_off(3);
    rewards.sort_by(f64::total_cmp);
    let text = folder.text(SWEEP);
    let (_, front) = text.split_once("Pareto front of tdr against env_steps").unwrap();
    let longer = front.lines().find(|line| line.trim().starts_with("30")).unwrap();
    assert!(longer.ends_with(&nonvol_report::number::plain(rewards[1])), "{front}");

    folder.write("study/plan.toml", plan.replace("'tdr'", "'reward'"));
    let text = folder.text(SWEEP);
    assert!(text.contains("6 of them stored") && text.contains("no column `reward`"), "{text}");
}

#[test]
fn only_what_is_unchanged_is_reused() {
    let folder = study(REPLAYS);
    let first = folder.json(SWEEP);
    let reused = || folder.json(SWEEP)["reused"].clone();
    assert_eq!((&first["reused"], reused()), (&json!(0), json!(4)));

    // Neither its size nor its time gives this change away.
    let time = fs::metadata(folder.path("study/a.nvt")).unwrap().modified().unwrap();
    folder.write("study/a.nvt", folder.read("study/a.nvt").replace('f', "0"));
    let file = fs::File::options().write(true).open(folder.path("study/a.nvt")).unwrap();
    file.set_modified(time).unwrap();
    let changed = folder.json(SWEEP);
    assert_eq!(changed["reused"], 2);
    assert_ne!(column(&changed, "bit_flips")[0], column(&first, "bit_flips")[0]);

    folder.write("study/cell.toml", folder.read("study/cell.toml") + "# Another batch\n");
    assert_eq!(reused(), 0);
    folder.write("study/plan.toml", REPLAYS.replace("\"dcw\"", "\"raw\", \"dcw\""));
    assert_eq!(reused(), 4);
    folder.write("study/plan.toml", REPLAYS.replace(" }", ", warmup = 5 }"));
    assert_eq!(reused(), 0);
    stored(&folder, "out").iter().for_each(|path| fs::write(path, "{\"version\":1,").unwrap());
    assert_eq!(reused(), 0);

    fs::rename(folder.path("study"), folder.path("moved,on")).unwrap();
    assert_eq!(folder.json("sweep moved,on/plan.toml -o out")["reused"], 4);
}

#[test]
fn files_named_within_one_text_are_relative_to_the_plan_too() {
    let folder = study(
        "command = 'bandit simulate'\noptions.policy = 'myopic'\n\
         grid.problem = ['recovering', 'a.json,b.json']",
    );
    let arm = include_str!("../../bandit/tests/reference/two_state.json");
    folder.write("study/a.json", arm);
    folder.write("study/b.json", arm);
    assert_eq!(column(&folder.json(SWEEP), "point"), [0, 1]);
    folder.write("study/b.json", format!("{arm} "));
    assert_eq!(folder.json(SWEEP)["reused"], 1);
}

#[test]
fn a_point_refuses_other_files_and_another_build() {
    let folder = study("command = 'reproduce'\noptions = { paper = 'wheal', inputs = '.' }");
    let open =
        || Sweep::open(Plan::read(&folder.path("study/plan.toml")).unwrap(), &folder.path("out"));
    let point = open().unwrap().pending()[0].1.clone();
    folder.write("study/c.nvt", "");
    let error = point.run().unwrap_err().to_string();
    assert!(error.ends_with("c.nvt: this is not the file with which the sweep began"), "{error}");

    let mut sent = json!(point);
    sent["build"] = "0.0.1".into();
    let error = serde_json::from_value::<nonvol::sweep::Point>(sent).unwrap().run().unwrap_err();
    assert!(error.to_string().contains("the sweep runs nonvol 0.0.1"), "{error}");
}

#[test]
fn a_failing_point_is_reported_and_tried_again() {
    let plan = "command = 'trace info'\n[grid]\ntrace = ['late.nvt', 'a.nvt', '-']";
    let folder = study(plan);
    let output = folder.run(&format!("{SWEEP} --json"));
    let sweep: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), column(&sweep, "point")), (Some(1), vec![json!(1)]));
    let message = "2 of 3 points failed; point 0: late.nvt: No such file";
    assert!(String::from_utf8_lossy(&output.stderr).contains(message));
    assert_eq!(sweep["failures"][1]["error"], "a sweep cannot read standard input");

    fs::copy(folder.path("study/b.nvt"), folder.path("study/late.nvt")).unwrap();
    folder.write("study/plan.toml", plan.replace(", '-'", ""));
    let sweep = folder.json(SWEEP);
    assert_eq!((&sweep["reused"], column(&sweep, "point").len()), (&json!(1), 2));
}

#[test]
fn each_point_writes_into_a_folder_of_its_own() {
    let plan = "command = 'trace convert'\noptions = { input = 'a.nvt', output = 'a.nvt' }\n\
                grid.limit = { from = 10, to = 30, step = 10 }";
    let folder = study(plan);
    let outputs = column(&folder.json(SWEEP), "output");
    let outputs: Vec<_> =
        outputs.iter().map(|it| format!("out/{}", it.as_str().unwrap())).collect();
    let writes = |path: &String| folder.json(&format!("trace info {path}"))["writes"].clone();
    assert_eq!(outputs.iter().map(writes).collect::<Vec<_>>(), [10, 20, 30]);
    fs::remove_file(folder.path(&outputs[1])).unwrap();
    assert_eq!((&folder.json(SWEEP)["reused"], writes(&outputs[1])), (&json!(2), json!(20)));

    folder.write("study/plan.toml", plan.replace("output = '", "output = '../"));
    assert!(String::from_utf8_lossy(&folder.run(SWEEP).stderr).contains("without a folder"));
    folder.write("study/plan.toml", plan);
    folder.refuses(&format!("{SWEEP} --report study/a.nvt"), 2, "would be overwritten");
}

#[test]
fn a_command_may_write_several_files_for_one_name() {
    let folder = study(
        "command = 'crossbar mvm'\n[options]\nweights = 'w.csv'\ninputs = 'w.csv'\n\
         device = ['rram', 'pcm']\noutput = 'y.npy'\n[grid]\noutput_bits = [4, 8]",
    );
    folder.write("study/w.csv", "1,2\n3,-4\n");
    let first = folder.json(SWEEP);
    assert_eq!(folder.json(SWEEP)["reused"], 2);
    fs::remove_file(folder.path("out").join(first["results"][3]["output"].as_str().unwrap()))
        .unwrap();
    assert_eq!(folder.json(SWEEP)["reused"], 1);
    assert!(folder.read("out/report.html").contains("relative_error against output_bits"));
}

#[test]
fn results_are_the_same_on_any_threads_and_after_a_kill() {
    let folder = study(
        "command = 'bandit train'\noptions = { episodes = 20, seeds = 2 }\n\
         [grid]\nnoise = [0.1, 1]\nseed = { from = 0, to = 22, step = 2 }",
    );
    let results = |line: &str| folder.json(&format!("sweep study/plan.toml {line}"));
    let one = results("-o one --threads 1");
    assert_eq!(column(&one, "tdr").len(), 48);
    assert_eq!(results("-o many --threads 5"), one);

    let mut sweep = Command::new(env!("CARGO_BIN_EXE_nonvol"));
    sweep.args(SWEEP.split(' ')).arg("--threads=2").current_dir(folder.path(""));
    let mut sweep = sweep.stdout(Stdio::null()).spawn().unwrap();
    while stored(&folder, "out").len() < 4 && sweep.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(1));
    }
    sweep.kill().unwrap();
    sweep.wait().unwrap();
    let done = stored(&folder, "out").len();
    let resumed = results("-o out");
    assert_eq!((&resumed["reused"], &resumed["results"]), (&json!(done), &one["results"]));
}

#[test]
fn a_wrong_plan_is_refused_with_its_line() {
    let folder = Folder::new();
    for (plan, message) in [
        ("command = 'rplay'", "p.toml:1: unknown command `rplay`"),
        ("command = 'sweep'", "cannot run sweeps"),
        ("command = 'demo'\n[gird]", "p.toml:2: unknown field `gird`"),
        (
            "command = 'demo'\n[grid]\nsed = [1]",
            "p.toml:3: `demo` has no option `sed`; it takes seed",
        ),
        ("command = 'demo'\noptions.seed = 1\ngrid.seed = [2]", "p.toml:3: `seed` is given twice"),
        ("command = 'demo'\ngrid.seed = []", "p.toml:2: `seed` has no values"),
        ("command = 'demo'\ngrid.seed = {from = 0, to = 9_000_000_000}", "more than 100000 points"),
        ("version = 2\nsteps = 1", "p.toml:1: this is a version 2 plan"),
    ] {
        folder.write("p.toml", plan);
        folder.refuses("sweep p.toml -o out", 1, message);
    }
}
