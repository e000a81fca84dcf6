//! However a command ends, it loses no file, leaves no part of one, and overwrites no input.
#![cfg(target_os = "linux")]

mod every_command;
mod program;

use every_command::{NAME, Run, all_runs, contents, folder, short_runs};
use program::Folder;
use std::fs::{self, File};
use std::os::unix::{fs::symlink, process::CommandExt, process::ExitStatusExt};
use std::process::{Command, Stdio};
use std::{io, thread, time::Duration};

const EARLIER: &str = "an earlier result";
const SIGXFSZ: i32 = 25;

/// nonvol under `env` with these words.
fn nonvol(folder: &Folder, wrapper: &str, line: &str) -> Command {
    let mut command = Command::new("env");
    command.args(wrapper.split_whitespace()).arg(env!("CARGO_BIN_EXE_nonvol"));
    command.args(line.split_whitespace()).current_dir(folder.path(""));
    command
}

/// The inputs, with an earlier result in the place of each of a run's outputs and of its page.
fn folder_for(run: &Run) -> Folder {
    let folder = folder();
    for output in run.outputs.iter().map(String::as_str).chain(["page.html"]) {
        fs::create_dir_all(folder.path(output).parent().unwrap()).unwrap();
        folder.write(output, EARLIER);
    }
    folder
}

#[test]
fn a_full_disk_or_death_in_the_middle_of_a_write_changes_nothing() {
    for run in short_runs() {
        let (folder, line) = (folder_for(&run), run.with_page("page.html"));
        let before = contents(&folder.path(""));
        // Past the limit a write fails, or else the signal kills as `kill -9` does.
        // Valgrind needs some room for files of its own.
        let bytes = if line.contains("--limit") { 600 } else { 16 };
        let limited = |signal| {
            let wrapper = format!("--{signal}-signal=XFSZ prlimit --fsize={bytes} --core=0");
            // A recorder that is killed leaves its pipe's folder.
            let scratch = Folder::new();
            let mut command = nonvol(&folder, &wrapper, &line);
            let output = command.env("TMPDIR", scratch.path("")).output().unwrap();
            assert!(contents(&folder.path("")) == before, "{line}: {:?}", folder.files());
            output
        };
        assert_eq!(limited("default").status.signal(), Some(SIGXFSZ), "{line}");
        let failed = limited("ignore");
        let error = String::from_utf8_lossy(&failed.stderr);
        assert!(
            failed.status.code() == Some(1) && error.contains("os error 27"),
            "{line}: {error}"
        );
    }
}

#[test]
fn a_closed_pipe_is_quiet_a_full_one_is_an_error_and_both_leave_whole_files() {
    for run in short_runs() {
        let closed = io::pipe().unwrap().1;
        let full = File::create("/dev/full").unwrap();
        for (stdout, status) in [(Stdio::from(closed), 0), (full.into(), 1)] {
            let (folder, line) = (folder_for(&run), run.with_page("page.html --csv"));
            let output = nonvol(&folder, "", &line).stdout(stdout).output().unwrap();
            let error = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.status.code(), Some(status), "{line}: {error}");
            assert_eq!(error.contains("error: standard output: No space"), status == 1, "{line}");
            assert!(folder.read("page.html").trim_end().ends_with("</html>"), "{line}");
            let is_new = |name: &String| fs::read(folder.path(name)).unwrap() != EARLIER.as_bytes();
            assert!(run.outputs.iter().all(is_new), "{line}");
        }
    }
}

#[test]
fn ctrl_c_and_kill_leave_nothing_behind() {
    let folder = folder();
    folder.write("out.csv", EARLIER);
    folder.write("page.html", EARLIER);
    let before = contents(&folder.path(""));
    // Each runs on for long or waits for its input, with so many files unfinished.
    for (line, unfinished) in [
        ("demo", 1),
        ("reproduce recommender", 1),
        ("trace synth zipf --requests 100000000000 -o out.csv", 2),
        ("trace convert - out.csv", 2),
        ("replay - --wear out.csv", 2),
        ("lifetime -", 1),
        ("classify train - -o out.csv", 2),
        ("classify predict - -o out.csv", 2),
        ("syndrome train - -o out.csv", 2),
        ("bandit fit - -o new --estimates out.csv", 3),
        ("bandit train --episodes 100000 -o out.csv", 2),
        ("crossbar mvm - x.csv -o out.csv", 2),
        ("crossbar fit - -o out.csv", 2),
    ] {
        for signal in [2, 9] {
            let mut command =
                nonvol(&folder, "--default-signal", &format!("{line} --report page.html"));
            command.env("TMPDIR", folder.path(""));
            let mut child = command.stdin(Stdio::piped()).process_group(0).spawn().unwrap();
            let drafts = || {
                let open = fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap().flatten();
                let files = open.filter_map(|entry| fs::read_link(entry.path()).ok());
                files.filter(|file| file.to_string_lossy().ends_with(" (deleted)")).count()
            };
            let pauses = (0..20_000).map(|_| thread::sleep(Duration::from_millis(1)));
            let is_ready = pauses.into_iter().any(|()| drafts() >= unfinished);
            let kill = format!("kill -{signal} -{}", child.id());
            Command::new("sh").args(["-c", &kill]).status().unwrap();
            assert_eq!((child.wait().unwrap().signal(), is_ready), (Some(signal), true), "{line}");
            assert!(contents(&folder.path("")) == before, "{line}: {:?}", folder.files());
        }
    }
}

#[test]
fn no_spelling_of_an_input_is_overwritten() {
    for run in all_runs() {
        let folder = folder();
        for (number, input) in run.inputs.iter().enumerate() {
            let [soft, hard] = ["soft", "hard"].map(|kind| format!("{kind}{number}.csv"));
            symlink(input, folder.path(&soft)).unwrap();
            fs::hard_link(folder.path(input), folder.path(&hard)).unwrap();
            let before = contents(&folder.path(""));
            for spelling in [format!("traces/../{input}"), soft, hard] {
                let mut lines = vec![run.with_page(&spelling)];
                // `crossbar mvm` wants its ending.
                let fits = |it: &&String| !it.ends_with(".csv") || spelling.ends_with(".csv");
                for output in run.outputs.iter().filter(fits) {
                    let swap = |word| if word == output { spelling.as_str() } else { word };
                    lines.push(run.line.split(' ').map(swap).collect::<Vec<_>>().join(" "));
                }
                for line in lines.iter().filter(|line| **line != run.line) {
                    let output = folder.run(line);
                    let error = String::from_utf8_lossy(&output.stderr);
                    assert!(error.contains("is an input of this command"), "{line}: {error}");
                    assert!(
                        output.status.code() == Some(2) && contents(&folder.path("")) == before
                    );
                }
            }
        }
    }
}

#[test]
fn two_outputs_never_share_a_name() {
    for run in short_runs() {
        let folder = folder_for(&run);
        for output in &run.outputs {
            folder.refuses(&run.with_page(&format!("traces/../{output}")), 2, "two outputs");
            assert_eq!(folder.read(output), EARLIER, "{}", run.line);
        }
    }
    let line = format!("bandit fit {NAME}-log.csv -o new --estimates ./new");
    assert_eq!(folder().run(&line).status.code(), Some(2));
}

#[test]
fn an_output_keeps_the_link_and_the_permissions_of_the_file_that_it_replaces() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    folder.write("old", EARLIER);
    fs::set_permissions(folder.path("old"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("old", folder.path("link")).unwrap();
    folder.text("trace synth hammer --requests 1 -o link");
    assert!(folder.path("link").is_symlink() && folder.read("old").starts_with("NVMV0"));
    assert_eq!(fs::metadata(folder.path("old")).unwrap().permissions().mode() & 0o777, 0o640);
    folder.refuses("trace synth hammer -o folder/", 1, "folder/: ");
}
