//! Plans from simulated logs, beside the best ranking that the same rows allow.

use nonvol_bandit::{
    Arm, ArmFile, Fit, Fitting, Member, Planning, Policy, Problem, Roster, Simulation, Tabled, fit,
    plan, simulate, simulate_with, whittle_indices,
};
use nonvol_table::Columns;
use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_distr::Beta;
use rand_xoshiro::Xoshiro256PlusPlus as Rng;
use rayon::prelude::*;
use std::fmt::Write;

const DISCOUNT: f64 = 0.95;

/// The chance of state 1 next, by action and then state. The state is the reward.
type Chances = [f64; 4];
type Population = fn(&mut Rng) -> Chances;

fn beta(rng: &mut Rng, mean: f64, strength: f64) -> f64 {
    let draw = rng.sample(Beta::new(mean * strength, (1.0 - mean) * strength).unwrap());
    draw.clamp(1e-6, 1.0 - 1e-6)
}

/// The estimator was designed on the first six.
const POPULATIONS: [(&str, Population); 10] = [
    ("independent", |rng| [0.2, 0.65, 0.55, 0.85].map(|mean| beta(rng, mean, 6.0))),
    ("ordered", |rng| {
        let mut sorted = [(); 4].map(|()| rng.random_range(0.02..0.98));
        sorted.sort_by(f64::total_cmp);
        sorted
    }),
    ("lifted", |rng| {
        let (rest, lift) = ([beta(rng, 0.2, 8.0), beta(rng, 0.7, 8.0)], beta(rng, 0.35, 3.0));
        [rest[0], rest[1], rest[0] + lift * (1.0 - rest[0]), rest[1] + lift * (1.0 - rest[1])]
    }),
    ("kinds", |rng| {
        let kinds = [[0.05, 0.4, 0.1, 0.45], [0.1, 0.7, 0.7, 0.9], [0.6, 0.9, 0.65, 0.95]];
        kinds[rng.random_range(0..3)].map(|mean| beta(rng, mean, 40.0))
    }),
    ("additive", |rng| {
        let [low, high, lift] = [0.05..0.4, 0.5..0.8, 0.0..0.5].map(|it| rng.random_range(it));
        [low, high, low + lift, f64::min(high + lift, 0.99)]
    }),
    ("logit", |rng| {
        let normal = |spread: f64| spread * rng.sample::<f64, _>(rand_distr::StandardNormal);
        let [level, low, high, lift] = [0.8, 0.4, 0.4, 0.8].map(normal);
        let logits = [low - 1.2, high + 0.8, low + lift - 0.2, high + lift + 1.8];
        logits.map(|logit| 1.0 / (1.0 + (-logit - level).exp()))
    }),
    ("uniform", |rng| [(); 4].map(|()| rng.random_range(0.02..0.98))),
    ("few respond", |rng| {
        let [low, high] = [0.1..0.35, 0.55..0.8].map(|it| rng.random_range(it));
        let lift = if rng.random_bool(0.2) { 0.6 } else { 0.05 };
        [low, high, low + lift * (1.0 - low), high + lift * (1.0 - high)]
    }),
    ("the worst gain most", |rng| {
        let level = rng.random_range(0.0..0.4);
        let lift = (0.45 - level) * rng.random_range(0.5..1.0);
        [0.05, 0.5, 0.05 + lift, 0.5 + lift].map(|chance| chance + level)
    }),
    ("habits", |rng| {
        let [habit, lift] = [0.0..0.35, 0.0..1.0].map(|it| rng.random_range(it));
        [0.4 - habit, 0.55 + habit, 0.4 - habit + 0.4 * lift, 0.55 + habit + 0.09 * lift]
    }),
];

fn arm(chances: Chances) -> Arm {
    let [p0, p1] = [0, 2].map(|at| chances[at..at + 2].iter().map(|p| vec![1.0 - p, *p]).collect());
    let (r0, r1) = (vec![0.0, 1.0], vec![0.0, 1.0]);
    Arm::new(ArmFile { discount: DISCOUNT, p0, p1, r0, r1, ..ArmFile::default() }).unwrap()
}

fn indices(chances: Chances) -> Vec<f64> {
    whittle_indices(&arm(chances)).unwrap().indices.unwrap()
}

/// A log in which three steps in ten are plays, and each arm's counts by situation and next state.
fn log(arms: &[Chances], rows: usize, rng: &mut Rng) -> (String, Vec<[f64; 8]>) {
    let mut text = String::from("arm,time,state,action\n");
    let counts = arms.iter().enumerate().map(|(arm, chances)| {
        let (mut counts, mut state) = ([0.0; 8], rng.random_range(0..2));
        for time in 0..rows {
            let action = usize::from(rng.random_bool(0.3));
            writeln!(text, "{arm},{time},{state},{action}").unwrap();
            let situation = 2 * action + state;
            state = usize::from(rng.random_bool(chances[situation]));
            counts[2 * situation + state] += f64::from(time + 1 < rows);
        }
        counts
    });
    let counts = counts.collect();
    (text, counts)
}

fn fitted(log: &str) -> Fit {
    fit("log", &mut log.as_bytes(), Fitting::default()).unwrap().0
}

/// Each arm's index in each state, from one plan for each state.
fn planned(fit: &Fit) -> Vec<Vec<f64>> {
    let mut table = vec![Vec::new(); fit.arms()];
    for state in 0..2 {
        let rows: String = (0..fit.arms()).map(|arm| format!("{arm},{state}\n")).collect();
        let (text, columns) =
            (format!("arm,state\n{rows}"), Columns::new(Roster::ROLES, &[]).unwrap());
        let roster = Roster::read(fit, ("states", &mut text.as_bytes()), &columns, 1).unwrap();
        let planning = Planning { discount: DISCOUNT, draws: Some(0), ..Planning::new(fit.arms()) };
        for pick in plan(fit, &roster, &planning).unwrap().picks {
            table[pick.arm.parse::<usize>().unwrap()].push(pick.index);
        }
    }
    table
}

/// The posterior mean indices under the true prior, by importance sampling.
fn best_possible(
    population: Population,
    counts: &[[f64; 8]],
    draws: usize,
    rng: &mut Rng,
) -> Vec<Vec<f64>> {
    let draw = |_| {
        let chances = population(rng);
        (chances.map(|p| [(1.0 - p).ln(), p.ln()]).concat(), indices(chances))
    };
    let draws: Vec<_> = (0..draws).map(draw).collect();
    let posterior_mean = |counts: &[f64; 8]| {
        let mut sums = [0.0; 3];
        for (logs, indices) in &draws {
            let weight = logs.iter().zip(counts).map(|(log, count)| log * count).sum::<f64>().exp();
            sums = [sums[0] + weight * indices[0], sums[1] + weight * indices[1], sums[2] + weight];
        }
        vec![sums[0] / sums[2], sums[1] / sums[2]]
    };
    counts.iter().map(posterior_mean).collect()
}

/// Plays a tenth of the arms by one index for all, and breaks the many ties by lot.
struct Pooled(Vec<f64>, Rng);

impl Policy for Pooled {
    fn choose(&mut self, _: usize, states: &[usize], played: &mut Vec<usize>) {
        let mut arms = Vec::from_iter(0..states.len());
        arms.shuffle(&mut self.1);
        arms.sort_by(|&a, &b| self.0[states[b]].total_cmp(&self.0[states[a]]));
        played.extend(&arms[..states.len() / 10]);
    }
}

/// The gains over random play of the best possible ranking, the fit and one pooled arm.
fn gains(population: Population, rows: usize, seed: u64) -> [f64; 3] {
    let (arms, draws, mut rng) = (1000, 10_000, Rng::seed_from_u64(seed));
    let truth: Vec<_> = (0..arms).map(|_| population(&mut rng)).collect();
    let (text, counts) = log(&truth, rows, &mut rng);
    let fit = fitted(&text);
    let total = |cell: usize| counts.iter().map(|counts| counts[cell]).sum::<f64>();
    let pooled = indices([0, 2, 4, 6].map(|at| total(at + 1) / (total(at) + total(at + 1))));

    let members = (0..arms).map(|class| Member { class, start: class % 2 }).collect();
    let problem = Problem::new(truth.into_iter().map(arm).collect(), members).unwrap();
    let simulation = Simulation { episodes: 20, ..Simulation::new(arms / 10, 60) };
    let random = simulate(&problem, "random", &simulation).unwrap().tdr;
    let gain = |policy: &mut dyn Policy| {
        simulate_with(&problem, policy, &simulation).unwrap().tdr - random
    };
    let [best, fitted] = [best_possible(population, &counts, draws, &mut rng), planned(&fit)]
        .map(|table| gain(&mut Tabled::new(&problem, table, arms / 10)));
    [best, fitted, gain(&mut Pooled(pooled, rng))]
}

/// With `--nocapture`, it prints the manual's table. At ten rows, luck moves one log's share by
/// several points.
#[test]
fn plans_have_most_of_the_best_possible_gain_and_beat_one_pooled_arm() {
    for (name, population) in POPULATIONS {
        for (rows, logs) in [(10, 16), (50, 2), (200, 1)] {
            let gains =
                Vec::from_par_iter((0..logs).into_par_iter().map(|it| gains(population, rows, it)));
            let total = |at: usize| gains.iter().map(|it| it[at]).sum::<f64>();
            let [fitted, pooled] = [1, 2].map(|at| 100.0 * total(at) / total(0));
            println!("{name}, {rows} rows: {fitted:.1} ({pooled:.0})");
            // Short logs do not show that a play helps the worst arms most.
            let is_hard = name == "the worst gain most" && rows < 200;
            assert!(fitted > if is_hard { 75.0 } else { 93.0 } && fitted > pooled);
        }
    }
}

/// Many parts of text, whose later rows bring a new state and show that the month comes first.
#[test]
fn a_long_log_gives_one_fit_in_any_order_and_its_errors_keep_their_rows() {
    let row = |(day, arm): (usize, usize)| {
        let state = if day > 12 && arm == 9000 { 2 } else { (arm * day) % 7 % 2 };
        format!("\"arm\n{arm}\",3/{day}/2024,{state},{},{}\n", (arm + day) % 3 / 2, arm % 5)
    };
    let mut rows = Vec::from_iter(itertools::iproduct!(1..=20, 0..10_000).map(row));
    let text = |rows: &[String]| "arm,time,state,action,reward\n".to_owned() + &rows.concat();
    let by_time = fitted(&text(&rows));
    assert_eq!((by_time.arms(), by_time.states()), (10_000, 3));
    rows.shuffle(&mut Rng::seed_from_u64(0));
    assert!(by_time == fitted(&text(&rows)));
    rows.push(rows[150_000].clone());
    let error = fit("log", &mut text(&rows).as_bytes(), Fitting::default()).unwrap_err();
    assert!(error.to_string().starts_with("log, row 400003: this and row 300003 "), "{error}");
}

#[test]
fn a_long_table_of_states_keeps_its_new_arms_its_groups_and_its_duplicates() {
    let fit = fitted("arm,time,state,action\n7,0,0,1\n7,1,1,0\n90000,0,0,0\n90000,1,0,0\n");
    let row = |arm: usize| format!("{arm},0,{}\n", ["the many", "few"][usize::from(arm == 99_000)]);
    let table = "arm,state,group\n".to_owned() + &String::from_iter((0..150_000).map(row));
    let columns = Columns::new(Roster::ROLES, &[]).unwrap();
    let read = |text: &str| Roster::read(&fit, ("states", &mut text.as_bytes()), &columns, 1);
    let planning = Planning { draws: Some(0), ..Planning::new(150_000) };
    let plan = plan(&fit, &read(&table).unwrap(), &planning).unwrap();
    assert_eq!((plan.picks.len(), plan.new_arms), (150_000, 149_998));
    assert!(
        plan.picks.iter().all(|it| (it.arm == "99000") == (it.group.as_deref() == Some("few")))
    );
    for arm in [7, 60_000, 90_000, 149_999] {
        let error = read(&(table.clone() + &row(arm))).unwrap_err().to_string();
        let fault = format!("row 150002, column `arm`: `{arm}` is a duplicate of row {}", arm + 2);
        assert!(error.ends_with(&fault), "{error}");
    }
}

#[test]
fn a_reward_that_is_the_next_state_follows_the_estimated_moves() {
    let (mut rng, mut text) =
        (Rng::seed_from_u64(1), String::from("arm,time,state,action,reward\n"));
    for arm in 0..50 {
        let states: Vec<_> =
            (0..21).map(|_| u8::from(rng.random_bool(f64::from(arm) / 50.0))).collect();
        for (time, pair) in states.windows(2).enumerate() {
            writeln!(text, "{arm},{time},{},{},{}", pair[0], time % 2, 3 * pair[1]).unwrap();
        }
    }
    let mut checked = 0;
    fitted(&text).estimates(|it| {
        checked += usize::from(it.next == "1" && (it.reward - 3.0 * it.chance).abs() < 1e-12);
    });
    assert_eq!(checked, 50 * 4);
}

#[test]
fn rewards_are_shrunk_as_the_normal_model_has_it() {
    // The arms' means have a variance of 1 and the noise one of 4, so 4 rows are trusted by half.
    let (mut rng, mut text) =
        (Rng::seed_from_u64(2), String::from("arm,time,state,action,reward\n"));
    let mut normal = || rng.sample::<f64, _>(rand_distr::StandardNormal);
    let mut best = Vec::new();
    for arm in 0..5000 {
        let level = 10.0 + normal();
        let rewards = [(); 4].map(|()| level + 2.0 * normal());
        (0..).zip(rewards).for_each(|(time, it)| writeln!(text, "{arm},{time},on,1,{it}").unwrap());
        best.extend([0.0, 5.0 + rewards.iter().sum::<f64>() / 8.0]);
    }
    let mut found = Vec::new();
    fitted(&text).estimates(|it| found.push(it.reward));
    itertools::zip_eq(found, best)
        .for_each(|(it, best)| assert!((it - best).abs() < 0.15, "{it} {best}"));
}
