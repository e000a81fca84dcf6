//! Replay, timing and both kinds of lifetime, on a made-up program of 65,536 lines.

#[path = "../tests/programs/mod.rs"]
mod programs;

use divan::Bencher;
use nonvol_codec::schemes;
use nonvol_device::{Device, Digital};
use nonvol_memory::lifetime::{Design, Lap, Study};
use nonvol_memory::replay::{Contender, Replay};
use nonvol_memory::{levellers, timing::Timing, workload::Model};
use nonvol_trace::Reader;
use std::{io::Cursor, sync::LazyLock};

const WRITES: u64 = 200_000;
static TEXT: LazyLock<Vec<u8>> =
    LazyLock::new(|| programs::text(&programs::counters(1 << 16, WRITES)));

fn trace() -> Reader {
    Reader::new("bench", Cursor::new(&*TEXT)).unwrap()
}

fn contender(name: &str) -> Contender {
    Contender::new(schemes::named(name).unwrap())
}

fn design(leveller: &str, endurance: f64) -> Design {
    let leveller = levellers::named(leveller).unwrap();
    Design { leveller, interval: None, capacity: None, ecp: 0, endurance, variation: 0.25, seed: 0 }
}

#[divan::bench(args = ["dcw", "fnw32", "wheal"], sample_count = 10)]
fn replay(bencher: Bencher, scheme: &str) {
    bencher
        .counter(WRITES)
        .bench(|| Replay::default().run(&mut trace(), &[contender(scheme)]).unwrap());
}

/// Each write comes a cycle after the last, so the queues are always full.
#[divan::bench(args = ["pcm", "dram", "pcm-mlc"], sample_count = 10)]
fn timed_replay(bencher: Bencher, device: &str) {
    let timing = Timing { devices: vec![Digital::load(device).unwrap()], ..Timing::default() };
    let replay = Replay { timing: Some(&timing), ..Replay::default() };
    bencher.counter(WRITES).bench(|| replay.run(&mut trace(), &[contender("fnw32")]).unwrap());
}

#[divan::bench(args = levellers::ALL.iter().map(|leveller| leveller.name), sample_count = 3)]
fn estimate(bencher: Bencher, leveller: &str) {
    let lap = Lap::record(&mut trace(), Some(Model::or_built_in(None))).unwrap();
    bencher.bench(|| Study::new(&lap, contender("fnw32"), false)?.estimate(&design(leveller, 1e8)));
}

#[divan::bench(sample_count = 3)]
fn exact(bencher: Bencher) {
    let lap = Lap::record(&mut trace(), None).unwrap();
    let study = Study::new(&lap, contender("fnw32"), false).unwrap();
    let life = || study.exact(&design("start-gap", 1e4), &|_| ()).unwrap().writes.unwrap();
    bencher.counter(life() as u64).bench(life);
}

fn main() {
    divan::main();
}
