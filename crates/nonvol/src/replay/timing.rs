//! The tables and plots of `nonvol replay --timing`.

use super::{Record, Timed};
use itertools::Itertools;
use nonvol_report::plot::{Axis, Bar};
use nonvol_report::{Plot, Table, number};

/// The parts of [`energies`].
const PARTS: [&str; 6] = ["read", "write", "logic", "background", "refresh", "sleep"];

fn timed(records: &[Record]) -> impl Iterator<Item = (&Record, &Timed)> + Clone {
    records.iter().filter_map(|record| Some((record, record.timing.as_ref()?)))
}

/// Comparing counts as a part of writing.
fn energies(record: &Record, timed: &Timed) -> [f64; 6] {
    let write = record.compare_energy_pj + record.write_energy_pj;
    let &Timed { logic_energy_pj: logic, background_energy_pj: background, .. } = timed;
    [
        record.read_energy_pj,
        write,
        logic,
        background,
        timed.refresh_energy_pj,
        timed.sleep_energy_pj,
    ]
    .map(|energy| energy.0)
}

fn time(ns: f64) -> String {
    number::duration(ns / 1e9)
}

/// The times and the energies on one trace, if it was timed.
pub(super) fn tables(records: &[Record], notes: &[String]) -> Vec<Table> {
    let Some((first, timed)) = timed(records).next() else { return Vec::new() };
    let aliased = timed.aliased_lines.filter(|&lines| lines > 0).map(|lines| {
        format!(
            "{} lines share a place, as the config drops high address bits.",
            number::count(lines)
        )
    });
    let title = format!("{}: times, for a program of {}", first.trace, time(timed.program_ns));
    let capacity = number::bytes(first.capacity.unwrap_or(0));
    vec![
        times_table(title, records).notes(aliased),
        energies_table(format!("{}: energy of a {capacity} memory", first.trace), records)
            .notes(notes),
    ]
}

fn times_table(title: String, records: &[Record]) -> Table {
    let row = |(record, timed): (&Record, &Timed)| {
        let latencies = [
            timed.mean_latency_ns,
            timed.mean_read_latency_ns,
            timed.p99_read_latency_ns,
            timed.mean_write_latency_ns,
            timed.p99_write_latency_ns,
        ];
        let mut row = vec![record.device.clone(), record.entrant()];
        row.extend(latencies.map(|ns| ns.map(time).unwrap_or_default()));
        row.extend([
            number::percent(timed.row_hits as f64 / (record.reads + record.writes).max(1) as f64),
            timed.bandwidth_gb_s.map(number::brief).unwrap_or_default(),
            time(timed.added_delay_ns),
        ]);
        row
    };
    let header = [
        "device",
        "scheme",
        "latency",
        "read",
        "read p99",
        "write",
        "write p99",
        "row hits",
        "GB/s",
        "added delay",
    ];
    Table::new(title, &header, timed(records).map(row)).drop_empty().fold(&["device"])
}

fn energies_table(title: String, records: &[Record]) -> Table {
    let dram = records.iter().filter(|record| record.device == "dram");
    let baseline = dram.min_by(|a, b| a.energy_pj.0.total_cmp(&b.energy_pj.0));
    let baseline = baseline.filter(|_| !records.iter().map(|record| &record.device).all_equal());
    let row = |(record, timed): (&Record, &Timed)| {
        let mut row = vec![record.device.clone(), record.entrant()];
        let shown = |pj: f64| if pj > 0.0 { number::energy(pj) } else { String::new() };
        row.extend(energies(record, timed).map(shown));
        row.push(number::energy(record.energy_pj.0));
        row.push(
            baseline
                .map_or(String::new(), |dram| number::brief(record.energy_pj.0 / dram.energy_pj.0)),
        );
        row
    };
    let header = [&["device", "scheme"][..], &PARTS, &["total", "vs dram"]].concat();
    let note = baseline.map(|dram| format!("The baseline is dram with {}.", dram.entrant()));
    Table::new(title, &header, timed(records).map(row)).drop_empty().fold(&["device"]).notes(note)
}

/// The latencies and energies on one trace, if it was timed.
pub(super) fn plots(records: &[Record]) -> Vec<Plot> {
    let one_device = records.iter().map(|record| &record.device).all_equal();
    let name = |record: &Record| match one_device {
        true => record.entrant(),
        false => format!("{}, {}", record.device, record.entrant()),
    };
    let title = |what| format!("{}: {what}", records[0].trace);
    let times = |what, of: fn(&Timed) -> Option<f64>| {
        let bar = |(record, timed)| {
            of(timed).map(|ns| Bar { name: name(record), parts: vec![ns], text: time(ns) })
        };
        let bars = timed(records).filter_map(bar).collect();
        Plot::bars(title(what), Axis::linear("time").spelt(time), &[], bars)
    };
    let is_used =
        |part: &usize| timed(records).any(|(record, timed)| energies(record, timed)[*part] > 0.0);
    let parts: Vec<usize> = (0..PARTS.len()).filter(is_used).collect();
    let bar = |(record, timed): (&Record, _)| Bar {
        name: name(record),
        parts: parts.iter().map(|&part| energies(record, timed)[part]).collect(),
        text: number::energy(record.energy_pj.0),
    };
    let (names, axis) =
        (parts.iter().map(|&part| PARTS[part]), Axis::linear("energy").spelt(number::energy));
    vec![
        times("mean latency of reads", |timed| timed.mean_read_latency_ns),
        times("mean latency of writes", |timed| timed.mean_write_latency_ns),
        times("the program's added delay", |timed| Some(timed.added_delay_ns)),
        Plot::bars(title("energy"), axis, &names.collect_vec(), timed(records).map(bar).collect()),
    ]
}
