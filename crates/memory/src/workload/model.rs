//! The trained workload classifier, and its file.

use super::{Class, FEATURES, Forecast, Sample, Sampling};
use nonvol_classify::{Classifier, Predictor};
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

/// The version of the model file format.
pub(super) const VERSION: u32 = 1;

/// Predicts a page's class in the next epoch. It is stored as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub(super) version: u32,
    /// The file names of the traces that it was fitted to.
    pub trained_on: Vec<String>,
    pub(crate) sampling: Sampling,
    pub(super) thresholds_pj: Thresholds,
    /// The classifier's inputs. A file that names none uses the first twenty.
    #[serde(default = "first_twenty")]
    pub(super) features: Vec<Feature>,
    pub(super) classifier: Classifier,
}

/// A place in [`FEATURES`], which is stored by its name.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub(super) struct Feature(pub usize);

fn first_twenty() -> Vec<Feature> {
    (0..20).map(Feature).collect()
}

impl TryFrom<String> for Feature {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let place = FEATURES.iter().position(|&known| known == name);
        place.map(Self).ok_or_else(|| format!("unknown feature `{name}`"))
    }
}

impl From<Feature> for &str {
    fn from(feature: Feature) -> Self {
        FEATURES[feature.0]
    }
}

/// The most energy of a Medium page, and of a Heavy one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Thresholds(pub [f32; 2]);

impl Thresholds {
    /// The terciles of those energies that are above zero, if there are at least three.
    pub fn of(energies: impl Iterator<Item = f32>) -> Option<Self> {
        let mut energies: Vec<f32> = energies.filter(|&energy| energy > 0.0).collect();
        energies.sort_by(f32::total_cmp);
        (energies.len() >= 3).then(|| Self([1, 2].map(|n| energies[n * energies.len() / 3 - 1])))
    }

    /// The most energy of each class but the last.
    pub fn limits(self) -> [f32; 3] {
        [0.0, self.0[0], self.0[1]]
    }

    pub fn class(self, energy: f32) -> Class {
        Class::ALL[self.limits().iter().filter(|&&limit| energy > limit).count()]
    }
}

impl Model {
    /// The given model, or else the one that ships with nonvol.
    pub fn or_built_in(model: Option<&Self>) -> &Self {
        static BUILT_IN: LazyLock<Model> = LazyLock::new(|| {
            Model::from_json(include_str!("../../models/wheal.json"))
                .expect("a test opens this model")
        });
        model.unwrap_or_else(|| &BUILT_IN)
    }

    /// Reads a model file's text. An error gives the cause, with its line where there is one.
    pub fn from_json(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let invalid = |error: serde_json::Error| format!("not a workload model: {error}");
        let Versioned { version } = serde_json::from_str(text).map_err(invalid)?;
        if version != VERSION {
            return Err(format!(
                "this is a version {version} model, and nonvol reads version {VERSION}"
            ));
        }
        let model: Self = serde_json::from_str(text).map_err(invalid)?;
        let elm = model.classifier.elm();
        if (elm.scales.len(), elm.offsets.len()) != (model.features.len(), Class::ALL.len()) {
            return Err(
                "a workload model has a scale for each of its features, and 4 classes".into()
            );
        }
        if !(1..=Sampling::MAX_EPOCH).contains(&model.sampling.epoch) {
            return Err(format!("`epoch` must be from 1 to {}", Sampling::MAX_EPOCH));
        }
        Ok(model)
    }

    /// The text of the model's file.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a model holds only numbers and text") + "\n"
    }

    /// The writes in an epoch.
    pub fn epoch(&self) -> u32 {
        self.sampling.epoch
    }

    /// The most energy of a Medium page and of a Heavy one, in picojoules for one epoch.
    pub fn thresholds_pj(&self) -> [f32; 2] {
        self.thresholds_pj.0
    }

    /// The bytes that the classifier's numbers take.
    pub fn bytes(&self) -> usize {
        self.classifier.bytes()
    }

    /// Times one prediction in a batch, on this machine.
    pub fn predict_ns(&self) -> f64 {
        const ROWS: usize = 1024;
        let rows = vec![1.0; ROWS * self.features.len()];
        let start = std::time::Instant::now();
        std::hint::black_box(self.classifier.predict(&rows));
        start.elapsed().as_nanos() as f64 / ROWS as f64
    }

    /// Gives each sample its predicted and its true class.
    pub(crate) fn forecast(&self, samples: &mut [Sample]) {
        let mut rows = Vec::with_capacity(samples.len() * self.features.len());
        for sample in &*samples {
            rows.extend(self.features.iter().map(|feature| sample.features[feature.0]));
        }
        for (sample, predicted) in samples.iter_mut().zip(self.classifier.predict(&rows)) {
            let truth = self.thresholds_pj.class(sample.next_energy);
            sample.forecast = Forecast::new(Class::ALL[usize::from(predicted)], truth);
        }
    }
}
