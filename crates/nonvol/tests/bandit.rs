//! The `bandit` commands and `reproduce`, as a user runs them.

mod program;

use program::Folder;
use serde_json::{Value, json};

const ARM: &str = r#"{"discount": 0.9, "P0": [[0.9, 0.1], [0.3, 0.7]],
    "P1": [[0.4, 0.6], [0.05, 0.95]], "R0": [0, 1], "R1": [0, 1]}"#;

fn column(records: &Value, key: &str) -> Vec<Value> {
    records.as_array().unwrap().iter().map(|record| record[key].clone()).collect()
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], within: f64) {
    let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= within);
    assert!(near && found.len() == expected.len(), "{found:?}");
}

#[test]
fn index_reads_a_file_or_standard_input() {
    let (folder, text) = (Folder::new(), include_str!("../../bandit/tests/reference/dense_6.json"));
    let stored: Value = serde_json::from_str(text).unwrap();
    let stored: Vec<f64> = serde_json::from_value(stored["indices"].clone()).unwrap();
    folder.write("arm.json", text);
    let utf16 = format!("\u{feff}{text}");
    folder.write("utf16.json", Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_le_bytes)));
    for source in ["arm.json", "utf16.json", "- < arm.json"] {
        let answer = folder.json(&format!("bandit index {source}"));
        assert_eq!(answer["indexable"], true);
        let indices: Vec<f64> = serde_json::from_value(answer["indices"].clone()).unwrap();
        assert_near(&indices, &stored, 1e-7);
    }
    assert!(folder.text("bandit index arm.json --csv").starts_with("state,index\n0,0.2845"));
    // With no regard for later steps, an index is what a play adds now.
    let arm: Value = serde_json::from_str(text).unwrap();
    let adds =
        |state: usize| arm["R1"][state].as_f64().unwrap() - arm["R0"][state].as_f64().unwrap();
    let myopic = folder.numbers("bandit index arm.json --discount 1e-9", "index");
    assert_near(&myopic, &Vec::from_iter((0..6).map(adds)), 1e-7);
    folder.refuses("bandit index arm.json --discount 0", 2, "--discount is 0");
}

#[test]
fn an_arm_without_indices_is_an_answer() {
    let folder = Folder::new();
    folder.write("arm.json", include_str!("../../bandit/tests/reference/nonindexable_3.json"));
    let answer = folder.json("bandit index arm.json");
    assert_eq!((&answer["indexable"], answer.get("indices")), (&json!(false), Some(&Value::Null)));
    assert_eq!(answer["witness"]["state"], 2);
    assert!(folder.text("bandit index arm.json").contains("not indexable\n  In state 2"));
}

#[test]
fn a_bad_arm_is_refused_at_its_fault() {
    let folder = Folder::new();
    for (from, to, message) in [
        ("0.3, 0.7", "0.3, 0.6", "arm.json: `P0[1]` sums to 0.9, not 1"),
        ("0.05", "NaN", "arm.json: `P1[1][0]` cannot be read"),
        ("\"R1\": [0, 1]", "\"R1\": [0]", "arm.json: `R1` has 1 entries"),
        ("0.9", "1.5", "arm.json: `discount` is 1.5"),
    ] {
        folder.write("arm.json", ARM.replacen(from, to, 1));
        folder.refuses("bandit index arm.json", 1, message);
    }
    folder.refuses("bandit index - < arm.json", 1, "standard input: `discount`");
    folder.refuses("bandit index absent.json", 1, "absent.json: ");
}

#[test]
fn bad_options_are_named() {
    let folder = Folder::new();
    for (options, message) in [
        ("--arms 4 --select 5", "--select is 5, and must be from 1 to the number of arms, 4"),
        ("--discount 1.5", "--discount is 1.5"),
        ("--discount -0.5", "--discount is -0.5"),
        ("--arms 0", "--arms is 0"),
        ("--steps 0", "--steps is 0"),
        ("--theta 10", "--theta has `10`"),
        ("--theta 10:nan", "--theta[0][1] is NaN"),
        ("--problem lottery", "choose from recovering, deadline, wireless, adherence"),
        ("--problem deadline --theta 1:1", "--theta belongs to recovering arms"),
        ("--channels 0.5", "--channels belongs to wireless arms, and these are recovering"),
        ("--problem wireless --channels 0.5,2", "--channels[1] is 2"),
        ("--problem adherence --people 0.1:0.7", "needs 4 numbers such as"),
        ("--clicks --theta 10:0.2", "--clicks needs every reward to be from 0 to 1"),
        ("--convention mine", "unknown convention `mine`"),
    ] {
        folder.refuses(&format!("bandit simulate {options}"), 2, message);
        folder.refuses(&format!("bandit train {options} -o model.json"), 2, message);
    }
    for (line, message) in [
        ("bandit simulate --policy greedy", "unknown policy `greedy`"),
        ("bandit train --recipe best", "unknown recipe `best`"),
        ("bandit train --noise 0.35,-1", "--noise is -1"),
        ("bandit train --input-bits 0", "--input-bits is 0"),
        ("bandit train --seeds 0", "--seeds is 0"),
        ("bandit train --device pcm9", "unknown device `pcm9`"),
        ("bandit train --recipe all -o model.json", "--output saves one model"),
        ("bandit simulate --policy size-aware", "unknown policy `size-aware`"),
        ("bandit simulate --arms 99999999999", "--arms is 99999999999"),
        ("bandit simulate --arms 1000 --steps 1000000 --select 1,1001", "--select is 1001"),
        ("bandit simulate --problem deadline --steps 1000000 --episodes 9999", "steps × episodes"),
        ("bandit train --seeds 5000 --steps 1000000", "arms × steps × seeds × values of M"),
        ("bandit train --shared --arms 40000 --steps 1 --seeds 99", "arms × states × seeds"),
        ("reproduce nothing", "unknown paper `nothing`"),
    ] {
        folder.refuses(line, 2, message);
    }
}

#[test]
fn policies_earn_their_known_rewards() {
    let folder = Folder::new();
    let line = "bandit simulate --problem recovering --arms 4 --select 1 --steps 20";
    let names = ["random", "round-robin", "myopic", "whittle", "optimal", "lp-bound"];
    assert_eq!(column(&folder.json(line)["results"], "policy"), names);
    let known = [87.51, 102.68, 104.69, 106.22, 106.73, 106.85];
    assert_near(&folder.numbers(line, "tdr"), &known, 0.005);
    let line = "bandit simulate --policy whittle --select 1,2 --convention paper-fit";
    assert_near(&folder.numbers(line, "tdr"), &[123.51, 207.04], 0.005);
}

#[test]
fn an_arm_that_pays_nothing_leaves_the_bound_tight() {
    let line = "bandit simulate --theta 1e-20:1,0:0 --policy optimal,lp-bound";
    let rewards = Folder::new().numbers(line, "tdr");
    assert_near(&[rewards[1] / rewards[0]], &[1.0], 1e-6);
}

#[test]
fn what_is_too_large_is_skipped_unless_it_is_named() {
    let (folder, line) = (Folder::new(), "bandit simulate --arms 200 --select 50 --steps 10001");
    let answer = folder.json(line);
    assert_eq!(column(&answer["skipped"], "policy"), ["optimal", "lp-bound"]);
    assert_eq!(column(&answer["results"], "policy").len(), 4);
    assert!(folder.text(line).contains("Left out: the LP bound is limited to 10000 steps"));
    folder.refuses(&format!("{line} --policy whittle,optimal"), 2, "`optimal` is limited");
    folder.refuses(&format!("{line} --policy lp-bound"), 2, "the LP bound is limited");
}

#[test]
fn training_gives_a_record_for_each_recipe_seed_and_select() {
    let folder = Folder::new();
    let line = "bandit train --recipe all --episodes 10 --seeds 2 --seed 7 --select 1,2";
    let answer = folder.json(&format!("{line} --threads 1"));
    assert_eq!(answer, folder.json(&format!("{line} --threads 3")));
    let results = &answer["results"];
    assert_eq!(
        column(results, "recipe"),
        ["paper", "tuned", "general", "backprop"].map(|r| [r; 4]).concat()
    );
    assert_eq!(column(results, "seed"), [7, 7, 8, 8].repeat(4));
    assert_eq!(column(results, "select"), [1, 2].repeat(8));
    assert_eq!(column(results, "env_steps"), [4 * 10 * 20; 16]);
    // Each step has two phases of 10 cycles, and each batch of five episodes reads one price.
    assert_eq!(results[0]["mvms"], 4 * (10 * 20 * 20 + 2 * 10));
    for key in ["tdr", "whittle_tdr", "index_rmse", "cell_writes", "energy_pj"] {
        assert!(results[0][key].as_f64().unwrap() > 0.0, "{key}");
    }
}

#[test]
fn the_chip_and_the_arms_reach_the_trainer() {
    let folder = Folder::new();
    let writes = folder.numbers("bandit train --noise 0,0.35", "cell_writes");
    assert!(writes[0] == 0.0 && writes[1] > 1000.0, "{writes:?}");
    let errors = folder.numbers("bandit train --input-bits 2,5", "index_rmse");
    assert!(errors[0] > 2.0 * errors[1], "{errors:?}");
    let energies = folder.numbers("bandit train --device rram,flash", "write_pj");
    assert!(energies[1] > 10.0 * energies[0], "{energies:?}");
    let crossed = folder.json("bandit train --recipe tuned,backprop --noise 0,1 --episodes 2");
    assert_eq!(column(&crossed["results"], "noise"), [json!(0.0), json!(1.0), Value::Null]);

    let run = &folder.json("bandit train --ex-situ --theta 900:0.3,400:0.9,700:0.1")["results"][0];
    assert_eq!((&run["mvms"], &run["env_steps"]), (&json!(0), &json!(3 * 100 * 20)));
    let [tdr, whittle] = ["tdr", "whittle_tdr"].map(|key| run[key].as_f64().unwrap());
    assert!(whittle > 5000.0 && tdr > 0.96 * whittle, "{tdr} {whittle}");
}

#[test]
fn the_best_seed_is_saved_and_plays_on_its_own_arms() {
    let folder = Folder::new();
    let trained = folder.json("bandit train --arms 6 --select 2 --seeds 3 -o model.json");
    let rewards = column(&trained["results"], "tdr");
    let saved = rewards[trained["model"]["seed"].as_u64().unwrap() as usize].as_f64().unwrap();
    assert!(rewards.iter().all(|reward| reward.as_f64().unwrap() <= saved));

    let played = folder.json("bandit simulate --model model.json --select 2 --policy whittle");
    assert_eq!(column(&played["results"], "policy"), ["model", "whittle"]);
    assert_near(&[played["results"][0]["tdr"].as_f64().unwrap()], &[saved], 0.005 * saved);
    folder.refuses("bandit simulate --model model.json --arms 4", 1, "trained for other arms");
    folder.write("cut.json", &folder.read("model.json")[..5000]);
    folder.refuses("bandit simulate --model cut.json", 1, "cut.json: ");
}

#[test]
fn other_problems_get_a_recipe_that_suits_them() {
    let folder = Folder::new();
    let trained = folder.json("bandit train --problem deadline --episodes 100 -o model.json");
    let run = &trained["results"][0];
    assert!(run["recipe"] == "general" && run["gain_share"].as_f64().unwrap() > 0.9, "{run}");
    let played = folder.numbers("bandit simulate --model model.json --policy random", "tdr");
    assert!(played[0] > played[1] && run["random_tdr"] == played[1], "{played:?}");

    folder.refuses("bandit train --model model.json", 2, "--model must be from `bandit fit`");

    let all = folder.json("bandit train --clicks --recipe all --episodes 10");
    assert_eq!(column(&all["results"], "recipe"), ["general", "backprop"]);
    let shared = folder.text("bandit train --shared --episodes 10 --report page.html");
    assert!(shared.contains("The shared network was fitted to 0 of these 4 arms"), "{shared}");
    folder.refuses("bandit train --problem wireless --recipe tuned", 2, "--recipe is tuned, which");
}

#[test]
fn a_model_replaces_nothing_unless_training_succeeds() {
    let folder = Folder::new();
    folder.write("model.json", "earlier");
    folder.refuses("bandit train --recipe paper --noise 100 -o model.json", 1, "diverged on arm");
    folder.refuses("bandit train --recipe paper --noise 100 -o new.json", 1, "No model was saved");
    assert_eq!(folder.read("model.json"), "earlier");
    folder.write("cell.toml", include_str!("../../device/devices/analog/rram.toml"));
    folder.refuses("bandit train --device cell.toml -o cell.toml", 2, "is an input");
}

#[test]
fn options_are_read_flat_and_a_misspelt_key_is_an_error() {
    let read = serde_json::from_value::<nonvol::bandit::train::Options>;
    let options = read(json!({"arms": 10, "theta": ["1:2"], "recipe": ["paper"]})).unwrap();
    assert_eq!((options.problem.arms, options.recipe), (Some(10), vec!["paper".into()]));
    assert!(read(json!({"arm": 10})).unwrap_err().to_string().contains("unknown field `arm`"));
}

#[test]
fn verdicts_follow_the_measurements() {
    let folder = Folder::new();
    let answer = folder.json("reproduce recommender --seeds 1 --episodes 0 --report page.html");
    let claim = |name: &str| {
        let claims = answer["results"].as_array().unwrap();
        let claim = claims.iter().find(|claim| claim["claim"] == name).expect(name);
        (claim["measured"].as_f64().unwrap(), claim["verdict"].as_str().unwrap())
    };
    // Trained networks meet these two claims, and untrained ones must not.
    assert_eq!(claim("Trained over untrained, worst scenario"), (1.0, "fails"));
    assert_eq!(claim("Reward at (4, 1), paper-fit").1, "fails");
    let best = ["standard", "paper-fit"].map(|it| claim(&format!("Best possible at (4, 1), {it}")));
    assert_near(&best.map(|claim| claim.0), &[106.73, 125.05], 0.005);
    assert_eq!(best.map(|claim| claim.1), ["fails", "holds"]);

    let scenarios = answer["recommender"]["scenarios"].as_array().unwrap();
    for (arms, select) in [(4, 1), (4, 2), (10, 1), (10, 2), (10, 4), (100, 25)] {
        let sized = scenarios.iter().filter(|it| it["arms"] == arms && it["select"] == select);
        assert!(sized.map(|it| &it["convention"]).eq(["standard", "paper-fit"]));
    }
    let page = folder.read("page.html");
    assert!(page.contains("Reward against the number of contents") && page.contains("ASSUMED"));
}
