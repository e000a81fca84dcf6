//! The scheme `syndrome` and the training of its tables, through the command line.

mod program;

use program::Folder;

#[test]
fn it_beats_flip_n_write_by_far_on_programs_that_its_tables_never_saw() {
    let folder = Folder::with_recordings();
    for trace in ["gcc", "sqlite"] {
        let flips = folder.numbers(
            &format!("replay {trace}.nvt.xz --scheme fnw16,syndrome --verify"),
            "bit_flips",
        );
        assert!(flips[1] < 0.68 * flips[0], "{trace}: {flips:?}");
    }
}

#[test]
fn tables_trained_on_a_program_suit_it_better_at_any_thread_count() {
    let folder = Folder::with_recordings();
    folder.text("trace convert gcc.nvt.xz a.nvt --limit 6000");
    folder.text("trace convert sqlite.nvt.xz b.nvt --limit 6000");
    folder.text("syndrome train a.nvt b.nvt -o one.txt --threads 1");
    folder.text("syndrome train a.nvt b.nvt -o two.txt --threads 2");
    assert_eq!(folder.read("one.txt"), folder.read("two.txt"));
    let flips = |more| {
        folder.numbers(&format!("replay a.nvt --scheme syndrome --verify {more}"), "bit_flips")[0]
    };
    assert!(flips("--tables one.txt") < 0.97 * flips(""));

    folder.write("cut.txt", &folder.read("one.txt")[..100]);
    folder.write("reads.nvt", format!("1 R 0x40 {} 0\n", "00".repeat(64)));
    folder.write("bare.txt", "0x40 W\n");
    for (command, status, message) in [
        ("replay a.nvt --tables cut.txt", 1, "cut.txt: line 4"),
        ("lifetime a.nvt --tables a.nvt", 1, "a.nvt"),
        ("replay a.nvt --tables one.txt --wear one.txt", 2, "one.txt"),
        ("syndrome train a.nvt -o a.nvt", 2, "a.nvt"),
        ("syndrome train reads.nvt -o none.txt", 1, "no writes"),
        ("syndrome train bare.txt -o none.txt", 1, "data"),
    ] {
        folder.refuses(command, status, message);
    }
    assert!(!folder.files().contains(&"none.txt".into()));
}
