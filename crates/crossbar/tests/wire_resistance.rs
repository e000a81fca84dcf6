//! Wire resistance against a worked example, closed forms and Kirchhoff's laws at every node.

use faer::{Mat, linalg::solvers::Solve};
use nonvol_crossbar::Wired;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn assert_close(found: &[f64], expected: &[f64], share: f64) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= share * expected.abs(), "{at}: {found} {expected}");
    }
}

fn uneven(cells: usize) -> Vec<f64> {
    (0..cells).map(|at| 1e-4 * ((at * at % 97) as f64).sin().abs()).collect()
}

/// Solves for the voltage of every node at once.
fn brute_force(cells: &[f64], columns: usize, wire_ohm: f64, voltages: &[f64]) -> Vec<f64> {
    let (count, wire) = (cells.len(), wire_ohm.recip());
    let (mut matrix, mut fed) = (Mat::<f64>::zeros(2 * count, 2 * count), Mat::zeros(2 * count, 1));
    let mut link = |a: usize, b: Option<usize>, conductance: f64| {
        matrix[(a, a)] += conductance;
        if let Some(b) = b {
            matrix[(b, b)] += conductance;
            matrix[(a, b)] -= conductance;
            matrix[(b, a)] -= conductance;
        }
    };
    for (at, &cell) in cells.iter().enumerate() {
        link(at, Some(count + at), cell);
        link(at, (at % columns > 0).then(|| at - 1), wire);
        link(count + at, (at + columns < count).then_some(count + at + columns), wire);
    }
    (0..).zip(voltages).for_each(|(row, volts)| fed[(row * columns, 0)] = volts * wire);
    let nodes = matrix.partial_piv_lu().solve(fed);
    (2 * count - columns..2 * count).map(|node| nodes[(node, 0)] * wire).collect()
}

#[test]
fn a_worked_example() {
    let wired = Wired::new(&[100.0, 200.0, 300.0, 400.0], 2, 100e-6).unwrap();
    assert_close(wired.effective_s(), &[92.81482, 177.07438, 270.66320, 341.22269], 1e-7);
    assert_close(&wired.currents(&[0.2, 0.1]).unwrap(), &[45.62928, 69.53715], 1e-7);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::with_cases(60) })]

    #[test]
    fn currents_obey_kirchhoff(
        (rows, columns) in (1..14usize, 1..14usize),
        cells in prop::collection::vec(prop_oneof![1 => Just(0.0), 4 => 1e-6..1e-3], 169),
        voltages in prop::collection::vec(0.01..1.0, 13),
        decades in -3.0..5.0,
    ) {
        let (cells, voltages) = (&cells[..rows * columns], &voltages[..rows]);
        let wire_ohm = 10f64.powf(decades);
        let currents = Wired::new(cells, columns, wire_ohm).unwrap().currents(voltages).unwrap();
        assert_close(&currents, &brute_force(cells, columns, wire_ohm, voltages), 1e-10);
    }
}

#[test]
fn a_lone_cell_is_in_series_with_its_wires_at_any_resistance() {
    let (rows, columns, row, column) = (150, 131, 17, 100);
    let mut cells = vec![0.0; rows * columns];
    cells[row * columns + column] = 3e-5;
    for wire_ohm in [0.0, 1e-300, 1e-12, 1.0, 1e12, 1e300] {
        let mut expected = cells.clone();
        let segments = (column + 1 + rows - row) as f64;
        expected[row * columns + column] = 1.0 / (1.0 / 3e-5 + segments * wire_ohm);
        let wired = Wired::new(&cells, columns, wire_ohm).unwrap();
        assert_close(wired.effective_s(), &expected, 1e-13);
    }
}

/// Along a ladder of series 1 and shunts y, the voltage falls as cosh(θ·d), with cosh θ = 1 + y/2
/// and d the distance to half a segment beyond the open end. Here it falls by up to 125 decades.
#[test]
fn one_row_is_a_ladder() {
    for wire_ohm in [1.0f64, 1e4, 1e20] {
        let (length, cell) = (300, 1e-4f64);
        let shunt = 1.0 / (1.0 / cell + wire_ohm);
        let theta = 2.0 * ((shunt * wire_ohm).sqrt() / 2.0).asinh();
        let level = |node: usize| (theta * ((length - node) as f64 + 0.5)).cosh();
        let mut expected: Vec<_> = (1..=length).map(|at| shunt * level(at) / level(0)).collect();
        let cells = vec![cell; length];
        assert_close(Wired::new(&cells, length, wire_ohm).unwrap().effective_s(), &expected, 1e-11);
        expected.reverse();
        assert_close(Wired::new(&cells, 1, wire_ohm).unwrap().effective_s(), &expected, 1e-11);
    }
}

#[test]
fn swapping_drivers_and_grounds_changes_nothing() {
    let (rows, columns) = (140, 75);
    let mirrored = |matrix: &[f64]| -> Vec<f64> {
        let entry = |at: usize| matrix[(rows - 1 - at % rows) * columns + columns - 1 - at / rows];
        (0..rows * columns).map(entry).collect()
    };
    let cells = uneven(rows * columns);
    let [forward, backward] = [(cells.clone(), columns), (mirrored(&cells), rows)]
        .map(|(cells, columns)| Wired::new(&cells, columns, 20.0).unwrap());
    assert_close(backward.effective_s(), &mirrored(forward.effective_s()), 1e-12);
}

#[test]
fn a_batch_is_its_vectors_at_any_number_of_threads() {
    let (cells, voltages) = (uneven(150 * 90), uneven(150 * 600));
    let [(wired, one), (_, three)] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let wired = Wired::new(&cells, 90, 2.0).unwrap();
            let currents = wired.currents(&voltages).unwrap();
            (wired, currents)
        })
    });
    assert_eq!(one, three);
    assert_close(&one[599 * 90..], &wired.currents(&voltages[599 * 150..]).unwrap(), 1e-13);
}

#[test]
fn unphysical_arrays_are_refused() {
    for (cells, columns, wire_ohm, message) in [
        (vec![], 0, 1.0, "is 0 by 0"),
        (vec![1.0; 4097], 1, 1.0, "is 4097 by 1"),
        (vec![1.0; 3], 2, 1.0, "has 3 values"),
        (vec![1.0, 1.0, -1.0, 1.0], 2, 1.0, "`conductance_s[1][0]` must be"),
        (vec![f64::NAN], 1, 1.0, "`conductance_s[0][0]` must be"),
        (vec![1.0], 1, f64::INFINITY, "`wire_ohm` must be"),
    ] {
        let error = Wired::new(&cells, columns, wire_ohm).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    let wired = Wired::new(&[1.0, 1.0], 1, 1.0).unwrap();
    assert!(wired.currents(&[1.0]).is_err() && wired.currents(&[1.0, f64::NAN]).is_err());
}
