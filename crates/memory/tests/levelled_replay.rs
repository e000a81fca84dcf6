//! A leveller's moves during a replay.

mod programs;

use nonvol_codec::{Line, schemes};
use nonvol_device::{Device, Digital};
use nonvol_memory::levellers;
use nonvol_memory::replay::{Contender, Entrant, Replay};
use nonvol_memory::timing::Timing;
use nonvol_trace::Reader;
use programs::{Program, trace};

fn entrant(scheme: &str, leveller: &str) -> Entrant {
    let contender = Contender::new(schemes::named(scheme).unwrap());
    Entrant { contender, leveller: levellers::named(leveller) }
}

fn pcm() -> Timing {
    Timing { devices: vec![Digital::load("pcm").unwrap()], ..Timing::default() }
}

#[test]
fn a_swap_of_two_pages_is_counted_in_flips_energy_and_time() {
    // Page 0 holds 512 ones and page 1 holds 8, and they change places after the last write.
    let program: Program = [[(64, Line([1; 8]))].as_slice(), &[(5, Line([!0; 8])); 9]].concat();
    let timing = pcm();
    let replay =
        Replay { interval: Some(10), verify: true, timing: Some(&timing), ..Replay::default() };
    let entrants = [entrant("dcw", "none"), entrant("dcw", "hot-cold")];
    let [still, swapped] = &replay.run(&mut trace(&program), &entrants).unwrap().costs[..] else {
        panic!()
    };
    assert_eq!((still.moves, still.sets, still.resets), (0, 520, 0));
    assert_eq!(
        (swapped.moves, swapped.sets, swapped.resets, swapped.move_flips),
        (128, 1040, 520, 1040)
    );
    let energies = swapped.energies(&timing.devices[0]);
    assert_eq!(
        (energies.read.0, energies.compare.0),
        (2.47 * (128.0 * 512.0), 2.47 * (138.0 * 512.0))
    );
    // The 256 requests of the moves each take the bus for 10 ns, and none is the program's.
    assert!(swapped.timed[0].duration_ns > still.timed[0].duration_ns + 2000.0);
    assert_eq!((swapped.timed[0].reads.count(), swapped.timed[0].writes.count()), (0, 10));
}

#[test]
fn every_leveller_moves_lines_and_loses_none() {
    let program = programs::counters(500, 25_000);
    let pairs = ["fnw32", "wheal"]
        .iter()
        .flat_map(|scheme| levellers::ALL.iter().map(move |it| (scheme, it.name)));
    let entrants: Vec<_> = pairs.map(|(scheme, leveller)| entrant(scheme, leveller)).collect();
    let (timing, capacity) = (pcm(), Some(64 << 10));
    let replay =
        Replay { verify: true, rotate: true, interval: Some(2000), capacity, ..Replay::default() };
    let plain = replay.run(&mut trace(&program), &entrants).unwrap();
    let timed =
        Replay { timing: Some(&timing), ..replay }.run(&mut trace(&program), &entrants).unwrap();
    for ((entrant, plain), timed) in entrants.iter().zip(&plain.costs).zip(&timed.costs) {
        let name = entrant.leveller.unwrap().name;
        assert_eq!((plain.flips(), plain.moves), (timed.flips(), timed.moves), "{name}");
        assert_eq!(timed.timed[0].writes.count(), 25_000);
        match name {
            "none" => assert_eq!(plain.moves, 0),
            "start-gap" => assert_eq!(plain.moves, 12),
            "hot-cold" => assert_eq!(plain.moves, 12 * 128),
            "security-refresh" | "a-cache" | "wheal" => assert!(plain.moves > 0, "{name}"),
            _ => {}
        }
    }
}

#[test]
fn a_trace_on_tape_is_timed_as_it_is_directly() {
    // Runs of reads that are longer than a batch lie before, between and after the writes.
    let request = |at: u64| {
        let op = if at / 9000 % 2 == 1 && !at.is_multiple_of(3) { 'W' } else { 'R' };
        format!("{} {op} {:#x} {:0128x} 0\n", 40 * at, at * at % 5000 * 64, at * at)
    };
    let (text, timing) = ((0..45_000).map(request).collect::<String>(), pcm());
    let figures = |entrants: &[Entrant]| {
        let mut trace = Reader::new("t", std::io::Cursor::new(text.clone())).unwrap();
        let replay = Replay { timing: Some(&timing), warmup: 100, ..Replay::default() };
        let outcome = replay.run(&mut trace, entrants).unwrap();
        let timed = &outcome.costs[0].timed[0];
        assert_eq!((timed.reads.count(), timed.writes.count()), (outcome.reads, outcome.writes));
        format!("{:?}", outcome.costs[0])
    };
    let dcw = Entrant { leveller: None, ..entrant("dcw", "none") };
    assert_eq!(figures(&[dcw, entrant("dcw", "start-gap")]), figures(&[dcw]));
    assert_eq!(figures(&[dcw, entrant("wheal", "wheal")]), figures(&[dcw]));
}

#[test]
fn tables_beyond_the_limit_are_refused_before_they_are_made() {
    let replay = Replay { capacity: Some(64 << 30), ..Replay::default() };
    let error = replay.run(&mut trace(&programs::hammer()), &[entrant("dcw", "hot-cold"); 5]);
    assert!(error.unwrap_err().to_string().contains("more than 1 GiB"));
}
