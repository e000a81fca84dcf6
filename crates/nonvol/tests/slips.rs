//! Slips on the command line get advice.

mod program;

#[test]
fn a_unit_or_a_missing_double_dash_gets_a_tip() {
    let folder = program::Folder::new();
    folder.refuses("lifetime t.nvt --duty 1%", 2, "tip: write a plain number");
    folder.refuses("trace synth zipf -o t --requests 1e6", 2, "tip: write a whole number");
    folder.refuses("lifetime gzip -k notes", 2, "come last, after --");
    folder.refuses("record -o t gzip", 2, "come last, after --");
    folder.refuses("replay t.nvt --schema dcw", 2, "--scheme");
}
