//! Records a program whose every store is known, and checks the stream against it.
#![cfg(target_os = "linux")]

use nonvol_trace::record::{self, Cache, Ending, Event, Program, Recording, Region, Window};
use nonvol_trace::{Op, Request};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, process::Command, sync::LazyLock};

/// As in `subject.c`.
const BUFFER: u64 = 0x2_0000_0000;
const BYTES: usize = 256 << 10;
const MARK: u64 = 0x6d61_726b_0000_0000;

fn compile(name: &str, flags: &[&str]) -> Option<PathBuf> {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recorded/subject.c");
    let mut cc = Command::new("cc");
    cc.args(["-O1", "-w", "-pthread", source, "-o"]).arg(&program).args(flags);
    cc.status().unwrap().success().then_some(program)
}

/// The test harness would swallow `eprintln!`.
fn say_skipped(reason: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "\nSKIPPED: the tests of the recorder, because {reason}");
}

static SUBJECT: LazyLock<Option<PathBuf>> = LazyLock::new(|| match record::prepare() {
    Err(record::Error::Unavailable(reason)) => {
        say_skipped(reason);
        None
    }
    built => built.map(|_| Some(compile("subject", &[]).unwrap())).unwrap(),
});

fn input() -> Vec<u8> {
    (0..BYTES).map(|i| (i % 251 + 1) as u8).collect()
}

struct Run {
    events: Vec<Event>,
    ending: Ending,
    folder: tempfile::TempDir,
}

impl Run {
    fn of(subject: &Path, case: &str, cache_bytes: u64, window: Window) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("input"), input()).unwrap();
        let program = Program::new([subject, case.as_ref(), folder.path()]);
        let cache = Cache::new(cache_bytes, 4).unwrap();
        let mut recording = Recording::start(&program, cache, window).unwrap();
        let mut events = Vec::new();
        while let Some(batch) = recording.next_batch().unwrap() {
            events.extend_from_slice(batch);
        }
        assert!(events.is_sorted_by_key(|event| event.request.cycle), "the clock fell");
        Self { events, ending: recording.finish().unwrap(), folder }
    }

    /// A whole run that must succeed, behind a cache that is an eighth of the buffer.
    fn whole(case: &str) -> Option<Self> {
        let run = Self::of(SUBJECT.as_ref()?, case, 32 << 10, Window::default());
        assert_eq!(run.ending, Ending::default());
        Some(run)
    }

    /// The requests for the first process's buffer, with their offsets.
    fn in_buffer(&self, op: Op) -> impl Iterator<Item = (usize, &Request)> {
        let requests = self.events.iter().map(|event| &event.request);
        let placed = requests.map(|request| (request.address.wrapping_sub(BUFFER) as _, request));
        placed.filter(move |(offset, request)| *offset < BYTES && request.op == op)
    }

    /// The buffer after all write-backs, each of which must have found there what it says it did.
    fn replayed(&self) -> Vec<u8> {
        let mut image = vec![0; BYTES];
        for (offset, write) in self.in_buffer(Op::Write) {
            assert_eq!(image[offset..][..64], write.old.to_bytes(), "old data at {offset}");
            image[offset..][..64].copy_from_slice(&write.data.to_bytes());
        }
        image
    }

    /// The first write-back that holds a mark.
    fn marked(&self, number: u64) -> &Event {
        let found =
            self.events.iter().find(|event| event.request.data.0.contains(&(MARK + number)));
        found.unwrap_or_else(|| panic!("mark {number} was not written back"))
    }
}

/// A line of the buffer after a pass.
fn after_pass(pass: u64, offset: usize) -> [u64; 8] {
    std::array::from_fn(|i| if pass == 0 { 0 } else { pass << 32 | (offset / 8 + i) as u64 })
}

#[test]
fn three_passes_fetch_and_write_back_each_line_three_times() {
    let Some(run) = Run::whole("passes") else { return };
    let mut passes = vec![0; BYTES / 64];
    for (offset, write) in run.in_buffer(Op::Write) {
        let pass = &mut passes[offset / 64];
        assert_eq!(write.old.0, after_pass(*pass, offset));
        *pass += 1;
        assert_eq!(write.data.0, after_pass(*pass, offset));
    }
    assert!(passes.iter().all(|&passes| passes == 3));

    // The loop takes the same few instructions for each of a line's eight words.
    let cycles: Vec<_> = run.in_buffer(Op::Read).map(|(_, read)| read.cycle).collect();
    assert_eq!(cycles.len(), 3 * BYTES / 64);
    let step = cycles[2] - cycles[1];
    assert!(step % 8 == 0 && (3..=10).contains(&(step / 8)), "{step}");
    assert_eq!(cycles[1001] - cycles[1], 1000 * step);
}

#[test]
fn misses_and_write_backs_are_those_of_a_plain_lru_list() {
    const SETS: usize = (32 << 10) / 64 / 4;
    let Some(run) = Run::whole("wander") else { return };
    // For each set: its lines with whether they are dirty, the lines it missed, and its writes.
    let mut sets = vec![(Vec::<(usize, bool)>::new(), Vec::new(), 0); SETS];
    let mut x = 1u64;
    for _ in 0..100_000 {
        x = x.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let (line, is_store) = ((x >> 48) as usize / 64, x >> 40 & 1 == 1);
        let (held, misses, writes) = &mut sets[line % SETS];
        let found = held.iter().position(|&(other, _)| other == line);
        misses.extend(found.is_none().then_some(line));
        let was_dirty = found.is_some_and(|at| held.remove(at).1);
        *writes += usize::from(is_store && !was_dirty);
        held.insert(0, (line, is_store || was_dirty));
        held.truncate(4);
    }
    let differing = sets.iter().enumerate().filter(|(set, (_, misses, writes))| {
        let lines =
            |op| run.in_buffer(op).map(|(at, _)| at / 64).filter(|line| line % SETS == *set);
        !lines(Op::Read).eq(misses.iter().copied()) || lines(Op::Write).count() != *writes
    });
    // The loop's code takes a way in up to three sets.
    assert!(differing.count() <= 3);
}

#[test]
fn the_replayed_trace_is_the_programs_final_memory() {
    let Some(run) = Run::whole("dump") else { return };
    assert!(run.replayed() == fs::read(run.folder.path().join("dump")).unwrap());
}

#[test]
fn read_fills_a_fresh_buffer_over_zeros() {
    let Some(run) = Run::whole("read") else { return };
    assert!(run.replayed() == input());
    assert_eq!(run.in_buffer(Op::Write).count(), BYTES / 64);
}

#[test]
fn a_store_to_a_mapped_file_has_the_file_as_old_data() {
    for run in ["file", "retry"].into_iter().filter_map(Run::whole) {
        let written = run.events.iter().rfind(|event| event.request.address == BUFFER);
        let Event { request, region } = written.unwrap();
        assert_eq!((request.data.0[0], *region), (MARK + 1, Some(Region::File)));
        assert_eq!(request.old.to_bytes(), input()[..64]);
        assert_eq!(request.data.to_bytes()[8..], input()[8..64]);
    }
}

#[test]
fn stores_appear_before_their_pages_vanish() {
    let Some(subject) = &*SUBJECT else { return };
    // This cache evicts nothing, so only a flush can show a mark.
    let run = |case| Run::of(subject, case, 16 << 20, Window::default());
    let vanishing = run("vanishing");
    assert_eq!(vanishing.ending, Ending::default());
    for number in 1..=12 {
        assert_eq!(vanishing.marked(number).request.op, Op::Write);
    }

    let crash = run("crash");
    assert_eq!(crash.ending, Ending { exit_status: 128 + 11, ..Default::default() });
    assert_eq!(crash.marked(1).request.address, BUFFER);

    let exec = run("exec");
    assert_eq!((exec.ending, exec.marked(1).request.address), (Ending::default(), BUFFER));
    let last = exec.events.iter().rfind(|event| event.request.address == 1 << 48 | BUFFER);
    assert_eq!(last.unwrap().request.data.0, after_pass(3, 0));
}

#[test]
fn stores_have_their_region_thread_and_process() {
    use Region::*;
    let Some(run) = Run::whole("places") else { return };
    let expected = [
        (Heap, 0, 0),
        (Stack, 0, 0),
        (Anonymous, 1, 0),
        (Stack, 1, 0),
        (File, 0, 0),
        (Anonymous, 0, 1),
    ];
    for (number, expected) in (1..).zip(expected) {
        let Event { request, region } = run.marked(number);
        assert_eq!((region.unwrap(), request.thread, request.address >> 48), expected, "{number}");
    }
    // The child does not write back what its parent left dirty.
    assert!(run.events.iter().all(|event| event.request.address != 1 << 48 | BUFFER));
}

#[test]
fn a_static_program_is_recorded_and_keeps_its_status() {
    let Some(_) = &*SUBJECT else { return };
    let Some(subject) = compile("static-subject", &["-static"]) else {
        return say_skipped("there is no static C library (this skips one test)");
    };
    assert!(Run::of(&subject, "read", 32 << 10, Window::default()).replayed() == input());
    assert_eq!(Run::of(&subject, "status", 32 << 10, Window::default()).ending.exit_status, 42);
}

#[test]
fn a_smaller_cache_misses_more() {
    let Some(subject) = &*SUBJECT else { return };
    let misses = [4 << 10, 64 << 10, 4 << 20].map(|bytes| {
        Run::of(subject, "dump", bytes, Window::default()).in_buffer(Op::Read).count()
    });
    assert!(misses[0] > misses[1] && misses[1] > misses[2], "{misses:?}");
    assert_eq!(misses[2], BYTES / 64);
}

#[test]
fn a_window_keeps_old_data_right_and_lets_the_program_end() {
    let Some(subject) = &*SUBJECT else { return };
    let window = Window { skip: 6000, limit: Some(3000), ..Default::default() };
    let run = Run::of(subject, "passes", 32 << 10, window);
    assert_eq!(run.events.iter().filter(|event| event.request.op == Op::Write).count(), 3000);
    assert!(run.in_buffer(Op::Write).count() > 2900);
    for (offset, write) in run.in_buffer(Op::Write) {
        let pass = write.data.0[0] >> 32;
        assert!(pass > 1 && write.old.0 == after_pass(pass - 1, offset));
    }

    // This sends more than the pipe holds, so it is still running when the pipe closes.
    let run = Run::of(subject, "dump", 1 << 10, Window { limit: Some(1), ..Default::default() });
    assert_eq!(run.ending, Ending { reached_limit: true, ..Default::default() });
    assert_eq!(fs::read(run.folder.path().join("dump")).unwrap().len(), BYTES);
}
