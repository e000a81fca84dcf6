//! The results of `nonvol replay`.

use super::{Record, timing};
use crate::wear_map::WearMap;
use itertools::{Itertools, chain};
use nonvol_memory::timing::Note;
use nonvol_report::plot::{Axis, Bar};
use nonvol_report::{Page, Plot, Report, Table, number};
use serde::Serialize;

/// The results of `nonvol replay`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// One for each trace, device, scheme and leveller.
    pub results: Vec<Record>,
    /// The keys of an NVMain config that are not followed as they are written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub config_notes: Vec<Note>,
    /// What stands under the table of timed energies.
    #[serde(skip)]
    pub(crate) notes: Vec<String>,
    /// One for each trace, if they were asked for.
    #[serde(skip)]
    pub(crate) wear_maps: Vec<WearMap>,
}

/// A name with its ablation, if it is one.
pub(crate) fn with_classes(name: &str, classes: Option<&str>) -> String {
    match classes {
        None | Some("predicted") => name.into(),
        Some(classes) => format!("{name} ({classes})"),
    }
}

impl Record {
    /// The scheme, with its leveller if it has one.
    pub(super) fn entrant(&self) -> String {
        match self.leveller {
            "none" => with_classes(self.scheme, self.classes),
            leveller => with_classes(&format!("{} + {leveller}", self.scheme), self.classes),
        }
    }
}

/// The flips of each scheme on one trace, which are the same on every device.
fn flips(records: &[Record]) -> Plot {
    let bar = |record: &Record| {
        let per_write = |flips: u64| flips as f64 / record.writes as f64;
        Bar {
            name: format!("{}, +{}", record.entrant(), record.spare_cells),
            parts: vec![per_write(record.sets), per_write(record.resets)],
            text: number::brief(per_write(record.bit_flips)),
        }
    };
    let dwarfs = |record: &Record| record.scheme == "raw";
    let hides = records.iter().any(dwarfs) && !records.iter().all(dwarfs);
    let shown = records.iter().filter(|record| !(hides && dwarfs(record)));
    let bars = shown.map(bar).unique_by(|bar| bar.name.clone()).collect();
    let title = format!("{}: flips by scheme", records[0].trace);
    let hidden = if hides { " raw, which programs every cell, is left out." } else { "" };
    Plot::bars(title, Axis::linear("flips per write"), &["set to 1", "reset to 0"], bars)
        .caption(format!("Each name is followed by the scheme's spare cells.{hidden}"))
}

fn flips_table(records: &[Record]) -> Table {
    let Record { trace, reads, writes, verified, .. } = &records[0];
    let is_dcw = |it: &&Record| it.scheme == "dcw" && it.leveller == "none" && it.bit_flips > 0;
    let dcw = records.iter().find(is_dcw);
    let is_levelled = records.iter().any(|record| record.leveller != "none");
    let row = |record: &Record| {
        let flips = record.bit_flips as f64;
        // Timed energies have a table of their own.
        let energy = |pj| if record.timing.is_some() { String::new() } else { number::energy(pj) };
        vec![
            record.device.clone(),
            record.entrant(),
            record.spare_cells.to_string(),
            if is_levelled { number::count(record.moves) } else { String::new() },
            number::count(record.bit_flips),
            number::brief(flips / record.writes as f64),
            dcw.map_or(String::new(), |dcw| format!("{:.3}", flips / dcw.bit_flips as f64)),
            energy(record.write_energy_pj.0),
            energy(record.energy_pj.0),
        ]
    };
    let title =
        format!("{trace}: {} writes, {} reads", number::count(*writes), number::count(*reads));
    let header = [
        "device",
        "scheme",
        "spare cells",
        "moves",
        "flips",
        "per write",
        "vs dcw",
        "write energy",
        "all energy",
    ];
    // Without energies, the rows are the same on every device.
    let is_timed = records[0].timing.is_some();
    let shown = records.iter().filter(|record| !is_timed || record.device == records[0].device);
    let rows = shown.map(row).update(|row| {
        if is_timed {
            row[0].clear();
        }
    });
    let table = Table::new(title, &header, rows).drop_empty().fold(&["device"]);
    table.notes(verified.then_some("Every line decoded to what was written."))
}

impl Results {
    fn traces(&self) -> impl Iterator<Item = &[Record]> {
        self.results.chunk_by(|a, b| a.trace == b.trace)
    }

    fn tables_of(&self, records: &[Record]) -> impl Iterator<Item = Table> {
        chain([flips_table(records)], timing::tables(records, &self.notes))
    }

    fn config_table(&self) -> Option<Table> {
        let sentence = |Note { key, line, text }: &Note| match line {
            Some(line) => format!("line {line}: `{key}` {text}."),
            None => format!("`{key}` {text}."),
        };
        let table = Table::text("Keys of the config that are not followed as written");
        (!self.config_notes.is_empty()).then(|| table.notes(self.config_notes.iter().map(sentence)))
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        self.traces()
            .flat_map(|records| self.tables_of(records))
            .chain(self.config_table())
            .collect()
    }

    fn page(&self) -> Page {
        let page = self.traces().fold(Page::default(), |page, records| {
            let wear = WearMap::plot_of(&self.wear_maps, &records[0].trace, "flips");
            let plots = chain![timing::plots(records), [flips(records)], wear];
            page.tables(self.tables_of(records)).plots(plots)
        });
        page.tables(self.config_table())
    }
}
