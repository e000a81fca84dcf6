//! The experiments as a page.

use super::{Experiments, Scenario, Setting, plan::RECIPES};
use crate::bandit::plots::{self, BANDS, REWARD};
use nonvol_bandit::{Convention::Standard, Platform};
use nonvol_report::plot::{Axis, Bar, Series};
use nonvol_report::{Page, Plot, Table, number};

fn name(on: &Platform) -> String {
    format!("{}, {}", on.platform, on.recipe)
}

impl Experiments {
    pub(in crate::reproduce) fn page(&self) -> Page {
        let four = self.under(Standard).filter(|scenario| scenario.arms == 4).enumerate();
        let curves = four.filter_map(|(m, _)| plots::learning(&self.cohorts, m));
        let split = self.comparison.platforms.iter().map(|on| (name(on), on.training));
        let time = |nanoseconds: f64| number::duration(nanoseconds * 1e-9);
        let page = Page::default()
            .tables([Table::text("Rewards")])
            .tables(self.rewards())
            .plots(curves.chain([self.scaling()]))
            .tables([Table::text("Noise and precision")])
            .plots([self.sweep("noise", &self.noise), self.sweep("input bits", &self.input_bits)])
            .tables(self.sweeps())
            .tables([Table::text("Energy and latency"), self.costs()])
            .plots([
                self.bars("Energy of training", |on| on.training.energy_pj.0, number::energy),
                plots::energy_split(split),
                self.bars("Time of training", |on| on.training.time_ns.0, time),
                self.bars(
                    "Energy of a recommendation",
                    |on| on.inference.energy_pj.0,
                    number::energy,
                ),
            ])
            .tables([
                crate::prices::table(&self.comparison.figures, true),
                Table::text("The runs with the middle reward at (4, 1)"),
            ]);
        page.plots(self.cohorts.iter().take(2).flat_map(plots::typical_run))
    }

    /// Reward against the number of contents.
    fn scaling(&self) -> Plot {
        let share = |it: &Scenario, tdr: f64| 100.0 * tdr / it.whittle;
        let line = |(colour, recipe): (usize, &str)| {
            let point =
                |it: &Scenario| (it.arms as f64, it.by(recipe).spread().map(|tdr| share(it, tdr)));
            Series::banded(recipe, colour, &self.quarters().map(point).collect::<Vec<_>>())
        };
        let levels = self.quarters().map(|it| (it.arms as f64, [100.0, share(it, it.round_robin)]));
        let yardsticks = plots::yardsticks(&levels.collect::<Vec<_>>());
        let series = RECIPES.into_iter().enumerate().map(line).chain(yardsticks).collect();
        let contents =
            Axis::marked("contents", self.quarters().map(|it| (it.arms, it.arms.to_string())));
        let axes = [contents, Axis::linear("% of the exact Whittle policy")];
        Plot::lines("Reward against the number of contents", axes, series)
            .caption(format!("A quarter are shown at each step, rounded down. {BANDS}"))
    }

    fn sweep(&self, name: &str, settings: &[Setting]) -> Plot {
        let line = |at: usize| {
            let spreads = settings.iter().map(|setting| setting.recipes[at].spread());
            let points: Vec<_> = (0..).map(f64::from).zip(spreads).collect();
            Series::banded(settings[0].recipes[at].recipe, at, &points)
        };
        let first = self.scenario(Standard, (4, 1));
        let ends = [0, settings.len() - 1].map(|x| (x as f64, [first.whittle, first.round_robin]));
        let series = (0..settings[0].recipes.len()).map(line).chain(plots::yardsticks(&ends));
        let marks = settings.iter().map(|setting| number::plain(setting.value)).enumerate();
        let axes = [Axis::marked(name, marks), Axis::linear(REWARD)];
        Plot::lines(format!("Reward at (4, 1) against {name}"), axes, series.collect())
            .caption(format!("{BANDS} Runs that diverged are left out."))
    }

    fn bars(&self, title: &str, measure: fn(&Platform) -> f64, spell: fn(f64) -> String) -> Plot {
        let bar = |on| Bar { name: name(on), parts: vec![measure(on)], text: spell(measure(on)) };
        let bars = self.comparison.platforms.iter().map(bar).collect();
        Plot::bars(title, Axis::log("four contents").spelt(spell), &[], bars)
    }
}
