//! Restless bandits: which M of N arms to play at each step.
//!
//! An [`Arm`] is a Markov chain that moves whether or not it is played. [`whittle_indices`] ranks
//! its states exactly, [`simulate`] runs a policy, and [`lp_bound`] says how much any policy could
//! earn. [`fit`] estimates arms from a log, and [`plan`] lists the ones to play today.
//! [`train`] learns the indices from sampled episodes on simulated crossbars, and
//! [`compare`] prices that work beside digital processors.
//!
//! ```
//! use nonvol_bandit::{Recovering, Simulation, Training, lp_bound, simulate, train};
//!
//! let recovering = Recovering::default();
//! let (problem, simulation) = (recovering.problem()?, Simulation::new(1, 20));
//! let whittle = simulate(&problem, "whittle", &simulation)?.tdr;
//! assert!(whittle <= lp_bound(&problem, &simulation)?);
//!
//! let runs = train(&recovering, &Training::default())?;
//! assert!(runs[0].scores[0].tdr > 0.98 * whittle);
//! assert!(runs[0].model.simulate(&simulation)?.tdr > 0.98 * whittle);
//! # Ok::<(), nonvol_bandit::Error>(())
//! ```

mod arm;
mod bound;
mod error;
mod fit;
mod json;
mod lbfgs;
mod learning;
mod memo;
mod network;
mod planning;
mod policy;
mod problem;
mod scenario;
mod simulation;
mod whittle;

pub use arm::matrices::Matrices;
pub use arm::{Action, Arm, ArmFile};
pub use bound::lp_bound;
pub use error::Error;
pub use fit::{Estimate, Events, Evidence, Fit, Fitting, Repeats, Usage, fit};
pub use learning::comparison::{Comparison, Platform, compare};
pub use learning::model::Model;
pub use learning::recipe::{ABLATIONS, recipes, suits, uses_crossbar, usual_recipe};
pub use learning::retraining::{Ageing, Life, Retraining, first_stuck_cell, wear_out};
pub use learning::scoring::{Checkpoint, Score};
pub use learning::training::{Run, Training, retrain, train, train_with};
pub use network::cost::Cost;
pub use network::write_policy::write_policies;
pub use nonvol_device::Figure;
pub use planning::rules::{Quota, Reason, Rules, Shortfall};
pub use planning::{Pick, Plan, Planning, Roster, plan};
pub use policy::{Forked, Policy, Ruled, Tabled, policies, rules_of_thumb};
pub use problem::{Member, Problem};
pub use scenario::{
    Adherence, Convention, Deadline, Family, Given, Person, Recovering, Scenario, Theta, Wireless,
};
pub use simulation::arrivals::{Arrivals, Charging};
pub use simulation::outcome::Outcome;
pub use simulation::{Simulation, simulate, simulate_with};
pub use whittle::priority::{Lagrangian, Priorities, priorities};
pub use whittle::{Whittle, Witness, whittle_batch, whittle_indices};
