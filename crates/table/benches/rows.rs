//! A log of a million rows, with each cell read as its user would.

use divan::Bencher;
use nonvol_table::Table;

const ROWS: usize = 1_000_000;

#[divan::bench(sample_count = 5, args = [",.", ";,"])]
fn log(bencher: Bencher, marks: &str) {
    let (gap, mark) = marks.split_at(1);
    let row =
        |i| format!("P{:05}{gap}{}{gap}{}{gap}0{mark}{}\n", i % 9973, i / 9973, i % 2, i % 97);
    let header = ["arm", "time", "action", "reward\n"].join(gap);
    let text: String = [header].into_iter().chain((0..ROWS).map(row)).collect();
    bencher.counter(ROWS).bench(|| {
        let (mut table, mut sum) = (Table::new("log", text.as_bytes(), &["arm"]).unwrap(), 0.0);
        while let Some(row) = table.next_row().unwrap() {
            sum += row.text(0).len() as f64;
            sum += (1..4).map(|column| row.number(column).unwrap().unwrap()).sum::<f64>();
        }
        sum
    });
}

fn main() {
    divan::main();
}
