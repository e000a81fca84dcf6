//! Finds the best subsidies for a small problem, as the duals of a linear program.

use crate::{Action, Arm, Error, Problem, Simulation};
use clarabel::algebra::CscMatrix;
use clarabel::solver::{DefaultSettings, DefaultSolver, IPSolver, NonnegativeConeT, SolverStatus};

/// The program's variables are the shares of all arms that are of a class, in a state and given an
/// action at a step. Its first rows fix the share that rests, and their duals are the subsidies.
pub(super) fn subsidies(problem: &Problem, simulation: &Simulation) -> Result<Vec<f64>, Error> {
    let (steps, arms) = (simulation.steps, problem.members().len() as f64);
    let scale = Arm::shared_scale(problem.classes());
    let weight = |step: usize| scale / problem.discount().powi(step as i32);
    let mut targets = vec![1.0 - simulation.select as f64 / arms; steps];
    let (mut costs, mut entries) = (Vec::new(), Vec::new());
    for (arm, starts) in problem.census() {
        // A state has a row only at steps when it can be reached, which keeps the program small.
        let mut new_row = |target| {
            targets.push(target);
            targets.len() - 1
        };
        let mut rows: Vec<_> =
            starts.iter().map(|&n| (n > 0.0).then(|| new_row(n / arms))).collect();
        for step in 0..steps {
            let present = std::mem::replace(&mut rows, vec![None; arm.states()]);
            let reached =
                present.iter().enumerate().filter_map(|(state, row)| Some((state, (*row)?)));
            for ((state, row), action) in itertools::iproduct!(reached, Action::BOTH) {
                let variable = costs.len();
                costs.push(-arm.reward(state, action) / weight(step));
                entries.push((row, variable, 1.0));
                entries.extend((action == Action::Rest).then_some((step, variable, 1.0)));
                for &(next, chance) in arm.moves(state, action).iter().filter(|_| step + 1 < steps)
                {
                    entries.push((
                        *rows[next].get_or_insert_with(|| new_row(0.0)),
                        variable,
                        -chance,
                    ));
                }
            }
        }
    }
    let duals = duals(&costs, entries, &targets)?;
    // Once the discount has underflowed, a step's subsidy cannot matter.
    let subsidy = |step: usize| Some(-duals[step] * weight(step)).filter(|s| s.abs() < 1e200);
    Ok((0..steps).map(|step| subsidy(step).unwrap_or(0.0)).collect())
}

/// The duals y of: minimise `costs`·x with x ≥ 0 and A·x = `targets`, A having the given entries.
/// They minimise `targets`·y with −Aᵀy ≤ `costs`, which is the smaller system to factorise.
fn duals(
    costs: &[f64],
    entries: Vec<(usize, usize, f64)>,
    targets: &[f64],
) -> Result<Vec<f64>, Error> {
    let transposed = entries.into_iter().map(|(row, column, value)| (column, row, -value));
    let (rows, columns, values) = itertools::multiunzip(transposed);
    let matrix = CscMatrix::new_from_triplets(costs.len(), targets.len(), rows, columns, values);
    let settings = DefaultSettings {
        verbose: false,
        tol_gap_abs: 1e-12,
        tol_gap_rel: 1e-12,
        tol_feas: 1e-12,
        ..DefaultSettings::default()
    };
    let failed = |cause: String| Error::Numerical(format!("the LP bound was not found: {cause}"));
    let cones = [NonnegativeConeT(costs.len())];
    let linear = CscMatrix::zeros((targets.len(), targets.len()));
    let mut solver = DefaultSolver::new(&linear, targets, &matrix, costs, &cones, settings)
        .map_err(|error| failed(error.to_string()))?;
    solver.solve();
    match solver.solution.status {
        SolverStatus::Solved | SolverStatus::AlmostSolved => Ok(solver.solution.x),
        status => Err(failed(status.to_string())),
    }
}
