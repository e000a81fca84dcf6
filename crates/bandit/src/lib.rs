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

mod accumulators;
mod activity_difference;
mod arm;
mod arrivals;
mod bound;
mod chip;
mod comparison;
mod cost;
mod course;
mod environment;
mod error;
mod fit;
mod json;
mod matrices;
mod model;
mod network;
mod outcome;
mod perceptron;
mod planning;
mod policy;
mod population;
mod priority;
mod problem;
mod reader;
mod readout;
mod recipe;
mod retraining;
mod rules;
mod scenario;
mod scoring;
mod shared;
mod simulation;
mod subsidy;
mod training;
mod whittle;
mod write_policy;

pub use arm::{Action, Arm, ArmFile};
pub use arrivals::{Arrivals, Charging};
pub use bound::lp_bound;
pub use comparison::{Comparison, Platform, compare};
pub use cost::Cost;
pub use error::Error;
pub use fit::{Estimate, Events, Evidence, Fit, Fitting, Repeats, Usage, fit};
pub use matrices::Matrices;
pub use model::Model;
pub use nonvol_device::Figure;
pub use outcome::Outcome;
pub use planning::{Pick, Plan, Planning, Roster, plan};
pub use policy::{Forked, Policy, Ruled, Tabled, policies};
pub use priority::{Lagrangian, Priorities, priorities};
pub use problem::{Member, Problem};
pub use recipe::{ABLATIONS, recipes, suits, uses_crossbar, usual_recipe};
pub use retraining::{Ageing, Life, Retraining, first_stuck_cell, wear_out};
pub use rules::{Quota, Reason, Rules, Shortfall};
pub use scenario::{
    Adherence, Convention, Deadline, Given, Person, Recovering, Scenario, Theta, Wireless,
};
pub use scoring::{Checkpoint, Score};
pub use simulation::{Simulation, simulate, simulate_with};
pub use training::{Run, Training, retrain, train, train_with};
pub use whittle::{Whittle, Witness, whittle_batch, whittle_indices};
pub use write_policy::write_policies;
