//! The experiments and their verdicts as tables.

use super::claims::{MEASURES, Measure, of_classifier, scores};
use super::controllers::{CHIPS, CONTROLLERS};
use super::{Experiments, Program};
use crate::classify::compare::{Record, Results};
use crate::reproduce::{Claim, claim};
use itertools::{Itertools, chain};
use nonvol_memory::workload::Class;
use nonvol_report::{Table, number};

/// How each of [`MEASURES`] is written.
const SPELLINGS: [fn(f64) -> String; 5] =
    [number::percent, number::energy, time, time, number::brief];

fn time(nanoseconds: f64) -> String {
    number::duration(nanoseconds * 1e-9)
}

fn spelt(value: f64, spell: fn(f64) -> String) -> String {
    if value.is_finite() { spell(value) } else { "-".into() }
}

pub(super) fn ratio(ratio: f64) -> String {
    spelt(ratio, |ratio| number::decimals(ratio, 3))
}

fn tenths(points: f64) -> String {
    spelt(points, |points| format!("{points:.1}"))
}

fn classifiers(title: &str, task: &Results) -> Table {
    let row = |record: &Record| {
        let overall = [record.accuracy, record.balanced_accuracy].map(|share| 100.0 * share);
        let scores = chain!(overall, scores(record, Class::VeryHeavy)).map(tenths);
        chain!([record.model.into()], scores).collect()
    };
    let header =
        ["model", "accuracy", "balanced", "Very Heavy accuracy", "sensitivity", "specificity"];
    let scored = number::count(task.results[0].samples);
    let very_heavy = number::count(task.results[0].classes[Class::VeryHeavy as usize].samples);
    Table::new(format!("{title}, in %"), &header, task.results.iter().map(row))
        .notes([format!("{scored} samples are scored, of which {very_heavy} are Very Heavy.")])
        .notes(&task.notes)
}

impl Experiments {
    pub(in crate::reproduce) fn tables(&self) -> Vec<Table> {
        chain!(self.classifiers(), [self.ratios()]).collect()
    }

    pub(super) fn classifiers(&self) -> [Table; 2] {
        let counters = format!("The counters are from {}.", self.same_interval.inputs.join(", "));
        let same = "The same interval's class from process counters, on a random 30 %";
        let next = "A page's class in the next epoch, on each program held out";
        [
            classifiers(same, &self.same_interval).notes([counters]),
            classifiers(next, &self.next_epoch)
                .notes(["last predicts that a class stays as it is."]),
        ]
    }

    pub(super) fn ratios(&self) -> Table {
        let row = |it: &Program| {
            let counts = [it.writes, it.under("wheal").moves].map(number::count);
            let ratios = MEASURES.map(|measure| ratio(it.ratio(measure, "baseline")));
            let over_a_cache = ratio(it.ratio(MEASURES[4], "a-cache"));
            chain!([it.program.clone()], counts, ratios, [over_a_cache]).collect()
        };
        let header = [
            "program",
            "writes",
            "moves",
            "write ratio",
            "energy",
            "latency",
            "delay",
            "lifetime",
            "over a-cache",
        ];
        Table::new("WHEAL over the baseline, on pcm", &header, self.programs.iter().map(row))
            .notes([format!("Moves are of lines in one run. The last two columns are lifetimes, over {CHIPS} chips.")])
    }

    /// The figures behind the ratios, in one table for each measure.
    pub(super) fn figures(&self) -> impl Iterator<Item = Table> {
        MEASURES.into_iter().zip(SPELLINGS).map(|(Measure { name, of, .. }, spell)| {
            let row = |it: &Program| {
                let figures = it.controllers.iter().map(|outcome| spelt(of(outcome), spell));
                chain!([it.program.clone()], figures).collect()
            };
            let header = chain!(["program"], CONTROLLERS.map(|it| it.0)).collect_vec();
            let unit = if name == "Lifetime" { ", in writes" } else { "" };
            Table::new(format!("{name}{unit}"), &header, self.programs.iter().map(row))
        })
    }

    pub(in crate::reproduce) fn verdicts(&self) -> [Table; 2] {
        [self.classifier_verdicts(), self.controller_verdicts()]
    }

    fn classifier_verdicts(&self) -> Table {
        let [same, next] = self.tasks().map(|(_, task)| of_classifier(task));
        let row = |(same, next): (&Claim, &Claim)| {
            let judged = [same, next].map(|it| [tenths(it.measured), it.verdict.to_string()]);
            let claim = [same.claim.clone(), same.paper.clone(), same.rule.to_string()];
            chain!(claim, judged.concat()).collect()
        };
        let title = format!(
            "WHEAL's classifier: {} of {} checks hold on the paper's task, and {} on a controller's",
            claim::holding(&same),
            same.len(),
            claim::holding(&next),
        );
        let [(first, _), (second, _)] = self.tasks();
        let header = ["claim", "paper", "holds if", first, "verdict", second, "verdict"];
        Table::new(title, &header, same.iter().zip(&next).map(row)).notes([
            "The paper's task is the same interval's class, which follows from the CPU columns by arithmetic.",
            "A controller needs the next epoch's class, on programs that it was not fitted to.",
            "A score, in %, is for telling one class from the rest. Points are of Very Heavy accuracy.",
            "DT is tree, ANN-1 is mlp and ANN-2 is deep-mlp.",
        ])
    }

    fn controller_verdicts(&self) -> Table {
        let (programs, epoch) = (self.programs.len(), number::count(self.epoch.into()));
        let means = format!(
            "These are geometric means over {programs} programs, with epochs of {epoch} writes."
        );
        let readings = [
            "WHEAL's model was never fitted to the program that it runs.",
            "The paper's text has figures only for lifetime. We take it to claim less of the rest.",
            "The paper defines no baseline. Ours programs the cells that differ, and raw programs all.",
            "The write ratio is cells programmed over bits written. The delay is the time that memory adds.",
            "a-cache is an analogue for main memory of A-CACHE, which swaps a processor's caches.",
        ];
        let is_still = self.programs.iter().all(|it| it.under("a-cache").moves == 0);
        let still =
            "It makes no swap within one run, so only its lifetime differs from the baseline's.";
        let cuts = "The built-in recordings are short cuts. Whole ones, from --fresh, change several verdicts.";
        claim::table("WHEAL's controller", &self.controller_claims()).notes([means]).notes(chain!(
            readings,
            is_still.then_some(still),
            self.short_cuts.then_some(cuts)
        ))
    }
}
