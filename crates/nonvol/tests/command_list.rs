//! Commands by name, with their options in a map.

mod program;

use nonvol::{Error, commands};
use program::Folder;
use serde_json::{Value, json};
use std::assert_matches;

fn run(command: &str, options: Value) -> Result<Value, Error> {
    Ok(commands::named(command)?.job(options.as_object().unwrap())?.run(None)?.value())
}

#[test]
fn a_map_gives_what_the_command_line_gives() {
    let folder = Folder::new();
    let trace = folder.path("t.nvt");
    run("trace_synth", json!({"pattern": "ZIPF", "output": trace, "requests": 2e3, "seed": null}))
        .unwrap();
    let options = json!({"traces": trace, "scheme": ["dcw", "fnw32"], "leveler": "start-gap",
        "capacity": 2 << 20, "cpu-freq": "1GHz", "timing": true, "verify": false});
    let line = "--scheme dcw,fnw32 --leveller start-gap --capacity 2MiB --cpu-freq 1e9 --timing";
    let typed = folder.json(&format!("replay {} {line}", trace.display()));
    assert_eq!(run("replay", options).unwrap(), typed);
}

#[test]
fn a_map_stands_for_a_list_of_pairs() {
    let folder = Folder::new();
    folder.write("log.csv", "who,time,state,action\na,1,ill,1\na,2,well,0\na,3,ill,0\n");
    let (log, output) = (folder.path("log.csv"), folder.path("map.json"));
    let (columns, rewards) = (json!({"arm": "who"}), json!({"ill": 0, "well": 2.5}));
    run(
        "bandit fit",
        json!({"log": log, "output": output, "columns": columns, "rewards": rewards}),
    )
    .unwrap();
    folder.text("bandit fit log.csv -o typed.json --columns arm=who --rewards ill=0,well=2.5");
    assert_eq!(folder.read("map.json"), folder.read("typed.json"));
}

#[test]
fn wrong_options_are_named() {
    for (command, options, message) in [
        ("bandit play", json!({}), "the commands are demo, record"),
        ("bandit train", json!({"arm": 4}), "no option `arm`; it takes problem, "),
        ("bandit train", json!({"arms": [4, 5]}), "`arms` takes one text or number"),
        ("bandit train", json!({"arms": 4.5}), "invalid value '4.5' for '--arms"),
        ("bandit train", json!({"ex_situ": "no"}), "`ex_situ` takes true or false"),
        ("replay", json!({"traces": []}), "required arguments were not provided"),
        ("trace synth", json!({"pattern": "saw", "output": "x"}), "possible values: uniform"),
    ] {
        let error = run(command, options).unwrap_err();
        assert_matches!(&error, Error::Usage(text) if text.contains(message));
    }
    let error = run("trace info", json!({"trace": "--missing"})).unwrap_err();
    assert!(error.to_string().starts_with("--missing: No such file"), "{error}");
}

#[test]
fn every_command_has_help_and_completions() {
    let folder = Folder::new();
    let script = folder.text("completions bash");
    for entry in commands::ALL {
        // The parser checks itself when it is first used.
        let _ = entry.job(&Default::default());
        let help = folder.text(&format!("{} --help", entry.name));
        assert!(help.starts_with(&entry.about[..12]), "{help}");
        for option in entry.parameters().iter().filter(|option| !option.is_positional) {
            let long = format!("--{}", option.name.replace('_', "-"));
            assert!(script.contains(&long), "{long}");
        }
    }
    folder.refuses("completions dos", 2, "bash");
}
