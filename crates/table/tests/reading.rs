//! One table as people save it, and tables that must be refused.

use nonvol_table::{Columns, Error, Table};

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<(String, Option<f64>)>, Error> {
    let mut table = Table::new("t", bytes.as_ref(), &["arm", "reward"])?;
    let (arm, reward, mut rows) = (table.require("arm")?, table.require("reward")?, Vec::new());
    while let Some(row) = table.next_row()? {
        rows.push((row.text(arm).into(), row.number(reward)?));
    }
    Ok(rows)
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_rows() {
    let clean = "arm,reward\n007,1.234\n'=é,-2500.5\nb,\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect()
    };
    let texts = [
        clean.into(),
        clean.trim_end().into(),
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', ",,\n\n,\n"),
        clean.replace(',', "\t"),
        clean.replace(',', " | "),
        clean.replace(',', ";").replace('.', ","),
        format!("Rewards, by arm; ward 3, 2024\nArm\n\n{}", clean.replace("arm", "ARM")),
        "sep=;\r\nReward;Arm\r\n1,234;\"007\"\r\n-2.500,5;'=é\r\nNA;b".into(),
        ",arm,reward\n0,007,\"1,234\"\n1,=é,\"−2\u{a0}500,5\"\n2,b,NaN\n".into(),
        "arm,reward\n007,1234e-3\n=é,\"-2,500.50\"\nb,#N/A\n".into(),
    ];
    let expected = [("007", Some(1.234)), ("=é", Some(-2500.5)), ("b", None)];
    let files = texts.map(String::into_bytes).into_iter();
    for file in files.chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]) {
        let text = String::from_utf8_lossy(&file);
        assert_eq!(read(&file).expect(&text), expected.map(|(a, b)| (a.into(), b)), "{text}");
    }
}

#[test]
fn an_error_names_the_row_the_column_and_the_cause() {
    let long = format!("arm,reward\na,1\n\"b,2\n{}", "c,3\n".repeat(400_000));
    let cases: [(&[u8], &str); 13] = [
        (b"\n \n", "t: there is no header row"),
        (b"Title\nid;reward\n1;2", "t: no column is named `arm`; row 2 has id, reward"),
        (b"arm,reward,Arm\n", "t, row 1: two columns are named `Arm`"),
        (b"arm,reward\r\n\r\n\r\na,x\r\n", "t, row 4, column `reward`: `x` is not a number"),
        (b"arm,reward\n\na,1e999", "t, row 3, column `reward`: `1e999` is not finite"),
        (b"arm;reward\na;1,234\n", "t, row 2, column `reward`: `1,234` may have a decimal"),
        (b"arm;reward\na;1.234\n", "t, row 2, column `reward`: `1.234` may have a decimal"),
        (b"arm\treward\na\t1,5\nb\t1.5\nc\t1,500", "t, row 4, column `reward`: `1,500` may"),
        (b"arm,reward\na,1,5\n", "t, row 2: the header has 2 cells, and this 3"),
        (b"arm,reward\na,1\nb", "t, row 3: the header has 2 cells, and this 1"),
        (b"reward,arm\n1,\"a\n2,b\n", "t, row 2: a quote is left open"),
        (b"arm,reward\na,1\n\xe9,2\n", "t, row 3: this is not UTF-8 text"),
        (long.as_bytes(), "t, row 3: a row holds at most 1 MiB"),
    ];
    for (file, message) in cases {
        let error = read(file).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn all_missing_columns_are_asked_for_at_once() {
    let columns = Columns::new(&["arm", "time", "state"], &["time=Week".into()]).unwrap();
    let table = columns.open("t", "id,week,status\n".as_bytes()).unwrap();
    assert_eq!(columns.require_all(&table, ["time"]).unwrap(), [1]);
    let error = columns.require_all(&table, ["arm", "time", "state"]).unwrap_err().to_string();
    assert!(
        error.ends_with("the missing ones with --columns arm=HEADING,state=HEADING"),
        "{error}"
    );
}

#[test]
fn a_workbook_gives_the_sheet_that_has_the_columns() {
    let file = include_bytes!("log.xlsx");
    let mut table = Table::new("t", &file[..], &["arm"]).unwrap();
    assert_eq!(table.columns(), ["", "Arm", "Reward", "When"]);
    for expected in [("007", 1.234, "2024-02-01T08:30:00.000"), ("a \"b\", c", -2500.0, "")] {
        let row = table.next_row().unwrap().unwrap();
        assert_eq!((row.text(1), row.number(2).unwrap().unwrap(), row.text(3)), expected);
    }
    let error = read(file).unwrap_err().to_string();
    assert_eq!(error, "t, row 7, column `Reward`: `#DIV/0!` is not a number");
    assert!(read(&file[..1000]).unwrap_err().to_string().contains("not an xlsx workbook"));
}
