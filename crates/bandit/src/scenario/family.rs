//! What every kind of problem tells its solvers and its learners.

use crate::{Error, Problem};

/// The options of one kind of problem, and what a learner may see of it.
pub trait Family {
    /// The name in options and results.
    fn name(&self) -> &'static str;

    /// A word or two for a title.
    fn label(&self) -> String {
        self.name().into()
    }

    /// Checks the options and builds the arms.
    fn problem(&self) -> Result<Problem, Error>;

    /// The number of arms, N.
    fn arms(&self) -> usize;

    /// Changes that number, unless the arms are given one by one.
    fn set_arms(&mut self, arms: usize);

    /// Changes the weight of each step's reward against the one before.
    fn set_discount(&mut self, discount: f64);

    /// The states of the arm that has most.
    fn most_states(&self) -> usize;

    /// The length of an episode, unless the user says otherwise.
    fn usual_steps(&self) -> usize {
        100
    }

    /// The episodes to average, unless the user says otherwise.
    fn usual_episodes(&self) -> usize {
        50
    }

    /// The steps in an episode of training.
    fn training_steps(&self) -> usize {
        self.usual_steps()
    }

    /// Whether a learner sees each reward as a draw of 0 or 1 with that mean, and not exactly.
    fn clicks(&self) -> bool {
        false
    }

    /// The greatest chance of a click in any state of any arm, if rewards are clicks.
    fn best_click_chance(&self) -> Option<f64> {
        None
    }

    /// Whether an arm in this state has left for good, as a client does once it has its file.
    fn has_left(&self, _state: usize) -> bool {
        false
    }

    /// What a learner sees of each state of a class: a row of numbers, all rows of one length.
    ///
    /// # Panics
    /// If [`Self::problem`] has no such class.
    fn state_features(&self, class: usize) -> Vec<Vec<f64>>;

    /// The numbers that tell a class from the others, equally many for each. There may be none.
    ///
    /// # Panics
    /// If [`Self::problem`] has no such class.
    fn arm_features(&self, _class: usize) -> Vec<f64> {
        Vec::new()
    }

    /// Gives a built-in problem one arm for each row of [`Self::arm_features`].
    ///
    /// # Panics
    /// If a row is shorter than those.
    fn set_arm_features(&mut self, rows: &[Vec<f64>]) {
        self.set_arms(rows.len());
    }
}

/// The methods that follow from a name, a fixed number of states and the fields `arms` and `discount`.
macro_rules! plain_methods {
    ($name:literal, $states:expr) => {
        fn name(&self) -> &'static str {
            $name
        }

        fn arms(&self) -> usize {
            self.arms
        }

        fn set_arms(&mut self, arms: usize) {
            self.arms = arms;
        }

        fn set_discount(&mut self, discount: f64) {
            self.discount = discount;
        }

        fn most_states(&self) -> usize {
            $states
        }
    };
}
pub(super) use plain_methods;
