//! Finds good subsidies for a large problem, by L-BFGS on a bound whose corners are rounded less
//! and less.

use super::{Census, Relaxation};
use crate::lbfgs::minimise;

/// The stages, in each of which the softness is a quarter of what it was.
const STAGES: i32 = 7;
/// The bounds that one stage works out.
const TRIALS: usize = 30;

pub(super) fn subsidies(census: &Census, resting: f64, steps: usize) -> Vec<f64> {
    let scale = census.iter().map(|(arm, _)| arm.reward_scale()).fold(0.0, f64::max);
    let arms: f64 = census.iter().flat_map(|(_, starts)| starts).sum();
    // In these units, every step's subsidy bends the bound about equally.
    let unit = |step| scale / census[0].0.discount().powi(step as i32).max(1e-12).sqrt();
    let units: Vec<f64> = (0..steps).map(unit).collect();
    let subsidies =
        |point: &[f64]| Vec::from_iter(point.iter().zip(&units).map(|(x, unit)| x * unit));

    let (mut point, mut best) = (vec![0.0; steps], (f64::INFINITY, vec![0.0; steps]));
    for stage in 0..STAGES {
        let softness = 0.25f64.powi(stage);
        let soft = Relaxation { census, resting, softness: softness * scale };
        point = minimise(point, (softness, TRIALS), |point| {
            let mut slopes = vec![0.0; steps];
            let bound = soft.bound(&subsidies(point), &mut slopes);
            slopes.iter_mut().zip(&units).for_each(|(slope, unit)| *slope *= unit / (scale * arms));
            (bound / (scale * arms), slopes)
        });
        let bound = Relaxation { softness: 0.0, ..soft }.bound(&subsidies(&point), &mut []);
        if bound < best.0 {
            best = (bound, subsidies(&point));
        }
    }
    best.1
}

#[cfg(test)]
mod tests {
    use super::super::program;
    use super::*;
    use crate::{Scenario, Simulation, simulate};

    #[test]
    fn descent_comes_close_to_the_linear_program() {
        for (name, steps) in
            [("recovering", 100), ("deadline", 15), ("wireless", 40), ("adherence", 60)]
        {
            let problem = name.parse::<Scenario>().unwrap().problem().unwrap();
            let (census, simulation) = (problem.census(), Simulation::new(1, steps));
            let [found, exact] = [
                subsidies(&census, 0.75, steps),
                program::subsidies(&problem, &simulation).unwrap(),
            ]
            .map(|it| {
                Relaxation { census: &census, resting: 0.75, softness: 0.0 }.bound(&it, &mut [])
            });
            let excess =
                (found - exact) / (exact - simulate(&problem, "random", &simulation).unwrap().tdr);
            assert!((-1e-8..0.005).contains(&excess), "{name}: {excess}");
        }
    }
}
