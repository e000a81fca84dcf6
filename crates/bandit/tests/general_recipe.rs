//! What `general` must earn, alone and as a shared network, and what it refuses.

use nonvol_bandit::{
    Adherence, ArmFile, Given, Member, Model, Recovering, Run, Scenario, Simulation, Theta,
    Training, retrain, train, usual_recipe,
};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn general(episodes: Option<usize>) -> Training {
    Training { recipe: "general".into(), episodes, select: vec![1, 2], ..Training::default() }
}

fn run(scenario: &Scenario, training: &Training) -> Run {
    train(scenario, training).unwrap().remove(0)
}

fn shares(run: &Run) -> Vec<f64> {
    run.scores.iter().map(|score| score.gain_share.unwrap()).collect()
}

#[track_caller]
fn require(run: &Run, least: f64) {
    let (shares, problem) = (shares(run), run.model.problem().label());
    assert!(shares.iter().all(|&share| share >= least), "{shares:?} on {problem}");
}

fn one_of_each(classes: Vec<ArmFile>) -> Given {
    let members = (0..classes.len()).map(|class| Member { class, start: 0 }).collect();
    Given { classes, members, ..Given::default() }
}

/// An arm whose moves and rewards have nothing to do with the order of its states.
fn random_arm(states: usize, discount: f64, rng: &mut impl Rng) -> ArmFile {
    let mut row = |_| {
        let odds: Vec<_> = (0..states).map(|_| rng.random::<f64>().powi(3)).collect();
        odds.iter().map(|odd| odd / odds.iter().sum::<f64>()).collect()
    };
    let [p0, p1] = [(); 2].map(|()| (0..states).map(&mut row).collect());
    let [r0, r1] = [(); 2].map(|()| (0..states).map(|_| rng.random()).collect());
    ArmFile { discount, p0, p1, r0, r1, ..ArmFile::default() }
}

fn random_arms(states: usize, discount: f64) -> Given {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(states as u64);
    one_of_each((0..4).map(|_| random_arm(states, discount, &mut rng)).collect())
}

#[test]
fn it_gains_nine_tenths_and_beats_backprop_on_the_same_steps() {
    let named = |name: &str| name.parse().unwrap();
    for (scenario, episodes) in [
        (named("deadline"), 200),
        (named("wireless"), 200),
        (named("adherence"), 500),
        (Scenario::Recovering(Recovering::with_clicks()), 10_000),
    ] {
        assert_eq!(usual_recipe(&scenario, false), "general");
        let training = general(Some(episodes));
        let digital = run(&scenario, &Training { recipe: "backprop".into(), ..training.clone() });
        let analog = run(&scenario, &training);
        require(&analog, 0.9);
        assert!(analog.cost.env_steps <= digital.cost.env_steps);
        let [ours, theirs] = [&analog, &digital].map(|run| shares(run).iter().sum::<f64>());
        assert!(ours > theirs, "{ours} against {theirs} on {}", scenario.name());
    }
}

#[test]
fn it_finds_the_indices_of_arms_drawn_at_random() {
    for (states, discount, clicks) in
        [(2, 0.9, false), (5, 1.0, false), (4, 0.5, true), (14, 0.99, false)]
    {
        let given = Given { clicks, ..random_arms(states, discount) };
        let run = run(&Scenario::Given(given), &general(Some(500)));
        require(&run, 0.93);
        assert!(run.index_rmse < 0.05, "{} with {states} states", run.index_rmse);
    }
}

#[test]
fn it_tells_many_unrelated_states_apart() {
    require(&run(&Scenario::Given(random_arms(100, 0.9)), &general(None)), 0.9);
}

#[test]
fn neither_the_unit_nor_the_level_of_rewards_matters() {
    let error = |unit: f64, level: f64| {
        let mut given = random_arms(3, 0.9);
        let rewards = given.classes.iter_mut().flat_map(|arm| arm.r0.iter_mut().chain(&mut arm.r1));
        rewards.for_each(|reward| *reward = unit * (*reward + level));
        run(&Scenario::Given(given), &general(Some(200))).index_rmse / unit
    };
    for (unit, level) in [(1e-90, 0.0), (1e90, -0.5), (1.0, 1e6)] {
        assert!(error(unit, level) < 0.03, "{unit} {level}");
    }
}

#[test]
fn rare_clicks_count_in_full() {
    let stay = vec![vec![1.0]];
    let arm = |chance| ArmFile {
        discount: 0.9,
        p0: stay.clone(),
        p1: stay.clone(),
        r0: vec![0.0],
        r1: vec![chance],
        ..ArmFile::default()
    };
    let given = Given { clicks: true, ..one_of_each(vec![arm(0.01), arm(0.03)]) };
    let learned = run(&Scenario::Given(given), &general(Some(4000))).learned_indices.concat();
    assert!((learned[0] - 0.01).abs() < 0.002 && (learned[1] - 0.03).abs() < 0.004, "{learned:?}");
}

#[test]
fn arms_that_never_pay_have_an_index_of_zero_and_no_gain() {
    let silent = Recovering { theta: vec![Theta(0.0, 1.0)], ..Recovering::default() };
    let run = run(&Scenario::Recovering(silent), &general(Some(50)));
    assert_eq!((run.index_rmse, run.scores[0].gain_share), (0.0, None));
}

#[test]
fn an_arm_without_indices_is_learned_but_left_out_of_the_error() {
    let arm: ArmFile = serde_json::from_str(include_str!("reference/nonindexable_3.json")).unwrap();
    let run = run(&Scenario::Given(one_of_each(vec![arm; 3])), &general(None));
    assert!(run.index_rmse.is_nan() && run.exact_indices[0].is_empty());
    require(&run, 0.9);
}

#[test]
fn a_shared_network_serves_arms_that_it_never_met() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(8);
    let mut draw = |_| Theta(rng.random_range(4.0..12.0), rng.random_range(0.1..0.9));
    let contents =
        Recovering { arms: 60, theta: (0..60).map(&mut draw).collect(), ..Default::default() };
    let training = Training { shared: true, select: vec![6, 15], ..general(Some(1000)) };
    let run = run(&Scenario::Recovering(contents), &training);
    require(&run, 0.9);
    assert_eq!((run.fitted_arms, run.cost.env_steps), (0, 32 * 1000 * 20));

    let (loaded, simulation) =
        (Model::parse(&run.model.to_json()).unwrap(), Simulation::new(6, 20));
    assert!(loaded.is_shared() && loaded.cells() < 1000 && loaded.cell_map(59).is_some());
    assert_eq!(loaded.simulate(&simulation).unwrap(), run.model.simulate(&simulation).unwrap());
}

#[test]
fn a_shared_network_is_fitted_to_at_most_half_of_the_given_arms() {
    let training = Training { shared: true, ..general(Some(20)) };
    assert_eq!(run(&Scenario::Given(random_arms(3, 0.9)), &training).fitted_arms, 2);
}

#[test]
fn retraining_carries_the_wear_on() {
    let wear = |model: &Model| {
        model.cell_map(0).unwrap().writes.concat().into_iter().flatten().sum::<u32>()
    };
    let (scenario, training) = (Scenario::Given(random_arms(3, 0.9)), general(Some(50)));
    let first = run(&scenario, &training).model;
    let second = retrain(&first, &training, &|_| ()).unwrap().remove(0).model;
    assert!(2 * wear(&second) > 3 * wear(&first));
}

#[test]
fn what_a_recipe_cannot_do_is_refused_by_name() {
    let recipe = |name: &str| Training { recipe: name.into(), ..Training::default() };
    let undiscounted = Recovering { discount: 1.0, ..Recovering::default() };
    let crowd = Scenario::Adherence(Adherence { arms: 50_000, ..Adherence::default() });
    for (scenario, training, message) in [
        ("deadline".parse().unwrap(), recipe("paper"), "is paper, which needs recovering arms"),
        (Scenario::Recovering(Recovering::with_clicks()), recipe("tuned"), "needs exact rewards"),
        (Scenario::Recovering(undiscounted), recipe("tuned"), "needs a discount below 1"),
        (Scenario::default(), Training { shared: true, ..recipe("tuned") }, "the recipe general"),
        (crowd.clone(), general(None), "a shared network takes more arms"),
    ] {
        let error = training.check(&scenario).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    Training { shared: true, ..general(None) }.check(&crowd).unwrap();
}
