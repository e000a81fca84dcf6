//! Tiled matrices against plain sums, closed forms and noise that is drawn for every cell.

use nonvol_crossbar::{Effect, MatrixOptions, Product, Residual, TiledMatrix};
use nonvol_device::{Analog, Curve, Device};
use proptest::{prelude::*, test_runner::RngSeed};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

const DAY: f64 = 86_400.0;

fn normal(count: usize, seed: u64) -> Vec<f32> {
    Xoshiro256PlusPlus::seed_from_u64(seed).sample_iter(StandardNormal).take(count).collect()
}

fn only(effects: &[Effect]) -> MatrixOptions {
    let without = Effect::all().iter().copied().filter(|it| !effects.contains(it)).collect();
    MatrixOptions { without, ..MatrixOptions::default() }
}

fn matrix(device: &str, weights: &[f32], rows: usize, options: &MatrixOptions) -> TiledMatrix {
    let device = Analog::load(device).unwrap();
    TiledMatrix::new(&device, weights, rows, weights.len() / rows, options, 5).unwrap()
}

fn multiply(matrix: &mut TiledMatrix, inputs: &[f32]) -> Vec<f32> {
    let mut outputs = vec![f32::NAN; inputs.len() / matrix.rows() * matrix.columns()];
    matrix.multiply(inputs, &mut outputs).unwrap();
    outputs
}

fn plain(weights: &[f32], rows: usize, inputs: &[f32]) -> Vec<f64> {
    let columns = weights.len() / rows;
    let sum = |x: &[f32], j| (0..rows).map(|i| f64::from(x[i] * weights[i * columns + j])).sum();
    inputs.chunks(rows).flat_map(|x| (0..columns).map(move |j| sum(x, j))).collect()
}

fn error(outputs: &[f32], exact: &[f64]) -> f64 {
    Residual::new(outputs, exact).relative_error.unwrap()
}

fn mean_and_deviation(values: impl IntoIterator<Item = f32>) -> (f64, f64) {
    let values: Vec<f64> = values.into_iter().map(f64::from).collect();
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (squares / values.len() as f64).sqrt())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_tiling_without_effects_gives_the_plain_product(
        (rows, columns, vectors) in (1..70usize, 1..70usize, 0..60usize),
        (tile_rows, tile_columns, slices) in (1..80usize, 1..80usize, 1..=8u32),
        (device, column_scales, seed) in (0..5usize, any::<bool>(), 0..999u64),
    ) {
        let (weights, inputs) = (normal(rows * columns, seed), normal(vectors * rows, !seed));
        let options = MatrixOptions {
            tile_rows: Some(tile_rows),
            tile_columns: Some(tile_columns),
            slices: Some(slices),
            column_scales,
            time: Some(DAY),
            ..only(&[])
        };
        let mut matrix = matrix(Analog::BUILT_IN[device].0, &weights, rows, &options);
        let exact = plain(&weights, rows, &inputs);
        prop_assert!(error(&multiply(&mut matrix, &inputs), &exact) < 2e-6);
        prop_assert!(matrix.weights().iter().zip(&weights).all(|(a, b)| (a - b).abs() < 1e-5));
        let product = Product { weights: &weights, rows, columns, inputs: &inputs, samples: None };
        prop_assert!(product.exact()?.iter().zip(exact).all(|(a, b)| (a - b).abs() < 1e-5));
    }

    #[test]
    fn slices_add_up_to_the_rounded_weight(bits in 1..=12u32, slices in 1..=12u32, seed: u64) {
        let (slices, weight_bits) = (Some(slices.min(bits)), Some(bits));
        let weights = normal(200, seed);
        let step = weights.iter().fold(0f32, |peak, w| peak.max(w.abs())) / ((1 << bits) - 1) as f32;
        let options = MatrixOptions { slices, weight_bits, ..MatrixOptions::default() };
        for (held, weight) in matrix("ideal", &weights, 10, &options).weights().iter().zip(weights) {
            let level = held / step;
            prop_assert!((level - level.round()).abs() < 2e-3 && (level - weight / step).abs() < 0.502);
        }
    }
}

#[test]
fn ideal_is_plain_and_the_others_are_near_it_at_any_scale_without_clipping() {
    for (device, most) in
        [("ideal", 1e-6), ("rram", 0.2), ("rram-relaxing", 0.4), ("pcm", 0.25), ("flash", 0.1)]
    {
        for (offset, scale) in [(0.0, 1.0), (3.0, 1e-15), (-1.0, 1e15)] {
            let shift = |values: Vec<f32>| values.iter().map(|it| (it + offset) * scale).collect();
            let (weights, inputs): (Vec<_>, Vec<_>) =
                (shift(normal(300 * 40, 1)), shift(normal(3000, 2)));
            let mut matrix = matrix(device, &weights, 300, &MatrixOptions::default());
            let error = error(&multiply(&mut matrix, &inputs), &plain(&weights, 300, &inputs));
            let usage = matrix.usage();
            assert!(error < most && error > most / 100.0, "{device} {offset}: {error}");
            assert_eq!(
                (usage.clipped_inputs, usage.clipped_outputs, usage.repeated_mvms),
                (0, 0, 0)
            );
        }
    }
}

#[test]
fn one_draw_for_a_column_has_the_mean_and_variance_of_a_draw_for_every_cell() {
    const READS: usize = 20_000;
    let (weights, x) = (normal(5 * 18, 3), [1.0, -2.0, 3.0, 0.0, -0.5]);
    let peak = weights.iter().fold(0f32, |peak, w| peak.max(w.abs()));
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(4);
    for name in ["rram", "pcm", "flash"] {
        let options = only(&[Effect::Programming, Effect::ReadNoise]);
        let (device, mut matrix) =
            (Analog::load(name).unwrap(), matrix(name, &weights, 5, &options));
        let (map, reads) =
            (matrix.cell_map(0).unwrap(), multiply(&mut matrix, &x.repeat(READS / 2)));
        let reads =
            [reads, (0..READS / 2).flat_map(|_| multiply(&mut matrix, &x)).collect()].concat();
        let per_us = peak / (device.max_conductance_us - device.min_conductance_us);
        for j in [0, 15, 17] {
            let mut read = |held: Option<f32>| {
                let g = held.unwrap();
                g + device.reading(1.0).variances([g], [g])[0].sqrt()
                    * rng.sample::<f32, _>(StandardNormal)
            };
            let mut pair = |i: usize| read(map.positive_us[i][j]) - read(map.negative_us[i][j]);
            let slow = (0..READS).map(|_| (0..5).map(|i| x[i] * pair(i) * per_us).sum());
            let (slow, fast) =
                (mean_and_deviation(slow), mean_and_deviation(reads.chunks(18).map(|y| y[j])));
            // Both limits are four standard errors of the difference.
            assert!((fast.0 - slow.0).abs() < 0.04 * slow.1, "{name} {fast:?} {slow:?}");
            assert!((fast.1 / slow.1 - 1.0).abs() < 0.028, "{name} {fast:?} {slow:?}");
        }
    }
}

#[test]
fn the_variances_of_cells_add_by_the_squares_of_their_drives() {
    let read_noise = Curve::Table { at_us: vec![0.0, 24.0], values: vec![0.0, 0.3] };
    let device = Analog { read_noise, max_conductance_us: 24.0, ..Analog::load("ideal").unwrap() };
    let options = MatrixOptions::default();
    let mut matrix = TiledMatrix::new(&device, &[8.0, 16.0, 24.0], 3, 1, &options, 0).unwrap();
    let (_, deviation) =
        mean_and_deviation(multiply(&mut matrix, &[1.0, -2.0, 3.0].repeat(200_000)));
    assert!((deviation.powi(2) - 0.98).abs() < 0.012, "{deviation}");
}

#[test]
fn cells_have_the_published_mean_and_spread_at_each_time() {
    for (name, target, time, mean, spread) in [
        ("rram-relaxing", 10.0, 1.0, 10.0, 2.2583),
        ("rram-relaxing", 20.0, DAY, 20.0, 3.9090),
        ("pcm", 12.5, 0.0, 12.5, 0.9527),
        // With ν ~ N(0.049, 0.008²) and L = ln 4321, the factor is log-normal with σ = 0.008·L.
        ("pcm", 12.5, DAY, 8.2940 * 1.002_245, 0.8450),
        ("flash", 8.0, 0.0, 8.0, 0.1967),
        ("flash", 8.0, 5.0 * DAY, 7.848, 0.3379),
    ] {
        // The cells that subtract are measured alone in the second row, and taken out.
        let (low, high) = Analog::load(name).unwrap().window();
        let mut weights = [vec![target - low; 40_000], vec![0.0; 40_000]].concat();
        weights[0] = high - low;
        let options = MatrixOptions { no_drift_compensation: true, ..MatrixOptions::default() };
        let mut matrix = matrix(name, &weights, 2, &options);
        matrix.set_time(time).unwrap();
        let held = matrix.weights();
        let pairs = mean_and_deviation(held[1..40_000].iter().copied());
        let zeros = mean_and_deviation(held[40_000..].iter().copied());
        let found = (pairs.1.powi(2) - zeros.1.powi(2) / 2.0).sqrt();
        assert!((found / spread - 1.0).abs() < 0.015, "{name} {time}: {found}");
        // Their mean is a little above the least conductance, since none is negative.
        let excess = mean - f64::from(low) - pairs.0;
        assert!(excess > -0.03 && excess < 0.03 + 0.55 * zeros.1, "{name} {time}: {excess}");
    }
}

#[test]
fn compensation_undoes_the_common_part_of_drift() {
    let (weights, inputs) = (normal(64 * 64, 1), normal(640, 2));
    let exact = plain(&weights, 64, &inputs);
    let [with, without] = [false, true].map(|no_drift_compensation| {
        let options =
            MatrixOptions { time: Some(DAY), no_drift_compensation, ..only(&[Effect::Drift]) };
        error(&multiply(&mut matrix("pcm", &weights, 64, &options), &inputs), &exact)
    });
    assert!(with < 0.13 && (0.33..0.42).contains(&without), "{with} {without}");
}

#[test]
fn converters_round_clip_and_count() {
    let options = MatrixOptions {
        input_range: Some(2.0),
        output_range: Some(1.5),
        output_bits: Some(5),
        tile_columns: Some(1),
        ..only(&[Effect::InputConverter, Effect::OutputConverter])
    };
    let mut matrix = matrix("rram", &[4.0, 4.0, 4.0, -2.0], 2, &options);
    let outputs = multiply(&mut matrix, &[-0.6, 0.0, 9.0, 2.0, 0.4, -2.0, 0.0, 0.0]);
    // The drives are (−9/31, 0), (1, 1), (6/31, −1) and none, and the outputs have steps of 0.1.
    let expected = [-0.3, -0.3, 1.5, 0.5, -0.8, 0.7, 0.0, 0.0];
    assert!(outputs.iter().zip(expected).all(|(y, u)| (y - 8.0 * u).abs() < 1e-5), "{outputs:?}");
    let usage = matrix.usage();
    assert_eq!((usage.clipped_inputs, usage.clipped_outputs), (1, 1));
    // Only the vector with both signs takes two phases, and the two arrays work side by side.
    assert_eq!((usage.mvms, usage.macs, usage.product_ns.0), (8, 16, 24_000.0));
    assert!((usage.energy_pj.0 - 16.0 * 0.181 - 60.0 * usage.pulses as f64).abs() < 1e-9);
}

#[test]
fn a_product_that_would_clip_is_repeated_until_a_range_is_calibrated() {
    let signs: Vec<f32> = [1.0, -1.0].repeat(50);
    let mut matrix =
        matrix("pcm", &signs, 100, &only(&[Effect::InputConverter, Effect::OutputConverter]));
    assert!((multiply(&mut matrix, &signs)[0] - 100.0).abs() < 0.3);
    assert_eq!((matrix.usage().mvms, matrix.usage().repeated_mvms), (3, 2));

    matrix.calibrate(&[&signs[..10], &[0.0; 90]].concat()).unwrap();
    let doubled: Vec<_> = signs.iter().map(|sign| 2.0 * sign).collect();
    assert!((multiply(&mut matrix, &doubled)[0] - 11.0).abs() < 1e-4);
    assert_eq!((matrix.usage().clipped_inputs, matrix.usage().clipped_outputs), (100, 1));
}

#[test]
fn wires_give_the_conductances_of_the_worked_example() {
    let device = Analog { max_conductance_us: 400.0, ..Analog::load("ideal").unwrap() };
    let options = MatrixOptions { wire_ohms: Some(100.0), ..MatrixOptions::default() };
    for sign in [1.0, -1.0] {
        let weights = [100.0, 200.0, 300.0, 400.0].map(|weight| sign * weight);
        let mut matrix = TiledMatrix::new(&device, &weights, 2, 2, &options, 0).unwrap();
        let exact = [45.62928, 69.53715].map(|current| f64::from(sign) * current);
        assert!(error(&multiply(&mut matrix, &[0.2, 0.1]), &exact) < 1e-6);
    }
}

#[test]
fn programming_again_wears_the_same_cells() {
    let options = MatrixOptions { endurance: Some(8.0), ..MatrixOptions::default() };
    let (weights, inputs) = (normal(900, 1), normal(300, 2));
    let mut matrix = matrix("flash", &weights, 30, &options);
    let fresh = error(&multiply(&mut matrix, &inputs), &plain(&weights, 30, &inputs));
    matrix.program(&weights).unwrap();
    assert_eq!((matrix.usage().most_writes, matrix.usage().cell_writes), (1, 1800));
    (2..20).chain([1]).for_each(|seed| matrix.program(&normal(900, seed)).unwrap());
    let worn = error(&multiply(&mut matrix, &inputs), &plain(&weights, 30, &inputs));
    assert!(worn > 10.0 * fresh && matrix.usage().stuck_cells > 900, "{fresh} {worn}");
}

#[test]
fn the_effect_that_is_made_large_is_blamed() {
    let (weights, inputs) = (normal(2500, 1), normal(1000, 2));
    let product =
        Product { weights: &weights, rows: 50, columns: 50, inputs: &inputs, samples: None };
    let usual = MatrixOptions::default;
    for (device, options, cause) in [
        ("rram", usual(), Effect::Programming),
        (
            "rram",
            MatrixOptions { without: vec![Effect::Programming], ..usual() },
            Effect::ReadNoise,
        ),
        ("pcm", MatrixOptions { time: Some(1e9), ..usual() }, Effect::Drift),
        ("rram", MatrixOptions { stuck_high: Some(0.05), ..usual() }, Effect::Stuck),
        ("rram", MatrixOptions { endurance: Some(1.0), ..usual() }, Effect::Wear),
        ("rram", MatrixOptions { weight_bits: Some(2), ..usual() }, Effect::WeightRounding),
        ("rram", MatrixOptions { input_bits: Some(1), ..usual() }, Effect::InputConverter),
        ("rram", MatrixOptions { output_bits: Some(3), ..usual() }, Effect::OutputConverter),
        ("rram", MatrixOptions { output_noise: Some(1.0), ..usual() }, Effect::OutputNoise),
        ("rram", MatrixOptions { wire_ohms: Some(200.0), ..usual() }, Effect::Wires),
    ] {
        let errors = product.error_by_effect(&Analog::load(device).unwrap(), &options, 0).unwrap();
        assert_eq!(errors[0].0, cause, "{errors:?}");
    }
    assert_eq!(product.error_by_effect(&Analog::load("ideal").unwrap(), &usual(), 0), Ok(vec![]));
}

#[test]
fn threads_do_not_change_the_result() {
    let (weights, inputs) = (normal(100 * 100, 1), normal(100 * 200, 2));
    let options =
        MatrixOptions { tile_rows: Some(40), tile_columns: Some(40), ..Default::default() };
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| multiply(&mut matrix("pcm", &weights, 100, &options), &inputs))
    });
    assert_eq!(one, three);
}

#[test]
fn bad_input_is_named() {
    let (rram, usual) = (Analog::load("rram").unwrap(), MatrixOptions::default);
    let new = |weights: &[f32], rows, options| {
        TiledMatrix::new(&rram, weights, rows, 2, &options, 0).err()
    };
    let mut good = matrix("rram", &[1.0; 4], 2, &usual());
    for (error, message) in [
        (new(&[0.0, 0.0, f32::NAN, 0.0], 2, usual()), "`weights[1, 0]` is NaN"),
        (new(&[0.0; 3], 2, usual()), "`weights` has 3 values"),
        (new(&[], 0, usual()), "must number 1 to"),
        (new(&[], usize::MAX, usual()), "must number 1 to"),
        (
            new(&[0.0; 4], 2, MatrixOptions { input_range: Some(0.0), ..usual() }),
            "`input_range` is 0",
        ),
        (
            new(&[0.0; 4], 2, MatrixOptions { output_range: Some(0.0), ..usual() }),
            "`output_range` is 0",
        ),
        (
            new(&[0.0; 4], 2, MatrixOptions { output_bits: Some(0), ..usual() }),
            "`output_bits` must",
        ),
        (new(&[0.0; 4], 2, MatrixOptions { slices: Some(9), ..usual() }), "`slices` is 9"),
        (
            good.multiply(&[0.0, 0.0, 0.0, f32::NEG_INFINITY], &mut [0.0; 4]).err(),
            "`inputs[1, 1]` is -inf",
        ),
        (good.multiply(&[0.0; 3], &mut [0.0; 4]).err(), "not whole vectors of 2"),
        (good.multiply(&[0.0; 2], &mut [0.0; 4]).err(), "`outputs` has 4 values"),
        (good.calibrate(&[0.0; 2]).err(), "a range of zero"),
        (good.set_time(-1.0).err(), "`time` is -1"),
    ] {
        assert!(error.as_ref().unwrap().to_string().contains(message), "{error:?}");
    }
    assert_eq!(good.usage().mvms, 0);
    assert_eq!(multiply(&mut matrix("rram", &[0.0; 4], 2, &usual()), &[1.0, 2.0]), [0.0; 2]);
}

/// Inputs on the levels of a signed converter: `vectors` random ones, then one at full scale.
fn levels(bits: u32, rows: usize, vectors: usize) -> Vec<f32> {
    let top = ((1 << (bits - 1)) - 1) as f32;
    let level = |value: &f32| (value.clamp(-1.0, 1.0) * top).round() / top;
    [normal(rows * vectors, 2).iter().map(level).collect(), vec![1.0; rows]].concat()
}

#[test]
fn a_vector_alone_and_in_a_batch_meets_the_weights_that_the_cells_hold() {
    for (rows, columns, bits) in
        [(70, 37, 7), (71, 15, 7), (701, 16, 9), (33, 49, 15), (40, 20, 16)]
    {
        // Weights near the top, at full drive, would overflow a long sum of integers.
        let mut weights = normal(rows * columns, 1);
        weights.iter_mut().step_by(columns).for_each(|weight| *weight = 5.0);
        let options = MatrixOptions {
            tile_rows: Some(rows),
            input_bits: Some(bits),
            ..only(&[Effect::Programming, Effect::InputConverter])
        };
        let (mut matrix, inputs) = (matrix("pcm", &weights, rows, &options), levels(bits, rows, 8));
        let (map, held) = (matrix.cell_map(0).unwrap(), matrix.weights());
        let cells = map.positive_us.concat().into_iter().zip(map.negative_us.concat());
        for ((positive, negative), held) in cells.zip(&held) {
            assert!((positive.unwrap() - negative.unwrap() - held / 5.0 * 25.0).abs() < 0.55e-3);
        }
        let alone: Vec<_> = inputs.chunks(rows).flat_map(|x| multiply(&mut matrix, x)).collect();
        for outputs in [alone, multiply(&mut matrix, &inputs)] {
            assert!(error(&outputs, &plain(&held, rows, &inputs)) < 1e-6, "{rows} × {columns}");
        }
    }
}

#[test]
fn converted_inputs_meet_the_noise_of_every_cell_in_a_tall_array() {
    const READS: usize = 10_000;
    let (rows, columns) = (91, 21);
    let mut weights = normal(rows * columns, 1);
    weights.iter_mut().step_by(columns).for_each(|weight| *weight = 5.0);
    for (name, bits) in [("pcm", 5), ("pcm", 7), ("pcm", 8), ("pcm", 9), ("rram-relaxing", 7)] {
        let options = MatrixOptions {
            input_bits: Some(bits),
            ..only(&[Effect::Programming, Effect::InputConverter, Effect::ReadNoise])
        };
        let (device, mut matrix) =
            (Analog::load(name).unwrap(), matrix(name, &weights, rows, &options));
        let (map, inputs) = (matrix.cell_map(0).unwrap(), levels(bits, rows, 1));
        let reads = multiply(&mut matrix, &inputs.repeat(READS));
        let per_us = 5.0 / (device.max_conductance_us - device.min_conductance_us);
        let cell = |g: Option<f32>| device.reading(1.0).variances([g.unwrap()], [g.unwrap()])[0];
        for (at, x) in (0..).step_by(columns).zip(inputs.chunks(rows)) {
            for j in 0..columns {
                let pair = |i: usize| cell(map.positive_us[i][j]) + cell(map.negative_us[i][j]);
                let variance: f32 = (0..rows).map(|i| (x[i] * per_us).powi(2) * pair(i)).sum();
                let (_, found) = mean_and_deviation(reads.chunks(2 * columns).map(|y| y[at + j]));
                // The limit is four standard errors.
                let ratio = found / f64::from(variance).sqrt();
                assert!((ratio - 1.0).abs() < 0.028, "{name} {bits} {j}: {ratio}");
            }
        }
    }
}
