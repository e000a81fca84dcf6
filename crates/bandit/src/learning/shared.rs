//! One network for a whole group of arms, whose inputs are the features of the arm and its state.
//!
//! A few arms, the teachers, learn their own indices. The shared network then learns to repeat what
//! they read, and interpolates to the arms in between. So the cost does not grow with the group.

use super::recipe::{Diverged, Setup, falling};
use crate::network::reader::{Learned, Reader};
use crate::network::{
    cost::Work,
    population::{Code, DeltaRule, Extent, INDEX, Ladder},
};
use crate::{Error, Given, Member, Problem, Scenario};
use itertools::{Itertools, iproduct};
use rand::seq::{IndexedRandom, SliceRandom, index};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The teachers for each feature in which the arms differ, and the most in all.
const TEACHERS: [usize; 2] = [16, 64];
/// The lessons for each state of each teacher, and the bounds on their total.
const LESSONS: usize = 100;
const ALL_LESSONS: [usize; 2] = [20_000, 400_000];
/// The lessons between two writes.
const WRITTEN_EVERY: usize = 4;
/// The step size at the start and at the end.
const RATES: [f32; 2] = [0.5, 0.1];

/// The arms that share a network.
pub(crate) struct Group<'a> {
    scenario: &'a Scenario,
    /// The features of each class.
    features: Vec<Vec<f64>>,
    code: Code,
    pub teachers: usize,
}

impl<'a> Group<'a> {
    pub fn new(scenario: &'a Scenario, problem: &Problem) -> Self {
        let classes = 0..problem.classes().len();
        let features = classes.clone().map(|class| scenario.arm_features(class)).collect_vec();
        let states = classes.flat_map(|class| scenario.state_features(class)).collect_vec();
        let mut extents = Extent::of(&states);
        let of_state = 0..extents.len();
        extents.extend(Extent::of(&features).into_iter().map(Extent::filled));
        let varied =
            (of_state.end..extents.len()).filter(|&it| extents[it].levels > 1).collect_vec();

        // The state alone, the state with each feature of the arm, and coarsely all together.
        let mut code = Code::default();
        for points in [12, 58] {
            code.add_grid(&extents, of_state.clone(), points);
        }
        for (&feature, points) in iproduct!(&varied, [9, 36]) {
            code.add_grid(&extents, of_state.clone().chain([feature]), points);
        }
        for points in [32, 243] {
            code.add_grid(&extents, of_state.clone().chain(varied.iter().copied()), points);
        }
        let mut teachers = (TEACHERS[0] * varied.len()).clamp(1, TEACHERS[1]);
        if matches!(scenario, Scenario::Given(_)) {
            teachers = teachers.min(features.len().div_ceil(2));
        }
        Self { scenario, features, code, teachers }
    }

    /// One arm for each teacher. Given arms can only be drawn from the group, and at most half of
    /// its classes are. For a built-in problem the teachers are new arms.
    pub fn draw_teachers(&self, rng: &mut impl Rng) -> Scenario {
        let Scenario::Given(given) = self.scenario else {
            let columns = (0..self.features[0].len()).map(|it| self.spread(it, rng)).collect_vec();
            let row = |teacher: usize| columns.iter().map(|column| column[teacher]).collect();
            let mut teachers = self.scenario.clone();
            teachers.set_arm_features(&(0..self.teachers).map(row).collect_vec());
            return teachers;
        };
        let drawn = index::sample(rng, self.features.len(), self.teachers).into_vec();
        let classes = drawn.iter().map(|&class| given.classes[class].clone()).collect_vec();
        let states = classes.iter().map(|class| class.r0.len()).max().unwrap_or(0);
        Scenario::Given(Given {
            classes,
            members: (0..self.teachers).map(|class| Member { class, start: 0 }).collect(),
            state_features: given.state_features.iter().take(states).cloned().collect(),
            arm_features: drawn.iter().map(|&class| self.features[class].clone()).collect(),
            clicks: given.clicks,
        })
    }

    /// One side of a Latin hypercube: even quantiles of a feature over the classes, shuffled.
    fn spread(&self, feature: usize, rng: &mut impl Rng) -> Vec<f64> {
        let values = self.features.iter().map(|row| row[feature]).sorted_by(f64::total_cmp);
        let values = values.collect_vec();
        let quantile = |teacher: usize| {
            let place = (teacher as f64 + 0.5) / self.teachers as f64 * (values.len() - 1) as f64;
            let (below, above) = (values[place as usize], values[place.ceil() as usize]);
            below + (above - below) * place.fract()
        };
        let mut column = (0..self.teachers).map(quantile).collect_vec();
        column.shuffle(rng);
        column
    }

    /// For each class, whether a teacher has its very features.
    pub fn fitted(&self, teachers: &Scenario) -> Vec<bool> {
        let taught = (0..self.teachers).map(|class| teachers.arm_features(class)).collect_vec();
        self.features.iter().map(|features| taught.contains(features)).collect()
    }

    /// The shared network that the teachers' networks give, and the work of each array in that.
    pub fn teach(
        &self,
        (teachers, networks): (&Scenario, &[Learned]),
        setup: &Setup,
        diverged: impl Fn(Diverged) -> Error,
    ) -> Result<(Learned, Vec<Work>), Error> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(setup.learner_seed);
        let (mut readers, mut lessons) = (Vec::new(), Vec::new());
        for (teacher, network) in networks.iter().enumerate() {
            let (states, arm) = (teachers.state_features(teacher), teachers.arm_features(teacher));
            readers.push(Reader::new(network, &setup.chip, states[0].len(), rng.next_u64())?);
            let present = states.iter().enumerate().filter(|(state, _)| !teachers.has_left(*state));
            lessons.extend(present.map(|(_, state)| (teacher, [&state[..], &arm].concat())));
        }
        // A teacher's code looks only at the state's features, which come first.
        let mut answer = |(teacher, input): &(usize, Vec<f64>)| readers[*teacher].index(input);
        let ladder = Ladder::spanning(&lessons.iter().map(&mut answer).collect_vec());

        let mut pupil = DeltaRule::new(setup, self.code.clone(), 1)?;
        let mut reading = pupil.network.reading();
        let total = (LESSONS * lessons.len()).clamp(ALL_LESSONS[0], ALL_LESSONS[1]);
        for given in 1..=total {
            let lesson = lessons.choose(&mut rng).expect("an arm has a state");
            pupil.network.read(&lesson.1, &mut reading);
            let error = ladder.output(answer(lesson)) - reading.outputs[INDEX];
            pupil.nudge(&reading, [falling(RATES, given as f32 / total as f32) * error]);
            if given.is_multiple_of(WRITTEN_EVERY) {
                let is_late = 4 * given > 3 * total;
                if is_late { pupil.write_and_average() } else { pupil.write() }
                    .map_err(&diverged)?;
            }
        }
        pupil.settle().map_err(&diverged)?;
        let (learned, work) = pupil.deploy(ladder)?;
        let work = readers.iter().map(Reader::work).chain([Work { comes_last: true, ..work }]);
        Ok((learned, work.collect()))
    }
}
