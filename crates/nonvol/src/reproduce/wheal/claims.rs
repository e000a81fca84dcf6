//! The paper's claims, each as one number and a rule.
//!
//! Its Figures 5 to 8 score one class each, so an accuracy is that of telling the class from all
//! the others. Where it has words and no number, "similar" is taken as at least 95 %, and "less" as
//! more than 1 % less.

use super::{Experiments, Outcome, Program, RIVALS, controllers::CONTROLLERS};
use crate::classify::compare::{Record, Results};
use crate::reproduce::Claim;
use crate::reproduce::Rule::{self, Above, AtLeast, Below};
use itertools::{chain, iproduct};
use nonvol_memory::workload::Class;

/// The paper's lead in points over each of [`RIVALS`].
const MARGINS: [f64; 6] = [2.0, 3.5, 4.0, 5.0, 5.0, 6.0];

/// Something that controllers are compared on.
#[derive(Clone, Copy)]
pub(super) struct Measure {
    pub name: &'static str,
    /// Where the paper speaks of it.
    place: &'static str,
    pub of: fn(&Outcome) -> f64,
}

pub(super) const MEASURES: [Measure; 5] = [
    Measure { name: "Write ratio", place: "§6", of: |it| it.write_ratio },
    Measure { name: "Energy", place: "abstract", of: |it| it.energy_pj },
    Measure { name: "Write latency", place: "§6", of: |it| it.mean_write_latency_ns },
    Measure { name: "Application delay", place: "abstract", of: |it| it.added_delay_ns },
    Measure { name: "Lifetime", place: "§6", of: |it| it.writes_to_failure },
];

impl Program {
    pub(super) fn under(&self, controller: &str) -> &Outcome {
        self.controllers.iter().find(|it| it.controller == controller).expect("all are run")
    }

    /// WHEAL's figure over that of another controller.
    pub(super) fn ratio(&self, measure: Measure, rival: &str) -> f64 {
        (measure.of)(self.under("wheal")) / (measure.of)(self.under(rival))
    }
}

/// The controllers that WHEAL is set against.
pub(super) fn rival_controllers() -> impl Iterator<Item = &'static str> + Clone {
    CONTROLLERS[..CONTROLLERS.len() - 1].iter().map(|controller| controller.0)
}

/// The accuracy, sensitivity and specificity of one class against all the others, in percent.
pub(super) fn scores(record: &Record, class: Class) -> [f64; 3] {
    let (at, own) = (class as usize, &record.classes[class as usize]);
    let predicted: u64 = record.confusion.iter().map(|row| row[at]).sum();
    let wrong = own.samples + predicted - 2 * record.confusion[at][at];
    let accuracy = 1.0 - wrong as f64 / record.samples as f64;
    [accuracy, own.sensitivity, own.specificity].map(|share| 100.0 * share)
}

/// The claims about the classifier, judged on one task.
pub(super) fn of_classifier(task: &Results) -> Vec<Claim> {
    let record = |model| task.record(model, task.results[0].split).expect("all are compared");
    let of = |model, class| scores(record(model), class);
    let own = of("woa-elm", Class::VeryHeavy);
    let lead = |model| own[0] - of(model, Class::VeryHeavy)[0];
    let stated = [("accuracy", 98.5), ("sensitivity", 98.0), ("specificity", 97.5)];
    let headline = stated.into_iter().zip(own).map(|((score, paper), measured)| {
        Claim::new(&format!("Very Heavy {score} (Fig. 5)"), paper, measured, AtLeast(paper))
    });
    let margins = RIVALS.into_iter().zip(MARGINS).map(|((model, name), paper)| {
        Claim::new(&format!("Points over {name} (Fig. 5)"), paper, lead(model), AtLeast(paper))
    });
    let others =
        [(Class::Heavy, "Heavy", 6), (Class::Medium, "Medium", 7), (Class::Normal, "Normal", 8)];
    let others = others.map(|(class, name, figure)| {
        let scores = of("woa-elm", class);
        let is_scored = scores.iter().all(|score| !score.is_nan());
        let lowest = scores.into_iter().reduce(f64::min).filter(|_| is_scored);
        let claim = format!("Lowest {name} score (Fig. {figure})");
        Claim::new(&claim, "similar", lowest.unwrap_or(f64::NAN), AtLeast(95.0))
    });
    let whales = Claim::new("Points over a plain ELM (§4.6)", "a gain", lead("elm"), Above(0.0));
    chain!(headline, margins, others, [whales]).collect()
}

fn promise(measure: Measure, rival: &str) -> (&'static str, Rule) {
    match (measure.name, rival) {
        ("Lifetime", "a-cache") => ("50 % more", AtLeast(1.5)),
        ("Lifetime", _) => ("over 90 % more", Above(1.9)),
        _ => ("less", Below(0.99)),
    }
}

impl Experiments {
    pub(in crate::reproduce) fn claims(&self) -> Vec<Claim> {
        let on_task = |(name, task)| {
            let named = move |it: Claim| Claim { claim: format!("{}, {name}", it.claim), ..it };
            of_classifier(task).into_iter().map(named)
        };
        self.tasks().into_iter().flat_map(on_task).chain(self.controller_claims()).collect()
    }

    pub(super) fn controller_claims(&self) -> Vec<Claim> {
        let claim = |(measure, rival): (Measure, &str)| {
            let (paper, rule) = promise(measure, rival);
            let name = format!("{} over {rival} ({})", measure.name, measure.place);
            Claim::new(&name, paper, self.mean_ratio(measure, rival), rule)
        };
        iproduct!(MEASURES, rival_controllers()).map(claim).collect()
    }

    /// The geometric mean over the programs that have a ratio. One that never waits has none.
    pub(super) fn mean_ratio(&self, measure: Measure, rival: &str) -> f64 {
        let logarithms = self.programs.iter().map(|program| program.ratio(measure, rival).ln());
        let logarithms: Vec<f64> = logarithms.filter(|logarithm| logarithm.is_finite()).collect();
        (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
    }
}
