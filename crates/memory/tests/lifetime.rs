//! Lifetimes against closed forms, and the estimate against simulating every write.

mod programs;

use nonvol_codec::{Line, schemes};
use nonvol_device::{Device, Digital};
use nonvol_memory::lifetime::{Design, Lap, Split, Study};
use nonvol_memory::{levellers, replay::Contender, workload::Model};
use programs::{Program, trace};
use rayon::prelude::*;

fn lap(program: &Program) -> Lap {
    Lap::record(&mut trace(program), Some(Model::or_built_in(None))).unwrap()
}

fn study<'a>(lap: &'a Lap, scheme: &str, rotate: bool) -> Study<'a> {
    Study::new(lap, Contender::new(schemes::named(scheme).unwrap()), rotate).unwrap()
}

/// Cells that all have the same endurance.
fn even(leveller: &str, endurance: f64) -> Design {
    let leveller = levellers::named(leveller).unwrap();
    Design { leveller, interval: None, capacity: None, ecp: 0, endurance, variation: 0.0, seed: 0 }
}

fn estimate(study: &Study, design: Design) -> f64 {
    study.estimate(&design).unwrap().writes.unwrap()
}

fn exact(study: &Study, design: Design) -> f64 {
    study.exact(&design, &|_| ()).unwrap().writes.unwrap()
}

#[track_caller]
fn assert_near(measured: f64, expected: f64, tolerance: f64) {
    assert!((measured / expected - 1.0).abs() < tolerance, "{measured:e} is not {expected:e}");
}

#[test]
fn a_hammered_line_lasts_its_endurance() {
    let lap = lap(&programs::hammer());
    let study = study(&lap, "dcw", false);
    assert_eq!(exact(&study, even("none", 700.0)), 700.0);
    // Each lap has 999 of the program's writes, and one that restores the line.
    assert_eq!(exact(&study, even("none", 2500.0)), 2498.0);
    assert_near(estimate(&study, even("none", 1e8)), 0.999e8, 1e-5);
}

#[test]
fn levellers_that_have_had_time_approach_their_ideal() {
    let lap = lap(&programs::hammer());
    let study = study(&lap, "raw", false);
    // Each case gives the slots that share the wear, and the moves' writes for each of the lap's.
    for (leveller, slots, overhead) in [
        ("start-gap", 1025.0, 0.01),
        ("security-refresh", 1024.0, 0.01),
        // A page leveller spreads the line over the 16 slots at its offset. A swap writes two of them.
        ("hot-cold", 16.0, 2e-4),
    ] {
        let design = Design { capacity: Some(16 * 4096), ..even(leveller, 1e12) };
        assert_near(estimate(&study, design), 0.999e12 * slots / (1.0 + overhead), 0.003);
    }
}

#[test]
fn a_memory_can_die_before_its_leveller_acts() {
    let lap = lap(&programs::hammer());
    // A round of Start-Gap over 64 MiB takes 1e8 writes, and this seed's line moves late in it.
    let design = Design { capacity: Some(64 << 20), ..even("start-gap", 2e6) };
    assert_near(estimate(&study(&lap, "dcw", false), design), 0.999 * 2e6, 1e-4);
}

#[test]
fn rotation_spreads_one_hot_cell_over_64() {
    let lap = lap(&programs::hammer()
        .iter()
        .map(|&(line, data)| (line, Line([data.0[0] & 1, 0, 0, 0, 0, 0, 0, 0])))
        .collect());
    let study = study(&lap, "dcw", true);
    assert_near(exact(&study, even("none", 1e4)), 64.0 * 1e4, 0.03);
    assert_near(estimate(&study, even("none", 1e8)), 64.0 * 1e8, 0.01);
}

/// The median of the (k + 1)th least of 512 uniform numbers is near (k + 2/3) / (512 + 1/3). The
/// standard scores of those quantiles, for k of 0 and 6, are −3.00 and −2.226.
#[test]
fn varying_cells_fail_at_their_order_statistics() {
    let lap = lap(&programs::hammer());
    let (study, sigma) = (study(&lap, "dcw", false), 1.0625f64.ln().sqrt());
    for (ecp, score) in [(0, -3.0), (6, -2.226)] {
        let design = |seed| Design { ecp, variation: 0.25, seed, ..even("none", 1e8) };
        let mut lives: Vec<f64> = (0..101).map(|seed| estimate(&study, design(seed))).collect();
        lives.sort_by(f64::total_cmp);
        assert_near(lives[50], 1e8 * (sigma * score - sigma * sigma / 2.0).exp(), 0.025);
    }
}

/// WHEAL stores a zero line as a flag. If the cells kept the last run's data under it, writing
/// that data again would flip only the flag, and rotation would spread that over 64 cells.
#[test]
fn free_cells_do_not_remember_the_run_before() {
    let lap = lap(&programs::stream()[1..2].into());
    // Over random cells, each one flips in half of the runs.
    assert_near(exact(&study(&lap, "wheal", true), even("none", 2e4)), 4e4, 0.1);
}

#[test]
fn memories_that_never_wear_have_no_end() {
    let (hammered, idle) = (lap(&programs::hammer()), lap(&vec![(0, Line::ZERO); 10]));
    for leveller in levellers::ALL {
        for (lap, endurance) in [(&hammered, f64::INFINITY), (&idle, 1e3)] {
            let life =
                study(lap, "dcw", false).exact(&even(leveller.name, endurance), &|_| ()).unwrap();
            assert_eq!(life.writes, None, "{}", leveller.name);
        }
    }
}

/// Compares the two methods over three seeds, at an endurance that gives about `writes` writes.
fn compare(study: &Study, base: Design, writes: f64) {
    let mut endurance = 1e4;
    for _ in 0..2 {
        endurance *= (writes / estimate(study, Design { endurance, ..base })).powf(0.8);
    }
    let lives = (0..3).into_par_iter().map(|seed| {
        let design = Design { endurance, seed, ..base };
        let life = study.estimate(&design).unwrap();
        assert!(!life.exact, "{design:?} is too short a life to test the estimate");
        [life.writes.unwrap(), exact(study, design)]
    });
    let [estimated, simulated] = lives.reduce(|| [0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
    assert!(
        (estimated / simulated - 1.0).abs() < 0.1,
        "{base:?}: {estimated:e} against {simulated:e}"
    );
}

#[test]
fn the_estimate_agrees_with_the_exact_run_for_every_leveller() {
    for (program, scheme, rotate, ecp) in [
        (programs::counters(900, 21_000), "dcw", false, 0),
        (programs::stream(), "fnw32", false, 2),
        (programs::phases(), "bdi", true, 6),
    ] {
        let lap = lap(&program);
        let study = study(&lap, scheme, rotate);
        for leveller in levellers::ALL {
            compare(&study, Design { ecp, variation: 0.25, ..even(leveller.name, 0.0) }, 3e6);
        }
    }
}

/// Half of the frames hold zeros, and pages move so often that moves make much of the wear. What
/// a zero line leaves in its cells then matters.
#[test]
fn the_estimate_agrees_where_moves_make_the_wear() {
    let lap =
        lap(&programs::stream().into_iter().filter(|&(line, _)| line < 600).take(1200).collect());
    let design = Design {
        capacity: Some(32 * 4096),
        interval: Some(600),
        variation: 0.25,
        ..even("a-cache", 0.0)
    };
    compare(&study(&lap, "wheal", false), Design { ecp: 6, ..design }, 1.5e6);
}

/// With short intervals, a life that can be simulated outlasts the stays that the estimate follows.
#[test]
fn the_estimate_agrees_where_it_extrapolates() {
    let lap = lap(&programs::counters(256, 5003));
    let study = study(&lap, "dcw", false);
    for (leveller, interval) in
        [("start-gap", 2), ("security-refresh", 2), ("hot-cold", 300), ("a-cache", 1000)]
    {
        compare(
            &study,
            Design { interval: Some(interval), variation: 0.25, ..even(leveller, 0.0) },
            5e6,
        );
    }
}

#[test]
fn adaptive_spreads_a_line_that_start_gap_is_too_slow_for() {
    let lap = lap(&programs::hammer());
    let study = study(&lap, "dcw", false);
    // The ideal is the endurance times the 2²⁰ slots. Stays that fall at random cost some of it.
    let share = |leveller, endurance| {
        let design = Design { capacity: Some(64 << 20), ..even(leveller, endurance) };
        estimate(&study, design) / (endurance * f64::from(1 << 20))
    };
    assert!(share("start-gap", 5e7) < 1e-5);
    assert!((0.6..1.0).contains(&share("adaptive", 5e7)), "{}", share("adaptive", 5e7));
}

/// The program writes 10 of the 1,024 frames, so a quarter can rest.
#[test]
fn frames_that_rest_outlast_even_wear() {
    let lap = lap(&programs::stream().into_iter().filter(|&(line, _)| line < 600).collect());
    let study = study(&lap, "dcw", false);
    let mean = |leveller| {
        let design = |seed| Design {
            ecp: 6,
            variation: 0.25,
            seed,
            capacity: Some(4 << 20),
            ..even(leveller, 1e8)
        };
        (0..4).map(|seed| estimate(&study, design(seed))).sum::<f64>()
    };
    let gain = mean("adaptive") / mean("start-gap");
    assert!((1.03..1.2).contains(&gain), "{gain}");
}

/// Ours with the coding cells of a budget of 99.
fn syndrome(lap: &Lap, rotate: bool) -> Study<'_> {
    let mut contender = Contender::new(schemes::named("syndrome").unwrap());
    contender.settings.spare_cells = Split::of(contender.scheme, 99).map(|split| split.coding);
    Study::new(lap, contender, rotate).unwrap()
}

#[test]
fn the_estimate_agrees_where_stuck_cells_are_masked() {
    let lap = lap(&programs::counters(64, 5003));
    compare(
        &syndrome(&lap, true),
        Design { ecp: 3, variation: 0.25, ..even("adaptive", 0.0) },
        1.4e6,
    );
}

#[test]
fn a_budget_is_never_overdrawn_and_gives_published_schemes_all_the_ecp_that_fits() {
    let lap = lap(&programs::hammer());
    for &scheme in schemes::ALL {
        for budget in 0..1200 {
            let Some(split) = Split::of(scheme, budget) else {
                assert!(budget < Split::least(scheme));
                continue;
            };
            let ecp_cells = if split.ecp == 0 { 0 } else { 10 * split.ecp + 1 };
            let used = split.coding + 6 * usize::from(split.rotate) + ecp_cells;
            assert!(
                used <= budget && (budget - used < 11 || split.ecp == 64),
                "{budget}: {split:?}"
            );
        }
    }
    let split = Split::of(schemes::named("selec").unwrap(), 99);
    assert_eq!(split, Some(Split { coding: 18, rotate: true, ecp: 7 }));
    let life = study(&lap, "selec", true).estimate(&Design { ecp: 7, ..even("none", 1e8) });
    assert_eq!(life.unwrap().spare_cells, 95);
}

/// A run of the hammer sets all cells 500 times and resets them as often, and senses them first.
#[test]
fn energy_counts_every_write_of_a_run_and_the_moves() {
    let (lap, pcm) = (lap(&programs::hammer()), Digital::load("pcm").unwrap());
    let energy = |scheme, leveller, endurance| {
        study(&lap, scheme, false).estimate(&even(leveller, endurance)).unwrap().energy(&pcm).0
    };
    let sensing = 512.0 * pcm.read_energy_pj.0;
    let programming = pcm.write_energy(256, 256).0;
    for endurance in [1e3, 1e8, f64::INFINITY] {
        assert_near(energy("dcw", "none", endurance), 1000.0 * (sensing + programming), 1e-6);
        // Start-Gap reads and writes ten more lines.
        assert_near(
            energy("raw", "start-gap", endurance),
            1010.0 * programming + 10.0 * sensing,
            1e-3,
        );
    }
}

#[test]
fn a_seed_gives_one_life_at_any_thread_count() {
    let lap = lap(&programs::counters(900, 21_000));
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let study = study(&lap, "wheal", true);
            let design = |leveller: &levellers::Named| Design {
                variation: 0.25,
                ..even(leveller.name, 1e7)
            };
            levellers::ALL
                .iter()
                .map(|leveller| estimate(&study, design(leveller)))
                .collect::<Vec<_>>()
        })
    });
    assert_eq!(one, three);
}
