//! The prior for a log of events.
//!
//! An arm has a level θ, which holds at every wait: the odds of a result that pays v, on a scale
//! from 0 to 1, are those at level 0 times e^(θ·v). Levels are normal. This is a logistic model with
//! a random intercept, and it is fitted by expectation-maximisation with a kind for each level.

use super::likelihood::{Sample, one_kind};
use super::prior::{Kind, LEAST_CHANCE, Prior, normalise, scaled_pays, tilt};
use super::{runs::Runs, shape::Waiting};
use itertools::{Itertools, izip};

/// The levels on each side of 0, and the step between them.
const LEVELS: (i32, f64) = (20, 0.25);
const ROUNDS: usize = 40;
/// What the level leaves to tell arms apart is less than all, so κ is expected to be larger.
const FIRMNESS: f64 = 16.0;

pub(super) fn prior(counts: &Runs<(u32, u32)>, waiting: &Waiting) -> Prior {
    let (bands, situations) = (&waiting.bands, waiting.situations());
    let pays = scaled_pays(&bands.iter().map(|band| band.mean).collect_vec());
    let (sample, mut seen) = (Sample::of(counts, pays.len()), vec![0.0; situations * pays.len()]);
    sample
        .counts
        .iter()
        .copied()
        .flatten()
        .for_each(|&(cell, count)| seen[cell as usize] += f64::from(count));
    let plays = seen.chunks(pays.len()).map(|seen| seen.iter().sum::<f64>()).collect_vec();

    let (mut centre, mut deviation, mut members) = (smoothed(&seen, waiting), 1.0, Vec::new());
    centre.strengths.fill(1024.0);
    for _ in 0..ROUNDS {
        let kinds = at_each_level(&centre, &pays, deviation);
        sample.expect(&kinds, &mut members);
        let (by_factor, arms) = members.split_at(members.len() - kinds.len());
        let by_factor = izip!(&sample.factors, by_factor.chunks(kinds.len())).collect_vec();
        let mut expected = vec![f64::MIN_POSITIVE; seen.len()];
        for factors in by_factor.chunk_by(|a, b| a.0.0 == b.0.0) {
            let (situation, first) = (factors[0].0.0, factors[0].0.0 * pays.len());
            let terms = factors.iter().flat_map(|&(it, arms)| {
                izip!(&kinds, arms).map(move |(kind, &arms)| (it, kind, arms))
            });
            let terms = terms.filter(|term| term.2 > 1e-6).collect_vec();
            for &(&(_, _, count), kind, arms) in terms.iter().filter(|term| term.0.1.is_none()) {
                let both = izip!(&mut expected[first..][..pays.len()], &kind.means[first..]);
                both.for_each(|(sum, mean)| *sum += arms * f64::from(count) * mean);
            }
            let fit = |at| terms.iter().map(|(it, kind, arms)| arms * kind.ln_factor(it, at)).sum();
            centre.strengths[situation] = centre.better_strength(situation, FIRMNESS, fit);
        }

        let moment = |power| {
            izip!(levels(), arms).map(|(it, arms)| arms * it.powi(power)).sum::<f64>()
                / sample.counts.len() as f64
        };
        deviation = (moment(2) - moment(1).powi(2)).max(0.01).sqrt();
        // The counts as they would be if every arm were at the mean level, which becomes level 0.
        let mut levelled = izip!(&centre.means, &seen, expected)
            .map(|(mean, seen, expected)| mean * seen / expected)
            .collect_vec();
        tilt(&mut levelled, &pays, moment(1));
        izip!(levelled.chunks_mut(pays.len()), &plays)
            .for_each(|(row, plays)| row.iter_mut().for_each(|it| *it *= plays));
        centre = Kind { strengths: centre.strengths, ..smoothed(&levelled, waiting) };
    }
    let mut kinds = at_each_level(&centre, &pays, deviation);
    kinds.retain(|kind| kind.share > 1e-9);
    Prior { kinds, by_degree: true }
}

fn levels() -> impl Iterator<Item = f64> {
    (-LEVELS.0..=LEVELS.0).map(|step| f64::from(step) * LEVELS.1)
}

fn at_each_level(centre: &Kind, pays: &[f64], deviation: f64) -> Vec<Kind> {
    let mut shares = levels().map(|level| -0.5 * (level / deviation).powi(2)).collect_vec();
    normalise(&mut shares);
    let kind = |(level, share): (f64, f64)| {
        let mut kind = Kind { share: share.max(LEAST_CHANCE), ..centre.clone() };
        tilt(&mut kind.means, pays, level);
        kind
    };
    levels().zip(shares).map(kind).collect()
}

/// The chances in each situation, from the counts of all arms. One with few plays has the odds of
/// its last result, changed as its wait changes them after any result. Situations share priors to
/// that end, as arms do.
fn smoothed(counts: &[f64], waiting: &Waiting) -> Kind {
    let (bands, knots) = (waiting.bands.len(), waiting.knots());
    let fit = |rows: &[Vec<f64>], base: (&[f64], f64)| {
        let mut runs = Runs::default();
        for row in rows {
            runs.push((0..).zip(row.iter().map(|it| it.round() as u32)).filter(|it| it.1 > 0));
        }
        one_kind(&runs, bands, base)
    };
    let shrunk = |counts: &[f64], base: &[f64], strength: f64| {
        let weight = counts.iter().sum::<f64>() + strength;
        (
            izip!(counts, base).map(|(it, base)| (it + strength * base) / weight).collect_vec(),
            weight,
        )
    };
    // For each knot, its counts after each result, and then the first plays, which have one knot.
    let at_knot =
        |knot| counts.chunks(bands).skip(knot).step_by(knots).flatten().copied().collect_vec();
    let cells = (0..knots).map(at_knot).collect_vec();
    let totals = |cells: &Vec<f64>| {
        Vec::from_iter(
            (0..bands).map(|band| cells[band..bands * bands].iter().step_by(bands).sum()),
        )
    };
    let by_wait = cells.iter().map(totals).collect_vec();
    let overall = fit(&by_wait, (&vec![1.0 / bands as f64; bands], 1.0));
    let by_result = fit(&cells, (&overall.means.repeat(bands + 1), overall.strengths[0]));

    let (mut means, mut evidence) = (Vec::new(), Vec::new());
    for (situation, counts) in counts.chunks(bands).enumerate() {
        let (result, knot) = (situation / knots, situation % knots);
        let waited = if result < bands { &by_wait[knot] } else { &vec![0.0; bands] };
        let (waited, _) = shrunk(waited, &overall.means, overall.strengths[0]);
        let odds = izip!(&by_result.means[result * bands..], waited, &overall.means);
        let mut base = odds
            .map(|(of_result, of_wait, of_all)| (of_result * of_wait / of_all).ln())
            .collect_vec();
        normalise(&mut base);
        let (chances, weight) = shrunk(counts, &base, by_result.strengths[result]);
        means.extend(chances);
        evidence.push(weight);
    }
    Kind { share: 1.0, means, strengths: evidence.clone(), evidence }
}
