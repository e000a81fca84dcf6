//! The commands that run a program under the recorder.
#![cfg(target_os = "linux")]

mod program;

use nonvol_trace::record;
use program::Folder;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::{fs::PermissionsExt, process::CommandExt};
use std::process::{Command, Stdio};
use std::{fs, sync::LazyLock};

static CAN_RECORD: LazyLock<bool> = LazyLock::new(|| match record::prepare() {
    Err(record::Error::Unavailable(reason)) => {
        // The test harness would swallow `eprintln!`.
        let _ = writeln!(io::stderr(), "\nSKIPPED: the commands that record, because {reason}");
        false
    }
    built => built.unwrap().is_dir(),
});

fn nonvol(folder: &Folder, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nonvol"));
    command.args(line.split_whitespace()).current_dir(folder.path(""));
    command
}

fn mode(folder: &Folder, name: &str) -> u32 {
    fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_pipeline_keeps_its_input_output_and_status() {
    if !*CAN_RECORD {
        return;
    }
    let folder = Folder::new();
    folder.write("job", "tr a-z A-Z | sort; exit 7");
    folder.write("words", "pear\napple\n");
    folder.write("t.nvt.zst", "an older file, which all may read");
    let output = folder.run("record -o t.nvt.zst -- sh job < words");
    assert_eq!((&output.stdout[..], output.status.code()), (&b"APPLE\nPEAR\n"[..], Some(7)));
    assert_eq!(mode(&folder, "t.nvt.zst"), 0o600);

    let output = folder.run("record --json -o t.nvt.zst -- sh job < words");
    assert_eq!((&output.stderr[..], output.status.code()), (&b"APPLE\nPEAR\n"[..], Some(7)));
    let said: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let info = folder.json("trace info t.nvt.zst");
    assert_eq!((&said["reads"], &said["writes"]), (&info["reads"], &info["writes"]));
    assert_eq!((&said["exit_status"], &said["unfinished_processes"]), (&7.into(), &0.into()));

    folder.text("trace convert t.nvt.zst t.nvt");
    assert_eq!(mode(&folder, "t.nvt"), 0o600);
}

#[test]
fn a_signal_leaves_a_valid_trace() {
    if !*CAN_RECORD {
        return;
    }
    // Ctrl-C goes to the whole group, and `kill` or `timeout` to nonvol alone.
    for (signal, whom, status) in [("INT", "-", 130), ("TERM", "", 143)] {
        let folder = Folder::new();
        let mut command = Command::new("env");
        command.args(["--default-signal", env!("CARGO_BIN_EXE_nonvol")]);
        command.args(["record", "-o", "t.nvt.zst", "--", "cat"]).current_dir(folder.path(""));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.process_group(0).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        writeln!(input, "running").unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        assert_eq!(folder.files(), [""; 0]);

        let kill = format!("kill -{signal} {whom}{}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().code(), Some(status));
        assert_eq!(folder.files(), ["t.nvt.zst"]);
        assert_eq!(mode(&folder, "t.nvt.zst"), 0o600);
        assert!(folder.json("trace info t.nvt.zst")["writes"].as_u64() > Some(100));
    }
}

#[test]
fn replay_and_lifetime_take_a_program_and_leave_no_file() {
    if !*CAN_RECORD {
        return;
    }
    let folder = Folder::new();
    folder.write("forever", "while :; do i=$((i + 1)); done");
    let program = "--cache 1KiB --ways 2 --skip 100 --limit 5000 --stop -- sh forever";
    let replay = folder.json(&format!("replay --scheme raw --verify {program}"));
    let record = &replay["results"][0];
    assert_eq!((&record["trace"], &record["writes"]), (&"sh".into(), &5000.into()));
    let lifetime = format!("lifetime --scheme dcw {program}");
    assert!(folder.numbers(&lifetime, "writes_to_failure")[0] > 1e7);
    assert_eq!(folder.files(), ["forever"]);

    let failing = folder.run("replay --scheme dcw -- false");
    assert_eq!(failing.stderr, b"warning: false: It ended with status 1.\n");
    assert!(failing.status.success());
}

#[test]
fn first_uses_at_once_share_one_private_build() {
    if !*CAN_RECORD {
        return;
    }
    let folder = Folder::new();
    let start = |name| {
        let mut command = nonvol(&folder, &format!("record -o {name} -- true"));
        command.env("XDG_CACHE_HOME", folder.path("cache")).stderr(Stdio::null()).spawn().unwrap()
    };
    for mut child in ["a.nvt", "b.nvt"].map(start) {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(fs::read_dir(folder.path("cache/nonvol")).unwrap().count(), 1);
    assert_eq!(mode(&folder, "cache/nonvol"), 0o700);

    fs::set_permissions(folder.path("cache/nonvol"), fs::Permissions::from_mode(0o777)).unwrap();
    assert_eq!(start("c.nvt").wait().unwrap().code(), Some(1));
}

#[test]
fn what_cannot_be_recorded_is_refused() {
    let folder = Folder::new();
    folder.write("notes", "text");
    folder.refuses("record -o t.nvt", 2, "PROGRAM");
    folder.refuses("record -o t.nvt --cache 48KiB -- true", 2, "the next such size is 64KiB");
    folder.refuses("record -o t.nvt --ways 0 -- true", 2, "--ways must be from 1 to 64");
    folder.refuses("record -o t.nvt --stop -- true", 2, "--stop must be used with --limit");
    folder.refuses("replay notes --limit 5", 2, "--limit must be used with `-- PROGRAM`");

    let bare = nonvol(&folder, "record -o t.nvt -- /bin/true").env("PATH", "/none").output();
    assert!(String::from_utf8(bare.unwrap().stderr).unwrap().contains("apt install valgrind"));
    if *CAN_RECORD {
        folder.refuses("record -o t.nvt -- no-such-thing", 1, "no-such-thing: no such program");
        folder.refuses("record -o t.nvt -- ./notes", 1, "not a program that you may run");
        folder.refuses("record -o notes -- cat notes", 2, "would be overwritten");
        folder.refuses("replay --wear notes -- cat notes", 2, "would be overwritten");
        folder.refuses("lifetime -- no-such-thing", 1, "no such program");
    }
}

#[test]
fn the_recorders_options_stand_among_a_commands_own_keys() {
    let parse = serde_json::from_str::<nonvol::replay::Options>;
    let options = parse(r#"{"program": ["ls", "-l"], "cache": "32KiB", "verify": true}"#).unwrap();
    assert_eq!(options.recorder.program, ["ls", "-l"]);
    assert_eq!(options.capture.cache, Some(nonvol::Bytes(32 << 10)));
    assert!(parse(r#"{"cach": "32KiB"}"#).unwrap_err().to_string().contains("unknown field"));
}

#[test]
fn medical_recordings_hold_the_work_and_nothing_of_the_start_up() {
    if !*CAN_RECORD {
        return;
    }
    let folder = Folder::new();
    let secret = "what-the-environment-holds";
    let mut command = nonvol(&folder, "iomt record sqrs -o traces --threads 4 --csv");
    assert!(command.env("SECRET", secret).output().unwrap().status.success());
    assert_eq!(mode(&folder, "traces/sqrs.nvt.zst"), 0o600);
    // The filter writes 6 bytes for each of half an hour's samples at 250 Hz.
    let writes = folder.json("trace info traces/sqrs.nvt.zst")["writes"].as_f64().unwrap();
    assert!((1.0..1.05).contains(&(writes / (1800.0 * 250.0 * 6.0 / 64.0))), "{writes}");
    folder.text("trace convert traces/sqrs.nvt.zst sqrs.nvt");
    let hex: String = secret[..8].bytes().map(|byte| format!("{byte:02x}")).collect();
    assert!(!folder.read("sqrs.nvt").contains(&hex));
}
