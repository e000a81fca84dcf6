//! The best policy of all, by backward induction over the joint states that can be reached.

use super::{Built, Policy};
use crate::error::{Error, at_most};
use crate::{Action, Problem, Simulation};
use itertools::Itertools;
use rustc_hash::FxHashMap;

const MOST_CHOICES: usize = 1 << 16;
const MOST_MOVES: usize = 4_000_000;
const MOST_BACKUPS: usize = 400_000_000;
const MOST_DECISIONS: usize = 100_000_000;

/// Every joint state within reach, numbered in the order that a breadth-first search meets them.
struct Graph {
    /// A joint state's key has a digit for each arm, with these place values.
    places: Vec<u128>,
    nodes: FxHashMap<u128, usize>,
    /// For each step, the number of nodes that can be reached by then.
    reached: Vec<usize>,
    /// For each node and choice, its reward and the end of its run in `moves`.
    options: Vec<(f64, usize)>,
    moves: Vec<(usize, f64)>,
}

struct Optimal {
    graph: Graph,
    choices: Vec<Vec<usize>>,
    /// The best choice, by step and node.
    decisions: Vec<Vec<u16>>,
    tdr: f64,
}

fn limit(factors: &[usize], most: usize, unit: &str) -> Result<(), Error> {
    at_most("`optimal`", factors, most, unit)
}

pub(super) fn build<'a>(problem: &'a Problem, simulation: &Simulation) -> Built<'a> {
    let places = places(problem)?;
    let choices = (0..places.len()).combinations(simulation.select);
    let choices: Vec<_> = choices.take(MOST_CHOICES + 1).collect();
    limit(&[choices.len()], MOST_CHOICES, "ways to choose the arms")?;
    let graph = Graph::explore(problem, places, &choices, simulation.steps)?;

    let mut values = vec![0.0; graph.nodes.len()];
    let mut decisions = vec![Vec::new(); simulation.steps];
    for (decisions, &reached) in decisions.iter_mut().zip(&graph.reached).rev() {
        let mut first = 0;
        let mut worth = |&(reward, end): &(f64, usize)| {
            let moves = &graph.moves[std::mem::replace(&mut first, end)..end];
            let later: f64 = moves.iter().map(|&(next, chance)| chance * values[next]).sum();
            reward + problem.discount() * later
        };
        let best = graph.options.chunks(choices.len()).take(reached).map(|options| {
            let worths = (0..=u16::MAX).zip(options.iter().map(&mut worth));
            worths.fold((0, f64::MIN), |best, next| if next.1 > best.1 { next } else { best })
        });
        let earlier: Vec<f64>;
        (*decisions, earlier) = best.unzip();
        values[..reached].copy_from_slice(&earlier);
    }
    Ok(Box::new(Optimal { tdr: values[0], graph, choices, decisions }))
}

fn places(problem: &Problem) -> Result<Vec<u128>, Error> {
    let mut next = 1u128;
    let place = |arm| {
        let after = next.checked_mul(problem.arm(arm).states().max(2) as u128)?;
        Some(std::mem::replace(&mut next, after))
    };
    let places = (0..problem.members().len()).map(place).collect::<Option<_>>();
    places.ok_or(Error::TooLarge { what: "`optimal`", limit: "2^128 joint states".into() })
}

impl Graph {
    fn key(&self, states: &[usize]) -> u128 {
        states.iter().zip(&self.places).map(|(&state, place)| state as u128 * place).sum()
    }

    fn explore(
        problem: &Problem,
        places: Vec<u128>,
        choices: &[Vec<usize>],
        steps: usize,
    ) -> Result<Self, Error> {
        let nodes = FxHashMap::default();
        let mut graph = Self { places, nodes, reached: vec![], options: vec![], moves: vec![] };
        let limit_of_starts = "problems whose arms start in known states".into();
        let starts = problem.fixed_starts();
        let starts = starts.ok_or(Error::TooLarge { what: "`optimal`", limit: limit_of_starts })?;
        let mut frontier = vec![graph.key(&starts)];
        graph.nodes.insert(frontier[0], 0);
        let (mut backups, mut decisions) = (0, 0);
        for step in 0..steps {
            nonvol_interrupt::check();
            graph.reached.push(graph.nodes.len());
            decisions += graph.nodes.len();
            for key in std::mem::take(&mut frontier) {
                graph.expand(problem, key, choices, &mut frontier)?;
                // Each option has a move at least, so this refuses most large problems early.
                let to_expand = if step + 1 < steps { graph.nodes.len() } else { 0 };
                limit(&[to_expand, choices.len()], MOST_MOVES, "moves between joint states")?;
            }
            backups += graph.moves.len();
            limit(&[backups], MOST_BACKUPS, "moves × steps")?;
            limit(&[decisions], MOST_DECISIONS, "joint states × steps")?;
        }
        Ok(graph)
    }

    fn expand(
        &mut self,
        problem: &Problem,
        key: u128,
        choices: &[Vec<usize>],
        frontier: &mut Vec<u128>,
    ) -> Result<(), Error> {
        let digit = |(arm, place)| (key / place % problem.arm(arm).states() as u128) as usize;
        let states: Vec<_> = self.places.iter().enumerate().map(digit).collect();
        let (mut outcomes, mut longer) = (Vec::new(), Vec::new());
        for choice in choices {
            let mut reward = 0.0;
            outcomes.push((0, 1.0));
            for (arm, (&state, place)) in states.iter().zip(&self.places).enumerate() {
                let action = Action::play_if(choice.contains(&arm));
                let moves = problem.arm(arm).moves(state, action);
                let room = self.moves.len() + outcomes.len() * moves.len();
                limit(&[room], MOST_MOVES, "moves between joint states")?;
                reward += problem.arm(arm).reward(state, action);
                for (key, so_far) in outcomes.drain(..) {
                    longer
                        .extend(moves.iter().map(|&(s, p)| (key + s as u128 * place, so_far * p)));
                }
                std::mem::swap(&mut outcomes, &mut longer);
            }
            for (key, chance) in outcomes.drain(..) {
                let unused = self.nodes.len();
                let node = *self.nodes.entry(key).or_insert(unused);
                frontier.extend((node == unused).then_some(key));
                self.moves.push((node, chance));
            }
            self.options.push((reward, self.moves.len()));
        }
        Ok(())
    }
}

impl Policy for Optimal {
    fn choose(&mut self, step: usize, states: &[usize], played: &mut Vec<usize>) {
        let node = self.graph.nodes[&self.graph.key(states)];
        played.extend(&self.choices[usize::from(self.decisions[step][node])]);
    }

    fn exact_tdr(&self) -> Option<f64> {
        Some(self.tdr)
    }
}
