//! The rows of `nonvol profile`, and their classes.

use itertools::Itertools;
use nonvol_report::plot::{Axis, Mark, Series};
use nonvol_report::{Page, Plot, Report, Table, number};
use serde::Serialize;

/// The classes, by rising energy.
pub const CLASSES: [&str; 4] = ["Normal", "Medium", "Heavy", "Very Heavy"];

/// A program's counters, summed over its processes. Times, calls, transfers and switches are those
/// of one interval, and the rest are as they stood at its end.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[allow(missing_docs, reason = "they are psutil's, and the manual gives the source of each")]
pub struct Counters {
    pub cpu_user_s: f64,
    pub cpu_system_s: f64,
    pub cpu_iowait_s: f64,
    pub cpu_percent: f64,
    pub cpu_num: u64,
    pub rss_bytes: u64,
    pub vms_bytes: u64,
    pub shared_bytes: u64,
    pub text_bytes: u64,
    pub data_bytes: u64,
    pub memory_percent: f64,
    pub uss_bytes: u64,
    pub pss_bytes: u64,
    pub swap_bytes: u64,
    pub read_count: u64,
    pub write_count: u64,
    pub read_bytes: u64,
    pub write_bytes: u64,
    pub read_chars: u64,
    pub write_chars: u64,
    pub voluntary_ctx_switches: u64,
    pub involuntary_ctx_switches: u64,
    pub num_threads: u64,
    pub num_fds: u64,
    pub num_processes: u64,
}

/// One interval of one program.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Row {
    /// The program's name.
    pub program: String,
    /// When the interval ended, in seconds from the program's start.
    pub time_s: f64,
    /// What the program did and held.
    #[serde(flatten)]
    pub counters: Counters,
    /// Voltage × current × the interval's CPU time.
    pub energy_j: f64,
    /// One of [`CLASSES`].
    pub class: &'static str,
}

/// Gives each row its class, and returns the most energy of a Medium and of a Heavy row.
///
/// Normal is no energy at all, and the other rows are cut at their terciles. The rows may be those
/// of several programs, which then share one scale.
pub fn label(rows: &mut [Row]) -> [f64; 2] {
    let energies = rows.iter().map(|row| row.energy_j).filter(|&energy| energy > 0.0);
    let energies = energies.sorted_by(f64::total_cmp).collect_vec();
    let tercile =
        |third: usize| energies.get((third * energies.len()).div_ceil(3).saturating_sub(1));
    let cuts = [1, 2].map(|third| tercile(third).copied().unwrap_or(0.0));
    for row in rows {
        row.class = CLASSES[[0.0, cuts[0], cuts[1]].partition_point(|&cut| cut < row.energy_j)];
    }
    cuts
}

/// The rows of one or more programs.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The program's exit status, or 128 plus the signal that ended it.
    pub exit_status: u8,
    /// The most energy of a Medium and of a Heavy row.
    pub thresholds_j: [f64; 2],
    /// The rows, in order of program and time.
    pub results: Vec<Row>,
}

fn joules(energy: f64) -> String {
    if energy == 0.0 { "0".into() } else { number::energy(1e12 * energy) }
}

fn by_interval(rows: &[Row]) -> Table {
    let cells = |Row { time_s, counters, energy_j, class, .. }: &Row| {
        vec![
            format!("{time_s:.2} s"),
            format!("{:.0} %", counters.cpu_percent),
            number::bytes(counters.rss_bytes),
            number::bytes(counters.read_chars),
            number::bytes(counters.write_chars),
            number::count(counters.num_threads),
            joules(*energy_j),
            class.to_string(),
        ]
    };
    let header = ["time", "CPU", "resident", "read", "written", "threads", "energy", "class"];
    Table::new(rows[0].program.clone(), &header, rows.iter().map(cells))
}

fn by_program(programs: &[&[Row]]) -> Table {
    let cells = |rows: &&[Row]| {
        let count = |class| rows.iter().filter(|row| row.class == class).count() as u64;
        let energy = joules(rows.iter().map(|row| row.energy_j).sum());
        [[rows[0].program.clone(), energy].as_slice(), &CLASSES.map(count).map(number::count)]
            .concat()
    };
    let header = [["program", "energy"].as_slice(), &CLASSES].concat();
    Table::new("Intervals in each class", &header, programs.iter().map(cells))
}

impl Results {
    fn programs(&self) -> impl Iterator<Item = &[Row]> {
        self.results.chunk_by(|a, b| a.program == b.program)
    }

    /// A line for each program, and dashes across at some named levels.
    fn plot(&self, title: &str, axis: Axis, of: fn(&Row) -> f64, levels: &[(&str, f64)]) -> Plot {
        let line = |(colour, rows): (usize, &[Row])| {
            let points = rows.iter().map(|row| (row.time_s, of(row)));
            Series::new(&rows[0].program, Mark::Line, colour, points)
        };
        let end = self.results.iter().map(|row| row.time_s).fold(0.0, f64::max);
        let dashes = (self.programs().count()..).zip(levels).map(|(colour, &(name, level))| {
            Series::new(name, Mark::Dashes, colour, [(0.0, level), (end, level)])
        });
        let series = self.programs().enumerate().map(line).chain(dashes).collect();
        Plot::lines(title, [Axis::linear("time, s"), axis], series)
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let programs = self.programs().collect_vec();
        let table =
            if let [rows] = programs[..] { by_interval(rows) } else { by_program(&programs) };
        let [medium, heavy] = self.thresholds_j.map(joules);
        vec![table.notes([
            format!("Normal is no energy, Medium is up to {medium}, and Heavy is up to {heavy}."),
            "--csv, --json and -o FILE give every counter.".into(),
        ])]
    }

    fn page(&self) -> Page {
        let [medium, heavy] = self.thresholds_j;
        let limits = [("most of Medium", medium), ("most of Heavy", heavy)];
        let energy = Axis::linear("energy").spelt(joules);
        let mebibytes = |row: &Row| row.counters.rss_bytes as f64 / f64::from(1 << 20);
        let plots = [
            self.plot("Energy in each interval", energy, |row| row.energy_j, &limits),
            self.plot("Resident memory", Axis::linear("MiB"), mebibytes, &[]),
        ];
        Page::default().plots(plots).tables(self.tables())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_with_energy_are_cut_into_thirds_and_equals_stay_together() {
        let classes = |energies: &[u8]| {
            let row = |&energy: &u8| Row { energy_j: energy.into(), ..Default::default() };
            let mut rows = energies.iter().map(row).collect_vec();
            label(&mut rows);
            rows.iter().map(|row| &row.class[..1]).collect::<String>()
        };
        assert_eq!(classes(&[6, 0, 1, 4, 2, 0, 5, 3]), "VNMHMNVH");
        assert_eq!(classes(&[2, 2, 2, 2, 2, 9]), "MMMMMV");
        assert_eq!(
            (classes(&[0]), classes(&[3]), classes(&[])),
            ("N".into(), "M".into(), "".into())
        );
    }
}
