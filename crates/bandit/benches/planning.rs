//! From a log to a plan, beside only reading the log's rows.

use divan::{Bencher, counter::ItemsCount};
use nonvol_bandit::{Fitting, Planning, Roster, fit, plan};
use rand::{RngExt, SeedableRng};
use std::fmt::Write;

const ARMS: usize = 100_000;
const DAYS: usize = 20;

fn main() {
    divan::main();
}

fn log() -> String {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    let mut text = String::from("arm,time,state,action\n");
    for arm in 0..ARMS {
        let (mut state, lift) = (false, rng.random_range(0.0..0.3));
        for day in 1..=DAYS {
            let plays = rng.random_bool(0.3);
            writeln!(text, "p{arm},2024-03-{day:02},{},{}", u8::from(state), u8::from(plays))
                .unwrap();
            state = rng.random_bool(0.2 + 0.5 * f64::from(state) + lift * f64::from(plays));
        }
    }
    text
}

#[divan::bench(sample_count = 5)]
fn read_rows(bencher: Bencher) {
    let log = log();
    bencher.counter(ItemsCount::new(ARMS * DAYS)).bench_local(|| {
        let mut table = nonvol_table::Table::new("log", log.as_bytes(), &["arm"]).unwrap();
        while table.next_row().unwrap().is_some() {}
    });
}

#[divan::bench(sample_count = 5)]
fn fit_rows(bencher: Bencher) {
    let log = log();
    bencher
        .counter(ItemsCount::new(ARMS * DAYS))
        .bench_local(|| fit("log", &mut log.as_bytes(), Fitting::default()).unwrap());
}

#[divan::bench(sample_count = 5)]
fn plan_arms(bencher: Bencher) {
    let (fit, _) = fit("log", &mut log().as_bytes(), Fitting::default()).unwrap();
    let roster = Roster::of_log(&fit, 1).unwrap();
    let planning = Planning { draws: Some(0), ..Planning::new(1000) };
    bencher.counter(ItemsCount::new(ARMS)).bench_local(|| plan(&fit, &roster, &planning).unwrap());
}
