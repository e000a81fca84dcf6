//! WHEAL's first stage: how hard each page will be written in the next epoch.
//!
//! An epoch is a fixed number of writes. When one ends, each page written in it becomes a row of
//! features, and a [`Model`] predicts the class of the page's write energy in the next epoch.

mod features;
mod model;
mod residence;
mod sampler;
mod scoring;
mod training;
mod trend;

pub use features::FEATURES;
pub use model::Model;
pub use sampler::Sampling;
pub(crate) use sampler::{Sample, Sampler};
pub use scoring::{PagePrediction, Scores};
pub use training::Examples;

use bytemuck::{Pod, Zeroable};
use model::Thresholds;
use nonvol_codec::CLASSES;

/// A page's write energy in one epoch. The last three split the training data's energies evenly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// No energy at all.
    Normal,
    /// The lowest third.
    Medium,
    /// The middle third.
    Heavy,
    /// The highest third.
    VeryHeavy,
}

impl Class {
    /// The name in results.
    pub fn name(self) -> &'static str {
        ["normal", "medium", "heavy", "very-heavy"][self as usize]
    }

    /// The most energy of each class but the last, for these training energies. Too few to cut into
    /// thirds leave only Normal and Medium.
    pub fn limits(energies: &[f32]) -> Vec<f32> {
        let terciles = Thresholds::of(energies.iter().copied());
        terciles.unwrap_or(Thresholds([f32::INFINITY; 2])).limits().into()
    }

    /// The classes, by their number.
    pub const ALL: [Self; CLASSES] = [Self::Normal, Self::Medium, Self::Heavy, Self::VeryHeavy];
}

/// Where the controller gets classes from. The last two are ablations, which show what the
/// classifier is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Classes {
    /// The model's prediction.
    Predicted,
    /// One class for every page: there is one pattern table, and any written page may move.
    Single,
    /// The class that the page will truly have.
    Oracle,
}

impl Classes {
    /// Every source.
    pub const ALL: [Self; 3] = [Self::Predicted, Self::Single, Self::Oracle];

    /// The name in commands and results.
    pub fn name(self) -> &'static str {
        ["predicted", "single", "oracle"][self as usize]
    }
}

/// A page's class for one epoch, from each source of [`Classes`].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Forecast([u8; 3]);

impl Forecast {
    /// For a page that was not written in the epoch before, and so was not classified.
    pub const UNSEEN: Self = Self::new(Class::Normal, Class::Normal);

    pub const fn new(predicted: Class, truth: Class) -> Self {
        Self([predicted as u8, Class::Heavy as u8, truth as u8])
    }

    #[inline(always)]
    pub fn class(self, classes: Classes) -> Class {
        Class::ALL[usize::from(self.0[classes as usize]) % CLASSES]
    }
}

fn require_data(trace: &nonvol_trace::Reader) -> Result<(), crate::Error> {
    trace
        .format()
        .has_data
        .then_some(())
        .ok_or_else(|| crate::Error::no_data(trace.name(), "the classifier"))
}
