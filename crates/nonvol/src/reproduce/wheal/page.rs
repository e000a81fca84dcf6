//! The experiments as a page.

use super::claims::{MEASURES, Measure, scores};
use super::{Experiments, Program, tables::ratio};
use crate::classify::compare::{Record, Results};
use nonvol_memory::workload::Class;
use nonvol_report::plot::{Axis, Bar};
use nonvol_report::{Page, Plot, Table};

/// The paper's Figure 5, on one task.
fn accuracies((name, task): (&str, &Results)) -> Plot {
    let bar = |name: &str, percent: f64| Bar {
        name: name.into(),
        parts: vec![percent],
        text: format!("{percent:.1} %"),
    };
    let of = |record: &Record| bar(record.model, scores(record, Class::VeryHeavy)[0]);
    let title = format!("Very Heavy against the rest, {name}");
    Plot::bars(title, Axis::linear("accuracy, %"), &[], task.results.iter().map(of).collect())
        .caption("The paper gives 98.5 % for woa-elm, and 92.5 to 96.5 % for its rivals.")
}

impl Experiments {
    pub(in crate::reproduce) fn page(&self) -> Page {
        let over_baseline = MEASURES.map(|measure| self.bars(measure, "baseline"));
        Page::default()
            .tables([Table::text("Classifiers")])
            .plots(self.tasks().map(accuracies))
            .tables(self.classifiers())
            .tables([Table::text("Controllers")])
            .plots(over_baseline.into_iter().chain([self.bars(MEASURES[4], "a-cache")]))
            .tables([self.ratios()])
            .tables(self.figures())
    }

    fn bars(&self, measure: Measure, rival: &str) -> Plot {
        let bar = |name: &str, value: f64| Bar {
            name: name.into(),
            parts: value.is_finite().then_some(value).into_iter().collect(),
            text: ratio(value),
        };
        let of = |it: &Program| bar(&it.program, it.ratio(measure, rival));
        let mean = bar("geometric mean", self.mean_ratio(measure, rival));
        let bars = self.programs.iter().map(of).chain([mean]).collect();
        let better = if measure.name == "Lifetime" { "Above" } else { "Below" };
        Plot::bars(
            format!("{}, wheal over {rival}", measure.name),
            Axis::linear("ratio"),
            &[],
            bars,
        )
        .caption(format!("{better} 1, WHEAL is better."))
    }
}
