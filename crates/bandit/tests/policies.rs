//! Policies and the bound against stored rewards and exhaustive search.

use nonvol_bandit::{
    Action, Arm, Error, Member, Policy, Problem, Recovering, Simulation, Theta, lp_bound, policies,
    priorities, simulate, simulate_with,
};
use proptest::{prelude::*, test_runner::RngSeed};
use std::assert_matches;

fn recovering(arms: usize) -> Problem {
    Recovering { arms, ..Recovering::default() }.problem().unwrap()
}

/// Three arms of one stored class, in different states.
fn trio(json: &str) -> Problem {
    let members = [0, 1, 0].map(|start| Member { class: 0, start });
    Problem::new(vec![Arm::parse(json).unwrap()], members.into()).unwrap()
}

/// The best mean reward for one play a step, by trying every choice after every outcome.
fn exhaustive(problem: &Problem, states: &[usize], steps: usize) -> f64 {
    use itertools::Itertools;
    let worth = |played| {
        let action = |arm| if arm == played { Action::Play } else { Action::Rest };
        let arms = states.iter().enumerate().map(|(arm, &s)| (problem.arm(arm), s, action(arm)));
        let outcomes = arms.clone().map(|(arm, s, a)| arm.moves(s, a)).multi_cartesian_product();
        let later = outcomes.map(|moves| {
            let next: Vec<_> = moves.iter().map(|(next, _)| *next).collect();
            moves.iter().map(|(_, p)| p).product::<f64>() * exhaustive(problem, &next, steps - 1)
        });
        arms.map(|(arm, s, a)| arm.reward(s, a)).sum::<f64>()
            + problem.discount() * later.sum::<f64>()
    };
    if steps == 0 { 0.0 } else { (0..states.len()).map(worth).fold(f64::MIN, f64::max) }
}

/// A policy that replays a raster.
struct Script(Vec<Vec<usize>>);

impl Policy for Script {
    fn choose(&mut self, step: usize, _: &[usize], played: &mut Vec<usize>) {
        played.extend(&self.0[step]);
    }
}

#[test]
fn every_stored_reward_is_met_to_its_last_digit() {
    let lines: Vec<_> = include_str!("reference/recovering_tdr.csv").lines().skip(1).collect();
    assert_eq!(lines.len(), 64);
    for line in lines {
        let fields: Vec<_> = line.split([',', '_']).collect();
        let [arms, select, steps] = [0, 1, 2].map(|at| fields[at][1..].parse().unwrap());
        let convention = fields[3].parse().unwrap();
        let problem = Recovering { arms, convention, ..Recovering::default() }.problem().unwrap();
        let simulation = Simulation::new(select, steps);
        let tdr = match fields[4] {
            "lp-bound" => lp_bound(&problem, &simulation).unwrap(),
            policy => simulate(&problem, policy, &simulation).unwrap().tdr,
        };
        assert!((tdr - fields[5].parse::<f64>().unwrap()).abs() < 1e-6, "{line}: {tdr}");
    }
}

#[test]
fn the_optimum_of_random_arms_is_that_of_exhaustive_search() {
    let problem = trio(include_str!("reference/nonindexable_3.json"));
    let simulation = Simulation::new(1, 3);
    let optimal = simulate(&problem, "optimal", &simulation).unwrap().tdr;
    assert!((optimal - exhaustive(&problem, &[0, 1, 0], 3)).abs() < 1e-12);
    assert!(optimal <= lp_bound(&problem, &simulation).unwrap() + 1e-9);
}

#[test]
fn arms_with_no_index_are_ranked_at_a_price_and_come_close_to_the_bound() {
    for json in [
        include_str!("reference/nonindexable_3.json"),
        include_str!("reference/nonindexable_5.json"),
        include_str!("reference/nonindexable_12.json"),
    ] {
        let members = (0..300).map(|arm| Member { class: 0, start: arm % 3 }).collect();
        let problem = Problem::new(vec![Arm::parse(json).unwrap()], members).unwrap();
        assert_eq!(priorities(&problem, 100).unwrap().lagrangian.unwrap().arms, 300);
        let simulation = Simulation::new(100, 60);
        let [random, ranked] =
            ["random", "whittle"].map(|name| simulate(&problem, name, &simulation).unwrap().tdr);
        let share = (ranked - random) / (lp_bound(&problem, &simulation).unwrap() - random);
        assert!(share > 0.9, "{share}");
    }
}

#[test]
fn sampled_episodes_agree_with_an_exact_mean() {
    // With every arm played, all policies are the same, and `random` knows its mean.
    let problem = trio(include_str!("reference/dense_6.json"));
    let simulation = Simulation { episodes: 20_000, ..Simulation::new(3, 10) };
    let exact = simulate(&problem, "random", &simulation).unwrap();
    let sampled = simulate(&problem, "myopic", &simulation).unwrap();
    let error = sampled.standard_error.unwrap();
    assert!((0.002..0.02).contains(&error) && (sampled.tdr - exact.tdr).abs() < 3.0 * error);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn no_policy_beats_the_optimum_nor_the_optimum_the_bound(
        theta in prop::collection::vec((0.0..20.0, 0.0..2.0f64), 1..5),
        (arms, select) in (1..6usize).prop_flat_map(|arms| (Just(arms), 1..=arms)),
        steps in 1..9usize,
        discount in 0.01..0.9999,
    ) {
        let theta = theta.into_iter().map(|(height, rate)| Theta(height, rate)).collect();
        let problem = Recovering { arms, theta, discount, ..Recovering::default() }.problem()?;
        let simulation = Simulation::new(select, steps);
        let optimal = simulate(&problem, "optimal", &simulation)?;
        let replayed = simulate_with(&problem, &mut Script(optimal.raster), &simulation)?;
        prop_assert!((replayed.tdr - optimal.tdr).abs() < 1e-9);
        for policy in policies() {
            prop_assert!(simulate(&problem, policy, &simulation)?.tdr <= optimal.tdr + 1e-9);
        }
        let bound = lp_bound(&problem, &simulation)?;
        prop_assert!(optimal.tdr <= bound + 1e-9);
        prop_assert!(select < arms || bound < optimal.tdr + 1e-6);
    }
}

#[test]
fn large_problems_are_refused() {
    for (arms, select, steps) in
        [(10, 1, 100), (10, 4, 100), (25, 12, 5), (100, 25, 100), (4, 1, 90_000)]
    {
        let refusal = simulate(&recovering(arms), "optimal", &Simulation::new(select, steps));
        assert_matches!(refusal, Err(Error::TooLarge { .. }), "{arms} {select} {steps}");
    }
    let refusal = lp_bound(&recovering(4), &Simulation::new(1, 100_000));
    assert_matches!(refusal, Err(Error::TooLarge { .. }));
}

#[test]
fn bad_options_are_named() {
    let run = |policy, select| simulate(&recovering(4), policy, &Simulation::new(select, 5)).err();
    let build = |recovering: Recovering| recovering.problem().err();
    let twice =
        simulate_with(&recovering(4), &mut Script(vec![vec![1, 1]]), &Simulation::new(2, 1));
    for (error, message) in [
        (run("whittle", 5), "`select` is 5, and must be from 1 to the number of arms, 4"),
        (run("random", 0), "`select` is 0"),
        (run("wittle", 1), "choose from random, round-robin, myopic, whittle, optimal"),
        (build(Recovering { arms: 0, ..Default::default() }), "`arms` is 0"),
        (build(Recovering { discount: f64::NAN, ..Default::default() }), "`discount` is NaN"),
        (
            build(Recovering { theta: vec![Theta(1.0, -1.0)], ..Default::default() }),
            "`theta[0][1]`",
        ),
        ("10;0.2".parse::<Theta>().err(), "such as 10:0.2"),
        (twice.err(), "did not play 2 different arms at step 0"),
    ] {
        assert!(error.as_ref().unwrap().to_string().contains(message), "{error:?}");
    }
}
