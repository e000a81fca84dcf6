//! Gathers labelled samples from traces, and fits a model to them.

use super::model::{Feature, Thresholds, VERSION};
use super::{Class, FEATURES, Model, Sample, Sampling, Scores};
use crate::controller::{Controller, Watch};
use crate::{Error, reservoir::Reservoir};
use nonvol_classify::{Classifier, Dataset, Training, comparison::Samples};
use nonvol_trace::Reader;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The most samples kept from one trace. A longer trace gives a uniform choice of this many.
const MOST: usize = 100_000;

const TOO_FEW: &str = "too few pages change in two whole epochs running to learn from; \
                       use longer traces or a shorter epoch";

/// The samples of one trace whose next epoch is whole.
pub struct Examples {
    name: String,
    sampling: Sampling,
    samples: Vec<Sample>,
}

impl Examples {
    /// Reads a trace. A model fitted to it will list it as `name`.
    pub fn gather(
        trace: &mut Reader,
        name: String,
        sampling: Sampling,
        seed: u64,
    ) -> Result<Self, Error> {
        let mut samples = Reservoir::new(MOST);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        super::require_data(trace)?;
        Controller::new(Watch::Samples(sampling), 0).run(trace, |batch| {
            for sample in batch.samples.iter().filter(|_| batch.whole) {
                samples.offer(sample, &mut rng);
            }
            Ok(())
        })?;
        Ok(Self { name, sampling, samples: samples.kept })
    }

    /// Fits a model to traces that were sampled alike, and calls `step` after each whale is scored.
    ///
    /// A random tenth of the samples is kept out of the fit, and gives the scores. The error is
    /// for samples that leave nothing to learn.
    pub fn train(
        all: &[Self],
        training: &Training,
        step: &(dyn Fn() + Sync),
    ) -> Result<(Model, Scores), &'static str> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(training.seed);
        let samples = all.iter().flat_map(|examples| &examples.samples).cloned();
        let (mut held_out, fitting): (Vec<_>, Vec<_>) =
            samples.partition(|_| rng.random_ratio(1, 10));

        let thresholds_pj =
            Thresholds::of(fitting.iter().map(|sample| sample.next_energy)).ok_or(TOO_FEW)?;
        let mut data = Dataset::new(FEATURES.len(), Class::ALL.len());
        for sample in fitting {
            data.push(&sample.features, thresholds_pj.class(sample.next_energy) as u8);
        }
        let model = Model {
            version: VERSION,
            trained_on: all.iter().map(|examples| examples.name.clone()).collect(),
            sampling: all[0].sampling,
            thresholds_pj,
            features: (0..FEATURES.len()).map(Feature).collect(),
            classifier: Classifier::train(&data, training, step),
        };
        model.classifier.elm().check()?;
        model.forecast(&mut held_out);
        let mut scores = Scores::default();
        held_out.iter().for_each(|sample| scores.add(&model, sample));
        Ok((model, scores))
    }

    /// The samples of traces that were sampled alike, for comparing classifiers. Each trace comes
    /// with the number of its program. The error is for samples that leave nothing to learn.
    pub fn pool(all: &[(Self, u32)]) -> Result<Samples, &'static str> {
        let samples = all.iter().flat_map(|(examples, _)| &examples.samples);
        Thresholds::of(samples.clone().map(|sample| sample.next_energy)).ok_or(TOO_FEW)?;
        Ok(Samples {
            width: FEATURES.len(),
            rows: samples.clone().flat_map(|sample| sample.features).collect(),
            programs: all.iter().flat_map(|(trace, at)| vec![*at; trace.count()]).collect(),
            outcomes: samples.clone().map(|sample| sample.next_energy).collect(),
            earlier: Some(samples.map(|sample| sample.energy).collect()),
            classes: Class::ALL.len(),
            cut: Some(Class::limits),
        })
    }

    /// The number of samples.
    pub fn count(&self) -> usize {
        self.samples.len()
    }
}
