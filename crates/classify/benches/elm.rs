//! One fit and a batch of predictions, at the size of the workload classifier.

use divan::Bencher;
use nonvol_classify::{Classifier, Dataset, Predictor, Training, whales::Pod};

const ROWS: usize = 16_000;

fn data() -> Dataset {
    let mut data = Dataset::new(20, 4);
    for row in 0..ROWS {
        let features: [f32; 20] = std::array::from_fn(|i| ((row * (i + 3)) as f32).sin());
        data.push(&features, (features[0] * 1.9 + 2.0) as u8);
    }
    data
}

fn trained(data: &Dataset) -> Classifier {
    let training = Training { pod: Pod { whales: 1, rounds: 0 }, ..Training::default() };
    Classifier::train(data, &training, &|| ())
}

#[divan::bench(sample_count = 10)]
fn train_one_whale(bencher: Bencher) {
    bencher.with_inputs(data).bench_refs(|data| trained(data));
}

#[divan::bench(sample_count = 20)]
fn predict(bencher: Bencher) {
    let data = data();
    let classifier = trained(&data);
    bencher.counter(ROWS).bench(|| classifier.predict(data.rows()));
}

fn main() {
    divan::main();
}
