//! Rules hold at every step of a simulation, whatever the indices.

use nonvol_bandit::{
    Fit, Fitting, Quota, Roster, Ruled, Rules, Simulation, Tabled, fit, simulate_with,
};
use nonvol_table::Columns;
use proptest::{prelude::*, test_runner::RngSeed};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const STEPS: usize = 60;

fn restless() -> Fit {
    let log = "arm,time,state,action\nx,0,0,0\nx,1,1,0\nx,2,0,1\nx,3,1,1\nx,4,0,0\n";
    fit("log", &mut log.as_bytes(), Fitting::default()).unwrap().0
}

/// The plays of new arms with random indices, or `None` if the rules are refused. Arm i is of group
/// i mod 3.
fn raster(arms: usize, rules: &Rules, simulation: &Simulation) -> Option<Vec<Vec<usize>>> {
    let rows: String = (0..arms).map(|arm| format!("{arm},0,g{}\n", arm % 3)).collect();
    let (fit, text) = (restless(), format!("arm,state,group\n{rows}"));
    let columns = Columns::new(Roster::ROLES, &[]).unwrap();
    let roster = Roster::read(&fit, ("states", &mut text.as_bytes()), &columns, 1).unwrap();
    let (problem, mut rng) =
        (roster.problem(&fit, 0.9).unwrap(), Xoshiro256PlusPlus::seed_from_u64(simulation.seed));
    let table: Vec<_> = (0..arms).map(|_| vec![rng.random(), rng.random()]).collect();
    let mut policy = Ruled::new(&problem, &table, (rules, Some(&roster)), simulation).ok()?;
    let ruled = simulate_with(&problem, &mut policy, simulation).unwrap();
    if *rules == Rules::default() {
        let mut free = Tabled::new(&problem, &table, simulation.select);
        assert_eq!(ruled, simulate_with(&problem, &mut free, simulation).unwrap());
    }
    Some(ruled.raster)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn cool_downs_floors_and_quotas_hold_together(
        (arms, select) in (3..24usize).prop_flat_map(|arms| (Just(arms), 1..=arms.min(8))),
        cool_down in 0..4u32,
        every in prop::option::of(1..12u32),
        quotas in prop::collection::vec((0..3usize, 0..4usize), 0..3),
        seed: u64,
    ) {
        let quota = |(at, &(least, more))| Quota { group: format!("G{at}"), least, most: least + more };
        let quotas = quotas.iter().enumerate().map(quota).collect();
        let rules = Rules { cool_down, every, quotas, chance_floor: 0.0 };
        let simulation = Simulation { select, steps: STEPS, episodes: 1, seed };
        let is_possible = every.is_none_or(|every| cool_down < every && arms <= select * every as usize);
        let Some(raster) = raster(arms, &rules, &simulation) else {
            prop_assert!(!is_possible || !rules.quotas.is_empty());
            return Ok(());
        };
        prop_assert!(is_possible);
        let mut last = vec![None; arms];
        for (step, played) in raster.iter().enumerate() {
            let is_free = |arm: &usize| last[*arm].is_none_or(|last| step - last > cool_down as usize);
            prop_assert!(played.iter().all(is_free));
            let mut room = 0;
            for group in 0..3 {
                let (least, most) = rules.quotas.get(group).map_or((0, arms), |it| (it.least, it.most));
                let free = (group..arms).step_by(3).filter(is_free).count();
                let plays = played.iter().filter(|arm| *arm % 3 == group).count();
                prop_assert!((least.min(free)..=most).contains(&plays));
                room += free.min(most);
            }
            prop_assert_eq!(played.len(), select.min(room));
            played.iter().for_each(|&arm| last[arm] = Some(step));
            let waited = last.iter().map(|last| last.map_or(step + 1, |last| step - last)).max();
            prop_assert!(every.is_none_or(|every| waited < Some(every as usize)), "step {step}");
        }
    }
}

#[test]
fn a_chance_floor_gives_the_worst_arm_its_share() {
    let rules = Rules { chance_floor: 0.05, ..Rules::default() };
    let raster =
        raster(20, &rules, &Simulation { episodes: 1, ..Simulation::new(2, 40_000) }).unwrap();
    let plays = |arm| raster.iter().filter(|played| played.contains(&arm)).count();
    let fewest = (0..20).map(plays).min().unwrap();
    assert!((1850..2050).contains(&fewest), "{fewest}");
}
