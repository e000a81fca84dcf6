//! `nonvol crossbar fit`, on the same cells written down in different ways.

mod program;

use itertools::Itertools;
use program::Folder;
use serde_json::Value;

/// A cell's conductance in µS after some set pulses, which each close a tenth of the gap to 100.
fn ramp(cell: i32, pulse: i32) -> f64 {
    100.0 - f64::from(80 - cell) * 0.9f64.powi(pulse)
}

/// One row for each of 3 cells and 20 pulses.
fn long(header: &str, row: impl Fn(i32, i32, f64) -> String) -> String {
    let rows = (0..3).cartesian_product(0..20).map(|(cell, at)| row(cell, at, ramp(cell, at)));
    format!("{header}\n{}\n", rows.format("\n"))
}

/// One column for each of the cells.
fn wide(header: &str, scale: f64) -> String {
    let row = |pulse| (0..3).map(|cell| scale * ramp(cell, pulse)).join(",");
    format!("{header}{}\n", (0..20).map(row).join("\n"))
}

fn fit(folder: &Folder, text: &str, options: &str) -> Value {
    folder.write("data.csv", text);
    folder.json(&format!("crossbar fit data.csv -o cell.toml {options}"))["device"].take()
}

/// Checks a fitted curve at its first knot.
#[track_caller]
fn assert_starts(curve: &Value, expected: [f64; 2]) {
    for (key, expected) in ["at_us", "values"].into_iter().zip(expected) {
        assert!((curve[key][0].as_f64().unwrap() - expected).abs() < 0.01, "{curve}");
    }
}

#[test]
fn every_layout_and_unit_of_pulses_gives_the_same_step() {
    let folder = Folder::new();
    for (text, options) in [
        (long("cell,pulse,conductance_us", |cell, at, us| format!("{cell},{at},{us}")), ""),
        (long("Device,G (mS),Polarity", |cell, _, us| format!("d{cell},{},1.2", us / 1e3)), ""),
        (long("Wafer 7\n\nPulse number;R [kΩ]", |_, at, us| format!("{at};{}", 1e3 / us)), ""),
        (
            long("site,n,x,y", |cell, at, us| format!("{cell},{at},{},0", 1.0 / us)),
            "--cell-column site --pulse-column n --value-column x --unit Mohm",
        ),
        (wide("rmp1,rmp2,rmp3\n", -2e-7), "--unit A --read-volts -0.2"),
        (wide("a (µS),b (µS),c (µS)\n", 1.0), ""),
        (wide("", 1e-6), "--unit S"),
        (wide("0,1,2\n", 1.0), "--unit uS"),
        (wide("r1,r2,r3\n", 1.0).replace(',', ";").replace('.', ","), "--unit uS"),
        (wide("r1,r2,r3\n", 1.0).replace('\n', ",remark\n"), "--unit uS"),
        (wide("Wafer 7\n", 1e-3).replace(',', ";").replace('.', ","), "--unit mS"),
    ] {
        assert_starts(&fit(&folder, &text, options)["programming"]["set"]["mean"], [20.0, 8.0]);
    }
}

#[test]
fn retention_may_be_long_or_wide() {
    let folder = Folder::new();
    for (text, options) in [
        ("cell,time_h,conductance_us\n1,0,10\n2,0,30\n1,2,9\n2,2,27\n", ""),
        ("t,cell 1,cell 2\n5,10,30\n125,9,27\n", "--unit uS --time-unit min"),
        ("cell,g_us_at_0s,g_us_at_7200s,g_us_at_9h\n1,10,9,\n2,30,27,\n", ""),
        ("cell,0,2\n1,10,9\n2,30,27\n", "--unit uS --time-unit h"),
    ] {
        let snapshot = &fit(&folder, text, options)["drift"]["snapshots"][1];
        assert_eq!(snapshot["time_s"], 7200.0, "{text}");
        assert_starts(&snapshot["shift"], [10.0, -1.0]);
    }
}

#[test]
fn a_table_of_quantiles_is_known_by_its_probabilities() {
    let text = "Steps, by quantile\n1e-5,3e-5\n0,0.2,0.5,0.8,1\n\n".to_string()
        + &(1..=5).map(|rank| format!("-{}e-6, -1e-6\n", 6 - rank)).join("");
    let folder = Folder::new();
    let device = fit(&folder, &text, "--unit S");
    assert_starts(&device["programming"]["reset"]["changes"][4], [10.0, -3.0]);
    folder.write("data.csv", text + "0,0\n");
    folder.refuses("crossbar fit data.csv -o x.toml --unit S", 1, "5 probabilities, and 6 rows");
}

#[test]
fn the_file_cites_its_data_and_trains_a_bandit() {
    let folder = Folder::new();
    fit(&folder, &wide("", 1.0), "--unit uS --cite Wafer-7 --base flash --report fit.html");
    let file = folder.read("cell.toml");
    assert!(file.contains("name = \"cell\"") && file.contains("Fitted to Wafer-7"));
    assert!(file.contains("Taken from flash") && folder.read("fit.html").contains("<svg"));
    let line = "bandit train --device cell.toml --seeds 1 --episodes 4";
    assert!(folder.numbers(line, "cell_writes")[0] > 0.0);
}

#[test]
fn what_is_missing_or_unclear_is_asked_for() {
    let folder = Folder::new();
    for (text, options, status, message) in [
        ("0,1.5\n1,2.5\n", "--unit uS", 1, "column 1 seems to count"),
        ("1.5,x\n2.5,3\n", "--unit uS", 1, "1.5 stands in a row with words"),
        ("5,2\n3,4\n", "", 1, "data.csv: no unit is stated; give --unit"),
        ("conductance\n1\n2\n", "", 1, "column `conductance`: no unit is stated"),
        ("time,g_us\n0,1\n1,2\n", "", 1, "give --time-unit"),
        ("g_us\n1\n2\n", "--unit mS", 1, "states another unit"),
        ("resistance\n1\n2\n", "--unit mS", 1, "not a unit of resistance"),
        ("g_us\n1\n2\n", "--unit volts", 2, "--unit must be S,"),
        ("I (nA)\n1\n2\n", "", 1, "currents need --read-volts"),
        ("volts,reading\n1,1\n2,2\n", "--unit uS", 1, "name them with --value-column"),
        ("r_ohm\n100\n0\n", "", 1, "row 3, column `r_ohm`: a resistance must be above zero"),
        ("5,2\n3,x\n", "--unit uS", 1, "row 2, column `2`: `x` is not a number"),
        ("-1\n0\n1\n", "--unit uS", 1, "is the unit right?"),
        ("g_us\n1\n", "", 1, "no cell has two readings"),
        ("cycle,g_us\n1,1\n2,2\n", "", 1, "if it counts pulses, give --pulse-column cycle"),
        (
            "time_d,g_us\n0,1\n1e308,2\n",
            "",
            1,
            "row 3, column `g_us`: its pulse number or its time",
        ),
        ("time_s,g_us\n0,1\n0,2\n", "", 1, "two readings at 0 s; --cell-column"),
        ("time_s,g_us\n0,1\n1,2\n", "", 1, "their range must be given"),
        ("direction,g_us\nset,9\nset,5\n", "", 1, "set pulses do not raise"),
        ("g_us\n1\n2\n", "--range-us 2,1", 2, "--range-us must be two rising"),
    ] {
        folder.write("data.csv", text);
        folder.refuses(&format!("crossbar fit data.csv -o x.toml {options}"), status, message);
    }
    folder.refuses("crossbar fit data.csv -o data.csv", 2, "would be overwritten");
}

#[test]
fn a_column_that_an_option_names_loses_its_usual_role() {
    let (folder, rows) = (Folder::new(), "1,10\n2,14\n4,20\n5,22\n");
    let named = fit(&folder, &format!("cycle,g_us\n{rows}"), "--pulse-column cycle");
    assert_eq!(named, fit(&folder, &format!("pulse,g_us\n{rows}"), ""));
}
