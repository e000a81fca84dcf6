//! The pages that `--report` writes.

mod program;

use program::Folder;

/// A folder whose `t.nvt` writes `lines` lines, and the first of them again and again.
fn with_trace(lines: usize) -> Folder {
    let write = |(cycle, line): (usize, usize)| {
        format!("{cycle} W {:#x} {} 0\n", 64 * line, format!("{:02x}", cycle % 251 + 1).repeat(64))
    };
    let folder = Folder::new();
    folder.write("t.nvt", (0..lines).chain([0; 50]).enumerate().map(write).collect::<String>());
    folder
}

/// Checks that a command's page stands alone and has these plots, and that asking for the page
/// changes nothing else.
fn page(folder: &Folder, line: &str, plots: &[&str]) -> String {
    assert_eq!(folder.json(&format!("{line} --report page.html")), folder.json(line), "{line}");
    let page = folder.read("page.html");
    assert!(page.starts_with("<!DOCTYPE html>") && page.contains("<table>"), "{line}");
    for outside in ["<script", "<link", "<img", "src=", "href=", "url(", "@import", "NaN"] {
        assert!(!page.contains(outside), "{line}: {outside}");
    }
    let figures: Vec<_> = page.split("<figure").skip(1).collect();
    assert_eq!(figures.len(), plots.len(), "{line}");
    for (figure, title) in figures.iter().zip(plots) {
        assert!(figure.split_once("<svg").unwrap().0.contains(title), "{line}: {title}");
    }
    page
}

#[test]
fn the_memory_commands_have_their_plots() {
    let folder = with_trace(200);
    let html = page(&folder, "replay t.nvt --scheme raw,dcw", &["flips by scheme", "wear"]);
    // Under raw, the hot line's 51 writes flip all 512 cells.
    assert!(html.contains("200 lines are written") && html.contains("</i>26,100<"));
    page(&folder, "lifetime t.nvt --leveller none,start-gap", &["lifetime", "wear"]);
    page(&folder, "lifetime t.nvt --scheme dcw --device dram", &["wear"]);
    assert!(page(&folder, "trace info t.nvt", &[]).contains(">250</td>"));
}

#[test]
fn a_page_stays_small_for_many_lines() {
    let html = page(&with_trace(30_000), "replay t.nvt --scheme dcw", &["flips", "wear"]);
    assert!(html.len() < 30_000, "{}", html.len());
}

#[test]
fn the_bandit_commands_have_their_plots() {
    let folder = Folder::new();
    let training =
        ["over episodes", "energy", "exact indices", "Selections", "Conductances", "Wear"];
    assert!(page(&folder, "bandit train --seeds 3", &training).contains("<polygon"));
    page(&folder, "bandit train --recipe backprop --episodes 5", &training[..4]);
    page(&folder, "bandit train --theta 0:0 --episodes 2", &training);
    page(&folder, "bandit simulate --policy whittle,lp-bound", &["Gain over random", "whittle"]);
    folder.write("arm.json", include_str!("../../bandit/tests/reference/two_state.json"));
    page(&folder, "bandit index arm.json", &["Whittle indices"]);
}

#[test]
fn the_demo_shows_both_papers_and_ends_with_what_to_try() {
    let folder = Folder::new();
    let text = folder.text("demo --report page.html");
    assert!(text.contains("RECOMMENDER") && text.ends_with("nonvol lifetime YOUR-TRACE.nvt\n"));
    assert!(text.lines().all(|line| line.chars().count() <= 100));
    let page = folder.read("page.html");
    for title in ["gcc: flips by scheme", "sqlite: wear", "gcc: lifetime", "Reward over episodes"] {
        assert!(page.contains(&format!("<h3>{title}")), "{title}");
    }
}

#[test]
fn a_name_from_a_file_stays_text() {
    let folder = Folder::new();
    let device = include_str!("../../device/devices/analog/rram.toml");
    folder.write("cell.toml", device.replace("name = \"rram\"", "name = \"<b>{{7*7}}&\""));
    folder.text("bandit train --device rram,cell.toml --episodes 2 --report page.html");
    let page = folder.read("page.html");
    assert!(!page.contains("<b>") && page.contains("&lt;b&gt;{{7*7}}&amp;"));
}

#[test]
fn a_page_never_takes_the_place_of_another_file() {
    let folder = with_trace(10);
    let trace = folder.read("t.nvt");
    for line in ["replay t.nvt", "lifetime t.nvt", "trace info t.nvt", "bandit index t.nvt"] {
        folder.refuses(&format!("{line} --report ./t.nvt"), 2, "is an input");
    }
    folder.refuses("bandit simulate --model t.nvt --report t.nvt", 2, "is an input");
    folder.refuses("replay - --report t.nvt < t.nvt", 2, "is an input");
    assert_eq!(folder.read("t.nvt"), trace);
    for line in [
        "replay t.nvt --wear out",
        "trace convert t.nvt out",
        "classify train t.nvt -o out",
        "classify predict t.nvt -o out",
        "bandit train -o out",
    ] {
        folder.refuses(&format!("{line} --report ./out"), 2, "is named as two outputs");
    }
}

#[test]
fn a_bad_path_is_found_first_and_failed_work_leaves_the_old_page() {
    let folder = Folder::new();
    folder.write("bad.nvt", "not a trace\n");
    folder.refuses("replay bad.nvt --report absent/page.html", 1, "absent/page.html: ");
    folder.write("page.html", "earlier");
    folder.refuses("replay bad.nvt --report page.html", 1, "bad.nvt");
    assert_eq!(folder.read("page.html"), "earlier");
}
