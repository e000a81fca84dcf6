//! The medical programs and the profiler, as users run them.

mod program;

use program::Folder;

#[test]
fn programs_are_listed_and_run_on_generated_signals_or_a_record() {
    let folder = Folder::new();
    assert_eq!(folder.json("iomt list")["results"].as_array().unwrap().len(), 10);
    assert!(folder.text("iomt list").lines().all(|line| line.chars().count() <= 100));
    assert_eq!(folder.json("iomt run SQRS,hrv --seed 3")["passed"], true);

    folder.write("flat.hea", "flat 1 250 2500\nflat.dat 16");
    folder.write("flat.dat", [0; 5000]);
    for name in ["flat", "flat.hea", "flat.dat"] {
        assert_eq!(
            folder.numbers(&format!("iomt run aes --wfdb {name}"), "value"),
            [5000.0, 0.0, 0.0]
        );
    }
    // This marks a normal beat at sample 200, which the flat line does not show.
    folder.write("flat.atr", [200, 4, 0, 0]);
    assert_eq!(folder.json("iomt run sqrs --wfdb flat")["passed"], false);
    assert!(folder.text("iomt run sqrs --wfdb flat").contains("FAILED"));

    folder.refuses("iomt run qrs", 2, "unknown program `qrs`");
    folder.refuses("iomt run kmeans --wfdb flat", 2, "kmeans has no use for a WFDB record");
    folder.refuses(
        "iomt run hrv --wfdb flat",
        1,
        "flat.hea: the record has fewer than three beats",
    );
    folder.refuses("iomt record -o traces --wfdb none", 1, "none.hea: ");
}

#[cfg(target_os = "linux")]
#[test]
fn a_profile_counts_children_and_passes_the_status_on() {
    let folder = Folder::new();
    // `times` prints the CPU time of the shell and then of its children, as in `0m0.25s 0m0.01s`.
    let child =
        "sh -c 'i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done; head -c 3000000 /dev/zero >z'";
    folder.write("job", format!("{child}\nsleep 0.4\ntimes\nexit 5"));
    let output =
        folder.run("profile --json --interval 0.05 --voltage 3 --current 2 -o rows.csv -- sh job");
    assert_eq!(output.status.code(), Some(5));
    let results: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let rows = results["results"].as_array().unwrap();
    let column = |key| rows.iter().map(move |row| row[key].as_f64().unwrap());

    let times = String::from_utf8(output.stderr).unwrap();
    let seconds = |time: &str| time[2..time.len() - 1].parse::<f64>().unwrap();
    let cpu: f64 = times.split_whitespace().map(seconds).sum();
    assert!(cpu > 0.05 && (column("energy_j").sum::<f64>() / 6.0 - cpu).abs() < 0.045, "{cpu}");
    assert!((3e6..3.001e6).contains(&column("write_chars").sum::<f64>()));
    assert!(column("num_processes").any(|count| count >= 2.0));
    assert!(column("rss_bytes").skip(1).all(|bytes| bytes > 1e4));
    assert!(rows.iter().all(|row| (row["class"] == "Normal") == (row["energy_j"] == 0.0)));
    assert!(rows.iter().any(|row| row["class"] == "Normal"));

    let csv = folder.read("rows.csv");
    let header = csv.lines().next().unwrap();
    assert!(
        header.starts_with("program,time_s,cpu_user_s,") && header.ends_with(",energy_j,class")
    );
    assert_eq!(csv.lines().filter(|line| line.starts_with("sh,")).count(), rows.len());

    assert_eq!(folder.run("profile -- echo hello").stdout, b"hello\n");
    folder.refuses("profile -o new.csv -- no-such-thing", 1, "no-such-thing: no such program");
    folder.refuses("profile --interval 0 -- true", 2, "--interval must be");
}

#[cfg(target_os = "linux")]
#[test]
fn several_programs_are_profiled_into_one_table() {
    let results = Folder::new().json("iomt profile hrv imghist --duration 0.3 --interval 0.02");
    let rows = results["results"].as_array().unwrap();
    assert_eq!(
        (&rows[0]["program"], &rows[rows.len() - 1]["program"]),
        (&"hrv".into(), &"imghist".into())
    );
    let [medium, heavy] = [0, 1].map(|i| results["thresholds_j"][i].as_f64().unwrap());
    for row in rows {
        let energy = row["energy_j"].as_f64().unwrap();
        assert_eq!(row["class"] == "Medium", energy > 0.0 && energy <= medium);
        assert_eq!(row["class"] == "Very Heavy", energy > heavy);
    }
}
