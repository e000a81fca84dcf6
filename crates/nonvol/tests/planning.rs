//! From a log to a plan, as a user would go.

mod program;

use itertools::Itertools;
use program::Folder;
use serde_json::Value;

const ARMS: [&str; 6] = ["007", "7", "=A1", "Zoë", "a b", "12"];

/// Rows of arm, day of March, state, action and reward. A call helps the first arms most.
fn rows() -> Vec<(&'static str, usize, &'static str, usize, f64)> {
    let mut rows = Vec::new();
    for (at, arm) in ARMS.into_iter().enumerate() {
        let mut is_well = false;
        for day in 1..=31 {
            let action = usize::from((day + at) % 3 == 0);
            rows.push((
                arm,
                day,
                if is_well { "well" } else { "ill" },
                action,
                if is_well { 1.5 } else { 0.25 },
            ));
            is_well = if is_well { (day * 7 + at) % 5 > 1 } else { action == 1 && day % 6 >= at };
        }
    }
    rows
}

fn clean() -> String {
    let row = |(arm, day, state, action, reward)| {
        format!("{arm},2024-03-{day:02},{state},{action},{reward}\n")
    };
    "arm,time,state,action,reward\n".to_owned() + &rows().into_iter().map(row).join("")
}

fn fitted() -> Folder {
    let folder = Folder::new();
    folder.write("log.csv", clean());
    folder.text("bandit fit log.csv -o model.json");
    let row = |(at, arm)| format!("{arm},ill,{},{}\n", ["north", "south"][at / 3], at + 1);
    folder.write(
        "today.csv",
        "arm,state,group,waited\n".to_owned() + &ARMS.into_iter().enumerate().map(row).join(""),
    );
    folder
}

fn arms(plan: &Value) -> Vec<&str> {
    plan["results"].as_array().unwrap().iter().map(|it| it["arm"].as_str().unwrap()).collect()
}

#[test]
fn a_log_as_people_save_it_gives_the_same_model() {
    let folder = fitted();
    let row = |(arm, day, state, action, reward): (&str, _, &str, usize, f64)| {
        let (arm, reward) = (arm.replace('=', "'="), reward.to_string().replace('.', ","));
        let state = if day % 2 == 0 { state.to_uppercase() + "." } else { state.into() };
        format!("{reward};3/{day}/2024;{arm};{};{state}\r\n;;;;\r\n", ["no", "Yes"][action])
    };
    let shuffled = rows().into_iter().sorted_by_key(|row| (row.1 * 11 % 31, row.0.len()));
    let messy = "\u{feff}Ward 3\r\n\r\nReward;Date;Patient;ACTION;state\r\n".to_owned()
        + &shuffled.map(row).join("");
    folder.write("messy.csv", messy);
    let fit = folder
        .json("bandit fit messy.csv -o again.json --columns arm=patient,time=date --threads 1");
    assert_eq!((&fit["arms"], &fit["rows"], &fit["moves"]), (&6.into(), &186.into(), &180.into()));
    assert_eq!(folder.read("again.json").to_lowercase(), folder.read("model.json").to_lowercase());
}

#[test]
fn a_plan_has_the_exact_indices_of_the_estimates() {
    let folder = fitted();
    folder.text("bandit fit log.csv -o model.json --estimates each.csv");
    let estimates = folder.read("each.csv");
    let cells = estimates
        .lines()
        .filter(|line| line.starts_with("'=A1,"))
        .map(|line| line.split(',').collect_vec());
    let (rewards, chances): (Vec<_>, Vec<_>) = cells.map(|cells| (cells[3], cells[5])).unzip();
    let rows = chances.chunks(2).map(|row| format!("[{}]", row.join(","))).collect_vec();
    let [p0, p1] = [0, 2].map(|at| rows[at..at + 2].join(","));
    let [r0, r1] = [0, 4].map(|at| format!("{},{}", rewards[at], rewards[at + 2]));
    folder.write(
        "arm.json",
        format!(r#"{{"discount":0.9,"P0":[{p0}],"P1":[{p1}],"R0":[{r0}],"R1":[{r1}]}}"#),
    );

    let plan = folder.json("bandit plan model.json today.csv --select 6 --discount 0.9");
    let place = arms(&plan).iter().position(|arm| *arm == "=A1").unwrap();
    let indices =
        folder.numbers("bandit plan model.json today.csv --select 6 --discount 0.9", "index");
    assert!((indices[place] - folder.numbers("bandit index arm.json", "index")[0]).abs() < 1e-9);
    assert!(indices.is_sorted_by(|a, b| a >= b));
    assert!(ARMS[..2].contains(&arms(&plan)[0]) && arms(&plan)[5] == "12");
    assert_eq!(
        arms(&plan).into_iter().sorted().collect_vec(),
        ARMS.into_iter().sorted().collect_vec()
    );
    assert!(folder.text("bandit plan model.json today.csv --select 6 --csv").contains("\n'=A1,"));
    assert_eq!(
        plan,
        folder.json("bandit plan model.json today.csv --select 6 --discount 0.9 --threads 1")
    );
}

#[test]
fn rules_and_eligibility_change_the_list() {
    let folder = fitted();
    let plan = |options: &str| {
        arms(&folder.json(&format!("bandit plan model.json today.csv {options}"))).join("|")
    };
    let free = plan("--select 6");
    let [north, south] = [&ARMS[..3], &ARMS[3..]]
        .map(|group| free.split('|').find(|arm| group.contains(arm)).unwrap());
    assert!(!plan("--select 2").contains(south));
    assert_eq!(plan("--select 6 --cool-down 4"), "a b|12");
    assert_eq!(plan("--select 1 --every 6"), "12");
    assert_eq!(plan("--select 2 --quota SOUTH=1"), format!("{north}|{south}"));
    assert_eq!(plan("--select 2 --cap north=1"), format!("{north}|{south}"));

    folder.write("today.csv", "arm,state,eligible\n007,gone,no\nnew,ILL,TRUE\n12,ill,1\n");
    let with_newcomer = folder.json("bandit plan model.json today.csv --select 3");
    assert_eq!((arms(&with_newcomer), &with_newcomer["new_arms"]), (vec!["new", "12"], &1.into()));
    assert_eq!(with_newcomer["results"][0]["evidence"], 0);
}

#[test]
fn a_fit_is_simulated_beside_its_bound_and_its_rules() {
    let folder = fitted();
    let simulated = folder.json(
        "bandit simulate --model model.json --states today.csv --select 2 --every 3 --episodes 400",
    );
    let of = |policy: &str, key: &str| {
        let mut records = simulated["results"].as_array().unwrap().iter();
        records.find(|it| it["policy"] == policy).unwrap()[key].as_f64().unwrap()
    };
    assert!(
        of("random", "tdr") < of("whittle", "ci_low")
            && of("whittle", "ci_low") < of("optimal", "tdr")
    );
    assert!(of("optimal", "gap_to_bound") >= 0.0);
    assert!(of("whittle-with-rules", "cost_of_rules") > of("whittle-with-rules", "rules_margin"));
    assert!(
        folder.text("bandit simulate --problem model.json --discount 1").contains("not a trial")
    );
    let [by_model, by_problem] = ["model", "problem"]
        .map(|option| folder.json(&format!("bandit train --{option} model.json --episodes 5")));
    assert_eq!(by_model, by_problem);
    folder.refuses("bandit train --model model.json -o model.json", 2, "model.json");
}

#[test]
fn events_give_arms_that_recover_as_the_log_shows() {
    // A showing is clicked if the last one was four days ago or more.
    let (folder, mut log) = (Folder::new(), String::from("item,when,result\n"));
    for item in 0..40 {
        let waits = [1, 2, 4, 8].into_iter().cycle().skip(item).take(40 - item % 4);
        let mut day = 0;
        for wait in waits {
            day += wait;
            let time = 1_700_000_000 + 86_400 * day;
            log += &format!("{item},{time},{}\n{item},{},0\n", u8::from(wait >= 4), time + 60);
        }
    }
    folder.write("log.csv", log);
    let fit = folder
        .json("bandit fit log.csv -o model.json --events --step 1d --repeats first --columns arm=item,time=when");
    assert_eq!(
        (&fit["states"], &fit["repeats"], &fit["moves"]),
        (&16.into(), &1540.into(), &1500.into())
    );
    folder.write("today.csv", "arm,state\n0,1 after 1\n1,4 after 0\n2,2 after 0\n");
    assert_eq!(arms(&folder.json("bandit plan model.json today.csv --select 1")), ["1"]);
    let plan = folder.json("bandit plan model.json --select 40 --ahead 100");
    assert!(plan["results"].as_array().unwrap().iter().any(|it| it["state"] == "100 after 1"));
    // One play in four steps is all that an arm can make pay.
    let line = "bandit simulate --model model.json --select 10 --policy whittle --steps 400 --discount 0.9999";
    let average = folder.numbers(line, "reward_per_step")[0];
    assert!((9.0..=10.0).contains(&average), "{average}");
}

#[test]
fn an_arm_of_events_keeps_its_level_at_waits_that_were_never_seen() {
    let (folder, mut log) = (Folder::new(), String::from("arm,time,action,result\n"));
    for (arm, week) in (0..5u32).cartesian_product(0..100u32) {
        let luck = (week * week * 37 + week * 11 + arm * 53) % 101;
        log += &format!(
            "{arm},{},1,{}\n{arm},{},0,\n",
            7 * week,
            u8::from(luck < 10 + 20 * arm),
            7 * week + 1
        );
    }
    folder.write("log.csv", log);
    folder.text("bandit fit log.csv -o model.json --events");
    assert_eq!(arms(&folder.json("bandit plan model.json --select 5")), ["4", "3", "2", "1", "0"]);
}

#[test]
fn arrivals_earn_what_was_worked_out_by_hand() {
    let folder = Folder::new();
    folder.write(
        "cars.csv",
        "station,arrival,departure,energy\nB,2024-05-01 08:10,2024-05-01 10:20,9.9\n\
         A,2024-05-01 08:40,2024-05-01 12:00,6.6\nB,2024-05-02 08:00,2024-05-03 08:00,99\n",
    );
    // Two units go to B before it leaves a unit short, two then go to A, and nine to the last car.
    let replay = "bandit replay cars.csv --select 1 --policy whittle,earliest-deadline";
    assert!(folder.numbers(replay, "reward").iter().all(|reward| (reward - 6.3).abs() < 1e-9));
    assert_eq!(folder.numbers(replay, "need_met"), [13.0 / 14.0; 2]);
    assert_eq!(
        (&folder.json(replay)["stays_cut"], &folder.json(replay)["steps"]),
        (&1.into(), &36.into())
    );
}

#[test]
fn bad_logs_are_refused_at_their_row() {
    let folder = Folder::new();
    for (rows, options, message) in [
        (
            "a,1,0,0\n\nb,1,0,0\na,1,1,0",
            "",
            "log.csv, row 5: this and row 2 of arm `a` are duplicates",
        ),
        ("a,1/2/24,0,0\na,2/2/24,1,0", "", "row 2, column `time`: `1/2/24` is ambiguous"),
        (
            "a,1,ill,0\na,2,il,0",
            "--rewards ill=0",
            "row 3, column `state`: `il` is an unknown state",
        ),
        ("a,1,0,0\na,2,2,0", "--states 0,1", "row 3, column `state`: `2` is an unknown state"),
        ("a,1,ill,0\na,2,well,0", "", "it has no rewards"),
        ("a,1,0,0\na,2,,0", "", "row 3, column `state`: there is no state"),
        ("a,1,0,2", "", "row 2, column `action`: `2` is no action"),
        ("a,1,0,0\nb,2,0,0", "", "no arm has two rows"),
        ("a,0,0,0\na,2,0,0\na,5,0,0", "", "row 4: this and row 3 of arm `a` are no multiple of 2"),
        ("a,1,0,0\na,2,0,0", "--step 1d", "--step must be one too"),
        ("a,1,0,0", "--columns reward=pay", "no column is named `pay`"),
        ("a,1,0,1\na,1,1,1", "--events --columns result=state", "give --repeats sum or mean"),
        ("", "", "there are no rows"),
    ] {
        folder.write("log.csv", format!("arm,time,state,action\n{rows}\n"));
        folder.refuses(&format!("bandit fit log.csv -o model.json {options}"), 1, message);
    }
    folder.refuses("bandit fit log.csv -o log.csv", 2, "would be overwritten");
    folder.refuses("bandit fit log.csv -o m --columns who=arm", 2, "ROLE=HEADING");
}

#[test]
fn bad_plans_are_refused() {
    let folder = fitted();
    for (options, message) in [
        ("--select 7", "--select is 7"),
        ("--select 1 --every 5", "the rules need 2 plays a step"),
        ("--select 3 --every 2 --cool-down 2", "--every must be above the cool-down"),
        ("--select 2 --quota north=2,south=1", "the rules need 3"),
        ("--select 2 --quota west=1", "the groups are north, south"),
        ("--select 2 --chance-floor 0.1", "--seed must be given"),
        ("--select 2 --chance-floor 0.4 --seed 1", "--chance-floor is 0.4"),
        ("--select 2 --chance-floor 0.1 --seed 1 --cool-down 1", "would not hold"),
    ] {
        folder.refuses(&format!("bandit plan model.json today.csv {options}"), 2, message);
    }
    for (rows, message) in [
        ("7,ill\n12,sick", "today.csv, row 3, column `state`: `sick` is an unknown state"),
        ("7,ill\n7,well", "row 3, column `arm`: `7` is a duplicate of row 2"),
        ("zoe\u{308},ill", "row 2: the log has no arm `zoe\u{308}`, but has `Zoë`"),
    ] {
        folder.write("today.csv", format!("arm,state\n{rows}\n"));
        folder.refuses("bandit plan model.json today.csv --select 1", 1, message);
    }
    folder.write("today.csv", "arm,state,Eligible?\n7,ill,no\n");
    folder.refuses("bandit plan model.json today.csv --select 1", 1, "is `Eligible?` the column");
    folder.text("bandit plan model.json today.csv --select 1 --columns eligible=");
    let model = folder.read("model.json");
    for (from, to, message) in [
        ("\"version\":1", "\"version\":2", "`version` is 2"),
        ("\"007\"", "\"12\"", "a name is there twice"),
        ("\"ends\":[", "\"ends\":[99,", "`tally` does not fit"),
        ("\"strengths\":[", "\"strengths\":[1,", "`prior` does not fit"),
        ("fitted arms", "other things", "not a model from `bandit fit`"),
    ] {
        folder.write("broken.json", model.replacen(from, to, 1));
        folder.refuses("bandit plan broken.json today.csv --select 1", 1, message);
    }
}

#[test]
fn stored_fits_give_the_plans_that_they_gave() {
    let folder = Folder::new();
    folder.write("states.json", include_bytes!("stored/fit_of_states.json"));
    folder.write("events.json", include_bytes!("stored/fit_of_events.json"));
    folder.write("today.csv", "arm,state\na,0\nb,1\n");
    for (files, best) in [("states.json today.csv", 0.536_038_522_7), ("events.json", 0.464_342_14)]
    {
        let index = folder.numbers(&format!("bandit plan {files} --select 1"), "index")[0];
        assert!((index - best).abs() < 1e-8, "{files}: {index}");
    }
}
