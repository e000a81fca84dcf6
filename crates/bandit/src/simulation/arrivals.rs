//! Replays a log of charging sessions through the deadline problem.

use super::{Simulation, mark};
use crate::error::{Error, at_most, within};
use crate::fit::Names;
use crate::{Action, Deadline, Family};
use itertools::{Itertools, izip};
use nonvol_table::{Clock, Columns, Step};
use serde::Serialize;
use std::io::Read;

/// Cars at charging spots, in steps and units.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Arrivals {
    /// The spots, which are the arms.
    pub stations: usize,
    /// The steps from the first arrival to the last departure.
    pub steps: usize,
    /// The log's rows.
    pub rows: usize,
    /// Cars that were left out, as the next one came to their spot in the same step.
    pub displaced: usize,
    /// Stays that were cut to 12 steps, or to the next car's arrival.
    pub stays_cut: usize,
    /// Needs that were cut to 9 units.
    pub needs_cut: usize,
    /// In order of arrival.
    #[serde(skip)]
    cars: Vec<Car>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Car {
    step: usize,
    station: usize,
    stay: usize,
    need: usize,
}

/// What a policy made of the arrivals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Charging {
    /// The sum of all rewards, which is not discounted.
    pub reward: f64,
    /// The share of the needed units that were given.
    pub need_met: f64,
    /// The share of cars that left in no need.
    pub cars_charged: f64,
}

impl Arrivals {
    /// The columns of a log.
    pub const ROLES: &[&str; 4] = &["station", "arrival", "departure", "energy"];
    /// The policies that can replay one.
    pub const POLICIES: &[&str] =
        &["random", "round-robin", "myopic", "earliest-deadline", "whittle"];

    /// Reads a log. A play gives one `unit` of its energy.
    pub fn read(
        (name, input): (&str, &mut dyn Read),
        columns: &Columns,
        mut clock: Clock,
        (step, unit): (Step, f64),
    ) -> Result<Self, Error> {
        within("unit", unit, 1e-100..=1e100)?;
        let mut table = columns.open(name, input)?;
        let places = columns.require_all(&table, *Self::ROLES)?;
        let (mut stations, mut rows) = (Names::default(), Vec::new());
        while let Some(row) = table.next_row()? {
            nonvol_interrupt::check();
            if row.text(places[0]).is_empty() {
                return Err(row.error(places[0], "there is no station").into());
            }
            places[1..3].iter().try_for_each(|&column| clock.push(row, column))?;
            let energy = row.number(places[3])?.filter(|energy| *energy >= 0.0);
            let energy =
                energy.ok_or_else(|| row.refusal(places[3], "is not an energy of 0 or more"))?;
            let need = (energy / unit).round().max(f64::from(energy > 0.0)) as usize;
            rows.push((stations.number(row.text(places[0])), need, row.line()));
        }
        let (times, ranks) = (clock.finish(name, Some(step), false)?, stations.sort());
        let fault = |cause: &str| Err(Error::Content(format!("{name}{cause}")));
        let first = step.tick(times.values.iter().copied().fold(f64::MAX, f64::min));

        let mut cars = Vec::new();
        for (&(station, need, line), (&arrival, &departure)) in
            izip!(&rows, times.values.iter().tuples())
        {
            if departure < arrival {
                return fault(&format!(", row {line}: the departure is before the arrival"));
            }
            let [start, end] =
                [arrival, departure].map(|time| step.tick(time).abs_diff(first) as usize);
            let (station, stay) = (ranks[station] as usize, (end - start).max(1));
            cars.push((Car { step: start, station, stay, need }, arrival, line));
        }
        cars.sort_by(|a, b| a.0.station.cmp(&b.0.station).then(a.1.total_cmp(&b.1)));
        let is_duplicate = |pair: &&[(Car, f64, u64)]| {
            (pair[0].0.station, pair[0].1) == (pair[1].0.station, pair[1].1)
        };
        if let Some([(.., earlier), (.., line)]) = cars.windows(2).find(is_duplicate) {
            return fault(&format!(", row {line}: row {earlier} has the same station and arrival"));
        }
        let arrivals = Self::fitted(stations.len(), &cars.iter().map(|it| it.0).collect_vec());
        at_most(
            "a replay",
            &[arrivals.stations, arrivals.steps],
            1_000_000_000,
            "stations × steps",
        )?;
        Ok(arrivals)
    }

    /// Cuts cars to the problem's range. They come by station, and then in order of arrival.
    fn fitted(stations: usize, all: &[Car]) -> Self {
        let (mut cars, mut stays_cut, mut needs_cut) = (Vec::new(), 0, 0);
        for (at, &car) in all.iter().enumerate() {
            let next = all.get(at + 1).filter(|next| next.station == car.station);
            let room = next.map_or(usize::MAX, |next| next.step - car.step);
            let stay = car.stay.min(room).min(Deadline::LONGEST_STAY);
            if stay > 0 {
                stays_cut += usize::from(stay < car.stay);
                needs_cut += usize::from(car.need > Deadline::GREATEST_NEED);
                cars.push(Car { stay, need: car.need.min(Deadline::GREATEST_NEED), ..car });
            }
        }
        cars.sort_by_key(|car| car.step);
        let steps = cars.iter().map(|car| car.step.saturating_add(car.stay)).max().unwrap_or(0);
        let (rows, displaced) = (all.len(), all.len() - cars.len());
        Self { stations, steps, rows, displaced, stays_cut, needs_cut, cars }
    }

    /// Charges `select` spots at each step, as one of the [`Self::POLICIES`] chooses them.
    pub fn replay(&self, policy: &str, select: usize, seed: u64) -> Result<Charging, Error> {
        let problem = Deadline { arms: self.stations, ..Deadline::default() }.problem()?;
        let mut policy =
            problem.policy(policy, &Simulation { seed, ..Simulation::new(select, 1) })?;
        let (mut spots, mut actions) =
            (vec![Car::default(); self.stations], vec![Action::Rest; self.stations]);
        let (mut coming, mut states, mut played) =
            (self.cars.iter().peekable(), Vec::new(), Vec::new());
        let (mut reward, mut units, mut charged) = (0.0, 0, 0);
        for step in 0..self.steps {
            nonvol_interrupt::check();
            coming
                .peeking_take_while(|car| car.step == step)
                .for_each(|car| spots[car.station] = *car);
            let state = |car: &Car| {
                if car.stay > 0 { Deadline::state(car.stay, car.need) } else { Deadline::EMPTY }
            };
            states.clear();
            states.extend(spots.iter().map(state));
            played.clear();
            policy.choose(step, &states, &mut played);
            mark(&played, select..=select, step, &mut actions)?;
            for (car, &state, &action) in
                izip!(&mut spots, &states, &actions).filter(|it| it.0.stay > 0)
            {
                reward += problem.arm(0).reward(state, action);
                let unit = usize::from(action == Action::Play && car.need > 0);
                (car.stay, car.need, units) = (car.stay - 1, car.need - unit, units + unit);
                charged += usize::from((car.stay, car.need) == (0, 0));
            }
        }
        let needed: usize = self.cars.iter().map(|car| car.need).sum();
        let need_met = if needed > 0 { units as f64 / needed as f64 } else { 1.0 };
        Ok(Charging { reward, need_met, cars_charged: charged as f64 / self.cars.len() as f64 })
    }
}
