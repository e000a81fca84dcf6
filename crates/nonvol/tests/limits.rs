//! Past each limit a command refuses by name, without the memory that the input asks for.
#![cfg(target_os = "linux")]

mod program;

use program::Folder;
use serde_json::json;
use std::{fs::File, process::Command};

/// Checks a refusal with 1 GiB of address space, and with a few seconds of processor time.
fn refuses(folder: &Folder, line: &str, status: i32, message: &str) {
    let mut command = Command::new("prlimit");
    command.args(["--as=1073741824", "--cpu=10", env!("CARGO_BIN_EXE_nonvol")]);
    command.env("RAYON_NUM_THREADS", "2").current_dir(folder.path(""));
    let output = command.args(line.split(' ')).output().unwrap();
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(status) && error.contains(message), "{line}: {error}");
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("t.nvt", include_str!("stored/v0.nvt"));
    folder.write("x.csv", "1,2\n");
    folder
}

#[test]
fn a_huge_file_is_refused_unread() {
    let folder = folder();
    for (name, bytes) in [("huge", 20 << 30), ("a.dat", 700 << 20), ("b.dat", 700 << 20)] {
        File::create(folder.path(name)).unwrap().set_len(bytes).unwrap();
    }
    folder.write("r.hea", "r 2\na.dat 16\nb.dat 16");
    for (line, message) in [
        ("trace info huge", "the line is longer than 512 KiB"),
        ("replay t.nvt --device ./huge", "at most 1 MiB"),
        ("replay t.nvt --config huge", "at most 1 MiB"),
        ("replay t.nvt --tables huge", "at most 1 MiB"),
        ("replay t.nvt --model huge", "at most 16 MiB"),
        ("sweep huge -o out", "at most 16 MiB"),
        ("crossbar fit huge -o out", "at most 256 MiB"),
        ("crossbar solve huge", "at most 1024 MiB"),
        ("bandit index huge", "at most 1024 MiB"),
        ("bandit plan huge --select 1", "at most 16384 MiB"),
        ("bandit fit huge -o out", "a row holds at most 1 MiB"),
        ("crossbar mvm huge x.csv", "a row holds at most 1 MiB"),
        ("iomt run aes --wfdb r", "b.dat: a record may hold at most 1 GiB"),
    ] {
        refuses(&folder, line, 1, message);
    }
}

fn npy(shape: &str) -> Vec<u8> {
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({shape})}}");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()].concat()
}

/// A workbook whose first part claims 4 GB in the archive's directory.
fn workbook() -> Vec<u8> {
    let mut bytes = include_bytes!("../../table/tests/log.xlsx").to_vec();
    let entry = bytes.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
    bytes[entry + 27] = 0xf0;
    bytes
}

#[test]
fn what_a_small_file_claims_is_not_believed() {
    let folder = folder();
    let tensor = json!({"w": {"dtype": "U8", "shape": vec![1; 65], "data_offsets": [0, 1]}});
    let tensor = tensor.to_string();
    let tensor = [&(tensor.len() as u64).to_le_bytes(), tensor.as_bytes(), b"\x01"].concat();
    let arm = json!({"discount": 0.9, "P0": vec![[0; 0]; 5001], "P1": [], "R0": [], "R1": []});
    let case = json!({"conductance_s": vec![[1]; 4097], "wire_ohm": 1, "voltage_v": [1]});
    let states: String = (0..501).map(|i| format!("a,{i},s{i},0\n")).collect();
    let (deep, mvm) = ("[".repeat(100_000), "crossbar mvm input x.csv");
    let cases: [(Vec<u8>, _, _); _] = [
        (
            b"\xfd\x37\x7a\x58\x5a\0\0\x04\xe6\xd6\xb4\x46\x02\0\x21\x01\x28\0\0\0\xe6\xa0\x11\xb3"
                .into(),
            "trace info input",
            "too large a window",
        ),
        (b"\x28\xb5\x2f\xfd\0\xa8\x09\0\0a".into(), "trace info input", "too large a window"),
        (workbook(), "bandit fit input -o out", "unpacks to at most 1 GiB"),
        (b"\x93NUMPY\x02\0\x10\0\xff\xff{}".into(), mvm, "a header of at most 4096 bytes"),
        (npy("16384, 16384"), mvm, "it ends after 0 of its 268435456 numbers"),
        (npy("16384, 16385"), mvm, "must hold 1 to 268435456"),
        (npy("0xffffffffffff, 0xffffffffffff"), mvm, "far too large"),
        (tensor, mvm, "over 64 axes"),
        (format!("{{\"voltage_v\": {deep}").into(), "crossbar solve input", "recursion limit"),
        (format!("a = {deep}").into(), "sweep input -o out", "recursion"),
        (format!("a = {deep}").into(), "replay t.nvt --device ./input", "recursion"),
        (arm.to_string().into(), "bandit index input", "from 1 to 5000"),
        (case.to_string().into(), "crossbar solve input", "from 1 to 4096"),
        (format!("arm,time,state,action\n{states}").into(), "bandit fit input -o out", "than 500"),
        ("ROWS 1073741824\nMATHeight 1".into(), "replay t.nvt --config input", "262144 subarrays"),
        (
            "CLK 666\ntCCD 4294967295".into(),
            "replay t.nvt --config input",
            "2: `tCCD` lasts over 4096",
        ),
        (
            "command = 'replay'\ngrid.seed = { from = 0, to = 9000000000000 }".into(),
            "sweep input -o out",
            "more than 100000 points",
        ),
    ];
    for (content, line, message) in cases {
        folder.write("input", content);
        refuses(&folder, line, 1, message);
    }
}

#[test]
fn a_count_past_its_limit_is_bad_usage() {
    let folder = folder();
    for (line, message) in [
        ("replay t.nvt --threads 1025", "1..=1024"),
        ("replay t.nvt --channels 128", "--channels"),
        ("lifetime t.nvt --ecp 65", "--ecp"),
        ("trace synth zipf -o out --requests 1000000000001", "from 1 to 1e12"),
        ("trace synth zipf -o out --footprint 65GiB", "64GiB"),
        ("classify train t.nvt -o out --hidden 4097", "4096"),
        ("classify train t.nvt -o out --epoch 1000001", "1000000"),
        ("bandit simulate --arms 4000000000", "--arms"),
        ("bandit simulate --steps 1000001", "--steps"),
        ("bandit simulate --arms 1000000 --steps 1000000", "arms × steps"),
        ("bandit train --episodes 1000001", "--episodes"),
        ("bandit train --seeds 4000000000", "seeds"),
        ("crossbar mvm x.csv x.csv --tile-rows 4097", "4096"),
        ("reproduce --seeds 257", "256"),
        ("record -o out --cache 2GiB -- true", "1GiB"),
    ] {
        refuses(&folder, line, 2, message);
    }
}
