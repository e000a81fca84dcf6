//! A prior under which an arm's chances go together, and which has few parameters to fit.
//!
//! An arm has three standard normal effects. Its level shifts the odds of better states in every
//! situation, its lift does so after a play, and its persistence does so from good states and the
//! reverse from bad ones. What is left is Dirichlet. This is a logistic model with random effects,
//! and each node of a Gauss-Hermite rule over them is a kind.
//!
//! Ten rows an arm cannot settle a free covariance. So the size of each effect is shared by all
//! situations, which may depart from it only a little unless the rows insist.

use super::likelihood::{Sample, novelty, rarity};
use super::prior::{Kind, POOLED_WEIGHT, normalise, tilt};
use crate::lbfgs::minimise;
use itertools::{Itertools, iproduct, izip};

/// The nodes and weights of the rules with four points and with three.
const FOUR: [(f64, f64); 4] = [
    (-2.334_414_218_338_977, 0.045_875_854_768_068_5),
    (-0.741_963_784_302_726, 0.454_124_145_231_931_5),
    (0.741_963_784_302_726, 0.454_124_145_231_931_5),
    (2.334_414_218_338_977, 0.045_875_854_768_068_5),
];
const THREE: [(f64, f64); 3] =
    [(-1.732_050_807_568_877, 1.0 / 6.0), (0.0, 2.0 / 3.0), (1.732_050_807_568_877, 1.0 / 6.0)];

/// Each situation has the loading of the three effects, and then ln κ.
const TRAITS: usize = 4;
const LN_STRENGTH: usize = 3;
/// How far a situation's own traits stray from the shared ones, before any rows are seen.
const STRAYS: [f64; TRAITS] = [0.06, 0.06, 0.06, 0.3];
/// The degrees of freedom of Student's t, which is the prior of each [`Term`].
const FREEDOM: f64 = 3.0;
/// The likelihoods that are worked out.
const TRIALS: usize = 30;

/// A parameter, which adds to one trait of some situations.
struct Term {
    /// The trait.
    of: usize,
    usual: f64,
    deviation: f64,
    /// The situations, each with its multiple of the parameter.
    reach: Vec<(usize, f64)>,
}

/// A point has the logarithm of each cell's odds at the mean effects, and then the terms in their
/// deviations from the usual.
struct Model<'a> {
    sample: &'a Sample<'a>,
    pooled: &'a Kind,
    pays: &'a [f64],
    terms: Vec<Term>,
}

fn nodes() -> impl Iterator<Item = ([f64; 3], f64)> {
    iproduct!(FOUR, FOUR, THREE).map(|(a, b, c)| ([a.0, b.0, c.0], a.1 * b.1 * c.1))
}

/// The kinds of greatest posterior density. `pays` says how good each state is, from 0 to 1.
pub(super) fn kinds(sample: &Sample, pooled: &Kind, pays: &[f64]) -> Vec<Kind> {
    let states = pays.len();
    let mut moves = vec![0.0; 2 * states];
    for &(cell, count) in sample.counts.iter().copied().flatten() {
        moves[cell as usize / states] += f64::from(count).sqrt();
    }
    // A situation that no arm was seen in has no effects.
    let seen = (0..2 * states).filter(|&situation| moves[situation] > 0.0);
    let shared = |of, usual, deviation, multiple: &dyn Fn(usize) -> f64| Term {
        of,
        usual,
        deviation,
        reach: seen.clone().map(|it| (it, multiple(it))).collect(),
    };
    let played = |situation| f64::from(situation >= states);
    let mut terms = vec![
        shared(0, 0.6, 0.3, &|_| 1.0),
        // A play may do more for arms of a low level, or for those of a high one.
        shared(0, 0.0, 0.08, &played),
        shared(1, 0.6, 0.3, &played),
        shared(2, 0.3, 0.3, &|situation| 2.0 * pays[situation % states] - 1.0),
        shared(LN_STRENGTH, 3.7, 0.8, &|_| 1.0),
    ];
    terms.extend(iproduct!(seen, 0..TRAITS).map(|(situation, of)| Term {
        of,
        usual: 0.0,
        deviation: STRAYS[of],
        reach: vec![(situation, 1.0)],
    }));

    // In these units, every parameter bends the likelihood about equally.
    let of_cells = pooled
        .means
        .iter()
        .enumerate()
        .map(|(cell, mean)| 0.5 * mean * (POOLED_WEIGHT + moves[cell / states]));
    let of_terms = terms.iter().map(|term| {
        let moves: f64 = term.reach.iter().map(|&(at, by)| by * by * moves[at]).sum();
        1.0 + moves * term.deviation.powi(2) * if term.of == LN_STRENGTH { 0.002 } else { 0.05 }
    });
    let units = of_cells.chain(of_terms).map(|bend| (bend + 0.1).sqrt().recip()).collect_vec();
    let start = pooled.means.iter().map(|mean| mean.ln()).chain(terms.iter().map(|_| 0.0));
    let start = izip!(start, &units).map(|(at, unit)| at / unit).collect();
    let scaled = |values: &[f64]| izip!(values, &units).map(|(it, unit)| it * unit).collect_vec();

    let model = Model { sample, pooled, pays, terms };
    let best = minimise(start, (0.5, TRIALS), |point| {
        nonvol_interrupt::check();
        let (cost, slopes) = model.cost(&scaled(point));
        (cost, scaled(&slopes))
    });
    model.kinds(&scaled(&best))
}

impl Model<'_> {
    fn kinds(&self, point: &[f64]) -> Vec<Kind> {
        let (states, (centre, terms)) = (self.pays.len(), point.split_at(self.pooled.means.len()));
        let mut traits = vec![[0.0; TRAITS]; 2 * states];
        for (term, at) in izip!(&self.terms, terms) {
            let value = term.usual + term.deviation * at;
            term.reach.iter().for_each(|&(to, by)| traits[to][term.of] += by * value);
        }
        let strengths = izip!(&traits, self.pooled.means.chunks(states))
            .map(|(traits, means)| (traits[LN_STRENGTH].exp() * rarity(means)).clamp(0.01, 1e6))
            .collect_vec();
        let kind = |(effects, share): ([f64; 3], f64)| {
            let mut means = centre.iter().map(|odds| odds.min(300.0).exp()).collect_vec();
            for (row, traits) in izip!(means.chunks_mut(states), &traits) {
                tilt(row, self.pays, izip!(effects, traits).map(|(it, by)| it * by).sum());
            }
            let (strengths, evidence) = (strengths.clone(), self.pooled.evidence.clone());
            Kind { share, means, strengths, evidence }
        };
        nodes().map(kind).collect()
    }

    /// The negative logarithm of the posterior density at a point, and its gradient.
    fn cost(&self, point: &[f64]) -> (f64, Vec<f64>) {
        let (states, kinds, mut members) = (self.pays.len(), self.kinds(point), Vec::new());
        let mut cost = -self.sample.expect(&kinds, &mut members);
        let (mut slopes, mut by_trait) = (vec![0.0; point.len()], vec![[0.0; TRAITS]; 2 * states]);
        for (at, (kind, (effects, _))) in kinds.iter().zip(nodes()).enumerate() {
            // The likelihood's slope along each cell's ln(κ·m).
            let mut news = vec![0.0; kind.means.len()];
            let arms = members[at..].iter().step_by(kinds.len());
            for (&(situation, outcome, count), arms) in izip!(&self.sample.factors, arms) {
                let cell = outcome.map(|outcome| situation * states + outcome);
                let weight = kind.strengths[situation] * cell.map_or(1.0, |cell| kind.means[cell]);
                let new = arms * novelty(weight, count);
                by_trait[situation][LN_STRENGTH] -= if cell.is_some() { new } else { -new };
                cell.inspect(|&cell| news[cell] += new);
            }
            let rows = izip!(news.chunks(states), kind.means.chunks(states));
            for ((news, means), slopes, by_trait) in
                izip!(rows, slopes.chunks_mut(states), &mut by_trait)
            {
                let all: f64 = news.iter().sum();
                for (new, mean, slope, pay) in izip!(news, means, slopes, self.pays) {
                    let excess = all * mean - new;
                    *slope += excess;
                    izip!(&mut *by_trait, effects).for_each(|(sum, it)| *sum += excess * pay * it);
                }
            }
        }

        let cells = self.pooled.means.len();
        let rows = izip!(point.chunks(states), self.pooled.means.chunks(states));
        for ((odds, pooled), slopes) in izip!(rows, slopes.chunks_mut(states)) {
            let mut chances = odds.to_vec();
            let ln_sum = normalise(&mut chances);
            for (odds, chance, pooled, slope) in izip!(odds, chances, pooled, slopes) {
                cost += POOLED_WEIGHT * pooled * (ln_sum - odds);
                *slope += POOLED_WEIGHT * (chance - pooled);
            }
        }
        for (term, at, slope) in izip!(&self.terms, &point[cells..], &mut slopes[cells..]) {
            let (spread, reach) = (1.0 + at * at / FREEDOM, term.reach.iter());
            let of_rows: f64 = reach.map(|&(to, by)| by * by_trait[to][term.of]).sum();
            cost += 0.5 * FREEDOM * spread.ln();
            *slope = term.deviation * of_rows + at / spread;
        }
        (cost, slopes)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{likelihood::one_kind, runs::Runs};
    use super::*;

    #[test]
    fn the_nodes_have_the_moments_of_a_normal() {
        for (effect, (power, moment)) in iproduct!(0..3, [(0, 1.0), (1, 0.0), (2, 1.0), (4, 3.0)]) {
            let found: f64 = nodes().map(|(at, share)| share * at[effect].powi(power)).sum();
            assert!((found - moment).abs() < 1e-12, "{effect} {power}: {found}");
        }
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let mut counts = Runs::default();
        for arm in 0..40u32 {
            counts
                .push((0..18).map(|cell| (cell, (arm + 1) * (cell + 2) % 7)).filter(|it| it.1 > 0));
        }
        let (sample, pooled) =
            (Sample::of(&counts, 3), one_kind(&counts, 3, (&[1.0 / 3.0; 18], 1.0)));
        let term = |of| Term { of, usual: 0.5, deviation: 0.4, reach: vec![(of, 1.0), (5, -0.5)] };
        let terms = (0..TRAITS).map(term).collect();
        let model = Model { sample: &sample, pooled: &pooled, pays: &[0.0, 0.3, 1.0], terms };
        let point = (0..22).map(|at| f64::from(at).sin()).collect_vec();
        let (cost, slopes) = model.cost(&point);
        for (at, slope) in slopes.into_iter().enumerate() {
            let mut moved = point.clone();
            moved[at] += 1e-6;
            assert!(((model.cost(&moved).0 - cost) / 1e-6 - slope).abs() < 1e-3, "{at}: {slope}");
        }
    }
}
