//! The plots of training and of play.

use super::cohort::Cohort;
use nonvol_bandit::{Cost, Run, Scenario};
use nonvol_report::plot::{Axis, Bar, Mark, Series};
use nonvol_report::{Plot, number};

/// The label of an axis of reward.
pub(crate) const REWARD: &str = "total discounted reward";
/// How a band is read.
pub(crate) const BANDS: &str =
    "A line is the median over seeds, and its band holds the middle half.";

/// The most arms and steps in a raster.
const RASTER: [usize; 2] = [50, 100];
/// The most arms whose indices are drawn.
const INDEXED_ARMS: usize = 4;
/// The colours of the exact Whittle policy and of round-robin.
const YARDSTICK_COLOURS: [usize; 2] = [7, 6];

/// Dashed lines through what the exact Whittle policy and round-robin earn.
pub(crate) fn yardsticks(points: &[(f64, [f64; 2])]) -> [Series; 2] {
    [0, 1].map(|at| {
        let points = points.iter().map(|(x, levels)| (*x, levels[at]));
        Series::new(
            ["exact Whittle", "round-robin"][at],
            Mark::Dashes,
            YARDSTICK_COLOURS[at],
            points,
        )
    })
}

/// Reward over episodes at the runs' `trial`th M.
pub(crate) fn learning(cohorts: &[Cohort], trial: usize) -> Option<Plot> {
    let curve = |(colour, cohort): (usize, &Cohort)| {
        let stops = cohort.runs.first()?.scores[trial].curve.iter().enumerate();
        let spread = |at: usize| cohort.quartiles(|run| run.scores[trial].curve[at].tdr);
        let points: Vec<_> = stops.map(|(at, stop)| (stop.episode as f64, spread(at))).collect();
        Some(Series::banded(&cohort.name, colour, &points))
    };
    let longest = cohorts.iter().flat_map(|cohort| &cohort.runs).max_by_key(|run| run.episodes)?;
    let score = &longest.scores[trial];
    let ends =
        [0.0, longest.episodes as f64].map(|x| (x, [score.whittle_tdr, score.round_robin_tdr]));
    let series = cohorts.iter().enumerate().filter_map(curve).chain(yardsticks(&ends)).collect();
    let arms = longest.exact_indices.len();
    let title = format!("Reward over episodes, playing {} of {arms}", score.select);
    let axes = [Axis::whole("episodes of training"), Axis::linear(REWARD)];
    Some(Plot::lines(title, axes, series).caption(BANDS))
}

/// What the typical run of a cohort learned, how it plays, and what its first array holds.
pub(crate) fn typical_run(cohort: &Cohort) -> Vec<Plot> {
    let Some(run) = Run::typical(&cohort.runs) else { return Vec::new() };
    let name = format!("{}, seed {}", cohort.name, run.seed);
    let play = raster(&name, run.exact_indices.len(), &run.scores[0].raster);
    [indices(&name, run), play].into_iter().chain(array(&name, run).into_iter().flatten()).collect()
}

fn indices(name: &str, run: &Run) -> Plot {
    let (first, states) = match run.model.problem() {
        Scenario::Recovering(_) => (1, "steps since the last play"),
        _ => (0, "state"),
    };
    let by_state = |indices: &[f64]| (first..).map(f64::from).zip(indices.to_vec());
    let pair = |arm: usize| {
        [
            Series::new("", Mark::Line, arm, by_state(&run.exact_indices[arm])),
            Series::new(format!("arm {arm}"), Mark::Dots, arm, by_state(&run.learned_indices[arm])),
        ]
    };
    let series = (0..run.exact_indices.len().min(INDEXED_ARMS)).flat_map(pair).collect();
    let axes = [Axis::whole(states), Axis::linear("index")];
    Plot::lines(format!("Learned against exact indices: {name}"), axes, series).caption(format!(
        "Dots are learned and lines are exact. The RMSE is {}.",
        number::brief(run.index_rmse)
    ))
}

/// The arms that are played at each step.
pub(crate) fn raster(name: &str, arms: usize, played: &[Vec<usize>]) -> Plot {
    let [shown, steps] = [arms.min(RASTER[0]), played.len().min(RASTER[1])];
    let row = |arm| played[..steps].iter().map(|step| step.contains(&arm).then_some(1.0)).collect();
    let (axes, rows) = ([Axis::whole("step"), Axis::whole("arm")], (0..shown).map(row).collect());
    let is_cut = shown < arms || steps < played.len();
    let cut = is_cut.then(|| format!(" These are the first {shown} arms and {steps} steps."));
    Plot::heat(format!("Selections: {name}"), axes, Axis::linear(""), rows)
        .caption(format!("Blue is a play.{}", cut.unwrap_or_default()))
}

/// The conductance and the wear of the first arm's crossbar.
fn array(name: &str, run: &Run) -> Option<[Plot; 2]> {
    let map = run.model.cell_map(0)?;
    let grid = |value: &dyn Fn(usize, usize) -> Option<f64>| {
        let row =
            |row: usize| (0..map.writes[row].len()).map(|column| value(row, column)).collect();
        (0..map.writes.len()).map(row).collect()
    };
    let weights = grid(&|i, j| Some(f64::from(map.positive_us[i][j]? - map.negative_us[i][j]?)));
    let writes = grid(&|i, j| map.writes[i][j].map(f64::from));
    let axes = || [Axis::whole("column"), Axis::whole("row")];
    let conductance = Axis::linear("G⁺ − G⁻ in µS").spelt(|value| number::decimals(value, 1));
    let owner = if run.model.is_shared() { "the shared network" } else { "arm 0" };
    let columns = match run.recipe {
        _ if run.model.is_shared() => "Each row is a point of a grid over the state and the arm.",
        "general" => {
            "Each row is a point of a grid over the state. Column 0 is the index, and the others \
             are the values at rising prices."
        }
        _ => {
            "Columns 0 to 15 are layer 1, 16 to 47 are layer 2 and 48 is the output. \
             Grey crossings have no cells."
        }
    };
    Some([
        Plot::heat(format!("Conductances of {owner}: {name}"), axes(), conductance, weights)
            .caption(columns),
        Plot::heat(format!("Wear of {owner}: {name}"), axes(), Axis::linear("writes"), writes)
            .caption("Each crossing shows the more worn cell of its pair."),
    ])
}

/// The shares of training energy, with each total.
pub(crate) fn energy_split(costs: impl IntoIterator<Item = (String, Cost)>) -> Plot {
    let bar = |(name, cost): (String, Cost)| {
        let parts = [cost.product_pj, cost.write_pj, cost.programming_pj, cost.digital_pj];
        let parts = parts.map(|part| 100.0 * part.0 / cost.energy_pj.0).into();
        Bar { name, parts, text: number::energy(cost.energy_pj.0) }
    };
    let parts = ["products", "writes", "first programming", "digital"];
    let (axis, bars) = (Axis::linear("% of the total"), costs.into_iter().map(bar).collect());
    Plot::bars("Where the energy of training goes", axis, &parts, bars).caption(
        "Each bar is the seed with the middle reward. Beside a crossbar, the digital part is \
         priced on a CPU. Some prices are assumed.",
    )
}
