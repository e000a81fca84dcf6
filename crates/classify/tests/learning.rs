//! The classifier on problems whose answer is known.

use nonvol_classify::{Classifier, Confusion, Dataset, Predictor, Training, whales::Pod};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Three rings of unequal size, beside a feature of noise and a constant one.
fn rings(seed: u64) -> Dataset {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut data = Dataset::new(4, 3);
    for _ in 0..3000 {
        let [x, y, noise] = rng.random::<[f32; 3]>().map(|unit| 2.0 * unit - 1.0);
        let ring = u8::from(x.hypot(y) > 0.35) + u8::from(x.hypot(y) > 0.8);
        data.push(&[1000.0 + 50.0 * x, y, noise, 7.0], ring);
    }
    data
}

const SMALL: Training =
    Training { hidden: 128, ridge: Some(0.1), pod: Pod { whales: 4, rounds: 3 }, seed: 1 };

#[test]
fn it_learns_rings_and_scores_well_on_fresh_rows() {
    let (classifier, fresh) = (Classifier::train(&rings(1), &SMALL, &|| ()), rings(2));
    let confusion = Confusion::of(3, fresh.labels(), &classifier.predict(fresh.rows()));
    assert!(confusion.balanced_accuracy() > 0.9, "{confusion:?}");
}

#[test]
fn a_seed_gives_one_model_at_any_thread_count() {
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Classifier::train(&rings(1), &SMALL, &|| ()))
    });
    assert_eq!(one, three);
}
