//! The results of `nonvol lifetime`.

use super::{Options, Recommendation, options::Point};
use crate::{replay::with_classes, wear_map::WearMap};
use itertools::Itertools;
use nonvol_device::Picojoules;
use nonvol_memory::lifetime::{Lap, Life};
use nonvol_report::plot::{Axis, Bar};
use nonvol_report::{Page, Plot, Report, Table, number};
use serde::Serialize;

/// The headings of [`Record::cells`].
const HEADER: [&str; 12] = [
    "device",
    "endurance",
    "seed",
    "scheme",
    "leveller",
    "with",
    "spare cells",
    "writes",
    "lifetime",
    "vs first",
    "energy/run",
    "by",
];

/// The results of `nonvol lifetime`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// One for each trace and combination.
    pub results: Vec<Record>,
    /// If combinations were compared and no scheme was named, the best for each trace and device.
    pub recommendations: Vec<Recommendation>,
    /// The schemes that did not fit a budget, each with the spare cells that it needs.
    #[serde(skip)]
    pub(crate) left_out: Vec<(&'static str, usize)>,
    /// Whether nothing was said of the real system's size and pace.
    #[serde(skip)]
    pub(crate) is_bare: bool,
    /// One for each trace, if they were asked for.
    #[serde(skip)]
    pub(crate) wear_maps: Vec<WearMap>,
}

/// The life of one memory under one program.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    /// The trace, as it was named.
    pub trace: String,
    /// The write scheme.
    pub scheme: &'static str,
    /// The wear leveller.
    pub leveller: &'static str,
    /// Where they got their classes, if either uses any.
    pub classes: Option<&'static str>,
    /// Whether lines rotate within their cells.
    pub rotate: bool,
    /// The worn cells that each line can replace.
    pub ecp: usize,
    /// The device's name.
    pub device: String,
    /// The mean flips that a cell survives, or `None` if it never wears.
    pub endurance: Option<f64>,
    /// The seed of the cells' endurance.
    pub seed: u64,
    /// The cells in a line beyond 512, with rotation and correction.
    pub spare_cells: usize,
    /// The trace's writes up to the failure, or `None` if nothing wears out.
    pub writes_to_failure: Option<f64>,
    /// The runs of the trace that this comes to.
    pub runs: Option<f64>,
    /// The time that this comes to. `None` also if the trace spans no time and no rate is given.
    pub years: Option<f64>,
    /// `estimate`, or `exact` if every write was simulated.
    pub method: &'static str,
    /// The bytes of data in the memory.
    pub capacity: u64,
    /// The bytes of the leveller's state and the scheme's tables.
    pub controller_bytes: u64,
    /// The bytes of the classifier's model and page statistics, if it is used.
    pub classifier_bytes: u64,
    /// The scheme's own part of the spare cells.
    pub coding_cells: usize,
    /// The spare cells that were allowed, if they were split between coding, rotation and ECP.
    pub budget: Option<usize>,
    /// The energy of one run, with the writes that restore its data and the leveller's moves.
    pub energy_pj: Picojoules,
}

/// What a scheme and a leveller have around them, in words.
pub(super) fn extras(rotate: bool, ecp: usize) -> Vec<String> {
    let extras = [rotate.then(|| "rotation".into()), (ecp > 0).then(|| format!("ECP-{ecp}"))];
    extras.into_iter().flatten().collect()
}

impl Record {
    pub(super) fn new(
        trace: String,
        options: &Options,
        lap: &Lap,
        point: &Point,
        life: Life,
    ) -> Self {
        let hertz = options.cpu_freq.map_or(2e9, |hertz| hertz.0);
        let own_rate = (lap.cycles > 0).then(|| lap.writes as f64 * hertz / lap.cycles as f64);
        let rate = options.write_rate.or(own_rate).map(|rate| rate * options.duty);
        Self {
            trace,
            scheme: point.contender.scheme.name,
            leveller: point.design.leveller.name,
            classes: point.uses_classes().then(|| point.contender.classes.name()),
            rotate: point.rotate,
            ecp: point.design.ecp,
            device: point.device.name.clone(),
            endurance: Some(point.design.endurance).filter(|flips| flips.is_finite()),
            seed: point.design.seed,
            spare_cells: life.spare_cells,
            writes_to_failure: life.writes,
            runs: life.writes.map(|writes| writes / lap.writes as f64),
            years: life.writes.zip(rate).map(|(writes, rate)| writes / rate / number::YEAR),
            method: if life.exact { "exact" } else { "estimate" },
            capacity: life.capacity,
            controller_bytes: life.controller_bytes,
            classifier_bytes: if point.uses_classes() { lap.classifier_bytes } else { 0 },
            coding_cells: life.coding_cells,
            budget: point.budget,
            energy_pj: life.energy(&point.device),
        }
    }

    fn is_split(&self) -> bool {
        self.budget.is_some() && self.spare_cells > self.coding_cells
    }

    fn cells(&self, first: &Self) -> Vec<String> {
        let (all, coding) = (self.spare_cells, self.coding_cells);
        let spare_cells = if self.is_split() {
            format!("{coding} + {} = {all}", all - coding)
        } else {
            all.to_string()
        };
        let gain =
            self.writes_to_failure.zip(first.writes_to_failure).map(|(own, first)| own / first);
        let lifetime = match (self.years, self.writes_to_failure) {
            (Some(years), _) => number::duration(years * number::YEAR),
            (None, Some(_)) => "unknown".into(),
            (None, None) => "unlimited".into(),
        };
        vec![
            self.device.clone(),
            self.endurance.map_or("unlimited".into(), number::brief),
            self.seed.to_string(),
            self.scheme.into(),
            with_classes(self.leveller, self.classes),
            extras(self.rotate, self.ecp).join(", "),
            spare_cells,
            self.writes_to_failure.map_or("unlimited".into(), number::brief),
            lifetime,
            gain.map_or(String::new(), |gain| format!("{}×", number::brief(gain))),
            number::energy(self.energy_pj.0),
            self.method.into(),
        ]
    }
}

/// The lifetimes on one trace. A bar's name has those cells of its row that tell it from the rest.
fn bars(records: &[Record]) -> Plot {
    let rows: Vec<_> = records.iter().map(|record| record.cells(&records[0])).collect();
    let column =
        |heading: &str| HEADER.iter().position(|known| *known == heading).unwrap_or_default();
    let varies = |heading: &&str| !rows.iter().map(|row| &row[column(heading)]).all_equal();
    let chip: Vec<_> = ["with", "device", "endurance", "seed"].into_iter().filter(varies).collect();
    let budgets_vary = !records.iter().filter_map(|record| record.budget).all_equal();
    let bar = |(record, row): (&Record, &Vec<String>)| {
        let pair = format!("{} + {}", row[column("scheme")], row[column("leveller")]);
        let details = chip.iter().map(|&heading| match (heading, &row[column(heading)]) {
            ("seed", seed) => format!("seed {seed}"),
            (_, cell) => cell.clone(),
        });
        let budget =
            record.budget.filter(|_| budgets_vary).map(|cells| format!("in {cells} cells"));
        Bar {
            name: [pair]
                .into_iter()
                .chain(details)
                .chain(budget)
                .filter(|part| !part.is_empty())
                .join(", "),
            parts: record.writes_to_failure.into_iter().collect(),
            text: row[column("lifetime")].clone(),
        }
    };
    let title = format!("{}: lifetime", records[0].trace);
    Plot::bars(
        title,
        Axis::log("writes to failure"),
        &[],
        records.iter().zip(&rows).map(bar).collect(),
    )
    .caption("Each bar is a write scheme + a wear leveller.")
}

impl Results {
    /// The table of each trace, with its bars and any wear map.
    pub(crate) fn page_by_trace(&self) -> Page {
        let traces = self.results.chunk_by(|a, b| a.trace == b.trace).zip(self.by_trace());
        traces.fold(Page::default(), |page, (records, table)| {
            let wear = WearMap::plot_of(&self.wear_maps, &records[0].trace, "flips per run");
            page.tables([table]).plots([bars(records)].into_iter().chain(wear))
        })
    }

    /// The recommendations, in plain words.
    pub(crate) fn advice(&self) -> impl Iterator<Item = Table> {
        Recommendation::texts(&self.recommendations)
    }

    /// What a reader of the tables must know.
    pub(crate) fn caveats(&self) -> impl Iterator<Item = String> {
        let any = |test: fn(&Record) -> bool| self.results.iter().any(test);
        let analogue = any(|record| record.leveller == "a-cache");
        let timeless = any(|record| record.years.is_none() && record.writes_to_failure.is_some());
        let caveats = [
            (
                analogue,
                "a-cache is an analogue for main memory of A-CACHE, which swaps a processor's caches.",
            ),
            (
                self.is_bare && any(|record| record.years.is_some()),
                "Times are for nonstop runs in the least memory; set --capacity, --duty and --cpu-freq.",
            ),
            (timeless, "A trace that spans no cycles gives no time; set --write-rate."),
            (
                any(Record::is_split),
                "A sum of spare cells is the scheme's own + those of rotation and ECP.",
            ),
        ];
        let left_out = self.left_out.iter().map(|(scheme, cells)| {
            format!("{scheme} needs {cells} spare cells, and is left out of smaller budgets.")
        });
        caveats
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, text)| text.into())
            .chain(left_out)
    }

    /// One table for each trace.
    pub(crate) fn by_trace(&self) -> impl Iterator<Item = Table> {
        self.results.chunk_by(|a, b| a.trace == b.trace).map(|records| {
            let first = &records[0];
            let title = format!("{}: {} of memory", first.trace, number::bytes(first.capacity));
            let table =
                Table::new(title, &HEADER, records.iter().map(|record| record.cells(first)));
            let plain = records.iter().all(|record| !record.rotate && record.ecp == 0);
            let table = table.fold(&["device", "endurance", "seed", "by"]);
            if plain { table.fold(&["with"]) } else { table }
        })
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let mut tables: Vec<Table> = self.by_trace().collect();
        let last = tables.pop().map(|table| table.notes(self.caveats()));
        tables.into_iter().chain(last).chain(self.advice()).collect()
    }

    fn page(&self) -> Page {
        let caveats: Vec<_> = self.caveats().collect();
        let notes = (!caveats.is_empty()).then(|| Table::text("Notes").notes(caveats));
        Page::default().tables(self.advice()).then(self.page_by_trace()).tables(notes)
    }
}
