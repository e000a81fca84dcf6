//! Names stay text in every page, plot and CSV file.
#![cfg(target_os = "linux")]

mod every_command;
mod program;

use every_command::{NAME, contents, folder, short_runs};
use regex_lite::Regex;

#[test]
fn a_name_is_never_markup_or_a_formula() {
    let formula = Regex::new(r#"(?m)(^|,)"?="#).unwrap();
    let (mut pages, mut tables) = (0, 0);
    for run in short_runs() {
        let (folder, line) = (folder(), run.with_page("page.html --csv"));
        let inputs = contents(&folder.path(""));
        let output = folder.run(&line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        let mut written = contents(&folder.path(""));
        written.retain(|path, _| !inputs.contains_key(path));
        written.insert("printed.csv".into(), output.stdout);
        for (path, bytes) in written {
            let text = String::from_utf8_lossy(&bytes);
            if path.extension().is_some_and(|ending| ending == "html") {
                assert!(!text.contains("<script") && !text.contains("\"'&"), "{line}: {path:?}");
                pages += usize::from(text.contains("&lt;script&gt;"));
            } else if path.extension().is_some_and(|ending| ending == "csv") {
                assert!(!formula.is_match(&text), "{line}: {path:?}");
                tables += usize::from(text.contains(&format!("\"'{}", NAME.replace('"', "\"\""))));
            }
        }
    }
    // The names do get there.
    assert!(pages >= 18 && tables >= 12, "{pages} pages and {tables} tables");
}
