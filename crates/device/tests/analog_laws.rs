//! The analog devices against values worked out by hand from their sources, and their files.

use nonvol_device::{Analog, Curve, Device, Programming, Step};

const DAY: f64 = 86_400.0;

fn error(device: &Analog, target: f32) -> f32 {
    let Programming::Gaussian { error, .. } = &device.programming else { panic!("{device:?}") };
    error.at(target)
}

#[track_caller]
fn near(found: f32, expected: f32) {
    assert!((found - expected).abs() < 6e-5, "{found} is not {expected}");
}

#[test]
fn relaxing_rram_spreads_in_log_time_and_then_holds() {
    let device = Analog::load("rram-relaxing").unwrap();
    near(error(&device, 10.0), 2.2583);
    for (time, at_10, at_20) in [
        (0.0, 2.2583, 2.0229),
        (1.0, 2.2583, 2.0229),
        (DAY.sqrt(), (2.2583 + 3.7208) / 2.0, (2.0229 + 3.9090) / 2.0),
        (DAY, 3.7208, 3.9090),
        (2.0 * DAY, 3.6638, 3.9291),
        (99.0 * DAY, 3.6638, 3.9291),
    ] {
        let aged = device.drift.as_ref().unwrap().at(time);
        near(aged.shift_and_spread(10.0).1, at_10);
        near(aged.shift_and_spread(20.0).1, at_20);
        near(
            (aged.conductances([20.0], [20.0], [1.0])[0] - 20.0).hypot(error(&device, 20.0)),
            at_20,
        );
    }
}

#[test]
fn pcm_drifts_by_a_power_law_and_flickers() {
    let pcm = Analog::load("pcm").unwrap();
    near(error(&pcm, 2.5), 0.4482);
    near(error(&pcm, 12.5), 0.9527);
    let aged = pcm.drift.as_ref().unwrap().at(DAY);
    let nu = |target, z| -aged.conductances([target], [1.0], [z])[0].ln() / (4321f32).ln();
    near(nu(2.5, 0.0), 0.06009);
    near(nu(0.0, -3.0), 3.0 * 0.045 - 0.1);
    let held = aged.conductances([12.5], [12.5], [0.0])[0];
    near(held, 8.2940);
    near(pcm.reading(DAY).variances([12.5], [held])[0].sqrt(), 0.5826);
    assert_eq!(pcm.reading(DAY).variances([0.0], [0.0])[0], 0.0);
}

#[test]
fn flash_has_the_published_spreads_at_8_microsiemens() {
    let flash = Analog::load("flash").unwrap();
    near(error(&flash, 8.0), 0.1967);
    near(flash.reading(1.0).variances([8.0], [8.0])[0].sqrt(), 0.1227);
    let drift = flash.drift.unwrap();
    near(drift.at(5.0 * DAY).conductances([8.0], [8.0], [0.0])[0], 7.848);
    near(drift.at(5.0 * DAY).shift_and_spread(8.0).1, 0.3379);
    near(drift.at(3.0 * DAY).shift_and_spread(12.0).0, -(0.038 + 0.115 + 0.152 + 0.407) / 4.0);
}

#[test]
fn rram_has_lost_part_of_its_window_at_half_life() {
    let rram = Analog::load("rram").unwrap();
    near(rram.windows([0.5]).0[0], 1.725);
    near(rram.windows([0.5]).1[0], 27.1);
    assert_eq!(rram.window(), (1.0, 30.0));
    assert_eq!(rram.read_noise.at(0.0), 0.3);
}

#[test]
fn a_step_follows_its_quantiles() {
    let slope = Curve::Table { at_us: vec![0.0, 10.0], values: vec![8.0, 4.0] };
    let changes = vec![Curve::Constant(-1.0), Curve::Constant(0.0), slope];
    let step = Step::Quantiles { probabilities: vec![0.0, 0.5, 1.0], changes };
    near(step.at(5.0, 0.0), 0.0);
    near(step.at(5.0, 0.67449), 3.0);
    near(step.at(99.0, 9.0), 4.0);
}

#[test]
fn devices_survive_being_written_and_a_file_without_the_optional_laws_opens() {
    for (name, _) in Analog::BUILT_IN {
        let device = Analog::load(name).unwrap();
        assert_eq!(Analog::parse(name, &toml::to_string(&device).unwrap()).unwrap(), device);
    }
    let stored = Analog::parse("flash.toml", include_str!("stored/flash.toml")).unwrap();
    let flash = Analog::load("flash").unwrap();
    let sources = Default::default();
    assert_eq!(stored, Analog { drift: None, output_bits: None, sources, ..flash });
}

#[test]
fn unphysical_figures_are_refused_at_their_key() {
    for (device, from, to, key) in [
        (0, "max_conductance_us = 30", "max_conductance_us = 1", "max_conductance_us"),
        (0, "tolerance_us = 1", "tolerance_us = nan", "tolerance_us"),
        (0, "input_bits = 5", "input_bits = 0", "input_bits"),
        (0, "output_bits = 9", "output_bits = 1", "output_bits"),
        (0, "sigma_us = 0.3", "sigma_us = -0.3", "read_noise"),
        (0, "step_us = 0.196", "step_us = 0", "programming"),
        (0, "most_pulses = 100", "most_pulses = 0", "programming"),
        (0, "pulse_energy_pj = 60", "pulse_energy_pj = inf", "pulse_energy_pj"),
        (0, "low = 0, high = 0", "low = 0.6, high = 0.6", "stuck"),
        (0, "exponent = 2", "exponent = nan", "wear"),
        (1, "read_noise = 0.4", "read_noise = -0.4", "read_noise"),
        (1, "time_s = 86400", "time_s = 1", "drift"),
        (1, "0.701", "inf", "drift"),
        (2, "input_bits = 7", "input_bits = 1", "input_bits"),
        (2, "read_s = 250e-9", "read_s = 0", "flicker_noise"),
        (2, "least = 0.049", "least = 1", "drift"),
        (3, "at_us = [0, 1, 4, 8, 16]", "at_us = [0, 1]", "drift"),
    ] {
        let text = Analog::BUILT_IN[device].1;
        let line =
            1 + text.lines().position(|line| line.trim_matches('[').starts_with(key)).unwrap();
        let error = Analog::parse("a.toml", &text.replacen(from, to, 1)).unwrap_err();
        assert!(error.to_string().starts_with(&format!("a.toml:{line}: `{key}`")), "{error}");
    }
    let misspelt = Analog::BUILT_IN[0].1.replace("sigma_us", "sigma");
    assert!(Analog::parse("a.toml", &misspelt).unwrap_err().to_string().contains("{sigma_us, "));
}
