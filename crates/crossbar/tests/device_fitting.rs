//! Fits recover the laws that synthetic measurements were drawn from.

use distrs::Normal;
use nonvol_crossbar::fit::{Direction, Fit, Measurements, PulseReading, StepQuantiles, fit};
use nonvol_crossbar::{Crossbar, Layout, Settings};
use nonvol_device::{Analog, Basis, Device, Programming, Step};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

fn fitted(data: Measurements) -> Fit {
    fit(data, &Analog::load("rram").unwrap(), None, "a test").unwrap()
}

fn steps(device: &Analog) -> [&Step; 2] {
    let Programming::IdenticalPulses { set, reset, .. } = &device.programming else { panic!() };
    [set, reset]
}

#[track_caller]
fn assert_near(found: f32, expected: f32, margin: f32) {
    assert!((found - expected).abs() <= margin, "{found} is not {expected} ± {margin}");
}

/// Cycles of 100 set and 100 reset pulses on a cell with soft bounds at 10 and 110 µS. Set closes
/// 3 % of the gap, reset closes 5 %, and each step has a deviation of 0.3 µS.
fn cycles(count: usize, read_noise: f64) -> Vec<PulseReading> {
    let (mut rng, mut held) = (Rng::seed_from_u64(1), 10.0);
    let reading = |pulse: usize| {
        let [step, noise]: [f64; 2] = [(); 2].map(|()| rng.sample(StandardNormal));
        let is_set = pulse % 200 < 100;
        held += 0.3 * step + if is_set { 0.03 * (110.0 - held) } else { 0.05 * (10.0 - held) };
        let direction = Some(if is_set { Direction::Set } else { Direction::Reset });
        PulseReading { pulse: pulse as f64, conductance_us: held + read_noise * noise, direction }
    };
    (0..200 * count).map(reading).collect()
}

fn pulsed(readings: impl IntoIterator<Item = PulseReading>) -> Fit {
    let mut data = Measurements::default();
    data.add_pulses(readings.into_iter().collect()).unwrap();
    fitted(data)
}

#[track_caller]
fn assert_soft_bounds(device: &Analog, share: f32) {
    let [set, reset] = steps(device);
    for at in [30.0, 55.0, 80.0] {
        let [up, down] = [0.03 * (110.0 - at), 0.05 * (10.0 - at)];
        assert_near(set.at(at, 0.0), up, share * up);
        assert_near(reset.at(at, 0.0), down, share * -down);
    }
}

#[test]
fn ramps_give_the_steps_their_spread_and_the_read_noise() {
    let Fit { device, scores, .. } = pulsed(cycles(300, 0.4));
    assert_soft_bounds(&device, 0.06);
    assert_near(device.read_noise.at(50.0), 0.4, 0.02);
    let [set, _] = steps(&device);
    assert_near(set.at(80.0, 1.0) - set.at(80.0, 0.0), 0.3, 0.05);
    assert_near(device.min_conductance_us, 10.0, 2.0);
    assert_near(device.max_conductance_us, 106.0, 2.0);
    assert_eq!((scores[0].quantity.as_str(), scores[0].held_out), ("set ramp", "ramps"));
    assert!(scores[0].held_out_rmse_us.unwrap() < 0.2 * scores[0].baseline_rmse_us.unwrap());

    let basis = |key| device.sources.of(key).basis;
    assert_eq!(["programming", "read_noise"].map(basis), [Basis::Measured; 2]);
    assert_eq!(["tolerance_us", "input_bits", "mac_energy_pj"].map(basis), [Basis::Assumed; 3]);

    let layout = Layout::dense(20, 20).unwrap();
    let weights = layout.arrange(|row, column| 0.8 * ((row * 20 + column) as f32).sin());
    let mut crossbar = Crossbar::new(&device, layout, Settings::default(), 0).unwrap();
    crossbar.program(&weights).unwrap();
    assert!(crossbar.counts().cell_writes > 700 && crossbar.counts().failed_writes == 0);
}

#[test]
fn steps_are_found_under_noise_that_exceeds_them() {
    let device = pulsed(cycles(20, 4.0)).device;
    assert_soft_bounds(&device, 0.12);
    assert_near(device.read_noise.at(50.0), 4.0, 0.3);
}

#[test]
fn readings_may_skip_pulses_or_lack_directions() {
    assert_soft_bounds(&pulsed(cycles(40, 0.4).into_iter().skip(4).step_by(5)).device, 0.1);
    let unlabelled = cycles(40, 0.4).into_iter().map(|it| PulseReading { direction: None, ..it });
    assert_soft_bounds(&pulsed(unlabelled).device, 0.1);
}

#[test]
fn one_direction_is_mirrored_and_a_normalised_scale_is_stretched() {
    let mut data = Measurements::default();
    data.is_normalised = true;
    let reading = |pulse| {
        let conductance_us = 1.0 - 2.0 * 0.9f64.powi(pulse);
        PulseReading { pulse: pulse.into(), conductance_us, direction: None }
    };
    data.add_pulses((0..100).map(reading).collect()).unwrap();
    let Fit { device, scores, .. } = fitted(data);
    let [set, reset] = steps(&device);
    assert_eq!((device.min_conductance_us, device.max_conductance_us), (1.0, 30.0));
    assert_near(set.at(10.0, 0.0), 2.0, 0.01);
    assert_near(reset.at(21.0, 0.0), -2.0, 0.01);
    assert_eq!(scores[0].held_out, "pulses");
    assert!(device.sources.of("programming").note.contains("assumed to mirror"));
}

#[test]
fn quantiles_keep_a_skewed_step() {
    let change = |from: f64, probability: f64| (200.0 - from) / 50.0 * probability.powi(2);
    let column = |at: i32| {
        let from_us = f64::from(100 + 2 * at);
        let probabilities = (0..=100).map(|rank| f64::from(rank) / 100.0);
        let to_us = probabilities.map(|share| (share, from_us + change(from_us, share))).collect();
        StepQuantiles { from_us, to_us }
    };
    let mut data = Measurements::default();
    data.add_steps((0..=40).map(column).collect());
    let Fit { device, scores, .. } = fitted(data);
    let [set, reset] = steps(&device);
    for probability in [0.1, 0.5, 0.9] {
        let (z, expected) = (Normal::ppf(probability, 0.0, 1.0) as f32, change(125.0, probability));
        assert_near(set.at(125.0, z), expected as f32, 1e-3);
        assert_near(reset.at(155.0, -z), -expected as f32, 1e-3);
    }
    assert!(scores[0].held_out_rmse_us.unwrap() < 0.02);
}

#[test]
fn retention_gives_the_shift_and_spread_at_times_that_differ_between_cells() {
    let law = |us: f64, time_s: f64| (-0.01 * us * time_s.ln(), (0.1 + us / 500.0) * time_s.ln());
    let (mut rng, mut data) = (Rng::seed_from_u64(2), Measurements::default());
    for _ in 0..5000 {
        let (us, z): (f64, f64) = (rng.random_range(20.0..200.0), rng.sample(StandardNormal));
        let later = [10.0, 1e3, 1e5].map(|time_s| {
            let time_s = time_s * rng.random_range(0.9..1.1);
            let (shift, spread) = law(us, time_s);
            (7.0 + time_s, us + shift + spread * z)
        });
        data.add_retention([&later[..], &[(7.0, us)]].concat()).unwrap();
    }
    let Fit { device, scores, .. } = fitted(data);
    for (us, time_s) in [(50.0, 10.0), (100.0, 1e4), (170.0, 1e5)] {
        let (shift, spread) = device.drift.as_ref().unwrap().at(time_s).shift_and_spread(us as f32);
        let expected = law(us, time_s);
        assert_near(shift, expected.0 as f32, 0.05 * -expected.0 as f32);
        assert_near(spread, expected.1 as f32, 0.1 * expected.1 as f32);
    }
    assert!(scores.iter().all(|score| score.held_out_rmse_us < score.baseline_rmse_us));
}

#[test]
fn every_base_keeps_its_shape_on_another_range() {
    for (name, _) in Analog::BUILT_IN {
        let (base, mut data) = (Analog::load(name).unwrap(), Measurements::default());
        data.add_retention(vec![(0.0, 150.0), (1.0, 149.0)]).unwrap();
        let span = base.max_conductance_us - base.min_conductance_us;
        let range = [100.0, 100.0 + 10.0 * f64::from(span)];
        let device = fit(data, &base, Some(range), "").unwrap().device;
        assert_near(device.tolerance_us, 10.0 * base.tolerance_us, 1e-4);
        let noise = base.read_noise.at(base.min_conductance_us + 0.3 * span);
        assert_near(device.read_noise.at(100.0 + 3.0 * span), 10.0 * noise, 0.1 * noise);
    }
}
