//! `replay`, `lifetime`, `classify` and `demo`, through the command line.

mod program;

use program::Folder;

/// Two reads, then three writes to one line that starts with a byte of ones. A second apart at 2 GHz.
fn small() -> Folder {
    let folder = Folder::new();
    let line = |start: &str| format!("{start:0<128}");
    let (zero, old, a, b) = (line(""), line("ff"), line("0f01"), line("ffff"));
    folder.write(
        "t.nvt",
        format!(
            "NVMV1\n0 R 0x0 {zero} {zero} 0\n1 R 0x0 {zero} {zero} 0\n2 W 0x1040 {a} {old} 0\n\
             3 W 0x1040 {b} {zero} 0\n2000000000 W 0x1040 {zero} {zero} 0\n"
        ),
    );
    folder
}

fn device(changes: &str) -> String {
    let figures =
        "read_latency_ns = 1\nset_latency_ns = 1\nreset_latency_ns = 1\nread_energy_pj = 0.5";
    format!(
        "version = 1\nname = \"mine\"\n{figures}\nset_energy_pj = 1\n{changes}\nendurance = 400\n"
    )
}

#[test]
fn flips_and_energy_of_a_worked_trace() {
    let folder = small();
    folder.write("mine.toml", device("reset_energy_pj = 100"));
    // After the first write, the simulator's own image holds and OLDDATA is ignored.
    let (sets, resets) = (1.0 + 11.0, 4.0 + 16.0);
    let command = "replay t.nvt --scheme DCW --device mine.toml";
    assert_eq!(folder.numbers(command, "bit_flips"), [sets + resets]);
    assert_eq!(
        folder.numbers(command, "energy_pj"),
        [(2.0 + 3.0) * 512.0 * 0.5 + sets + 100.0 * resets]
    );

    let csv = folder.text("replay t.nvt --scheme dcw --warmup 2 --wear wear.csv --csv");
    assert!(csv.lines().nth(1).unwrap().starts_with("t.nvt,dcw,,pcm,0,0,1,16,0,16,"), "{csv}");
    assert_eq!(
        folder.read("wear.csv"),
        "trace,scheme,classes,address,writes,bit_flips\nt.nvt,dcw,,0x1040,1,16\n"
    );
}

#[test]
fn years_follow_the_clock_the_rate_and_the_duty() {
    let folder = small();
    // The hottest cells flip with all four writes of a run: three of the trace's, and the restore.
    let command = "lifetime t.nvt --scheme dcw --endurance 4e8 --variation 0";
    for (options, seconds) in
        [("", 1e8), ("--cpu-freq 500MHz", 4e8), ("--write-rate 30 --duty 0.1", 1e8)]
    {
        let years = folder.numbers(&format!("{command} {options}"), "years")[0];
        assert!((years * 365.25 * 86_400.0 / seconds - 1.0).abs() < 1e-5, "{options}: {years}");
    }
    let forever = &folder.json("lifetime t.nvt --scheme dcw --device dram --exact")["results"][0];
    assert!(forever["years"].is_null() && forever["writes_to_failure"].is_null());
}

#[test]
fn lists_are_crossed_and_every_spare_cell_is_counted() {
    let command = "lifetime t.nvt --scheme dcw,fnw16 --leveller none,start-gap --ecp 0,6 --rotate";
    assert_eq!(
        small().numbers(command, "spare_cells"),
        [6.0, 67.0, 6.0, 67.0, 38.0, 99.0, 38.0, 99.0]
    );
}

#[test]
fn a_budget_is_split_for_each_scheme_that_fits() {
    let folder = small();
    let command = "lifetime t.nvt --scheme dcw,fnw16,flipmin --spare-cells 5,99";
    assert_eq!(folder.numbers(command, "spare_cells"), [0.0, 97.0, 99.0]);
    assert!(folder.text(command).contains("flipmin needs 512 spare cells"));
    let ours = &folder.json("lifetime t.nvt --scheme syndrome --spare-cells 99")["results"][0];
    assert!(ours["leveller"] == "adaptive" && ours["rotate"] == true && ours["spare_cells"] == 99);
}

#[test]
fn a_comparison_ends_with_the_longest_life_or_else_the_least_energy() {
    let folder = small();
    let report = folder
        .json("lifetime t.nvt --leveller start-gap,adaptive --device pcm,dram --spare-cells 20,40");
    let (results, advice) = (report["results"].as_array().unwrap(), &report["recommendations"]);
    let figures = |device: &'static str, key: &'static str| {
        results
            .iter()
            .filter(move |it| it["device"] == device)
            .filter_map(move |it| it[key].as_f64())
    };
    assert!(advice[0]["spare_cells"] == 20 && advice[0]["budget"] == 20);
    assert!(figures("pcm", "spare_cells").all(|cells| cells <= 40.0));
    assert!(
        advice[1]["years"].as_f64() >= Some(0.98 * figures("pcm", "years").fold(0.0, f64::max))
    );
    assert_eq!(advice[3]["energy_pj"].as_f64(), figures("dram", "energy_pj").reduce(f64::min));
    assert!(advice[3]["years"].is_null() && advice[4].is_null());
    assert!(
        folder
            .text("lifetime t.nvt --leveller none,start-gap")
            .contains("Recommendation for t.nvt on pcm\n  Use ")
    );
}

#[test]
fn adaptive_moves_a_hot_line_in_a_trace_without_data() {
    let folder = Folder::new();
    folder.write("t.nvt", (0..5000).map(|cycle| format!("{cycle} W 0x40\n")).collect::<String>());
    let options = "t.nvt --scheme raw --leveller none,adaptive --capacity 16KiB";
    let lives = folder.numbers(&format!("lifetime {options}"), "writes_to_failure");
    assert!(lives[1] > 100.0 * lives[0], "{lives:?}");
    // Under raw, each tick of 250 writes fills the quota, and a swap writes 128 lines.
    for timing in ["", "--timing"] {
        let flips = folder.numbers(&format!("replay {options} --verify {timing}"), "bit_flips");
        assert_eq!(flips, [5000.0 * 512.0, (5000.0 + 20.0 * 128.0) * 512.0]);
    }
}

#[test]
fn bad_options_name_what_is_valid() {
    let folder = small();
    folder.write("typo.toml", device("reset_energy = 1"));
    folder.write("model.json", "{\"version\": 1,\n\"sampling\": 3}");
    for (command, status, message) in [
        ("replay t.nvt --scheme fnw33", 2, "raw, dcw, fnw8, fnw16, fnw32, fnw64, flipmin, cafo"),
        ("replay t.nvt --device pmc", 2, "pcm, stt-ram, reram, dram"),
        (
            "replay t.nvt --device typo.toml",
            1,
            "typo.toml:8: unknown field `reset_energy`, expected one of",
        ),
        ("replay t.nvt --warmup 3", 1, "leaves none of the trace's 3"),
        ("replay t.nvt --model model.json", 1, "at line 2"),
        ("replay - -", 2, "only once"),
        ("lifetime t.nvt --leveller startgap", 2, "none, start-gap, security-refresh, hot-cold"),
        ("lifetime t.nvt --spare-cells 99 --ecp 2", 2, "leave out --rotate and --ecp"),
        ("lifetime t.nvt --spare-cells 31 --scheme fnw16", 2, "at least 32 for `fnw16`"),
        ("lifetime t.nvt --duty 50", 2, "--duty must be"),
        ("lifetime t.nvt --endurance nan", 2, "--endurance must be"),
        ("lifetime t.nvt --interval 0", 2, "--interval must be"),
        ("lifetime t.nvt --capacity 4KiB", 1, "touches 8 KiB"),
        ("lifetime t.nvt --capacity 12KiB --leveller security-refresh", 1, "power of two"),
        ("lifetime t.nvt --scheme dcw --endurance 1e12 --exact", 1, "lower the endurance"),
        ("classify train t.nvt -o model", 1, "longer traces or a shorter epoch"),
    ] {
        folder.refuses(command, status, message);
    }
}

/// These totals come from a separate program that follows the same counting rules.
#[test]
fn every_scheme_decodes_the_recordings_and_the_simple_ones_match_an_independent_count() {
    let folder = Folder::with_recordings();
    for (trace, expected) in [
        ("gcc", [1_546_050.0, 1_327_228.0, 1_309_676.0]),
        ("sqlite", [644_076.0, 617_764.0, 600_065.0]),
    ] {
        let flips = folder.numbers(
            &format!("replay {trace}.nvt.xz --scheme dcw,fnw32,fnw16,wheal,all --verify"),
            "bit_flips",
        );
        assert_eq!((&flips[..3], flips.len()), (&expected[..], 14));
        assert!(flips[3] < flips[0], "WHEAL must beat DCW on a program that its model never saw");
    }
}

#[test]
fn a_trained_model_is_the_same_at_any_thread_count_and_serves_every_command() {
    let folder = Folder::with_recordings();
    let train =
        "classify train gcc.nvt.xz --epoch 2000 --hidden 64 --ridge 1 --whales 3 --rounds 2";
    let scores = folder.numbers(&format!("{train} -o a.json --threads 1"), "balanced_accuracy");
    assert!(scores[0] > scores[1], "the model must beat `last`: {scores:?}");
    folder.text(&format!("{train} -o b.json --threads 3"));
    assert_eq!(folder.read("a.json"), folder.read("b.json"));

    let predicted =
        folder.json("classify predict gcc.nvt.xz sqlite.nvt.xz --model a.json -o pages.csv");
    let (fitted, unseen) = (&predicted["results"][0], &predicted["results"][2]);
    assert_eq!(
        (fitted["split"].as_str(), unseen["split"].as_str()),
        (Some("fitted"), Some("program"))
    );
    let pages = folder.read("pages.csv");
    let rows = pages.lines().filter(|row| row.starts_with("sqlite") && !row.ends_with(','));
    let right: Vec<bool> = rows.map(|row| row.split(',').nth(3) == row.split(',').nth(4)).collect();
    assert_eq!(
        unseen["accuracy"],
        right.iter().filter(|&&right| right).count() as f64 / right.len() as f64
    );

    for (command, key) in
        [("replay", "bit_flips"), ("lifetime --leveller wheal", "writes_to_failure")]
    {
        let with =
            |model| folder.numbers(&format!("{command} sqlite.nvt.xz --scheme wheal {model}"), key);
        assert_ne!(with("--model a.json"), with(""));
    }
}

#[test]
fn the_demo_ends_with_the_command_for_a_users_own_trace() {
    let text = Folder::new().text("demo");
    assert!(text.trim_end().ends_with("nonvol lifetime YOUR-TRACE.nvt"), "{text}");
    assert!(
        ["wheal", "adaptive", "a-cache", "flips", "energy", "lifetime"]
            .iter()
            .all(|word| text.contains(word))
    );
    assert!(text.lines().all(|line| line.chars().count() <= 100), "{text}");
}
