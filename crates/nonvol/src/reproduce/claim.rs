//! A claim, the number that tests it, and the rule that turns that number into a verdict.

use nonvol_report::{Table, number};
use serde::Serialize;
use std::fmt;

/// When a claim holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// The measurement is within 5 % of this.
    Near(f64),
    /// It is this or more.
    AtLeast(f64),
    /// It is more than this.
    Above(f64),
    /// It is less than this.
    Below(f64),
}

/// What a measurement says of a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It meets the rule.
    Holds,
    /// It does not.
    Fails,
    /// There is no measurement, as when every run diverged or a class has no samples.
    Untested,
}

impl Rule {
    fn judge(self, measured: f64) -> Verdict {
        let holds = match self {
            _ if measured.is_nan() => return Verdict::Untested,
            Self::Near(target) => (measured / target - 1.0).abs() <= 0.05,
            Self::AtLeast(limit) => measured >= limit,
            Self::Above(limit) => measured > limit,
            Self::Below(limit) => measured < limit,
        };
        if holds { Verdict::Holds } else { Verdict::Fails }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Near(target) => write!(out, "{target} ± 5 %"),
            Self::AtLeast(limit) => write!(out, "≥ {limit}"),
            Self::Above(limit) => write!(out, "> {limit}"),
            Self::Below(limit) => write!(out, "< {limit}"),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Holds => "holds",
            Self::Fails => "fails",
            Self::Untested => "untested",
        })
    }
}

fn as_text<S: serde::Serializer>(value: &impl fmt::Display, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(value)
}

/// One claim of a paper.
#[derive(Clone, Debug, Serialize)]
pub struct Claim {
    /// The quantity that the claim is about.
    pub claim: String,
    /// What the paper says of it.
    pub paper: String,
    /// What the simulation gives.
    pub measured: f64,
    /// What `measured` must be for the claim to hold.
    #[serde(serialize_with = "as_text")]
    pub rule: Rule,
    /// Whether it is.
    #[serde(serialize_with = "as_text")]
    pub verdict: Verdict,
    /// Whether `measured` rests on a device figure that is assumed.
    pub assumed: bool,
}

impl Claim {
    pub(super) fn new(claim: &str, paper: impl fmt::Display, measured: f64, rule: Rule) -> Self {
        let (claim, paper, verdict) = (claim.into(), paper.to_string(), rule.judge(measured));
        Self { claim, paper, measured, rule, verdict, assumed: false }
    }
}

pub(super) fn holding(claims: &[Claim]) -> usize {
    claims.iter().filter(|claim| claim.verdict == Verdict::Holds).count()
}

pub(super) fn table(title: &str, claims: &[Claim]) -> Table {
    let row = |claim: &Claim| {
        vec![
            claim.claim.clone() + if claim.assumed { " *" } else { "" },
            claim.paper.clone(),
            number::plain(claim.measured),
            claim.rule.to_string(),
            claim.verdict.to_string(),
        ]
    };
    let title = format!("{title}: {} of {} checks hold", holding(claims), claims.len());
    let assumed = claims.iter().any(|claim| claim.assumed);
    Table::new(
        title,
        &["claim", "paper", "measured", "holds if", "verdict"],
        claims.iter().map(row),
    )
    .notes(assumed.then_some("* This rests on at least one assumed price."))
}

#[cfg(test)]
mod tests {
    use super::{Rule::*, Verdict::*};

    #[test]
    fn each_rule_has_its_edge() {
        for (rule, inside, outside) in [
            (Near(100.0), 95.1, 94.9),
            (Near(100.0), 104.9, 105.1),
            (AtLeast(1.0), 1.0, 0.99),
            (Above(1.0), 1.01, 1.0),
            (Below(1.0), 0.99, 1.0),
        ] {
            let verdicts = [inside, outside, f64::NAN].map(|measured| rule.judge(measured));
            assert_eq!(verdicts, [Holds, Fails, Untested], "{rule}");
        }
    }
}
