//! The plain extreme learning machine (Huang, Zhu and Siew, 2006): its hidden layer is drawn once.

use super::{Knob, Named, Search, Tuned};
use crate::classifier::{CAUTIOUS_RIDGE, Family};
use crate::{Training, Trial, whales::anywhere};

pub const MODEL: Named = Named { name: "elm", most_rows: None, tune: Some(tune) };

fn tune(trial: &Trial, search: Search) -> Tuned {
    let (mut rng, hidden) = (search.rng(), Training::default().hidden);
    let family = Family::new(trial, hidden, &mut rng);
    let layer = anywhere(family.dimensions(), 1.0, &mut rng);
    let settings = |[ridge, bound]: [Knob; 2]| {
        let bound = bound.between(0.7, 6.0) as f32;
        let layer: Vec<f32> = layer.iter().map(|x| x * bound).collect();
        let ridge =
            if trial.for_other_programs { CAUTIOUS_RIDGE } else { ridge.between(3e-5, 3e-2) };
        (layer, bound, ridge * trial.all.labels().len() as f64)
    };
    let (layer, bound, ridge) = settings(search.best_knobs(|knobs| {
        let (layer, _, ridge) = settings(knobs);
        family.fitness(&layer, ridge)
    }));
    let settings = format!("{hidden} units, ridge {ridge:.1e}, mixing weights within ±{bound:.1}");
    Tuned::new(family.member(&layer, ridge), settings)
}
