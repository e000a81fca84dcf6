//! The data that is built in.

mod program;

use itertools::{Itertools, chain};
use nonvol::recordings::{self, COUNTERS_XZ, EVERYDAY, MEDICAL};
use nonvol_trace::{Reader, Request};
use program::Folder;

fn requests(trace: &'static [u8]) -> Vec<Request> {
    let (mut reader, mut all) = (Reader::new("trace", trace).unwrap(), Vec::new());
    while let Some(requests) = reader.next_batch().unwrap() {
        all.extend_from_slice(requests);
    }
    all
}

#[test]
fn everything_built_in_fits_in_two_megabytes() {
    let traces: usize = chain!(&EVERYDAY, &MEDICAL).map(|recording| recording.packed.len()).sum();
    let model = include_bytes!("../../memory/models/wheal.json");
    assert!(traces + COUNTERS_XZ.len() + model.len() <= 2_000_000);
}

#[test]
fn packing_keeps_every_request() {
    let (cut, whole) =
        (requests(EVERYDAY[0].trace()), requests(include_bytes!("recorded/gcc.nvt.xz")));
    let restored =
        cut.iter().map(|&request| Request { cycle: request.cycle + whole[0].cycle, ..request });
    assert!(restored.eq(whole[..19_922 + 16_000].iter().copied()));
}

/// These totals come from a separate program, which read the traces before they were packed.
#[test]
fn the_flips_of_each_recording_match_an_independent_count() {
    let expected = [
        624_403, 369_391, 854_127, 670_671, 856_767, 1_711_859, 1_418_639, 1_662_502, 1_052_154,
        3_076_762, 886_859, 648_193,
    ];
    let folder = Folder::new();
    for (recording, flips) in chain!(&EVERYDAY, &MEDICAL).zip_eq(expected) {
        folder.write("t.nvt.zst", recording.trace());
        let found = folder.numbers("replay t.nvt.zst --scheme dcw", "bit_flips");
        assert_eq!(found, [f64::from(flips)], "{}", recording.name);
    }
}

#[test]
fn no_recording_holds_a_path_or_the_environment() {
    for recording in &MEDICAL {
        let lines = requests(recording.trace()).into_iter().flat_map(|it| [it.data, it.old]);
        let bytes =
            lines.filter(|line| !line.is_zero()).flat_map(|line| line.to_bytes()).collect_vec();
        let text = String::from_utf8_lossy(&bytes);
        for word in ["/home", "/root", "/tmp", "/usr", "nonvol", "PATH=", "HOME=", "USER="] {
            assert!(!text.contains(word), "{} holds {word}", recording.name);
        }
    }
}

#[test]
fn the_counters_cover_every_program_and_class() {
    let table = recordings::counters();
    let rows = table.lines().skip(1).map(|row| row.split(',').collect_vec()).collect_vec();
    assert!(rows.iter().map(|row| row[0]).dedup().eq(MEDICAL.iter().map(|it| it.name)));
    let classes = rows.iter().counts_by(|row| row[row.len() - 1]);
    assert!(nonvol::profile::CLASSES.iter().all(|class| classes[class] >= 20), "{classes:?}");
}
