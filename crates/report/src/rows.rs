//! Records as CSV.

use serde_json::{Map, Value};
use std::{borrow::Cow, io};

/// Writes rows of `serde` records under a header of their field names.
pub type CsvWriter<W> = csv::Writer<W>;

/// Text that a spreadsheet will not take for a formula.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = text.len() > 1 && text.starts_with(['=', '+', '-', '@', '\t', '\r']);
    if is_formula { format!("'{text}").into() } else { text.into() }
}

/// Nested values get columns of their own, such as `classes.0.sensitivity`.
fn flatten(key: String, value: &Value, row: &mut Map<String, Value>) {
    let below = |part: &str| if key.is_empty() { part.into() } else { format!("{key}.{part}") };
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, value)| flatten(below(name), value, row))
        }
        Value::Array(items) => {
            (0..).zip(items).for_each(|(i, item)| flatten(below(&i.to_string()), item, row))
        }
        _ => drop(row.insert(key, value.clone())),
    }
}

pub(crate) fn write(report: &Value, out: &mut dyn io::Write) -> io::Result<()> {
    let records = report["results"].as_array().map_or(std::slice::from_ref(report), Vec::as_slice);
    let (mut rows, mut columns) = (Vec::new(), Map::new());
    for record in records {
        let mut row = Map::new();
        flatten(String::new(), record, &mut row);
        columns.extend(row.keys().map(|key| (key.clone(), Value::Null)));
        rows.push(row);
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(columns.keys().map(|key| inert(key).into_owned()))?;
    for row in &rows {
        writer.write_record(columns.keys().map(|key| match row.get(key) {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => inert(text).into_owned(),
            Some(other) => other.to_string(),
        }))?;
    }
    out.write_all(&writer.into_inner().map_err(|error| error.into_error())?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn unlike_records_share_a_header_and_text_stays_text() {
        let report = json!({"results": [
            {"trace": "=1+1,\"x\"", "change": -2, "classes": [{"share": 0.5}]},
            {"trace": "-", "years": null},
        ]});
        let mut out = Vec::new();
        write(&report, &mut out).unwrap();
        let expected = "trace,change,classes.0.share,years\n\"'=1+1,\"\"x\"\"\",-2,0.5,\n-,,,\n";
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}
