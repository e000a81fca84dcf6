//! Which of the compared combinations suits a program best.

use super::{Record, results::extras};
use crate::replay::with_classes;
use itertools::Itertools;
use nonvol_device::Picojoules;
use nonvol_report::{Table, number};
use serde::Serialize;

/// Lives that come this near the longest differ by less than chips do, so energy decides.
const TIE: f64 = 0.98;

/// The combination to use for one trace on one device. Its figures are means over the seeds.
#[derive(Clone, Debug, Serialize)]
pub struct Recommendation {
    /// The trace, as it was named.
    pub trace: String,
    /// The device's name.
    pub device: String,
    /// The mean flips that a cell survives, or `None` if it never wears.
    pub endurance: Option<f64>,
    /// The most spare cells that it could choose, if they were limited.
    pub budget: Option<usize>,
    /// The write scheme.
    pub scheme: &'static str,
    /// The wear leveller.
    pub leveller: &'static str,
    /// Where they get their classes, if either uses any.
    pub classes: Option<&'static str>,
    /// Whether lines rotate within their cells.
    pub rotate: bool,
    /// The ECP entries of a line.
    pub ecp: usize,
    /// The cells in a line beyond 512, with rotation and correction.
    pub spare_cells: usize,
    /// The trace's writes up to the failure, or `None` if nothing wears out.
    pub writes_to_failure: Option<f64>,
    /// The time that this comes to, if it is known.
    pub years: Option<f64>,
    /// The energy of one run of the program.
    pub energy_pj: Picojoules,
    /// The budget that its spare cells were split from, if any.
    #[serde(skip)]
    split_from: Option<usize>,
    /// The first combination of the comparison, unless it is this one.
    #[serde(skip)]
    baseline: Option<Box<Self>>,
}

impl Recommendation {
    /// One for each device, endurance and budget in the records of one trace.
    pub(super) fn all(records: &[Record], budgets: &[usize]) -> Vec<Self> {
        let chip = |record: &Record| (record.device.clone(), record.endurance.map(f64::to_bits));
        let budgets: Vec<_> = match budgets {
            [] => vec![None],
            _ => budgets.iter().copied().unique().map(Some).collect(),
        };
        // No controller knows the true classes.
        let real = records.iter().filter(|record| record.classes != Some("oracle"));
        let mut by_chip = real.into_group_map_by(|record| chip(record));
        let chips = records.iter().filter_map(|record| by_chip.remove(&chip(record)));
        let best = |records: Vec<&Record>| {
            let design = |it: &Record| (it.scheme, it.leveller, it.classes, it.spare_cells, it.ecp);
            let means: Vec<_> =
                records.chunk_by(|a, b| design(a) == design(b)).map(Self::mean).collect();
            budgets.iter().filter_map(|&budget| Self::best(&means, budget)).collect::<Vec<_>>()
        };
        chips.flat_map(best).collect()
    }

    fn mean(seeds: &[&Record]) -> Self {
        let mean = |of: fn(&Record) -> Option<f64>| -> Option<f64> {
            seeds.iter().map(|&record| Some(of(record)? / seeds.len() as f64)).sum()
        };
        let &Record { endurance, scheme, leveller, classes, rotate, ecp, spare_cells, .. } =
            seeds[0];
        Self {
            trace: seeds[0].trace.clone(),
            device: seeds[0].device.clone(),
            endurance,
            budget: None,
            scheme,
            leveller,
            classes,
            rotate,
            ecp,
            spare_cells,
            writes_to_failure: mean(|record| record.writes_to_failure),
            years: mean(|record| record.years),
            energy_pj: Picojoules(mean(|record| Some(record.energy_pj.0)).unwrap_or_default()),
            split_from: seeds[0].budget,
            baseline: None,
        }
    }

    fn best(all: &[Self], budget: Option<usize>) -> Option<Self> {
        let life = |it: &Self| it.writes_to_failure.unwrap_or(f64::INFINITY);
        let fitting = all
            .iter()
            .enumerate()
            .filter(|(_, it)| budget.is_none_or(|cells| it.spare_cells <= cells));
        let longest = fitting.clone().map(|(_, it)| life(it)).fold(0.0, f64::max);
        let lasting = fitting.filter(|(_, it)| life(it) >= TIE * longest);
        let (at, best) =
            lasting.min_by(|(_, a), (_, b)| a.energy_pj.0.total_cmp(&b.energy_pj.0))?;
        Some(Self { budget, baseline: (at > 0).then(|| all[0].clone().into()), ..best.clone() })
    }

    fn name(&self) -> String {
        let pair = format!("{} + {}", self.scheme, with_classes(self.leveller, self.classes));
        match extras(self.rotate, self.ecp) {
            extras if extras.is_empty() => pair,
            extras => format!("{pair}, with {}", extras.join(" and ")),
        }
    }

    /// What asks `lifetime` for this combination alone.
    fn options(&self) -> String {
        let cells = match self.split_from {
            Some(cells) => [Some(format!("--spare-cells {cells}")), None],
            None => [
                self.rotate.then(|| "--rotate".into()),
                (self.ecp > 0).then(|| format!("--ecp {}", self.ecp)),
            ],
        };
        let pair = format!("--scheme {} --leveller {}", self.scheme, self.leveller);
        [pair].into_iter().chain(cells.into_iter().flatten()).join(" ")
    }

    /// In plain words. It names the endurance if the comparison has several on one device.
    fn text(&self, names_endurance: bool) -> Table {
        let mut title = format!("Recommendation for {} on {}", self.trace, self.device);
        if let Some(endurance) = self.endurance.filter(|_| names_endurance) {
            title += &format!(", at an endurance of {}", number::brief(endurance));
        }
        if let Some(budget) = self.budget {
            title += &format!(", within {budget} spare cells");
        }
        let life = match (self.years, self.writes_to_failure) {
            (Some(years), _) => format!("lasts {}", number::duration(years * number::YEAR)),
            (None, Some(writes)) => format!("lasts {} writes", number::brief(writes)),
            (None, None) => "never wears out".into(),
        };
        let cells = match self.spare_cells {
            0 => "no spare cells".into(),
            cells => format!("{cells} spare cells in each line"),
        };
        let energy = number::energy(self.energy_pj.0);
        let against = self.baseline.as_ref().map(|baseline| {
            let times = |own: f64, other: f64| number::brief(own / other);
            let life = self.writes_to_failure.zip(baseline.writes_to_failure);
            let life =
                life.map(|(own, other)| format!("{} times the life and ", times(own, other)));
            format!(
                "That is {}{} times the energy of {}.",
                life.unwrap_or_default(),
                times(self.energy_pj.0, baseline.energy_pj.0),
                baseline.name()
            )
        });
        let advice = [
            format!("Use {}.", self.name()),
            format!("Its options are {}.", self.options()),
            format!("It {life}, takes {energy} a run, and needs {cells}."),
        ];
        let cost = format!(
            "`nonvol replay --timing --scheme dcw,{}` adds the encoder's energy and delay.",
            self.scheme
        );
        let cost = (self.scheme != "dcw").then_some(cost);
        Table::text(title).notes(advice.into_iter().chain(against).chain(cost))
    }

    /// Each in plain words.
    pub(super) fn texts(all: &[Self]) -> impl Iterator<Item = Table> {
        all.iter().map(|it| {
            it.text(
                all.iter()
                    .any(|other| other.device == it.device && other.endurance != it.endurance),
            )
        })
    }
}
