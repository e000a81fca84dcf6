//! Exact indices against stored answers, closed forms and brute force.

use nonvol_bandit::{
    Action, Arm, ArmFile, Error, Matrices, Recovering, Theta, Witness, whittle_batch,
    whittle_indices,
};
use proptest::{prelude::*, test_runner::RngSeed};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use std::assert_matches;

const REFERENCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/reference");

/// The gain of a play over a rest in each state, by plain value iteration.
fn gains(arm: &Arm, subsidy: f64) -> Vec<f64> {
    let mut worths = vec![[0.0f64; 2]; arm.states()];
    for _ in 0..(-30.0 / arm.discount().ln()) as usize + 2 {
        let worth = |state, action, pay: f64| {
            let later = arm
                .moves(state, action)
                .iter()
                .map(|&(next, chance)| chance * worths[next][0].max(worths[next][1]));
            pay + arm.reward(state, action) + arm.discount() * later.sum::<f64>()
        };
        let both = |state| [worth(state, Action::Rest, subsidy), worth(state, Action::Play, 0.0)];
        worths = (0..arm.states()).map(both).collect();
    }
    worths.iter().map(|[rest, play]| play - rest).collect()
}

/// Checks either answer against the definition, and says whether the arm is indexable.
fn check_by_brute_force(arm: &Arm) -> bool {
    let answer = whittle_indices(arm).unwrap();
    if let Some(Witness { state, rests_at, plays_at }) = answer.witness {
        assert!(!answer.indexable && rests_at < plays_at);
        assert!(gains(arm, rests_at)[state] < 1e-9 && gains(arm, plays_at)[state] > 0.0);
        return false;
    }
    let indices = answer.indices.unwrap();
    for subsidy in indices.iter().flat_map(|index| [index - 1e-6, index + 1e-6]) {
        for (gain, index) in gains(arm, subsidy).into_iter().zip(&indices) {
            assert!(gain * (index - subsidy).signum() > -1e-9, "{gain} at {subsidy} for {index}");
        }
    }
    true
}

/// An arm in which each state leads to at most `links` others.
fn random_arm(states: usize, links: usize, discount: f64, seed: u64) -> Arm {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut row = || {
        let mut row = vec![0.0; states];
        (0..links).for_each(|_| row[rng.random_range(0..states)] += 1.0 / links as f64);
        row
    };
    let [p0, p1] = [(); 2].map(|()| (0..states).map(|_| row()).collect());
    let [r0, r1] = [(); 2].map(|()| (0..states).map(|_| rng.random()).collect());
    Arm::new(ArmFile { discount, p0, p1, r0, r1, ..ArmFile::default() }).unwrap()
}

#[test]
fn stored_arms_have_their_stored_answers() {
    let paths = std::fs::read_dir(REFERENCE).unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| path.extension().unwrap() == "json").collect();
    assert_eq!(paths.len(), 11);
    for path in paths {
        let text = std::fs::read_to_string(&path).unwrap();
        let stored: serde_json::Value = serde_json::from_str(&text).unwrap();
        let arm = Arm::parse(&text).unwrap();
        let answer = whittle_indices(&arm).unwrap();
        assert_eq!(answer.indexable, stored["indexable"], "{path:?}");
        assert!(answer.indexable || !check_by_brute_force(&arm));
        for (state, index) in answer.indices.into_iter().flatten().enumerate() {
            let stored = stored["indices"][state].as_f64().unwrap();
            assert!((index - stored).abs() < 1e-7 * stored.abs().max(1.0), "{path:?} {state}");
        }
    }
}

#[test]
fn the_four_contents_have_their_stored_indices() {
    let stored = include_str!("reference/recovering_whittle.csv").lines().skip(1);
    let problem = Recovering::default().problem().unwrap();
    let found = problem.classes().iter().flat_map(|arm| whittle_indices(arm).unwrap().indices);
    for (line, index) in itertools::zip_eq(stored, found.flatten()) {
        let stored: f64 = line.rsplit(',').next().unwrap().parse().unwrap();
        assert!((index - stored).abs() < 1e-9, "{line}: {index}");
    }
}

#[test]
fn sparse_arms_agree_with_brute_force_whether_indexable_or_not() {
    let arms =
        (0..400).map(|seed| random_arm(3 + seed as usize % 5, 1 + seed as usize % 2, 0.9, seed));
    let indexable = arms.filter(check_by_brute_force).count();
    assert!((200..395).contains(&indexable), "{indexable}");
}

#[test]
fn an_arm_that_fills_the_update_queue_agrees_with_brute_force() {
    assert!(check_by_brute_force(&random_arm(150, 12, 0.7, 1)));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn recovering_arms_follow_their_closed_form(
        scale in -30..30i32, log_rate in -7.0..3.0f64, discount in 0.05..0.9999f64,
    ) {
        let (height, rate) = (10f64.powi(scale), log_rate.exp());
        let recovering = Recovering { theta: vec![Theta(height, rate)], discount, ..Default::default() };
        let indices = whittle_indices(recovering.problem()?.arm(0))?.indices.unwrap();
        let reward = |z: i32| 1.0 - (-rate * f64::from(z.min(20))).exp();
        for (z, index) in (1..).zip(indices) {
            let patience = discount * (1.0 - discount.powi(z)) / (1.0 - discount);
            let expected = reward(z) - patience * (reward(z + 1) - reward(z));
            prop_assert!((index / height - expected).abs() < 1e-7);
        }
    }
}

#[test]
fn a_stack_gives_what_its_arms_give_alone() {
    let arms: Vec<_> = (0..600).map(|seed| random_arm(4, 1, 0.9, seed)).collect();
    let dense: Vec<_> = arms.iter().map(Arm::matrices).collect();
    let join = |part: &dyn Fn(&Matrices) -> Vec<f64>| dense.iter().flat_map(part).collect();
    let mut stack = Matrices {
        discount: 0.9,
        moves: [0, 1].map(|action| join(&|arm| arm.moves[action].clone())),
        rewards: [0, 1].map(|action| join(&|arm| arm.rewards[action].clone())),
    };
    let mut indices = vec![0.0; 600 * 4];
    whittle_batch(stack.view(), 4, &mut indices).unwrap();
    assert!(indices.iter().any(|index| index.is_nan()));
    for (arm, found) in arms.iter().zip(indices.chunks(4)) {
        let found = Some(found.to_vec()).filter(|found| !found.iter().all(|index| index.is_nan()));
        assert_eq!(whittle_indices(arm).unwrap().indices, found);
    }
    stack.moves[1][16 * 599 + 4] += 0.5;
    let error = whittle_batch(stack.view(), 4, &mut indices).unwrap_err().to_string();
    assert!(error.starts_with("arm 599: `P1[1]"), "{error}");
}

#[test]
fn the_average_reward_has_the_limit_of_the_discounted_indices() {
    for (states, seed) in [(2, 0), (7, 1), (60, 2), (300, 3)] {
        let [average, discounted] = [1.0, 1.0 - 1e-8]
            .map(|discount| whittle_indices(&random_arm(states, 40, discount, seed)).unwrap());
        for (average, discounted) in
            average.indices.unwrap().iter().zip(discounted.indices.unwrap())
        {
            assert!((average - discounted).abs() < 1e-6, "{states}: {average} {discounted}");
        }
    }
}

#[test]
fn recovering_arms_have_their_average_reward_indices_even_when_they_tie() {
    for rate in [0.01, 0.2, 0.8, 1.0, 1.5, 2.0, 5.0, 50.0] {
        let theta = vec![Theta(1.0, rate)];
        let problem = Recovering { theta, discount: 1.0, ..Default::default() }.problem().unwrap();
        let reward = |z: f64| 1.0 - (-rate * z.min(20.0)).exp();
        for (z, index) in (1..).map(f64::from).zip(indices_of(problem.arm(0))) {
            assert!((index - reward(z) + z * (reward(z + 1.0) - reward(z))).abs() < 1e-5, "{rate}");
        }
    }
}

fn indices_of(arm: &Arm) -> Vec<f64> {
    whittle_indices(arm).unwrap().indices.unwrap()
}

#[test]
fn an_arm_that_splits_has_no_average_reward() {
    let (stay, mix) = (vec![vec![1.0, 0.0], vec![0.0, 1.0]], vec![vec![0.5; 2]; 2]);
    for (p0, p1) in [(&stay, &stay), (&stay, &mix), (&mix, &stay)] {
        let (p0, p1, r0, r1) = (p0.clone(), p1.clone(), vec![0.0, 1.0], vec![0.3, 1.0]);
        let arm = Arm::new(ArmFile { discount: 1.0, p0, p1, r0, r1, ..Default::default() });
        assert_matches!(whittle_indices(&arm.unwrap()), Err(Error::Split));
    }
}

#[test]
fn a_bad_file_is_refused_at_its_fault() {
    let good = r#"{"discount":0.9,"P0":[[0.9,0.1],[0.3,0.7]],
        "P1":[[0.4,0.6],[0.05,0.95]],"R0":[0,1],"R1":[2,3]}"#;
    assert!(Arm::parse(&format!("\u{feff}{good}")).is_ok());
    for (from, to, message) in [
        ("0.3,0.7", "0.3,0.6", "`P0[1]` sums to 0.9, not 1"),
        ("0.4,0.6", "-0.4,1.4", "`P1[0][0]` is -0.4"),
        ("0.95", "NaN", "`P1[1][1]` cannot be read: expected value at line 2"),
        ("[2,3]", "[2,null]", "`R1[1]` cannot be read"),
        ("[2,3]", "[2,1e200]", "`R1[1]` is 1e200"),
        ("[0,1]", "[0]", "`R0` has 1 entries, and `P0` has 2 rows"),
        ("0.05,0.95", "1", "`P1[1]` has 1 entries"),
        (":0.9", ":1.5", "`discount` is 1.5,"),
        (":0.9", ":0", "`discount` is 0,"),
        ("[[0.9,0.1],[0.3,0.7]]", "[]", "`the number of rows in P0` is 0"),
        ("R1", "r1", "unknown field `r1`"),
        ("3]}", "3]}}", "trailing characters"),
    ] {
        let error = Arm::parse(&good.replacen(from, to, 1)).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
