//! Every classifier, on problems whose answer is known.

use nonvol_classify::comparison::{Samples, Score, Split};
use nonvol_classify::models::{self, Search};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use std::sync::atomic::{AtomicUsize, Ordering};

const SEARCH: Search = Search { budget: 8, seed: 3 };

fn samples(rows: &[([f32; 3], f32, u32)], classes: usize) -> Samples {
    Samples {
        width: 3,
        rows: rows.iter().flat_map(|row| row.0).collect(),
        outcomes: rows.iter().map(|row| row.1).collect(),
        programs: rows.iter().map(|row| row.2).collect(),
        earlier: None,
        classes,
        cut: None,
    }
}

fn learners() -> Vec<models::Named> {
    models::ALL.iter().filter(|model| model.tune.is_some()).copied().collect()
}

fn compare(samples: &Samples, split: Split) -> Vec<Score> {
    samples.compare(&learners(), &samples.folds(split, 0), SEARCH, &|| ())
}

/// Two boxes that overlap by a fifth, one with nine times the rows. The best balanced accuracy is
/// 90 %, and a model that ignored the sizes would miss the small class's part of the overlap.
#[test]
fn each_nears_the_best_score_with_the_same_budget_at_any_thread_count() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let row = |at| {
        let (class, [x, noise]) = (f32::from(at % 10 == 0), rng.random::<[f32; 2]>());
        ([5e4 + 1e3 * (x + 0.8 * class), noise, 7.0], class, 0)
    };
    let samples = samples(&(0..2000).map(row).collect::<Vec<_>>(), 2);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let (folds, candidates) = (samples.folds(Split::Random, 0), AtomicUsize::new(0));
        let step = || _ = candidates.fetch_add(1, Ordering::Relaxed);
        let scores = pool.install(|| samples.compare(&learners(), &folds, SEARCH, &step));
        assert_eq!(candidates.into_inner(), learners().len() * SEARCH.budget);
        scores.into_iter().map(|score| score.confusion).collect::<Vec<_>>()
    });
    assert_eq!(one, three);
    for (model, confusion) in learners().iter().zip(one) {
        assert_eq!((confusion.support(0), confusion.support(1)), (540, 60));
        let score = confusion.balanced_accuracy();
        assert!((0.85..0.95).contains(&score), "{}: {score}", model.name);
    }
}

/// Each program has one class, so a model that got a row right would have seen its program.
#[test]
fn a_program_that_is_held_out_teaches_nothing() {
    let rows: Vec<_> = (0..21).map(|at| ([(at % 3) as f32; 3], (at % 3) as f32, at % 3)).collect();
    for score in compare(&samples(&rows, 3), Split::Program) {
        assert_eq!((score.confusion.total(), score.confusion.accuracy()), (21, 0.0));
    }
}

#[test]
fn thresholds_come_from_the_training_rows() {
    let rows = [1.0, 3.0, 10.0, 30.0].map(|outcome| ([0.0; 3], outcome, u32::from(outcome > 5.0)));
    let mean = |outcomes: &[f32]| vec![outcomes.iter().sum::<f32>() / outcomes.len() as f32];
    let samples = Samples { cut: Some(mean), earlier: Some(vec![15.0; 4]), ..samples(&rows, 2) };
    let (last, folds) = (models::ALL.last().unwrap(), samples.folds(Split::Program, 0));
    // The first program is cut at 20 and the second at 2.
    let scores = samples.compare(&[*last], &folds, SEARCH, &|| ());
    assert_eq!(scores[0].confusion.counts, [[2, 0], [0, 2]]);
}

#[test]
fn degenerate_rows_all_get_a_class() {
    let values = [0.0, f32::NAN, 1e30, -1e30, 1e-40, 1.0];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for count in [2, 3, 5, 9] {
        let mut row = |at: u32| {
            let features = [(); 3].map(|()| values[rng.random_range(0..count.min(6)) as usize]);
            (features, rng.random_range(0..3) as f32, at % 2)
        };
        let samples = samples(&(0..count).map(&mut row).collect::<Vec<_>>(), 4);
        for score in compare(&samples, Split::Program) {
            assert_eq!(
                (score.confusion.total(), score.confusion.sensitivity(3).is_nan()),
                (count.into(), true)
            );
            assert!(score.confusion.counts.iter().all(|row| row[3] == 0));
        }
    }
}

/// The class follows from the first feature, whose limits lie close together. The second names the
/// program, and each program keeps mostly to one class, so it misleads on the one held out.
#[test]
fn the_machines_learn_narrow_classes_and_not_their_programs() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let row = |at: u32| {
        let (program, [place, name, noise]) = (at % 6, rng.random::<[f32; 3]>());
        let class = if noise < 0.8 { program % 3 } else { rng.random_range(0..3) };
        let energy = match class {
            0 => 12.7 - 12.0 * place.powi(3),
            1 => 12.7 + 0.2 * place,
            _ => 12.9 + 0.5 * place,
        };
        ([energy, program as f32 + 0.1 * name, rng.random()], class as f32, program)
    };
    let samples = samples(&(0..1800).map(row).collect::<Vec<_>>(), 3);
    let (machines, folds) = (&models::ALL[..3], samples.folds(Split::Program, 0));
    for (model, score) in machines.iter().zip(samples.compare(machines, &folds, SEARCH, &|| ())) {
        let score = score.confusion.balanced_accuracy();
        assert!(score > 0.9, "{}: {score}", model.name);
    }
}
