//! Dates as people and programs write them.

use nonvol_table::{Clock, DateOrder, Step, Table, Times};

/// 29 March 2024 began this many seconds after 1970 did.
const FRIDAY: f64 = 1_711_670_400.0;
const DAY: f64 = 86_400.0;

fn read_with(mut clock: Clock, cells: &[&str], dates_wanted: bool) -> Result<Times, String> {
    let text = format!("time\tn\n{}\t1\n", cells.join("\t1\n"));
    let mut table = Table::new("log", text.as_bytes(), &["time"]).unwrap();
    while let Some(row) = table.next_row().unwrap() {
        clock.push(row, 0).map_err(|error| error.to_string())?;
    }
    clock.finish("log", None, dates_wanted).map_err(|error| error.to_string())
}

fn read(cells: &[&str]) -> Result<Vec<f64>, String> {
    Ok(read_with(Clock::new(None, None)?, cells, true)?.values)
}

#[test]
fn every_spelling_of_a_time_is_the_same_time() {
    let days = "2024-03-29|2024/3/29|29.03.2024|29.3.24|29/03/2024|3/29/24|03-29-2024|29-Mar-24|\
        29 mar 2024|29 March 2024|Mar 29, 2024|MARCH 29 2024|Friday, March 29, 2024|20240329|\
        45380|1711670400|1711670400000|2024-03-29T00:00:00.000|3/29/2024 12:00 AM";
    for text in days.split('|') {
        assert_eq!(read(&[text]), Ok(vec![FRIDAY]), "{text}");
    }
    let evenings = "2024-03-29 17:05|2024-03-29T17:05:00Z|29/03/2024, 5:05 pm|3/29/24 5:05:00PM|\
        2024-03-29 10:05:00-07:00|2024-03-30T02:05:00+0900|2024-03-29 18:05:00 +01|\
        Fri, 29 Mar 2024 17:05:00 GMT";
    for text in evenings.split('|') {
        assert_eq!(read(&[text]), Ok(vec![FRIDAY + 61_500.0]), "{text}");
    }
    for text in ["2024-04", "4/2024", "Apr 2024", "202404", "2024-W14"] {
        assert_eq!(read(&[text]), Ok(vec![FRIDAY + 3.0 * DAY]), "{text}");
    }
    for text in ["2023-02-29", "13/13/2024", "2024-03-29 25:00", "2024-03-29 5:05 EST", "soon"] {
        assert!(read(&[text]).unwrap_err().contains("row 2, column `time`"), "{text}");
    }
}

#[test]
fn a_later_row_settles_the_order_of_earlier_ones() {
    let days = |days: [f64; 4]| Ok(days.map(|days| FRIDAY + days * DAY).to_vec());
    let expected = days([3.0, 0.0, 4.0, 1.0]);
    assert_eq!(read(&["4/1/24", "2024-03-29", "4/2/24", "3/30/24"]), expected);
    assert_eq!(read(&["1/4/24", "2024-03-29", "2/4/24", "30/3/24"]), expected);

    let doubtful = ["4/4/24", "1/4/24", "2/4/24"];
    assert!(read(&doubtful).unwrap_err().starts_with("log, row 3, column `time`: `1/4/24` is amb"));
    let told = read_with(Clock::new(Some(DateOrder::DayFirst), None).unwrap(), &doubtful, false);
    assert_eq!(told.unwrap().values[1], FRIDAY + 3.0 * DAY);
    assert!(read(&["30/3/24", "3/31/24"]).unwrap_err().contains("row 3"));
}

#[test]
fn plain_numbers_stay_numbers() {
    let times = read_with(Clock::new(None, None).unwrap(), &["45380", "45381,5"], false).unwrap();
    assert_eq!(times, Times { values: vec![45380.0, 45381.5], dated: false });
}

#[test]
fn there_must_be_times_of_the_kind_that_the_step_cuts() {
    for (cells, step, fault) in [
        ("", "1", "log: there are no rows under the header"),
        ("2024-03-29", "1", "log: for dates, --step needs a unit, as in 1d"),
        ("7", "1d", "log: the times are plain numbers, so --step must be one too"),
    ] {
        let (text, mut clock) = (format!("time\n{cells}\n"), Clock::new(None, None).unwrap());
        let mut table = Table::new("log", text.as_bytes(), &["time"]).unwrap();
        while let Some(row) = table.next_row().unwrap() {
            clock.push(row, 0).unwrap();
        }
        assert_eq!(clock.finish("log", step.parse().ok(), false).unwrap_err().to_string(), fault);
    }
}

#[test]
fn steps_begin_at_midnight_on_monday_and_on_the_first() {
    let ticks = |step: &str, days: [f64; 3]| {
        let [a, b, c] = days.map(|days| step.parse::<Step>().unwrap().tick(FRIDAY + days * DAY));
        [b - a, c - b]
    };
    assert_eq!(ticks("1d", [0.0, 0.999, 1.0]), [0, 1]);
    assert_eq!(ticks("1 Week", [-4.0, 2.9, 3.0]), [0, 1]);
    assert_eq!(ticks("3mo", [-88.0, 2.9, 3.0]), [0, 1]);
    assert_eq!(Step::Number(0.1).tick(0.3), 3);
    assert_eq!("90 minutes".parse::<Step>().unwrap().to_string(), "90min");
    for text in ["0", "-1d", "1mo 2d", "nan", "daily"] {
        assert!(text.parse::<Step>().is_err(), "{text}");
    }
}
