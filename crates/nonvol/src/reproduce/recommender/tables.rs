//! The experiments as tables.

use super::{Experiments, Learned, Scenario, Setting, plan::RECIPES};
use crate::prices;
use nonvol_bandit::{Convention, Platform};
use nonvol_report::{Table, number};

fn reward(tdr: f64) -> String {
    if tdr.is_nan() { "-".into() } else { number::decimals(tdr, 1) }
}

fn sweep(name: &str, settings: &[Setting]) -> Table {
    let row = |setting: &Setting| {
        let cells = |it: &Learned| [reward(it.tdr), number::brief(it.index_rmse)];
        let diverged = setting.recipes.iter().filter(|learned| learned.diverged > 0);
        let diverged = diverged.map(|it| format!("{}: {} of {}", it.recipe, it.diverged, it.seeds));
        let diverged = diverged.collect::<Vec<_>>().join(", ");
        let value = [number::plain(setting.value)].into_iter();
        value.chain(setting.recipes.iter().flat_map(cells)).chain([diverged]).collect()
    };
    let recipes = &settings[0].recipes;
    let columns = recipes.iter().flat_map(|learned| [learned.recipe, "index RMSE"]);
    let header: Vec<_> = [name].into_iter().chain(columns).chain(["diverged"]).collect();
    let title = format!("Reward at (4, 1) by {name}, median of {} seeds", recipes[0].seeds);
    Table::new(title, &header, settings.iter().map(row)).drop_empty()
}

impl Experiments {
    pub(in crate::reproduce) fn tables(&self) -> Vec<Table> {
        let [standard, fitted] = self.rewards();
        let [noise, bits] = self.sweeps();
        vec![
            standard,
            fitted,
            noise,
            bits,
            self.costs(),
            prices::table(&self.comparison.figures, false),
        ]
    }

    pub(super) fn rewards(&self) -> [Table; 2] {
        let row = |it: &Scenario| {
            let size = [format!("({}, {})", it.arms, it.select), it.by("paper").seeds.to_string()];
            let learned = RECIPES.map(|recipe| it.by(recipe).tdr);
            let exact = [it.whittle, it.optimal.unwrap_or(f64::NAN), it.lp_bound];
            let rewards = [&[it.random, it.round_robin][..], &learned, &exact].concat();
            size.into_iter().chain(rewards.into_iter().map(reward)).collect()
        };
        let (simple, exact) = (["random", "round-robin"], ["whittle", "optimal", "LP bound"]);
        let header = [&["(N, M)", "seeds"][..], &simple, &RECIPES, &exact].concat();
        let [standard, fitted] = Convention::ALL.map(|convention| {
            let title = format!("Median total discounted reward, {}", convention.name());
            Table::new(title, &header, self.under(convention).map(row))
        });
        let episodes = self.scenario(Convention::Standard, (10, 1)).by("paper").episodes;
        let note = format!(
            "Above four contents, `paper` is ex situ, and it and `backprop` take {episodes} episodes."
        );
        [standard, fitted.notes([note])]
    }

    pub(super) fn sweeps(&self) -> [Table; 2] {
        [sweep("noise", &self.noise), sweep("input bits", &self.input_bits)]
    }

    pub(super) fn costs(&self) -> Table {
        let row = |on: &Platform| {
            let (training, inference) = (on.training, on.inference);
            let writes = training.write_pj + training.programming_pj;
            let energy = |pj: f64| if pj > 0.0 { number::energy(pj) } else { String::new() };
            vec![
                on.platform.clone(),
                on.recipe.into(),
                reward(on.tdr),
                energy(training.product_pj.0),
                energy(writes.0),
                energy(training.digital_pj.0),
                number::duration(training.time_ns.0 * 1e-9),
                energy(inference.energy_pj.0),
                number::duration(inference.time_ns.0 * 1e-9),
            ]
        };
        let header = [
            "platform",
            "recipe",
            "reward",
            "products",
            "writes",
            "digital",
            "time",
            "inference",
            "time",
        ];
        let title = "Cost of training four contents, and of one recommendation";
        Table::new(title, &header, self.comparison.platforms.iter().map(row)).notes([
            "Each row is the seed with the middle reward. Writes include the first programming.",
            "A crossbar's host does the digital part, and is priced as the cpu.",
        ])
    }
}
