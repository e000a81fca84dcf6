//! The built-in problems against their closed forms, and arms that a user gives.

use nonvol_bandit::{
    Action, ArmFile, Deadline, Given, Member, Policy, Problem, Recovering, Scenario, Simulation,
    lp_bound, simulate, simulate_with, whittle_indices,
};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::json;

fn built_in(name: &str) -> (Scenario, Problem) {
    let scenario: Scenario = name.parse().unwrap();
    let problem = scenario.problem().unwrap();
    (scenario, problem)
}

fn indices(problem: &Problem, class: usize) -> Vec<f64> {
    whittle_indices(&problem.classes()[class]).unwrap().indices.unwrap()
}

fn given() -> Given {
    let arm: ArmFile = serde_json::from_str(include_str!("reference/dense_6.json")).unwrap();
    let members = vec![Member { class: 0, start: 2 }; 3];
    Given { classes: vec![arm], members, ..Given::default() }
}

#[test]
fn deadline_indices_have_their_closed_form() {
    let (scenario, problem) = built_in("deadline");
    let (features, indices) = (scenario.state_features(0), indices(&problem, 0));
    assert_eq!((indices.len(), &features[Deadline::state(7, 3)]), (121, &vec![7.0, 3.0]));
    for (car, index) in features.iter().zip(indices) {
        let expected = match (car[0], car[1]) {
            (_, 0.0) => 0.0,
            (stay, need) if need < stay => 0.5,
            (stay, need) => 0.5 + 0.2 * 0.99f64.powf(stay - 1.0) * (2.0 * (need - stay) + 1.0),
        };
        assert!((index - expected).abs() < 1e-7, "{car:?}: {index}");
    }
}

#[test]
fn wireless_arms_are_indexable_and_send_at_their_rates() {
    let (scenario, problem) = built_in("wireless");
    assert_eq!([0, 1].map(|class| indices(&problem, class).len()), [241; 2]);
    let features = scenario.state_features(0);
    let state = |units, good| features.iter().position(|it| *it == [units, good]).unwrap();
    let after_play = |state| problem.classes()[0].moves(state, Action::Play);
    assert_eq!(after_play(state(9.0, 1.0)), [(state(5.0, 0.0), 0.25), (state(5.0, 1.0), 0.75)]);
    assert_eq!(after_play(state(9.0, 0.0))[0].0, state(8.0, 0.0));
    assert_eq!(after_play(state(3.0, 1.0)), [(0, 1.0)]);
}

#[test]
fn adherence_indices_are_the_known_ones() {
    let (scenario, problem) = built_in("adherence");
    let (beliefs, indices) = (scenario.state_features(0), indices(&problem, 0));
    for (state, belief, index) in [(0, 0.6, 0.621324), (20, 0.95, 0.373596)] {
        assert_eq!(beliefs[state], [belief]);
        assert!((indices[state] - index).abs() < 1e-6, "{}", indices[state]);
    }
    assert_eq!(scenario.arm_features(0), [0.1, 0.7, 0.6, 0.95]);
}

#[test]
fn drawn_starts_follow_their_odds() {
    let (scenario, problem) = built_in("wireless");
    let (features, mut rng) = (scenario.state_features(0), Xoshiro256PlusPlus::seed_from_u64(1));
    let starts: Vec<_> = (0..20_000).map(|_| problem.starts(&mut rng)).collect();
    let mean = |arm: usize, feature: usize| {
        starts.iter().map(|states| features[states[arm]][feature]).sum::<f64>() / 20_000.0
    };
    assert!((mean(0, 0) - 60.02).abs() < 0.8, "{}", mean(0, 0));
    assert!((mean(0, 1) - 0.75).abs() < 0.01 && (mean(1, 1) - 0.1).abs() < 0.01);
}

/// Plays one arm always, and notes the first states of each episode.
struct Watcher(usize, Vec<Vec<usize>>);

impl Policy for Watcher {
    fn choose(&mut self, step: usize, states: &[usize], played: &mut Vec<usize>) {
        self.1.extend((step == 0).then(|| states.to_vec()));
        played.push(self.0);
    }
}

#[test]
fn every_policy_meets_the_same_starts() {
    let problem = built_in("wireless").1;
    let [mut first, mut second] = [0, 1].map(|arm| Watcher(arm, Vec::new()));
    for watcher in [&mut first, &mut second] {
        simulate_with(&problem, watcher, &Simulation::new(1, 100)).unwrap();
    }
    assert!(first.1 == second.1 && first.1[0] != first.1[1]);
}

#[test]
fn sampled_starts_agree_with_the_exact_mean_and_the_bound() {
    // With every arm played, all policies are the same and the bound is tight.
    for name in ["deadline", "wireless", "adherence"] {
        let problem = built_in(name).1;
        let simulation = Simulation { episodes: 4000, ..Simulation::new(4, 12) };
        let exact = simulate(&problem, "random", &simulation).unwrap().tdr;
        let sampled = simulate(&problem, "myopic", &simulation).unwrap();
        assert!((sampled.tdr - exact).abs() < 4.0 * sampled.standard_error.unwrap(), "{name}");
        assert!((lp_bound(&problem, &simulation).unwrap() - exact).abs() < 1e-4, "{name}");
    }
}

#[test]
fn a_scenario_reads_back_and_is_recovering_unless_it_is_named() {
    let named = ["recovering", "deadline", "wireless", "adherence"].map(|name| built_in(name).0);
    for scenario in named.into_iter().chain([Scenario::Given(given())]) {
        let stored = serde_json::to_value(&scenario).unwrap();
        assert_eq!(stored["name"], scenario.name());
        assert_eq!(serde_json::from_value::<Scenario>(stored).unwrap(), scenario);
    }
    let read = serde_json::from_value::<Scenario>;
    let seven = Recovering { arms: 7, ..Recovering::default() };
    assert_eq!(read(json!({"arms": 7})).unwrap(), Scenario::Recovering(seven));
    assert!(read(json!({"name": "deadline", "theta": []})).is_err());
}

#[test]
fn given_arms_are_checked() {
    assert_eq!(Scenario::Given(given()).state_features(0)[5], [5.0]);
    let mut costly = Given { clicks: true, ..given() };
    costly.classes[0].r1[0] = -1.0;
    let ragged = (1..=6).map(|length| vec![0.0; length]).collect();
    for (given, message) in [
        (costly, "`clicks` needs every reward to be from 0 to 1"),
        (Given { state_features: vec![vec![1.0]], ..given() }, "has 1 rows, and needs 6"),
        (Given { state_features: ragged, ..given() }, "state_features[1]` is 2"),
        (Given { arm_features: vec![vec![f64::NAN]], ..given() }, "`arm_features[0]` is NaN"),
    ] {
        let error = Scenario::Given(given).problem().unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
