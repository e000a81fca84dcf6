//! Trains and compares classifiers. It knows rows of features, and nothing of memory.
//!
//! ```
//! use nonvol_classify::{Classifier, Confusion, Dataset, Predictor, Training};
//!
//! let mut data = Dataset::new(1, 2);
//! for x in -100..100 {
//!     data.push(&[x as f32], u8::from(x > 20));
//! }
//! let training = Training { hidden: 16, ridge: Some(0.01), ..Training::default() };
//! let classifier = Classifier::train(&data, &training, &|| ());
//! let confusion = Confusion::of(2, data.labels(), &classifier.predict(data.rows()));
//! assert!(confusion.accuracy() > 0.95);
//! ```

mod classifier;
pub mod comparison;
mod confusion;
mod dataset;
mod landmarks;
mod layout;
pub mod models;
mod ridge;
mod trial;
pub mod whales;

pub use classifier::{Classifier, Training};
pub use confusion::Confusion;
pub use dataset::Dataset;
pub use nonvol_elm::{MAX_CLASSES, MAX_FEATURES};
pub use trial::Trial;

/// A trained classifier.
pub trait Predictor: Send + Sync {
    /// The class of each row of features.
    fn predict(&self, rows: &[f32]) -> Vec<u8>;

    /// The bytes that its numbers take.
    fn bytes(&self) -> usize;
}
