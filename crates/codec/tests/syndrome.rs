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

/// The flips over those of `fnw16` when random fields of a table change thirty times a line, and
/// then each line with its cells. `change` gets a line's 32-bit fields, and a random number.
fn update_table(
    scheme: &mut Syndrome,
    change: impl Fn(&mut [u32; 16], u32),
) -> (f64, Vec<(Line, Cells)>) {
    const LINES: usize = 4096;
    let (mut rng, mut flips) = (Xoshiro256PlusPlus::seed_from_u64(6), [0, 0]);
    let (mut table, mut theirs) =
        (vec![(Line::ZERO, Cells::ZERO); LINES], vec![Cells::ZERO; LINES]);
    for _ in 0..30 * LINES {
        let number = rng.random_range(0..LINES);
        let (mut fields, before) = (table[number].0.words32(), [table[number].1, theirs[number]]);
        change(&mut fields, rng.random());
        let line = Line::from_words32(fields);
        table[number] = (line, written(scheme, &line, before[0]));
        theirs[number] = written(&FlipNWrite::<16>, &line, before[1]);
        scheme.observe(&line, 0);
        scheme.follow(number as u32, &line);
        flips[0] += table[number].1.distance(&before[0]);
        flips[1] += theirs[number].distance(&before[1]);
    }
    (f64::from(flips[0]) / f64::from(flips[1]), table)
}

/// Two records, each with a key, a count, a sum and a mark.
fn count_event(fields: &mut [u32; 16], random: u32) {
    let record = &mut fields[random as usize % 2 * 8..];
    record[0] = if record[0] == 0 { random } else { record[0] };
    (record[2], record[3], record[5]) =
        (record[2] + 1, record[3] + (random >> 1) % 1500, random >> 14);
}

#[test]
fn a_table_of_counters_takes_fewer_flips_than_under_flip_n_write() {
    let (ratio, _) = update_table(&mut Syndrome::default(), count_event);
    assert!(ratio < 1.0, "{ratio}");
}

#[test]
fn a_table_that_fills_with_noise_loses_little() {
    let add_float = |fields: &mut [u32; 16], random: u32| {
        let sum = &mut fields[random as usize % 16];
        *sum = (f32::from_bits(*sum) + random as f32 / u32::MAX as f32).to_bits();
    };
    let (ratio, _) = update_table(&mut Syndrome::default(), add_float);
    assert!(ratio < 1.15, "{ratio}");
}

#[test]
fn lines_in_place_decode_and_step_round_stuck_cells_at_any_spare_cells() {
    for spare in [8, 32, 99, 512] {
        let mut scheme = Box::new(Syndrome::new(&Tables::built_in(), spare));
        let (_, table) = update_table(&mut scheme, count_event);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(7);
        for ((line, mut real), next) in table.into_iter().zip(lines::structured(7)) {
            assert_eq!((scheme.decode(&real), real.rotated(512 + spare, 0)), (line, real));
            let (mut stuck, mut fields) = (Cells::ZERO, line.words32());
            (0..3).for_each(|_| stuck.put(rng.random_range(0..512 + spare), 1, 1));
            count_event(&mut fields, rng.random());
            for line in [Line::from_words32(fields), next] {
                let corrected = write_and_check(&*scheme, &line, &stuck, &mut real);
                assert!(ones(corrected.xor(&real)) <= scheme.unmasked(&stuck));
                assert_eq!(scheme.decode(&corrected), line);
            }
        }
    }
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
    let first = [2, 22, 60, 63, 105, 133, 177, 188, 204, 270, 287, 335, 348, 410, 429];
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
