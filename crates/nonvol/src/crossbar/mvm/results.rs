//! What `nonvol crossbar mvm` finds, and how people see it.

use crate::prices;
use itertools::Itertools;
use nonvol_crossbar::{Effect, Residual, Usage};
use nonvol_device::{Basis, Figure};
use nonvol_report::plot::{Axis, Bar, Mark, Series};
use nonvol_report::{Page, Plot, Report, Table, number};
use serde::Serialize;

/// The results of `nonvol crossbar mvm`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The file of the weights, with the tensor's name if it has one.
    pub weights: String,
    /// That of the inputs.
    pub inputs: String,
    /// The values in an input vector.
    pub rows: usize,
    /// The values in an output vector.
    pub columns: usize,
    /// The number of vectors.
    pub vectors: usize,
    /// Whether the weights' file has a row for each output.
    pub transposed: bool,
    /// One record for each device.
    pub results: Vec<Record>,
    /// The figures behind the costs, with their origins.
    pub figures: Vec<Figure>,
    /// Whether outliers set one scale for the whole matrix.
    #[serde(skip)]
    pub(super) has_few_large_weights: bool,
}

/// The products on one device.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    /// The device's name.
    pub device: String,
    /// The file that holds the outputs.
    pub output: Option<String>,
    /// The time from programming to the products.
    pub time_s: f64,
    /// The error against the exact product.
    #[serde(flatten)]
    pub residual: Residual,
    /// The effect that causes most error alone.
    pub main_cause: Option<Effect>,
    /// Counts, energy, time and wear, programming included.
    #[serde(flatten)]
    pub usage: Usage,
    /// The error of each effect alone, largest first.
    pub causes: Vec<Cause>,
    /// Some exact outputs, each with the analog one.
    #[serde(skip)]
    pub(super) points: Vec<(f64, f64)>,
}

/// The error when only one effect is on.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Cause {
    /// That effect.
    pub effect: Effect,
    /// Its error.
    #[serde(flatten)]
    pub residual: Residual,
}

/// A relative error below this may be only the rounding of single precision.
pub(super) const NEGLIGIBLE: f64 = 1e-5;
/// One above this calls for advice.
const LARGE: f64 = 0.3;

fn percent(residual: &Residual) -> String {
    match residual.relative_error {
        None => "-".into(),
        Some(..NEGLIGIBLE) => "0.000 %".into(),
        Some(error) => format!("{} %", number::brief(100.0 * error)),
    }
}

impl Results {
    fn errors(&self) -> Table {
        let Self { weights, inputs, rows, columns, vectors, transposed, results, .. } = self;
        let row = |Record { device, residual, main_cause, usage, output, .. }: &Record| {
            vec![
                device.clone(),
                percent(residual),
                number::brief(residual.rms_error),
                number::brief(residual.max_error),
                main_cause.map_or(String::new(), |effect| effect.to_string()),
                number::count(usage.clipped_inputs),
                number::count(usage.clipped_outputs),
                output.clone().unwrap_or_default(),
            ]
        };
        let header = [
            "device",
            "error",
            "rms",
            "largest",
            "main cause",
            "clipped in",
            "clipped out",
            "saved as",
        ];
        let (vectors, time) = (number::count(*vectors as u64), results[0].time_s);
        let title = format!(
            "{inputs} ({vectors} × {rows}) times {weights} ({rows} × {columns}), {} after programming",
            number::duration(time)
        );
        let meaning = "The error is the rms difference from the exact outputs, over their own rms.";
        let is_layer = rows == columns && !transposed && weights.contains("weight` of ");
        let layer = is_layer.then_some("If these are a PyTorch layer's weights, add --transpose.");
        let is_swamped =
            |it: &Record| it.residual.relative_error.is_some_and(|error| error > LARGE);
        let remedy = (results.iter().any(is_swamped) && self.has_few_large_weights).then_some(
            "A few large weights set the scale, and leave the rest little of a cell's range. \
             Try --column-scales, smaller tiles with it, or clipping those weights.",
        );
        let table = Table::new(title, &header, results.iter().map(row));
        table.drop_empty().notes([meaning].into_iter().chain(layer).chain(remedy))
    }

    fn causes(&self) -> Option<Table> {
        let row = |&effect: &Effect| {
            let cell = |record: &Record| {
                let cause = record.causes.iter().find(|cause| cause.effect == effect);
                cause.map_or(String::new(), |cause| percent(&cause.residual))
            };
            let cells = self.results.iter().map(cell).collect_vec();
            let is_used = cells.iter().any(|cell| !cell.is_empty());
            is_used.then(|| [vec![effect.to_string()], cells].concat())
        };
        let rows = Effect::all().iter().filter_map(row).collect_vec();
        let devices = self.results.iter().map(|record| record.device.as_str());
        let header = ["effect"].into_iter().chain(devices).collect_vec();
        (!rows.is_empty())
            .then(|| Table::new("The error with one effect alone", &header, rows).drop_empty())
    }

    fn costs(&self) -> [Table; 2] {
        // Each device has as many figures, in the order of the records.
        let figures = self.figures.chunks(self.figures.len() / self.results.len());
        let (mut products, mut writes) = (Vec::new(), Vec::new());
        for (Record { device, usage, .. }, figures) in self.results.iter().zip(figures) {
            let marked = |text: String, keys: &[&str]| {
                format!("{text} {}", mark(figures.iter().filter(|it| keys.contains(&it.key))))
            };
            let energy = |pj: f64, keys| marked(number::energy(pj), keys);
            let time = |ns: f64, keys| marked(number::duration(ns * 1e-9), keys);
            products.push(vec![
                device.clone(),
                number::count(usage.arrays),
                number::count(usage.mvms),
                number::count(usage.repeated_mvms),
                energy(usage.product_pj.0, &["mac_energy_pj"]),
                time(usage.product_ns.0, &["product_latency_ns"]),
            ]);
            writes.push(vec![
                device.clone(),
                number::count(usage.cell_writes),
                number::count(usage.failed_writes),
                number::count(usage.stuck_cells),
                energy(usage.write_pj.0, &["pulse_energy_pj", "programming"]),
                time(usage.write_ns.0, &["pulse_latency_ns", "programming"]),
                marked(number::plain(usage.life_used), &["endurance"]),
            ]);
        }
        let header = ["device", "arrays", "array products", "repeats", "energy", "time"];
        let products = Table::new("The products", &header, products);
        let header = ["device", "cell writes", "failed", "stuck", "energy", "time", "life used"];
        let marks = "M is measured, D derived and A assumed, and † is second hand. \
                     Arrays work side by side.";
        [products, Table::new("Programming", &header, writes).notes([marks])]
    }

    fn cause_plot(&self) -> Plot {
        let bars = self.results.iter().flat_map(|record| {
            let alone = record.causes.iter().map(|it| (it.effect.to_string(), &it.residual));
            let all = [("all effects".into(), &record.residual)].into_iter().chain(alone);
            all.filter_map(|(effect, residual)| {
                let error = residual.relative_error.filter(|&error| error >= NEGLIGIBLE)?;
                let name = format!("{}: {effect}", record.device);
                Some(Bar { name, parts: vec![100.0 * error], text: percent(residual) })
            })
        });
        Plot::bars(
            "The error of each effect alone",
            Axis::linear("error in %"),
            &[],
            bars.collect(),
        )
        .caption("Independent errors add as squares. Those under 0.001 % are left out.")
    }

    fn energy_plot(&self) -> Plot {
        let bar = |Record { device, usage, .. }: &Record| Bar {
            name: device.clone(),
            parts: [usage.product_pj, usage.write_pj]
                .map(|it| 100.0 * it.0 / usage.energy_pj.0)
                .into(),
            text: number::energy(usage.energy_pj.0),
        };
        let (axis, bars) = (Axis::linear("% of the total"), self.results.iter().map(bar).collect());
        Plot::bars("Where the energy goes", axis, &["products", "programming"], bars)
            .caption("Programming is paid once, however many vectors follow.")
    }
}

/// The weakest basis among the figures that a cost rests on.
fn mark<'a>(figures: impl Iterator<Item = &'a Figure>) -> String {
    let sources = figures.map(|figure| (figure.source.basis, figure.source.second_hand));
    let (basis, second_hand) = sources.max().unwrap_or((Basis::Assumed, false));
    let letter = match basis {
        Basis::Measured => 'M',
        Basis::Derived => 'D',
        Basis::Assumed => 'A',
    };
    format!("({letter}{})", if second_hand { "†" } else { "" })
}

fn scatter((colour, Record { device, points, .. }): (usize, &Record)) -> Plot {
    let ends = points.iter().map(|point| point.0).minmax().into_option().unwrap_or_default();
    let series = vec![
        Series::new("", Mark::Dots, colour, points.iter().copied()),
        Series::new("", Mark::Dashes, 7, [ends.0, ends.1].map(|end| (end, end))),
    ];
    let axes = [Axis::linear("exact output"), Axis::linear("analog output")];
    Plot::lines(format!("Analog against exact: {device}"), axes, series)
        .caption(format!("{} of the outputs. Without error, all lie on the line.", points.len()))
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        [self.errors()].into_iter().chain(self.causes()).chain(self.costs()).collect()
    }

    fn page(&self) -> Page {
        let scatters = self.results.iter().enumerate().map(scatter);
        Page::default()
            .tables(self.tables())
            .plots([self.cause_plot(), self.energy_plot()].into_iter().chain(scatters))
            .tables([prices::table(&self.figures, true)])
    }
}
