//! The problems that can be simulated and learned, each as a few options that build its arms.

mod adherence;
mod deadline;
mod family;
mod given;
pub(crate) mod recovering;
pub(crate) mod wireless;

pub use adherence::{Adherence, Person};
pub use deadline::Deadline;
pub use family::Family;
pub use given::Given;
pub use recovering::{Convention, Recovering, Theta};
pub use wireless::Wireless;

use crate::error::{Error, by_name, within};
use crate::{Action, Arm, ArmFile, Member, Problem, problem::MOST_ARMS};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value};
use std::ops::{Deref, DerefMut};
use std::str::FromStr;

/// Makes [`Scenario`] of a list of the types that are a [`Family`].
macro_rules! scenarios {
    ($($(#[$doc:meta])* $family:ident,)*) => {
        /// The options of any [`Family`] of problems, whose methods it has. As JSON it is the
        /// variant's keys and its `name`, which is `recovering` if it is left out.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(remote = "Self", tag = "name", rename_all = "kebab-case")]
        pub enum Scenario {
            $($(#[$doc])* $family($family),)*
        }

        impl Scenario {
            fn defaults() -> Vec<Self> {
                vec![$(Self::$family($family::default())),*]
            }
        }

        impl Deref for Scenario {
            type Target = dyn Family;

            fn deref(&self) -> &Self::Target {
                match self { $(Self::$family(it) => it,)* }
            }
        }

        impl DerefMut for Scenario {
            fn deref_mut(&mut self) -> &mut Self::Target {
                match self { $(Self::$family(it) => it,)* }
            }
        }
    };
}

scenarios! {
    /// Contents whose appeal recovers while they are not shown.
    Recovering,
    /// Cars that must be charged before they leave.
    Deadline,
    /// Downloads over channels that come and go.
    Wireless,
    /// People whose state only a call reveals.
    Adherence,
    /// A user's own arms.
    Given,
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
        let built_in = Self::defaults().into_iter().filter(|it| !matches!(it, Self::Given(_)));
        let built_in = Vec::from_iter(built_in.map(|it| (it.name(), it)));
        Ok(by_name("problem", name.trim(), &built_in)?.1.clone())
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
    family: &dyn Family,
    (key, classes): (&str, &[C]),
    start: usize,
    class: impl Fn(&C) -> Result<Arm, Error>,
) -> Result<Problem, Error> {
    let arms = family.arms();
    within("arms", arms, 1..=MOST_ARMS)?;
    within(format_args!("the number of classes in {key}"), classes.len(), 1..=10_000)?;
    let members = (0..arms).map(|arm| Member { class: arm % classes.len(), start });
    let classes = classes.iter().take(arms).map(class).collect::<Result<_, _>>()?;
    let mut problem = Problem::new(classes, members.collect())?;
    problem.family = Some(family.name());
    Ok(problem)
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
