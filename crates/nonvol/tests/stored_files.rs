//! What version 0.1.0 stored still opens, and gives what it gave then. Never rewrite these files.

mod program;

use program::Folder;
use serde_json::{Value, json};
use std::{fs, path::Path};

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

fn folder() -> Folder {
    let folder = Folder::with_recordings();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored"), &folder.path(""));
    folder
}

#[test]
fn each_file_gives_its_result() {
    let folder = folder();
    let simulate = "bandit simulate --policy random --model";
    // Noise may be drawn in another order one day, so results that have it get some room.
    for (line, key, expected, room) in [
        ("replay v0.nvt --scheme dcw", "bit_flips", 1504.0, 0.0),
        ("replay v1.nvt.zst --scheme dcw", "bit_flips", 1504.0, 0.0),
        ("replay v1.nvt.gz --scheme dcw", "bit_flips", 1504.0, 0.0),
        ("replay v1.nvt.xz --scheme dcw", "bit_flips", 1504.0, 0.0),
        ("replay v0.nvt --scheme dcw --device digital.toml", "energy_pj", 523_344.18, 1e-6),
        ("classify predict gcc.nvt.xz --model workload.json", "accuracy", 0.569_527, 1e-3),
        (&format!("{simulate} backprop.json --episodes 2"), "tdr", 51.027_567_565, 1e-6),
        (&format!("{simulate} tuned.json --episodes 2"), "tdr", 70.63, 1.0),
        (&format!("{simulate} general.json --episodes 200"), "tdr", 25.49, 0.5),
    ] {
        let found = folder.numbers(line, key)[0];
        assert!((found - expected).abs() <= room, "{line}: {found}");
    }
    folder.write("identity.csv", "1,0\n0,1\n");
    for product in ["product.npy", "product.safetensors"] {
        folder.text(&format!("crossbar mvm identity.csv {product} --device ideal -o y.csv"));
        let text = folder.read("y.csv");
        let rounded = text.trim().split([',', '\n']).map(|it| it.parse::<f32>().unwrap().round());
        assert_eq!(Vec::from_iter(rounded), [0.0, -8.0, 2.0, 8.0]);
    }
}

#[test]
fn a_device_and_tables_lose_nothing_in_being_read() {
    use nonvol_device::{Analog, Device};
    let analog = include_str!("stored/analog.toml");
    let again = toml::to_string(&Analog::parse("analog.toml", analog).unwrap()).unwrap();
    let figures = |text: &str| serde_json::to_value(text.parse::<toml::Table>().unwrap()).unwrap();
    assert_holds(&figures(&again), &figures(analog));

    let tables = include_str!("stored/syndrome.txt");
    assert_eq!(tables.parse::<nonvol_codec::syndrome::Tables>().unwrap().to_string(), tables);
    let replay = folder().json("replay v0.nvt --scheme syndrome --tables syndrome.txt --verify");
    assert_eq!(replay["results"][0]["verified"], true);
}

/// Checks that every value of `old` is in `new`, which may have more keys.
fn assert_holds(new: &Value, old: &Value) {
    match old {
        Value::Object(old) => old.iter().for_each(|(key, old)| assert_holds(&new[key], old)),
        Value::Array(old) => {
            old.iter().enumerate().for_each(|(at, old)| assert_holds(&new[at], old))
        }
        _ => assert_eq!(new, old),
    }
}

/// Another build never takes stored points for its own, but it must leave them and agree with them.
#[test]
fn a_sweep_goes_on_in_its_old_folder() {
    let folder = folder();
    let points = fs::read_dir(folder.path("sweep/points")).unwrap().map(|it| it.unwrap().path());
    let points: Vec<_> = points.map(|path| (fs::read(&path).unwrap(), path)).collect();
    let old: Value = serde_json::from_str(&folder.read("sweep/results.json")).unwrap();
    let new = folder.json("sweep plan.toml -o sweep");
    assert_holds(&new, &json!({"version": old["version"], "results": old["results"]}));
    assert_eq!(points.len(), 2);
    assert!(points.iter().all(|(text, path)| fs::read(path).unwrap() == *text));
}
