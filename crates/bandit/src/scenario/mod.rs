//! The problems that can be simulated and learned, each as a few options that build its arms.

mod adherence;
mod deadline;
mod given;
pub(crate) mod recovering;
mod wireless;

pub use adherence::{Adherence, Person};
pub use deadline::Deadline;
pub use given::Given;
pub use recovering::{Convention, Recovering, Theta};
pub use wireless::Wireless;

use crate::error::{Error, by_name, within};
use crate::{Action, Arm, ArmFile, Member, Problem, problem::MOST_ARMS};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value};
use std::str::FromStr;

/// A problem, and what a learner may see of it. As JSON it is the variant's keys and its `name`,
/// which is `recovering` if it is left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self", tag = "name", rename_all = "kebab-case")]
pub enum Scenario {
    /// Contents whose appeal recovers while they are not shown.
    Recovering(Recovering),
    /// Cars that must be charged before they leave.
    Deadline(Deadline),
    /// Downloads over channels that come and go.
    Wireless(Wireless),
    /// People whose state only a call reveals.
    Adherence(Adherence),
    /// A user's own arms.
    Given(Given),
}

/// The same expression for whichever variant a scenario holds.
macro_rules! each {
    ($scenario:expr, $it:ident => $value:expr) => {
        match $scenario {
            Scenario::Recovering($it) => $value,
            Scenario::Deadline($it) => $value,
            Scenario::Wireless($it) => $value,
            Scenario::Adherence($it) => $value,
            Scenario::Given($it) => $value,
        }
    };
}

impl Scenario {
    /// The name in options and results.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Recovering(_) => "recovering",
            Self::Deadline(_) => "deadline",
            Self::Wireless(_) => "wireless",
            Self::Adherence(_) => "adherence",
            Self::Given(_) => "given",
        }
    }

    /// A word or two for a title: the convention of recovering arms, or else the name.
    pub fn label(&self) -> String {
        match self {
            Self::Recovering(it) if it.clicks => format!("{}, clicks", it.convention.name()),
            Self::Recovering(it) => it.convention.name().into(),
            _ => self.name().into(),
        }
    }

    /// Checks the options and builds the arms.
    pub fn problem(&self) -> Result<Problem, Error> {
        each!(self, it => it.problem())
    }

    /// The number of arms, N.
    pub fn arms(&self) -> usize {
        match self {
            Self::Recovering(Recovering { arms, .. })
            | Self::Deadline(Deadline { arms, .. })
            | Self::Wireless(Wireless { arms, .. })
            | Self::Adherence(Adherence { arms, .. }) => *arms,
            Self::Given(given) => given.members.len(),
        }
    }

    /// The length of an episode, unless the user says otherwise.
    pub fn usual_steps(&self) -> usize {
        match self {
            Self::Recovering(recovering) => recovering.usual_steps(),
            Self::Deadline(_) | Self::Wireless(_) => 300,
            Self::Adherence(_) | Self::Given(_) => 100,
        }
    }

    /// The episodes to average, unless the user says otherwise.
    pub fn usual_episodes(&self) -> usize {
        if matches!(self, Self::Recovering(_)) { 16 } else { 50 }
    }

    /// Whether a learner sees each reward as a draw of 0 or 1 with that mean, and not exactly.
    pub fn clicks(&self) -> bool {
        matches!(
            self,
            Self::Recovering(Recovering { clicks: true, .. })
                | Self::Given(Given { clicks: true, .. })
        )
    }

    /// What a learner sees of each state of a class: a row of numbers, all rows of one length.
    ///
    /// # Panics
    /// If [`Self::problem`] has no such class.
    pub fn state_features(&self, class: usize) -> Vec<Vec<f64>> {
        each!(self, it => it.state_features(class))
    }

    /// The numbers that tell a class from the others, equally many for each. There may be none.
    ///
    /// # Panics
    /// If [`Self::problem`] has no such class.
    pub fn arm_features(&self, class: usize) -> Vec<f64> {
        match self {
            Self::Recovering(it) => vec![it.theta[class].0, it.theta[class].1],
            Self::Deadline(_) => Vec::new(),
            Self::Wireless(it) => vec![it.channels[class]],
            Self::Adherence(it) => [it.people[class].rest, it.people[class].call].concat(),
            Self::Given(it) => it.arm_features(class),
        }
    }

    /// A built-in problem like this one, with an arm for each row of features.
    pub(crate) fn with_arm_features(&self, rows: Vec<Vec<f64>>) -> Self {
        let (mut scenario, arms, rows) = (self.clone(), rows.len(), rows.iter());
        match &mut scenario {
            Self::Recovering(it) => {
                (it.arms, it.theta) = (arms, rows.map(|x| Theta(x[0], x[1])).collect())
            }
            Self::Deadline(it) => it.arms = arms,
            Self::Wireless(it) => (it.arms, it.channels) = (arms, rows.map(|x| x[0]).collect()),
            Self::Adherence(it) => {
                let person = |x: &Vec<f64>| Person { rest: [x[0], x[1]], call: [x[2], x[3]] };
                (it.arms, it.people) = (arms, rows.map(person).collect());
            }
            Self::Given(_) => unreachable!("features do not make a given arm"),
        }
        scenario
    }

    /// The states of the arm that has most.
    pub(crate) fn most_states(&self) -> usize {
        match self {
            Self::Recovering(_) => recovering::WAITS,
            Self::Deadline(_) => deadline::STATES,
            Self::Wireless(_) => wireless::STATES,
            Self::Adherence(_) => adherence::STATES,
            Self::Given(it) => it.classes.iter().map(|class| class.r0.len()).max().unwrap_or(0),
        }
    }

    /// The greatest chance of a click in any state of any arm, if rewards are clicks.
    pub(crate) fn best_click_chance(&self) -> Option<f64> {
        match self {
            Self::Recovering(it) if it.clicks => {
                it.theta.iter().map(|theta| theta.0).reduce(f64::max)
            }
            Self::Given(it) if it.clicks => it
                .classes
                .iter()
                .flat_map(|arm| arm.r0.iter().chain(&arm.r1))
                .copied()
                .reduce(f64::max),
            _ => None,
        }
    }

    /// The steps in an episode of training.
    pub(crate) fn training_steps(&self) -> usize {
        if matches!(self, Self::Recovering(_)) { 20 } else { self.usual_steps() }
    }

    /// Whether an arm in this state has left for good, as a client does once it has its file.
    pub(crate) fn has_left(&self, state: usize) -> bool {
        matches!(self, Self::Wireless(_)) && state == 0
    }
}

impl Default for Scenario {
    fn default() -> Self {
        Self::Recovering(Recovering::default())
    }
}

/// A built-in problem by name, with its defaults.
impl FromStr for Scenario {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let built_in = [
            Self::default(),
            Self::Deadline(Deadline::default()),
            Self::Wireless(Wireless::default()),
            Self::Adherence(Adherence::default()),
        ];
        Ok(by_name("problem", name.trim(), &built_in.map(|it| (it.name(), it)))?.1.clone())
    }
}

impl From<&Recovering> for Scenario {
    fn from(recovering: &Recovering) -> Self {
        Self::Recovering(recovering.clone())
    }
}

impl From<&Self> for Scenario {
    fn from(scenario: &Self) -> Self {
        scenario.clone()
    }
}

impl Serialize for Scenario {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Scenario {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut keys = Map::deserialize(deserializer)?;
        keys.entry("name").or_insert(Self::default().name().into());
        Self::deserialize(Value::Object(keys)).map_err(de::Error::custom)
    }
}

/// An arm from the reward of each state and action, and its next states with their chances.
fn chain(
    discount: f64,
    states: usize,
    step: impl Fn(usize, Action) -> (f64, Vec<(usize, f64)>),
) -> Result<Arm, Error> {
    let [(r0, p0), (r1, p1)] = Action::BOTH.map(|action| {
        let dense = |state| {
            let ((reward, moves), mut row) = (step(state, action), vec![0.0; states]);
            moves.into_iter().for_each(|(next, chance)| row[next] += chance);
            (reward, row)
        };
        (0..states).map(dense).unzip()
    });
    Arm::new(ArmFile { discount, p0, p1, r0, r1, ..ArmFile::default() })
}

/// Arms that take the classes of the option `key` in turn, and all begin in one state.
fn in_turn<C>(
    arms: usize,
    (key, classes): (&str, &[C]),
    start: usize,
    class: impl Fn(&C) -> Result<Arm, Error>,
) -> Result<Problem, Error> {
    within("arms", arms, 1..=MOST_ARMS)?;
    within(format_args!("the number of classes in {key}"), classes.len(), 1..=10_000)?;
    let members = (0..arms).map(|arm| Member { class: arm % classes.len(), start });
    Problem::new(classes.iter().take(arms).map(class).collect::<Result<_, _>>()?, members.collect())
}

/// Reads N numbers with colons between them.
fn numbers<const N: usize>(key: &str, text: &str, example: &str) -> Result<[f64; N], Error> {
    let numbers: Option<Vec<f64>> = text.split(':').map(|part| part.trim().parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| {
        Error::invalid(key, format!("has `{text}`, and needs {N} numbers such as {example}"))
    })
}

/// The refusal of clicks for a reward that cannot be their mean.
fn not_a_chance(reward: f64) -> Error {
    Error::invalid("clicks", format!("needs every reward to be from 0 to 1, and one is {reward}"))
}
