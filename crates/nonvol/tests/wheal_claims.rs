//! `reproduce wheal`, against the commands that give the same figures one at a time.

mod program;

use nonvol::recordings::{self, MEDICAL};
use program::Folder;
use serde_json::Value;

/// A folder whose `in` holds two recordings and a table of counters.
fn folder() -> Folder {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("in")).unwrap();
    for recording in MEDICAL.iter().filter(|it| ["aes", "lzw"].contains(&it.name)) {
        folder.write(&format!("in/{}.nvt.zst", recording.name), recording.trace());
    }
    folder.write("in/counters.csv", recordings::counters());
    folder.write("in/notes.txt", "This is no input.");
    folder
}

/// The share of samples that are rightly called Very Heavy or not, in percent.
fn very_heavy_accuracy(record: &Value) -> f64 {
    let (class, all) = (&record["classes"][3], record["samples"].as_f64().unwrap());
    let [own, sensitivity, specificity] =
        ["samples", "sensitivity", "specificity"].map(|key| class[key].as_f64().unwrap());
    100.0 * (own * sensitivity + (all - own) * specificity) / all
}

#[test]
fn the_figures_are_those_of_the_other_commands() {
    let folder = folder();
    let answer = folder.json("reproduce wheal in --epoch 1000 --seed 3 --report page.html");
    let claims = answer["results"].as_array().unwrap();
    let check = |name: &str, expected: f64, holds: bool| {
        let claim = claims.iter().find(|claim| claim["claim"] == name).expect(name);
        assert!(
            (claim["measured"].as_f64().unwrap() - expected).abs() < 1e-9,
            "{expected} {claim}"
        );
        assert_eq!(claim["verdict"], if holds { "holds" } else { "fails" }, "{claim}");
    };

    for (task, inputs) in [
        ("same interval", "in/counters.csv --split random"),
        ("next epoch", "in/aes.nvt.zst in/lzw.nvt.zst --split program --epoch 1000"),
    ] {
        let line = format!("classify compare {inputs} --model woa-elm,knn --seed 3 --threads 1");
        let records = &folder.json(&line)["results"];
        let [own, knn] = [0, 1].map(|at| very_heavy_accuracy(&records[at]));
        let sensitivity = 100.0 * records[0]["classes"][3]["sensitivity"].as_f64().unwrap();
        check(&format!("Very Heavy accuracy (Fig. 5), {task}"), own, own >= 98.5);
        check(
            &format!("Very Heavy sensitivity (Fig. 5), {task}"),
            sensitivity,
            sensitivity >= 98.0,
        );
        check(&format!("Points over KNN (Fig. 5), {task}"), own - knn, own - knn >= 3.5);
    }

    // Each program runs under a model of the other alone.
    let programs = [("aes", "lzw"), ("lzw", "aes")];
    for (program, other) in programs {
        folder.text(&format!(
            "classify train in/{other}.nvt.zst --epoch 1000 --seed 3 -o {program}.json"
        ));
    }
    let figures = |command: &str, controller: &str, key: &str| {
        let sums = programs.map(|(program, _)| {
            let options = format!("--scheme {controller} --model {program}.json --threads 1");
            let line = format!("{command} in/{program}.nvt.zst {options}");
            folder.numbers(&line, key).iter().sum::<f64>()
        });
        (sums[0] * sums[1]).sqrt()
    };
    const WHEAL: &str = "wheal --leveller wheal";
    for (name, key) in [
        ("Write ratio over baseline (§6)", "bit_flips"),
        ("Energy over baseline (abstract)", "energy_pj"),
        ("Write latency over baseline (§6)", "mean_write_latency_ns"),
        ("Application delay over baseline (abstract)", "added_delay_ns"),
    ] {
        let [own, baseline] = [WHEAL, "dcw"].map(|it| figures("replay --timing", it, key));
        check(name, own / baseline, own / baseline < 0.99);
    }
    let [own, baseline, a_cache] = [WHEAL, "dcw --leveller none", "dcw --leveller a-cache"]
        .map(|it| figures("lifetime --seed 3,4,5", it, "writes_to_failure"));
    check("Lifetime over baseline (§6)", own / baseline, own / baseline > 1.9);
    check("Lifetime over a-cache (§6)", own / a_cache, own / a_cache >= 1.5);

    let aes = &answer["wheal"]["programs"][0];
    assert_eq!((&aes["program"], &aes["fitted_to"]), (&"aes".into(), &["lzw"].into()));
    assert_eq!(aes["controllers"][0]["write_ratio"], 1.0, "raw programs every cell");
    let page = folder.read("page.html");
    assert!(page.contains("Lifetime, wheal over a-cache") && page.contains("by arithmetic"));
}

#[test]
fn inputs_that_cannot_test_the_claims_are_refused() {
    let folder = folder();
    std::fs::create_dir(folder.path("empty")).unwrap();
    folder.write("iris.csv", "length,class\n1,a\n2,a\n3,a\n7,b\n8,b\n9,b\n");
    for (line, status, message) in [
        ("wheal in/aes.nvt.zst", 2, "two programs or more"),
        ("wheal in in/aes.nvt.zst", 2, "two traces are called aes"),
        ("wheal in", 1, "aes.nvt.zst: it is shorter than two epochs of 10000 writes"),
        ("wheal in --report in/aes.nvt.zst", 2, "would be overwritten"),
        ("wheal in --epoch 0", 2, "--epoch must be"),
        ("wheal in --fresh", 2, "--fresh must be given no inputs"),
        ("wheal empty", 1, "empty: it holds no trace"),
        ("wheal missing", 1, "missing: "),
        ("wheal - in", 1, "read several times"),
        ("wheal iris.csv", 1, "iris.csv: a table must be from `nonvol profile`"),
        ("wheal --episodes 1", 2, "for the paper recommender"),
        ("recommender in", 2, "for the paper wheal"),
    ] {
        folder.refuses(&format!("reproduce {line}"), status, message);
    }
}
