//! `trace info` and `trace convert`, and what every command does with a bad trace.

mod program;

use program::Folder;
use serde_json::json;

fn line(digits: &str) -> String {
    digits.repeat(64)
}

#[test]
fn info_counts_a_recording_from_a_file_or_standard_input() {
    let folder = Folder::with_recordings();
    for command in ["trace info gcc.nvt.xz", "trace info - < gcc.nvt.xz"] {
        let info = folder.json(command);
        let found =
            ["format", "compression", "reads", "writes", "has_data"].map(|key| info[key].clone());
        assert_eq!(json!(found), json!(["nvmain-v1", "xz", 58_540, 40_000, true]));
    }
}

#[test]
fn converting_through_every_archive_changes_nothing() {
    let folder = Folder::with_recordings();
    folder.text("trace convert gcc.nvt.xz first.nvt --skip 100 --limit 500");
    for (from, to) in [
        ("first.nvt", "a.nvt.zst"),
        ("a.nvt.zst", "b.nvt.gz"),
        ("b.nvt.gz", "c.nvt.xz"),
        ("c.nvt.xz", "last.nvt"),
    ] {
        assert_eq!(folder.json(&format!("trace convert {from} {to}"))["writes"], 500);
    }
    assert_eq!(folder.json("trace info b.nvt.gz")["compression"], "gzip");
    assert_eq!(folder.read("first.nvt"), folder.read("last.nvt"));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&folder.path("last.nvt").metadata().unwrap()) & 0o777,
        0o600
    );
}

#[test]
fn version_zero_gains_its_old_data_from_earlier_writes() {
    let (folder, a, b) = (Folder::new(), line("aa"), line("bb"));
    folder.write("v0.nvt", format!("1 W 40 {a} 0\n2 W 48 {b} 0\n"));
    folder.text("trace convert v0.nvt v1.nvt --skip 1");
    assert_eq!(folder.read("v1.nvt"), format!("NVMV1\n2 W 0x48 {b} {a} 0\n"));
    folder.text("trace convert v1.nvt back.nvt --v0");
    assert_eq!(folder.read("back.nvt"), format!("NVMV0\n2 W 0x48 {b} 0\n"));
}

#[test]
fn a_bad_trace_gives_no_result_and_harms_no_file() {
    let folder = Folder::with_recordings();
    let good = format!("1 W 0x40 {} 0\n", line("ff"));
    folder.write("op.nvt", format!("{good}2 X 0x40\n"));
    folder.write("short.nvt", format!("{good}\n2 W 0x40 ff 0\n"));
    folder.write("cut.nvt.xz", &include_bytes!("recorded/gcc.nvt.xz")[..50_000]);
    folder.write("kept", "earlier results");
    for (trace, message) in [
        ("op.nvt", "op.nvt:2: unknown operation `X`"),
        ("short.nvt", "short.nvt:3: DATA must have 128"),
        ("cut.nvt.xz", "the xz archive is cut off"),
        ("absent.nvt", "absent.nvt: "),
    ] {
        for command in [
            "trace info {}",
            "trace convert {} kept",
            "replay {} --wear kept --json",
            "lifetime {} --csv",
            "classify train {} -o kept",
            "classify predict {} -o kept",
        ] {
            folder.refuses(&command.replace("{}", trace), 1, message);
        }
    }
    folder.refuses("replay sqlite.nvt.xz op.nvt --scheme dcw", 1, "op.nvt:2");
    assert_eq!(folder.read("kept"), "earlier results");
}

#[test]
fn no_command_overwrites_its_input() {
    let folder = Folder::new();
    folder.write("t.nvt", format!("1 W 0x40 {} 0\n", line("ff")));
    for command in [
        "trace convert t.nvt ./t.nvt",
        "replay t.nvt --wear t.nvt",
        "replay - --wear t.nvt < t.nvt",
        "classify train t.nvt -o t.nvt",
        "classify predict t.nvt -o t.nvt",
    ] {
        folder.refuses(command, 2, "would be overwritten");
    }
}

#[test]
fn a_trace_without_data_serves_only_raw() {
    let folder = Folder::new();
    folder.write("t.nvt", "NVMV1\n1 W 0x40   0\n9 W 0x40   0\n");
    assert_eq!(folder.json("trace info t.nvt")["has_data"], false);
    assert_eq!(folder.numbers("replay t.nvt --scheme raw", "bit_flips"), [1024.0]);
    assert_eq!(
        folder.numbers(
            "lifetime t.nvt --scheme raw --endurance 30 --variation 0",
            "writes_to_failure"
        ),
        [20.0]
    );
    folder.refuses("replay t.nvt --scheme raw,fpc", 1, "no data, which scheme `fpc` needs");
    folder.refuses(
        "lifetime t.nvt --scheme raw --leveller wheal",
        1,
        "no data, which leveller `wheal` needs",
    );
    folder.refuses("classify predict t.nvt", 1, "no data, which the classifier needs");
}
