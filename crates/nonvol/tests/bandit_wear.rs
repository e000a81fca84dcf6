//! The wear that `nonvol bandit train` reports.

mod program;

use nonvol_device::{Analog, Device};
use program::Folder;

#[test]
fn a_life_is_simulated_on_request_and_at_any_number_of_threads() {
    let folder = Folder::new();
    folder.write("frail.toml", Analog::BUILT_IN[0].1.replacen("= 1e6", "= 100", 1));
    let line = "bandit train --device frail.toml --episodes 30 --write-policy sparing,levelled";
    let first = folder.numbers(line, "retrainings_to_first_stuck_cell");
    assert!(first[0] < first[1] && folder.json(line)["results"][0]["retrainings"].is_null());

    let line = format!("{line} --retrainings --least-gain 0.7");
    let lives = folder.numbers(&format!("{line} --threads 1 --report life.html"), "retrainings");
    assert_eq!(lives, folder.numbers(&format!("{line} --threads 3"), "retrainings"));
    assert!(lives[0] > first[0] && folder.read("life.html").contains("Reward as the cells wear"));

    folder.refuses("bandit train --retrainings --least-gain 1", 2, "--least-gain");
    folder.refuses("bandit train --write-policy gentle", 2, "plain, sparing, levelled");
}
