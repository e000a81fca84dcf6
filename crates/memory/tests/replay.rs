//! Replay against counting bit by bit, and the checks that it makes.

mod programs;

use nonvol_codec::schemes::{self, Named};
use nonvol_codec::{Cells, Hint, Line, Scheme};
use nonvol_memory::replay::{Contender, Outcome, Replay};
use nonvol_memory::{Error, workload::Classes};
use programs::{Program, trace};
use std::collections::HashMap;

fn all() -> Vec<Contender> {
    schemes::ALL.iter().copied().map(Contender::new).collect()
}

fn run(replay: Replay, program: &Program, name: &str) -> Outcome {
    replay.run(&mut trace(program), &[Contender::new(schemes::named(name).unwrap())]).unwrap()
}

/// The SETs and RESETs of Flip-N-Write on words of `n` bits, with one `bool` for each cell.
fn flip_n_write(program: &Program, n: usize) -> (u64, u64) {
    let (mut memory, mut counts) = (HashMap::new(), [0; 2]);
    for &(line, data) in program {
        for word in 0..512 / n {
            let stored: &mut Vec<bool> = memory.entry((line, word)).or_insert(vec![false; n + 1]);
            let bit =
                |i: usize| i < n && data.0[(word * n + i) / 64] >> ((word * n + i) % 64) & 1 == 1;
            let forms =
                [false, true].map(|invert| (0..=n).map(|i| bit(i) ^ invert).collect::<Vec<_>>());
            let changed = |form: &[bool]| -> Vec<bool> {
                form.iter()
                    .zip(&*stored)
                    .filter(|(new, old)| new != old)
                    .map(|(&new, _)| new)
                    .collect()
            };
            let best = forms.into_iter().min_by_key(|form| changed(form).len()).unwrap();
            changed(&best).into_iter().for_each(|new| counts[usize::from(new)] += 1);
            *stored = best;
        }
    }
    (counts[1], counts[0])
}

#[test]
fn flip_n_write_matches_a_count_of_single_cells() {
    let program: Program =
        programs::stream()[..1500].iter().chain(&programs::phases()[..500]).copied().collect();
    for n in [8, 16, 32, 64] {
        let cost = &run(Replay::default(), &program, &format!("fnw{n}")).costs[0];
        assert_eq!((cost.sets, cost.resets), flip_n_write(&program, n), "fnw{n}");
    }
}

#[test]
fn a_warm_up_leaves_out_exactly_its_own_flips() {
    let (program, warmup) = (programs::phases(), 13_000);
    let flips = |replay: Replay, program: &Program| -> Vec<u64> {
        replay
            .run(&mut trace(program), &all())
            .unwrap()
            .costs
            .iter()
            .map(|cost| cost.flips())
            .collect()
    };
    let (whole, start) =
        (flips(Replay::default(), &program), flips(Replay::default(), &program[..warmup].into()));
    let rest = flips(Replay { warmup: warmup as u64, ..Replay::default() }, &program);
    // This holds for WHEAL only because no write's class depends on later requests.
    assert_eq!(start.iter().zip(rest).map(|(start, rest)| start + rest).collect::<Vec<_>>(), whole);
}

#[test]
fn schemes_that_share_a_pass_count_as_they_do_alone() {
    let program = programs::counters(500, 25_000);
    let replay = Replay { verify: true, rotate: true, wear: true, ..Replay::default() };
    let shared = replay.run(&mut trace(&program), &all()).unwrap();
    assert_eq!(shared.lines.iter().map(|&(_, writes)| writes).sum::<u64>(), 25_000);
    for (scheme, cost) in schemes::ALL.iter().zip(&shared.costs) {
        assert_eq!(
            cost.line_flips,
            run(replay, &program, scheme.name).costs[0].line_flips,
            "{}",
            scheme.name
        );
        assert_eq!(cost.line_flips.iter().sum::<u64>(), cost.flips());
    }
}

#[test]
fn wheal_decodes_under_every_source_of_classes() {
    let wheal = schemes::named("wheal").unwrap();
    let contenders = Classes::ALL.map(|classes| Contender { classes, ..Contender::new(wheal) });
    let outcome = Replay { verify: true, ..Replay::default() }
        .run(&mut trace(&programs::phases()), &contenders);
    assert_eq!(outcome.unwrap().writes, 24_600);
}

/// Inverts each word's low bit from its fourth write on, which loses the lines stored before.
/// Unless it is `CONSISTENT`, it cannot even read the later ones.
#[derive(Default)]
struct Faulty<const CONSISTENT: bool> {
    writes: u64,
}

impl<const CONSISTENT: bool> Scheme for Faulty<CONSISTENT> {
    fn spare_cells(&self) -> usize {
        0
    }

    fn encode(&self, line: &Line, _: Hint, cells: &mut Cells) {
        cells.set_data(&Line(line.0.map(|word| word ^ u64::from(self.writes >= 3))));
    }

    fn decode(&self, cells: &Cells) -> Line {
        Line(cells.data().0.map(|word| word ^ u64::from(self.writes >= 3 && CONSISTENT)))
    }

    fn observe(&mut self, _: &Line, _: u8) {
        self.writes += 1;
    }
}

#[test]
fn verify_catches_a_wrong_line_at_once_and_a_stale_one_at_the_end() {
    let fault = |scheme: Named, program: Program| {
        let replay = Replay { verify: true, ..Replay::default() };
        match replay.run(&mut trace(&program), &[Contender::new(scheme)]) {
            Err(Error::Corrupt { write, address, .. }) => (write, address),
            other => panic!("{other:?}"),
        }
    };
    let program = |writes| (0..writes).map(|line| (line, Line::ZERO)).collect();
    assert_eq!(fault(Named::of::<Faulty<false>>("faulty"), program(10)), (3, 0xc0));
    assert_eq!(fault(Named::of::<Faulty<true>>("faulty"), program(10)), (10, 0));
}

/// On several threads, a scheme that masks has its lines shared among lanes.
#[test]
fn costs_are_the_same_at_any_thread_count() {
    let program = programs::counters(900, 3000);
    let contenders = ["syndrome", "dcw"].map(|name| Contender::new(schemes::named(name).unwrap()));
    let [one, three] = [1, 3].map(|threads| {
        let replay = Replay { verify: true, wear: true, levels: true, ..Replay::default() };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let outcome = pool.install(|| replay.run(&mut programs::trace(&program), &contenders));
        format!("{:?}", outcome.unwrap())
    });
    assert_eq!(one, three);
}
