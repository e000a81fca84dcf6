//! The estimate under a leveller that moves lines on a fixed schedule.

use super::hosts::{Slots, Stay};
use super::{Fate, LIGHT, MOVE_SAMPLES, NEVER, arrival::Arrival, crowd::Crowd, outlook::Outlook};
use crate::levellers::Sweep;
use crate::lifetime::{Design, Study};
use crate::seed::{Purpose, stream};
use rand::RngExt;
use std::cmp::Reverse;

/// The stays in the first search, and the most in any. Lighter lines that do not fit join the crowd.
const FIRST_STAYS: f64 = 65_536.0;
const MOST_STAYS: f64 = 2_000_000.0;

pub(super) fn failure(study: &Study, design: &Design, sweep: &dyn Sweep, lines: u32) -> Fate {
    let (lap, peaks) = (study.lap, &study.profile.peaks);
    let round = f64::from(lines) * sweep.interval() as f64;
    let stay_laps = round / lap.len as f64;
    let mut heaviest: Vec<u32> = (0..peaks.len() as u32).collect();
    let stay_flips = |&line: &u32| {
        peaks[line as usize].bound(stay_laps, stay_laps * lap.line_writes[line as usize] as f64)
    };
    heaviest.sort_by_cached_key(|line| Reverse(stay_flips(line).to_bits()));
    let heavy = heaviest.partition_point(|line| stay_flips(line) >= LIGHT * design.endurance);

    let mut rng = stream(design.seed, Purpose::MoveSamples, 0);
    let mut any_move = |_| {
        let phase = rng.random();
        let [arriving, leaving] =
            [(); 2].map(|()| Some((lap.map.id(rng.random_range(0..lines) as usize)?, phase)));
        Arrival { arriving, leaving, earlier: None }
    };
    let (arrival, _) =
        study.profile.mean_move(&(0..MOVE_SAMPLES).map(&mut any_move).collect::<Vec<_>>());
    let slots = Slots {
        count: sweep.slots(),
        arrivals: 1.0 / (f64::from(sweep.slots()) * sweep.interval() as f64),
    };

    // The first failure between `survived` and a horizon, or at any time if no line is followed.
    let search = |survived: f64, rounds: f64| {
        let affordable = if rounds == 1.0 { heavy } else { (MOST_STAYS / (rounds + 1.0)) as usize };
        let (followed, rest) = heaviest.split_at(heavy.min(affordable));
        let horizon = if followed.is_empty() { NEVER } else { rounds * round };
        let members = rest.iter().map(|&line| (line, stay_laps.powi(2) / round));
        let mut outlook = Outlook {
            study,
            design,
            hosts: &slots,
            stays: stays(study, sweep, followed, horizon, rounds),
            crowds: vec![Crowd::of(study, members, sweep.slots().into())],
            crowd_from: 0.0,
            crowd_cycle: sweep.cycle() * round,
            arrival: arrival.clone(),
        };
        (outlook.fate(survived..horizon, 1.0 / sweep.interval() as f64), followed.len())
    };

    // The further the horizon, the fewer lines can be followed to it, so search near ones first.
    // One stop is the last horizon to which every heavy line can be followed.
    let all_followed = MOST_STAYS / heavy as f64 - 2.0;
    let (mut survived, mut rounds, mut growth) = (0.0, (FIRST_STAYS / heavy as f64).max(1.0), 1.0);
    loop {
        let (fate, followed) = search(survived, rounds);
        match (fate.time, followed) {
            // A failure far short of the horizon is sought again, with more lines followed.
            (Some(time), followed) if followed < heavy && 3.0 * time < rounds * round => {
                return Fate {
                    time: search(survived, 1.5 * time / round).0.time.or(Some(time)),
                    ..fate
                };
            }
            (None, 1..) => survived = rounds * round,
            _ => return fate,
        }
        if rounds < 0.8 * all_followed {
            rounds = all_followed.min(4.0 * rounds);
        } else {
            growth *= 2.0;
            rounds *= growth;
        }
    }
}

/// Each stay of some lines that starts before the horizon, which is `rounds` rounds away.
fn stays(study: &Study, sweep: &dyn Sweep, lines: &[u32], horizon: f64, rounds: f64) -> Vec<Stay> {
    let interval = sweep.interval() as f64;
    let mut stays = Vec::with_capacity((lines.len() as f64 * (rounds + 2.0)) as usize);
    for &line in lines {
        let (guest, mut steps) = (study.lap.map.places()[line as usize], 0);
        while (steps as f64) * interval < horizon {
            let (host, next) = (sweep.slot(guest, steps), sweep.next_move(guest, steps));
            let (from, until) = (steps as f64 * interval, next as f64 * interval);
            let laps = ((until - from) / study.lap.len as f64) as f32;
            stays.push(Stay { host, guest, from: from as f32, until: until as f32, laps });
            steps = next;
        }
    }
    stays
}
