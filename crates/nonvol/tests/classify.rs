//! `nonvol classify` on traces, on tables and with stored models.

mod program;

use nonvol::classify::compare;
use program::Folder;
use serde_json::{Value, json};

/// A profile whose class is given away by `energy_j`, and by no counter.
fn profile(programs: &[&str]) -> String {
    let row = |program: &str, at: usize| {
        let class = ["Normal", "Normal", "Very Heavy", "Very Heavy", "Medium", "Medium"][at % 6];
        format!("{program},{},5,{},{class}\n", at as f64 / 4.0, at % 6 / 2)
    };
    let rows = programs.iter().flat_map(|program| (0..12).map(move |at| row(program, at)));
    ["program,time_s,threads,energy_j,class\n".into()].into_iter().chain(rows).collect()
}

/// Two kinds that `size` tells apart.
fn kinds() -> String {
    let row = |at: i32| {
        format!(
            "n{at},{}.5,1,{}\n",
            1_700_000_000 + at + at % 2 * 99,
            ["007", "7"][at as usize % 2]
        )
    };
    ["id,size,one,kind\n".into()].into_iter().chain((0..40).map(row)).collect()
}

fn column(answer: &Value, key: &str) -> Value {
    answer["results"].as_array().unwrap().iter().map(|record| record[key].clone()).collect()
}

#[test]
fn a_table_needs_only_a_label_and_numbers() {
    let folder = Folder::new();
    folder.write("t.csv", kinds());
    let answer = folder.json("classify compare t.csv --label KIND --budget 8 --report t.html");
    let models = ["woa-elm", "elm", "random-elm", "svm", "knn", "tree", "mlp", "deep-mlp", "bayes"];
    assert_eq!(column(&answer, "model"), json!(models));
    assert_eq!(column(&answer, "confusion"), json!(vec![[[6, 0], [0, 6]]; 9]));
    assert_eq!(answer["features"], json!(["one", "size"]));
    assert_eq!(answer["results"][0]["classes"][0]["class"], "007");
    for note in ["not numbers: id", "last is left out", "program split is left out"] {
        assert!(folder.read("t.html").contains(note), "{note}");
    }
}

#[test]
fn a_profile_hides_its_energy_and_has_a_last_class() {
    let folder = Folder::new();
    folder.write("p.csv", profile(&["a", "b"]));
    let line = "classify compare - --model last,tree --split program --exclude time_s < p.csv";
    let answer = folder.json(line);
    assert_eq!(answer["features"], json!(["threads"]));
    // Each run's energies go 0 0 1 1 2 2 twice, and the row before its first is taken for Normal.
    let counts = json!([[6, 0, 2, 0], [4, 4, 0, 0], [0, 4, 4, 0], [0, 0, 0, 0]]);
    assert_eq!(answer["results"][0]["confusion"], counts);
    let as_written =
        folder.json("classify compare p.csv --model last --split program --label class");
    assert_eq!(as_written["results"][0]["confusion"], json!([[6, 2, 0], [0, 4, 4], [4, 0, 4]]));
    assert_eq!(answer["results"][1]["balanced_accuracy"], 1.0 / 3.0);

    let options = compare::Options { model: vec!["last".into()], ..Default::default() };
    let (a, b) = (profile(&["a"]), profile(&["b"]));
    let results = compare::on_tables(&[("a", &a), ("b", &b)], &options).unwrap();
    assert_eq!(results.record("last", "program").unwrap().accuracy, 14.0 / 24.0);
}

#[test]
fn tables_without_a_group_are_programs_of_their_own() {
    let folder = Folder::new();
    ["a.csv", "b.csv"].iter().for_each(|name| folder.write(name, kinds()));
    folder.write("c.tsv", kinds().replace(',', "\t").replace('.', ",").replace("\t1\t", "\t\t"));
    let line = "classify compare a.csv b.csv c.tsv --label kind --same a,b --model knn";
    let programs = &folder.json(line)["results"][1]["programs"];
    let program = |name, samples| json!({"program": name, "samples": samples, "accuracy": 1.0, "balanced_accuracy": 1.0});
    assert_eq!(*programs, json!([program("a+b", 80), program("c", 40)]));
}

#[test]
fn bad_tables_and_options_are_refused_by_name() {
    let folder = Folder::new();
    let many: String = (0..17).map(|class| format!("1,{class}\n")).collect();
    for (rows, message) in [
        ("", "t.csv: there are no rows"),
        ("1,a\n2,a\n", "every row is of the class `a`"),
        ("1,a\n2,b\n", "no class has two samples"),
        ("u,a\nv,b\n", "no column of numbers"),
        ("1,a\n2,\n", "t.csv, row 3, column `class`: it is empty"),
        ("1,a\n2,A\n", "row 3, column `class`: `A` is also spelt `a`"),
        ("1,a\n2O,b\n", "row 3, column `x`: `2O` is not a number"),
        ("1,a\n1e31,b\n", "row 3, column `x`: a feature lies within"),
        (&many, "row 18, column `class`: there are more than 16 classes"),
    ] {
        folder.write("t.csv", format!("x,class\n{rows}"));
        folder.refuses("classify compare t.csv --report t.html", 1, message);
    }
    folder.write("k.csv", kinds());
    folder.write("t.nvt", "");
    for (line, status, message) in [
        ("compare k.csv", 1, "row 1 has id, size, one, kind. --label names"),
        ("compare k.csv --label kind --exclude sise", 1, "no column is named `sise`"),
        ("compare k.csv --label kind --group ward", 1, "no column is named `ward`"),
        ("compare k.csv --label kind --split program", 1, "needs two programs"),
        ("compare k.csv ./k.csv", 2, "named twice"),
        ("compare k.csv t.nvt", 2, "k.csv is a table and t.nvt is not"),
        ("compare k.csv --epoch 5", 2, "need traces"),
        ("compare --label kind", 2, "need a table"),
        ("compare --budget 7", 2, "multiple of 4"),
        ("train k.csv -o m.json", 1, "`nonvol classify compare` takes tables"),
        ("predict k.csv", 1, "`nonvol classify compare` takes tables"),
    ] {
        folder.refuses(&format!("classify {line}"), status, message);
    }
}

#[test]
fn the_built_in_recordings_are_held_out_in_turn() {
    let answer = Folder::new().json("classify compare --model woa-elm,last --budget 8");
    assert_eq!(column(&answer, "split"), json!(["random", "random", "program", "program"]));
    assert_eq!(answer["results"][2]["samples"], answer["samples"]);
    let scores = column(&answer, "balanced_accuracy");
    assert!(scores[0].as_f64() > scores[1].as_f64(), "the machine must beat `last`: {scores}");
}

/// Reads and writes that wander over 32 pages.
fn wandering_trace() -> String {
    let mut x = 1u64;
    let request = |cycle: u64| {
        x = x.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let line = (cycle / 8 + ((x >> 33) % 48).pow(2)) % 2048;
        let op = if (x >> 20).is_multiple_of(3) { 'R' } else { 'W' };
        format!(
            "{cycle} {op} {:#x} {} 0\n",
            64 * line,
            format!("{:016x}", x >> (x >> 58)).repeat(8)
        )
    };
    (0..12_000).map(request).collect()
}

#[test]
fn a_stored_model_that_names_no_features_predicts_as_it_did() {
    let (folder, model) = (Folder::new(), include_str!("stored/twenty_features.json"));
    folder.write("t.nvt", wandering_trace());
    folder.write("m.json", model);
    let answer = folder.json("classify predict t.nvt --model m.json");
    assert_eq!(answer["workloads"][0]["predicted"], json!([612, 637, 232, 742]));
    assert_eq!(answer["results"][0]["accuracy"], 853.0 / 2172.0);
    for (names, message) in [("luck", "unknown feature `luck`"), ("age", "a scale for each")] {
        folder.write("m.json", model.replacen('{', &format!("{{\"features\":[\"{names}\"],"), 1));
        folder.refuses("classify predict t.nvt --model m.json", 1, message);
    }
}

/// The features of an epoch must not change with what the trace holds after it.
#[test]
fn predictions_use_only_requests_already_seen() {
    let (folder, trace) = (Folder::new(), wandering_trace());
    folder.write("t.nvt", &trace);
    folder.text("classify train t.nvt --epoch 100 --hidden 64 --whales 1 --rounds 0 -o m.json");
    let predictions = || {
        folder.text("classify predict t.nvt --model m.json -o p.csv");
        let forecast = |row: &str| row.rsplit_once(',').unwrap().0.to_owned();
        folder.read("p.csv").lines().map(forecast).collect::<Vec<_>>()
    };
    let whole = predictions();
    let end = trace.match_indices(" W ").nth(3999).unwrap().0;
    folder.write("t.nvt", &trace[..=end + trace[end..].find('\n').unwrap()]);
    let start = predictions();
    assert!(start.last().unwrap().starts_with("t.nvt,40,"));
    assert_eq!(start, whole[..start.len()]);
}
