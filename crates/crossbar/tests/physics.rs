//! The array against sums done by hand and the devices' published statistics.

use fearless_simd::{Level, dispatch};
use nonvol_crossbar::{Block, Crossbar, Layout, Settings, TiledMatrix};
use nonvol_device::{Analog, Device};
use proptest::{prelude::*, test_runner::RngSeed};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const EXACT: Settings = Settings {
    weight_limit: 1.0,
    gains: None,
    output_noise: 0.0,
    read_noise: false,
    exact_writes: true,
    retry_failed: true,
    slack: 1.0,
};

fn array(device: &str, rows: usize, columns: usize, settings: Settings) -> Crossbar {
    let layout = Layout::dense(rows, columns).unwrap();
    Crossbar::new(&Analog::load(device).unwrap(), layout, settings, 7).unwrap()
}

fn mean_and_deviation(values: impl Iterator<Item = f32>) -> (f64, f64) {
    let values: Vec<f64> = values.map(f64::from).collect();
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (squares / values.len() as f64).sqrt())
}

fn uniform_weights(count: usize) -> Vec<f32> {
    Xoshiro256PlusPlus::seed_from_u64(3).random_iter().take(count).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn an_exact_array_multiplies_its_quantised_inputs(
        shapes in prop::collection::vec((0..20usize, 1..50usize, 1..40usize), 1..4),
        seed: u64,
    ) {
        let (mut blocks, mut columns) = (Vec::new(), 0);
        for (top, height, width) in shapes {
            blocks.push(Block { rows: top..top + height, columns: columns..columns + width });
            columns += width;
        }
        let layout = Layout::blocks(&blocks).unwrap();
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut vector = |n| (0..n).map(|_| rng.random_range(-1.0..1.0)).collect::<Vec<f32>>();
        let (x, left, right) = (vector(layout.rows()), vector(layout.rows()), vector(columns));
        let gains = vector(columns);
        let mut weights = layout.arrange(|i, j| 0.5 * ((i * 7 + j * 3) as f32).sin());
        dispatch!(Level::new(), simd => layout.add_outer(simd, &left, &right, &mut weights));

        let settings = Settings { weight_limit: 2.0, gains: Some(gains.clone()), ..EXACT };
        let mut crossbar = Crossbar::new(&Analog::load("rram")?, layout, settings, seed)?;
        crossbar.program(&weights)?;
        let y = crossbar.multiply(&x)?;

        let largest = x.iter().fold(0.0f32, |largest, x| largest.max(x.abs()));
        for block in blocks {
            for j in block.columns {
                let sum: f32 = block.rows.clone().map(|i| {
                    let weight = 0.5 * ((i * 7 + j * 3) as f32).sin() + left[i] * right[j];
                    (x[i] / largest * 31.0).round_ties_even() / 31.0 * largest * weight
                }).sum();
                prop_assert!((y[j] - gains[j] * sum).abs() < 1e-4);
            }
        }
    }
}

#[test]
fn write_verify_takes_the_published_number_of_pulses() {
    let mut crossbar = array("rram", 400, 400, Settings::default());
    let weights = uniform_weights(160_000);
    crossbar.program(&weights).unwrap();
    let [cells, _] = crossbar.cells();
    let (pulses, _) = mean_and_deviation(cells.pulses.iter().map(|&pulses| pulses as f32));
    let errors = cells.conductance_us.iter().zip(&weights).map(|(g, w)| g - (1.0 + 29.0 * w));
    let (_, error) = mean_and_deviation(errors);
    assert!((pulses - 8.5).abs() < 0.1 && (error - 0.665).abs() < 0.01, "{pulses} {error}");
}

#[test]
fn flash_lands_with_its_published_error() {
    let mut crossbar = array("flash", 300, 300, Settings::default());
    crossbar.program(&vec![0.5; 90_000]).unwrap();
    let [cells, _] = crossbar.cells();
    let written = cells.conductance_us.iter().zip(&cells.writes).filter(|(_, n)| **n == 1);
    let (mean, error) = mean_and_deviation(written.map(|(held, _)| *held));
    assert!((mean - 8.0).abs() < 0.003 && (error - 0.1967).abs() < 0.002, "{mean} {error}");
}

#[test]
fn only_cells_out_of_tolerance_are_written() {
    for device in ["rram", "flash"] {
        let mut crossbar = array(device, 20, 20, Settings::default());
        let mut weights = uniform_weights(400);
        weights[77] = 0.9;
        crossbar.program(&weights).unwrap();
        crossbar.take_counts();
        let before = crossbar.cells().clone();
        weights[77] = -0.9;
        crossbar.program(&weights).unwrap();
        assert_eq!(crossbar.counts().cell_writes, 2, "{device}");
        assert_eq!(crossbar.cells()[1].writes[77], before[1].writes[77] + 1);
        assert!((crossbar.weights()[77] + 0.9).abs() < 0.1);
    }
}

#[test]
fn noise_has_the_variance_of_its_cells_and_columns() {
    let gains = Some(vec![3.0; 17]);
    let settings = Settings { read_noise: true, output_noise: 0.02, gains, ..EXACT };
    let mut crossbar = array("flash", 2, 17, settings);
    crossbar.program(&crossbar.layout().arrange(|row, _| [0.5, -0.125][row])).unwrap();
    let reads: Vec<_> = (0..40_000).map(|_| crossbar.multiply(&[31.0, 10.0]).unwrap()).collect();
    let sigma = |g: f64| 0.1258 * (1.0 - (-g / 2.1537).exp()) / 16.0;
    let cells = (31.0 * sigma(8.0)).hypot(10.0 * sigma(2.0));
    for column in [0, 15, 16] {
        let (mean, deviation) = mean_and_deviation(reads.iter().map(|y| y[column]));
        assert!((mean - 3.0 * (15.5 - 1.25)).abs() < 0.02, "{mean}");
        assert!((deviation / (3.0 * cells).hypot(31.0 * 0.02) - 1.0).abs() < 0.012, "{deviation}");
    }
}

#[test]
fn costs_follow_the_pulses_and_products() {
    let rram = Analog::load("rram").unwrap();
    let mut crossbar = array("rram", 3, 5, Settings::default());
    crossbar.program(&uniform_weights(15)).unwrap();
    for inputs in [[1.0, 2.0, 3.0], [1.0, -2.0, 3.0], [0.0; 3]] {
        crossbar.multiply(&inputs).unwrap();
    }
    let counts = crossbar.counts();
    let pulses = f64::from(crossbar.cells().iter().flat_map(|side| &side.pulses).sum::<u32>());
    assert!(pulses > 100.0 && counts.mvms == 3);
    assert!((counts.product_energy(&rram).0 - 45.0 * 0.181).abs() < 1e-9);
    assert_eq!(counts.write_energy(&rram).0, 60.0 * pulses);
    assert_eq!(counts.time(&rram).0, 18_000.0 + 6573.0 * pulses);
}

#[test]
fn a_write_that_cannot_finish_is_counted_as_failed() {
    let device = Analog { tolerance_us: 1e-7, ..Analog::load("rram").unwrap() };
    let layout = Layout::dense(1, 1).unwrap();
    let mut crossbar = Crossbar::new(&device, layout, Settings::default(), 0).unwrap();
    crossbar.program(&[0.5]).unwrap();
    assert_eq!((crossbar.counts().failed_writes, crossbar.counts().pulses), (2, 200));
}

#[test]
fn the_map_puts_each_cell_at_its_crossing() {
    let blocks = [Block { rows: 1..3, columns: 0..17 }, Block { rows: 0..1, columns: 17..18 }];
    let layout = Layout::blocks(&blocks).unwrap();
    let mut crossbar = Crossbar::new(&Analog::load("flash").unwrap(), layout, EXACT, 0).unwrap();
    crossbar.program(&crossbar.layout().arrange(|i, j| (i as f32 - j as f32) / 32.0)).unwrap();
    let map = crossbar.map();
    assert_eq!((map.positive_us[2][1], map.negative_us[2][16]), (Some(0.5), Some(7.0)));
    assert_eq!((map.positive_us[0][3], map.negative_us[0][17]), (None, Some(8.5)));
}

#[test]
fn bad_input_is_named() {
    let mut crossbar = array("rram", 2, 2, Settings::default());
    let nan = crossbar.layout().arrange(|i, j| if (i, j) == (1, 0) { f32::NAN } else { 0.0 });
    for (error, message) in [
        (crossbar.program(&nan).err(), "row 1, column 0 is NaN"),
        (crossbar.program(&[2.0; 4]).err(), "is 2, not a number within ±1"),
        (crossbar.program(&[0.0]).err(), "`weights` has 1 values, and the array needs 4"),
        (crossbar.multiply(&[0.0, f32::INFINITY]).err(), "`inputs[1]` must be a finite"),
        (Layout::dense(0, 3).err(), "at least one row"),
        (Layout::dense(usize::MAX, usize::MAX).err(), "past 16777216 cell pairs"),
    ] {
        assert!(error.as_ref().unwrap().to_string().contains(message), "{error:?}");
    }
    assert_eq!(crossbar.counts().pulses, 0);
}

#[test]
fn cells_written_side_by_side_fare_as_those_written_alone() {
    // The last group of cells is not full.
    let (rows, columns) = (199, 201);
    let mut weights = uniform_weights(rows * columns);
    weights[0] = 1.0;
    for name in ["rram", "pcm", "flash"] {
        let mut alone = array(name, rows, columns, Settings::default());
        let targets = alone.layout().arrange(|i, j| weights[i * columns + j]);
        alone.program(&targets).unwrap();
        let options = nonvol_crossbar::MatrixOptions { time: Some(0.0), ..Default::default() };
        let device = Analog::load(name).unwrap();
        let together = TiledMatrix::new(&device, &weights, rows, columns, &options, 7).unwrap();

        let spread = |held: &[f32], due: &[f32]| {
            mean_and_deviation(held.iter().zip(due).map(|(held, due)| held - due)).1
        };
        let (one, many) = (alone.counts(), together.usage());
        for ratio in [
            many.cell_writes as f64 / one.cell_writes as f64,
            many.pulses as f64 / one.pulses as f64,
            spread(&together.weights(), &weights) / spread(alone.weights(), &targets),
        ] {
            assert!((ratio - 1.0).abs() < 0.02, "{name}: {ratio}");
        }
    }
}
