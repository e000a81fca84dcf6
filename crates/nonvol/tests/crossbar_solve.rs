//! `nonvol crossbar solve`, as a user runs it.

mod program;

use program::Folder;
use serde_json::json;

const CASE: &str =
    r#"{"conductance_s": [[1e-4, 2e-4], [3e-4, 4e-4]], "wire_ohm": 100, "voltage_v": [0.2, 0.1]}"#;

#[test]
fn currents_take_the_shape_of_the_voltages_and_an_answer_is_ignored() {
    let folder = Folder::new();
    folder.write("one.json", CASE.replace('}', r#", "current_a": [1, 2]}"#));
    let one = folder.json("crossbar solve one.json --report one.html");
    for (column, expected) in [45.62928e-6, 69.53715e-6].into_iter().enumerate() {
        assert!((one["current_a"][column].as_f64().unwrap() - expected).abs() < 1e-11);
    }
    assert_eq!(folder.read("one.html").matches("<svg").count(), 2);
    assert!(folder.text("crossbar solve - < one.json").contains("80.0000  13.1 %"));

    folder.write("two.json", CASE.replace("[0.2, 0.1]", "[[0, 0], [1, 0]]").replace("100", "0"));
    assert_eq!(
        folder.json("crossbar solve two.json")["current_a"],
        json!([[0.0, 0.0], [1e-4, 2e-4]])
    );
}

#[test]
fn a_bad_case_is_refused_with_its_cause() {
    let folder = Folder::new();
    for (from, to, message) in [
        ("3e-4, ", "", "`conductance_s[1]` has 1 values, and the array has 2 columns"),
        ("3e-4", "-3e-4", "`conductance_s[1][0]` must be a finite number, zero or more"),
        ("[[1e-4, 2e-4], [3e-4, 4e-4]]", "[]", "`conductance_s` is 0 by 0"),
        ("0.2, 0.1", "", "`voltage_v` has 0 values, and the array has 2 rows"),
        ("0.2", "null", "`voltage_v` cannot be read: it must be a list of numbers"),
        ("wire_ohm", "wire_ohms", "`wire_ohms` cannot be read: unknown field"),
        ("100", "NaN", "`wire_ohm` cannot be read: expected value at line 1"),
        ("3e-4", "\"3e-4\"", "`conductance_s[1][0]` cannot be read: invalid type: string"),
    ] {
        folder.write("case.json", CASE.replace(from, to));
        folder.refuses("crossbar solve case.json", 1, &format!("case.json: {message}"));
    }
}
