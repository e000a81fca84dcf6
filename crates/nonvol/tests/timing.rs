//! `replay --timing`, `--config`, `--leveller`, `--format` and `trace synth`, as users run them.

mod program;

use program::Folder;

const CONFIG: &str =
    "CLK 400\r\nMEM_CTL FRFCFS ; the controller\r\nUseRefresh false\r\ntRCD 48\r\nRBsize 4\r\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.text("trace synth zipf -o t.nvt.zst --requests 4000 --footprint 64KiB --gap 1000");
    folder.write("my.config", CONFIG);
    folder
}

#[test]
fn timing_adds_its_energies_and_changes_no_count() {
    let (folder, replay) = (folder(), "replay t.nvt.zst --scheme raw,fnw32 --device pcm,dram");
    let timed = format!("{replay} --timing --capacity 1GiB --duty 0.01");
    for key in ["bit_flips", "read_energy_pj", "compare_energy_pj", "write_energy_pj"] {
        assert_eq!(folder.numbers(replay, key), folder.numbers(&timed, key), "{key}");
    }
    let results = folder.json(&timed)["results"].take();
    for record in results.as_array().unwrap() {
        let parts =
            record.as_object().unwrap().iter().filter(|(key, _)| key.ends_with("_energy_pj"));
        let sum: f64 = parts.map(|(_, energy)| energy.as_f64().unwrap()).sum();
        assert!((sum / record["energy_pj"].as_f64().unwrap() - 1.0).abs() < 1e-12);
    }
    let dram = |key: &str| results[2][key].as_f64().unwrap();
    assert_eq!(dram("program_ns"), 3999.0 * 500.0);
    assert_eq!(dram("background_energy_pj"), 111.0 * dram("duration_ns"));
    assert_eq!(dram("refresh_energy_pj"), 9.85 * dram("duration_ns"));
    assert_eq!(dram("sleep_energy_pj"), 36.0 * (dram("program_ns") / 0.01 - dram("duration_ns")));
    assert!(folder.text(&format!("{timed} --report t.html")).contains("vs dram"));
    assert!(folder.read("t.html").contains("mean latency of writes"));
}

#[test]
fn results_do_not_depend_on_the_threads() {
    let (folder, replay) = (
        folder(),
        "replay t.nvt.zst --scheme dcw,wheal --leveller all --interval 300 --timing --csv",
    );
    assert_eq!(
        folder.text(&format!("{replay} --threads 1")),
        folder.text(&format!("{replay} --threads 3"))
    );
}

#[test]
fn a_configs_notes_reach_every_kind_of_output() {
    let (folder, replay) = (folder(), "replay t.nvt.zst --scheme raw,cafo --config my.config");
    assert!(
        folder.text(&format!("{replay} --report t.html")).contains("line 5: `RBsize` is ignored")
    );
    assert!(folder.read("t.html").contains("RBsize"));
    assert!(folder.text(&format!("{replay} --csv")).ends_with(",RBsize\n"));
    let json = folder.json(replay);
    assert_eq!(
        (&json["config_notes"][0]["key"], &json["results"][0]["device"]),
        (&"RBsize".into(), &"my".into())
    );
    // A config's write time is fixed.
    assert_eq!(json["results"][0]["mean_latency_ns"], json["results"][1]["mean_latency_ns"]);
}

#[test]
fn other_simulators_traces_work_in_every_command() {
    let folder = Folder::new();
    folder.write("t.trace", "1000 W 20\n2000 R 400\n");
    for command in ["trace info", "replay --timing", "lifetime --scheme raw", "trace convert"] {
        let line =
            format!("{command} t.trace {}", if command == "trace convert" { "t.nvt" } else { "" });
        folder.refuses(&line, 1, "`--format dramsim3`");
        folder.refuses(&format!("{line} --format dramsim"), 2, "the formats are nvmain, ");
        folder.text(&format!("{line} --format DRAMsim3"));
    }
    assert_eq!(folder.read("t.nvt"), "NVMV1\n20 W 0x1000 0\n400 R 0x2000 0\n");
    // DRAMsim3 counts the cycles of the bus.
    assert_eq!(folder.numbers("replay --timing t.trace --format dramsim3", "program_ns"), [950.0]);
    folder.refuses("replay t.nvt --timing --scheme dcw", 1, "no data, which scheme `dcw` needs");
}

#[test]
fn each_line_has_a_row_of_wear_for_each_leveller() {
    let folder = Folder::new();
    folder.write("t.nvt", format!("1 W 0x40 {:f<128} 0\n", "0"));
    folder.text("replay t.nvt --scheme dcw --leveller none,start-gap --wear wear.csv");
    let rows = "t.nvt,dcw,,0x40,1,508,none\nt.nvt,dcw,,0x40,1,508,start-gap\n";
    assert!(folder.read("wear.csv").ends_with(&format!("bit_flips,leveller\n{rows}")));
}

#[test]
fn what_cannot_be_timed_is_refused() {
    let folder = folder();
    folder.write("back.nvt", "NVMV0\n9 R 0x0\n8 R 0x0\n");
    folder.write("bad.config", "CLK 400\ntRCD x\n");
    for (line, status, message) in [
        ("replay back.nvt --timing", 1, "back.nvt:3: the clock runs backwards"),
        (
            "replay t.nvt.zst --timing --capacity 16KiB",
            1,
            "touches 64 KiB, and the capacity is 16 KiB",
        ),
        ("replay t.nvt.zst --config bad.config", 1, "bad.config: line 2: `tRCD` must be"),
        ("replay t.nvt.zst --config none.config", 1, "none.config"),
        ("replay t.nvt.zst --config my.config --report my.config", 2, "would be overwritten"),
        ("replay t.nvt.zst --config my.config --banks 4", 2, "--banks must be left out"),
        ("replay t.nvt.zst --banks 3", 2, "--banks must be a power of two"),
        ("replay t.nvt.zst --mapping C:R", 2, "--mapping must be led by R"),
        ("lifetime t.nvt.zst --device pcm-mlc", 2, "holds two bits"),
        ("classify train t.nvt.zst -o m.json --device pcm-mlc", 2, "holds two bits"),
        ("trace synth uniform -o u.nvt --write-share 2", 2, "--write-share must be"),
    ] {
        folder.refuses(line, status, message);
    }
    assert_eq!(
        folder.numbers("lifetime t.nvt.zst --scheme dcw --device all", "spare_cells").len(),
        4
    );
}
