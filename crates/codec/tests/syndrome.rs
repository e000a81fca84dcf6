//! The scheme `syndrome` at any number of spare cells, with and without stuck cells.

mod lines;

use nonvol_codec::syndrome::{Syndrome, Tables};
use nonvol_codec::{Cells, Hint, Line, Scheme, schemes::FlipNWrite};
use proptest::{prelude::*, test_runner::RngSeed};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn config() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { rng_seed, cases: 96, failure_persistence: None, ..Default::default() }
}

fn written(scheme: &dyn Scheme, line: &Line, mut cells: Cells) -> Cells {
    scheme.encode(line, Hint::default(), &mut cells);
    cells
}

fn ones(cells: Cells) -> usize {
    cells.distance(&Cells::ZERO) as usize
}

/// Writes and checks until no new stuck cell shows, as a controller does. Gives the cells that the
/// scheme wants in the end, which differ from the real ones only where error correction steps in.
fn write_and_check(scheme: &dyn Scheme, line: &Line, stuck: &Cells, real: &mut Cells) -> Cells {
    let (mut wanted, mut known) = (written(scheme, line, *real), Cells::ZERO);
    loop {
        let failed = wanted.xor(real).within(stuck);
        *real = wanted.xor(&failed);
        let news = failed.xor(&failed.within(&known));
        if news == Cells::ZERO {
            return wanted;
        }
        known = known.xor(&news);
        wanted = scheme.mask(&wanted, &known, real);
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn lines_decode_after_each_write_and_at_the_end_despite_stuck_cells(
        seed: u64,
        spare in prop_oneof![Just(32), Just(72), Syndrome::SPARE_CELLS],
        faults in 0..40usize,
    ) {
        let mut scheme = Box::new(Syndrome::new(&Tables::built_in(), spare));
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (mut real, mut stuck) = (Cells(rng.random()).rotated(512 + spare, 0), Cells::ZERO);
        (0..faults).for_each(|_| stuck.put(rng.random_range(0..512 + spare), 1, 1));
        let mut kept = Vec::new();
        for line in lines::structured(seed).take(60) {
            let corrected = write_and_check(&*scheme, &line, &stuck, &mut real);
            prop_assert!(ones(corrected.xor(&real)) <= scheme.unmasked(&stuck));
            prop_assert_eq!(corrected, corrected.rotated(512 + spare, 0));
            prop_assert_eq!(scheme.decode(&corrected), line);
            kept.push((line, corrected));
            (0..40).for_each(|_| scheme.observe(&line, 0));
        }
        prop_assert!(kept.iter().all(|(line, cells)| scheme.decode(cells) == *line));
    }
}

/// With 12 spare cells a plain line has 2¹¹ patterns, few enough to list. The scheme's own decoder
/// says which they are: for each stuck set, it finds some pattern of the zero line.
fn patterns_of_zero(scheme: &Syndrome, rng: &mut Xoshiro256PlusPlus) -> Vec<Cells> {
    let (line, mut all) = (Line(rng.random()), vec![Cells::ZERO]);
    let first = written(scheme, &line, Cells::ZERO);
    while all.len() < 1 << 11 {
        let word = written(scheme, &line, Cells(rng.random()).rotated(524, 0)).xor(&first);
        if !all.contains(&word) {
            all.extend(all.clone().iter().map(|other| other.xor(&word)));
        }
    }
    all
}

#[test]
fn the_search_and_the_count_of_unmasked_cells_agree_with_brute_force() {
    let (scheme, mut rng) =
        (Syndrome::new(&Tables::built_in(), 12), Xoshiro256PlusPlus::seed_from_u64(2));
    let patterns = patterns_of_zero(&scheme, &mut rng);
    for faults in 0..200 {
        let (line, stored) = (Line(rng.random()), Cells(rng.random()).rotated(524, 0));
        let found = written(&scheme, &line, stored);
        let changes = patterns.iter().map(|zero| found.xor(zero).xor(&stored));
        assert_eq!(changes.clone().map(ones).min(), Some(ones(found.xor(&stored))));

        let mut stuck = Cells::ZERO;
        (0..faults % 16).for_each(|_| stuck.put(rng.random_range(0..524), 1, 1));
        let rank = |change: Cells| (ones(change.within(&stuck)), ones(change));
        assert_eq!(
            changes.map(rank).min(),
            Some(rank(scheme.mask(&found, &stuck, &stored).xor(&stored)))
        );

        // The patterns take 2^rank values on the stuck cells, and the other equations depend on those.
        let silent = patterns.iter().filter(|zero| zero.within(&stuck) == Cells::ZERO).count();
        assert_eq!(scheme.unmasked(&stuck), ones(stuck) - (11 - silent.ilog2() as usize));
    }
}

#[test]
fn noise_takes_fewer_flips_than_under_flip_n_write_and_no_fewer_than_any_code_can() {
    let (scheme, mut rng) = (Syndrome::default(), Xoshiro256PlusPlus::seed_from_u64(3));
    let mut mean = |scheme: &dyn Scheme| {
        let mut cells = Cells::ZERO;
        let flips = (0..2000).map(|_| {
            let before = cells;
            cells = written(scheme, &Line(rng.random()), before);
            f64::from(cells.distance(&before))
        });
        flips.sum::<f64>() / 2000.0
    };
    // 544 cells with entropy 512/544 each flip with chance 0.358.
    let ours = mean(&scheme);
    assert!(0.358 * 544.0 < ours && ours < 0.94 * mean(&FlipNWrite::<16>), "{ours}");
}

#[test]
fn a_short_message_survives_a_hundred_stuck_cells() {
    let (scheme, mut rng) = (Syndrome::default(), Xoshiro256PlusPlus::seed_from_u64(4));
    let mut stuck = Cells::ZERO;
    (20..520).step_by(5).for_each(|cell| stuck.put(cell, 1, 1));
    let mut real = Cells(rng.random()).rotated(544, 0);
    for _ in 0..50 {
        let base = u64::from(rng.random::<u32>());
        let line = Line(std::array::from_fn(|i| base + 48 * i as u64));
        write_and_check(&scheme, &line, &stuck, &mut real);
        assert_eq!(scheme.decode(&real), line);
    }
}

#[test]
fn it_learns_the_running_program_and_old_lines_still_decode() {
    let (mut scheme, mut rng) = (Syndrome::default(), Xoshiro256PlusPlus::seed_from_u64(5));
    let (words, phrases): ([u64; 16], [[u8; 12]; 8]) = (rng.random(), rng.random());
    let mut next = || {
        let mut bytes = [0; 64];
        bytes[..24].copy_from_slice(
            &[(); 3].map(|()| words[rng.random_range(0..16)].to_le_bytes()).concat(),
        );
        bytes[27..63].copy_from_slice(
            &[(); 3]
                .map(|()| phrases[rng.random_range(0..8)].map(|byte| b'a' + byte % 26))
                .concat(),
        );
        Line::from_bytes(&bytes)
    };
    let stored: Vec<(Line, Cells)> = (0..12_000)
        .map(|_| {
            let line = next();
            let cells = written(&scheme, &line, Cells::ZERO);
            scheme.observe(&line, 0);
            (line, cells)
        })
        .collect();
    assert!(stored.iter().all(|(line, cells)| scheme.decode(cells) == *line));
    let flips =
        |lines: &[(Line, Cells)]| lines.iter().map(|&(_, cells)| ones(cells)).sum::<usize>();
    assert!(4 * flips(&stored[11_990..]) < flips(&stored[..10]));
    assert!(scheme.table_bytes() <= 16 << 10);
}

#[test]
fn tables_open_as_they_were_saved_and_faults_name_their_line() {
    let text = Tables::built_in().to_string();
    assert_eq!(
        format!("# mine\n\n{}", text.replace('\n', " \r\n")).parse(),
        Ok(Tables::built_in())
    );
    let line_at_fault = |text: String| text.parse::<Tables>().unwrap_err().line;
    let lines = text.lines().count();
    assert_eq!(line_at_fault(text.replace("version 1", "version 2")), 1);
    assert_eq!(line_at_fault(text.replacen("view ", "view 1", 1)), 2);
    assert_eq!(line_at_fault(text[..text.len() - 2].into()), lines);
    assert_eq!(line_at_fault(text.clone() + "copy 11"), lines + 1);
    assert_eq!(line_at_fault(String::new()), 1);
}

/// The manual walks through these two writes.
#[test]
fn the_worked_example_flips_the_cells_that_the_manual_names() {
    let (scheme, mut cells) = (Syndrome::default(), Cells::ZERO);
    let first = [2, 23, 28, 54, 97, 149, 181, 196, 219, 253, 322, 338, 366, 440];
    for (word, flipped) in
        [(0x7ffd_5ea1_c3b0, &first[..]), (0x7ffd_5ea1_c3e0, &[145, 153, 161, 166])]
    {
        let before = cells;
        cells = written(&scheme, &Line([word, 0, 0, 0, 0, 0, 0, 0]), before);
        assert!(
            (0..544)
                .filter(|&cell| cells.xor(&before).get(cell, 1) == 1)
                .eq(flipped.iter().copied())
        );
    }
}
