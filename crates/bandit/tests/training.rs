//! Runs, models and costs, apart from how well anything learns.

use nonvol_bandit::{
    Error, Model, Recovering, Run, Simulation, Theta, Training, compare, recipes, train,
};
use nonvol_device::Basis;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use std::assert_matches;
use std::sync::LazyLock;

fn brief(recipe: &str) -> Training {
    Training { recipe: recipe.into(), episodes: Some(21), ..Training::default() }
}

fn first_run(training: &Training) -> Run {
    train(&Recovering::default(), training).unwrap().remove(0)
}

static SAVED: LazyLock<[Value; 3]> = LazyLock::new(|| {
    ["tuned", "backprop", "general"]
        .map(|name| serde_json::to_value(first_run(&brief(name)).model).unwrap())
});

#[test]
fn a_seed_gives_one_result_whatever_else_runs() {
    for name in recipes() {
        let on_threads = |threads, training: Training| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| train(&Recovering::default(), &training).unwrap())
        };
        let three = on_threads(3, Training { seeds: 3, ..brief(name) });
        assert_eq!(three[2], on_threads(1, Training { seed: 2, ..brief(name) })[0]);
        assert_ne!(three[0].model, three[1].model);
        let watched = first_run(&Training { checkpoints: 4, ..brief(name) });
        assert_eq!((&watched.model, watched.cost), (&three[0].model, three[0].cost));
    }
}

#[test]
fn each_point_of_a_curve_is_what_a_shorter_training_earns() {
    let curve = first_run(&Training { checkpoints: 3, ..brief("paper") }).scores.remove(0).curve;
    assert_eq!(curve.iter().map(|point| point.episode).collect::<Vec<_>>(), [0, 10, 15, 21]);
    for point in curve {
        let shorter = first_run(&Training { episodes: Some(point.episode), ..brief("paper") });
        assert_eq!(shorter.scores[0].tdr, point.tdr);
    }
}

#[test]
fn a_saved_model_loads_and_plays_as_it_did() {
    let simulation = Simulation::new(2, 30);
    for name in recipes() {
        let model = first_run(&brief(name)).model;
        let loaded = Model::parse(&model.to_json()).unwrap();
        assert_eq!((&loaded, loaded.recipe()), (&model, name));
        assert_eq!(loaded.simulate(&simulation).unwrap(), model.simulate(&simulation).unwrap());
        let cells =
            loaded.cell_map(3).map(|map| map.positive_us.iter().flatten().flatten().count());
        assert_eq!(cells, (name != "backprop").then_some(loaded.cells() / 8));
        assert!(name != "paper" || cells == Some(1153));
    }
}

#[test]
fn keys_that_a_model_lacks_take_their_defaults() {
    let mut model = SAVED[1].clone();
    for (pointer, key) in [("", "shared"), ("/problem", "name"), ("/arms/0/digital", "scales")] {
        model.pointer_mut(pointer).unwrap().as_object_mut().unwrap().remove(key).unwrap();
    }
    assert_eq!(serde_json::to_value(Model::parse(&model.to_string()).unwrap()).unwrap(), SAVED[1]);
}

#[test]
fn a_damaged_model_is_refused_at_its_fault() {
    for (pointer, value, message) in [
        ("/version", json!(2), "`version` is 2"),
        ("/problem/arms", json!(5), "has 4 networks for 5 arms"),
        ("/problem/discount", json!(1.5), "`discount` is 1.5"),
        ("/chip/device/input_bits", json!(99), "`input_bits` must be"),
        ("/arms/2/crossbar/cells/0/conductance_us/7", json!(99), "`conductance_us[7]` is outside"),
        ("/arms/1/crossbar/cells/1/writes", json!([1]), "`arms[1]` is not a usable network"),
        ("/arms/0/crossbar/circuit/gains/1", json!("x"), "`arms[0].crossbar.circuit.gains[1]`"),
    ] {
        let mut model = SAVED[0].clone();
        *model.pointer_mut(pointer).unwrap() = value;
        let error = Model::parse(&model.to_string()).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_damaged_model_is_refused_or_gives_finite_answers(
        which in 0..3usize,
        path in prop::array::uniform8(any::<prop::sample::Index>()),
        damage in prop::sample::select(vec![
            json!(0), json!(-1), json!(1e38), json!(1e300), json!(u32::MAX), json!([]), json!(null),
        ]),
    ) {
        let mut model = SAVED[which].clone();
        *path.iter().fold(&mut model, |value, at| match value {
            Value::Array(items) => at.get_mut(items),
            Value::Object(keys) => { let at = at.index(keys.len()); keys.values_mut().nth(at).unwrap() }
            leaf => leaf,
        }) = damage;
        if let Ok(model) = Model::parse(&model.to_string()) {
            prop_assert!(model.simulate(&Simulation::new(1, 5))?.tdr.is_finite());
            prop_assert!(model.indices(0)?.iter().flatten().all(|index| index.is_finite()));
        }
    }
}

#[test]
fn training_that_diverges_gives_an_error_and_no_model() {
    for (name, height) in [("paper", 1e6), ("paper", 1e60), ("backprop", 1e60)] {
        let recovering = Recovering { theta: vec![Theta(height, 0.2)], ..Recovering::default() };
        let result = train(&recovering, &Training { recipe: name.into(), ..Training::default() });
        assert_matches!(result, Err(Error::Diverged { arm: 0, seed: 0, .. }), "{name} {height}");
    }
}

#[test]
fn bad_training_options_are_named() {
    let good = Training::default;
    for (training, message) in [
        (brief("tunde"), "unknown recipe `tunde`; choose from paper, tuned, general, backprop"),
        (Training { select: vec![1, 5], ..good() }, "`select` is 5"),
        (Training { select: vec![], ..good() }, "values in select` is 0"),
        (Training { noise: f32::NAN, ..good() }, "`noise` is NaN"),
        (Training { input_bits: Some(0), ..good() }, "`input_bits` is 0"),
        (Training { seeds: 9000, ..good() }, "limited to 20000 arms × seeds"),
        (Training { device: "rarm".into(), ..good() }, "the devices are rram, rram-relaxing, pcm"),
    ] {
        let error = train(&Recovering::default(), &training).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn ex_situ_training_touches_the_cells_only_to_program_them() {
    let cost = first_run(&Training { ex_situ: true, ..brief("paper") }).cost;
    assert_eq!((cost.mvms, cost.cell_writes), (0, 0));
    assert!((8000..=4 * 2 * 1153).contains(&cost.programming_writes));
    assert!(cost.digital_macs > 4 * 21 * 20 * 20 * 1153);
}

#[test]
fn the_comparison_prices_counted_work_and_marks_its_assumptions() {
    let comparison = compare(&Recovering::default(), &Training::default()).unwrap();
    let of = |platform, recipe| comparison.of(platform, recipe).unwrap();
    let (rram, flash, gpu) = (of("rram", "paper"), of("flash", "paper"), of("gpu", "backprop"));
    for (found, by_hand) in [
        (rram.inference.energy_pj.0, 4.0 * 10.0 * 1153.0 * 0.181),
        (rram.inference.time_ns.0, 10.0 * 6000.0),
        (rram.training.product_pj.0, 4.0 * 100_500.0 * 1153.0 * 0.181),
        (flash.training.write_pj.0, flash.training.cell_writes as f64 * 10.0 * 1000.0),
        (gpu.inference.energy_pj.0, 4.0 * 609.0 * 18.5),
        (gpu.inference.time_ns.0, 5000.0 + 4.0 * 609.0 * 0.000247),
    ] {
        assert!((found / by_hand - 1.0).abs() < 1e-12, "{found} against {by_hand}");
    }
    let basis = |platform: &str, key| {
        let mut figures = comparison.figures.iter();
        figures.find(|f| f.platform == platform && f.key == key).unwrap().source.basis
    };
    assert_eq!(basis("flash", "pulse_energy_pj"), Basis::Assumed);
    assert_eq!(basis("flash", "mac_energy_pj"), Basis::Measured);
}
